"""Rows as JSON, CSV, TSV or xlsx. Text stays text in a spreadsheet and on a terminal."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

import orjson

NOTICE = "Scores order a review queue. They are not ACMG evidence or a diagnosis."

Rows = Iterable[Mapping[str, Any]]

_NUMBER = (int, float)
_FORMULA_START = ("=", "+", "-", "@", "\t", "\n")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# JSON escapes the control characters below the space, but not DEL and the C1 range, here in UTF-8.
_CONTROL_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]")


class Sheet(NamedTuple):
    name: str
    columns: Sequence[str]
    rows: Rows
    widths: Mapping[str, int]
    """In characters. A sheet with any widths is for reading, and wraps its text."""


def printable(text: str) -> str:
    """Text without the control characters that a terminal would obey."""
    return text if text.isprintable() else _CONTROL.sub(" ", text)


def cell_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(map(cell_text, value))
    return "" if value is None else str(value)


def write(rows: Rows, columns: Sequence[str], form: str, out: IO[bytes], about: Sequence[str] = ()) -> None:
    """Stream `columns` of the rows to `out`. A workbook gets the `about` lines on a second sheet."""
    if form == "json":
        _write_json(rows, columns, out)
    elif form == "xlsx":
        from vuswatch_core.files.xlsx import write_workbook  # every command imports this module, and few need that

        write_workbook([Sheet(name="vuswatch", columns=columns, rows=rows, widths={})], out, about)
    else:
        _write_delimited(rows, columns, out, "," if form == "csv" else "\t")


def _write_json(rows: Rows, columns: Sequence[str], out: IO[bytes]) -> None:
    out.write(b"[")
    for number, row in enumerate(rows):
        out.write(b",\n" if number else b"\n")
        encoded = orjson.dumps({column: row[column] for column in columns}, default=str)
        if not encoded.isascii() or b"\x7f" in encoded:
            encoded = _CONTROL_IN_JSON.sub(lambda control: rb"\u%04x" % control[0][-1], encoded)
        out.write(encoded)
    out.write(b"\n]\n")


def _delimited_cell(value: object) -> object:
    if value is None or isinstance(value, _NUMBER):
        return value
    text = printable(value if isinstance(value, str) else cell_text(value))
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_START) else text


def _write_delimited(rows: Rows, columns: Sequence[str], out: IO[bytes], delimiter: str) -> None:
    text = io.TextIOWrapper(out, encoding="utf-8", newline="")
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_delimited_cell, columns))
    writer.writerows([_delimited_cell(row[column]) for column in columns] for row in rows)
    text.detach()
