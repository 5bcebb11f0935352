from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.alerts.rules import Snapshot, Watch, judge
from vuswatch_core.clinvar.calls import Call
from vuswatch_core.clinvar.vocabulary import term

US = 9


def call(lab, said="vus", p=None, year=2024, stars=1, review="criteria provided, single submitter"):
    name, label, _ = term(said)
    return Call(f"SCV{lab}", f"Lab {lab}", lab, "germline", name, label, review, stars, year and date(year, 1, 1), p, 0)


def reasons(before, after, **watch):
    verdict = judge(Snapshot(before), Snapshot(after), Watch(organisation=[US], **watch))
    return list(dict.fromkeys(event.reason for event in verdict.events))


LOW, HIGH, EXPERT = call(1, p=0.1), call(1, p=0.9), call(2, "pathogenic", stars=3)
CASES = {
    "a vote turns high": ([LOW], [HIGH], ["high_vote"]),
    "a vote at the threshold": ([LOW], [call(1, p=0.8)], ["high_vote"]),
    "a new variant with a high vote": ([], [HIGH], ["high_vote"]),
    "a high vote rises": ([HIGH], [call(1, p=0.99)], []),
    "a second lab": ([HIGH], [HIGH, call(2, p=0.85)], ["second_high_vote"]),
    "a third lab": ([HIGH, call(2, p=0.9)], [HIGH, call(2, p=0.9), call(3, p=0.9)], []),
    "one lab's high vote replaces another's": ([HIGH], [LOW, call(2, p=0.9)], ["high_vote"]),
    "a high vote that a newer benign call overrules": ([LOW], [HIGH, call(2, "benign", year=2025)], []),
    "an expert panel's summary": ([LOW], [LOW, call(2, p=0.99, stars=3)], ["expert_call"]),
    "a high vote on a pathogenic variant": ([EXPERT], [EXPERT, HIGH], []),
    "a flagged submission": ([LOW], [LOW, call(2, "pathogenic", review="flagged submission")], []),
    "a P/LP call": ([LOW], [LOW, call(2, "likely pathogenic")], ["pathogenic_call"]),
    "the only lab upgrades": ([LOW], [call(1, "pathogenic")], ["pathogenic_call"]),
    "LP becomes P": ([LOW, call(2, "likely pathogenic")], [LOW, call(2, "pathogenic")], []),
    "a P/LP call on what was no VUS": ([call(1, "pathogenic")], [call(1, "pathogenic"), call(2, "pathogenic")], []),
    "a new pathogenic variant": ([], [call(1, "pathogenic")], []),
    "a VUS-high call": ([LOW], [call(1, "VUS-high", p=0.1)], ["vus_high_call"]),
    "a VUS-low call": ([LOW], [call(1, "VUS-low", p=0.1)], []),
    "our own high vote": ([LOW], [LOW, call(US, p=0.9)], []),
    "our own P/LP call": ([LOW], [LOW, call(US, "pathogenic", year=2025)], []),
    "our own call, older than a contrary one": ([LOW], [LOW, call(US, "benign", year=2020)], []),
    "another's high vote beside ours": ([call(US, p=0.9)], [call(US, p=0.9), HIGH], ["second_high_vote"]),
    "an expert panel agrees": ([call(1, "pathogenic")], [call(1, "pathogenic"), EXPERT], ["expert_call"]),
    "an expert panel's LP becomes P": ([call(2, "likely pathogenic", stars=3)], [EXPERT], ["expert_call"]),
    "a lab's call becomes an expert panel's": ([call(2, "pathogenic")], [EXPERT], ["expert_call"]),
    "an expert panel's call on a new variant": ([], [EXPERT], ["expert_call"]),
    "an expert panel looks again": ([EXPERT], [call(2, "pathogenic", year=2025, stars=3)], []),
    "a lab disagrees with an expert panel": ([EXPERT], [EXPERT, call(1, "benign")], []),
    "a resolution that nobody follows": ([LOW], [call(1, "benign")], []),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_news_in_a_panels_genes(case):
    before, after, expected = CASES[case]
    assert reasons(before, after) == expected


def test_a_panel_has_its_own_threshold():
    assert reasons([LOW], [call(1, p=0.6)], threshold=0.5) == ["high_vote"]
    assert reasons([LOW], [HIGH], threshold=0.95) == []


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (call(1, "benign", year=2025), ["contradicted"]),
        (call(1, p=0.9, year=2025), ["contradicted"]),
        (call(1, "likely pathogenic", year=2025), []),
        (call(1, "benign", year=2024), []),
        (call(1, "benign", year=None), []),
    ],
)
def test_our_call_is_contradicted_on_any_variant_by_a_newer_one_of_another_class(other, expected):
    ours = call(US, "pathogenic")
    assert reasons([ours], [ours, other], watched=False) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([call(1, "benign")], ["resolved"]),
        ([call(1, "pathogenic")], ["pathogenic_call", "resolved"]),
        ([], ["withdrawn"]),
        ([call(1, review="flagged submission")], ["withdrawn"]),
        ([HIGH, call(US, "pathogenic", stars=3)], []),
        ([LOW], []),
    ],
)
def test_a_followed_variant_is_reported_when_it_ends(after, expected):
    assert reasons([HIGH], after, followed=True) == expected


def test_a_flip_back_is_no_news_but_a_return_with_another_summary_is():
    high, low = Snapshot([HIGH], {"SCV1": "a"}), Snapshot([LOW], {"SCV1": "b"})
    watch = Watch(recent=judge(high, low, Watch()).lapsed)
    assert judge(low, high, watch).events == []
    assert [e.reason for e in judge(low, Snapshot([HIGH], {"SCV1": "c"}), watch).events] == ["high_vote"]


@pytest.mark.parametrize(
    ("before", "after", "words", "direction"),
    [
        ([LOW], [LOW, call(2, "benign"), call(3)], ["Lab 2 now calls it benign"], "benign"),
        (
            [LOW],
            [LOW, call(2, "pathogenic"), call(3, "benign", stars=0)],
            ["Lab 2 now calls it pathogenic"],
            "pathogenic",
        ),
        (
            [LOW, call(2)],
            [call(1, "benign"), call(2, "benign")],
            ["Lab 1 now calls it benign", "Lab 2 now calls it benign"],
            "benign",
        ),
        ([LOW, call(2, "pathogenic")], [LOW], ["Lab 2's call (pathogenic) is gone"], "benign"),
        (
            [LOW, call(2, "benign")],
            [LOW, call(2, "benign", review="flagged submission")],
            ["ClinVar has flagged Lab 2's call (benign)"],
            "pathogenic",
        ),
        ([LOW], [LOW, EXPERT], ["Lab 2 (an expert panel) now calls it pathogenic"], "pathogenic"),
        (
            [LOW, call(2, "benign", stars=0)],
            [LOW, call(2, "benign")],
            ["Lab 2's call (benign) now has the review status 'criteria provided, single submitter'"],
            "benign",
        ),
        ([call(1, "pathogenic")], [], ["Lab 1's call (pathogenic) is gone"], None),
    ],
)
def test_who_moved_the_status_and_which_way(before, after, words, direction):
    change = judge(Snapshot(before), Snapshot(after), Watch()).change
    assert ([move.words for move in change.moves], change.direction) == (words, direction)


def test_a_new_variants_withdrawal_is_no_flip_back():
    appeared = judge(Snapshot([]), Snapshot([HIGH]), Watch())
    assert reasons([HIGH], [], followed=True, recent=appeared.lapsed) == ["withdrawn"]


CALLS = st.lists(
    st.builds(
        call,
        st.sampled_from([1, 2, 3, US]),
        st.sampled_from(["vus", "VUS-high", "pathogenic", "benign"]),
        st.sampled_from([None, 0.1, 0.9]),
        st.sampled_from([None, 2020, 2024]),
        st.sampled_from([0, 1, 3]),
    ),
    unique_by=lambda c: c.scv,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(CALLS, CALLS)
def test_our_own_changes_never_alert_and_a_flip_back_only_with_its_status(first, second):
    others = [c for c in first if c.org_id != US]
    assert reasons(first, others + [c for c in second if c.org_id == US], followed=True) == []
    lapsed = judge(Snapshot(first), Snapshot(second), Watch(followed=True)).lapsed
    back = judge(Snapshot(second), Snapshot(first), Watch(followed=True, recent=lapsed))
    assert any(event.reason != "expert_call" for event in back.events) == back.change.changed
    assert bool(back.change.moves) == back.change.changed
