"""What the API takes and gives. The OpenAPI document is made from these."""

from datetime import date, datetime
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field

from vuswatch_core.alerts import events
from vuswatch_core.review.decisions import MAX_VARIANTS
from vuswatch_core.review.queue import QueueFilters
from vuswatch_core.review.reconcile_row import Show
from vuswatch_core.review.terms import MarkVerb, Verb

Item = TypeVar("Item")


class Window(BaseModel):
    limit: int = Field(default=50, ge=1, le=1000, description="Rows in a page.")
    offset: int = Field(default=0, ge=0, le=10**8, description="Rows to skip.")


class QueueWindow(QueueFilters, Window, extra="forbid"):
    """A mistyped filter must not quietly give the whole list."""


class ListWindow(Window, extra="forbid"):
    show: Show = Field(default=Show.ALL, description="Which rows.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int | None = Field(description="Null when there are too many to count at once.")
    next: str | None = Field(description="The address of the following page.")


class Action(BaseModel):
    id: int
    at: datetime
    actor: str
    verb: str = Field(description="A decision's verb, or `mark`, `unmark`, `edit`, `undo`, `return` or `merge`.")
    detail: str | None
    note: str | None
    undone_by: int | None
    variation_ids: list[int]


class NewDecision(BaseModel, extra="forbid"):
    verb: Verb
    variation_ids: list[int] = Field(min_length=1, max_length=MAX_VARIANTS)
    note: str | None = Field(default=None, description="A comment, or the reason for a dismissal.")
    assignee: str | None = Field(default=None, description="A curator's name, or `nobody`.")
    until: date | None = Field(default=None, description="When a snooze ends: by default, in 90 days.")


class NewMarks(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    verb: MarkVerb = MarkVerb.MARK
    rows: list[str] = Field(
        min_length=1, max_length=MAX_VARIANTS, description="Each a `row_id`, or a VariationID for all its rows."
    )
    note: str | None = Field(default=None, description="What was done.")


class Variant(BaseModel, extra="allow"):
    variation_id: int
    name: str | None
    gene: str | None
    status: str
    stars: int
    ranked: bool
    translated: str | None = Field(default=None, description="What was translated to find it by the name given.")
    why: str = Field(description="Why it is or isn't ranked.")
    ranking: dict[str, Any] = Field(description="Its score, outlook and reasons in each direction.")
    at_residue: list[dict[str, Any]] = Field(description="The P/LP and B/LB missense variants at its residue.")
    lof_doubt: str | None
    submissions: list[dict[str, Any]] = Field(description="Each with its sentences and their roles and types.")
    history: list[dict[str, Any]] = Field(description="Every change to its submissions, oldest first.")
    new_submissions: list[str] = Field(description="The SCVs that the last release added.")
    new_pmids: list[str] = Field(description="Those that its last change brought.")
    evidence_map: dict[str, Any] = Field(description="Labs by type of evidence, the totals, and the gaps.")
    acmg: dict[str, Any] = Field(description="Labs by ACMG code, the points of them all together, and what is missing.")
    pooled: dict[str, Any] | None = Field(description="The pooled score, and who holds what.")
    sentence_effects: dict[str, Any] = Field(description="By SCV: how each sentence moves the score.")
    literature: dict[str, Any] | None = Field(description="Papers that may report an assay, and who cites each.")


class PanelVariant(Variant):
    decision: dict[str, Any]
    audit: list[Action]


class PanelRow(BaseModel):
    name: str
    threshold: float
    organisation: str | None
    literature: bool
    genes: int
    variants: int
    unmatched: int
    channels: int
    reported: date | None = Field(description="The release of its last digest.")


class Digest(BaseModel):
    id: int
    kind: str
    release_date: date | None
    headline: str
    notes: list[str]
    created_at: datetime
    alerts: int


class Alert(events.Alert):
    position: int


class Release(BaseModel):
    release_date: date
    format: str
    partial: bool
    baseline: bool
    added: int
    changed: int
    removed: int
    unchanged: int
    loaded_at: datetime
