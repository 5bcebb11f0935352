"""Keeps the `pooled` table in step with the ranking."""

from collections.abc import Sequence

from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)


def reset(connection: Connection, model_id: int, variants: Selection, due: Sequence[int]) -> None:
    """Drop the pooled scores of the variants just ranked, and leave an empty row for those that are `due` one."""
    connection.execute(_SQL["clear"].format(variants=variants.query), {**variants.parameters, "model": model_id})
    if due:
        connection.execute(_SQL["expect"], [model_id, list(due)])
