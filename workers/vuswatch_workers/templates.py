"""Groups a lab's near-duplicate summaries of a gene. A group marks template text; it never lends a score."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vuswatch_core.store.sql import Connection, Row, queries
from vuswatch_core.text.templates import bands, signatures, similar

_SQL = queries(__file__)


@dataclass(frozen=True)
class Sketch:
    scv: str
    lab_and_gene: str
    signature: bytes
    bands: list[int]


def sketch(items: Sequence[Row]) -> list[Sketch]:
    found = signatures([item["summary"] for item in items]) if items else []
    return [
        Sketch(
            scv=item["scv"],
            lab_and_gene=item["lab_and_gene"],
            signature=signature,
            bands=bands(signature, item["lab_and_gene"]),
        )
        for item, signature in zip(items, found, strict=True)
    ]


def group(connection: Connection, sketches: Sequence[Sketch]) -> dict[str, int]:
    """Each SCV's group: the first whose founding summary is like it, or a new one. Call it in a transaction."""
    connection.execute(_SQL["lock_labs_and_genes"], [[item.lab_and_gene for item in sketches]])
    index: defaultdict[int, list[tuple[int, bytes]]] = defaultdict(list)
    for row in connection.execute(_SQL["candidates"], [[b for s in sketches for b in s.bands]], binary=True):
        index[row["band"]].append((row["id"], row["signature"]))
    unused_ids = (row["id"] for row in connection.execute(_SQL["reserve_ids"], [len(sketches)]))
    founders: dict[int, Sketch] = {}
    groups = {}
    for item in sketches:
        candidates = sorted({candidate for band in item.bands for candidate in index[band]})
        found = next((group_id for group_id, signature in candidates if similar(signature, item.signature)), None)
        if found is None:
            found = next(unused_ids)
            founders[found] = item
            for band in item.bands:
                index[band].append((found, item.signature))
        groups[item.scv] = found
    with connection.cursor().copy("copy template from stdin") as copy:
        for group_id, item in founders.items():
            copy.write_row((group_id, item.signature))
    with connection.cursor().copy("copy template_band from stdin") as copy:
        for group_id, item in founders.items():
            for band in set(item.bands):
                copy.write_row((band, group_id))
    return groups
