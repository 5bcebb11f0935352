"""Reads the prioritization table: in full, a page at a time, or as a histogram.

What costs is fetching a row. If few rows pass the filters, they are all fetched and sorted. If many do, an index is
read in the order that was asked for, until the page is full.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from psycopg.pq import TransactionStatus

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.panels.gene_resolver import known_genes
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority.filters import DecisionState, Filters, Sort, View
from vuswatch_core.priority.row import QueueRow, queue_row
from vuswatch_core.priority.upgrade import ensure_outlooks
from vuswatch_core.ranking.rules import HIGH, REASONS, Direction
from vuswatch_core.store.sql import Connection, Row, one, queries, stream

_SQL = queries(__file__)
Item = TypeVar("Item")
FEW_ROWS = 3_000
"""If the planner expects fewer rows than this, they are counted and sorted. There can be three times as many."""
_BATCH = 5_000
_MOST_BY_INDEX = 100_000
"""For more rows than this, the whole table is sorted."""
_SAMPLE_ROWS = 50_000

# Within any order, ties go by score. Rows with no score follow, by outlook.
_BY_OUTLOOK: Row = {"sort": Sort.OUTLOOK}
_TIES: tuple[Row, Row] = ({"scored": True}, {"scored": False, **_BY_OUTLOOK})


@dataclass(frozen=True)
class Page(Generic[Item]):
    rows: Sequence[Item]
    more: bool
    total: int | None
    """None when there are too many to count at once."""


@contextmanager
def one_snapshot(connection: Connection) -> Iterator[None]:
    """Without it, a row that is ranked anew between two queries could be in neither."""
    ensure_outlooks(connection)
    outermost = connection.info.transaction_status is TransactionStatus.IDLE
    with connection.transaction(force_rollback=True):
        if outermost:
            connection.execute("set transaction isolation level repeatable read")
        yield


def _lowest_shown_as(score: float | None, threshold: float) -> float | None:
    """Pages round a score to two decimals, but never up to the threshold."""
    if not score or round(score, 2) != score:
        return score
    return max(score - 0.005, threshold if score >= threshold else 0)


def _parameters(connection: Connection, filters: Filters, view: View) -> Row:
    """The values of the `passing` query. A filter that is null is not applied."""
    genes = known_genes(connection, filters.gene)
    unassigned = view.assignee == "nobody"
    parameters: Row = {name: value or None for name, value in filters.model_dump().items()} | {
        "gene": genes,
        "points": filters.points,
        "panel": view.panel_id,
        "threshold": view.threshold,
        "state": view.state,
        "assignee": None if unassigned else view.assignee,
        "unassigned": unassigned,
        "flagged_from": filters.flagged_since,
        "every_reason": list(REASONS),
        "with_vote_or_reason": False,
        "with_decided": view.with_decided and view.state is DecisionState.ALL,
    }
    if view.scores_as_shown:
        parameters |= {
            name: _lowest_shown_as(getattr(filters, name) or None, view.threshold) for name in ("score", "pooled")
        }
    parameters |= dict.fromkeys(["watched_gene_sets", "watched_variants", "named_genes", "decided_variants", "limit"])
    parameters |= dict.fromkeys(["section", "scored", "changed_on", "flagged_on", "with_stars", "kept_variants"])
    parameters |= one(connection, _SQL["gene_sets"], parameters) | {"hidden_variants": []}
    if view.panel_id:
        parameters |= one(connection, _SQL["watched"], parameters)
    if parameters["assignee"] or view.state not in (DecisionState.OPEN, DecisionState.ALL):
        parameters |= one(connection, _SQL["decided"], parameters) | {"watched_gene_sets": None}
    return parameters | {"named_genes": genes or parameters["named_genes"]}


def _few_pass(connection: Connection, parameters: Row) -> bool:
    """By the planner's estimate, which reads no row."""
    if parameters["decided_variants"] is not None:
        return True
    plan = one(connection, f"explain (format json) {_SQL['passing']}", parameters | {"sort": None})["QUERY PLAN"]
    return bool(plan[0]["Plan"]["Plan Rows"] < FEW_ROWS)


def _ids(connection: Connection, query: str, parameters: Row) -> list[int]:
    return [row["variation_id"] for row in connection.execute(_SQL[query], parameters, prepare=False)]


def _unranked_ids(connection: Connection, filters: Filters, parameters: Row) -> list[int]:
    ids = [] if filters.asks_about_ranking else _ids(connection, "unranked", parameters)
    if not filters.status and not filters.stars:
        return ids
    statuses = {variation_id: _status_of_unranked(connection, variation_id) for variation_id in ids}
    return [
        variation_id
        for variation_id, found in statuses.items()
        if filters.status in (None, found["status"]) and found["stars"] >= (filters.stars or 0)
    ]


def _sections(connection: Connection, sort: Sort, threshold: float) -> list[Row]:
    """No one index gives most orders, so they are read in sections, each of which an index does give.

    A section is some values for the `passing` query. A later one is read only if the page is not full yet.
    """
    match sort:
        case Sort.PRIORITY:
            return [{"section": "two_high_labs"}, {"section": "one_high_lab"}, {"section": "not_high", **_BY_OUTLOOK}]
        case Sort.OUTLOOK:
            return [{}]
        case Sort.SCORE:
            return list(_TIES)
        case Sort.POOLED:
            return [{"section": "pooled"}, *({"section": "not_pooled", **ties} for ties in _TIES)]
        case Sort.POINTS:
            return [{"section": "with_points"}, *({"section": "no_points", **ties} for ties in _TIES)]
        case Sort.NEWEST | Sort.OLDEST if threshold != HIGH:
            dates = [day["release_date"] for day in connection.execute(_SQL["release_dates"])]
            by_score = ({"section": "high_score", "scored": True}, {"section": "low_or_no_score"})
            flagged = [
                {"flagged_on": day, "flagged_from": day, **part}
                for day in sorted(dates, reverse=sort is Sort.NEWEST)
                for part in by_score
            ]
            if flagged:
                # Most high scores date from the first release, so they are found soonest by reading down the scores.
                del flagged[-len(by_score) if sort is Sort.NEWEST else 0]["flagged_from"]
            not_flagged = [{"section": "not_flagged", **ties} for ties in _TIES]
            return [{"sort": Sort.SCORE, **section} for section in flagged + not_flagged]
        case Sort.NEWEST | Sort.OLDEST:
            return [{"section": "flagged"}, *({"section": "not_flagged", **ties} for ties in _TIES)]
        case Sort.CHANGED:
            days = connection.execute(_SQL["release_dates"])
            return [{"changed_on": day["release_date"], **ties} for day in days for ties in _TIES]
        case Sort.STARS:
            return [{"with_stars": stars, **ties} for stars in (4, 3, 2, 1, 0) for ties in _TIES]
        case Sort.GENE:
            return [{"section": "named_genes"}, {"section": "other_genes"}]


def _least_outlook(connection: Connection, parameters: Row) -> float | None:
    """An outlook that enough rows reach to fill the limit.

    Without it, a filter that passes only rows of `ranking` would have all of `candidate` searched for one more.
    """
    rows = connection.execute(_SQL["passing"], parameters | {"with_vote_or_reason": True}, prepare=False).fetchall()
    reached: float | None = rows[-1]["outlook"] if len(rows) == parameters["limit"] else None
    return reached or parameters["outlook"]


def _first_ids(connection: Connection, parameters: Row, wanted: int) -> list[int]:
    ids: list[int] = []
    for section in _sections(connection, parameters["sort"], parameters["threshold"]):
        if len(ids) < wanted:
            asked = parameters | section | {"limit": wanted - len(ids)}
            if asked["sort"] is Sort.OUTLOOK and asked["scored"] is None:
                asked["outlook"] = _least_outlook(connection, asked)
            ids += _ids(connection, "passing", asked)
    return ids


def _status_of_unranked(connection: Connection, variation_id: int) -> Row:
    submissions = connection.execute(_SQL["submissions"], [variation_id]).fetchall()
    labels = [row["label"] for row in submissions if row["status"] != "flagged"]
    return {
        **aggregate(map(Call.from_row, submissions))._asdict(),
        "calls": [labels.count(label) for label in (Label.PATHOGENIC, Label.UNCERTAIN, Label.BENIGN)],
        "why_unranked": "not ranked" if submissions else "withdrawn from ClinVar",
    }


def _rows(connection: Connection, ids: Sequence[int], parameters: Row, first_rank: int) -> Iterator[QueueRow]:
    details = connection.execute(_SQL["details"], parameters | {"chosen": ids}, prepare=False).fetchall()
    for rank, stored in enumerate(details, first_rank):
        if stored["status"] is None:
            stored |= _status_of_unranked(connection, stored["variation_id"])
        yield queue_row(stored, rank, parameters["threshold"])


def rows_of(connection: Connection, ids: Sequence[int], direction: Direction) -> list[QueueRow]:
    """A row for each of these variants, in their order, whether or not it is in the table."""
    return list(_rows(connection, ids, _parameters(connection, Filters(direction=direction), View()), 1))


def _top_ids(connection: Connection, filters: Filters, parameters: Row, wanted: int) -> tuple[list[int], bool]:
    """At least the first `wanted` ids, if there are so many, and whether they are all that pass."""
    few = _few_pass(connection, parameters)
    connection.execute(_SQL["planner_settings"], {"in_index_order": not few})
    ids = _ids(connection, "passing", parameters) if few else _first_ids(connection, parameters, wanted)
    if whole := few or len(ids) < wanted:
        ids += _unranked_ids(connection, filters, parameters)
    connection.execute(_SQL["planner_settings"], {"in_index_order": True})
    return ids, whole


def page(connection: Connection, filters: Filters, view: View, limit: int, offset: int = 0) -> Page[QueueRow]:
    end = offset + limit
    with one_snapshot(connection):
        parameters = _parameters(connection, filters, view)
        ids, whole = _top_ids(connection, filters, parameters, end + 1)
        rows = list(_rows(connection, ids[offset:end], parameters, offset + 1))
    return Page(rows=rows, more=len(ids) > end, total=len(ids) if whole else None)


def count_by_decision(connection: Connection, filters: Filters, view: View) -> dict[str, int]:
    """Of the variants that the panel decided on, how many pass the filters: by state, and as `returned`."""
    with one_snapshot(connection):
        parameters = _parameters(connection, filters, replace(view, state=DecisionState.ALL, with_decided=False))
        parameters |= one(connection, _SQL["decided"], parameters) | {"watched_gene_sets": None, "sort": None}
        connection.execute(_SQL["planner_settings"], {"in_index_order": False})
        ids = _ids(connection, "passing", parameters) + _unranked_ids(connection, filters, parameters)
        return one(connection, _SQL["count_by_decision"], parameters | {"chosen": ids})


def listed(
    connection: Connection, filters: Filters, view: View, limit: int | None = None
) -> Generator[QueueRow, None, None]:
    """Every row that passes, in order. `rank` counts the rows given."""
    with one_snapshot(connection):
        parameters = _parameters(connection, filters, view)
        if limit is not None and limit <= _MOST_BY_INDEX:
            ids, _ = _top_ids(connection, filters, parameters, limit)
        else:
            ids = [row["variation_id"] for row in stream(connection, _SQL["passing"], parameters | {"limit": limit})]
            ids += _unranked_ids(connection, filters, parameters)
        ids = ids[:limit]
        for start in range(0, len(ids), _BATCH):
            yield from _rows(connection, ids[start : start + _BATCH], parameters, start + 1)


def ranked(
    connection: Connection,
    direction: Direction = Direction.PATHOGENIC,
    *,
    genes: Sequence[str] = (),
    panel: Panel | None = None,
    sort: Sort = Sort.PRIORITY,
    min_points: int | None = None,
    limit: int | None = None,
) -> Generator[QueueRow, None, None]:
    """The table in order, or the part of it in `genes` and in a panel, at that panel's threshold."""
    view = View(panel_id=panel.id, threshold=panel.threshold) if panel else View()
    return listed(connection, Filters(direction=direction, gene=list(genes), sort=sort, points=min_points), view, limit)


def histogram(connection: Connection, filters: Filters, view: View, bins: int) -> tuple[list[int], bool]:
    """How many variants of the genes and panel score in each bin, and whether that is estimated from a sample."""
    genes_only = Filters(direction=filters.direction, gene=filters.gene)
    parameters = _parameters(connection, genes_only, View(panel_id=view.panel_id))
    stored = one(connection, _SQL["table_size"])["rows"]
    share = 1 if _few_pass(connection, parameters) else _SAMPLE_ROWS / max(stored, _SAMPLE_ROWS)
    counted = connection.execute(_SQL["histogram"], parameters | {"bins": bins, "percent": 100 * share}, prepare=False)
    found = {row["bin"]: row["variants"] for row in counted}
    return [round(found.get(place, 0) / share) for place in range(bins)], share < 1
