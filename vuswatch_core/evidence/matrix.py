"""The evidence map: which types of evidence each lab holds, which way they point, and which no lab has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.evidence.novelty import pmid_spans
from vuswatch_core.text.prepared import Direction, EvidenceType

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
_UNREAD = ("pending", "failed", "out_of_scope")


class Statement(NamedTuple):
    lab: int | str
    scv: str
    text: str
    types: Sequence[str]
    direction: str


def cited_in(text: str) -> list[str]:
    return [text[start:end] for start, end in pmid_spans(text)]


def wording(text: str) -> str:
    """Case, spacing and a closing stop don't make a sentence another."""
    return "".join(text.casefold().split()).rstrip(".;")


def counted(submissions: Iterable[Mapping[str, Any]]) -> list[tuple[Call, Mapping[str, Any]]]:
    """The rows of `scored_submission` that are germline calls, and not flagged; the newest first."""
    pairs = ((Call.from_row(row), row) for row in submissions)
    return sorted((pair for pair in pairs if pair[0].counts), key=lambda pair: pair[0].recency, reverse=True)


def evidence_map(submissions: Iterable[Mapping[str, Any]]) -> Row:
    """From a variant's rows of `scored_submission`. While any summary is `unread`, a gap may not be one."""
    pairs = counted(submissions)
    statements = [
        Statement(call.lab, call.scv, row["summary"][start:end], types, direction)
        for call, row in pairs
        for start, end, _, _, types, direction in row["sentences"] or ()
    ]
    newest = {call.lab: (call, row) for call, row in reversed(pairs)}
    names = {lab: call.submitter for lab, (call, _) in newest.items()}
    labs = []
    for lab in dict.fromkeys(call.lab for call, _ in pairs):
        call, row = newest[lab]
        if cells := _by_type([statement for statement in statements if statement.lab == lab]):
            labs.append(
                {
                    "lab": call.submitter,
                    "expert": call.expert,
                    "classification": row["classification"],
                    "cells": {kind: _cell(found) for kind, found in cells.items()},
                }
            )
    held = _by_type([statement for statement in statements if statement.direction != Direction.ABSENT])
    read = any(row["sentences"] is not None for _, row in pairs)
    return {
        "types": list(map(str, TYPES)),
        "labs": labs,
        "totals": {kind: _total(kind, found, names) for kind, found in held.items()},
        "gaps": [str(kind) for kind in TYPES if kind not in held] if read else [],
        "unread": [call.scv for call, row in pairs if row["status"] in _UNREAD],
    }


def _by_type(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    return {str(kind): found for kind in TYPES if (found := [each for each in statements if kind in each.types])}


def _direction(statements: Sequence[Statement]) -> str:
    said = {statement.direction for statement in statements}
    if {Direction.PATHOGENIC, Direction.BENIGN} <= said:
        return MIXED
    return next(direction.value for direction in Direction if direction in said)


def _cell(statements: Sequence[Statement]) -> Row:
    distinct = {wording(statement.text): statement for statement in reversed(statements)}
    return {
        "direction": _direction(statements),
        "pmids": sorted({pmid for statement in statements for pmid in cited_in(statement.text)}, key=int),
        "sentences": [
            {"scv": each.scv, "text": each.text, "direction": each.direction} for each in reversed(distinct.values())
        ],
    }


def _total(kind: str, statements: Sequence[Statement], names: Mapping[int | str, str]) -> Row:
    """A paper is one piece of evidence however many labs cite it. So is all that one lab says without a paper."""
    papers: dict[str, list[int | str]] = {}
    unsourced: dict[str, int | str] = {}
    for statement in statements:
        for pmid in (pmids := cited_in(statement.text)):
            papers.setdefault(pmid, []).append(statement.lab)
        if not pmids:
            unsourced.setdefault(wording(statement.text), statement.lab)
    citing = {lab for labs in papers.values() for lab in labs}
    return {
        "direction": _direction(statements),
        "labs": len({statement.lab for statement in statements}),
        "pieces": (len(papers) or 1)
        if kind in _COMMON_KNOWLEDGE
        else len(papers) + len({*unsourced.values()} - citing),
        "papers": {pmid: [names[lab] for lab in dict.fromkeys(papers[pmid])] for pmid in sorted(papers, key=int)},
    }
