"""Finds the separator and the header of a table, and gives its rows with their line numbers."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from vuswatch_core.errors import UserError
from vuswatch_core.files.source import MAX_BYTES, Source

HEADER_WITHIN = 200
"""The header is looked for in this many rows."""
SEPARATORS = "\t;,|"

_NOT_IN_NAMES = re.compile(r"[\s_.#*-]+")

csv.field_size_limit(MAX_BYTES)


class Row(NamedTuple):
    line: int
    """Where the row begins, from 1."""
    cells: list[str]
    """Without the space around them. In a table, there are as many as it has columns."""


@dataclass(frozen=True)
class Table:
    name: str
    header: Row
    rows: list[Row]
    """Without empty rows and comment lines."""
    separator: str | None
    """None in a workbook."""

    def find(self, *names: str) -> int | None:
        """The place of the first of these columns that the table has."""
        folded = [fold(cell) for cell in self.header.cells]
        return next((folded.index(name) for name in map(fold, names) if name in folded), None)

    def require(self, *names: str) -> int:
        if (place := self.find(*names)) is None:
            raise UserError(
                f"{self.name}, line {self.header.line}: the header has no column named {' or '.join(names)}"
            )
        return place

    def error(self, row: Row, column: int, problem: str) -> UserError:
        """An error that names the line, the column and the value."""
        value = row.cells[column][:60]
        return UserError(f"{self.name}, line {row.line}, column {self.header.cells[column]!r}: {value!r} {problem}")


def fold(name: str) -> str:
    """A column's name without its case, spacing or leading `#`."""
    return _NOT_IN_NAMES.sub("", name).casefold()


def read_table(source: Source, names: Collection[str], *, quoted: bool | None = None) -> Table:
    """As `find_table`, for a file that must have a header."""
    if table := find_table(source, names, quoted=quoted):
        return table
    if not source.text.strip():
        raise UserError(f"{source.name} is empty")
    raise UserError(f"{source.name} has no header row with a column named {' or '.join(islice(names, 6))}")


def find_table(source: Source, names: Collection[str], *, quoted: bool | None = None) -> Table | None:
    """The table under the row that holds the most of these column names, or None if no row holds one.

    `quoted` says whether quotes are quoting. By default they are, unless they don't pair up in a file with tabs.
    """
    wanted = set(map(fold, names))
    for sheet in source.sheets:
        rows = list(_filled(enumerate(sheet, 1)))
        if found := _best_header(rows[:HEADER_WITHIN], wanted):
            return _table(source.name, found[1], [row for row in rows if row.line > found[1].line], None)
    candidates = [
        (*found, separator)
        for separator in ("" if source.sheets else SEPARATORS)
        if (found := _best_header(_head(source, separator, quoted), wanted))
    ]
    if not candidates:
        return None
    _, header, separator = max(candidates, key=lambda candidate: candidate[0])
    return _table(source.name, header, _split(source, separator, quoted, header.line)[1:], separator)


def read_rows(source: Source) -> list[Row]:
    """The rows of a file that has no header, split by the separator that most of them hold."""
    if source.sheets:
        return list(_filled(enumerate(source.sheets[0], 1)))
    separator = max(SEPARATORS, key=lambda s: sum(len(row.cells) > 1 for row in _head(source, s, None)))
    return _split(source, separator, None, 1)


def _filled(rows: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    for line, cells in rows:
        if any(stripped := [cell.strip() for cell in cells]):
            yield Row(line, stripped)


def _records(
    text: str, separator: str, quoted: bool, first: int = 1, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.StringIO(text), first - 1, None)
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error:
        raise csv.Error(f"line {line}") from None


def _head(source: Source, separator: str, quoted: bool | None) -> list[Row]:
    return list(islice(_filled(_records(source.text[:1_000_000], separator, quoted is not False)), HEADER_WITHIN))


def _split(source: Source, separator: str, quoted: bool | None, first: int) -> list[Row]:
    try:
        return list(_filled(_records(source.text, separator, quoted is not False, first, strict=True)))
    except csv.Error as error:
        if quoted is None and separator == "\t":
            return _split(source, separator, False, first)
        raise UserError(
            f'{source.name}, {error}: a quoted cell does not end with its quote; write a " inside one as ""'
        ) from None


def _best_header(rows: list[Row], wanted: set[str]) -> tuple[tuple[int, bool, bool], Row] | None:
    """A title or a comment can hold a column's name too, but it has fewer of them, or is narrower than the table."""
    found = []
    values: set[tuple[int, str]] = set()
    for row, below in zip(rows, [*rows[1:], *rows[-1:]], strict=True):
        named = {(place, name) for place, cell in enumerate(row.cells) if (name := fold(cell[:80])) in wanted}
        wide = sum(map(bool, row.cells)) > 1
        if wide and below is not row:
            # What repeats down a column is a value, as `gene` is under PanelApp's `Entity type`.
            values |= named & {(place, fold(cell[:80])) for place, cell in enumerate(below.cells)}
        if named := named - values:
            fits = len(below.cells) == len(row.cells)
            found.append(((len({name for _, name in named}), wide and fits, wide), row))
    return max(found, key=lambda candidate: candidate[0], default=None)


def _table(name: str, header: Row, rows: list[Row], separator: str | None) -> Table:
    width = len(header.cells)
    kept = []
    for row in rows:
        cells = row.cells
        if width > 1 and cells[0].startswith("#") and not any(cells[1:]):
            continue
        if width == 1:
            cells[:] = [" ".join(filter(None, cells))]
        elif any(cells[width:]):
            raise UserError(
                f"{name}, line {row.line}: {len(cells)} cells under a header of {width}; "
                f"put quotes around a cell that holds {separator!r}"
            )
        elif len(cells) != width:
            cells[:] = (cells + [""] * width)[:width]
        kept.append(row)
    return Table(name, header, kept, separator)
