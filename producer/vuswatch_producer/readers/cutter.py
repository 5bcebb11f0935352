"""Cuts a stream of XML into records without parsing it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from xml.parsers import expat

from stringzilla import find

from vuswatch_producer.readers.source import MalformedError, RawRecords, check_size

_MISC = rb"(?:\s++|<!--.*?-->|<\?.*?\?>)*+"
_PROLOGUE = re.compile(rb"(?:\xef\xbb\xbf)?" + _MISC, re.S)
_START_TAG = re.compile(rb"""<([\w.:-]++)(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>""")
_EPILOGUE = re.compile(_MISC + rb"(?:</[\w.:-]+\s*>" + _MISC + rb")?", re.S)
_TAG_END = re.compile(rb"\s*(>|\Z)")
_OPAQUE = ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>"), (b"<?", b"?>"))


@dataclass(frozen=True)
class Root:
    name: str
    attributes: dict[str, str]
    opening: bytes
    """The file up to the end of the root's start tag."""
    start: int = 0
    """Where in the file that tag begins."""


def read_root(head: bytes) -> Root:
    prologue = _PROLOGUE.match(head)
    assert prologue
    if head.startswith(b"<!DOCTYPE", prologue.end()):
        raise MalformedError("it has a DOCTYPE, which ClinVar's XML never has: entities are not fetched or expanded")
    if not (tag := _START_TAG.match(head, prologue.end())):
        raise MalformedError("it is truncated, or is not XML: no root element was found")
    attributes: dict[str, str] = {}
    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = lambda _, found: attributes.update(found)
    try:
        parser.Parse(tag[0], False)
    except expat.ExpatError as error:
        raise MalformedError(f"its root element is not well-formed: {error}") from error
    return Root(name=tag[1].decode(), attributes=attributes, opening=head[: tag.end()], start=tag.start())


def _opaque_spans(buffer: bytes) -> Iterator[tuple[int, int]]:
    """Comments, CDATA sections and processing instructions, in which a tag is only text. The last span is endless."""
    size = len(buffer)
    position = 0
    bang = query = -1
    while True:
        # `% (size + 1)` turns "not found" into the end of the buffer.
        bang = bang if bang >= position else find(buffer, b"<!", position) % (size + 1)
        query = query if query >= position else find(buffer, b"<?", position) % (size + 1)
        start = min(bang, query)
        marks = next((marks for marks in _OPAQUE if buffer.startswith(marks[0], start)), None)
        if marks is None and size - start >= len(b"<![CDATA["):
            raise MalformedError("it has a declaration among its records")
        if marks is None or (end := buffer.find(marks[1], start + len(marks[0]))) < 0:
            yield start, size + 1
            return
        position = end + len(marks[1])
        yield start, position


def _cut(buffer: bytes, closing: bytes) -> tuple[list[memoryview], bytes]:
    """The whole records in `buffer`, and what is left after them."""
    view, records = memoryview(buffer), []
    spans = _opaque_spans(buffer)
    opaque_start, opaque_end = next(spans)
    start = position = 0
    while position < len(buffer) and (found := find(buffer, closing, position)) >= 0:
        while opaque_end <= found:
            opaque_start, opaque_end = next(spans)
        if opaque_start < found:
            position = opaque_end
            continue
        position = found + len(closing)
        if (end := _TAG_END.match(buffer, position)) and end[1]:
            position = end.end()
            records.append(view[start:position])
            start = position
    return records, buffer[start:]


def cut_records(chunks: Iterable[bytes], root: Root, element: str) -> Iterator[RawRecords]:
    """Batches of `element`s, each with the space before it. `chunks` begin just after the root's start tag."""
    closing = f"</{element}".encode()
    rest = b""
    for chunk in chunks:
        records, rest = _cut(rest + chunk, closing)
        check_size(rest)
        yield records
    parser = expat.ParserCreate("utf-8")
    try:
        parser.Parse(root.opening.lstrip() + rest, True)
    except expat.ExpatError as error:
        raise MalformedError(f"it is truncated or damaged: it does not end with </{root.name}>") from error
    if not _EPILOGUE.fullmatch(rest):
        raise MalformedError(f"it holds something other than {element} records: {rest.strip()[:80]!r}")


def cut_bare_records(chunks: Iterable[bytes], root: Root) -> Iterator[RawRecords]:
    """As `cut_records`, for a file whose root is itself a record. `chunks` begin at the root's start tag."""
    return cut_records(chain(chunks, [b"</records>"]), replace(root, opening=b"<records>"), root.name)
