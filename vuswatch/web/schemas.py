"""What the API takes and gives. The OpenAPI document is made from these."""

from datetime import date, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field

from vuswatch_core.alerts import events
from vuswatch_core.panels import lists
from vuswatch_core.panels.entries import Holds
from vuswatch_core.panels.outcome import Outcome
from vuswatch_core.priority.lookup import MAX_NAMES
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.review.decisions import MAX_VARIANTS
from vuswatch_core.review.queue import QueueFilters
from vuswatch_core.review.reconcile_row import Show
from vuswatch_core.review.terms import MarkVerb, Verb

Item = TypeVar("Item")
Build = Annotated[str | None, Field(description="`GRCh37` or `GRCh38`, for positions that name no build.")]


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


class Lookup(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    names: list[str] = Field(max_length=MAX_NAMES, description="Variants, by any name that a list can give them.")
    build: Build = None
    direction: Direction = Field(default=Direction.PATHOGENIC, description="Which way the figures read.")


class LookedUp(BaseModel):
    name: str = Field(description="As it was sent.")
    outcome: Outcome
    note: str | None = Field(description="What was translated on the way to a match, or why there is none.")
    variation_id: int | None
    candidates: list[int] = Field(description="The variants that an ambiguous name could be.")
    variant: dict[str, Any] | None = Field(description="Of a match: the columns of `rank`, whatever its status.")


class LookupResults(BaseModel):
    items: list[LookedUp]


class ListOptions(BaseModel, extra="forbid"):
    """A mistyped `holds` must not replace the whole list."""

    holds: Holds = Field(default=Holds.EITHER, description="The part that a file replaces. `either` is the whole list.")
    build: Build = None
    rating: str = Field(default="green", description="The lowest PanelApp rating that is taken.")
    panelapp: str | None = Field(default=None, description="The panel to take from a PanelApp file of several.")


class NewList(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    genes: list[str] = Field(default=[], max_length=lists.MAX_ENTRIES)
    variants: list[str] = Field(default=[], max_length=lists.MAX_ENTRIES)
