from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.support.releases import sub, text
from tests.support.review import add_panel, ids, rows
from tests.support.scoring import drain
from vuswatch_core.errors import UserError
from vuswatch_core.review import accounts, decisions
from vuswatch_core.review.decisions import Decision
from vuswatch_core.review.terms import PanelRole, Verb
from vuswatch_producer.ingest import Options, ingest

ONE, TWO, THREE = (sub(n, n, summary=text(1 - n / 10)) for n in (1, 2, 3))
SEGREGATION = "The variant segregated with disease in five affected relatives of one family."


@pytest.fixture
def decide(db, panel, week):
    week(ONE, TWO, THREE)
    return lambda verb, *chosen, **more: decisions.decide(db, panel.id, "ada", Decision(Verb(verb), chosen, **more))


def test_each_decision_moves_a_variant_in_its_own_panel_only(db, panel, decide):
    other = add_panel(db, "other")
    decide("take", 1)
    decide("dismiss", 2, note="Too common")
    decide("snooze", 3)
    assert [ids(db, panel, state=state) for state in ("open", "taken", "dismissed", "snoozed")] == [[], [1], [2], [3]]
    assert ids(db, panel, state="all") == ids(db, other) == [1, 2, 3]
    assert rows(db, panel, state="taken")[0]["assignee"] == "ada"
    assert decisions.tally(db, panel.id) == {"taken": 1, "dismissed": 1, "snoozed": 1, "returned": 0}

    db.execute("update decision set snoozed_until = current_date where variation_id = 3")
    (woken,) = rows(db, panel)
    assert woken["variation_id"] == 3 and "snooze ended" in woken["returned_for"][0]


def test_only_curators_are_assigned(db, panel, decide):
    ben = accounts.add(db, "Ben")
    accounts.grant(db, ben, panel.id, PanelRole.VIEWER)
    with pytest.raises(UserError, match="not a curator"):
        decide("assign", 2, assignee="ben")
    accounts.grant(db, ben, panel.id, PanelRole.CURATOR)
    decide("assign", 2, assignee="ben")
    assert (ids(db, panel, assignee="BEN"), ids(db, panel, assignee="nobody")) == ([2], [1, 3])
    decide("assign", 2, assignee="nobody")
    assert ids(db, panel, assignee="Ben") == []


def test_a_bad_decision_changes_nothing(db, panel, decide):
    for cause, verb, chosen, more in [
        ("needs a reason", "dismiss", [1], {"note": " "}),
        ("is empty", "comment", [1], {}),
        ("5,000", "comment", [1], {"note": "x" * 5001}),
        ("after today", "snooze", [1], {"until": date.today() - timedelta(days=1)}),
        ("VariationID 99", "take", [1, 99], {}),
        ("between 1 and", "take", [], {}),
        ("say whom", "assign", [1], {}),
    ]:
        with pytest.raises(UserError, match=cause):
            decide(verb, *chosen, **more)
    assert ids(db, panel) == [1, 2, 3] and decisions.trail(db, panel.id) == []


def test_undo_restores_each_variant_and_never_a_later_decision(db, panel, decide):
    taken = decide("take", 1)
    bulk = decide("dismiss", 1, 2, note="Template text")
    decide("comment", 1, note="A comment doesn't block an undo")
    with pytest.raises(UserError, match=f"ada dismissed variant 1 since, in action {bulk}"):
        decisions.undo(db, panel.id, "ben", taken)
    with pytest.raises(UserError, match="no action"):
        decisions.undo(db, add_panel(db, "other").id, "ben", bulk)
    undoing = decisions.undo(db, panel.id, "ben", bulk)
    assert (ids(db, panel, state="taken"), ids(db, panel)) == ([1], [2, 3])
    with pytest.raises(UserError, match="undone already"):
        decisions.undo(db, panel.id, "ben", bulk)
    decisions.undo(db, panel.id, "ben", taken)
    assert ids(db, panel, assignee="nobody") == [1, 2, 3]
    trail = [(row["actor"], row["verb"], row["undone_by"]) for row in decisions.trail(db, panel.id, variation_id=2)]
    assert trail == [("ben", "undo", None), ("ada", "dismiss", undoing)]


def test_a_dismissal_outlasts_what_is_not_new_evidence(db, panel, decide, week):
    decide("dismiss", 1, note="Seen")
    verdict = "In summary, this variant is classified as a Variant of Uncertain Significance."
    week(replace(ONE, version=2, submitter="Renamed", day="2025-01-01", summary=text(0.9, extra=verdict)), TWO, THREE)
    assert ids(db, panel, state="dismissed") == [1]


def test_a_dismissed_variant_returns_and_says_why(db, panel, week):
    before = [sub(n, n, summary=text(0.9)) for n in (1, 2, 3, 4)]
    week(*before)
    decisions.decide(db, panel.id, "ada", Decision(Verb.DISMISS, [1, 2, 3, 4], "Seen"))
    week(
        before[0],
        sub(9, 1, lab=2),
        replace(before[1], classification="Likely pathogenic"),
        replace(before[2], summary=text(0.9, extra=SEGREGATION)),
        replace(before[3], pmids=(1234567,)),
    )
    assert {row["variation_id"]: row["returned_for"] for row in rows(db, panel, state="returned")} == {
        1: ["new lab: Example Lab 2 (Uncertain significance)"],
        2: [
            "was VUS, now P/LP: Example Lab 1 now calls it likely pathogenic",
            "new class: Example Lab 1 now says Likely pathogenic",
        ],
        3: [
            "Example Lab 1 adds segregation evidence that no lab had",
            f"new evidence sentence from Example Lab 1: {SEGREGATION}",
        ],
        4: ["new PMID: 1234567"],
    }
    assert ids(db, panel) == [1, 3, 4]
    decisions.decide(db, panel.id, "ada", Decision(Verb.DISMISS, [3], "Seen again"))
    assert ids(db, panel, state="dismissed") == [3]


def returned_for(db, panel, week, before, after):
    week(*before)
    decisions.decide(db, panel.id, "ada", Decision(Verb.DISMISS, [1], "Seen"))
    week(*after)
    (row,) = rows(db, panel, state="returned")
    return row["returned_for"]


def test_it_returns_when_a_lab_adds_what_another_lab_had(db, panel, week):
    first, second = sub(1, 1, summary=text(0.1, extra=SEGREGATION)), sub(2, 1, summary=text(0.1), lab=2)
    assert returned_for(db, panel, week, [first, second], [first, replace(second, summary=first.summary)]) == [
        f"new evidence sentence from Example Lab 2: {SEGREGATION}"
    ]


@pytest.mark.parametrize("number", [2, 4], ids=["the same SCV", "a new SCV"])
def test_it_returns_when_a_lab_that_had_that_class_for_another_condition_upgrades(db, panel, week, number):
    others = [sub(1, 1, "Likely pathogenic", day="2019-01-01", condition="Another syndrome"), sub(3, 1, lab=2)]
    assert returned_for(db, panel, week, [*others, sub(2, 1)], [*others, sub(number, 1, "Likely pathogenic")]) == [
        "new class: Example Lab 1 now says Likely pathogenic"
    ]


def test_it_returns_when_the_evidence_shares_a_sentence_with_a_verdict(db, panel, week):
    both = "This variant is classified as uncertain because it was reported in nine unrelated affected individuals."
    after = replace(ONE, summary=text(0.9, extra=both))
    assert returned_for(db, panel, week, [ONE], [after]) == [f"new evidence sentence from Example Lab 1: {both}"]


def test_any_alert_brings_it_back_even_one_for_what_is_gone(db, panel, week):
    assert returned_for(db, panel, week, [sub(1, 1, "Pathogenic"), TWO], [TWO]) == [
        "was P/LP, now withdrawn: Example Lab 1's call (pathogenic) is gone"
    ]
    decisions.decide(db, panel.id, "ada", Decision(Verb.DISMISS, [1], "Seen again"))
    week(TWO)
    assert ids(db, panel, state="dismissed") == [1]


def test_it_returns_once_with_all_its_reasons_and_the_weightiest_first(db, store, panel, week):
    week(low := sub(1, 1, summary=text(0.1)))
    decisions.decide(db, panel.id, "ada", Decision(Verb.SNOOZE, [1]))
    after = [replace(low, summary=text(0.9), pmids=(1234567,)), sub(2, 1, lab=2), sub(3, 1, "Pathogenic", lab=3)]
    ingest(store, week.file(after), Options())
    assert rows(db, panel, state="returned")[0]["returned_for"][0] == "new lab: Example Lab 3 (Pathogenic)"
    drain(store)
    alerted, *lines = rows(db, panel, state="returned")[0]["returned_for"]
    assert alerted == (
        "was VUS, now conflicting: Example Lab 3 now calls it pathogenic; new high vote (0.90) from Example Lab 1"
    )
    assert [line.split(":")[0] for line in lines] == [
        "new lab",
        "new lab",
        "new evidence sentence from Example Lab 1",
        "new PMID",
    ]
    assert [row["verb"] for row in decisions.trail(db, panel.id)] == ["return", "snooze"]


def test_what_changed_after_it_was_read_is_not_dismissed_unseen(db, panel, decide, week):
    read_at = decisions.latest_release(db)
    week(ONE, sub(9, 1, lab=2), TWO, THREE)
    with pytest.raises(UserError, match="changed variant 1 since"):
        decide("dismiss", 1, 2, note="Seen", as_of=read_at)
    decide("dismiss", 2, note="Seen", as_of=read_at)
    assert ids(db, panel) == [1, 3]


def test_a_summary_that_is_read_late_still_brings_it_back(db, store, panel, decide, week):
    decide("dismiss", 1, note="Seen")
    ingest(store, week.file([replace(ONE, summary=text(0.9, extra=SEGREGATION)), TWO, THREE]), Options())
    assert ids(db, panel, state="dismissed") == [1]
    drain(store)
    assert ids(db, panel, state="returned") == [1]


def test_undoing_back_to_a_dismissal_does_not_hide_what_came_since(db, panel, decide, week):
    decide("dismiss", 1, note="Seen")
    taken = decide("take", 1)
    week(ONE, sub(9, 1, lab=2), TWO, THREE)
    decisions.undo(db, panel.id, "ada", taken)
    assert ids(db, panel, state="returned") == [1]


@pytest.mark.parametrize("declared", [(1,), ()], ids=["ClinVar names the merge", "only the SCV moves"])
def test_decisions_and_their_trail_follow_a_merge(db, panel, decide, week, declared):
    decide("dismiss", 1, note="Seen")
    week(replace(ONE, variant=7, merged_variants=declared), TWO, THREE)
    assert (ids(db, panel, state="dismissed"), ids(db, panel)) == ([7], [2, 3])
    assert [row["verb"] for row in decisions.trail(db, panel.id, variation_id=7)] == ["merge", "dismiss"]


def test_work_in_hand_wins_a_merge_and_stays_listed_when_unranked(db, panel, decide, week):
    decide("take", 1, 3)
    decide("dismiss", 2, note="Seen")
    week(*(replace(each, variant=2, classification="Pathogenic", merged_variants=(1,)) for each in (ONE, TWO)))
    taken = [(row["variation_id"], row["status"], row["reasons"]) for row in rows(db, panel, state="taken")]
    assert taken == [(2, "P/LP", ["not ranked"]), (3, "unclassified", ["withdrawn from ClinVar"])]
    decide("dismiss", 3, note="Gone")
    assert ids(db, panel, state="dismissed") == [3]
