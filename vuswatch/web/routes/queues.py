"""The queue of a panel or of all variants, its export, and deciding on variants or on the rows of a list."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, BeforeValidator, Field

from vuswatch.web.downloads import ExportFilters, queue_file
from vuswatch.web.forms import Text
from vuswatch.web.visits import PAGE_ROWS, AnyVisit, Curating, Visit
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import status
from vuswatch_core.review import decisions, panel_edits, queue, reconcile
from vuswatch_core.review.terms import MarkVerb, PanelRole, Verb

router = APIRouter()
NAMED_IN_NOTICE = 3


class PageExport(ExportFilters):
    scores_as_shown = True


class PageFilters(queue.QueueFilters):
    scores_as_shown = True
    page: int = Field(default=1, ge=1, le=10**6)


class ActionForm(BaseModel):
    note: str = ""
    as_of: int | None = None
    last_action: int | None = None
    next: str = ""
    """The address of the form's own page."""


class DecisionForm(ActionForm):
    verb: Verb
    variation_ids: list[int] = []
    assignee: str = ""
    until: Annotated[date | None, BeforeValidator(lambda typed: typed or None)] = None


class MarkForm(ActionForm):
    verb: MarkVerb
    rows: list[str] = []


@router.get("/queue")
@router.get("/panels/{panel}")
def queue_page(visit: AnyVisit, filters: Annotated[PageFilters, Query()]) -> Response:
    weeks = [release["release_date"] for release in status.releases(visit.db) if not release["baseline"]]
    return visit.page(
        "queue.html",
        found=queue.page(visit.db, visit.panel, filters, PAGE_ROWS, (filters.page - 1) * PAGE_ROWS),
        filters=filters,
        tally=queue.tab_counts(visit.db, visit.panel, filters) if visit.panel else {},
        narrowed=filters.model_dump(exclude_defaults=True, exclude={"state", "sort", "page"}),
        weeks=list(dict.fromkeys(weeks))[:12],
    )


@router.get("/export")
@router.get("/panels/{panel}/export")
def export(visit: AnyVisit, filters: Annotated[PageExport, Query()]) -> Response:
    return queue_file(visit.db, visit.panel, filters, for_excel=True)


def _back_to(visit: Visit[Panel], target: str, action: int) -> Response:
    """Back to the form's page, which says what was done and offers to undo it."""
    (done,) = decisions.trail(visit.db, visit.panel.id, action_id=action)
    names = decisions.variant_names(visit.db, done["variation_ids"][:NAMED_IN_NOTICE])
    return visit.go_to(target or visit.base, done=done, names=names)


@router.post("/panels/{panel}/decide")
def decide(visit: Curating, form: Annotated[DecisionForm, Form()]) -> Response:
    decision = decisions.Decision(**form.model_dump(exclude={"next"}))
    return _back_to(visit, form.next, decisions.decide(visit.db, visit.panel.id, visit.user.name, decision))


@router.post("/panels/{panel}/marks")
def mark(visit: Curating, form: Annotated[MarkForm, Form()]) -> Response:
    marking = reconcile.Marking(**form.model_dump(exclude={"next"}))
    return _back_to(visit, form.next, reconcile.mark(visit.db, visit.panel, visit.user.name, marking))


@router.post("/panels/{panel}/undo")
def undo(visit: Curating, number: Annotated[int, Form()], next: Text = "") -> Response:
    manages = visit.user.may(visit.panel.name, PanelRole.MANAGER)
    return _back_to(visit, next, panel_edits.undo(visit.db, visit.panel, visit.user.name, number, manages=manages))
