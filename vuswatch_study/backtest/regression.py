"""The outlook's logistic regression: a weight for each feature in each group, and one more if it is conflicting."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear
from scipy.special import expit

from vuswatch_core.ranking.features import NAMES, SCALE, SURROUNDINGS, TRAITS, Count, Features, group_of
from vuswatch_core.ranking.outlook_model import Floats, under
from vuswatch_core.ranking.outlook_reasons import GENE, GROUPS
from vuswatch_core.ranking.sites import Mask, Sites, is_conflicting

COLUMNS = len(GROUPS) + 1

# Ridge penalties, chosen by cross-validation among the genes that are fitted. A count's weights are held near zero, and
# more firmly near each other, so that a group with few reclassifications borrows from the rest. A yes-or-no
# feature counts as a trait.
_TRAIT_SHARED, _TRAIT_APART, _TRAIT_CONFLICTING = 1.0, 4.0, 10.0
_COUNT_SHARED, _COUNT_APART, _COUNT_CONFLICTING = 30.0, 120.0, 60.0
_INTERCEPT = 0.01


def _penalty() -> Floats:
    """The precision of a normal prior on the weights, which are laid out by column and then by feature."""
    traits = np.array([True] * len(TRAITS) + [isinstance(one, Count) and one.at_least > 0 for one in SURROUNDINGS])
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
    for place, feature in enumerate(SURROUNDINGS, len(TRAITS)):
        if (isinstance(feature, Count) and feature.distance == GENE) or not feature.kind.startswith((toward, against)):
            continue
        (low if feature.kind.startswith(toward) else high)[:, place] = 0
        # The last column is added to a group's, and must not turn its sign.
        low[-1, place], high[-1, place] = -1e-9, 1e-9
    return low.ravel(), high.ravel()


def regress(
    features: Features,
    own: Sites,
    became: Mask,
    *,
    weights: Floats,
    offsets: Floats,
    ceilings: Floats,
    toward: str,
    against: str,
) -> Floats:
    """A row of COLUMNS weights for each feature, in natural log-odds. Fisher's scoring, within the bounds.

    A variant's log-odds are its offset and its sum of weights, held `under` its ceiling.
    """
    group, conflicting = group_of(own), is_conflicting(own)
    cells = []
    for place in range(len(GROUPS)):
        for among in (False, True):
            members = np.flatnonzero((group == place) & (conflicting == among))
            uses = np.eye(COLUMNS)[place] + among * np.eye(COLUMNS)[-1]
            cells.append((uses, members, features.T[members].astype(float) / SCALE))
    penalty, bounds = _penalty(), _bounds(toward, against)

    def sums(flat: Floats) -> Floats:
        found = offsets.copy()
        for uses, members, rows in cells:
            found[members] += rows @ (uses @ flat.reshape(COLUMNS, -1))
        return found

    def loss(flat: Floats) -> float:
        log_odds = under(ceilings, sums(flat))
        return float(flat @ penalty @ flat / 2 + weights @ (np.logaddexp(0, log_odds) - became * log_odds))

    fitted = np.zeros((COLUMNS, len(NAMES)))
    fitted[: len(GROUPS), 0] = np.log(np.average(became, weights=weights))
    flat = fitted.ravel()
    for _ in range(50):
        summed = sums(flat)
        # Near its ceiling, a variant's log-odds follow only this share of a change in its sum.
        chance, share = expit(under(ceilings, summed)), expit(np.log(ceilings) - summed)
        residuals, information = weights * share * (became - chance), weights * share**2 * chance * (1 - chance)
        slope, curvature = -penalty @ flat, penalty.copy()
        for uses, members, rows in cells:
            slope += np.kron(uses, rows.T @ residuals[members])
            curvature += np.kron(np.outer(uses, uses), (rows.T * information[members]) @ rows)
        root = cholesky(curvature)
        target = root @ flat + solve_triangular(root, slope, trans="T")
        step, before = lsq_linear(root, target, bounds, method="bvls").x - flat, loss(flat)
        while loss(flat + step) > before + 1e-9:
            step /= 2
        flat = flat + step
        if np.abs(step).max() < 1e-3:
            break
    return flat.reshape(COLUMNS, -1).T
