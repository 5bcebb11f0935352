"""Builds the query for a filtered, sorted part of the prioritization table.

What costs is fetching a row. A few thousand are best fetched and sorted. A million are best read in the order of an
index until the page is full. In between, the high ones are fetched first, and usually fill the page.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vuswatch_core.ranking.rules import HIGH, Direction
from vuswatch_core.review.terms import Lof, Sort, State
from vuswatch_core.store.filters import Filters, View
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
FEW_ROWS = 6_000
MANY_ROWS = 150_000
RARE_POOLED = 0.5

_BY_SCORE = "score desc nulls last, p.variation_id"
_ORDERS = {
    Sort.PRIORITY: "tier(standing, votes[2], {threshold}) desc, ",
    Sort.SCORE: "",
    Sort.POOLED: "{pooled} desc nulls last, ",
    Sort.NEWEST: "first_flagged desc nulls last, ",
    Sort.OLDEST: "first_flagged, ",
    Sort.CHANGED: "evidence_changed desc nulls last, ",
    Sort.STARS: "stars desc, ",
    # Variants that are named after a neighbour of the genes that were asked for come last.
    Sort.GENE: "(p.gene = any(%(named)s::text[])) is not true, p.gene, ",
}


class Run(NamedTuple):
    """A stretch of an order that indexes can give. A later one is read only if the page is not full yet."""

    condition: str
    order: str = _BY_SCORE
    gathered: bool = False
    """All its rows are fetched and sorted."""
    from_pooled: bool = False
    """Its rows are found among the pooled scores."""


_HIGH = "score >= {threshold}"
_ASKED = "p.gene = any(%(named)s::text[])"
_LOW_RUNS = (Run("score < {threshold}"), Run("score is null"))
_TIER_RUNS = (
    Run(_HIGH + " and votes[2] >= {threshold} and standing >= {threshold}"),
    Run(_HIGH + " and tier(standing, votes[2], {threshold}) = 1"),
    Run(_HIGH + " and overruled_by is not null and (standing >= {threshold}) is not true"),
)
_POOLED_RUNS = (
    Run("{pooled} is not null", "{pooled} desc, " + _BY_SCORE, from_pooled=True),
    Run("w.variation_id is null"),
)
_CONDITIONS = {
    "consequence": "consequence = %(consequence)s",
    "status": "status = %(status)s",
    "stars": "stars >= %(stars)s",
    "score": "score >= %(score)s::real",
    "pooled": "{pooled} >= %(pooled)s::real",
    "labs": "score >= {threshold} and votes[%(labs)s::integer] >= {threshold}",
    "flagged_since": "first_flagged >= %(flagged_since)s",
    "changed_since": "evidence_changed >= %(changed_since)s",
}


@dataclass(frozen=True)
class Query:
    source: str
    where: str
    parameters: Row
    size: float
    """About how many rows its genes have, before the other filters."""
    narrowed: bool
    """Whether there are other filters."""
    sort: Sort
    threshold: float
    pooled: str
    """The column of the pooled score in this direction."""

    def _filled(self, text: str) -> str:
        return text.replace("{threshold}", f"{float(self.threshold)}::real").replace("{pooled}", self.pooled)

    def matching(self, source: str | None = None) -> str:
        """The rows that pass, in no order."""
        return self._filled(_SQL["matching"].format(source=source or self.source, where=self.where))

    @property
    def few(self) -> bool:
        return self.size < FEW_ROWS

    def _runs(self) -> Sequence[Run]:
        order = _ORDERS[self.sort] + _BY_SCORE
        # Expert panels have ruled on some thousands of variants, and each run would fetch them all.
        if self.few or self.parameters["reason"] == "expert_call_old":
            return [Run("true", order, gathered=True)]
        if self.sort is Sort.POOLED:
            return _POOLED_RUNS
        if (self.parameters["pooled"] or 0) >= RARE_POOLED and self.size < MANY_ROWS:
            return [Run("true", order, from_pooled=True)]
        if self.sort is Sort.GENE:
            by_gene = f"p.gene, {_BY_SCORE}"
            others = Run(f"({_ASKED}) is not true", by_gene, gathered=True)
            return [Run("true", by_gene)] if self.parameters["named"] is None else [Run(_ASKED, by_gene), others]
        if self.sort in (Sort.PRIORITY, Sort.SCORE) and self.size < MANY_ROWS:
            return [Run(_HIGH, order, gathered=True), *_LOW_RUNS]
        if self.sort is Sort.PRIORITY and self.threshold != HIGH:
            return _TIER_RUNS + _LOW_RUNS
        return [Run("true", order)]

    def first(self, connection: Connection, wanted: int) -> list[int]:
        """The VariationIDs of the first rows. Its planner settings last until the transaction ends."""
        found: list[int] = []
        for run in self._runs():
            connection.execute(_SQL["planning"], ["off" if run.gathered else "on"])
            matching = _SQL["from_pooled"].format(where=self.where) if run.from_pooled else self.matching()
            rows = self._filled(f"{matching} and {run.condition} order by {run.order} limit %(limit)s")
            parameters = {**self.parameters, "limit": wanted - len(found)}
            listed = connection.execute(f"select variation_id from ({rows}) run", parameters, prepare=False)
            found += [row["variation_id"] for row in listed]
            if len(found) == wanted:
                break
        connection.execute(_SQL["planning"], ["on"])
        return found

    def rows(self, *, chosen: bool = False) -> str:
        """The rows in order and in full: all that pass, or those in the parameter `chosen`."""
        where = "direction = %(direction)s and p.variation_id = any(%(chosen)s::integer[])" if chosen else self.where
        listed = _SQL["matching"].format(source=self.source, where=where)
        return self._filled(_SQL["rows"].replace("{listed}", listed).replace("{order}", _ORDERS[self.sort] + _BY_SCORE))


def _conditions(filters: Filters) -> list[str]:
    found = [condition for name, condition in _CONDITIONS.items() if getattr(filters, name)]
    if filters.labs and filters.labs > 1:
        found.append("votes[2] >= {threshold}")
    if filters.lof:
        found.append("lof_doubt is null" if filters.lof is Lof.HIDE else "lof_doubt is not null")
    if filters.reason == "expert_call_old":
        found.append("expert_date is not null and %(reason)s = any(reasons)")
    elif filters.reason:
        found.append("stored_reasons @> array[%(reason)s::text]")
    return found


def _size(connection: Connection, parameters: Row) -> float:
    """The planner's estimate, which reads no row."""
    (plan,) = connection.execute(_SQL["size"], parameters, prepare=False).fetchall()
    return float(plan["QUERY PLAN"][0]["Plan"]["Plan Rows"])


def _in_genes(parameter: str) -> str:
    return _SQL["in_genes"].format(f"%({parameter})s::text[]")


def build(connection: Connection, filters: Filters, view: View) -> Query:
    assignee = None if view.assignee == "nobody" else view.assignee
    parameters = {**filters.model_dump(), "panel": view.panel_id, "state": view.state, "assignee": assignee}
    parameters |= one(connection, _SQL["watched"], parameters)
    genes, variants = parameters["watched_genes"], parameters["watched_variants"]
    decided = view.state not in (State.OPEN, State.ALL) or assignee is not None
    parameters["named"] = filters.gene or (parameters["symbols"] if view.panel_id else None)
    size = 0 if decided else _size(connection, parameters)
    if filters.gene and view.panel_id and not set(filters.gene) & set(genes):
        size = 0  # Few of these genes' rows, if any, are in the panel.
    where = ["direction = %(direction)s", *(conditions := _conditions(filters))]
    if filters.gene:
        where.append(_in_genes("gene"))
    if view.panel_id and not decided:
        either = [_in_genes("watched_genes")] if genes else []
        either += ["p.variation_id = any(%(watched_variants)s::integer[])"] if variants else []
        where.append(f"({' or '.join(either) or 'false'})")
        where += [_SQL["undecided"]] if view.state is State.OPEN else []
    if view.assignee == "nobody":
        where.append(_SQL["unassigned"])
    pooled = "pooled_score" if filters.direction is Direction.PATHOGENIC else "pooled_benign"
    source = _SQL["decided"] if decided else "priority"
    return Query(
        source, " and ".join(where), parameters, size, bool(conditions), filters.sort, view.threshold, f"w.{pooled}"
    )
