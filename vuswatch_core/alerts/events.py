"""The reasons for an alert, and the fields of its row."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.ranking.rules import Direction


class Reason(StrEnum):
    """Most urgent first. docs/alerts.md says when each holds."""

    CONTRADICTED = "contradicted"
    NO_LONGER_PATHOGENIC = "no_longer_pathogenic"
    PATHOGENIC_CALL = "pathogenic_call"
    EXPERT_CALL = "expert_call"
    SECOND_HIGH_VOTE = "second_high_vote"
    VUS_HIGH_CALL = "vus_high_call"
    HIGH_VOTE = "high_vote"
    NEW_EVIDENCE = "new_evidence"
    PATHOGENIC_NEIGHBOUR = "pathogenic_neighbour"
    NO_LONGER_BENIGN = "no_longer_benign"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"
    NEW_IN_CLINVAR = "new_in_clinvar"
    STATUS_CHANGED = "status_changed"

    @property
    def urgency(self) -> int:
        return list(Reason).index(self)


class Tally(StrEnum):
    """Changes in a watched gene that are too many for a row each. A digest counts each kind in one line."""

    NEW_PATHOGENIC = "new_pathogenic"
    BENIGN = "benign"


@dataclass(frozen=True, kw_only=True)
class Event:
    """One reason for an alert."""

    reason: Reason
    detail: str = ""
    """In words. Empty where the change of status says it all."""
    call: Call | None = None
    """The submission that decided it."""
    direction: Direction | None = Direction.PATHOGENIC


class Alert(TypedDict):
    """A row of a digest, as it is stored, sent to a webhook and given by the API. Version 0.1.0 stored no status."""

    variation_id: int
    gene: str | None
    name: str | None
    reason: Reason
    reasons: list[Reason]
    detail: str
    score: float | None
    scv: str | None
    sentences: list[str]
    former_status: Annotated[str | None, Field(description="At the digest before, or `absent`.")]
    status: Annotated[str | None, Field(description="At this digest, or `withdrawn`.")]
    moved_by: Annotated[list[str], Field(description="The labs that moved the status, or else raised the alert.")]
    direction: Annotated[Direction | None, Field(description="The way that it moved. Null for neither.")]
    listed: Annotated[bool, Field(description="It is on the panel's list of variants.")]


ALERT_FIELDS = tuple(Alert.__annotations__)
