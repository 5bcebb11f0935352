"""Opens a release file, plain or gzipped, and recognises its format by content."""

import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from isal import isal_zlib
from xopen import xopen

from vuswatch_core.clinvar.records import Record, Submission, Variant
from vuswatch_core.errors import UserError
from vuswatch_producer.readers.source import Contents, MalformedError, Parse, RawRecords
from vuswatch_producer.readers.spreadsheet import open_spreadsheet
from vuswatch_producer.readers.tabular import SURELY_NCBIS_BYTES, has_cell_of_several_lines, open_table
from vuswatch_producer.readers.xml import open_xml

CHUNK_BYTES = 1 << 20
_CHUNKS_AHEAD = 96
"""Enough to keep inflating while the store's hashes are read."""
_RAW_CHUNKS_AHEAD = 8
_PARSED_AT_ONCE = 50
_SWITCH_SECONDS = 50e-6
"""How long the inflating thread waits for the GIL. Python's default is seven times as long as a chunk takes."""
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


@dataclass(frozen=True)
class ReleaseFile:
    path: Path
    source: Contents
    size: int
    position: Callable[[], int]

    def batches(self) -> Iterator[RawRecords]:
        with _refusing(self.path):
            yield from self.source.batches

    @property
    def parse(self) -> Parse:
        """It can be sent to another process."""
        return partial(_parse, self.path, self.source.parse)


def _parse(path: Path, parse: Parse, raws: Sequence[bytes], at_once: int = _PARSED_AT_ONCE) -> list[Record]:
    records = []
    for first in range(0, len(raws), at_once):
        try:
            records += parse(some := raws[first : first + at_once])
        except ValueError as error:
            if len(some) > 1:
                _parse(path, parse, some, at_once=1)  # raises the error of the record at fault
            cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            start = " ".join(some[0][:400].decode(errors="replace").split())[:100]
            raise UserError(f"{path} is refused, for the record that begins {start!r}: {cause}") from error
    return records


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        raise UserError(f"{path} is refused: {error}") from error
    except EOFError as error:
        raise UserError(f"{path} is refused: it is truncated; download it again") from error
    except (OSError, zlib.error, isal_zlib.error) as error:  # type: ignore[misc]
        cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise UserError(f"cannot read {path}: {cause}") from error


def _read_ahead(stream: IO[bytes], thread: ThreadPoolExecutor, chunks: int) -> Iterator[bytes]:
    """Reading and inflating release the GIL, so the next chunks are ready by the time that this one is used up."""
    ahead = [thread.submit(stream.read, CHUNK_BYTES) for _ in range(chunks)]
    while chunk := ahead.pop(0).result():
        ahead.append(thread.submit(stream.read, CHUNK_BYTES))
        yield chunk


class _ChunksAsFile(io.RawIOBase):
    """Lets another thread do the reading for the one that inflates, which sets a week's pace."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left, self.position = chunks, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        self.position += size
        return size


def _recognise(path: Path, chunks: Iterator[bytes]) -> Contents:
    head = next(chunks, b"")
    if not head.strip():
        raise MalformedError("it is empty")
    if _XML.match(head):
        return open_xml(head, chunks)
    size = path.stat().st_size
    early = list(islice(chunks, SURELY_NCBIS_BYTES // CHUNK_BYTES)) if size < SURELY_NCBIS_BYTES else []
    chunks = chain(early, chunks)
    table = None if has_cell_of_several_lines([head, *early]) else open_table(head, chunks, size)
    return table or open_spreadsheet(path.name, head, chunks)


@contextmanager
def open_release(path: Path, *, variants: bool = False) -> Iterator[ReleaseFile]:
    """A file of submissions or, with `variants`, a variant_summary."""
    with ExitStack() as stack:
        with _refusing(path):
            file = stack.enter_context(path.open("rb"))
            raw = _ChunksAsFile(_read_ahead(file, stack.enter_context(ThreadPoolExecutor(1)), _RAW_CHUNKS_AHEAD))
            stream = stack.enter_context(xopen(io.BufferedReader(raw), "rb", threads=0))
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
            source = _recognise(path, _read_ahead(stream, stack.enter_context(ThreadPoolExecutor(1)), _CHUNKS_AHEAD))
        if variants and source.format != "variants":
            raise UserError(f"{path} is not a variant_summary")
        if not variants and source.format == "variants":
            raise UserError(f"{path} is a variant_summary: give it as --variants, with a submission_summary")
        yield ReleaseFile(path, source, path.stat().st_size, lambda: raw.position)


def _records(path: Path, *, variants: bool = False) -> Iterator[Record]:
    with open_release(path, variants=variants) as release:
        for batch in release.batches():
            yield from release.parse(list(map(bytes, batch)))


def read_release(path: Path, variants: Path | None = None) -> Iterator[tuple[Variant | None, Submission]]:
    """Each submission as the file gives it, with its variant. An SCV that spans several records comes once for each."""
    known: dict[int, Variant] = {}
    for record in _records(variants, variants=True) if variants else ():
        if new := record.variant:
            old = known.get(record.variation_id, new)
            known[record.variation_id] = new._replace(grch38=old.grch38 or new.grch38, grch37=old.grch37 or new.grch37)
    for record in _records(path):
        for submission in record.submissions:
            yield record.variant or known.get(record.variation_id), submission
