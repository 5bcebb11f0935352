from datetime import date

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.evidence.matrix import evidence_map
from vuswatch_core.evidence.pooling import labs_of, pool, pooled_text, reason
from vuswatch_core.model.scorer import TextScores
from vuswatch_core.text.citations import papers_in
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Finding, Prepared, Role, Sentence

ASSAY = ("An assay showed no activity (PMID: 90000001).", "functional", "pathogenic")
SAME_ASSAY = ("Activity was lost in cells (PMID 90000001).", "functional", "pathogenic")
OTHER_ASSAY = ("Yeast grew well (PMID: 90000002).", "functional", "benign")
NO_ASSAY = ("There are no functional studies.", "functional", "absent")
FAMILY = ("It segregated in a family.", "segregation", "pathogenic")
RARE = ("It is absent from gnomAD.", "population", "pathogenic")
COMMON = ("It is common.", "population", "benign")


def call(number, lab, **changes):
    day = date(2020, 1, 30 - number)
    made = Call(f"SCV{number}", f"Lab {lab}", ord(lab), "germline", "vus", "VUS", "criteria", 1, day)
    return made._replace(**changes)


def row(number, lab, *statements, status="scored", **changes):
    """With its sentences in the six slots that version 0.1 stored."""
    summary = " ".join(text for text, _, _ in statements)
    sentences = [
        [at := summary.index(text), at + len(text), "evidence", True, [kind], way] for text, kind, way in statements
    ]
    return call(number, lab, **changes)._asdict() | {
        "classification": "VUS",
        "summary": summary,
        "status": status,
        "sentences": sentences if status == "scored" else None,
    }


def summary(number, lab, *statements, **changes):
    sentences = tuple(
        Sentence(text, 0, 0, Role.EVIDENCE, True, (finding.type,), finding.direction, text, (finding,))
        for text, kind, way in statements
        for finding in [Finding(type=EvidenceType(kind), direction=EvidenceDirection(way), papers=papers_in(text))]
    )
    return call(number, lab, **changes), Prepared("ready", sentences, "")


def test_the_matrix_and_its_gaps():
    found = evidence_map([row(1, "A", FAMILY, NO_ASSAY), row(2, "B", RARE), row(3, "B", COMMON, submitter="Old name")])
    assert [
        (lab["lab"], {kind: cell["direction"] for kind, cell in lab["cells"].items()}) for lab in found["labs"]
    ] == [
        ("Lab A", {"functional": "absent", "segregation": "pathogenic"}),
        ("Lab B", {"population": "mixed"}),
    ]
    assert evidence_map([row(1, "A", RARE), row(2, "B", COMMON)])["totals"]["population"]["pieces"] == 1
    assert set(found["types"]) - set(found["gaps"]) == {"segregation", "population"}


def test_two_labs_citing_one_paper_are_one_piece():
    rows = [row(1, "A", ASSAY), row(2, "B", SAME_ASSAY)]
    assert evidence_map(rows)["totals"]["functional"] == {
        "direction": "pathogenic",
        "sure": True,
        "citations": {},
        "labs": 2,
        "pieces": 1,
        "papers": {"90000001": ["Lab A", "Lab B"]},
    }
    assert evidence_map([*rows, row(3, "C", OTHER_ASSAY)])["totals"]["functional"]["pieces"] == 2


def test_what_is_unread_or_does_not_count_is_no_evidence():
    ignored = [row(1, "A", ASSAY, review_status="flagged submission"), row(2, "B", ASSAY, kind="oncogenicity")]
    found = evidence_map([row(3, "C", ASSAY, status="pending"), *(each | {"sentences": None} for each in ignored)])
    assert (found["labs"], found["gaps"], found["unread"]) == ([], [], ["SCV3"])
    assert evidence_map(ignored)["labs"] == []


def test_the_pool_is_the_distinct_evidence():
    labs = labs_of(
        [
            summary(1, "A", RARE, FAMILY, NO_ASSAY),
            summary(2, "B", RARE, ASSAY),
            summary(3, "C", SAME_ASSAY, COMMON),
            summary(4, "D", OTHER_ASSAY, stars=3),
        ]
    )
    assert pooled_text(labs) == " ".join(text for text, _, _ in (RARE, FAMILY, ASSAY, COMMON))
    assert reason(labs) == (
        "Lab A has segregation; Lab B has a functional assay; against it, Lab C has population frequency"
    )
    assert reason(labs_of([summary(1, "A", RARE, FAMILY), summary(2, "B", RARE)])) is None


class CutsAt200:
    def score(self, texts):
        return TextScores(np.full((len(texts), 3), 1 / 3), [len(text) > 200 for text in texts])


def test_a_long_pool_fits_the_model_with_its_benign_sentences():
    cases = [(f"It was seen in patient number {n}.", "observation", "pathogenic") for n in range(99)]
    variant = [summary(1, "A", *cases, FAMILY), summary(2, "B", COMMON, OTHER_ASSAY)]
    pooled, lone = pool(CutsAt200(), [variant, [summary(1, "A", RARE), summary(2, "A", FAMILY)]])
    assert len(pooled.text) <= 200
    assert all(text in pooled.text for text, _, _ in (COMMON, OTHER_ASSAY, FAMILY, cases[0]))
    assert lone is None


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.data())
def test_the_order_of_submissions_does_not_matter(data):
    kinds = [(f"Of {kind}, {way}.", kind, way) for kind in list(EvidenceType)[:4] for way in ("pathogenic", "benign")]
    drawn = data.draw(
        st.lists(st.tuples(st.sampled_from("ABCD"), st.lists(st.sampled_from(kinds), min_size=1)), max_size=6)
    )
    summaries = [summary(number, lab, *statements) for number, (lab, statements) in enumerate(drawn)]
    assert pool(CutsAt200(), [summaries]) == pool(CutsAt200(), [data.draw(st.permutations(summaries))])
