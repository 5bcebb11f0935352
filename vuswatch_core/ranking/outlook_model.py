"""The outlook: a candidate's estimated chance of being P/LP, or B/LB, a year from now."""

import re
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveFloat, ValidationError, field_validator
from xxhash import xxh3_64_hexdigest

from vuswatch_core.errors import UserError
from vuswatch_core.ranking.features import NAMES, SCALE, Features, group_of
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import Sites, is_conflicting, lean

Floats = NDArray[np.float64]
SHIPPED = Path(__file__).with_name("outlook.json")
RULES_VERSION = 1
"""Raise it when the same weights would give other rows. Every store then computes its outlooks again."""

_FINE_STEPS = (100, 130, 160, 200, 250, 320, 400, 500, 630, 800)
LADDER = np.array(
    [
        0.00001,
        0.00002,
        0.00005,
        *(step / 10_000 for step in (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70)),
        *(step / 10_000 for step in _FINE_STEPS),
        *(step / 1_000 for step in _FINE_STEPS),
    ]
)
"""What ClinVar's record gives is rounded to one of these, so that a week's small changes rewrite few rows."""
HIGHEST = 0.9
_NEAREST_TO_CEILING = 0.9
_LOG_ODDS = np.log(LADDER / (1 - LADDER))
# Benign outlooks move twice as often and matter less, so below 10% they use every other rung.
_RUNGS = {
    Direction.PATHOGENIC: np.arange(len(LADDER)),
    Direction.BENIGN: np.flatnonzero((np.arange(len(LADDER)) % 2 == 0) | (LADDER >= 0.1)),
}


def _check_monotone(steps: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if not steps or any(later[0] <= earlier[0] or later[1] < earlier[1] for earlier, later in pairwise(steps)):
        raise ValueError("the steps must rise, and their factors must not fall")
    return steps


Steps = Annotated[list[tuple[float, Annotated[float, Field(ge=0.001, le=1000)]]], AfterValidator(_check_monotone)]
"""From each value upwards, the factor on the odds. The first also holds for all that is lower."""


def step_of(steps: Steps, values: ArrayLike) -> NDArray[np.intp]:
    return np.searchsorted([start for start, _ in steps[1:]], values, "right")


def factors(steps: Steps, values: ArrayLike) -> Floats:
    return np.array([factor for _, factor in steps])[step_of(steps, values)]


def _factor(steps: Steps, value: float | None) -> float:
    if value is None:
        return 1.0
    return next((factor for start, factor in reversed(steps) if value >= start), steps[0][1])


def under(ceilings: Floats, log_odds: Floats) -> Floats:
    """Bends the odds so that they approach their ceiling. However strong the case, a lab must still look again."""
    return np.asarray(-np.log(np.exp(-np.maximum(log_odds, -100)) + 1 / ceilings))


def sign_of(direction: Direction) -> int:
    """Calls and points count up towards pathogenic. This turns them to count up in `direction`."""
    return 1 if direction is Direction.PATHOGENIC else -1


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Multipliers(_Strict):
    calls: Steps
    """By the labs' calls in this direction, less those in the other."""
    vote: Steps
    """By the highest vote that no newer call overrules."""
    points: Steps
    """By the ACMG points in this direction."""


class OneDirection(_Strict):
    """The model of one direction."""

    multipliers: Multipliers
    ceilings: tuple[PositiveFloat, PositiveFloat]
    """The odds that an outlook approaches: for a VUS, and for a conflicting variant."""
    weights: dict[str, tuple[float, float, float, float]]
    """For each feature, log-odds in each of `features.GROUPS`, then what is added for a conflicting variant."""

    @field_validator("weights")
    @classmethod
    def _has_every_feature(cls, weights: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        if odd := sorted(set(weights) ^ set(NAMES)):
            raise ValueError(f"its features are not this version's ({odd[0]!r})")
        return {name: weights[name] for name in NAMES}

    def log_odds(self, features: Features, own: Sites, log_multipliers: Floats | float = 0.0) -> Floats:
        """Weights count in whole thousandths, so the sums are exact."""
        sums = np.rint(1000 * np.array(list(self.weights.values()))).astype(np.float32).T @ features
        conflicting = is_conflicting(own)
        summed = sums[group_of(own), np.arange(len(own))] + sums[-1] * conflicting
        return under(np.take(self.ceilings, conflicting), summed.astype(float) / (1000 * SCALE) + log_multipliers)


class Basis(_Strict):
    old_release: date
    new_release: date
    candidates: int
    became_pathogenic: int
    became_benign: int


class OutlookModel(_Strict):
    fitted_on: Basis
    pathogenic: OneDirection
    benign: OneDirection

    def side(self, direction: Direction) -> OneDirection:
        return self.pathogenic if direction is Direction.PATHOGENIC else self.benign

    def rungs(self, direction: Direction, features: Features, own: Sites) -> NDArray[np.intp]:
        """Each candidate's place on the LADDER, from ClinVar's record and its labs' calls."""
        side = self.side(direction)
        by_calls = np.log(factors(side.multipliers.calls, sign_of(direction) * lean(own)))
        between_rungs = np.convolve(_LOG_ODDS[_RUNGS[direction]], (0.5, 0.5), "valid")
        return np.asarray(_RUNGS[direction][np.searchsorted(between_rungs, side.log_odds(features, own, by_calls))])

    def with_summaries(
        self, direction: Direction, outlook: float, *, conflicting: bool, vote: float | None, points: float | None
    ) -> float:
        """An outlook from the LADDER, with its odds multiplied for what the labs wrote."""
        side, towards = self.side(direction), None if points is None else sign_of(direction) * points
        factor = _factor(side.multipliers.vote, vote) * _factor(side.multipliers.points, towards)
        odds = outlook / (1 - outlook)
        # The same as multiplying before the odds were bent `under` the ceiling, which a rounded outlook can pass.
        odds *= factor / (1 + (factor - 1) * min(odds / side.ceilings[conflicting], _NEAREST_TO_CEILING))
        return min(float(f"{odds / (1 + odds):.2g}"), HIGHEST)

    def text(self) -> str:
        """As JSON, with each row of numbers on a line."""
        return (
            re.sub(
                r"\[[^\[\]]*\]", lambda row: "".join(row[0].split()).replace(",", ", "), self.model_dump_json(indent=1)
            )
            + "\n"
        )

    def fingerprint(self) -> str:
        return xxh3_64_hexdigest(self.model_dump_json().encode(), RULES_VERSION)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise UserError(f"{path} is not an outlook model: {where}{': ' if where else ''}{first['msg']}") from error


@cache
def shipped() -> OutlookModel:
    return OutlookModel.read(SHIPPED)
