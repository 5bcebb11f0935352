"""Examples that teach a model to weigh evidence: summaries composed from real sentences, and minimal pairs."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from vuswatch_core.errors import UserError
from vuswatch_core.text.acmg import Code
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import EvidenceType
from vuswatch_study.training import corpus, graded, points
from vuswatch_study.training.corpus import Example
from vuswatch_study.training.graded import Graded

_LONGEST_SENTENCE = 450
_LONGEST_BASE = 1300
"""In characters. What is added must still fall within the tokens that the model reads."""
_MOST_SENTENCES = 7
_MADE_UP_SHARE = 0.35
_MOST_POINTS_OF_A_BASE = 12
_REPEAT_WORTH = 0.3
"""Evidence of a type that the summary already has still adds this share of its points, so that more is never less."""


class Weighed(NamedTuple):
    text: str
    points: float


class _Sentence(NamedTuple):
    text: str
    types: frozenset[EvidenceType]
    codes: tuple[Code, ...]


class _Summary(NamedTuple):
    sentences: list[str]
    points: float
    points_by_type: dict[EvidenceType, float]


class Composer:
    """Draws only on the examples that it is given, so on no gene that is kept for testing."""

    def __init__(self, training: Sequence[Example], preparer: Preparer, random: Random) -> None:
        self._random = random
        self._real: list[_Summary] = []
        self._sentences: list[_Sentence] = []
        weights = []
        for example, prepared, weight in zip(
            training, preparer.prepare(example.row.text for example in training), corpus.weights(training), strict=True
        ):
            kept = [sentence for sentence in prepared.sentences if sentence.kept]
            findings = [finding for sentence in kept for finding in sentence.findings]
            by_type = {
                kind: float(points.of_codes(code for f in findings if f.type is kind for code in f.codes))
                for kind in {finding.type for finding in findings}
            }
            if len(example.evidence) <= _LONGEST_BASE:
                worth = points.within_class(example.points, example.row.label)
                self._real.append(_Summary(sentences=list(example.sentences), points=worth, points_by_type=by_type))
            for sentence in kept:
                if sentence.findings and len(sentence.evidence) <= _LONGEST_SENTENCE:
                    codes = tuple(code for finding in sentence.findings for code in finding.codes)
                    self._sentences.append(_Sentence(sentence.evidence, frozenset(sentence.types), codes))
                    weights.append(weight)
        if not self._real or not self._sentences:
            raise UserError("`--composed` and `--pairs` need training summaries with short sentences of evidence")
        # Rarity and predictions are in nearly every summary, and would crowd out cases and assays.
        sizes = Counter(sentence.types for sentence in self._sentences)
        self._sentence_weights = list(
            accumulate(w / max(sizes[s.types], 100) ** 0.5 for s, w in zip(self._sentences, weights, strict=True))
        )
        real = [example for example in training if len(example.evidence) <= _LONGEST_BASE]
        self._real_weights = list(
            accumulate(w * corpus.SHARES[e.row.label] for e, w in zip(real, corpus.weights(real), strict=True))
        )

    def summary(self) -> Weighed:
        """Sentences from different summaries, each on its own types of evidence, with the sum of their points."""
        composed = self._compose()
        return Weighed(text=self._at_times_without_codes(composed.sentences), points=composed.points)

    def minimal_pairs(self) -> list[Weighed]:
        """A summary as it is, and with each of two sentences on one type of evidence added at the same place."""
        random = self._random
        real = random.random() < 0.75
        base = random.choices(self._real, cum_weights=self._real_weights)[0] if real else self._compose()
        added = graded.pair(random) if random.random() < 0.75 else self._real_pair()
        place = len(base.sentences) if random.random() < 0.4 else random.randint(0, len(base.sentences))
        edit = corpus.without_codes if random.random() < 0.7 else str
        before, after = base.sentences[:place], base.sentences[place:]
        start = min(base.points, _MOST_POINTS_OF_A_BASE)
        return [Weighed(text=edit(" ".join(base.sentences)), points=start)] + [
            Weighed(text=edit(" ".join([*before, each.text, *after])), points=start + _gain(each, base))
            for each in added
        ]

    def _at_times_without_codes(self, sentences: list[str]) -> str:
        text = " ".join(sentences)
        return corpus.without_codes(text) if self._random.random() < 0.6 else text

    def _real_sentence(self) -> _Sentence:
        return self._random.choices(self._sentences, cum_weights=self._sentence_weights)[0]

    def _real_pair(self) -> list[Graded]:
        """Two real sentences. Each is counted under one of its types."""
        found = (self._real_sentence(), self._real_sentence())
        return [Graded(text=each.text, type=min(each.types), points=points.of_codes(each.codes)) for each in found]

    def _compose(self) -> _Summary:
        sentences: list[str] = []
        codes: list[Code] = []
        by_type: dict[EvidenceType, float] = {}
        made_up_points = 0.0
        for _ in range(self._random.randint(2, _MOST_SENTENCES)):
            if self._random.random() < _MADE_UP_SHARE:
                if (made_up := graded.sentence(self._random)).type not in by_type:
                    sentences.append(made_up.text)
                    by_type[made_up.type] = made_up.points
                    made_up_points += made_up.points
            elif (real := self._real_sentence()).types.isdisjoint(by_type):
                sentences.append(real.text)
                by_type |= dict.fromkeys(real.types, points.of_codes(real.codes))
                codes += real.codes
        return _Summary(sentences=sentences, points=points.of_codes(codes) + made_up_points, points_by_type=by_type)


def _gain(added: Graded, base: _Summary) -> float:
    """What a sentence adds to a summary that may already have evidence of its type, pointing the same way."""
    had = base.points_by_type.get(added.type, 0)
    if had * added.points <= 0:
        return added.points
    return added.points * max(1 - had / added.points, _REPEAT_WORTH)
