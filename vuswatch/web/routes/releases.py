"""The releases that were loaded, and what each changed."""

from contextlib import closing
from datetime import date
from functools import partial

from fastapi import APIRouter, Response

from vuswatch.web import pictures
from vuswatch.web.downloads import Format, download
from vuswatch.web.visits import AnyVisit, PageNumber
from vuswatch_core.files import export
from vuswatch_core.priority import status, submissions
from vuswatch_core.priority.filters import split_symbols
from vuswatch_core.priority.listing import Page

router = APIRouter()
PLOTTED = 12
CHANGES_SHOWN = 100


@router.get("/releases")
def releases(visit: AnyVisit) -> Response:
    loaded = status.releases(visit.db)
    weeks = [release for release in loaded if not release["baseline"]][:PLOTTED]
    picture = pictures.release_changes(weeks[::-1]) if weeks else None
    return visit.page("releases.html", releases=loaded, picture=picture)


@router.get("/releases/{day}")
def release(visit: AnyVisit, day: date, gene: str = "", at: PageNumber = 1, format: Format | None = None) -> Response:
    limit, offset = (None, 0) if format else (CHANGES_SHOWN + 1, (at - 1) * CHANGES_SHOWN)
    changes = submissions.changes(visit.db, release_date=day, genes=split_symbols(gene), limit=limit, offset=offset)
    with closing(changes):
        if format:
            write = partial(export.write, changes, submissions.CHANGE_COLUMNS, format)
            return download(f"changes-{day}", format, write, for_excel=True)
        rows = list(changes)
    loaded = [release for release in status.releases(visit.db) if release["release_date"] == day]
    more = len(rows) > CHANGES_SHOWN
    found = Page(rows=rows[:CHANGES_SHOWN], more=more, total=None if more else offset + len(rows))
    return visit.page("release.html", day=day, gene=gene, found=found, at=at, size=CHANGES_SHOWN, loaded=loaded)
