"""Raw records as the text that PostgreSQL's COPY takes. When there are many, this runs on every core."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import orjson

from vuswatch_core.clinvar.records import Submission, Variant
from vuswatch_producer.parallel import Batch, in_processes
from vuswatch_producer.readers.source import Parse

BATCHES_BEFORE_POOL = 12
"""A week's changes are done before a pool would have started."""
NULL = "None"
"""What COPY is told to read as null, so that a row needs no more than formatting."""
# One more column than a record has fields: its hash.
_VARIANT, _SUBMISSION = ("%s\t" * len(kind._fields) + "%s" for kind in (Variant, Submission))
SUBMISSION_COLUMNS = (*Submission._fields, "record")
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": "\ufffd"})


class Rows(NamedTuple):
    keys: list[int]
    """The number in each row's primary key."""
    text: bytes


class Rendered(NamedTuple):
    hashes: list[int]
    variation_ids: list[int]
    variants: Rows
    submissions: Rows


def _array(values: Sequence[object]) -> str:
    if not values:
        return "{}"
    return '{"' + '","'.join([str(value).replace("\\", "\\\\").replace('"', '\\"') for value in values]) + '"}'


def _line(template: str, row: tuple[object, ...]) -> str:
    line = template % row
    if line.count("\t") >= len(row) or "\\" in line or "\n" in line or "\r" in line or "\0" in line or NULL in row:
        return template % tuple("\\" + NULL if value == NULL else str(value).translate(_ESCAPES) for value in row)
    return line


def _variant_row(variant: Variant, digest: int) -> tuple[object, ...]:
    """In the order of the store's columns."""
    return (
        variant.variation_id,
        variant.name,
        variant.variant_type,
        variant.gene,
        _array(variant.genes),
        variant.consequence,
        variant.haploinsufficiency,
        variant.rsid,
        variant.grch38,
        variant.grch37,
        _array(variant.replaces),
        digest,
        variant.spanned_genes and _array(variant.spanned_genes),
        variant.allele_id,
        variant.clingen_id,
        variant.names,
        f"{{{orjson.dumps(variant.name_keys)[1:-1].decode()}}}",
    )


def _submission_row(submission: Submission, digest: int) -> tuple[object, ...]:
    """In the order of SUBMISSION_COLUMNS."""
    *plain, conditions, inheritance, pmids, gene, replaces, observations = submission
    as_json = observations and orjson.dumps(observations).decode()
    return (*plain, _array(conditions), inheritance, _array(pmids), gene, _array(replaces), as_json, digest)


def _render(parse: Parse, batch: Batch) -> Rendered:
    variation_ids, described, scvs, variants, submissions = [], [], [], [], []
    for digest, (variation_id, variant, submitted) in zip(batch.hashes, parse(batch.records), strict=True):
        variation_ids.append(variation_id)
        if variant:
            described.append(variation_id)
            variants.append(_line(_VARIANT, _variant_row(variant, digest)))
        for one in submitted:
            scvs.append(int(one.scv[3:]))
            submissions.append(_line(_SUBMISSION, _submission_row(one, digest)))
    texts = ("\n".join([*lines, ""]).encode() for lines in (variants, submissions))
    return Rendered(batch.hashes, variation_ids, *map(Rows, (described, scvs), texts))


def render(parse: Parse, batches: Iterator[Batch]) -> Iterator[Rendered]:
    for batch in islice(batches, BATCHES_BEFORE_POOL):
        yield _render(parse, batch)
    if (following := next(batches, None)) is not None:
        yield from in_processes(partial(_render, parse), chain([following], batches))
