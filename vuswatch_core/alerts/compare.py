"""Compares a panel's changed variants with their state at its last digest."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from psycopg.types.json import Jsonb

from vuswatch_core.alerts import neighbours
from vuswatch_core.alerts.events import Alert, Event
from vuswatch_core.alerts.evidence import gained_evidence
from vuswatch_core.alerts.rows import alert_row, place_in_digest
from vuswatch_core.alerts.rules import FLIP_DAYS, Watch, judge
from vuswatch_core.alerts.status import ABSENT
from vuswatch_core.alerts.timeline import Step, Version, states
from vuswatch_core.clinvar.calls import Call, aggregate
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.panels.panel import Panel
from vuswatch_core.store.sql import Connection, Row, queries, script

_SQL = queries(__file__)
_BATCH = 2_000
_UNCHANGED: Row = {"watched": False, "alerted": False, "recent": []}
"""What the `variants` query would add for a variant that has no change of its own to judge."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    alerts: list[Alert] = field(default_factory=list)
    """Most urgent first."""
    counted: list[Row] = field(default_factory=list)
    """The changes of class that get no row: an alert's fields, and the `tally` that counts it."""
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
    gains = _pathogenic_neighbours(connection, values)
    known = {variant["variation_id"] for variant in variants}
    variants += [variant | _UNCHANGED for variation_id, (variant, _) in gains.items() if variation_id not in known]
    own = [name for name in (panel.org_id, panel.org_name) if name]
    found = Comparison()
    lapsed: list[Row] = []
    unjudged: list[Row] = []
    for variant, steps in _with_steps(connection, variants):
        watch = Watch(
            threshold=panel.threshold,
            organisation=own,
            watched=variant["watched"],
            followed=variant["listed"] or variant["taken"] or variant["alerted"],
            recent=variant["recent"],
            former_threshold=former_threshold,
        )
        before, after = states(variant["variation_id"], steps)
        could_gain = (watch.watched or watch.followed) and before.parts and aggregate(after.calls).candidate
        gained = gained_evidence(steps, wait_for_scores=watch.watched) if could_gain else []
        verdict = judge(before, after, watch, gained)
        if gain := gains.get(variant["variation_id"]):
            events = sorted([*verdict.events, *gain[1]], key=lambda event: event.reason.urgency)
            verdict = replace(verdict, events=events, tally=None)
        lapsed += [{"variation_id": variant["variation_id"], "fact": fact} for fact in verdict.lapsed]
        if verdict.events:
            found.alerts.append(alert_row(variant, verdict, steps))
        elif verdict.tally:
            found.counted.append({**alert_row(variant, verdict, steps), "tally": verdict.tally})
        elif watch.watched:
            found.reworded.update(call.submitter for call in _reworded_calls(steps) if not watch.owns(call))
        if watch.watched:
            unjudged += _awaiting_a_score(steps, new_variant=verdict.change.former == ABSENT)
    script(connection, _SQL["end"], {**values, "lapsed": Jsonb(lapsed), "unjudged": Jsonb(unjudged)})
    taken = {variant["variation_id"] for variant in variants if variant["taken"]}
    found.alerts.sort(key=lambda row: place_in_digest(row, taken=row["variation_id"] in taken))
    found.counted.sort(key=lambda row: (row["reason"].urgency, row["gene"] or "", row["variation_id"]))
    return found


def _pathogenic_neighbours(connection: Connection, values: Row) -> dict[int, tuple[Row, list[Event]]]:
    """By VariationID, the followed VUS at whose residue another variant has become P/LP, or has come in as such."""
    changed = connection.execute(_SQL["changed_with_pathogenic_call"]).fetchall()
    followed = connection.execute(_SQL["followed_candidates"], {**values, "genes": [row["gene"] for row in changed]})
    pairs = list(neighbours.at_one_residue(followed, changed))
    stars = {}
    for neighbour, steps in _with_steps(connection, list({row["variation_id"]: row for _, row in pairs}.values())):
        before, after = states(neighbour["variation_id"], steps)
        was_pathogenic = any(aggregate(calls).status == Label.PATHOGENIC for calls in before.parts.values())
        if (now := aggregate(after.calls)).status == Label.PATHOGENIC and not was_pathogenic:
            stars[neighbour["variation_id"]] = now.stars
    gains: dict[int, tuple[Row, list[Event]]] = {}
    for variant, neighbour in pairs:
        if neighbour["variation_id"] in stars:
            event = neighbours.gained(variant, neighbour, stars[neighbour["variation_id"]])
            gains.setdefault(variant["variation_id"], (variant, []))[1].append(event)
    return gains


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
        packed_sentences=row.get("sentences"),
        status=row.get("status", ""),
        voted=row.get("voted", True),
    )


def _reworded_calls(steps: list[Step]) -> Iterator[Call]:
    for before, after in steps:
        if not (before and after and before.voted) or after.unread:
            continue
        if before.summary != after.summary and before.call.term == after.call.term:
            yield after.call


def _awaiting_a_score(steps: list[Step], *, new_variant: bool) -> Iterator[Row]:
    """Changed VUS summaries that have no score yet, each with its former text and vote, to be judged once it has."""
    for before, after in steps:
        if after and after.unread and before is not after:
            counted = before if before and before.call.counts else None
            vote = counted if counted and counted.voted and counted.call.label == Label.UNCERTAIN else None
            # What a variant first came with is no gain in evidence.
            former = after if new_variant else counted
            yield {
                "scv": after.call.scv,
                "summary": former.summary if former else None,
                "p_pathogenic": vote.call.p_pathogenic if vote else None,
                "voted": vote is not None,
            }
