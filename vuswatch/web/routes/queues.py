"""The queue of a panel or of all variants, its export, and deciding."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from vuswatch.web.access import Curated, Db, User, Viewed
from vuswatch.web.downloads import ExportFilters, queue_file
from vuswatch.web.rendering import consequence_words, page, panel_path, redirect, with_query
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import status
from vuswatch_core.ranking.rules import REASONS
from vuswatch_core.review import accounts, decisions, queue
from vuswatch_core.review.terms import PanelRole, Verb
from vuswatch_core.store.sql import Connection, Row

router = APIRouter()
PAGE_ROWS = 50
CONSEQUENCES = (
    "missense variant",
    "nonsense",
    "frameshift variant",
    "splice donor variant",
    "splice acceptor variant",
    "inframe_deletion",
    "inframe_insertion",
    "inframe_indel",
    "initiator_codon_variant",
    "stop lost",
    "synonymous variant",
    "intron variant",
    "5 prime UTR variant",
    "3 prime UTR variant",
    "non-coding transcript variant",
)
Back = Annotated[str, Form(alias="next")]


class PageFilters(queue.QueueFilters):
    page: int = Field(default=1, ge=1, le=10**6)
    done: int | None = None
    """An action that was just taken."""


class NextFilters(PageFilters):
    after: int


def deciding(db: Connection, panel: Panel | None, done: int | None) -> Row:
    """What the controls for deciding show: whom to assign to, and what was just done."""
    if not panel:
        return {"curators": [], "done": None}
    return {
        "curators": [account.name for account in accounts.accounts(db) if account.may(panel.name, PanelRole.CURATOR)],
        "as_of": decisions.latest_release(db),
        "snooze_until": date.today() + decisions.SNOOZE,
        "done": next(iter(decisions.trail(db, panel.id, action_id=done)), None) if done else None,
    }


def _queue(request: Request, db: Connection, panel: Panel | None, filters: PageFilters) -> Response:
    found = queue.page(db, panel, filters, PAGE_ROWS, (filters.page - 1) * PAGE_ROWS)
    weeks = [str(release["release_date"]) for release in status.releases(db) if not release["baseline"]]
    return page(
        request,
        db,
        "queue.html",
        panel,
        found=found,
        filters=filters,
        tally=decisions.tally(db, panel.id) if panel else {},
        consequences=[(name, consequence_words(name)) for name in CONSEQUENCES],
        reasons=[(code, words[:1].upper() + words[1:]) for code, words in REASONS.items()],
        narrowed=filters.model_dump(exclude_defaults=True, exclude={"state", "sort", "page", "done"}),
        weeks=[(week, week) for week in dict.fromkeys(weeks)][:12],
        **deciding(db, panel, filters.done),
    )


@router.get("/queue")
def whole_queue(request: Request, db: Db, filters: Annotated[PageFilters, Query()]) -> Response:
    return _queue(request, db, None, filters)


@router.get("/panels/{panel}")
def panel_queue(request: Request, db: Db, panel: Viewed, filters: Annotated[PageFilters, Query()]) -> Response:
    return _queue(request, db, panel, filters)


@router.get("/export")
def whole_export(db: Db, filters: Annotated[ExportFilters, Query()]) -> Response:
    return queue_file(db, None, filters, for_excel=True)


@router.get("/panels/{panel}/export")
def panel_export(db: Db, panel: Viewed, filters: Annotated[ExportFilters, Query()]) -> Response:
    return queue_file(db, panel, filters, for_excel=True)


@router.get("/panels/{panel}/next")
def next_variant(request: Request, db: Db, panel: Viewed, filters: Annotated[NextFilters, Query()]) -> Response:
    """The variant after this one on its page of the queue or, if a decision has taken it off, the page's first."""
    found = queue.page(db, panel, filters, PAGE_ROWS + 1, (filters.page - 1) * PAGE_ROWS)
    ids = [row["variation_id"] for row in found.rows]
    place = ids.index(filters.after) + 1 if filters.after in ids else 0
    number = filters.page + place // PAGE_ROWS
    path = panel_path(panel.name) + (f"/variants/{ids[place]}" if place < len(ids) else "")
    return redirect(with_query(path, request.url.query, after=None, page=number if number > 1 else None))


def back_to(panel: Panel, target: str, action: int) -> Response:
    path, _, query = (target or panel_path(panel.name)).partition("?")
    return redirect(with_query(path, query, done=action))


@router.post("/panels/{panel}/decide")
def decide(
    db: Db,
    user: User,
    panel: Curated,
    verb: Annotated[Verb, Form()],
    variation_ids: Annotated[list[int] | None, Form()] = None,
    note: Annotated[str, Form()] = "",
    assignee: Annotated[str, Form()] = "",
    until: Annotated[date | None, Form()] = None,
    as_of: Annotated[int | None, Form()] = None,
    back: Back = "",
) -> Response:
    decision = decisions.Decision(verb, variation_ids or [], note, assignee, until, as_of)
    return back_to(panel, back, decisions.decide(db, panel.id, user.name, decision))


@router.post("/panels/{panel}/undo")
def undo(db: Db, user: User, panel: Curated, number: Annotated[int, Form()], back: Back = "") -> Response:
    return back_to(panel, back, decisions.undo(db, panel.id, user.name, number))
