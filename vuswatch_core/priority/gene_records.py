"""Each gene's variants as one packed array, from which outlooks are computed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import Kind, Label
from vuswatch_core.ranking.sites import MOST_CALLS, NO_GENE, SITE, STATUS_CODES, Sites, Status, allele_of
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)
_BATCH = 50_000
RECORD = np.dtype(
    [
        *SITE.descr,
        ("changed_in", "<i4"),  # the last release that added or changed one of its submissions
        # What its row in `candidate` was last given, for each direction.
        ("rungs", "u1", 2),
        ("reasons", "<i2", 2),
    ]
)
"""A change here needs a migration that empties `gene_record` and `outlook_model.computed_with`."""


class GeneNumbers(dict[str, int]):
    """Gives each symbol a number, for the `gene` field of the arrays that are worked on together."""

    def __init__(self) -> None:
        super().__init__({"": NO_GENE})

    def __missing__(self, symbol: str) -> int:
        self[symbol] = len(self) - 1
        return self[symbol]


@dataclass(frozen=True)
class GeneRecord:
    sites: Sites
    loss_established: bool


def joined(parts: Iterable[Sites]) -> Sites:
    # Copying bytes is several times as fast as np.concatenate, which goes field by field.
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), RECORD)


@lru_cache(maxsize=1 << 16)
def _standing(calls_text: str) -> tuple[Status, int, tuple[int, ...]]:
    """The status, stars and numbers of calls, from the `label,stars,lab` of each call that counts."""
    calls = [
        Call(
            scv="",
            submitter=lab,
            org_id=None,
            kind=Kind.GERMLINE,
            term=label or "other",
            label=label or None,
            review_status="",
            stars=int(stars),
            last_evaluated=None,
        )
        for label, stars, lab in (call.split(",") for call in calls_text.split())
    ]
    overall, labels = aggregate(calls), [call.label for call in calls]
    counts = tuple(min(labels.count(label), MOST_CALLS) for label in Label)
    return STATUS_CODES.get(overall.status, Status.OTHER), overall.stars, counts


def _described(connection: Connection, variants: Selection, numbers: GeneNumbers) -> Iterator[Sites]:
    rows = []
    query = _SQL["describe"].format(variants=variants.query)
    with connection.cursor().copy(query, variants.parameters) as copy:
        copy.set_types(["int4", "int4", *["text"] * 6])
        for variation_id, changed_in, gene, calls, name, consequence, grch38, grch37 in copy.rows():
            allele = allele_of(name, consequence, grch38, grch37)
            rows.append((numbers[gene], variation_id, *allele, *_standing(calls), changed_in, 0, 0))
            if len(rows) == _BATCH:
                yield np.array(rows, RECORD)
                rows.clear()
    yield np.array(rows, RECORD)


def describe(connection: Connection, variants: Selection, numbers: GeneNumbers) -> Sites:
    """These variants as they are now, by gene. One with no submission is left out."""
    sites = joined(_described(connection, variants, numbers))
    return sites.take(np.argsort(sites["gene"], kind="stable"))


def genes_of(connection: Connection, variants: Selection) -> list[str]:
    return [
        row["gene"] for row in connection.execute(_SQL["genes_of"].format(variants=variants.query), variants.parameters)
    ]


def read(connection: Connection, genes: list[str] | None, numbers: GeneNumbers) -> dict[str, GeneRecord]:
    """The records of these genes, or with None of all."""
    records = {}
    for row in connection.execute(_SQL["read"], {"genes": genes}, binary=True):
        sites = np.frombuffer(bytearray(row["sites"]), RECORD)
        sites["gene"] = numbers[row["gene"]]
        records[row["gene"]] = GeneRecord(sites=sites, loss_established=row["loss_established"])
    return records


def write(connection: Connection, records: dict[str, GeneRecord]) -> None:
    connection.execute(_SQL["delete"], [list(records)])
    with connection.cursor().copy(_SQL["write"]) as copy:
        copy.set_types(["text", "bool", "bytea"])
        for gene, record in records.items():
            if len(record.sites):
                copy.write_row((gene, record.loss_established, record.sites.tobytes()))


def copy_integers(connection: Connection, statement: str, columns: list[NDArray[np.integer | np.bool_]]) -> None:
    """Feed a binary COPY into integer columns. Going through Python row by row would take ten times as long."""
    rows = np.empty(len(columns[0]), [("width", ">i2"), ("cells", [("size", ">i4"), ("value", ">i4")], len(columns))])
    rows["width"], rows["cells"]["size"], rows["cells"]["value"] = len(columns), 4, np.column_stack(columns)
    with connection.cursor().copy(statement) as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff")
