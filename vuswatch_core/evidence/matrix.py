"""The evidence map: which types of evidence each lab holds, which way they point, and which no lab has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vuswatch_core.evidence.statements import (
    Statement,
    Submission,
    other_citations,
    pmids_of,
    statements_of,
    with_evidence,
)
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType

Row = dict[str, Any]

TYPES: dict[str, str] = {
    EvidenceType.POPULATION: "population frequency",
    EvidenceType.COMPUTATIONAL: "predictions",
    EvidenceType.FUNCTIONAL: "a functional assay",
    EvidenceType.OBSERVATION: "case data",
    EvidenceType.SEGREGATION: "segregation",
    EvidenceType.DE_NOVO: "de novo data",
    EvidenceType.ALLELIC: "allelic data",
    EvidenceType.LOSS_OF_FUNCTION: "loss of function",
    EvidenceType.RESIDUE_OR_DOMAIN: "the residue or domain",
}
"""The map's columns, and how a reason names each."""
MIXED = "mixed"
_COMMON_KNOWLEDGE = (
    EvidenceType.POPULATION,
    EvidenceType.COMPUTATIONAL,
    EvidenceType.LOSS_OF_FUNCTION,
    EvidenceType.RESIDUE_OR_DOMAIN,
)
"""Every lab looks these up in the same places, so a second lab adds no second piece."""
_ABOUT_PATIENTS = (EvidenceType.OBSERVATION, EvidenceType.SEGREGATION, EvidenceType.DE_NOVO, EvidenceType.ALLELIC)
_UNREAD = ("pending", "failed", "out_of_scope")


def comparable(text: str) -> str:
    """Case, spacing and a closing stop don't make a sentence another."""
    return "".join(text.casefold().split()).rstrip(".;")


def evidence_map(submissions: Iterable[Submission]) -> Row:
    """From a variant's rows of `scored_submission`. While any summary is `unread`, a gap may not be one."""
    pairs = with_evidence(submissions)
    statements = [statement for call, row in pairs for statement in statements_of(call, row)]
    newest = {call.lab: (call, row) for call, row in reversed(pairs)}
    names = {lab: call.submitter for lab, (call, _) in newest.items()}
    labs = []
    for lab in dict.fromkeys(call.lab for call, _ in pairs):
        call, row = newest[lab]
        if cells := _by_type([statement for statement in statements if statement.call.lab == lab]):
            labs.append(
                {
                    "lab": call.submitter,
                    "expert": call.expert,
                    "classification": row["classification"],
                    "cells": {kind: _cell(found) for kind, found in cells.items()},
                }
            )
    present = [statement for statement in statements if statement.finding.direction is not EvidenceDirection.ABSENT]
    held = _by_type(present)
    read = statements or any(row["sentences"] is not None for _, row in pairs)
    with_patients = (each for each in present if each.finding.internal and each.finding.type in _ABOUT_PATIENTS)
    return {
        "types": list(map(str, TYPES)),
        "labs": labs,
        "totals": {kind: _total(kind, found, names) for kind, found in held.items()},
        "gaps": [str(kind) for kind in TYPES if kind not in held] if read else [],
        "unread": [call.scv for call, row in pairs if row["status"] in _UNREAD],
        "ask_for_cases": list(dict.fromkeys(names[each.call.lab] for each in with_patients)),
    }


def _by_type(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    return {str(kind): found for kind in TYPES if (found := [each for each in statements if each.finding.type == kind])}


def _direction(statements: Sequence[Statement]) -> Row:
    """A close call decides the direction only where there is nothing surer, and is then marked."""
    sure = [each for each in statements if each.finding.sure and each.finding.direction is not EvidenceDirection.ABSENT]
    said = {each.finding.direction for each in sure or statements}
    if {EvidenceDirection.PATHOGENIC, EvidenceDirection.BENIGN} <= said:
        return {"direction": MIXED, "sure": bool(sure)}
    direction = next(direction for direction in EvidenceDirection if direction in said)
    return {
        "direction": direction.value,
        "sure": any(each.finding.sure for each in statements if each.finding.direction is direction),
    }


def _cell(statements: Sequence[Statement]) -> Row:
    distinct = {comparable(statement.text): statement for statement in reversed(statements)}
    # A bare count of individuals must not overrule what the lab writes of them.
    telling = [s for s in statements if not (s.from_fields and s.finding.direction is EvidenceDirection.NEUTRAL)]
    return {
        **_direction(telling or statements),
        "internal": any(statement.finding.internal for statement in statements),
        "pmids": pmids_of(statements),
        "citations": other_citations(statements),
        "sentences": [
            {
                "scv": each.call.scv,
                "text": each.text,
                "direction": each.finding.direction,
                "sure": each.finding.sure,
                "from_fields": each.from_fields,
                "papers": list(each.finding.papers),
            }
            for each in reversed(distinct.values())
        ],
    }


def _total(kind: str, statements: Sequence[Statement], names: Mapping[int | str, str]) -> Row:
    """A paper is one piece of evidence however many labs cite it. So is all that one lab says without a paper."""
    citing: dict[str, list[int | str]] = {}
    unsourced: dict[str, int | str] = {}
    for statement in statements:
        for paper in statement.finding.papers:
            citing.setdefault(paper, []).append(statement.call.lab)
        if not statement.finding.papers and not statement.finding.internal:
            unsourced.setdefault(comparable(statement.text), statement.call.lab)
    pmids, named = pmids_of(statements), other_citations(statements)
    # One lab's "Okafor 2019" may be another's PMID, so the two kinds are not added up.
    papers = max(len(pmids), len(named))
    with_own_data = {statement.call.lab for statement in statements if statement.finding.internal}
    others = {*unsourced.values()} - {lab for labs in citing.values() for lab in labs}
    return {
        **_direction(statements),
        "labs": len({statement.call.lab for statement in statements}),
        "pieces": (papers or 1) if kind in _COMMON_KNOWLEDGE else papers + len(with_own_data | others),
        "papers": {pmid: [names[lab] for lab in dict.fromkeys(citing[pmid])] for pmid in pmids},
        "citations": {paper: [names[lab] for lab in dict.fromkeys(citing[paper])] for paper in named},
    }
