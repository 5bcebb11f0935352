"""The summaries in a file that a user brings to `score`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vuswatch_core import files
from vuswatch_core.errors import UserError
from vuswatch_core.files.jsonl import is_json_lines, read_objects
from vuswatch_core.text.prepared import MIN_CHARACTERS

TEXT_COLUMNS = ("text", "summary")
ID_COLUMNS = ("id", "scv")
STREAM_FROM_BYTES = 20_000_000
"""A smaller file is checked whole before anything is scored. Larger JSON Lines are read as they are needed."""

_TABLE_SUFFIXES = {".csv", ".tsv", ".xls", ".xlsx"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*(\{\s*["\'}]|\[\s*[{"\]])')
_HEADER = re.compile(rf'(^|[\t,;|]) *"?({"|".join(TEXT_COLUMNS)})"? *($|[\t,;|])', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Input:
    text: str | None
    id: object = None


def read_inputs(path: Path) -> Iterable[Input]:
    """Read JSON Lines, a JSON array, a table with a `text` column, or one summary a line. `-` is standard input."""
    if path.is_file() and path.stat().st_size > STREAM_FROM_BYTES and is_json_lines(path):
        return (_from_json(fields, where) for where, fields in read_objects(path))
    source = files.from_path(path)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if not source.text.strip():
        return []
    if not source.sheets and (_JSON_START.match(source.text) or suffixes & _JSON_SUFFIXES):
        return [_from_json(value, f"{source.name}, {place}") for place, value in _json_values(source)]
    lines = [line for line in source.text.split("\n") if line.strip()]
    if source.sheets or suffixes & _TABLE_SUFFIXES or _has_header(lines):
        table = files.read_table(source, TEXT_COLUMNS)
        text, key = table.require(*TEXT_COLUMNS), table.find(*ID_COLUMNS)
        return [Input(row.cells[text], None if key is None else row.cells[key]) for row in table.rows]
    if lines[0].startswith(("<?xml", "<ClinVar", "<ReleaseSet")):
        raise UserError(f"{source.name} is XML, not a list of summaries: a ClinVar release goes to `vuswatch ingest`")
    return [Input(line) for line in lines]


def _has_header(lines: list[str]) -> bool:
    """A header is not a sentence, and no summary stands above it."""
    for line in lines[:5]:
        if _HEADER.search(line) and ". " not in f"{line} ":
            return True
        if len(line) >= MIN_CHARACTERS:
            break
    return False


def _json_values(source: files.Source) -> Iterator[tuple[str, object]]:
    if source.text.lstrip().startswith("["):
        items = _parse(source.text, source.name, 1)
        assert isinstance(items, list)
        yield from ((f"item {number}", item) for number, item in enumerate(items, 1))
    else:
        lines = ((number, line) for number, line in enumerate(source.text.split("\n"), 1) if line.strip())
        yield from ((f"line {number}", _parse(line, source.name, number)) for number, line in lines)


def _parse(text: str, name: str, first_line: int) -> object:
    try:
        return json.loads(text, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "too large or too deep")
        raise UserError(f'{name}, line {line} is not JSON ({cause}): write one {{"text": …}} on each line') from error


def _from_json(value: object, where: str) -> Input:
    if isinstance(value, str):
        return Input(value)
    fields = {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    key = next((key for key in TEXT_COLUMNS if key in fields), None)
    if key is None:
        raise UserError(f"{where} has no key `text`")
    if not isinstance(fields[key], str | None):
        raise UserError(f"{where}: `text` must be a string or null")
    return Input(fields[key], next((fields[key] for key in ID_COLUMNS if key in fields), None))
