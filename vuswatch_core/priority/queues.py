"""The top of each queue, and when the jobs that follow it should run."""

from itertools import zip_longest

from vuswatch_core.panels.panel import from_row
from vuswatch_core.priority import listing
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)


def tops(connection: Connection, size: int, *, opted_in: bool = False) -> list[int]:
    """The first variants of the whole table and of each panel, or only of the panels that opted in to literature.

    Every queue's first comes before any queue's second.
    """
    panels = [*map(from_row, connection.execute(_SQL["panels"], [opted_in])), *([] if opted_in else [None])]
    queues = [list(listing.ranked(connection, panel=panel, limit=size)) for panel in panels]
    return list(dict.fromkeys(row["variation_id"] for rows in zip_longest(*queues) for row in rows if row))


def start_round(connection: Connection, kind: str, repeat_seconds: float | None = None) -> bool:
    """True, for one caller, if scoring is done and the queues may have moved. Enqueue in the same transaction."""
    return connection.execute(_SQL["start_round"], {"kind": kind, "repeat": repeat_seconds}).rowcount == 1


def end_round(connection: Connection, kind: str, *, again: bool, pause_seconds: float) -> None:
    connection.execute(_SQL["end_round"], {"kind": kind, "again": again, "pause": pause_seconds})
