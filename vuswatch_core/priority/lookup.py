"""Looks up many names at once: what each stands for, and where that variant stands."""

from collections.abc import Sequence

from vuswatch_core.panels import entries
from vuswatch_core.panels.resolver import resolve
from vuswatch_core.priority import listing
from vuswatch_core.priority.row import TABLE_COLUMNS
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.store.sql import Connection, Row

MAX_NAMES = 1_000
_COLUMNS = tuple(column for column in TABLE_COLUMNS if column != "rank")


def look_up(connection: Connection, names: Sequence[str], direction: Direction, build: str | None = None) -> list[Row]:
    """One result for each name, in their order. `build` is that of the positions that name none."""
    texts = [entries.on_build(entries.variant(name), build).text for name in names] if build else names
    with listing.one_snapshot(connection):
        resolutions = resolve(connection, texts)
        matched = list({found.variation_id for found in resolutions if found.variation_id})
        rows = listing.rows_of(connection, matched, direction)
    variants = {row["variation_id"]: {key: value for key, value in row.items() if key in _COLUMNS} for row in rows}
    return [
        {
            "name": name,
            "outcome": found.outcome,
            "note": found.note,
            "variation_id": found.variation_id,
            "candidates": found.candidates,
            "variant": variants.get(found.variation_id or 0),
        }
        for name, found in zip(names, resolutions, strict=True)
    ]
