"""Precision, recall and lift at the top of a ranking."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.ranking.rules import Direction
from vuswatch_study.backtest.cohort import RANKERS, Candidate

COLUMNS = (
    "direction", "group", "top", "ranker", "taken", "hits", "precision", "precision_low", "precision_high",
    "recall", "lift", "candidates", "reclassified",
)  # fmt: skip
_BECOMES = {Direction.PATHOGENIC: Label.PATHOGENIC, Direction.BENIGN: Label.BENIGN}


def hits_in_top(keys: NDArray[np.float64], became: NDArray[np.bool_], taken: int) -> float:
    """Where the cut falls among ties, as it does for a yes-or-no rule, this is the mean over their orders."""
    cut = np.partition(keys, -taken)[-taken]
    above = keys > cut
    return float(became[above].sum() + (taken - above.sum()) * became[keys == cut].mean())


def _figures(hits: float, taken: int, size: int, reclassified: int) -> dict[str, Any]:
    precision = hits / taken
    return {
        "taken": taken,
        "hits": hits,
        "precision": precision,
        # Clopper and Pearson's 95% interval.
        "precision_low": float(beta.ppf(0.025, hits, taken - hits + 1)) if hits else 0.0,
        "precision_high": float(beta.ppf(0.975, hits + 1, taken - hits)) if hits < taken else 1.0,
        "recall": hits / reclassified if reclassified else None,
        "lift": precision * size / reclassified if reclassified else None,
        "candidates": size,
        "reclassified": reclassified,
    }


def _groups(cohort: Sequence[Candidate]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    yield "all", np.ones(len(cohort), bool)
    for values in ([c.status for c in cohort], [c.consequence for c in cohort]):
        for name in sorted(set(values)):
            yield str(name), np.fromiter((value == name for value in values), bool)


def measure(cohort: Sequence[Candidate], later: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row for each direction, group, length of the top, and ranker. A group is ranked within itself."""
    for direction in Direction:
        # The last column ties everything, which is a random order.
        keys = np.array([(*candidate.keys[direction], 0) for candidate in cohort], float)
        became = np.fromiter((status == _BECOMES[direction] for status in later), bool)
        for group, members in _groups(cohort):
            size, reclassified = int(members.sum()), int(became[members].sum())
            for top, taken in (("100", min(100, size)), ("1000", min(1000, size)), ("1%", math.ceil(size / 100))):
                for ranker, column in zip((*RANKERS[direction], "random"), keys[members].T, strict=True):
                    figures = _figures(hits_in_top(column, became[members], taken), taken, size, reclassified)
                    yield {"direction": direction, "group": group, "top": top, "ranker": ranker, **figures}
