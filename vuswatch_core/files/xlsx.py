"""Writes workbooks. XlsxWriter lays one out, and the cells are filled in here, several times faster than it can.

A cell is a number, a truth value or a text, and never a formula or a link.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from vuswatch_core.errors import UserError
from vuswatch_core.files.export import Sheet, cell_text

MOST_ROWS = 1_048_575
LONGEST_TEXT = 32_767
_MOST_BYTES = 2_000_000_000  # more would take ZIP64, which not every spreadsheet reads
_USUAL_WIDTH = 17
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Excel writes a character that XML forbids as _x001B_, so a text that looks like that is escaped too.
_TO_ESCAPE = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def _escaped(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"


def _typed(value: object) -> str:
    """The rest of a cell's XML, from its type on."""
    if isinstance(value, int | float):
        return f' t="b"><v>{value:d}</v></c>' if isinstance(value, bool) else f"><v>{value}</v></c>"
    text = value if isinstance(value, str) else cell_text(value)
    if len(text) > LONGEST_TEXT:
        text = text[: LONGEST_TEXT - 1] + "…"
    return f' t="inlineStr"><is><t xml:space="preserve">{_TO_ESCAPE.sub(_escaped, text)}</t></is></c>'


def _rows_as_xml(sheet: Sheet, header_style: int, cell_style: int) -> Iterator[bytes]:
    letters = [xl_col_to_name(place) for place in range(len(sheet.columns))]

    def row_as_xml(line: int, values: Iterable[object], style: int) -> bytes:
        middle, placed = f'{line}" s="{style}"' if style else f'{line}"', zip(letters, values, strict=True)
        cells = [f'<c r="{letter}{middle}{_typed(value)}' for letter, value in placed if value is not None]
        return f'<row r="{line}">{"".join(cells)}</row>'.encode()

    yield row_as_xml(1, sheet.columns, header_style)
    size = 0
    for count, row in enumerate(sheet.rows, 1):
        yield (xml := row_as_xml(count + 1, map(row.__getitem__, sheet.columns), cell_style))
        size += len(xml)
        if count > MOST_ROWS or size > _MOST_BYTES:
            raise UserError(f"a worksheet holds {MOST_ROWS:,} rows or 2 GB: filter the list, or export it as CSV")


def write_workbook(sheets: Sequence[Sheet], out: IO[bytes], about: Sequence[str] = ()) -> None:
    """The `about` lines go on a last sheet of their own."""
    with xlsxwriter.Workbook(layout := io.BytesIO(), {"in_memory": True}) as book:
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        for sheet in sheets:
            page = book.add_worksheet(sheet.name)
            page.freeze_panes(1, 0)
            page.write_blank(0, 0, None, bold)  # only a format that is used is saved
            for place, column in enumerate(sheet.columns if sheet.widths else ()):
                page.set_column(place, place, sheet.widths.get(column, _USUAL_WIDTH), wrapped)
        if about:
            notes = book.add_worksheet("about")
            for line, text in enumerate(about):
                notes.write_string(line, 0, text)
    to_fill = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(sheets, 1)}
    with ZipFile(layout) as empty, ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as filled:
        for name in empty.namelist():
            if name not in to_fill:
                filled.writestr(name, empty.read(name))
                continue
            # The stated size would be wrong, and is optional.
            xml, sheet = re.sub(b"<dimension [^>]*>", b"", empty.read(name)), to_fill[name]
            before, after = re.split(b"(?<=<sheetData>).*(?=</sheetData>)", xml)
            with filled.open(name, "w") as member:
                member.write(before)
                member.writelines(_rows_as_xml(sheet, bold.xf_index, wrapped.xf_index if sheet.widths else 0))
                member.write(after)
