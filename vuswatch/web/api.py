"""The JSON API. Each docstring is shown in its documentation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import ValidationError

from vuswatch.web import schemas
from vuswatch.web.access import Curated, Db, Managed, User, Viewed, found_digest, found_variant, visible_panels
from vuswatch.web.downloads import ExportFilters, ListExport, download, list_file, queue_file
from vuswatch.web.rendering import with_query
from vuswatch.web.schemas import Page
from vuswatch_core import files
from vuswatch_core.alerts import history
from vuswatch_core.alerts.events import Tally
from vuswatch_core.errors import UserError
from vuswatch_core.evidence.workbook import MOST_VARIANTS
from vuswatch_core.panels import lists
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds
from vuswatch_core.panels.panel import Panel, describe
from vuswatch_core.priority import status
from vuswatch_core.priority.lookup import look_up
from vuswatch_core.priority.row import QueueRow
from vuswatch_core.priority.workbook import write_curation_workbook
from vuswatch_core.review import decisions, panel_edits, queue, reconcile
from vuswatch_core.review.dossier import dossier
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.review.reconcile_row import ReconciledRow
from vuswatch_core.store.sql import Connection, Row

router = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.name)
Window = Annotated[schemas.Window, Query()]
QueueWindow = Annotated[schemas.QueueWindow, Query()]
Export = Annotated[ExportFilters, Query()]


def _page(request: Request, window: schemas.Window, items: Sequence[object], total: int | None, *, more: bool) -> Row:
    path = request.scope["raw_path"].decode().partition("?")[0]
    following = with_query(path, request.url.query, offset=window.offset + window.limit)
    return {"items": items, "total": total, "next": following if more else None}


def _slice(request: Request, window: schemas.Window, rows: Sequence[Row]) -> Row:
    end = window.offset + window.limit
    return _page(request, window, rows[window.offset : end], len(rows), more=len(rows) > end)


def _queue(request: Request, db: Connection, panel: Panel | None, window: schemas.QueueWindow) -> Row:
    found = queue.page(db, panel, window, window.limit, window.offset)
    return _page(request, window, found.rows, found.total, more=found.more)


@router.get("/queue", response_model=Page[QueueRow])
def whole_queue(request: Request, db: Db, _: User, window: QueueWindow) -> Row:
    """The prioritization table of all variants."""
    return _queue(request, db, None, window)


@router.get("/export", response_class=Response)
def whole_export(db: Db, _: User, filters: Export) -> Response:
    """Every row of the filtered table, as a file."""
    return queue_file(db, None, filters)


@router.get("/variants/{identifier}", response_model=schemas.Variant)
def variant(db: Db, _: User, identifier: str) -> Row:
    """A variant, by any name: a VariationID, SCV, HGVS, rsID or position."""
    variation_id, note = found_variant(db, identifier)
    return dossier(db, variation_id) | {"translated": note}


@router.get("/workbook", response_class=Response)
def workbook(db: Db, _: User, variant: Annotated[list[str], Query(max_length=MOST_VARIANTS)]) -> Response:
    """The labs' codes, evidence and papers on some variants, as a workbook to curate from. Repeat `variant`."""
    chosen = [found_variant(db, identifier)[0] for identifier in variant]
    return download("curation", "xlsx", lambda out: write_curation_workbook(db, chosen, out))


@router.get("/releases", response_model=Page[schemas.Release])
def releases(request: Request, db: Db, _: User, window: Window) -> Row:
    """The releases that were loaded, newest first."""
    return _slice(request, window, status.releases(db))


@router.get("/panels", response_model=Page[schemas.PanelRow])
def panels(request: Request, db: Db, user: User, window: Window) -> Row:
    """The panels in which you have a role."""
    return _slice(request, window, visible_panels(db, user))


@router.get("/panels/{panel}")
def panel_list(db: Db, panel: Viewed) -> dict[str, Any]:
    """A panel's settings, the genes and variants that matched, and the entries that didn't."""
    return describe(db, panel)


@router.get("/panels/{panel}/queue", response_model=Page[QueueRow])
def panel_queue(request: Request, db: Db, panel: Viewed, window: QueueWindow) -> Row:
    """A panel's queue, at its threshold and with its decisions."""
    return _queue(request, db, panel, window)


@router.get("/panels/{panel}/export", response_class=Response)
def panel_export(db: Db, panel: Viewed, filters: Export) -> Response:
    """Every row of a panel's filtered queue, as a file."""
    return queue_file(db, panel, filters)


@router.get("/panels/{panel}/variants/{identifier}", response_model=schemas.PanelVariant)
def panel_variant(db: Db, panel: Viewed, identifier: str) -> Row:
    """A variant, with the panel's decision and its audit trail."""
    variation_id, note = found_variant(db, identifier)
    return dossier(db, variation_id, panel) | {"translated": note}


@router.post("/panels/{panel}/decisions", response_model=schemas.Action)
def decide(db: Db, user: User, panel: Curated, decision: schemas.NewDecision) -> Row:
    """Decide on one variant or many: all of them, or none. For curators."""
    number = decisions.decide(db, panel.id, user.name, decisions.Decision(**decision.model_dump()))
    return decisions.trail(db, panel.id, action_id=number)[0]


@router.get("/panels/{panel}/reconcile", response_model=Page[ReconciledRow])
def reconciled(request: Request, db: Db, panel: Viewed, window: Annotated[schemas.ListWindow, Query()]) -> Row:
    """Each row of the panel's list of variants beside ClinVar, the most urgent first."""
    found = reconcile.reconcile(db, panel)
    chosen, end = found.only(window.show), window.offset + window.limit
    return _page(request, window, list(found.rows(chosen[window.offset : end])), len(chosen), more=len(chosen) > end)


@router.get("/panels/{panel}/reconcile/export", response_class=Response)
def reconciled_export(db: Db, panel: Viewed, wanted: Annotated[ListExport, Query()]) -> Response:
    """All of those rows, as a file."""
    return list_file(db, panel, wanted)


@router.post("/panels/{panel}/marks", response_model=schemas.Action)
def mark(db: Db, user: User, panel: Curated, marks: schemas.NewMarks) -> Row:
    """Mark rows of the list as dealt with, or unmark them: all of them, or none. For curators."""
    number = reconcile.mark(db, panel, user.name, reconcile.Marking(**marks.model_dump()))
    return decisions.trail(db, panel.id, action_id=number)[0]


@router.post("/panels/{panel}/actions/{number}/undo", response_model=schemas.Action)
def undo(db: Db, user: User, panel: Curated, number: int) -> Row:
    """Undo an action, unless one of its variants has been decided on since. For curators; an edit, for managers."""
    undoing = panel_edits.undo(db, panel, user.name, number, manages=user.may(panel.name, "manager"))
    return decisions.trail(db, panel.id, action_id=undoing)[0]


@router.get("/panels/{panel}/actions", response_model=Page[schemas.Action])
def audit(request: Request, db: Db, panel: Viewed, window: Window) -> Row:
    """The audit trail, newest first."""
    recheck_decisions(db)
    rows = decisions.trail(db, panel.id, limit=window.limit + 1, offset=window.offset)
    return _page(request, window, rows[: window.limit], decisions.count(db, panel.id), more=len(rows) > window.limit)


@router.get("/panels/{panel}/digests", response_model=Page[schemas.Digest])
def digests(request: Request, db: Db, panel: Viewed, window: Window) -> Row:
    """The panel's digests, newest first."""
    return _slice(request, window, history.digests(db, panel.id))


@router.get("/panels/{panel}/digests/{number}/alerts", response_model=Page[schemas.Alert])
def alerts(request: Request, db: Db, panel: Viewed, number: int, window: Window, counted: Tally | None = None) -> Row:
    """A digest's rows, the most urgent first; or with `counted`, the changes that one of its lines counted."""
    return _slice(request, window, found_digest(db, panel, number, counted)["rows"])


async def _body(request: Request) -> bytes:
    return await request.body()


def _from_json(body: bytes, reading: lists.HowToRead) -> Edit:
    """A part that is not given stays as it is."""
    shape = 'send {"genes": [...], "variants": [...]} or one of the two, and a file with another Content-Type'
    try:
        given = schemas.NewList.model_validate_json(body)
    except ValidationError as error:
        raise UserError(f"{error.errors()[0]['msg']}: {shape}") from None
    if not given.model_fields_set:
        raise UserError(shape)
    parts = {Holds(part): texts for part, texts in given if part in given.model_fields_set}
    listed = [row for holds, texts in parts.items() for row in lists.read_names(texts, replace(reading, holds=holds))]
    return Edit(listed, replaced=parts.keys())


@router.post("/lookup", response_model=schemas.LookupResults)
def lookup(db: Db, _: User, asked: schemas.Lookup) -> Row:
    """One result for each of up to 1,000 names, in their order."""
    return {"items": look_up(db, asked.names, asked.direction, lists.HowToRead(build=asked.build).named_build)}


@router.put("/panels/{panel}/list")
def replace_list(
    request: Request,
    body: Annotated[bytes, Depends(_body)],  # before `db`, so that a slow upload holds no connection
    db: Db,
    user: User,
    panel: Managed,
    options: Annotated[schemas.ListOptions, Query()],
) -> dict[str, Any]:
    """Replace a panel's genes, variants or both, and keep its decisions. For managers.

    The body is a file that `vuswatch panel` reads, or JSON with `genes` and `variants`.
    """
    content_type, reading = request.headers.get("content-type", "").lower(), lists.HowToRead(**options.model_dump())
    if content_type.startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as `curl -T FILE` does")
    notes: list[str] = []
    if content_type.startswith("application/json"):
        edit = _from_json(body, reading)
    else:
        listed = lists.read_list(files.from_bytes("the list", body, lists.MAX_BYTES), reading)
        parts = (Holds.GENES, Holds.VARIANTS) if options.holds is Holds.EITHER else (options.holds,)
        edit, notes = Edit(listed.entries, replaced=parts), listed.notes
    return describe(db, panel_edits.save(db, panel.name, edit, actor=user.name)) | {"notes": notes}
