"""Reads the prioritization table: in full, a page at a time, or as a histogram."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from psycopg.errors import QueryCanceled
from psycopg.pq import TransactionStatus

from vuswatch_core.panels.panel import Panel
from vuswatch_core.ranking.rules import REASONS, Direction
from vuswatch_core.store.filters import Filters, View
from vuswatch_core.store.sql import Connection, Row, one, queries, stream
from vuswatch_core.store.table_query import Query, build

_SQL = queries(__file__)
COLUMNS = (
    *("rank", "variation_id", "gene", "name", "score", "labs_high", "reasons", "status", "stars", "consequence"),
    *("pooled_score", "lof_doubt", "set_by", "set_by_submitter", "ratio", "grch38", "grch37", "release_date", "model"),
)
PAGE_ROWS = 50_000
"""Up to this many are read as one page. More are streamed from a sort of all that pass."""
SAMPLE_ROWS = 50_000
COUNTABLE_ROWS = 20_000
COUNT_MILLISECONDS = 30


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    more: bool
    total: int | None
    """None when there are too many to count at once."""


def reasons(row: Row, threshold: float) -> list[str]:
    """A `priority` row's rule reasons in words, and why it dropped to the rest, if it did."""
    worded = [REASONS[code] for code in row["reasons"]]
    if (row["score"] or 0) >= threshold > (row["standing"] or 0):
        worded.append(f"its high votes are older than the call in {row['overruled_by']}")
    return worded


def _worded(row: Row, rank: int, view: View) -> Row:
    worded = reasons(row, view.threshold)
    only_together = (row["score"] or 0) < view.threshold <= (row["pooled_score"] or 0)
    if row["direction"] == Direction.PATHOGENIC and row["pooled_reason"] and only_together:
        worded.append(f"pooled: {row['pooled_reason']}")
    return {**row, "rank": rank, "reasons": worded}


def listed(
    connection: Connection, filters: Filters, view: View, limit: int | None = None
) -> Generator[Row, None, None]:
    """Every row that passes, in order. `rank` counts the rows given."""
    if limit is not None and limit <= PAGE_ROWS:
        yield from page(connection, filters, view, limit, counted=False).rows
        return
    query = build(connection, filters, view)
    with closing(stream(connection, query.rows(), query.parameters)) as rows:
        for rank, row in enumerate(islice(rows, limit), 1):
            yield _worded(row, rank, view)


def ranked(
    connection: Connection,
    direction: Direction = Direction.PATHOGENIC,
    *,
    genes: Sequence[str] = (),
    panel: Panel | None = None,
    limit: int | None = None,
) -> Generator[Row, None, None]:
    """The table in order, or the part of it in `genes` and in a panel, at that panel's threshold."""
    view = View(panel.id, panel.threshold) if panel else View()
    return listed(connection, Filters(direction=direction, gene=list(genes)), view, limit)


def page(
    connection: Connection, filters: Filters, view: View, limit: int, offset: int = 0, *, counted: bool = True
) -> Page:
    alone = connection.info.transaction_status is TransactionStatus.IDLE
    with connection.transaction(force_rollback=True):
        if alone:
            # Otherwise a row that is ranked anew between two of the queries could be in neither.
            connection.execute("set transaction isolation level repeatable read")
        query = build(connection, filters, view)
        ids = query.first(connection, offset + limit + 1)
        chosen = {**query.parameters, "chosen": ids[offset : offset + limit]}
        found = connection.execute(query.rows(chosen=True), chosen, prepare=False).fetchall()
        more = len(ids) > offset + limit
        total = len(ids) if not more else _count(connection, query) if counted else None
    return Page([_worded(row, rank, view) for rank, row in enumerate(found, offset + 1)], more, total)


def _count(connection: Connection, query: Query) -> int | None:
    if query.size > COUNTABLE_ROWS and not query.narrowed:
        return None
    counting = f"select count(*) from ({query.matching()}) p"
    try:
        with connection.transaction(force_rollback=True):
            if not query.few:
                connection.execute(f"set local statement_timeout = {COUNT_MILLISECONDS}")
            return int(connection.execute(counting, query.parameters, prepare=False).fetchall()[0]["count"])
    except QueryCanceled:
        return None


def histogram(connection: Connection, filters: Filters, view: View, bins: int) -> tuple[list[int], bool]:
    """How many variants of the genes and panel score in each bin, and whether that is estimated from a sample."""
    query = build(connection, Filters(direction=filters.direction, gene=filters.gene), View(view.panel_id))
    stored = one(connection, "select reltuples from pg_class where oid = 'ranking'::regclass")["reltuples"]
    share = 1 if query.size < COUNTABLE_ROWS / 2 else SAMPLE_ROWS / max(stored, SAMPLE_ROWS)
    counting = _SQL["histogram"].format(matching=query.matching(_SQL["sample"] if share < 1 else None))
    parameters = {**query.parameters, "bins": bins, "percent": 100 * share}
    found = {row["bin"]: row["variants"] for row in connection.execute(counting, parameters, prepare=False)}
    return [round(found.get(place, 0) / share) for place in range(bins)], share < 1
