"""The outlook's logistic regression: a weight for each feature in each group, and one more if it is conflicting."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear
from scipy.special import expit

from vuswatch_core.ranking.features import COUNTS, NAMES, SCALE, TRAITS, group_of
from vuswatch_core.ranking.outlook_reasons import GENE, GROUPS
from vuswatch_core.ranking.sites import Mask, Sites, is_conflicting

Floats = NDArray[np.float64]
COLUMNS = len(GROUPS) + 1

# Ridge penalties, chosen by cross-validation among the genes that are fitted. A count's weights are held near zero, and
# more firmly near each other, so that a group with few reclassifications borrows from the rest. A yes-or-no
# feature counts as a trait.
_TRAIT_SHARED, _TRAIT_APART, _TRAIT_CONFLICTING = 1.0, 4.0, 10.0
_COUNT_SHARED, _COUNT_APART, _COUNT_CONFLICTING = 30.0, 120.0, 60.0
_INTERCEPT = 0.01


def _penalty() -> Floats:
    """The precision of a normal prior on the weights, which are laid out by column and then by feature."""
    traits = np.array([True] * len(TRAITS) + [count.at_least > 0 for count in COUNTS])
    shared = np.diag(1 / np.where(traits, _TRAIT_SHARED, _COUNT_SHARED))
    apart = np.diag(1 / np.where(traits, _TRAIT_APART, _COUNT_APART))
    conflicting = np.diag(1 / np.where(traits, _TRAIT_CONFLICTING, _COUNT_CONFLICTING))
    apart[0, 0] = conflicting[0, 0] = 1 / _INTERCEPT
    in_groups = np.diag([*[1.0] * len(GROUPS), 0.0])
    between_groups = np.outer(in_groups.diagonal(), in_groups.diagonal())
    covariance = np.kron(between_groups, shared) + np.kron(in_groups, apart)
    return np.asarray(np.linalg.inv(covariance + np.kron(np.eye(COLUMNS) - in_groups, conflicting)))


def _bounds(toward: str, against: str) -> tuple[Floats, Floats]:
    """A count of nearby variants of the class `toward` never lowers the outlook, and of `against` never raises it."""
    low, high = np.full((COLUMNS, len(NAMES)), -np.inf), np.full((COLUMNS, len(NAMES)), np.inf)
    for place, count in enumerate(COUNTS, len(TRAITS)):
        if count.distance == GENE or not count.kind.startswith((toward, against)):
            continue
        (low if count.kind.startswith(toward) else high)[:, place] = 0
        # The last column is added to a group's, and must not turn its sign.
        low[-1, place], high[-1, place] = -1e-9, 1e-9
    return low.ravel(), high.ravel()


def regress(
    features: Floats, own: Sites, became: Mask, *, weights: Floats, offsets: Floats, toward: str, against: str
) -> Floats:
    """A row of COLUMNS weights for each feature, in natural log-odds. Newton's method, within the bounds."""
    values, group, conflicting = features.T / SCALE, group_of(own), is_conflicting(own)
    cells = []
    for place in range(len(GROUPS)):
        for among in (False, True):
            members = (group == place) & (conflicting == among)
            uses = np.eye(COLUMNS)[place] + among * np.eye(COLUMNS)[-1]
            cells.append((uses, values[members], became[members], weights[members], offsets[members]))
    penalty, bounds = _penalty(), _bounds(toward, against)

    def loss(flat: Floats) -> float:
        total = flat @ penalty @ flat / 2
        for uses, rows, outcome, weight, offset in cells:
            log_odds = offset + rows @ (uses @ flat.reshape(COLUMNS, -1))
            total += weight @ (np.logaddexp(0, log_odds) - outcome * log_odds)
        return float(total)

    fitted = np.zeros((COLUMNS, len(NAMES)))
    fitted[: len(GROUPS), 0] = np.log(np.average(became, weights=weights))
    flat = fitted.ravel()
    for _ in range(50):
        slope, curvature = -penalty @ flat, penalty.copy()
        for uses, rows, outcome, weight, offset in cells:
            chance = expit(offset + rows @ (uses @ flat.reshape(COLUMNS, -1)))
            slope += np.kron(uses, rows.T @ (weight * (outcome - chance)))
            curvature += np.kron(np.outer(uses, uses), (rows.T * (weight * chance * (1 - chance))) @ rows)
        root = cholesky(curvature)
        target = root @ flat + solve_triangular(root, slope, trans="T")
        step, before = lsq_linear(root, target, bounds, method="bvls").x - flat, loss(flat)
        while loss(flat + step) > before + 1e-9:
            step /= 2
        flat = flat + step
        if np.abs(step).max() < 1e-4:
            break
    return flat.reshape(COLUMNS, -1).T
