"""The old release's candidates, with what each ranker knew of them, and what they became."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import tuple_row

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, Effect
from vuswatch_core.priority import gene_records
from vuswatch_core.ranking.features import features
from vuswatch_core.ranking.neighbours import Neighbours
from vuswatch_core.ranking.outlook_model import LADDER, Floats, OutlookModel
from vuswatch_core.ranking.outlook_reasons import GENE
from vuswatch_core.ranking.rules import HIGH, Direction
from vuswatch_core.ranking.sites import Mask, Sites, has_effect, in_order, is_candidate, is_conflicting
from vuswatch_core.store.sql import Connection, queries, stream
from vuswatch_core.text.citations import cited_in
from vuswatch_study.training.split import position

_SQL = queries(__file__)
HELD_OUT_SHARE = 0.25
WITHDRAWN = 255
"""In place of a `Status`."""
SILENT = (Effect.SYNONYMOUS, Effect.INTRONIC)
_NONE = -1.0
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """Every array has an entry for each site."""

    old_release: date
    new_release: date
    sites: Sites
    """All the old release's variants, `in_order`."""
    genes: dict[str, int]
    members: Mask
    """The candidates that are measured."""
    rankers: dict[Direction, dict[str, Floats]]
    """What each sorts by. The highest goes first."""
    votes: dict[Direction, Floats]
    """The highest vote that stands, or NaN."""
    points: Floats
    """NaN where there are none."""
    later: NDArray[np.uint8]
    """A `Status`, or WITHDRAWN."""

    @property
    def years(self) -> float:
        return (self.new_release - self.old_release).days / 365.25

    def held_out(self) -> Mask:
        """A quarter of the genes, the same in every release. An outlook that is being tested is not fitted on them."""
        numbers = [number for gene, number in self.genes.items() if position(gene.upper()) < HELD_OUT_SHARE]
        return np.isin(self.sites["gene"], numbers)

    def with_ranker(self, name: str, model: OutlookModel) -> Self:
        """Add the outlooks that another model would have given."""
        neighbours = Neighbours(self.sites, self.members)
        values, rankers = features(neighbours), {}
        for direction in Direction:
            bases = LADDER[model.rungs(direction, values, neighbours.own)].tolist()
            signals = (_or_none(signal[self.members]) for signal in (self.votes[direction], self.points))
            keys = np.full(len(self.sites), _NONE)
            keys[self.members] = [
                model.with_summaries(direction, base, conflicting=conflicting, vote=vote, points=points)
                for base, conflicting, vote, points in zip(
                    bases, is_conflicting(neighbours.own).tolist(), *signals, strict=True
                )
            ]
            rankers[direction] = self.rankers[direction] | {name: keys}
        return replace(self, rankers=rankers)


def _or_none(values: Floats) -> list[float | None]:
    return list(np.where(np.isnan(values), np.array(None), values))


def _all_sites(connection: Connection) -> tuple[Sites, dict[str, int]]:
    numbers = gene_records.GeneNumbers()
    records = gene_records.read(connection, None, numbers)
    return in_order(gene_records.joined(record.sites for record in records.values())), dict(numbers)


def _places(sites: Sites, variation_ids: NDArray[np.int64]) -> NDArray[np.intp]:
    """Where each is among the sites, or -1."""
    order = np.argsort(sites["variation_id"])
    places = order.take(np.searchsorted(sites["variation_id"], variation_ids, sorter=order), mode="clip")
    return np.where(sites["variation_id"][places] == variation_ids, places, -1)


def _table(connection: Connection, sites: Sites, direction: Direction) -> Floats:
    """The columns of the `table` query, for each site. They are NaN for one that it doesn't list."""
    with connection.transaction(), connection.cursor("table", row_factory=tuple_row) as cursor:
        cursor.execute(_SQL["table"], {"direction": direction, "threshold": HIGH})
        batches = [np.array(rows, float) for rows in iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), [])]
        columns = np.full((len(cursor.description or ()) - 1, len(sites)), np.nan)
    for rows in batches:
        columns[:, _places(sites, rows[:, 0].astype(np.int64))] = rows[:, 1:].T
    return columns


def _papers(connection: Connection, sites: Sites) -> Floats:
    cited: defaultdict[int, set[str]] = defaultdict(set)
    for row in stream(connection, _SQL["citing"]):
        cited[row["variation_id"]].update(row["pmids"], cited_in(row["summary"] or ""))
    counts = np.zeros(len(sites))
    counts[_places(sites, np.fromiter(cited, np.int64))] = [len(pmids) for pmids in cited.values()]
    return counts


def _simple_rules(sites: Sites) -> dict[Direction, dict[str, Mask]]:
    neighbours = Neighbours(sites, np.ones(len(sites), bool))
    truncating, missense = has_effect(sites, *LOSS_OF_FUNCTION), has_effect(sites, Effect.MISSENSE)
    return {
        Direction.PATHOGENIC: {
            "truncating": truncating,
            "truncating, as 10 P/LP are": truncating & (neighbours.count("P/LP truncating", GENE) >= 10),
            "P/LP missense nearby": missense & (neighbours.count("P/LP missense", 2) > 0),
            "any P/LP call": sites["calls"][:, 0] > 0,
        },
        Direction.BENIGN: {
            "synonymous or intronic": has_effect(sites, *SILENT),
            "any B/LB call": sites["calls"][:, 2] > 0,
        },
    }


def read(connection: Connection, old_release: date, new_release: date) -> Cohort:
    """From a store that holds the old release. `with_outcomes` completes it."""
    sites, genes = _all_sites(connection)
    rules, papers = _simple_rules(sites), _papers(connection, sites)
    rankers, votes = {}, {}
    for direction in Direction:
        tier, score, votes[direction], pooled, outlook, points = _table(connection, sites, direction)
        ours = {
            # A score is at most 1, so a higher tier always comes first.
            "vuswatch": np.where(tier > 0, 2 * tier + score, outlook),
            "outlook": outlook,
            "score": score,
            "pooled": np.where(np.isnan(pooled), score, pooled),
        }
        rankers[direction] = {
            **{name: np.nan_to_num(keys, nan=_NONE) for name, keys in ours.items()},
            **{name: passes.astype(float) for name, passes in rules[direction].items()},
            "PMIDs": papers,
            "random": np.zeros(len(sites)),
        }
    return Cohort(
        old_release=old_release,
        new_release=new_release,
        sites=sites,
        genes=genes,
        members=is_candidate(sites) & ~np.isnan(outlook),
        rankers=rankers,
        votes=votes,
        points=points,
        later=np.full(len(sites), WITHDRAWN, np.uint8),
    )


def score_only_candidates(connection: Connection) -> None:
    connection.execute(_SQL["drop_non_candidates"])


def with_outcomes(connection: Connection, cohort: Cohort) -> Cohort:
    """From a store that holds the later release. A merged variant has the status of the one that it was merged into."""
    now, _ = _all_sites(connection)
    ids = cohort.sites["variation_id"].astype(np.int64)
    merged_into = {row["former"]: row["variation_id"] for row in connection.execute(_SQL["merges"])}
    gone = _places(now, ids) < 0
    ids[gone] = [merged_into.get(variation_id, variation_id) for variation_id in ids[gone].tolist()]
    places = _places(now, ids)
    return replace(cohort, later=np.where(places < 0, WITHDRAWN, now["status"][places]).astype(np.uint8))
