"""Chooses the sentences that an alert quotes. No I/O."""

from textwrap import shorten

from vuswatch_core.alerts.timeline import Step
from vuswatch_core.evidence.novelty import clauses
from vuswatch_core.ranking.rules import Direction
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
