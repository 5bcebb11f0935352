"""Labs by ACMG codes, the points of them all together, and what a variant still lacks."""

from collections.abc import Iterable, Sequence
from typing import Any

from vuswatch_core.clinvar.calls import Call, latest_by_lab
from vuswatch_core.evidence.points import pool_codes, pooled_calls
from vuswatch_core.evidence.statements import (
    Statement,
    Submission,
    other_citations,
    pmids_of,
    statements_of,
    with_evidence,
)
from vuswatch_core.text.acmg import CODE_NAMES, LIKELY_PATHOGENIC_POINTS, PATHOGENIC_POINTS, Code, total_points
from vuswatch_core.text.prepared import EvidenceType
from vuswatch_core.text.stored import stored_sentences, unpack_codes

Row = dict[str, Any]

_WORTH_SEEKING = {
    EvidenceType.OBSERVATION: ("cases", {"PS4", "PP4", "PM3"}),
    EvidenceType.SEGREGATION: ("segregation", {"PP1", "BS4"}),
    EvidenceType.FUNCTIONAL: ("an assay", {"PS3", "BS3"}),
}
"""The evidence that a panel can go and get, with its name and the codes that show that a lab has it."""
_LIKELY_BENIGN_POINTS = -6
_COUNT_WORDS = ("one", "two", "three", "four", "five", "six")


def _where_it_stands(points: int) -> str:
    total = f"{points} point{'' if abs(points) == 1 else 's'}"
    if points >= LIKELY_PATHOGENIC_POINTS:
        return f"{total}, in the range of {'' if points >= PATHOGENIC_POINTS else 'likely '}pathogenic."
    if points < 0:
        return f"{total}, in the range of {'likely ' if points >= _LIKELY_BENIGN_POINTS else ''}benign."
    short = LIKELY_PATHOGENIC_POINTS - points
    return f"{total}; {_COUNT_WORDS[short - 1]} more {'reaches' if short == 1 else 'reach'} likely pathogenic."


def _no_lab_has(missing: Sequence[EvidenceType]) -> str:
    *first, last = (_WORTH_SEEKING[kind][0] for kind in missing)
    return f"No lab has {', '.join(first)}{' or ' if first else ''}{last}."


def _cell(code: Code, row: Submission, statements: Sequence[Statement]) -> Row:
    behind = [each for each in statements if code.code in (earned.code for earned in each.finding.codes)]
    naming = [sentence.text for sentence in stored_sentences(row) if code.code in sentence.text.upper()]
    return {
        **code.as_json(),
        "label": code.label,
        "sentences": list(dict.fromkeys(each.text for each in behind)) or naming[:1],
        "pmids": pmids_of(behind),
        "citations": other_citations(behind),
        "internal": any(each.finding.internal for each in behind),
    }


def _lab(call: Call, row: Submission, codes: Sequence[Code], pooled: bool) -> Row:
    statements = statements_of(call, row)
    return {
        "lab": call.submitter,
        "scv": call.scv,
        "expert": call.expert,
        "classification": row["classification"],
        "points": total_points(codes),
        "pooled": pooled,
        "cells": {code.code: _cell(code, row, statements) for code in codes},
    }


def code_table(submissions: Iterable[Submission], evidence_map: Row) -> Row:
    """From a variant's rows of `scored_submission`, and its evidence map. `points` is None if no lab has a code."""
    pairs = [(call, row) for call, row in with_evidence(submissions) if call.counts]
    codes = {call.scv: unpack_codes(row.get("codes")) for call, row in pairs}
    calls = [call for call, _ in pairs]
    shown, pooled = latest_by_lab(call for call in calls if codes[call.scv]), pooled_calls(calls, codes)
    labs = [_lab(call, row, codes[call.scv], call in pooled) for call, row in pairs if call in shown]
    together = pool_codes([codes[call.scv] for call in pooled])
    names = {name for lab in labs for name in lab["cells"]}
    missing = [kind for kind, (_, own) in _WORTH_SEEKING.items() if kind in evidence_map["gaps"] and not names & own]
    words = [_where_it_stands(total_points(together))] if pooled else []
    if pooled and missing:
        words.append(_no_lab_has(missing))
    if pooled and (unread := len(evidence_map["unread"])):
        words.append(f"{unread} {'summary is' if unread == 1 else 'summaries are'} not read yet.")
    return {
        "points": total_points(together) if pooled else None,
        "in_words": " ".join(words) or None,
        "missing": missing,
        "codes": [name for name in CODE_NAMES if name in names],
        "labs": labs,
        "pooled": {
            code.code: {
                **code.as_json(),
                "label": code.label,
                "labs": [lab["lab"] for lab in labs if lab["pooled"] and code.code in lab["cells"]],
            }
            for code in together
        },
    }
