"""From labelled summaries to training examples: filter, remove duplicates, and sample as the paper does."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random

import numpy as np

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.text import templates
from vuswatch_core.text.acmg import ACMG_CODE
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.split import group

SHARES = {Label.BENIGN: 0.2, Label.PATHOGENIC: 0.4, Label.UNCERTAIN: 0.4}
_BATCH = 1024
_CODES = re.compile(rf" ?\((?:{ACMG_CODE}[\w ]*[,;]? ?)+\)|{ACMG_CODE}\w*[:;,]? ?")


@dataclass(frozen=True, slots=True)
class Example:
    row: Labelled
    sentences: tuple[str, ...]
    """What the filter kept."""
    copies: int = 1
    """How many summaries it stands for, once duplicates are removed."""
    points: int = 0
    """Of the codes that it states or, failing that, earns."""

    @property
    def evidence(self) -> str:
        return " ".join(self.sentences)


def examples(
    rows: Sequence[Labelled], preparer: Preparer, progress: Callable[[float, float], None] = lambda done, total: None
) -> tuple[list[Example], list[tuple[Labelled, str]]]:
    """The summaries that would be scored, and the others with their reason."""
    ready, unscored = [], []
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        for row, prepared in zip(batch, preparer.prepare(row.text for row in batch), strict=True):
            if prepared.status == "ready":
                kept = tuple(sentence.evidence for sentence in prepared.sentences if sentence.kept)
                ready.append(Example(row=row, sentences=kept, points=prepared.points))
            else:
                unscored.append((row, str(prepared.status)))
        progress(start + len(batch), len(rows))
    return ready, unscored


def _signatures(texts: Iterable[str]) -> Iterator[bytes]:
    remaining = iter(texts)
    while batch := list(islice(remaining, _BATCH)):
        yield from templates.signatures(batch)


class _Index:
    """Signatures by their LSH keys."""

    def __init__(self) -> None:
        self._keys: dict[int, tuple[bytes, int]] = {}

    def find(self, signature: bytes, scope: str = "") -> int | None:
        found = (self._keys.get(key) for key in templates.bands(signature, scope))
        return next((entry[1] for entry in found if entry and templates.similar(entry[0], signature)), None)

    def add(self, signature: bytes, number: int, scope: str = "") -> None:
        for key in templates.bands(signature, scope):
            self._keys.setdefault(key, (signature, number))


def _distinct(sentences: tuple[str, ...]) -> tuple[str, ...]:
    signatures = templates.signatures(sentences)
    return tuple(
        sentence
        for number, sentence in enumerate(sentences)
        if not any(templates.similar(signatures[number], earlier) for earlier in signatures[:number])
    )


def without_duplicates(found: Sequence[Example]) -> list[Example]:
    """Keep one of each exact text, one of each template within a lab and gene, and one of each sentence in a summary.

    Summaries of different classes are never merged: one "not" can turn a template's meaning.
    """
    first: dict[tuple[str, Label], int] = {}
    copies: Counter[int] = Counter()
    index = _Index()
    for number, signature in enumerate(_signatures(example.evidence for example in found)):
        row, key = found[number].row, (found[number].evidence, found[number].row.label)
        if key not in first:
            scope = f"{row.lab}|{group(row)}|{row.label}"
            if (match := index.find(signature, scope)) is None:
                index.add(signature, number, scope)
            first[key] = number if match is None else match
        copies[first[key]] += 1
    return [replace(found[n], sentences=_distinct(found[n].sentences), copies=count) for n, count in copies.items()]


def in_new_wording(tests: Sequence[Example], seen: Sequence[Example]) -> list[bool]:
    """Whether each test example is free of near-duplicates among `seen`, in any lab or gene."""
    index = _Index()
    for number, signature in enumerate(_signatures(example.evidence for example in seen)):
        index.add(signature, number)
    return [index.find(signature) is None for signature in _signatures(example.evidence for example in tests)]


def weights(found: Sequence[Example]) -> list[float]:
    """A lab's summaries of one gene and class count as their square root, and copies as their logarithm.

    An expert panel's count half: it is laboratories' summaries that vote.
    """
    strata = [(example.row.lab, group(example.row), example.row.label) for example in found]
    sizes = Counter(strata)
    return [
        (1 + math.log(example.copies)) / math.sqrt(sizes[stratum]) / (2 if example.row.expert else 1)
        for example, stratum in zip(found, strata, strict=True)
    ]


def epoch_size(found: Sequence[Example]) -> int:
    """The paper's: every B/LB summary, and twice as many of each other class."""
    benign = sum(example.row.label is Label.BENIGN for example in found)
    return min(round(benign / SHARES[Label.BENIGN]), len(found))


def sample(found: Sequence[Example], size: int, random: Random) -> list[Example]:
    """Draw B/LB, P/LP and VUS at 1:2:2, by weight, in random order. An example comes up as evenly as it can."""
    weighted = list(zip(found, weights(found), strict=True))
    random.shuffle(weighted)
    drawn = []
    for label, share in SHARES.items():
        members = [pair for pair in weighted if pair[0].row.label is label]
        edges = np.cumsum([weight for _, weight in members])
        count = math.ceil(size * share)
        points = (np.arange(count) + random.random()) * edges[-1] / count
        drawn += [members[number][0] for number in np.searchsorted(edges[:-1], points)]
    random.shuffle(drawn)
    return drawn[:size]


def without_codes(text: str) -> str:
    """Also takes out the brackets around the codes, which would give away that there was one."""
    return _CODES.sub("", text)


def with_random_edits(sentences: Sequence[str], drop: float, random: Random) -> str:
    """Drop sentences, and at times shuffle them or hide ACMG codes, which few laboratories give."""
    if not drop:
        return " ".join(sentences)
    kept = [sentence for sentence in sentences if random.random() >= drop] or list(sentences)
    if random.random() < 0.3:
        random.shuffle(kept)
    return without_codes(" ".join(kept)) if random.random() < 0.7 else " ".join(kept)
