"""What a reader makes of a file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from vuswatch_core.clinvar.records import Record

READER_VERSION = 4
"""Raise this when the same bytes would be read differently: `update` then reads the current release again."""

MAX_RECORD_BYTES = 64 << 20

ReleaseFormat = Literal["vcv", "rcv", "table", "variants"]
RawRecords = Sequence[bytes | memoryview]
"""A view spares copying the records that are only hashed, which in a week are nearly all."""
Parse = Callable[[Sequence[bytes]], list[Record]]


class MalformedError(ValueError):
    """The file is not what it should be. The message says how."""


@dataclass(frozen=True)
class Contents:
    """What a file holds, and how to read it."""

    format: ReleaseFormat
    batches: Iterator[RawRecords]
    """The raw records, a few megabytes at a time."""
    parse: Parse
    release_date: date | None = None
    excerpt: bool = False
    seed: int = 0
    """Of the records' hashes. It stands for whatever else decides a record's meaning, such as a table's header."""


def check_size(unfinished: bytes) -> None:
    if len(unfinished) > MAX_RECORD_BYTES:
        raise MalformedError(f"a record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
