"""Bootstrap intervals. A resample is a row of weights, so that a thousand cost a few matrix products."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vuswatch_study.training.metrics import HIGH, PATHOGENIC, UNCERTAIN, Classes, Matrix

FEWEST_GROUPS = 5
"""Resampling fewer groups than this says nothing about the spread."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% percentile interval. What the sample cannot give is None."""

    value: float | None
    low: float | None = None
    high: float | None = None


def resample(groups: Sequence[Hashable], count: int, seed: int) -> Matrix:
    """How often each row is drawn in each resample. A group's rows are alike, so they are drawn together."""
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    if (size := len(numbers)) < FEWEST_GROUPS:
        return np.empty((0, len(groups)))
    drawn = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), count)
    return drawn[:, [numbers[group] for group in groups]].astype(np.float64)


def estimate(value: float | None, draws: Matrix) -> Estimate:
    if value is None or not np.isfinite(value):
        return Estimate(None)
    defined = draws[np.isfinite(draws)]
    # With no error in the sample, no resample has one: an interval of no width would claim certainty.
    if len(defined) <= len(draws) / 2 or np.ptp(defined) == 0:
        return Estimate(float(value))
    return Estimate(float(value), *np.percentile(defined, [2.5, 97.5]).tolist())


def _ratio(above: Matrix, below: Matrix) -> Matrix:
    return np.asarray(np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0))


def share(weights: Matrix, hits: Mask, among: Mask) -> Matrix:
    return _ratio(weights @ (hits & among), weights @ among)


def mean_of_defined(columns: Sequence[Matrix]) -> Matrix:
    return _ratio(np.nansum(columns, axis=0), np.isfinite(columns).sum(axis=0))


def area(weights: Matrix, scores: Matrix, higher: Mask, lower: Mask) -> Matrix:
    """AUROC: the chance that a `higher` row outscores a `lower` one, with a tie as a half."""
    order = np.flatnonzero(lower)[np.argsort(scores[lower])]
    running = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    below = np.searchsorted(scores[order], scores[higher], side="left")
    up_to = np.searchsorted(scores[order], scores[higher], side="right")
    wins = (weights[:, higher] * (running[:, below] + running[:, up_to]) / 2).sum(axis=1)
    return _ratio(wins, (weights @ higher) * (weights @ lower))


def agreement(weights: Matrix, truth: Classes, predicted: Classes, by_size: bool = False) -> dict[str, Matrix]:
    """Accuracy, and the means of precision, recall and F1 over the classes present: plain, or `by_size`."""
    is_true, is_predicted = np.eye(3)[truth], np.eye(3)[predicted]
    right, actual, called = weights @ (is_true * is_predicted), weights @ is_true, weights @ is_predicted
    counts = actual if by_size else (actual > 0).astype(np.float64)

    def mean(values: Matrix) -> Matrix:
        return _ratio((np.nan_to_num(values) * counts).sum(axis=1), counts.sum(axis=1))

    return {
        "accuracy": _ratio(right.sum(axis=1), actual.sum(axis=1)),
        "precision": mean(_ratio(right, called)),
        "recall": mean(_ratio(right, actual)),
        "f1": mean(_ratio(2 * right, actual + called)),
    }


def measure_draws(weights: Matrix, truth: Classes, probabilities: Matrix) -> dict[str, Matrix]:
    """The figures of `training.metrics.measure`, for each resample."""
    high = probabilities[:, PATHOGENIC] >= HIGH
    return {
        **agreement(weights, truth, probabilities.argmax(axis=1)),
        "auroc": mean_of_defined([area(weights, probabilities[:, c], truth == c, truth != c) for c in range(3)]),
        "vus_high": share(weights, high, truth == UNCERTAIN),
        "pathogenic_high": share(weights, high, truth == PATHOGENIC),
    }
