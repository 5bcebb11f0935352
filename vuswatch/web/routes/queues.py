"""The queue of a panel or of all variants, its export, and deciding."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from vuswatch.web.access import Curated, Db, User, Viewed
from vuswatch.web.downloads import ExportFilters, queue_file
from vuswatch.web.forms import LastAction, tell
from vuswatch.web.rendering import consequence_words, page, panel_path, redirect
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import status
from vuswatch_core.ranking.rules import REASONS
from vuswatch_core.review import accounts, decisions, panel_edits, queue
from vuswatch_core.review.terms import PanelRole, Verb
from vuswatch_core.store.sql import Connection, Row

router = APIRouter()
PAGE_ROWS = 50
NAMED_IN_NOTICE = 3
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


class PageExport(ExportFilters):
    scores_as_shown = True


class PageFilters(queue.QueueFilters):
    scores_as_shown = True
    page: int = Field(default=1, ge=1, le=10**6)


def deciding(db: Connection, panel: Panel | None) -> Row:
    """What the controls for deciding offer."""
    if not panel:
        return {"curators": []}
    return {
        "curators": [account.name for account in accounts.accounts(db) if account.may(panel.name, PanelRole.CURATOR)],
        "snooze_until": date.today() + decisions.SNOOZE,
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
        tally=queue.tab_counts(db, panel, filters) if panel else {},
        consequences=[(name, consequence_words(name)) for name in CONSEQUENCES],
        reasons=[(code, words[:1].upper() + words[1:]) for code, words in REASONS.items()],
        narrowed=filters.model_dump(exclude_defaults=True, exclude={"state", "sort", "page"}),
        weeks=[(week, week) for week in dict.fromkeys(weeks)][:12],
        **deciding(db, panel),
    )


@router.get("/queue")
def whole_queue(request: Request, db: Db, filters: Annotated[PageFilters, Query()]) -> Response:
    return _queue(request, db, None, filters)


@router.get("/panels/{panel}")
def panel_queue(request: Request, db: Db, panel: Viewed, filters: Annotated[PageFilters, Query()]) -> Response:
    return _queue(request, db, panel, filters)


@router.get("/export")
def whole_export(db: Db, filters: Annotated[PageExport, Query()]) -> Response:
    return queue_file(db, None, filters, for_excel=True)


@router.get("/panels/{panel}/export")
def panel_export(db: Db, panel: Viewed, filters: Annotated[PageExport, Query()]) -> Response:
    return queue_file(db, panel, filters, for_excel=True)


def back_to(request: Request, db: Connection, panel: Panel, target: str, action: int) -> Response:
    """Back to the form's page, which says what was done and offers to undo it."""
    (done,) = decisions.trail(db, panel.id, action_id=action)
    tell(request, done=done, names=decisions.variant_names(db, done["variation_ids"][:NAMED_IN_NOTICE]))
    return redirect(target or panel_path(panel.name))


@router.post("/panels/{panel}/decide")
def decide(
    request: Request,
    db: Db,
    user: User,
    panel: Curated,
    verb: Annotated[Verb, Form()],
    variation_ids: Annotated[list[int] | None, Form()] = None,
    note: Annotated[str, Form()] = "",
    assignee: Annotated[str, Form()] = "",
    until: Annotated[date | None, Form()] = None,
    as_of: Annotated[int | None, Form()] = None,
    last_action: LastAction = None,
    back: Back = "",
) -> Response:
    decision = decisions.Decision(
        verb=verb,
        variation_ids=variation_ids or [],
        note=note,
        assignee=assignee,
        until=until,
        as_of=as_of,
        last_action=last_action,
    )
    return back_to(request, db, panel, back, decisions.decide(db, panel.id, user.name, decision))


@router.post("/panels/{panel}/undo")
def undo(
    request: Request, db: Db, user: User, panel: Curated, number: Annotated[int, Form()], back: Back = ""
) -> Response:
    undoing = panel_edits.undo(db, panel, user.name, number, manages=user.may(panel.name, PanelRole.MANAGER))
    return back_to(request, db, panel, back, undoing)
