"""A digest's rows: their fields, their order, and the sentences that they quote. No I/O."""

from collections.abc import Sequence
from textwrap import shorten

from vuswatch_core.alerts.events import Alert, Reason
from vuswatch_core.alerts.rules import Verdict
from vuswatch_core.alerts.timeline import Step
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.evidence.novelty import clauses
from vuswatch_core.ranking.rules import Direction, voters
from vuswatch_core.store.sql import Row
from vuswatch_core.text.clean import clean
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType

MOST_SENTENCES = 2
SENTENCE_LENGTH = 320

# The weightiest first. Rarity says little for pathogenicity, while a high frequency can settle a benign call.
_WEIGHTY = {
    Direction.PATHOGENIC: (
        EvidenceType.FUNCTIONAL,
        EvidenceType.SEGREGATION,
        EvidenceType.DE_NOVO,
        EvidenceType.OBSERVATION,
        EvidenceType.ALLELIC,
        EvidenceType.LOSS_OF_FUNCTION,
    ),
    Direction.BENIGN: (
        EvidenceType.FUNCTIONAL,
        EvidenceType.POPULATION,
        EvidenceType.SEGREGATION,
        EvidenceType.OBSERVATION,
        EvidenceType.ALLELIC,
    ),
}


def alert_row(variant: Row, verdict: Verdict, steps: Sequence[Step]) -> Alert:
    change, events = verdict.change, verdict.events
    reasons = list(dict.fromkeys(event.reason for event in events)) or change.reasons(followed=False)
    details = list(dict.fromkeys([*(move.words for move in change.moves), *(e.detail for e in events if e.detail)]))
    deciding = [event.call for event in events if event.call]
    scv = deciding[0].scv if deciding else None
    direction = change.direction or (events[0].direction if events else None)
    quoted = next((step for step in steps if step.after and step.after.call.scv == scv), None)
    calls = [step.after.call for step in steps if step.after and step.after.call.counts and step.after.call.label]
    return Alert(
        variation_id=variant["variation_id"],
        gene=variant["gene"],
        name=variant["name"],
        listed=variant["listed"],
        former_status=change.former,
        status=change.status,
        moved_by=[move.lab for move in change.moves] or list(dict.fromkeys(call.submitter for call in deciding)),
        direction=direction,
        reason=reasons[0],
        reasons=reasons,
        detail=(f"{change.words}: " if change.changed else "") + "; ".join(details),
        score=max((call.p_pathogenic or 0.0 for call in voters(calls)), default=None),
        scv=scv,
        sentences=deciding_sentences(quoted, direction) if quoted else [],
    )


def place_in_digest(row: Alert, *, taken: bool) -> tuple[object, ...]:
    """First what can change a patient's care, then the rest. In each, the panel's own variants lead its genes'."""
    statuses, contradicted = {row["former_status"], row["status"]}, row["reason"] is Reason.CONTRADICTED
    crosses_pathogenic = len(statuses) > 1 and Label.PATHOGENIC in statuses
    return (
        not (crosses_pathogenic or contradicted),
        not (row["listed"] or taken or contradicted),
        row["reason"].urgency,
        -len(row["reasons"]),
        -(row["score"] or 0),
        row["variation_id"],
    )


def deciding_sentences(step: Step, direction: Direction | None) -> list[str]:
    """The weightiest new evidence that points the alert's way, and the weightiest of another type, in their order."""
    sentences = step.after.sentences if step.after else ()
    said = clauses((step.before and step.before.summary) or "")
    weighty = _WEIGHTY[direction or Direction.PATHOGENIC]
    wanted = (EvidenceDirection(direction),) if direction else (EvidenceDirection.PATHOGENIC, EvidenceDirection.BENIGN)
    quoted_types: set[EvidenceType] = set()

    def rank(place: int) -> tuple[bool | int, ...]:
        """Lowest first. The first quote should be new, and the second weighty."""
        sentence = sentences[place]
        pointing = {found.type for found in sentence.findings if found.counts and found.direction in wanted}
        weight = min((weighty.index(kind) for kind in pointing - quoted_types if kind in weighty), default=len(weighty))
        old = clauses(sentence.text) in said
        silent = sentence.direction == EvidenceDirection.ABSENT
        return not pointing, old and not quoted_types, weight == len(weighty), old, weight, silent, place

    remaining = {place for place, sentence in enumerate(sentences) if sentence.types}
    chosen: list[int] = []
    while remaining and len(chosen) < MOST_SENTENCES:
        chosen.append(best := min(remaining, key=rank))
        remaining.remove(best)
        quoted_types.update(sentences[best].types)
    # Where no evidence is recognised, labs give their grounds at the end.
    quoted = [sentences[place] for place in sorted(chosen)] or sentences[-MOST_SENTENCES:]
    return [shorten(clean(sentence.text), SENTENCE_LENGTH, placeholder=" ...") for sentence in quoted]
