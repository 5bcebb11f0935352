"""The alert on evidence that no lab had, and the sentences that alerts quote."""

from dataclasses import replace

import pytest

from tests.support.releases import FLAGGED, sub
from tests.support.scoring import drain
from vuswatch_workers.alert import finish

RARE = "This variant is absent from large population databases such as gnomAD."
PREDICTED = "Computational tools predict that it has a damaging effect on the protein."
ASSAY = "Functional studies have shown that this variant abolishes the activity of the enzyme."
ASSAY_REWORDED = "In vitro experiments demonstrate that the variant severely impairs protein function."
NORMAL = "Functional studies have shown that this variant does not affect the activity of the enzyme."
NO_ASSAY = "To our knowledge, no functional studies of this variant have been published."
FAMILIES = "The variant segregated with disease in five affected relatives of two families."
DE_NOVO = "It was confirmed to have arisen de novo in an affected child."
CASES = "It has been reported in three unrelated affected individuals."
VERDICT = "For these reasons, this variant has been classified as Likely Pathogenic."


def summary(*sentences):
    """The tests' scorer gives none of these a high vote."""
    return " ".join([RARE, PREDICTED, *sentences])


def vus(variant, *sentences, lab=1, **more):
    return sub(10 * variant + lab, variant, summary=summary(*sentences), lab=lab, **more)


BEFORE_AFTER_AND_GAIN = {
    1: ([vus(1, NO_ASSAY)], [vus(1, ASSAY)], "Example Lab 1 adds functional"),
    2: ([vus(2)], [vus(2), vus(2, DE_NOVO, FAMILIES, lab=2)], "Example Lab 2 adds de novo and segregation"),
    3: ([vus(3, ASSAY)], [vus(3, ASSAY, FAMILIES)], "Example Lab 1 adds segregation"),
    4: ([vus(4, NORMAL)], [vus(4, NORMAL), vus(4, ASSAY, lab=2)], "Example Lab 2 adds functional"),
    5: ([vus(5, ASSAY)], [vus(5, ASSAY_REWORDED)], None),
    6: ([vus(6, ASSAY)], [vus(6, ASSAY), vus(6, ASSAY_REWORDED, lab=2)], None),
    7: ([vus(7)], [vus(7, NORMAL)], None),
    8: ([vus(8)], [vus(8, NO_ASSAY, CASES)], None),
    9: ([], [vus(9, ASSAY)], None),
    10: ([vus(10)], [vus(10), vus(10, ASSAY, lab=2, review=FLAGGED)], None),
    11: ([vus(11, classification="Pathogenic")], [vus(11, ASSAY, classification="Pathogenic")], None),
    12: ([vus(12)], [vus(12), vus(12, ASSAY, lab=7)], None),
}


@pytest.mark.parametrize("scored", ["as it comes", "after the digest", "not before the change"])
def test_a_vus_that_gains_evidence_that_no_lab_had_is_a_row_once(weeks, scored):
    before, after = ([s for case in BEFORE_AFTER_AND_GAIN.values() for s in case[moment]] for moment in (0, 1))
    weeks.edit(organisation="7")
    weeks.load(*before, sub(990, 99, "Pathogenic"), score=scored != "not before the change")
    weeks.load(*after, sub(990, 99), score=False)
    if scored == "after the digest":
        finish(weeks.store)
        assert weeks.news() == {99: "no_longer_pathogenic"}
    drain(weeks.store)
    assert {row["variation_id"]: row["detail"] for row in weeks.last["rows"] if row["reason"] == "new_evidence"} == {
        variant: f"{gain} evidence that no lab had" for variant, (_, _, gain) in BEFORE_AFTER_AND_GAIN.items() if gain
    }
    weeks.news()
    assert weeks.load(*after, sub(990, 99)) == {}


def test_a_summary_that_flips_back_brings_no_new_evidence(weeks):
    weeks.load(vus(1, ASSAY))
    assert [weeks.load(each) for each in (vus(1), vus(1, ASSAY))] == [{}, {}]


def test_a_new_call_is_quoted_by_its_assay_and_families_though_it_is_not_scored(weeks):
    weeks.load(vus(1), vus(2, classification="Pathogenic"))
    called = vus(1, CASES, FAMILIES, ASSAY, ASSAY_REWORDED, VERDICT, classification="Likely pathogenic")
    common = "This variant is present in gnomAD at a frequency of 4%, which is too high for the disease."
    benign = replace(vus(2, classification="Benign"), summary=f"{CASES} {PREDICTED} {common} {NORMAL}")
    weeks.load(called, benign, vus(3), score=False)
    finish(weeks.store)
    assert [row["sentences"] for row in weeks.last["rows"]] == [[common, NORMAL], [FAMILIES, ASSAY]]


def test_what_is_new_is_quoted_beside_the_weightiest(weeks):
    weeks.load(vus(1, FAMILIES, ASSAY))
    weeks.load(vus(1, FAMILIES, ASSAY, CASES, VERDICT, classification="Likely pathogenic"))
    assert weeks.last["rows"][0]["sentences"] == [ASSAY, CASES]
