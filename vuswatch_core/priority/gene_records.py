"""Each gene's variants as one packed array, from which outlooks are computed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from psycopg.rows import tuple_row

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.effects import Effect
from vuswatch_core.clinvar.vocabulary import Kind, Label
from vuswatch_core.ranking.alleles import set_alleles
from vuswatch_core.ranking.sites import (
    MOST_CALLS,
    NO_GENE,
    SITE,
    STATUS_CODES,
    Sites,
    Status,
    has_effect,
    residue_number,
)
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)
_BATCH = 2_000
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
def _standing(calls_text: str) -> bytes:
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
    counts = (min(labels.count(label), MOST_CALLS) for label in Label)
    return bytes((STATUS_CODES.get(overall.status, Status.OTHER), overall.stars, *counts))


def _described(connection: Connection, variants: Selection, numbers: GeneNumbers) -> Iterator[Sites]:
    with connection.cursor("describe", row_factory=tuple_row, binary=True) as cursor:
        cursor.execute(_SQL["describe"].format(variants=variants.query), variants.parameters)
        while rows := cursor.fetchmany(_BATCH):
            ids, changed_in, genes, calls, names, consequences, places, on_grch37 = zip(*rows, strict=True)
            sites = np.zeros(len(rows), RECORD)
            sites["variation_id"], sites["changed_in"] = ids, changed_in
            sites["gene"] = list(map(numbers.__getitem__, genes))
            standings = np.frombuffer(b"".join(map(_standing, calls)), np.uint8).reshape(len(rows), -1)
            sites["status"], sites["stars"], sites["calls"] = standings[:, 0], standings[:, 1], standings[:, 2:]
            set_alleles(sites, names=names, consequences=consequences, places=places, on_grch37=on_grch37)
            yield sites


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
        sites = np.frombuffer(bytearray(isal_zlib.decompress(row["sites"])), RECORD)
        sites["gene"] = numbers[row["gene"]]
        records[row["gene"]] = GeneRecord(sites=sites, loss_established=row["loss_established"])
    return records


def along_protein(connection: Connection, gene: str | None) -> dict[str, list[int]]:
    """The residues of the gene's classified variants that change the protein, by their kind."""
    sites = joined(record.sites for record in read(connection, [gene] if gene else [], GeneNumbers()).values())
    sites = sites[sites["residue"] != 0]
    pathogenic, truncating = sites["status"] == Status.PATHOGENIC, has_effect(sites, Effect.TRUNCATING)
    kinds = {
        "P/LP missense or in-frame": pathogenic & ~truncating,
        "P/LP truncating": pathogenic & truncating,
        "B/LB": sites["status"] == Status.BENIGN,
    }
    return {kind: residue_number(sites[members]).tolist() for kind, members in kinds.items()}


def write(connection: Connection, records: dict[str, GeneRecord]) -> None:
    connection.execute(_SQL["delete"], [list(records)])
    with connection.cursor().copy(_SQL["write"]) as copy:
        copy.set_types(["text", "bool", "bytea"])
        for gene, record in records.items():
            if len(record.sites):
                copy.write_row((gene, record.loss_established, isal_zlib.compress(record.sites.tobytes(), 0)))


def copy_integers(connection: Connection, statement: str, columns: list[NDArray[np.integer | np.bool_]]) -> None:
    """Feed a binary COPY into integer columns. Going through Python row by row would take ten times as long."""
    rows = np.empty(len(columns[0]), [("width", ">i2"), ("cells", [("size", ">i4"), ("value", ">i4")], len(columns))])
    rows["width"], rows["cells"]["size"], rows["cells"]["value"] = len(columns), 4, np.column_stack(columns)
    with connection.cursor().copy(statement) as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff")
