"""The old release's candidates, with what each ranker knew of them, and what they became."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.evidence.matrix import cited_in
from vuswatch_core.ranking.lof import truncating
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.store.sql import Connection, Row, queries, stream

_SQL = queries(__file__)
_SILENT = ("synonymous variant", "intron variant")
UNLISTED = -2.0
NO_VOTE = -1.0

RANKERS = {
    Direction.PATHOGENIC: ("vuswatch", "score", "pooled", "truncating", "any P/LP call", "PMIDs"),
    Direction.BENIGN: ("vuswatch", "score", "pooled", "synonymous or intronic", "any B/LB call", "PMIDs"),
}


@dataclass(frozen=True, slots=True)
class Candidate:
    variation_id: int
    status: str
    consequence: str
    keys: Mapping[Direction, tuple[float, ...]]
    """One for each of `RANKERS`. The highest goes first."""


def _variants(connection: Connection, query: str) -> Iterator[tuple[list[Row], list[Call]]]:
    for _, group in groupby(stream(connection, query), lambda row: row["variation_id"]):
        rows = list(group)
        yield rows, [Call(*(row.get(field) for field in Call._fields)) for row in rows]  # type: ignore[arg-type]


def _consequence(variant: Row) -> str:
    name = variant["name"] or ""
    if truncating(variant["consequence"], name):
        return "truncating"
    if variant["consequence"] in _SILENT or name.endswith("=)"):
        return "synonymous or intronic"
    return "missense" if variant["consequence"] == "missense variant" else "other or unknown"


def _our_keys(variant: Row, direction: Direction) -> tuple[float, float, float]:
    """What the first three of `RANKERS` sort by. A score is at most 1, so a higher tier always comes first."""
    if not (listed := (variant["listed"] or {}).get(direction)):
        return UNLISTED, UNLISTED, UNLISTED
    score = NO_VOTE if listed["score"] is None else listed["score"]
    pooled = variant["pooled_score" if direction is Direction.PATHOGENIC else "pooled_benign"]
    return 2 * listed["tier"] + score, score, score if pooled is None else pooled


def candidates(connection: Connection) -> list[Candidate]:
    found = []
    for rows, calls in _variants(connection, _SQL["candidates"]):
        if not (overall := aggregate(calls)).candidate:
            continue
        variant, consequence = rows[0], _consequence(rows[0])
        labels = {call.label for call in calls if call.counts}
        pmids = len({pmid for row in rows for pmid in (*row["pmids"], *cited_in(row["summary"] or ""))})
        rules = {
            Direction.PATHOGENIC: (consequence == "truncating", Label.PATHOGENIC in labels, pmids),
            Direction.BENIGN: (consequence == "synonymous or intronic", Label.BENIGN in labels, pmids),
        }
        keys = {direction: (*_our_keys(variant, direction), *rules[direction]) for direction in Direction}
        found.append(
            Candidate(variation_id=variant["variation_id"], status=overall.status, consequence=consequence, keys=keys)
        )
    return found


def score_only_candidates(connection: Connection) -> None:
    connection.execute(_SQL["drop_non_candidates"])


def later_statuses(connection: Connection, cohort: list[Candidate]) -> list[str]:
    """Each candidate's status now. A merged variant has that of the one that it was merged into."""
    statuses = {
        rows[0]["variation_id"]: aggregate(calls).status for rows, calls in _variants(connection, _SQL["calls"])
    }
    merged_into = {row["former"]: row["variation_id"] for row in connection.execute(_SQL["merges"])}
    return [statuses.get(c.variation_id) or statuses.get(merged_into.get(c.variation_id), "withdrawn") for c in cohort]
