"""Compares a panel's changed variants with their state at its last digest."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from psycopg.types.json import Jsonb

from vuswatch_core.alerts.rules import FLIP_DAYS, Event, Reason, Watch, judge
from vuswatch_core.alerts.timeline import Step, Version, deciding_sentences, states
from vuswatch_core.clinvar.calls import Call
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.panels.panel import Panel
from vuswatch_core.ranking.rules import voters
from vuswatch_core.store.sql import Connection, Row, queries, script

_SQL = queries(__file__)
_BATCH = 2_000


class Alert(NamedTuple):
    """A row of the `alert` table."""

    variation_id: int
    gene: str | None
    name: str | None
    reason: Reason
    reasons: list[str]
    detail: str
    score: float | None
    scv: str | None
    sentences: list[str]


@dataclass(frozen=True)
class Comparison:
    alerts: list[Alert] = field(default_factory=list)
    """Most urgent first."""
    reworded: Counter[str] = field(default_factory=Counter)
    """By lab, how many summaries changed with no class changing and no alert."""


def compare(
    connection: Connection, panel: Panel, releases: list[int], today: date, former_threshold: float | None
) -> Comparison:
    """What these releases brought. It updates what is kept for the next comparison, so call it once for each digest."""
    values = {
        "panel": panel.id,
        "releases": releases,
        "reported": panel.reported_release,
        "org_id": panel.org_id,
        "org_name": panel.org_name,
        "today": today,
        "days": FLIP_DAYS,
    }
    script(connection, _SQL["begin"], values)
    variants = connection.execute(_SQL["variants"], values).fetchall()
    own = [name for name in (panel.org_id, panel.org_name) if name]
    found = Comparison()
    lapsed: list[Row] = []
    unjudged: list[Row] = []
    for variant, steps in _with_steps(connection, variants):
        watch = Watch(
            threshold=panel.threshold,
            organisation=own,
            listed=variant["listed"],
            followed=variant["followed"],
            recent=variant["recent"],
            former_threshold=former_threshold,
        )
        verdict = judge(*states(variant["variation_id"], steps), watch)
        lapsed += [{"variation_id": variant["variation_id"], "fact": fact} for fact in verdict.lapsed]
        if verdict.events:
            found.alerts.append(_alert(variant, verdict.events, steps))
        elif watch.listed:
            found.reworded.update(call.submitter for call in _reworded_calls(steps) if not watch.owns(call))
        unjudged += _awaiting_a_score(steps) if watch.listed else ()
    script(connection, _SQL["end"], {**values, "lapsed": Jsonb(lapsed), "unjudged": Jsonb(unjudged)})
    found.alerts.sort(key=lambda a: (a.reason.urgency, -len(a.reasons), -(a.score or 0), a.variation_id))
    return found


def _with_steps(connection: Connection, variants: list[Row]) -> Iterator[tuple[Row, list[Step]]]:
    for start in range(0, len(variants), _BATCH):
        batch = variants[start : start + _BATCH]
        steps: dict[int, list[Step]] = defaultdict(list)
        for row in connection.execute(_SQL["steps"], {"variants": [variant["variation_id"] for variant in batch]}):
            after = _version(row["current"])
            before = _version(row["before"]) if row["changed"] else after
            if before and after and row["heir"] not in (None, after.variation_id):
                steps[row["heir"]].append(Step(before, None))
                before = None
            steps[after.variation_id if after else row["heir"]].append(Step(before, after))
        yield from ((variant, steps[variant["variation_id"]]) for variant in batch)


def _version(row: Row | None) -> Version | None:
    if row is None:
        return None
    call = Call(*(row.get(name) for name in Call._fields))  # type: ignore[arg-type]
    call = call._replace(last_evaluated=row["last_evaluated"] and date.fromisoformat(row["last_evaluated"]))
    return Version(
        call=call,
        variation_id=row["variation_id"],
        summary=row["summary"],
        sentences=row.get("sentences") or (),
        status=row.get("status", ""),
    )


def _alert(variant: Row, events: list[Event], steps: list[Step]) -> Alert:
    scv = events[0].call.scv if events[0].call else None
    calls = [step.after.call for step in steps if step.after and step.after.call.counts and step.after.call.label]
    details = [event.detail for event in events]
    return Alert(
        variation_id=variant["variation_id"],
        gene=variant["gene"],
        name=variant["name"],
        reason=events[0].reason,
        reasons=list(dict.fromkeys(event.reason.value for event in events)),
        detail="; ".join(details[:4] + [f"and {len(details) - 4} more"] * (len(details) > 4)),
        score=max((call.p_pathogenic or 0.0 for call in voters(calls)), default=None),
        scv=scv,
        sentences=next((deciding_sentences(b, a) for b, a in steps if a and a.call.scv == scv), []),
    )


def _reworded_calls(steps: list[Step]) -> Iterator[Call]:
    for before, after in steps:
        if before and after and before.summary != after.summary and before.call.term == after.call.term:
            yield after.call


def _awaiting_a_score(steps: list[Step]) -> Iterator[Row]:
    """Changed VUS summaries that have no score yet, each with its former vote, for the next digest to judge."""
    for before, after in steps:
        if after and after.unread and before is not after:
            vote = before if before and before.call.counts and before.call.label == Label.UNCERTAIN else None
            yield {
                "scv": after.call.scv,
                "summary": vote.summary if vote else None,
                "p_pathogenic": vote.call.p_pathogenic if vote else None,
            }
