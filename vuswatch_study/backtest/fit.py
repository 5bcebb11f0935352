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
    OutlookModel,
    Side,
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

# Starting values, set by judgement. docs/outlook.md gives what little evidence there is for them.
_VOTE: Steps = [(0, 1), (0.2, 1.5), (0.5, 2), (0.8, 3)]
STARTING_MULTIPLIERS = {
    Direction.PATHOGENIC: Multipliers(
        calls=[(-1, 0.2), (0, 1), (1, 3), (2, 4)], vote=_VOTE, points=[(-1, 0.3), (0, 0.6), (2, 1), (4, 1.5), (5, 3)]
    ),
    Direction.BENIGN: Multipliers(
        calls=[(-1, 0.2), (0, 1), (1, 1.2), (2, 2)], vote=_VOTE, points=[(-4, 0.5), (-3, 1), (1, 2)]
    ),
}


def fit(cohort: Cohort, fallback: OutlookModel) -> OutlookModel:
    """On the genes that are not held out. A direction with too few reclassifications keeps that of `fallback`."""
    candidates = cohort.members & ~cohort.held_out()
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
    sides = {direction: fallback.side(direction) for direction in Direction}
    sides |= {direction: _fit_side(cohort, direction, chosen, weights) for direction in enough}
    basis = Basis(
        old_release=cohort.old_release,
        new_release=cohort.new_release,
        candidates=int(candidates.sum()),
        became_pathogenic=became[Direction.PATHOGENIC],
        became_benign=became[Direction.BENIGN],
    )
    return OutlookModel(fitted_on=basis, pathogenic=sides[Direction.PATHOGENIC], benign=sides[Direction.BENIGN])


def _fit_side(cohort: Cohort, direction: Direction, chosen: Mask, weights: Floats) -> Side:
    neighbours = Neighbours(cohort.sites, chosen)
    own, values, became = neighbours.own, features(neighbours), cohort.later[chosen] == BECOMES[direction]
    steps = STARTING_MULTIPLIERS[direction].model_dump()
    signals = {
        "calls": np.where(lean(own) == 0, np.nan, sign_of(direction) * lean(own)),
        "vote": cohort.votes[direction][chosen],
        "points": sign_of(direction) * cohort.points[chosen],
    }

    def offsets() -> Floats:
        logs = (np.where(np.isnan(signals[name]), 0, np.log(factors(steps[name], signals[name]))) for name in steps)
        # Reclassifications are rare enough for their odds to grow in step with the time between the releases.
        return np.asarray(sum(logs) + np.log(cohort.years))

    toward, against = (Label.PATHOGENIC, Label.BENIGN)[:: sign_of(direction)]
    fitted = regress(values, own, became, weights=weights, offsets=offsets(), toward=toward, against=against)
    by_name = dict(zip(NAMES, map(tuple, (fitted.round(3) + 0.0).tolist()), strict=True))
    log_odds = Side(multipliers=Multipliers(**steps), weights=by_name).log_odds(values, own)
    for name, signal in signals.items():
        steps[name] = _moved(
            steps[name], signal, observed=weights * became, expected=weights * expit(log_odds + offsets())
        )
    return Side(multipliers=Multipliers(**steps), weights=by_name)


def _moved(steps: Steps, signal: Floats, *, observed: Floats, expected: Floats) -> Steps:
    """Each factor moves by its step's observed over expected reclassifications, shrunk, and kept in order."""
    known = ~np.isnan(signal)
    places = step_of(steps, signal[known])
    seen, due = (np.bincount(places, counts[known], len(steps)) + _PRIOR_EVENTS for counts in (observed, expected))
    logs = isotonic_regression(np.log([factor for _, factor in steps] * seen / due), weights=due).x
    return [(start, float(f"{np.exp(log):.2g}")) for (start, _), log in zip(steps, logs, strict=True)]
