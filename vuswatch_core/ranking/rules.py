"""Votes and rule reasons."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from vuswatch_core.clinvar.calls import Call, aggregate, latest_by_lab
from vuswatch_core.clinvar.vocabulary import VUS_HIGH, VUS_LOW, Label
from vuswatch_core.text.acmg import LIKELY_PATHOGENIC_POINTS

HIGH = 0.8
NEARLY_LIKELY_PATHOGENIC = LIKELY_PATHOGENIC_POINTS - 1

REASONS = {
    "pathogenic_call": "a P/LP call",
    "vus_high_call": "a VUS-high call",
    "five_points": "five or more ACMG points",
    "suspected_pathogenic": "a lab suspects that it is pathogenic",
    "benign_call": "a B/LB call",
    "vus_low_call": "a VUS-low call",
    "expert_contradicted": "a newer lab call contradicts the expert panel",
    "expert_call_old": "the expert panel's call is over two years old",
}


class Direction(StrEnum):
    PATHOGENIC = "pathogenic"
    BENIGN = "benign"


@dataclass(frozen=True)
class _Side:
    label: Label
    opposite: Label
    likely: str
    leaning: str
    call_reason: str
    leaning_reason: str


_SIDES = {
    Direction.PATHOGENIC: _Side(
        Label.PATHOGENIC, Label.BENIGN, "likely pathogenic", VUS_HIGH, "pathogenic_call", "vus_high_call"
    ),
    Direction.BENIGN: _Side(Label.BENIGN, Label.PATHOGENIC, "likely benign", VUS_LOW, "benign_call", "vus_low_call"),
}


class Ranking(NamedTuple):
    """A row of the `ranking` table, which explains the fields. Nothing in it depends on a threshold or on today."""

    direction: Direction
    status: str
    stars: int
    calls: list[int]
    score: float | None
    votes: list[float]
    voters: list[str]
    standing: float | None
    overruled_by: str | None
    ratio: float | None
    reasons: list[str]
    expert_date: date | None
    points: int | None
    points_towards: int | None


def voters(calls: Sequence[Call]) -> list[Call]:
    """The latest scored VUS summary of each lab whose latest call is VUS. An expert panel has just weighed its own."""
    undecided = {call.lab for call in latest_by_lab(calls) if call.label == Label.UNCERTAIN and not call.expert}
    scored = (call for call in calls if call.label == Label.UNCERTAIN and call.p_pathogenic is not None)
    return list(latest_by_lab(call for call in scored if call.lab in undecided and not call.expert))


def _overruling(calls: Sequence[Call], side: _Side) -> Call | None:
    """The newest call that makes older votes moot."""
    if any(call.label == side.label for call in calls):
        return None
    against = (
        call
        for call in calls
        if call.last_evaluated
        and ((call.label == side.opposite and call.stars) or (call.label == Label.UNCERTAIN and call.expert))
    )
    return max(against, key=lambda call: call.recency, default=None)


def _contradicted(calls: Sequence[Call], expert: Call, side: _Side) -> bool:
    """A lab has since moved from the panel's call. The pathogenic table lists every move: any can be urgent."""
    newer = {call.label for call in latest_by_lab(calls) if not call.expert and call.day > expert.day} - {expert.label}
    if side.label == Label.PATHOGENIC:
        return bool(newer)
    return Label.BENIGN in newer or (bool(newer) and expert.label == Label.PATHOGENIC)


def _reasons(calls: Sequence[Call], expert: Call | None, side: _Side, *, candidate: bool) -> list[str]:
    reasons = []
    if candidate and any(call.label == side.label for call in calls):
        reasons.append(side.call_reason)
    if candidate and any(call.term == side.leaning for call in calls):
        reasons.append(side.leaning_reason)
    if expert and _contradicted(calls, expert, side):
        reasons.append("expert_contradicted")
    return reasons


def _reasons_in_summaries(calls: Sequence[Call], points: int | None, suspecting: Collection[str]) -> list[str]:
    reasons = ["five_points"] if (points or 0) >= NEARLY_LIKELY_PATHOGENIC else []
    if suspecting and any(call.label == Label.UNCERTAIN and call.scv in suspecting for call in latest_by_lab(calls)):
        reasons.append("suspected_pathogenic")
    return reasons


def rank_variant(
    submissions: Iterable[Call], *, points: int | None = None, suspecting: Collection[str] = ()
) -> list[Ranking]:
    """A row for each direction in which the variant has a vote, a reason, points, or an expert call that will age.

    `suspecting` are the SCVs whose summaries say that the lab suspects pathogenicity.
    """
    counted = [call for call in submissions if call.counts]
    overall = aggregate(counted)
    calls = [call for call in counted if call.label]
    voting = voters(calls) if overall.candidate else []
    expert = max((call for call in calls if call.expert), key=lambda call: call.recency, default=None)
    labels = [call.label for call in calls]
    rows = []
    for direction, side in _SIDES.items():
        reasons = _reasons(calls, expert, side, candidate=overall.candidate)
        if overall.candidate and direction is Direction.PATHOGENIC:
            reasons += _reasons_in_summaries(calls, points, suspecting)
        open_call = expert and (expert.label == Label.UNCERTAIN or expert.term.startswith(side.likely))
        expert_date = expert.last_evaluated if expert and open_call else None
        if not (voting or reasons or expert_date or (overall.candidate and points is not None)):
            continue
        votes = sorted(
            ((_vote(call, direction), call) for call in voting), key=lambda v: (v[0], v[1].recency), reverse=True
        )
        overruling = _overruling(calls, side) if votes else None
        standing = [vote for vote, call in votes if not overruling or call.day >= overruling.day]
        rows.append(
            Ranking(
                direction,
                *overall,
                calls=[labels.count(label) for label in (Label.PATHOGENIC, Label.UNCERTAIN, Label.BENIGN)],
                score=votes[0][0] if votes else None,
                votes=[vote for vote, _ in votes],
                voters=[call.scv for _, call in votes],
                standing=standing[0] if standing else None,
                overruled_by=overruling.scv if overruling and len(standing) < len(votes) else None,
                ratio=_ratio(votes[0][1]) if votes else None,
                reasons=reasons,
                expert_date=expert_date,
                points=points,
                points_towards=points and (points if direction is Direction.PATHOGENIC else -points),
            )
        )
    return rows


def _vote(call: Call, direction: Direction) -> float:
    return (call.p_pathogenic if direction is Direction.PATHOGENIC else call.p_benign) or 0.0


def _ratio(call: Call) -> float | None:
    pathogenic, benign = call.p_pathogenic or 0.0, call.p_benign or 0.0
    return pathogenic / (pathogenic + benign) if pathogenic + benign else None
