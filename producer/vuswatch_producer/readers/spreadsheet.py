"""Reads a submission_summary or a variant_summary that went through a spreadsheet or an editor."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import orjson

from vuswatch_core import files
from vuswatch_core.clinvar.records import Record
from vuswatch_core.files.source import MAX_BYTES
from vuswatch_core.files.values import dates
from vuswatch_producer.readers.source import Contents, MalformedError
from vuswatch_producer.readers.tabular import MISSING, QUOTED, SUBMISSIONS, VARIANTS, Layout, layout_of

_NAMES = (*SUBMISSIONS.required, *VARIANTS.required, "VariantID", "AlleleID")
_BATCH = 10_000


def _parse(layout: Layout, rows: Sequence[bytes]) -> list[Record]:
    return [layout.read(orjson.loads(row)) for row in rows]


def open_spreadsheet(name: str, head: bytes, chunks: Iterator[bytes]) -> Contents:
    data = bytearray()
    for chunk in chain([head], chunks):
        data += chunk
        if len(data) > MAX_BYTES:
            break
    source = files.from_bytes(name, bytes(data))
    tabbed = source.text.count("\t", 0, 1 << 20) > source.text.count("\n", 0, 1 << 20)
    if not (table := files.find_table(source, _NAMES, quoted=not tabbed or bool(QUOTED.search(source.text)))):
        raise MalformedError("it is not ClinVar's VCV XML, RCV XML or submission_summary")
    if not source.text.endswith("\n") and table.rows and not table.rows[-1].cells[-1]:
        raise MalformedError(f"it is truncated: line {table.rows[-1].line} stops short")
    layout = layout_of(table.header.cells)
    select = layout.selector(table.header.cells)
    if layout is SUBMISSIONS:
        column = table.require("DateLastEvaluated")
        for row, day in zip(table.rows, dates(table, column), strict=True):
            row.cells[column] = day.isoformat() if day else MISSING
    rows = [orjson.dumps(select([*row.cells, MISSING])) for row in table.rows]
    batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
    return Contents(format=layout.format, batches=batches, parse=partial(_parse, layout))
