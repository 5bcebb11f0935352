"""Sends an export as a file."""

import codecs
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Literal

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from vuswatch_core.files import export
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import status
from vuswatch_core.review import queue, reconcile
from vuswatch_core.review.reconcile_row import Show
from vuswatch_core.store.sql import Connection

Format = Literal["tsv", "csv", "xlsx", "json"]
_MEDIA = {
    "tsv": "text/tab-separated-values",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
}


class ExportFilters(queue.QueueFilters):
    format: Format = Field(default="tsv", description="The kind of file.")


class ListExport(BaseModel, extra="forbid"):
    show: Show = Field(default=Show.ALL, description="Which rows.")
    format: Format = Field(default="tsv", description="The kind of file.")


def download(name: str, form: Format, write: Callable[[IO[bytes]], None], *, for_excel: bool = False) -> Response:
    """The file is finished before it is sent, so that a failure can't pass for a short list.

    Excel reads a CSV as UTF-8 only after a byte order mark, which a program would take for part of the first header.
    So pages ask `for_excel`, and the API does not.
    """
    with ExitStack() as cleanup:
        file = cleanup.enter_context(tempfile.TemporaryFile())
        if for_excel and form == "csv":
            file.write(codecs.BOM_UTF8)
        write(file)
        cleanup.pop_all()
    size = file.tell()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    safe = re.sub(r"[^\w.-]+", "_", name, flags=re.A)
    headers = {"Content-Disposition": f'attachment; filename="vuswatch-{safe}.{form}"', "Content-Length": str(size)}
    return StreamingResponse(chunks(), media_type=_MEDIA[form], headers=headers)


def queue_file(db: Connection, panel: Panel | None, filters: ExportFilters, *, for_excel: bool = False) -> Response:
    name = f"{panel.name if panel else 'all'}-{status.provenance(db)['release_date'] or 'queue'}"
    write = partial(queue.write, db, panel, filters, filters.format)
    return download(name, filters.format, write, for_excel=for_excel)


def list_file(db: Connection, panel: Panel, wanted: ListExport, *, for_excel: bool = False) -> Response:
    found = reconcile.reconcile(db, panel)
    rows = found.rows(found.only(wanted.show))
    name = f"{panel.name}-reconciled-{found.source['release_date'] or 'list'}"
    write = partial(export.write, rows, found.columns, wanted.format, about=found.about())
    return download(name, wanted.format, write, for_excel=for_excel)
