"""Writes workbooks. A cell is a number, a truth value or a text, and never a formula or a link."""

from collections.abc import Iterable, Sequence
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from vuswatch_core.errors import UserError
from vuswatch_core.files.export import Sheet, cell_text

MOST_ROWS = 1_048_575
LONGEST_TEXT = 32_767
_USUAL_WIDTH = 17


def _write_row(page: Worksheet, line: int, values: Iterable[object], style: Format | None = None) -> None:
    for place, value in enumerate(values):
        if isinstance(value, int | float):
            page.write(line, place, value)
        elif value is not None:
            text = cell_text(value)
            if len(text) > LONGEST_TEXT:
                text = text[: LONGEST_TEXT - 1] + "…"
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes that for XML, unless in pieces
                page.write_rich_string(line, place, text[0], text[1], text[2:])
            else:
                page.write_string(line, place, text, style)


def _fill(book: Workbook, sheets: Iterable[Sheet], about: Sequence[str]) -> None:
    bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
    for sheet in sheets:
        page = book.add_worksheet(sheet.name)
        page.freeze_panes(1, 0)
        for place, column in enumerate(sheet.columns if sheet.widths else ()):
            page.set_column(place, place, sheet.widths.get(column, _USUAL_WIDTH), wrapped)
        _write_row(page, 0, sheet.columns, bold)
        for line, row in enumerate(sheet.rows, 1):
            if line > MOST_ROWS:
                raise UserError(f"a worksheet holds {MOST_ROWS:,} rows: filter the list, or export it as CSV")
            _write_row(page, line, map(row.__getitem__, sheet.columns))
    if about:
        notes = book.add_worksheet("about")
        for line, text in enumerate(about):
            _write_row(notes, line, [text])


def write_workbook(sheets: Iterable[Sheet], out: IO[bytes], about: Sequence[str] = ()) -> None:
    """The `about` lines go on a last sheet of their own. After an error, nothing has been written."""
    with TemporaryFile() as draft:
        with Workbook(draft, {"constant_memory": True}) as book:
            _fill(book, sheets, about)
        draft.seek(0)
        copyfileobj(draft, out)
