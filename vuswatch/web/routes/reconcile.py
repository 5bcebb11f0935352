"""A panel's list beside ClinVar: its tab and its export."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from vuswatch.web.downloads import ListExport, list_file
from vuswatch.web.visits import PageNumber, Viewing, page_of
from vuswatch_core.panels import outcome
from vuswatch_core.priority.listing import Page
from vuswatch_core.review import differences, reconcile
from vuswatch_core.review.reconcile_row import Show

router = APIRouter()


@router.get("/panels/{panel}/reconcile")
def reconciled(visit: Viewing, show: Show = Show.ALL, at: PageNumber = 1) -> Response:
    whole = reconcile.reconcile(visit.db, visit.panel)
    found = page_of(whole.only(show), at)
    return visit.page(
        "reconcile.html",
        found=Page(rows=list(whole.rows(found.rows)), more=found.more, total=found.total),
        at=at,
        show=show,
        counts={each: len(whole.only(each)) for each in Show},
        own_columns=whole.own_columns,
        how_read=whole.how_read(),
        findings=differences.WORDS,
        outcomes=outcome.WORDS,
    )


@router.get("/panels/{panel}/reconcile/export")
def reconciled_file(visit: Viewing, wanted: Annotated[ListExport, Query()]) -> Response:
    return list_file(visit.db, visit.panel, wanted, for_excel=True)
