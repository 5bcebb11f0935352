"""Fits the outlook to what the candidates of one release had become by a later one."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError
from vuswatch_core.ranking.features import NAMES, features
from vuswatch_core.ranking.neighbours import Neighbours
from vuswatch_core.ranking.outlook_model import (
    Basis,
    Floats,
    Multipliers,
    OneDirection,
    OutlookModel,
    Steps,
    factors,
    sign_of,
    step_of,
)
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import Mask, is_conflicting, lean
from vuswatch_study.backtest.cohort import Cohort
from vuswatch_study.backtest.measures import BECOMES
from vuswatch_study.backtest.regression import regress

FEWEST_RECLASSIFIED = 20
_UNCHANGED_SAMPLE = 250_000
"""About this many of the VUS that were not reclassified stand for them all."""
_PRIOR_EVENTS = 10
"""A multiplier's starting value counts for as much as this many reclassifications."""
_CEILING = 100
"""No variant's odds are more than this many times the average for its status."""


def fit(cohort: Cohort, candidates: Mask, start: OutlookModel) -> OutlookModel:
    """The multipliers move from those of `start`. A direction with too few reclassifications keeps all that it has."""
    became = {direction: int((candidates & (cohort.later == BECOMES[direction])).sum()) for direction in Direction}
    enough = [direction for direction in Direction if became[direction] >= FEWEST_RECLASSIFIED]
    if not enough:
        raise UserError(
            f"in the genes to fit, {became[Direction.PATHOGENIC]} candidates became P/LP and "
            f"{became[Direction.BENIGN]} became B/LB. A fit needs at least {FEWEST_RECLASSIFIED}, and is better with "
            "hundreds: give whole releases, about a year apart"
        )
    unchanged = candidates & ~np.isin(cohort.later, list(BECOMES.values())) & ~is_conflicting(cohort.sites)
    one_in = max(1, round(unchanged.sum() / _UNCHANGED_SAMPLE))
    chosen = candidates & (~unchanged | (cohort.sites["variation_id"] % one_in == 0))
    weights = np.where(unchanged[chosen], float(one_in), 1.0)
    sides = {direction: start.side(direction) for direction in Direction}
    sides |= {
        direction: _fit_side(cohort, direction, start.side(direction).multipliers, chosen, weights)
        for direction in enough
    }
    basis = Basis(
        old_release=cohort.old_release,
        new_release=cohort.new_release,
        candidates=int(candidates.sum()),
        became_pathogenic=became[Direction.PATHOGENIC],
        became_benign=became[Direction.BENIGN],
    )
    return OutlookModel(fitted_on=basis, pathogenic=sides[Direction.PATHOGENIC], benign=sides[Direction.BENIGN])


def _fit_side(cohort: Cohort, direction: Direction, start: Multipliers, chosen: Mask, weights: Floats) -> OneDirection:
    neighbours = Neighbours(cohort.sites, chosen)
    own, values, became = neighbours.own, features(neighbours), cohort.later[chosen] == BECOMES[direction]
    steps = start.model_dump()
    signals = {
        "calls": np.where(lean(own) == 0, np.nan, sign_of(direction) * lean(own)),
        "vote": cohort.votes[direction][chosen],
        "points": sign_of(direction) * cohort.points[chosen],
    }

    def log_multipliers() -> Floats:
        logs = (np.where(np.isnan(signals[name]), 0, np.log(factors(steps[name], signals[name]))) for name in steps)
        return np.asarray(sum(logs))

    def ceiling(among: Mask) -> float:
        odds = ((weights * became)[among].sum() + 1) / ((weights * ~became)[among].sum() + 1) / cohort.years
        return float(f"{_CEILING * odds:.2g}")

    conflicting = is_conflicting(own)
    ceilings = ceiling(~conflicting), ceiling(conflicting)
    toward, against = (Label.PATHOGENIC, Label.BENIGN)[:: sign_of(direction)]
    # Reclassifications are rare enough for their odds to grow in step with the time between the releases.
    log_years = np.log(cohort.years)
    fitted = regress(
        values,
        own,
        became,
        weights=weights,
        offsets=log_multipliers() + log_years,
        ceilings=np.take(ceilings, conflicting) * cohort.years,
        toward=toward,
        against=against,
    )
    by_name = dict(zip(NAMES, map(tuple, (fitted.round(3) + 0.0).tolist()), strict=True))
    side = OneDirection(multipliers=start, ceilings=ceilings, weights=by_name)
    for name, signal in signals.items():
        expected = weights * expit(side.log_odds(values, own, log_multipliers()) + log_years)
        steps[name] = moved(steps[name], signal, observed=weights * became, expected=expected)
    return side.model_copy(update={"multipliers": Multipliers(**steps)})


def moved(steps: Steps, signal: Floats, *, observed: Floats, expected: Floats) -> Steps:
    """Each factor moves by its step's observed over expected reclassifications, shrunk, and kept in order."""
    known = ~np.isnan(signal)
    places = step_of(steps, signal[known])
    seen, due = (np.bincount(places, counts[known], len(steps)) + _PRIOR_EVENTS for counts in (observed, expected))
    logs = isotonic_regression(np.log([factor for _, factor in steps] * seen / due), weights=due).x
    return [(start, float(f"{np.exp(log):.2g}")) for (start, _), log in zip(steps, logs, strict=True)]
