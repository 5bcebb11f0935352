"""JSON Lines, plain or compressed, read a line at a time."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xopen import xopen

from vuswatch_core.errors import UserError


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def is_json_lines(path: Path) -> bool:
    """Tell labelled data from a ClinVar release, by content."""
    with _reading(path), xopen(path, "rb", threads=0) as file:
        return bool(file.read(256).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"{", b"["))


def read_objects(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place, for messages, and its object."""
    with _reading(path), xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            where = f"{path}, line {number}"
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UserError(f"{where} is not JSON Lines, which has one object on each line: {error}") from error
            if not isinstance(fields, dict):
                raise UserError(f"{where} is not a JSON object")
            yield where, fields


def text_field(fields: Mapping[str, Any], key: str, where: str) -> str | None:
    value = fields.get(key)
    if isinstance(value, list | dict):
        raise UserError(f"{where}: `{key}` must be text")
    return None if value is None else str(value).strip() or None
