"""A followed VUS that gains a P/LP variant at its residue."""

from dataclasses import replace

from tests.support.neighbours import missense
from vuswatch_core.alerts import history
from vuswatch_core.review.decisions import Decision, decide
from vuswatch_core.review.terms import Verb

P, NEIGHBOUR = "Pathogenic", "pathogenic_neighbour"
OURS = missense(30, protein="Lys12Arg")


def test_only_listed_and_taken_up_variants_are_told(weeks):
    first = [OURS, missense(60, protein="Lys22Arg"), missense(90, protein="Lys32Arg"), missense(61, protein="Lys22Asn")]
    weeks.load(*first)
    weeks.edit("GENE1", "30")
    decide(weeks.db, weeks.panel.id, "ann", Decision(verb=Verb.TAKE, variation_ids=[60]))
    second = [*first[:3], missense(31, P, "Lys12Arg"), missense(61, P, "Lys22Asn"), missense(91, P, "Lys32Asn")]
    assert weeks.load(*second) == {30: NEIGHBOUR, 60: NEIGHBOUR, 61: "pathogenic_call"}
    details = {row["variation_id"]: row["detail"] for row in history.alerts(weeks.db, weeks.panel.id)}
    assert details[30] == "at its residue, p.Lys12Arg (VariationID 31) is now P/LP with 1 of 4 stars, a lead for PS1"
    assert details[60].endswith("a lead for PM5")
    assert weeks.load(*second) == {}


def test_what_is_no_new_pathogenic_missense_at_the_residue_is_no_news(weeks):
    first = [OURS, known := missense(31, "Likely pathogenic", "Lys12Asn"), doubted := missense(32, protein="Lys12Thr")]
    weeks.load(*first)
    weeks.edit("30")
    others = [
        replace(known, classification=P),
        doubted,
        replace(doubted, number=320, classification=P, lab=2),
        missense(33, P, "Lys13Asn"),
        missense(28, P, "Lys12Asn", genes=("GENE2",)),
        missense(29, P, "Lys12Ter", consequence="nonsense"),
    ]
    assert weeks.load(OURS, *others) == {}
    assert weeks.load(OURS, *others, missense(27, P, "Lys12Gln"), rebaseline=True) == {}


def test_it_joins_the_variants_own_news(weeks):
    weeks.load(OURS)
    weeks.edit("30")
    weeks.load(OURS, replace(OURS, number=300, classification=P, lab=2), missense(31, P, "Lys12Asn"))
    (row,) = history.alerts(weeks.db, weeks.panel.id)
    assert (row["reasons"][0], NEIGHBOUR in row["reasons"]) == ("pathogenic_call", True)
