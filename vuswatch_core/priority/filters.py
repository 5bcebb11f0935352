"""Which rows of the prioritization table to list, and in what order. The pages, the API and the CLI share these."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from vuswatch_core.ranking.rules import HIGH, REASONS, Direction

STATUSES = ("VUS", "conflicting", "P/LP", "B/LB")


class DecisionState(StrEnum):
    """Which of a panel's variants to list."""

    OPEN = "open"
    RETURNED = "returned"
    TAKEN = "taken"
    SNOOZED = "snoozed"
    DISMISSED = "dismissed"
    ALL = "all"


class Sort(StrEnum):
    PRIORITY = "priority"
    OUTLOOK = "outlook"
    SCORE = "score"
    POOLED = "pooled"
    POINTS = "points"
    NEWEST = "newest"
    OLDEST = "oldest"
    CHANGED = "changed"
    STARS = "stars"
    GENE = "gene"


class Lof(StrEnum):
    """What to do with truncating variants whose gene's loss-of-function mechanism is in doubt."""

    HIDE = "hide"
    ONLY = "only"


@dataclass(frozen=True, kw_only=True)
class View:
    """Whose table it is. The state and the assignee are those of the panel's decisions."""

    panel_id: int | None = None
    threshold: float = HIGH
    state: DecisionState = DecisionState.ALL
    assignee: str | None = None
    with_decided: bool = False
    """All its variants include those that it decided on, even if they are no longer ranked or watched."""
    scores_as_shown: bool = False
    """A filter on a score goes by the two decimals that a page shows."""


def split_symbols(given: str | Iterable[str] | None) -> list[str]:
    """The genes of a filter, in upper case, whether they are given one by one or as `BRCA1,TP53`."""
    joined = given if isinstance(given, str) else " ".join(given or ())
    return joined.upper().replace(",", " ").replace(";", " ").split()


class Filters(BaseModel):
    model_config = ConfigDict(frozen=True)

    direction: Direction = Field(default=Direction.PATHOGENIC, description="Which way the summaries read.")
    gene: list[str] = Field(default=[], description="Gene symbols. Repeat it, or separate them with commas.")
    consequence: str | None = Field(default=None, description="As ClinVar words it, such as `missense variant`.")
    status: Literal[STATUSES] | None = Field(default=None, description="ClinVar's status.")  # type: ignore[valid-type]
    stars: int | None = Field(default=None, ge=0, le=4, description="At least this many review stars.")
    score: float | None = Field(default=None, ge=0, le=1, description="At least this score.")
    pooled: float | None = Field(default=None, ge=0, le=1, description="At least this pooled score.")
    outlook: float | None = Field(default=None, ge=0, le=1, description="At least this outlook.")
    points: int | None = Field(
        default=None, ge=-999, le=999, description="At least this many ACMG points, or points against if benign."
    )
    labs: int | None = Field(default=None, ge=1, le=99, description="At least this many labs with a high vote.")
    reason: Literal[tuple(REASONS)] | None = Field(default=None, description="Has this rule reason.")  # type: ignore[valid-type]
    lof: Lof | None = Field(default=None, description="Truncating variants whose gene's mechanism is in doubt.")
    flagged_since: date | None = Field(default=None, description="First flagged in a release of this date or later.")
    changed_since: date | None = Field(default=None, description="Evidence changed in a release of this date or later.")
    sort: Sort = Field(
        default=Sort.PRIORITY,
        description="`priority` is high votes, then the rest by outlook. `newest` and `oldest` go by the first flag.",
    )

    @property
    def asks_about_ranking(self) -> bool:
        """Whether there is a filter that only a ranked variant can pass."""
        of_any_variant = {"direction", "gene", "consequence", "status", "stars", "sort"}
        given = (getattr(self, name) for name in Filters.model_fields if name not in of_any_variant)
        return self.points is not None or any(value and value is not Lof.HIDE for value in given)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value not in ("", None)}

    @field_validator("gene")
    @classmethod
    def _symbols(cls, given: list[str]) -> list[str]:
        return split_symbols(given)

    @field_validator("consequence")
    @classmethod
    def _lower_case(cls, given: str | None) -> str | None:
        return given and given.lower().replace("utr", "UTR")

    @field_validator("status", mode="before")
    @classmethod
    def _any_case(cls, given: object) -> object:
        return next((status for status in STATUSES if status.lower() == str(given).lower()), given)
