"""How commands print: data on stdout, progress on stderr."""

import json
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Any

import typer

from vuswatch_core.errors import UserError
from vuswatch_core.files import export
from vuswatch_core.progress import Progress, Reporter
from vuswatch_core.ranking.outlook_reasons import as_percent

TABLE_ROWS = 50
_CLEAR_LINE = "\r\x1b[K"


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="Output format.")]
LimitOption = Annotated[
    int | None, typer.Option(min=0, help=f"Most rows to print. Default: {TABLE_ROWS} in a table, otherwise all.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def note(message: str) -> None:
    print(_CLEAR_LINE if sys.stderr.isatty() else "", export.printable(message), sep="", file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, default=str, indent=2))


def row_limit(form: Format, limit: int | None) -> int | None:
    """How many rows to fetch: a table on the screen is cut short unless the user asks for more."""
    return TABLE_ROWS if limit is None and form is Format.TABLE else limit


def print_rows(
    rows: Iterable[Mapping[str, Any]],
    form: Format,
    columns: Sequence[str],
    brief: Sequence[str] = (),
    about: Sequence[str] = (),
) -> None:
    """Print `columns` of each row; a table on the screen shows only the `brief` ones, if given."""
    if form is Format.TABLE:
        _print_table(rows, brief or columns)
    elif form is Format.XLSX and sys.stdout.isatty():
        raise UserError("xlsx is not text: redirect it to a file, as in `--format xlsx > table.xlsx`")
    else:
        sys.stdout.flush()
        export.write(rows, columns, form.value, sys.stdout.buffer, about)


def _cell(column: str, value: object) -> str:
    if not isinstance(value, float):
        return export.cell_text(value)
    return as_percent(value) if column.startswith("outlook") else f"{value:.3f}"


def _print_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    from rich import console, table, text  # slow to load, and only a table needs it

    laid_out = table.Table(box=None, pad_edge=False)
    for column in columns:
        laid_out.add_column(column, overflow="fold")
    for row in rows:
        cells = (_cell(column, row[column]) for column in columns)
        laid_out.add_row(*(text.Text(export.printable(cell)) for cell in cells))
    console.Console(width=shutil.get_terminal_size((200, 0)).columns).print(laid_out)
    if laid_out.row_count == TABLE_ROWS:
        note(f"A table shows {TABLE_ROWS} rows at most. For more, use --limit or another --format.")


@contextmanager
def progress(title: str) -> Iterator[Progress]:
    """Report long work with an estimate: one line rewritten on a terminal, a line now and then in a log."""
    terminal = sys.stderr.isatty()
    started = shown = time.monotonic()
    first: float | None = None

    def report(done: float, total: float) -> None:
        nonlocal first, shown
        now = time.monotonic()
        first = done if first is None else first
        if now - shown < (0.5 if terminal else 10) or done <= first:
            return
        shown = now
        left = timedelta(seconds=round(max(total - done, 0) * (now - started) / (done - first)))
        line = f"{title}: {done / max(total, done):.0%}, about {left} left"
        print(_CLEAR_LINE + line if terminal else line, end="" if terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


TERMINAL = Reporter(note=note, progress=progress)
