"""Labelled passages in DAVI's six columns, and their division into training, validation and test parts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

from vuswatch_core import files
from vuswatch_core.errors import UserError
from vuswatch_core.literature.classifier import AssayCode

COLUMNS = (
    "HGVS standard nomenclature",
    "HGVS nomenclature used in query",
    "Article PMID",
    "Article Label",
    "Target Sentence",
    "Target Sentence Label",
)
CODE_COLUMN = "Evidence Code"
"""Ours, and optional: PS3 or BS3, for a positive passage."""
SHARES = (0.70, 0.15, 0.15)
TOLERANCE = 0.01
_DRAWS = 2000
_TALLIES = ("pairs", "positive_pairs", "passages", "positive_passages", "bs3")
_LABELS = {"0": False, "1": True, "0.0": False, "1.0": True, "false": False, "true": True}


@dataclass(frozen=True)
class PassageExample:
    variant: str
    query: str
    article: str
    article_positive: bool
    text: str
    positive: bool
    code: AssayCode | None = None

    @classmethod
    def of_passage(
        cls, text: str, *, article: str, positive: bool, code: AssayCode | None = None, variant: str = ""
    ) -> Self:
        """A passage that no query found, whose article takes its label."""
        return cls(
            variant=variant,
            query="",
            article=article,
            article_positive=positive,
            text=text,
            positive=positive,
            code=code,
        )

    @property
    def pair(self) -> tuple[str, str]:
        return self.variant, self.article


class Parts(NamedTuple):
    train: list[PassageExample]
    validation: list[PassageExample]
    test: list[PassageExample]


def read_examples(path: Path) -> list[PassageExample]:
    table = files.read_table(files.from_path(path), COLUMNS)
    variant, query, article, article_label, text, label = map(table.require, COLUMNS)
    code = table.find(CODE_COLUMN)

    def flag(row: files.Row, column: int) -> bool:
        if (value := _LABELS.get(row.cells[column].lower())) is None:
            raise table.error(row, column, "is not a label: every row needs 0 or 1")
        return value

    examples = []
    for row in table.rows:
        cells, positive = row.cells, flag(row, label)
        named = cells[code].upper() if code is not None else ""
        if code is not None and named and not named.startswith((AssayCode.PS3, AssayCode.BS3)):
            raise table.error(row, code, "is neither PS3 nor BS3")
        if not cells[article]:
            raise table.error(row, article, "names no article")
        # An article is positive if any of its passages is, so a labeller may leave this column empty.
        marked = bool(cells[article_label]) and flag(row, article_label)
        examples.append(
            PassageExample(
                variant=cells[variant],
                query=cells[query],
                article=cells[article],
                article_positive=marked or positive,
                text=cells[text],
                positive=positive,
                code=AssayCode(named[:3]) if named and positive else None,
            )
        )
    return examples


def pair_labels(examples: Sequence[PassageExample]) -> dict[tuple[str, str], bool]:
    labels: dict[tuple[str, str], bool] = defaultdict(bool)
    for example in examples:
        labels[example.pair] |= example.article_positive
    return labels


def split(examples: Sequence[PassageExample], seed: int = 0) -> tuple[Parts, float]:
    """70/15/15 of the (variant, article) pairs, each article on one side, and how far that is from balanced.

    Orders are drawn until each part's size, and its shares of positive pairs and passages, are within the tolerance.
    """
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, article), positive in pair_labels(examples).items():
        tallies[article].update(pairs=1, positive_pairs=int(positive))
    for example in examples:
        tallies[example.article].update(
            passages=1, positive_passages=int(example.positive), bs3=int(example.code is AssayCode.BS3)
        )
    rows = [(article, [tally[name] for name in _TALLIES]) for article, tally in sorted(tallies.items())]
    random, best, sides = Random(seed), 2.0, {}
    for _ in range(_DRAWS if rows else 0):
        random.shuffle(rows)
        gap, ends = _balance(rows)
        if gap < best:
            best, sides = gap, {row[0]: (n >= ends[0]) + (n >= ends[1]) for n, row in enumerate(rows)}
        if best <= TOLERANCE:
            break
    parts = Parts(*([example for example in examples if sides.get(example.article) == side] for side in range(3)))
    if any(len({example.positive for example in part}) < 2 for part in parts):
        raise UserError(f"{len(rows)} articles are too few: each of three parts needs positive and negative passages")
    return parts, best


def _balance(rows: list[tuple[str, list[int]]]) -> tuple[float, list[int]]:
    columns = zip(*(tally for _, tally in rows), strict=True)
    pairs, positive_pairs, passages, positive_passages, bs3 = ([0, *accumulate(column)] for column in columns)
    ends = [
        next(n for n, done in enumerate(pairs) if done >= share * pairs[-1]) for share in (SHARES[0], 1 - SHARES[2])
    ]
    gaps = []
    for share, start, end in zip(SHARES, [0, *ends], [*ends, len(rows)], strict=True):
        if start == end:
            return 2.0, ends
        gaps.append(abs((pairs[end] - pairs[start]) / pairs[-1] - share))
        for positives, totals in ((positive_pairs, pairs), (positive_passages, passages), (bs3, passages)):
            inside = (positives[end] - positives[start]) / (totals[end] - totals[start])
            gaps.append(abs(inside - positives[-1] / totals[-1]))
    return max(gaps), ends
