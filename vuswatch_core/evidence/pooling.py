"""Scores the labs' evidence together, to find variants for which no one lab had enough. No I/O."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.evidence.matrix import TYPES, comparable
from vuswatch_core.text.prepared import EvidenceDirection, Prepared, Sentence

if TYPE_CHECKING:
    from vuswatch_core.model.scorer import Scorer

CHARACTERS = 2400
"""A little more than 512 tokens hold. A text that the model has to cut is built again, shorter."""
_SHRINK = 0.8
_SHORTEST = 100
_EITHER_WAY = (EvidenceDirection.PATHOGENIC, EvidenceDirection.BENIGN)

Summaries = Iterable[tuple[Call, Prepared]]
"""All of one variant's submissions, in any order."""


@dataclass(frozen=True)
class Lab:
    name: str
    sentences: tuple[Sentence, ...]

    def types_that_point(self, direction: EvidenceDirection) -> set[str]:
        findings = (finding for sentence in self.sentences for finding in sentence.findings)
        return {f.type for f in findings if f.direction is direction and f.sure and f.type in TYPES}


@dataclass(frozen=True)
class Pooled:
    text: str
    p_pathogenic: float
    p_benign: float
    reason: str | None


def takes_part(call: Call) -> bool:
    """As in ranking, an expert panel is left out: it has already weighed the labs' evidence."""
    return call.counts and call.label is not None and not call.expert


def is_due(calls: Sequence[Call]) -> bool:
    """Whether the variant is a candidate for which two or more labs have a scored summary."""
    if len(calls) < 2:
        return False
    labs = {call.lab for call in calls if call.p_pathogenic is not None and takes_part(call)}
    return len(labs) > 1 and aggregate(calls).candidate


def labs_of(summaries: Summaries) -> list[Lab]:
    """Each lab's kept sentences; the lab with the newest summary first."""
    labs: dict[int | str, Lab] = {}
    for call, prepared in sorted(summaries, key=lambda pair: pair[0].recency, reverse=True):
        if takes_part(call) and prepared.status == "ready":
            lab = labs.get(call.lab, Lab(name=call.submitter, sentences=()))
            labs[call.lab] = Lab(name=lab.name, sentences=(*lab.sentences, *(s for s in prepared.sentences if s.kept)))
    return list(labs.values())


def distinct_sentences(labs: Sequence[Lab]) -> list[Sentence]:
    """Without repeats, second reports of the same papers, and "there is no such study" where a lab has one."""
    held = {kind for lab in labs for direction in _EITHER_WAY for kind in lab.types_that_point(direction)}
    said: set[str] = set()
    reported: set[tuple[str, str, EvidenceDirection]] = set()
    kept = []
    for lab in labs:
        by_earlier_labs = frozenset(reported)
        for sentence in lab.sentences:
            claims = {(paper, f.type, f.direction) for f in sentence.findings for paper in f.papers}
            repeats = (
                claims and claims <= by_earlier_labs and all(f.papers and not f.internal for f in sentence.findings)
            )
            outdated = sentence.direction is EvidenceDirection.ABSENT and held.issuperset(sentence.types)
            if not (outdated or comparable(sentence.evidence) in said or repeats):
                kept.append(sentence)
                said.add(comparable(sentence.evidence))
                reported.update(claims)
    return kept


def pooled_text(labs: Sequence[Lab], characters: int = CHARACTERS) -> str:
    """Room goes first to every benign sentence, then to the pathogenic ones a type at a time, then to the rest."""
    sentences = distinct_sentences(labs)
    turns: Counter[object] = Counter()
    order = []
    for place, sentence in enumerate(sentences):
        turns[topic := (sentence.types, sentence.direction)] += 1
        side = (
            sentence.direction is not EvidenceDirection.BENIGN,
            sentence.direction is not EvidenceDirection.PATHOGENIC,
        )
        order.append((side, turns[topic], place))
    chosen, room = [], characters + 1
    for *_, place in sorted(order):
        if (length := len(sentences[place].evidence) + 1) <= room:
            chosen.append(place)
            room -= length
    if not chosen:
        return sentences[min(order)[-1]].evidence[:characters] if order else ""
    return " ".join(sentences[place].evidence for place in sorted(chosen))


def reason(labs: Sequence[Lab]) -> str | None:
    """Who holds what, if it takes more than one lab to cover the types of pathogenic evidence."""
    holdings = _fewest_labs(labs, EvidenceDirection.PATHOGENIC)
    if len(holdings) < 2:
        return None
    everyone = set.intersection(*(kinds for _, kinds in holdings))
    parts = _in_words([(name, kinds - everyone) for name, kinds in holdings])
    against = _in_words(_fewest_labs(labs, EvidenceDirection.BENIGN))
    return f"{parts}; against it, {against}" if against else parts


def _fewest_labs(labs: Sequence[Lab], direction: EvidenceDirection) -> list[tuple[str, set[str]]]:
    """Few labs that between them hold every type that points this way."""
    held = [(lab.name, lab.types_that_point(direction)) for lab in labs]
    missing = {kind for _, kinds in held for kind in kinds}
    chosen = []
    while missing:
        chosen.append(max(held, key=lambda holding: len(holding[1] & missing)))
        missing -= chosen[-1][1]
    return chosen


def _in_words(holdings: Sequence[tuple[str, set[str]]]) -> str:
    parts, named = [], set[str]()
    for lab, kinds in holdings:
        *first, last = (words for kind, words in TYPES.items() if kind in kinds - named)
        parts.append(f"{lab} has {', '.join(first)}{' and ' if first else ''}{last}")
        named |= kinds
    return "; ".join(parts)


def pool(scorer: "Scorer", variants: Iterable[Summaries]) -> list[Pooled | None]:
    """One result for each variant; None where fewer than two labs have evidence."""
    everyone = [labs_of(summaries) for summaries in variants]
    results: list[Pooled | None] = [None] * len(everyone)
    waiting = [place for place, labs in enumerate(everyone) if len(labs) > 1]
    characters = CHARACTERS
    while waiting:
        texts = [pooled_text(everyone[place], characters) for place in waiting]
        scores = scorer.score(texts)
        for place, text, (pathogenic, _, benign) in zip(waiting, texts, scores.probabilities.tolist(), strict=True):
            results[place] = Pooled(text=text, p_pathogenic=pathogenic, p_benign=benign, reason=reason(everyone[place]))
        waiting = [place for place, cut in zip(waiting, scores.cut, strict=True) if cut and characters > _SHORTEST]
        characters = int(characters * _SHRINK)
    return results
