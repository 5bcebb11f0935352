import json
from dataclasses import replace
from itertools import product

import pytest

from tests.support.releases import EXPERT, VUS, sub, text, vcv
from tests.support.scoring import drain
from vuswatch_core.alerts import digests, history, message
from vuswatch_core.alerts.events import Tally
from vuswatch_core.review.decisions import Decision, Verb, decide
from vuswatch_workers.alert import alert, finish

CALLS = {
    "none": [],
    "unclassified": ["not provided"],
    "P/LP": ["Pathogenic"],
    "VUS": [VUS],
    "B/LB": ["Benign"],
    "conflicting": [VUS, "Benign"],
    "other": ["Established risk allele"],
}
# From the status of a row to that of a column, in the order of CALLS. R: a row. c: counted. -: nothing.
FOLLOWED = """
    - R R R R R R
    R - R R R R R
    R R - R R R R
    R R R - R R R
    R R R R - R R
    R R R R R - R
    R R R R R R -
"""
IN_A_GENE = """
    - - c - - - -
    - - R - c - -
    R R - R R R R
    - - R - c - -
    c c R c - c c
    - - R - c - -
    - - R - c - -
"""
PAIRS = dict(enumerate(product(CALLS, repeat=2), 1))
OPTIONS = {"allow_removals": True}


def submissions(variant, status, **more):
    return [sub(10 * variant + lab, variant, said, lab=lab, **more) for lab, said in enumerate(CALLS[status], 1)]


def shown(weeks):
    return message.text(message.payload(weeks.last, "https://vus.example"))


def counted(weeks, tally):
    return history.digest(weeks.db, weeks.panel.id, weeks.last["id"], tally)["rows"]


@pytest.mark.parametrize("tabular", [False, True])
@pytest.mark.parametrize(("watch", "table"), [("listed", FOLLOWED), ("gene", IN_A_GENE)], ids=["listed", "gene"])
def test_every_pair_of_statuses(weeks, watch, table, tabular):
    if watch == "listed":
        weeks.edit(*map(str, PAIRS))
    for moment in (0, 1):
        week = [each for variant, pair in PAIRS.items() for each in submissions(variant, pair[moment])]
        weeks.load(*week, tabular=tabular, **OPTIONS)
    rows = {row["variation_id"]: row for row in weeks.last["rows"]}
    tallied = {row["variation_id"]: row for tally in Tally for row in counted(weeks, tally)}
    told = {pair: "R" if variant in rows else "c" if variant in tallied else "-" for variant, pair in PAIRS.items()}
    assert told == dict(zip(PAIRS.values(), table.split(), strict=True))
    for variant, row in (rows | tallied).items():
        former, status = PAIRS[variant]
        assert row["former_status"] == former.replace("none", "absent")
        assert row["status"] == status.replace("none", "withdrawn")
        assert row["moved_by"] and all(lab in row["detail"] for lab in row["moved_by"])
        assert (row["gene"], row["listed"]) == ("GENE1", watch == "listed")


def test_a_listed_variant_that_keeps_its_class_is_no_news(weeks):
    weeks.edit("1", "2", "3", "4")
    before = [sub(1, 1, "Pathogenic"), sub(2, 2, "Benign"), sub(3, 3, "Pathogenic"), sub(4, 4, "Pathogenic")]
    weeks.load(*before)
    after = [sub(1, 1, "Likely pathogenic"), sub(2, 2, "Likely benign"), before[2], sub(5, 3, "Pathogenic", lab=2)]
    assert weeks.load(*after, replace(before[3], version=2)) == {}
    assert weeks.last["notes"] == []


def test_a_taken_variant_keeps_its_name_when_it_becomes_a_risk_allele_or_is_withdrawn(weeks):
    weeks.load(sub(6, 6), sub(8, 8))
    decide(weeks.db, weeks.panel.id, "ann", Decision(verb=Verb.TAKE, variation_ids=[6, 8]))
    assert weeks.load(sub(8, 8, "Established risk allele"), **OPTIONS) == {6: "withdrawn", 8: "status_changed"}
    assert (
        f"1. {sub(6, 6).name}\nWas VUS, now withdrawn: Example Lab 1's call (uncertain significance) is gone."
        in shown(weeks)
    )
    assert f"2. {sub(8, 8).name}\nWas VUS, now other: Example Lab 1 now calls it established risk allele." in shown(
        weeks
    )


def test_a_variant_listed_by_name_is_told_of_when_it_comes_and_goes(weeks):
    weeks.edit("NM_000001.1:c.3A>G")
    weeks.load(sub(2, 2))
    assert weeks.load(sub(1, 1, "Pathogenic"), sub(2, 2)) == {1: "new_in_clinvar"}
    assert "(on your list)\nWas not in ClinVar, now P/LP: Example Lab 1 now calls it pathogenic." in shown(weeks)
    assert weeks.load(sub(2, 2), **OPTIONS) == {1: "no_longer_pathogenic"}


def test_a_flip_back_of_class_is_told_each_time_and_an_alerted_variant_is_followed(weeks):
    weeks.load(sub(1, 1))
    told = [weeks.load(sub(1, 1, said))[1] for said in ("Pathogenic", VUS, "Pathogenic", VUS, "Benign", VUS)]
    assert told == [*["pathogenic_call", "no_longer_pathogenic"] * 2, "resolved", "no_longer_benign"]
    directions = [row["direction"] for row in history.alerts(weeks.db)][::-1]
    assert directions == [*["pathogenic", "benign"] * 2, "benign", "pathogenic"]


def test_a_listed_variant_that_is_merged_into_one_of_another_class_is_told_of(weeks):
    weeks.edit("1")
    decided = sub(2, 2, "Benign", lab=2, review=EXPERT)
    weeks.load(sub(1, 1, "Pathogenic"), decided)
    assert weeks.load(replace(decided, merged_variants=(1,)), sub(1, 2, "Pathogenic")) == {2: "no_longer_pathogenic"}
    assert "Was P/LP before its merge from VariationID 1, now B/LB: Example Lab 2 (an expert panel)" in shown(weeks)


def test_listing_a_variant_does_not_make_its_earlier_change_a_row(weeks):
    weeks.load(sub(1, 1), sub(2, 2, summary=text(0.1)))
    weeks.load(sub(1, 1, "Benign"), sub(2, 2, summary=text(0.2)), score=False)
    weeks.edit("GENE1", "1")
    drain(weeks.store)
    assert (weeks.news(), len(counted(weeks, Tally.BENIGN))) == ({}, 1)


def test_the_order_of_a_digest_and_its_counted_lines(weeks, cli):
    pairs = {
        1: ("VUS", "B/LB"),
        2: ("VUS", "P/LP"),
        3: ("P/LP", "VUS"),
        4: ("VUS", "P/LP"),
        5: ("P/LP", "B/LB"),
        6: ("VUS", "B/LB"),
        7: ("VUS", "B/LB"),
        8: ("B/LB", "conflicting"),
        9: ("none", "P/LP"),
    }
    weeks.edit("GENE1", "1", "4", "5")
    before, after = ([s for n, pair in pairs.items() for s in submissions(n, pair[moment])] for moment in (0, 1))
    weeks.load(*before, sub(200, 20, summary=text(0.1)))
    assert list(weeks.load(*after, sub(200, 20, summary=text(0.9)))) == [5, 4, 3, 2, 1, 20]
    link = f"https://vus.example/panels/heart/digests/{weeks.last['id']}?counted="
    assert f"In your genes, 1 other variant came into ClinVar as P/LP.\n{link}new_pathogenic\n" in shown(weeks)
    assert f"In your genes, 2 other variants became B/LB, and 1 stopped being so.\n{link}benign\n" in shown(weeks)

    behind = json.loads(cli("digests", weeks.last["id"], "--counted", "benign", "--format", "json").stdout)
    assert [row["variation_id"] for row in behind] == [8, 6, 7]
    expected = {"former_status": "P/LP", "status": "B/LB", "moved_by": ["Example Lab 1"], "direction": "benign"}
    assert json.loads(cli("alerts", "--format", "json").stdout)[0].items() >= expected.items()
    assert message.payload(weeks.last, "")["alerts"][0].items() >= expected.items()


LOW, HIGH = sub(1, 1, summary=text(0.1)), sub(1, 1, summary=text(0.9))
REPORTED, DOWNGRADED = sub(2, 2, "Pathogenic", text(0.9)), sub(2, 2, VUS, text(0.85))


def test_with_no_score_a_change_of_class_goes_out_at_once_and_the_votes_follow_once(weeks, cli):
    weeks.load(LOW, REPORTED)
    week = [HIGH, DOWNGRADED, sub(9999, 9999, "Benign", genes=("BYSTANDER",))]
    cli("ingest", vcv(weeks.folder / "week.xml", "2025-01-15", week), "--no-score")
    assert weeks.news() == {2: "no_longer_pathogenic"}
    assert "with 2 changed VUS submissions yet to be read" in shown(weeks)
    finish(weeks.store)
    assert len(weeks.digests) == 2 and not digests.digests_pending(weeks.db)

    drain(weeks.store)
    assert weeks.news() == {1: "high_vote", 2: "high_vote"}
    assert weeks.last["headline"] == "2 variants to review, now that the ClinVar release of 2025-01-15 is scored"
    drain(weeks.store)
    assert weeks.load(HIGH, DOWNGRADED, days=14) == {}
    assert len(weeks.digests) == 4


def test_votes_outlast_several_unscored_weeks_and_an_old_one_is_no_news(weeks):
    old = sub(3, 3, summary=text(0.9))
    weeks.load(LOW, REPORTED, old)
    for said, reason in ((VUS, "no_longer_pathogenic"), ("Pathogenic", "pathogenic_call")):
        weeks.load(HIGH, sub(2, 2, said), replace(old, summary=text(0.95)), score=False)
        finish(weeks.store)
        assert weeks.news() == {2: reason}
    drain(weeks.store)
    assert weeks.news() == {1: "high_vote"}


def test_scores_that_add_nothing_send_nothing(weeks):
    weeks.load(LOW, REPORTED)
    weeks.load(replace(LOW, summary=text(0.2)), sub(2, 2), score=False)
    finish(weeks.store)
    drain(weeks.store)
    assert [digest["alerts"] for digest in weeks.digests] == [0, 1]
    assert not digests.digests_pending(weeks.db)


def test_with_no_change_of_class_a_release_keeps_its_one_digest(weeks):
    weeks.load(LOW)
    weeks.load(HIGH, score=False)
    finish(weeks.store)
    assert len(weeks.digests) == 1 and not digests.digests_pending(weeks.db)
    drain(weeks.store)
    assert (weeks.news(), len(weeks.digests)) == ({1: "high_vote"}, 2)


def test_a_store_that_was_never_scored_tells_of_changes_of_class(weeks):
    for week in ([LOW, REPORTED], [LOW, REPORTED], [LOW, DOWNGRADED]):
        weeks.load(*week, score=False)
        finish(weeks.store)
    assert (weeks.news(), len(weeks.digests)) == ({2: "no_longer_pathogenic"}, 1)


@pytest.mark.parametrize(
    "stuck",
    [
        "update release set loaded_at = now() - interval '16 minutes'",
        "insert into scoring_outage (since) values (now() - interval '2 minutes')",
    ],
)
def test_it_waits_for_workers_that_are_scoring_but_not_for_long(weeks, stuck):
    weeks.load(LOW, REPORTED)
    weeks.load(HIGH, DOWNGRADED, score=False)
    weeks.db.execute("insert into worker values ('busy', now() + interval '1 hour')")
    finish(weeks.store)
    assert weeks.news() == {}
    weeks.db.execute(stuck)
    alert(weeks.store)
    assert weeks.news() == {2: "no_longer_pathogenic"}
