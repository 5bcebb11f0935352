"""Finds functional, de novo or segregation evidence for pathogenicity that no lab had. No I/O."""

from collections.abc import Sequence

from vuswatch_core.alerts.events import Event, Reason
from vuswatch_core.alerts.timeline import Step, Version
from vuswatch_core.evidence.novelty import clauses
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Finding

_STRONG = {
    EvidenceType.FUNCTIONAL: "functional",
    EvidenceType.DE_NOVO: "de novo",
    EvidenceType.SEGREGATION: "segregation",
}


def gained_evidence(steps: Sequence[Step], *, wait_for_scores: bool) -> list[Event]:
    """An event for each submission that brings some.

    With `wait_for_scores`, a VUS summary that has no score yet is passed over: it is judged together with its vote.
    """
    earlier = [before for before, _ in steps if before and before.call.counts and before.summary]
    brought = [
        (after, claims)
        for before, after in steps
        if after and after.call.counts and not (wait_for_scores and after.unread)
        if not (before and before.call.counts and before.summary == after.summary) and (claims := _claims(after))
    ]
    if not brought:
        return []
    said = "".join(clauses(version.summary or "") for version in earlier)
    had = {found.type for version in earlier for _, found in _claims(version)}
    events = []
    for version, claims in brought:
        new = {found.type for text, found in claims if found.sure and clauses(text) not in said} - had
        if new:
            *first, last = (words for kind, words in _STRONG.items() if kind in new)
            kinds = f"{', '.join(first)} and {last}" if first else last
            detail = f"{version.call.submitter} adds {kinds} evidence that no lab had"
            events.append(Event(reason=Reason.NEW_EVIDENCE, detail=detail, call=version.call))
    return events


def _claims(version: Version) -> list[tuple[str, Finding]]:
    """Each finding of such evidence, with its sentence."""
    return [
        (sentence.text, found)
        for sentence in version.sentences
        for found in sentence.findings
        if found.type in _STRONG and found.counts and found.direction is EvidenceDirection.PATHOGENIC
    ]
