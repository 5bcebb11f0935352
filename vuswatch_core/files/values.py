"""Columns of numbers and dates. A spelling with two readings is refused, unless the rest of its column settles it."""

import calendar
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from functools import lru_cache, partial
from typing import TypeVar

from vuswatch_core.files.table import Table

MISSING = frozenset({"", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none"})

_T = TypeVar("_T")

_NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
_NUMBERS = {mark: re.compile(_NUMBER.format(mark=mark, group=group)) for mark, group in (".,", ",.")}
_TIME = re.compile(r"[ T]\d{1,2}:\d\d.*")
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_PLAIN_DATES = (
    rf"(?P<year>\d{{4}}) {_MONTH} {_DAY}",
    rf"(?P<month>[a-z]+) {_DAY} (?P<year>\d{{4}})",
    rf"{_DAY} (?P<month>[a-z]+) {_YEAR}",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
)
_DATES = {
    order: [re.compile(spelling) for spelling in (*_PLAIN_DATES, ordered)]
    for order, ordered in (("day first", f"{_DAY} {_MONTH} {_YEAR}"), ("month first", f"{_MONTH} {_DAY} {_YEAR}"))
}
_MONTH_NUMBERS = {
    name.lower(): number for names in (calendar.month_name, calendar.month_abbr) for number, name in enumerate(names)
} | {"sept": 9}
_SERIAL = re.compile(r"[2-6]\d{4}")
_SERIAL_EPOCH = date(1899, 12, 30)


def numbers(table: Table, column: int) -> list[float | None]:
    """A number for each row, or None where the cell says that it is missing."""
    readings = {mark: partial(_number, mark) for mark in ".,"}
    # Spreadsheets write decimal commas only in files with semicolons or tabs, and there 1.234 can be a thousand.
    default = {",": ".", None: ".", "\t": ".", "|": "."}.get(table.separator)
    if table.separator == "\t" and any("," in row.cells[column] for row in table.rows):
        default = None
    return _column(table, column, readings, default, "a number", "write it with no thousands mark, or with 4 decimals")


def dates(table: Table, column: int) -> list[date | None]:
    """A date for each row, or None where the cell says that it is missing."""
    readings = {order: partial(_date, order) for order in _DATES}
    return _column(table, column, readings, None, "a date", "write dates as YYYY-MM-DD")


@lru_cache(maxsize=20_000)
def date_readings(cell: str) -> Mapping[str, date]:
    """The date that one cell gives when it is read day first, and month first. Either or both can be missing."""
    text = unicodedata.normalize("NFKC", cell)
    return {order: day for order in _DATES if (day := _date(order, text))}


def _column(
    table: Table,
    column: int,
    readings: Mapping[str, Callable[[str], _T | None]],
    default: str | None,
    kind: str,
    fix: str,
) -> list[_T | None]:
    read: dict[str, dict[str, _T]] = {}
    possible = set(readings)
    for row in table.rows:
        cell = row.cells[column]
        if cell in read or cell.lower() in MISSING:
            continue
        text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
        read[cell] = {way: value for way, reading in readings.items() if (value := reading(text)) is not None}
        if not read[cell]:
            raise table.error(row, column, f"is not {kind}: correct it, or leave the cell empty")
        possible &= read[cell].keys()
        if not possible:
            raise table.error(row, column, "is spelled another way than the rows above it: use one spelling")
    if default in possible:
        possible = {default}
    for row in table.rows if len(possible) > 1 else ():
        if len(meanings := sorted({str(value) for value in read.get(row.cells[column], {}).values()})) > 1:
            raise table.error(row, column, f"could be {' or '.join(meanings)}: {fix}")
    way = possible.pop()
    return [read[cell][way] if (cell := row.cells[column]) in read else None for row in table.rows]


def _number(mark: str, text: str) -> float | None:
    if not _NUMBERS[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def _date(order: str, text: str) -> date | None:
    if _SERIAL.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(int(text))
    words = " ".join(re.split(r"[\s,./-]+", _TIME.sub("", text))).lower()
    if not (found := next(filter(None, (spelling.fullmatch(words) for spelling in _DATES[order])), None)):
        return None
    year = int(found["year"])
    if len(found["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX reads it
    try:
        return date(year, _MONTH_NUMBERS.get(found["month"]) or int(found["month"]), int(found["day"]))
    except ValueError:
        return None
