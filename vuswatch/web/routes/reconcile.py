"""A panel's list beside ClinVar: its tab, its export, and marking rows as dealt with."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from vuswatch.web.access import Curated, Db, User, Viewed
from vuswatch.web.downloads import Format, download
from vuswatch.web.forms import LastAction
from vuswatch.web.rendering import page
from vuswatch.web.routes.panels import PageNumber
from vuswatch.web.routes.queues import PAGE_ROWS, Back, back_to, deciding
from vuswatch_core.files import export
from vuswatch_core.panels import outcome
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority.listing import Page
from vuswatch_core.review import differences, reconcile
from vuswatch_core.review.reconcile_row import Show
from vuswatch_core.review.terms import MarkVerb
from vuswatch_core.store.sql import Connection

router = APIRouter()


class ListExport(BaseModel):
    model_config = ConfigDict(extra="forbid")

    show: Show = Field(default=Show.ALL, description="Which rows.")
    format: Format = Field(default="tsv", description="The kind of file.")


def list_file(db: Connection, panel: Panel, wanted: ListExport, *, for_excel: bool = False) -> Response:
    found = reconcile.reconcile(db, panel)
    rows = found.rows(found.only(wanted.show))
    name = f"{panel.name}-reconciled-{found.source['release_date'] or 'list'}"
    write = partial(export.write, rows, found.columns, wanted.format, about=found.about())
    return download(name, wanted.format, write, for_excel=for_excel)


@router.get("/panels/{panel}/reconcile")
def reconciled(request: Request, db: Db, panel: Viewed, show: Show = Show.ALL, at: PageNumber = 1) -> Response:
    found = reconcile.reconcile(db, panel)
    chosen = found.only(show)
    rows = list(found.rows(chosen[(at - 1) * PAGE_ROWS : at * PAGE_ROWS]))
    return page(
        request,
        db,
        "reconcile.html",
        panel,
        found=Page(rows=rows, more=len(chosen) > at * PAGE_ROWS, total=len(chosen)),
        at=at,
        show=show,
        counts={each: len(found.only(each)) for each in Show},
        own_columns=found.own_columns,
        how_read=found.how_read(),
        findings=differences.WORDS,
        outcomes=outcome.WORDS,
        **deciding(db, panel),
    )


@router.get("/panels/{panel}/reconcile/export")
def reconciled_file(db: Db, panel: Viewed, wanted: Annotated[ListExport, Query()]) -> Response:
    return list_file(db, panel, wanted, for_excel=True)


@router.post("/panels/{panel}/marks")
def mark(
    request: Request,
    db: Db,
    user: User,
    panel: Curated,
    verb: Annotated[MarkVerb, Form()],
    rows: Annotated[list[str] | None, Form()] = None,
    note: Annotated[str, Form()] = "",
    as_of: Annotated[int | None, Form()] = None,
    last_action: LastAction = None,
    back: Back = "",
) -> Response:
    marking = reconcile.Marking(verb=verb, rows=rows or [], note=note, as_of=as_of, last_action=last_action)
    return back_to(request, db, panel, back, reconcile.mark(db, panel, user.name, marking))
