"""One reading of each clause, from which the evidence map and the ACMG codes both come.

The classifier scores a whole sentence. If that may hold more than one type of evidence, it scores each clause too, and
then the clauses of each type together. Each type's clauses make one finding.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vuswatch_core.text import citations, corrections, inferred, quantities
from vuswatch_core.text.classifier import (
    CODE_COLUMNS,
    CODES,
    DIRECTION_COLUMNS,
    DIRECTIONS,
    OWN_DIRECTION_COLUMNS,
    TYPE_COLUMNS,
    TYPES,
    Classifier,
    Logits,
)
from vuswatch_core.text.clauses import clauses
from vuswatch_core.text.inferred import TYPES_OF_CODE, side
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Finding
from vuswatch_core.text.stated import Mention, Use, without_codes

_SECOND_TYPE = -0.45
"""A sentence whose second likeliest type scores under this is read whole."""
_FURTHER_TYPE = 0.3
"""A text has its likeliest type, and any other that scores above this."""
_TYPE_FROM_ONE_CLAUSE = 1.0
"""A clause that scores this adds its type to the sentence's."""
_OWN_SHARE = 0.5
"""The weight of a type's own direction model, beside the one that all types share."""
_CLOSE_CALL = 0.25
_SURE_MARGIN, _SURE_TYPE = 0.35, -0.3
"""A finding is sure if its direction leads the next by the first, and its type scores above the second."""
_CODE_PRIORS = dict.fromkeys(CODES, 0.5) | {
    "BS3": 1.1,
    "BS2": 0.8,
    "BP2": 0.8,
    "PM5": 0.7,
    "PM3": 0.85,
    "PS4": 0.7,
    "PM1": 0.7,
    "PS3": 0.35,
    "PP4": 0.35,
    "BP5": 0.7,
}
"""Added to a code's score once the type and the direction of its finding agree with it."""

_TYPE_COLUMN = {kind: TYPE_COLUMNS.start + place for place, kind in enumerate(TYPES)}
_HEADS = {
    (kind, direction): [
        (code, CODE_COLUMNS.start + place)
        for place, code in enumerate(CODES)
        if kind in TYPES_OF_CODE[code] and side(code) is direction
    ]
    for kind in TYPES
    for direction in DIRECTIONS
}
"""The codes that a finding can earn, each with its column of the classifier's scores."""


class Scores(NamedTuple):
    """The classifier's scores for one text."""

    row: list[float]
    types: list[EvidenceType]
    second_type: float


class Reading(NamedTuple):
    findings: tuple[Finding, ...]
    """With the codes that each would earn if the lab stated none."""
    direction: EvidenceDirection | None

    def in_doubt(self) -> "Reading":
        return self._replace(findings=tuple(finding._replace(sure=False, codes=()) for finding in self.findings))


NOTHING = Reading(findings=(), direction=None)


def _scores(logits: Logits) -> list[Scores]:
    types = logits[:, TYPE_COLUMNS]
    chosen: list[list[EvidenceType]] = [[] for _ in logits]
    for number, column in np.argwhere((types > _FURTHER_TYPE) | (types == types.max(1, keepdims=True))).tolist():
        chosen[number].append(TYPES[column])
    return list(map(Scores, logits.tolist(), chosen, np.partition(types, -2)[:, -2].tolist()))


def _score_of(kind: EvidenceType, scores: Scores) -> float:
    return scores.row[_TYPE_COLUMN[kind]]


def _best_two(row: Sequence[float]) -> tuple[EvidenceDirection, float]:
    """The likeliest direction, and its lead over the next."""
    second, best = sorted(row)[-2:]
    # Too close a call between pathogenic and benign is no call: the wrong one of those is the worst error.
    if abs(row[0] - row[1]) < _CLOSE_CALL and best in row[:2]:
        return EvidenceDirection.NEUTRAL, 0
    return DIRECTIONS[row.index(best)], best - second


def _clauses_by_type(parts: list[str], whole: Scores, known: dict[str, Scores]) -> dict[EvidenceType, str]:
    """The clauses of each type, joined. A clause with no type of its own goes with the one before it."""
    if len(parts) == len(whole.types) == 1 and whole.types[0] not in corrections.ABOUT_PEOPLE_OR_ASSAYS:
        return {whole.types[0]: parts[0]}
    scores = [known[part] for part in parts]
    kinds = {*whole.types, *(k for s in scores for k in s.types if _score_of(k, s) > _TYPE_FROM_ONE_CLAUSE)}
    held = [{kind for kind in s.types if kind in kinds and _score_of(kind, s) > _SURE_TYPE} for s in scores]
    for kind in kinds.difference(*held):
        held[max(range(len(parts)), key=lambda place: _score_of(kind, scores[place]))].add(kind)
    others = corrections.about_other_variants([part.lower() for part in parts])
    texts: dict[EvidenceType, str] = {}
    current = next(filter(None, held))
    for part, own, other in zip(parts, held, others, strict=True):
        current = own or current
        if other and current & corrections.ABOUT_PEOPLE_OR_ASSAYS:
            current = current - corrections.ABOUT_PEOPLE_OR_ASSAYS | {EvidenceType.RESIDUE_OR_DOMAIN}
        for kind in current:
            texts[kind] = texts.get(kind, "") + part
    return texts


def _finding(kind: EvidenceType, text: str, scores: Scores, named: Sequence[Mention]) -> Finding:
    clause = without_codes(text).lower() if named else text.lower()
    row = scores.row
    votes = row[DIRECTION_COLUMNS]
    if kind in OWN_DIRECTION_COLUMNS:
        votes = [
            (1 - _OWN_SHARE) * shared + _OWN_SHARE * own
            for shared, own in zip(votes, row[OWN_DIRECTION_COLUMNS[kind]], strict=True)
        ]
    read, lead = _best_two(votes)
    direction = corrections.direction(kind, clause, read)
    by_numbers = kind is EvidenceType.POPULATION and quantities.allele_frequency(clause) is not None
    sure = direction is not read or by_numbers or (lead > _SURE_MARGIN and _score_of(kind, scores) > _SURE_TYPE)
    # What the lab says of a code outweighs what the classifier reads into its words.
    own = [mention for mention in named if kind in TYPES_OF_CODE[mention.code]]
    if met := {side(mention.code) for mention in own if mention.use is Use.MET}:
        direction, sure = met.pop() if len(met) == 1 else EvidenceDirection.NEUTRAL, True
    elif any(mention.use is Use.NOT_MET and side(mention.code) is direction for mention in own):
        direction = EvidenceDirection.NEUTRAL
    if not met and not corrections.is_what_it_seems(kind, clause):
        return Finding(
            type=kind,
            direction=direction if direction is EvidenceDirection.ABSENT else EvidenceDirection.NEUTRAL,
            counts=False,
        )
    heads = {code: row[column] + _CODE_PRIORS[code] for code, column in _HEADS[kind, direction]}
    # The model for a code is a second opinion on the type and the direction, and settles a close call.
    sure = sure or (lead > 0 and any(score > 0 for score in heads.values()))
    return Finding(
        type=kind,
        direction=direction,
        sure=sure,
        papers=citations.papers_in(text),
        internal=kind in corrections.ABOUT_PEOPLE_OR_ASSAYS and citations.cites_internal_data(text),
        codes=inferred.codes_of(kind, clause, heads) if heads and sure else (),
    )


def _without_explained_cases(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """A patient whose disease has another cause is no evidence for this variant."""
    if not any(f.type is EvidenceType.ALLELIC and f.direction is EvidenceDirection.BENIGN for f in findings):
        return tuple(findings)
    return tuple(
        f._replace(direction=EvidenceDirection.NEUTRAL, codes=())
        if f.type is EvidenceType.OBSERVATION and f.direction is EvidenceDirection.PATHOGENIC
        else f
        for f in findings
    )


def _overall(findings: Sequence[Finding], whole: Scores) -> EvidenceDirection:
    directions = {finding.direction for finding in findings}
    if len(directions) == 1:
        return directions.pop()
    if {EvidenceDirection.PATHOGENIC, EvidenceDirection.BENIGN} <= directions:
        return EvidenceDirection.NEUTRAL
    votes = whole.row[DIRECTION_COLUMNS]
    return max(sorted(directions), key=lambda direction: votes[DIRECTIONS.index(direction)])


def _add_types_of_codes(
    texts: dict[EvidenceType, str], sentence: str, parts: list[str], named: Sequence[Mention]
) -> None:
    """A met code shows its type whatever the classifier found."""
    for mention in named:
        if mention.use is Use.MET and not texts.keys() & TYPES_OF_CODE[mention.code]:
            part = next((part for part in parts if mention.code in part), sentence)
            texts[TYPES_OF_CODE[mention.code][0]] = part


def _with_named_type(whole: Scores, named: Sequence[Mention]) -> Scores:
    """Where the classifier can only guess at a type, the codes that the sentence names, met or not, say more."""
    if not named or max(whole.row[TYPE_COLUMNS]) > _FURTHER_TYPE:
        return whole
    kinds = [kind for mention in named for kind in TYPES_OF_CODE[mention.code]]
    return whole._replace(types=[max(kinds, key=lambda kind: _score_of(kind, whole))])


def read(
    classifier: Classifier, sentences: Sequence[str], logits: Logits, named: Sequence[Sequence[Mention]]
) -> list[Reading]:
    """Read cleaned evidence sentences, given the classifier's scores for each and the codes that each names."""
    known = dict(zip(sentences, _scores(logits), strict=True))

    def score(texts: set[str]) -> None:
        if new := list(texts - known.keys()):
            known.update(zip(new, _scores(classifier.logits(new)), strict=True))

    parts = [
        clauses(sentence) if len(found) > 1 or known[sentence].second_type > _SECOND_TYPE else [sentence]
        for sentence, found in zip(sentences, named, strict=True)
    ]
    score({part for each in parts for part in each})
    by_type = []
    for sentence, each, found in zip(sentences, parts, named, strict=True):
        by_type.append(_clauses_by_type(each, _with_named_type(known[sentence], found), known))
        _add_types_of_codes(by_type[-1], sentence, each, found)
    score({text for texts in by_type for text in texts.values()})

    readings = []
    for sentence, texts, found in zip(sentences, by_type, named, strict=True):
        findings = _without_explained_cases(
            [_finding(kind, texts[kind], known[texts[kind]], found) for kind in sorted(texts, key=TYPES.index)]
        )
        readings.append(Reading(findings=findings, direction=_overall(findings, known[sentence])))
    return readings
