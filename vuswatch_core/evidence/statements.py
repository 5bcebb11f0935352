"""What each submission says, type by type: in its summary, and in ClinVar's fields outside it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.clinvar.vocabulary import FLAGGED
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Finding
from vuswatch_core.text.stored import stored_sentences

Submission = Mapping[str, Any]
"""A row of `scored_submission`."""

_ASSAY_DIRECTIONS = {
    "functionally abnormal": EvidenceDirection.PATHOGENIC,
    "functionally normal": EvidenceDirection.BENIGN,
}
_PEOPLE = {"affected": "affected", "unaffected": "unaffected", "unknown": "of unknown status"}
_ZYGOSITIES = {"homozygous": "homozygous", "compound": "compound heterozygous"}


class Statement(NamedTuple):
    call: Call
    text: str
    """The sentence as submitted or, for ClinVar's fields, our wording of them."""
    finding: Finding
    from_fields: bool = False


def with_evidence(submissions: Iterable[Submission]) -> list[tuple[Call, Submission]]:
    """Germline calls, and submissions that bring only an assay; none that is flagged, and the newest first."""
    pairs = [
        (call, row)
        for row in submissions
        if (call := Call.from_row(row)).counts or (call.review_status != FLAGGED and _observations(row).get("assays"))
    ]
    return sorted(pairs, key=lambda pair: pair[0].recency, reverse=True)


def _observations(row: Submission) -> Mapping[str, Any]:
    return row.get("observations") or {}


def _in_fields(seen: Mapping[str, Any]) -> Iterator[tuple[str, Finding]]:
    for assay in seen.get("assays", ()):
        details = "; ".join(filter(None, (assay["consequence"].replace("_", " "), assay["method"], assay["result"])))
        finding = Finding(
            type=EvidenceType.FUNCTIONAL,
            direction=_ASSAY_DIRECTIONS.get(assay["effect"].lower(), EvidenceDirection.NEUTRAL),
            papers=tuple(assay["pmids"]),
        )
        yield f"Functional data: {assay['effect']} ({details}).", finding
    if people := [f"{seen[key]} {words}" for key, words in _PEOPLE.items() if key in seen]:
        zygosities = "".join(f"; {seen[key]} {words}" for key, words in _ZYGOSITIES.items() if key in seen)
        # Labs mark whoever was sent for testing as affected, so these counts point neither way by themselves.
        finding = Finding(type=EvidenceType.OBSERVATION, direction=EvidenceDirection.NEUTRAL, internal=True)
        yield f"Individuals that the lab has observed: {', '.join(people)}{zygosities}.", finding
    if "de_novo" in seen:
        finding = Finding(type=EvidenceType.DE_NOVO, direction=EvidenceDirection.PATHOGENIC, internal=True)
        yield f"Affected individuals in whom the lab saw it arise de novo: {seen['de_novo']}.", finding
    if "segregating_families" in seen:
        finding = Finding(type=EvidenceType.SEGREGATION, direction=EvidenceDirection.PATHOGENIC, internal=True)
        yield f"Families in which the lab saw it segregate: {seen['segregating_families']}.", finding


def statements_of(call: Call, row: Submission) -> list[Statement]:
    in_prose = [
        Statement(call=call, text=sentence.text, finding=finding)
        for sentence in (stored_sentences(row) if call.counts else ())
        for finding in sentence.findings
        if finding.counts
    ]
    in_fields = [
        Statement(call=call, text=text, finding=finding, from_fields=True)
        for text, finding in _in_fields(_observations(row))
    ]
    return in_prose + in_fields


def pmids_of(statements: Iterable[Statement]) -> list[str]:
    return sorted({paper for each in statements for paper in each.finding.papers if paper.isdecimal()}, key=int)


def other_citations(statements: Iterable[Statement]) -> list[str]:
    """Papers that are cited by author and year only."""
    return sorted({paper for each in statements for paper in each.finding.papers if not paper.isdecimal()})
