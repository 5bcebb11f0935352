"""A row of a reconciliation. Its fields are the columns of `reconcile`, of its exports and of the API."""

from datetime import date
from enum import StrEnum
from typing import Annotated

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict


class RowState(StrEnum):
    OPEN = "open"
    RETURNED = "returned"
    DEALT_WITH = "dealt_with"


class Show(StrEnum):
    """Which rows to give. Only the first and the last have rows that are dealt with."""

    ALL = "all"
    DIFFERING = "differing"
    RETURNED = "returned"
    NOT_COMPARED = "not_compared"
    DEALT_WITH = "dealt_with"


@with_config(ConfigDict(extra="allow"))
class ReconciledRow(TypedDict):
    """One row of a panel's list, beside ClinVar. The lab's own columns follow, under their headers."""

    rank: Annotated[int, Field(description="The row's place in the whole list, the most urgent first.")]
    row_id: Annotated[str, Field(description="By which the row is marked.")]
    variation_id: int | None
    gene: str | None
    name: str | None
    own_class: Annotated[str | None, Field(description="The lab's class: `P/LP`, `VUS`, `B/LB` or `other`.")]
    status: Annotated[str | None, Field(description="ClinVar's status, or `withdrawn`. Null if nothing matched.")]
    stars: int | None
    differs: Annotated[bool | None, Field(description="Null if the two can't be compared.")]
    direction: Annotated[str | None, Field(description="`pathogenic` or `benign`: the way that ClinVar differs.")]
    finding: str
    pathogenic_calls: int
    uncertain_calls: int
    benign_calls: int
    report_date: date | None
    submitted_since: Annotated[
        list[str] | None,
        Field(description="The calls since the report date, newest first. Null without a date or a match."),
    ]
    score: Annotated[float | None, Field(description="The highest vote that it is pathogenic, as in the queue.")]
    outlook: Annotated[float | None, Field(description="The estimated chance that a VUS is P/LP within a year.")]
    decision: Annotated[str | None, Field(description="The panel's decision on the variant, as in the queue.")]
    assignee: str | None
    state: Annotated[str, Field(description="Of this row: `open`, `returned` or `dealt_with`.")]
    returned_for: str | None
    marked_by: str | None
    marked_on: date | None
    mark_note: str | None
    cases: Annotated[int, Field(description="How many rows of the list name this variant.")]
    entry: Annotated[str, Field(description="The variant as the list names it.")]
    line: int | None
    outcome: Annotated[str, Field(description="`matched`, `not_in_clinvar`, `ambiguous` or `not_understood`.")]
    notes: Annotated[list[str], Field(description="What was translated, and what could not be matched or read.")]
    release_date: date | None


COLUMNS = tuple(ReconciledRow.__annotations__)
