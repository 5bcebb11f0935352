"""The releases that were loaded, and what each changed."""

from contextlib import closing
from datetime import date
from typing import IO, Annotated

from fastapi import APIRouter, Query, Request, Response

from vuswatch.web import pictures
from vuswatch.web.access import Db
from vuswatch.web.downloads import Format, download
from vuswatch.web.rendering import page
from vuswatch.web.routes.panels import PageNumber
from vuswatch_core.files import export
from vuswatch_core.priority import status, submissions
from vuswatch_core.priority.filters import Filters
from vuswatch_core.priority.listing import Page

router = APIRouter()
PLOTTED = 12
CHANGES_SHOWN = 100


@router.get("/releases")
def releases(request: Request, db: Db) -> Response:
    loaded = status.releases(db)
    weeks = [release for release in loaded if not release["baseline"]][:PLOTTED]
    picture = pictures.release_changes(weeks[::-1]) if weeks else None
    return page(request, db, "releases.html", releases=loaded, picture=picture)


@router.get("/releases/{day}")
def release(
    request: Request,
    db: Db,
    day: date,
    gene: str = "",
    at: PageNumber = 1,
    form: Annotated[Format | None, Query(alias="format")] = None,
) -> Response:
    limit, offset = (None, 0) if form else (CHANGES_SHOWN + 1, (at - 1) * CHANGES_SHOWN)
    genes = Filters(gene=[gene]).gene
    with closing(submissions.changes(db, release_date=day, genes=genes, limit=limit, offset=offset)) as changes:

        def write(out: IO[bytes]) -> None:
            export.write(changes, submissions.CHANGE_COLUMNS, str(form), out)

        if form:
            return download(f"changes-{day}", form, write, for_excel=True)
        rows = list(changes)
    loaded = [release for release in status.releases(db) if release["release_date"] == day]
    more = len(rows) > CHANGES_SHOWN
    found = Page(rows=rows[:CHANGES_SHOWN], more=more, total=None if more else offset + len(rows))
    return page(request, db, "release.html", day=day, gene=gene, found=found, at=at, size=CHANGES_SHOWN, loaded=loaded)
