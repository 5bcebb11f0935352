from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.releases import sub, text
from tests.support.scoring import StatedScorer, drain, run_jobs
from vuswatch_core.alerts import digests, message
from vuswatch_core.jobs import ledger
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import entry
from vuswatch_core.priority import models
from vuswatch_core.review.decisions import Decision, Verb, decide
from vuswatch_core.review.panel_edits import save
from vuswatch_workers.alert import alert
from vuswatch_workers.chores import switch_model

LOW, HIGH = sub(1, 1, summary=text(0.1)), sub(1, 1, summary=text(0.9))
OLD_HIGH = sub(2, 2, summary=text(0.95))
ELSEWHERE = sub(3, 3, summary=text(0.1), genes=("GENE2",))
MORE = "The variant has been reported in three unrelated affected individuals."


def shown(weeks):
    return message.text(message.payload(weeks.last, "https://vus.example"))


def test_a_first_load_then_news_then_a_quiet_week(weeks):
    assert weeks.load(LOW, OLD_HIGH, ELSEWHERE) == {}
    assert weeks.load(HIGH, OLD_HIGH, replace(ELSEWHERE, summary=text(0.9))) == {1: "high_vote"}
    assert shown(weeks) == (
        "heart: 1 variant to review in the ClinVar release of 2025-01-15.\n\n"
        "1. NM_000001.1(GENE1):c.3A>G (p.Lys1Arg)\n"
        "New high vote (0.90) from Example Lab 1. Still VUS.\n"
        '"This variant is absent from large population databases."\n'
        '"Functional studies measured p900b0 activity in cells from affected individuals."\n'
        "https://vus.example/panels/heart/variants/1\n\n"
        "Scores order a review queue. They are not ACMG evidence or a diagnosis. Model: stated.\n"
    )
    assert weeks.load(HIGH, OLD_HIGH) == {}
    drain(weeks.store)
    assert [digest["headline"] for digest in weeks.digests] == [
        "Backlog in the ClinVar release of 2025-01-08: 1 variant with a high vote (0 from two or more labs), "
        "and 0 more with a rule reason",
        "1 variant to review in the ClinVar release of 2025-01-15",
        "No variant alerts in the ClinVar release of 2025-01-22",
    ]


def test_a_first_load_that_is_scored_late_raises_only_what_changed_since(weeks):
    reworded = replace(OLD_HIGH, summary=OLD_HIGH.summary + " In summary, it is of uncertain significance.")
    weeks.load(LOW, OLD_HIGH, sub(4, 4, summary=text(0.9)), score=False)
    alert(weeks.store)
    assert weeks.digests == []
    assert weeks.load(HIGH, reworded, sub(4, 4, summary=text(0.9)), sub(5, 4, summary=text(0.2), lab=2)) == {
        1: "high_vote"
    }
    assert len(weeks.digests) == 1
    assert "Backlog: 3 variants with a high vote" in shown(weeks)


def test_releases_that_overtake_each_other_make_one_digest(weeks):
    weeks.load(LOW, sub(2, 2, summary=text(0.1)))
    weeks.load(HIGH, OLD_HIGH, score=False)
    alert(weeks.store)
    assert digests.digests_pending(weeks.db)
    assert weeks.load(replace(HIGH, summary=text(0.9, extra=MORE)), sub(2, 2, summary=text(0.2))) == {1: "high_vote"}
    assert len(weeks.digests) == 2
    assert "covers the releases of 2025-01-15, 2025-01-22" in shown(weeks)
    assert not digests.digests_pending(weeks.db)


def test_a_backfill_elsewhere_does_not_hold_the_digest(weeks):
    weeks.load(LOW, ELSEWHERE, score=False)
    weeks.load(HIGH, ELSEWHERE, score=False)
    run_jobs(weeks.store, most=1)
    alert(weeks.store)
    assert weeks.news() == {1: "high_vote"}
    assert ledger.backlog(weeks.db, with_next_model=True).jobs


@pytest.mark.parametrize("tabular", [False, True])
def test_resubmissions_rewordings_and_new_names_raise_nothing(weeks, tabular):
    called = sub(3, 2, "Pathogenic", lab=2)
    weeks.load(HIGH, OLD_HIGH, called, tabular=tabular)
    after = [
        replace(HIGH, version=2, day="2025-01-01", submitter="New Name"),
        replace(OLD_HIGH, summary=text(0.97, extra=MORE), submitter="New Name"),
        replace(called, submitter="Other Name", summary=text(0.99)),
    ]
    assert weeks.load(*after, tabular=tabular) == {}


def test_an_edit_neither_raises_an_alert_nor_loses_one(weeks):
    weeks.load(LOW, ELSEWHERE, sub(4, 4, summary=text(0.6)), genes=frozenset({"GENE1"}))
    week = [HIGH, replace(ELSEWHERE, summary=text(0.9)), sub(4, 4, summary=text(0.65))]
    weeks.load(*week, score=False, genes=frozenset({"GENE1"}))
    weeks.edit("gene1", "GENE2", threshold=0.5)
    drain(weeks.store)
    assert weeks.news() == {1: "high_vote"}
    assert weeks.load(*week, sub(5, 3, summary=text(0.7), lab=2, genes=("GENE2",))) == {3: "second_high_vote"}


def test_lowering_the_threshold_hides_no_vote_that_crossed_the_former_one(weeks):
    weeks.load(replace(LOW, summary=text(0.6)))
    weeks.load(HIGH, score=False)
    weeks.edit(threshold=0.5)
    drain(weeks.store)
    assert weeks.news() == {1: "high_vote"}


@pytest.mark.parametrize(
    ("first", "edits", "news"),
    [
        ("1", [["GENE1"]], {1: "high_vote"}),
        ("1", [["1", "GENE1"], ["GENE1"]], {1: "high_vote"}),
        ("GENE1", [["1"]], {1: "high_vote"}),
        ("GENE1", [["GENE2"], ["GENE1"]], {1: "high_vote", 3: "high_vote"}),
        ("GENE1", [["GENE2"]], {}),
    ],
)
def test_a_variant_that_stays_watched_keeps_its_pending_alert(weeks, first, edits, news):
    weeks.load(LOW)
    weeks.edit(first)
    weeks.load(LOW)
    weeks.load(HIGH, sub(3, 3, summary=text(0.9)), score=False)
    for listed in edits:
        weeks.edit(*listed)
    drain(weeks.store)
    assert weeks.news() == news


def test_a_panel_added_later_gets_a_note_on_its_backlog_and_no_alert(weeks):
    weeks.load(LOW)
    weeks.load(HIGH)
    weeks.panel = save(weeks.db, "later", Edit([entry("1")]), create=True)
    drain(weeks.store)
    assert [(digest["kind"], digest["alerts"]) for digest in weeks.digests] == [("backlog", 0)]
    assert weeks.load(HIGH, sub(2, 1, "Pathogenic", lab=2), OLD_HIGH) == {1: "pathogenic_call"}


class Cured(StatedScorer):
    def score(self, texts):
        return super().score([text.replace("POISON", "") for text in texts])


def fail_jobs(weeks):
    while ledger.backlog(weeks.db, with_next_model=True).jobs:
        weeks.db.execute("update job set run_after = now()")
        run_jobs(weeks.store)
    alert(weeks.store)


@pytest.mark.parametrize("changes_again", [False, True])
def test_a_failed_job_is_listed_and_its_alert_comes_after_the_retry(weeks, changes_again):
    poisoned = [replace(s, summary=s.summary.replace("cells", "POISON cells")) for s in (HIGH, OLD_HIGH)]
    weeks.load(LOW, OLD_HIGH)
    weeks.load(*poisoned, sub(3, 3, summary=text(0.9)), score=False)
    fail_jobs(weeks)
    assert weeks.news() == {3: "high_vote"}
    assert "Scoring FAILED for 2 VUS submissions (SCV000000001, SCV000000002)" in shown(weeks)
    assert weeks.load(*poisoned) == {3: "withdrawn"}
    ledger.retry(weeks.db)
    if changes_again:
        weeks.load(HIGH, poisoned[1], score=False)
    drain(weeks.store, Cured())
    assert weeks.news() == {1: "high_vote"}
    assert weeks.load(HIGH if changes_again else poisoned[0], poisoned[1]) == {}


def test_what_an_excerpt_brought_is_in_the_next_digest(weeks):
    weeks.load(LOW, OLD_HIGH)
    assert weeks.load(HIGH, partial=True) == {}
    assert len(weeks.digests) == 1
    assert weeks.load(HIGH, OLD_HIGH) == {1: "high_vote"}


def test_a_new_baseline_raises_nothing_of_its_own_and_loses_nothing(weeks):
    weeks.load(LOW)
    weeks.load(HIGH, score=False)
    assert weeks.load(HIGH, OLD_HIGH, rebaseline=True, tabular=True) == {1: "high_vote"}


class Keener(StatedScorer):
    def score(self, texts):
        return super().score([text.replace("p100b", "p900b") for text in texts])


def test_a_change_of_model_waits_for_the_digest_and_raises_nothing(weeks):
    others = [sub(2, 2, summary=text(0.1)), sub(4, 4, summary=text(0.1))]
    weeks.load(LOW, *others)
    weeks.load(HIGH, *others, score=False)
    run_jobs(weeks.store)
    others[1] = replace(others[1], summary=text(0.1, extra="In summary, it is of uncertain significance."))
    with weeks.db.transaction():
        models.start_change(weeks.db, models.Model(name="keener"))
    run_jobs(weeks.store, Keener())
    switch_model(weeks.store)
    assert models.active(weeks.db).name == "stated"
    alert(weeks.store)
    assert weeks.news() == {1: "high_vote"}

    weeks.load(others[1], partial=True, score=False)
    drain(weeks.store, Keener())
    assert models.active(weeks.db).name == "keener"
    assert weeks.load(HIGH, *others, sub(3, 2, summary=text(0.2), lab=2)) == {}


def test_a_flip_back_is_quiet_for_90_days_while_the_status_stays(weeks):
    others = [sub(2, 1, "Benign", lab=2), sub(3, 1, lab=3)]
    called = sub(1, 1, "Pathogenic")
    weeks.load(LOW, *others)
    assert weeks.load(called, *others) == {1: "pathogenic_call"}
    assert [weeks.load(state, *others) for state in (LOW, called, LOW)] == [{}, {}, {}]
    assert weeks.load(called, *others, days=84) == {1: "pathogenic_call"}


@pytest.mark.parametrize("tabular", [False, True])
def test_our_organisation_is_followed_through_a_new_name_and_on_any_gene(weeks, tabular):
    ours = sub(3, 3, "Likely pathogenic", lab=7, genes=("GENE2",))
    weeks.edit(organisation="example lab 7")
    weeks.load(LOW, ours, tabular=tabular)
    ours = replace(ours, submitter="Our New Name")
    mine = sub(5, 1, summary=text(0.9), lab=7, submitter="Our New Name")
    theirs = sub(4, 3, "Benign", text(0, 0.9), day="2025-01-01", genes=("GENE2",))
    assert weeks.load(LOW, ours, mine, theirs, tabular=tabular) == {3: "contradicted"}
    assert "; your call (likely pathogenic) is contradicted by Example Lab 1 (benign, 2025-01-01)." in shown(weeks)


def test_an_alerted_or_taken_variant_is_followed_to_its_end_and_through_a_merge(weeks):
    idle, taken = sub(3, 3, summary=text(0.1)), sub(4, 4, summary=text(0.1))
    weeks.load(LOW, idle, taken)
    decide(weeks.db, weeks.panel.id, "ann", Decision(verb=Verb.TAKE, variation_ids=[4]))
    assert weeks.load(HIGH, OLD_HIGH, idle, taken) == {2: "high_vote", 1: "high_vote"}
    merged = replace(HIGH, variant=8, merged_variants=(1,))
    assert weeks.load(merged, OLD_HIGH, idle, taken) == {}
    benign = [replace(s, classification="Benign") for s in (merged, idle, taken)]
    assert weeks.load(*benign) == {8: "resolved", 4: "resolved", 2: "withdrawn"}
    assert "NM_000001.1(GENE1):c.6A>G" in shown(weeks)


def test_a_pathogenic_call_that_moves_to_a_vus_is_news(weeks):
    called, stays = sub(2, 2, "Pathogenic", lab=2), sub(3, 2, "Pathogenic", lab=3)
    other, merging = sub(4, 4, summary=text(0.1)), sub(5, 5, "Pathogenic", lab=2)
    weeks.load(LOW, called, stays, other, merging)
    after = [LOW, replace(called, variant=1), stays, replace(other, merged_variants=(5,)), replace(merging, variant=4)]
    assert weeks.load(*after) == {1: "pathogenic_call", 4: "pathogenic_call"}
    assert "VariationID 5, which was P/LP, is merged into it" in shown(weeks)


def test_twenty_rows_by_urgency_then_the_rest_and_a_folded_rewording(weeks):
    weeks.load(*(sub(n, n, summary=text(0.1)) for n in range(1, 61)))
    high = [sub(n, n, summary=text(0.8 + n / 1000, extra=MORE)) for n in range(1, 25)]
    reworded = [sub(n, n, summary=text(0.1, extra=MORE)) for n in range(25, 61)]
    news = weeks.load(*high, *reworded, sub(99, 1, "Pathogenic", lab=2))
    assert list(news) == [1, *range(24, 1, -1)]
    sent = shown(weeks)
    assert sent.count("/variants/") == 20
    assert f"4 more:\nhttps://vus.example/panels/heart/digests/{weeks.last['id']}\n" in sent
    assert "Example Lab 1 reworded 36 summaries" in sent


def test_a_gene_that_leaves_clinvar_is_named_once(weeks):
    weeks.load(LOW)
    for expected in (True, False):
        weeks.load(replace(LOW, genes=("GENE1A",)))
        assert ("ClinVar no longer has GENE1" in shown(weeks)) is expected


def test_a_new_uncited_paper_is_a_line_in_one_digest(weeks, monkeypatch):
    monkeypatch.setenv("VUSWATCH_EUROPEPMC_URL", "none")
    cites = replace(HIGH, pmids=("11111111",))
    weeks.load(cites)
    weeks.edit(literature=True)
    for pmid in ("11111111", "22222222"):
        paper = "insert into literature_paper values (1, %s, %s, 'An assay', null, null, 'PS3', 0.9, '[]')"
        weeks.db.execute(paper, [f"PMC{pmid}", pmid])
    for expected in (1, 0):
        weeks.load(cites, score=False)
        digests.raise_digests(weeks.db)
        assert (
            len(weeks.last["notes"])
            == shown(weeks).count("An assay (PMID 22222222).\nhttps://vus.example/")
            == expected
        )


def test_workers_that_race_raise_one_digest(weeks):
    weeks.load(LOW)
    weeks.load(HIGH, score=False)
    run_jobs(weeks.store)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(alert, [weeks.store] * 8))
    assert [digest["alerts"] for digest in weeks.digests] == [0, 1]


def notices(weeks, change):
    weeks.db.execute(change)
    alert(weeks.store)
    alert(weeks.store)
    return [digest["headline"] for digest in weeks.digests if digest["kind"] == "notice"]


def test_a_late_or_failed_release_is_said_once_and_loudly(weeks):
    weeks.load(LOW)
    assert notices(weeks, "insert into update_check (result) values ('loaded')") == []
    late = notices(weeks, "insert into update_check (result) values ('nothing_new')")
    assert late == ["LATE: no ClinVar release has been loaded since that of 2025-01-08"]
    failing = "insert into update_check (result, error) values ('failed', 'wrong checksum')"
    assert notices(weeks, failing) == notices(weeks, failing) == late
    assert notices(weeks, failing)[1].startswith("FAILED: the ClinVar update has been failing since")
    assert "wrong checksum" in shown(weeks)
    assert len(notices(weeks, failing)) == 2
    recovered = notices(weeks, "insert into update_check (result) values ('nothing_new')")
    assert recovered[2:] == ["All clear: the ClinVar update works again"]
    assert notices(weeks, failing) == recovered


def test_without_a_model_panels_are_told_and_still_hear_of_a_change_of_class(weeks):
    other = sub(2, 2)
    weeks.load(LOW, other)
    weeks.load(HIGH, replace(other, classification="Pathogenic"), score=False)
    assert notices(weeks, "update job set error = 'the model is away' where kind = 'score'") == []
    (failed,) = notices(weeks, "update scoring_outage set since = now() - interval '2 hours'")
    assert failed.startswith("FAILED: no summary has been scored")
    assert weeks.news() == {2: "pathogenic_call"}
    assert weeks.load(HIGH, replace(other, classification="Pathogenic")) == {1: "high_vote"}
    assert notices(weeks, "select")[1:] == ["All clear: summaries are being scored again"]


def test_a_fresh_release_is_not_late_unless_it_stays_unscored(weeks):
    weeks.load(LOW)
    weeks.load(HIGH, score=False)
    weeks.db.execute("update release set release_date = current_date - 12")
    assert notices(weeks, "insert into update_check (result) values ('nothing_new')") == []
    (unscored,) = notices(weeks, "update release set loaded_at = now() - interval '3 days'")
    assert "not yet scored" in unscored
