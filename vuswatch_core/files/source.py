"""A user's file as text, or as the cells of a workbook."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from vuswatch_core.errors import UserError

MAX_BYTES = 200_000_000
"""Of a file, and of what it inflates to."""
MAX_CELLS = 20_000_000
"""Of a worksheet, from A1 to its last row and column."""

Grid = list[list[str]]

# In order of preference. On a short file the statistics favour exotic code pages, so these are the only candidates.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]
_ZIP, _XLS, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"
_BINARY = re.compile(r"\A%PDF-|\A\{\\rtf|(?:[\x01-\x08][^\x01-\x08]{0,200}){8}")
_FENCED = re.compile(r"\A\s*```\w*(\n.*\n)```\s*\Z", re.S)
_CELL = re.compile(rb'<(?:\w+:)?c [^<>]{0,80}?\br=["\']([A-Z]+)(\d{1,9})["\'][^<>]{0,200}(?<!/)>')


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    """With `\\n` line ends. A workbook gives its first sheet, with tabs between the cells."""
    sheets: tuple[Grid, ...] = ()
    """A workbook's visible sheets that hold anything."""
    titles: tuple[str, ...] = ()
    """Of those sheets."""
    hidden: tuple[str, ...] = ()
    """The titles of the sheets that are hidden, and so not read."""

    def each_sheet(self) -> list["Source"]:
        return [
            _workbook(f"{self.name}, sheet {title}", {title: sheet})
            for title, sheet in zip(self.titles, self.sheets, strict=True)
        ]


def from_path(path: Path | str, limit: int = MAX_BYTES) -> Source:
    """Read a file, or standard input for `-`."""
    if str(path) == "-":
        return from_bytes("standard input", sys.stdin.buffer.read(limit + 1), limit)
    try:
        with Path(path).expanduser().open("rb") as file:
            return from_bytes(Path(path).name, file.read(limit + 1), limit)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def from_bytes(name: str, data: bytes, limit: int = MAX_BYTES) -> Source:
    """Read an upload or a paste. `name` is for messages."""
    _check_size(name, len(data), limit)
    if data.startswith(_GZIP):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
        except (OSError, EOFError, zlib.error):
            raise UserError(f"{name} is a damaged or truncated gzip file") from None
        _check_size(name, len(data), limit)
    if not data.startswith((_ZIP, _XLS)):
        return Source(name, _text(name, data))
    return _read_workbook(name, data, limit)


def _workbook(name: str, sheets: dict[str, Grid], hidden: tuple[str, ...] = ()) -> Source:
    lines = ("\t".join(row).rstrip("\t").replace("\n", " ") + "\n" for row in next(iter(sheets.values()), []))
    return Source(name=name, text="".join(lines), sheets=tuple(sheets.values()), titles=tuple(sheets), hidden=hidden)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"{name} holds more than the limit of {limit / 1e6:g} MB")


def _text(name: str, data: bytes) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    text = str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))
    if _BINARY.search(text[:4096]):
        raise UserError(f"{name} is neither plain text nor a workbook: save it as CSV or xlsx")
    text = text.replace("\0", "").replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    return fenced[1] if (fenced := _FENCED.match(text)) else text


def _read_workbook(name: str, data: bytes, limit: int) -> Source:
    try:
        if data.startswith(_ZIP):
            _check_archive(name, zipfile.ZipFile(io.BytesIO(data)), limit)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        grids = [
            book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False) for title in visible
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise UserError(
            f"{name} is not a workbook that can be read: save it as xlsx or CSV, with no password"
        ) from None
    cells = ([[_cell(value) for value in row] for row in grid] for grid in grids)
    sheets = {title: sheet for title, sheet in zip(visible, cells, strict=True) if sheet}
    return _workbook(name, sheets, hidden=tuple(title for title in book.sheet_names if title not in visible))


def _check_archive(name: str, archive: zipfile.ZipFile, limit: int) -> None:
    """A sheet is read into a dense grid, so one stray value in a far corner would take all the memory."""
    _check_size(name, sum(member.file_size for member in archive.infolist()), limit)
    for member in archive.namelist():
        rows = columns = 0
        for cell in _CELL.finditer(archive.read(member) if "worksheets/" in member else b""):
            rows = max(rows, int(cell[2]))
            columns = max(columns, sum((letter - 64) * 26**place for place, letter in enumerate(cell[1][:-5:-1])))
        if rows * columns > MAX_CELLS:
            raise UserError(
                f"{name} has a sheet of {rows:,} rows by {columns:,} columns: the limit is {MAX_CELLS:,} cells"
            )


def _cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).replace("\r\n", "\n")
