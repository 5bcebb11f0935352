"""What is news about a variant, from its calls at the last digest and now. No I/O."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from vuswatch_core.alerts.events import Event, Reason, Tally
from vuswatch_core.alerts.status import StatusChange, direction_of, lean, now_calls, status_change
from vuswatch_core.clinvar.calls import Call, aggregate, latest_by_lab
from vuswatch_core.clinvar.vocabulary import VUS_HIGH, Label
from vuswatch_core.ranking.rules import HIGH, Direction, rank_variant

FLIP_DAYS = 90


@dataclass(frozen=True, kw_only=True)
class Watch:
    """What a panel wants to know of one variant."""

    threshold: float = HIGH
    organisation: Collection[int | str] = ()
    """Its own OrgID and name."""
    watched: bool = True
    """The variant is in its genes, or on its list."""
    followed: bool = False
    """The variant is on its list, or was taken up or alerted."""
    recent: Collection[str] = ()
    """The facts that lapsed within FLIP_DAYS."""
    former_threshold: float | None = None
    """Its threshold at the last digest."""

    def owns(self, call: Call) -> bool:
        return call.org_id in self.organisation or call.submitter in self.organisation


@dataclass(frozen=True)
class Snapshot:
    """A variant's calls at one moment."""

    calls: Sequence[Call]
    texts: Mapping[str, str] = field(default_factory=dict)
    """A hash of each SCV's summary."""
    parts: Mapping[int | None, Sequence[Call]] = field(default_factory=dict)
    """Before a merge, the calls of each variant in it, by VariationID. None stands for the one that lives on."""

    @property
    def variants(self) -> Mapping[int | None, Sequence[Call]]:
        return self.parts or {None: self.calls}


@dataclass(frozen=True, kw_only=True)
class Verdict:
    change: StatusChange
    events: list[Event]
    """Most urgent first. With none, the variant gets no row."""
    tally: Tally | None
    """The line that counts a variant with no row."""
    lapsed: set[str]
    """The facts that no longer hold: give them back as `Watch.recent`."""


@dataclass(frozen=True, kw_only=True)
class _Fact:
    """Something that holds of a variant at one moment, such as "this lab votes high". Its start is an event."""

    event: Event
    subject: object
    """A fact is new when no fact with its reason and subject held before."""
    summary_hash: str = ""
    """A fact that lapses and returns has flipped back only if this is the same too."""

    @property
    def key(self) -> tuple[Reason, object]:
        return self.event.reason, self.subject

    @property
    def name(self) -> str:
        return f"{self.event.reason} {self.subject} {self.summary_hash}"


def judge(before: Snapshot, after: Snapshot, watch: Watch, gained: Sequence[Event] = ()) -> Verdict:
    """`gained` has an event for each submission with a kind of evidence that no lab had."""
    changes = _status_changes(before, after, watch)
    change = changes[0] if changes else status_change(before.variants.get(None, before.calls), after.calls)
    events, lapsed = _new_facts(before, after, watch, class_changed=bool(changes))
    if not events and watch.former_threshold and watch.former_threshold > watch.threshold:
        # Lowering the threshold must not hide a vote that has crossed the former one.
        stricter = replace(watch, threshold=watch.former_threshold)
        events, _ = _new_facts(before, after, stricter, class_changed=bool(changes))
    tally = None
    if watch.watched or watch.followed:
        events += _expert_calls(before, after, watch)
        events += _unless_own_or_flipped(gained, after, watch)
        if changes and (watch.followed or any(each.is_news_in_a_gene for each in changes)):
            events += _status_events(changes, watch)
        tally = change.tally if changes and not events else None
    events.sort(key=lambda event: (event.reason.urgency, -((event.call and event.call.p_pathogenic) or 0)))
    lapsed |= {_summary_fact(text) for scv, text in before.texts.items() if text != after.texts.get(scv)}
    return Verdict(change=change, events=events, tally=tally, lapsed=lapsed)


def _with_own_calls(before: Sequence[Call], after: Snapshot, watch: Watch) -> list[Call]:
    """The panel knows what it has submitted itself, so that counts as having been there all along."""
    return [*filter(watch.owns, after.calls), *(call for call in before if not watch.owns(call))]


def _status_changes(before: Snapshot, after: Snapshot, watch: Watch) -> list[StatusChange]:
    """Those that others caused. After a merge, each variant in it can have one: that of the one that lives on leads."""
    changes = [
        change
        for origin, calls in before.variants.items()
        if (change := status_change(calls, after.calls, merged_from=origin)).changed
        and (not watch.organisation or status_change(_with_own_calls(calls, after, watch), after.calls).changed)
    ]
    return sorted(changes, key=lambda change: (bool(change.merged_from), change.reasons(followed=False)[0].urgency))


def _status_events(changes: Sequence[StatusChange], watch: Watch) -> Iterator[Event]:
    change, *merged = changes
    calls = [move.call for move in change.moves if move.call and not watch.owns(move.call)]
    deciding = max(calls, key=lambda call: (call.label == change.status, call.stars, call.recency), default=None)
    for reason in change.reasons(followed=watch.followed):
        yield Event(reason=reason, call=deciding, direction=change.direction)
    for other in merged:
        if other.former != change.former:
            detail = f"VariationID {other.merged_from}, which was {other.former}, is merged into it"
            yield Event(reason=Reason.STATUS_CHANGED, detail=detail, direction=other.direction)


def _expert_calls(before: Snapshot, after: Snapshot, watch: Watch) -> Iterator[Event]:
    """A new or changed one, even within a class. It is news again when it flips back."""
    earlier = [call for calls in before.variants.values() for call in calls if call.counts]
    for call in after.calls:
        if call.expert and call.counts and not watch.owns(call):
            said = [old for old in earlier if old.expert and old.lab == call.lab]
            said = [old for old in said if old.scv == call.scv] or said
            if all(old.term != call.term for old in said):
                direction = direction_of(lean(call.label) - (lean(said[0].label) if said else 0))
                yield Event(reason=Reason.EXPERT_CALL, detail=now_calls(call), call=call, direction=direction)


def _summary_fact(text_hash: str) -> str:
    return f"summary {text_hash}"


def _unless_own_or_flipped(events: Sequence[Event], after: Snapshot, watch: Watch) -> list[Event]:
    return [
        event
        for event in events
        if event.call
        and not watch.owns(event.call)
        and _summary_fact(after.texts.get(event.call.scv, "")) not in watch.recent
    ]


def _new_facts(before: Snapshot, after: Snapshot, watch: Watch, *, class_changed: bool) -> tuple[list[Event], set[str]]:
    """The events of single labs' calls and votes, and the names of the facts that have lapsed."""
    before = replace(before, calls=_with_own_calls(before.calls, after, watch))
    held, holds = ({fact.key: fact for fact in _facts(state, watch)} for state in (before, after))
    new = [
        fact.event
        for key, fact in holds.items()
        if key not in held
        # A call that flips back is news when it takes the variant's status with it.
        and (fact.name not in watch.recent or (class_changed and fact.event.reason is not Reason.HIGH_VOTE))
        and not (fact.event.call and watch.owns(fact.event.call))
    ]
    high_before, high_now = (sum(reason is Reason.HIGH_VOTE for reason, _ in facts) for facts in (held, holds))
    was, now = aggregate(before.calls), aggregate(after.calls)
    wanted = {
        Reason.CONTRADICTED: True,
        Reason.PATHOGENIC_CALL: watch.watched and (was.candidate or now.candidate),
        Reason.VUS_HIGH_CALL: watch.watched and now.candidate,
        Reason.HIGH_VOTE: watch.watched and high_before < 2,
    }
    events = [_upgraded_if_second_vote(event, high_now) for event in new if wanted[event.reason]]
    return events, {fact.name for key, fact in held.items() if key not in holds}


def _upgraded_if_second_vote(event: Event, high_labs: int) -> Event:
    if event.reason is Reason.HIGH_VOTE and high_labs > 1:
        detail = f"{event.detail}, so {high_labs} labs now vote high"
        return replace(event, reason=Reason.SECOND_HIGH_VOTE, detail=detail)
    return event


def _facts(state: Snapshot, watch: Watch) -> Iterator[_Fact]:
    calls = [call for call in state.calls if call.counts and call.label]
    for call in high_votes(state.calls, watch.threshold):
        detail = f"new high vote ({call.p_pathogenic:.2f}) from {call.submitter}"
        event = Event(reason=Reason.HIGH_VOTE, detail=detail, call=call)
        # A vote that comes back with another summary may bring new evidence, and is no flip.
        yield _Fact(event=event, subject=call.lab, summary_hash=state.texts.get(call.scv, ""))
    for call in latest_by_lab(call for call in calls if call.label == Label.PATHOGENIC):
        yield _Fact(event=Event(reason=Reason.PATHOGENIC_CALL, detail=now_calls(call), call=call), subject=call.lab)
    for call in latest_by_lab(call for call in calls if call.term == VUS_HIGH):
        yield _Fact(event=Event(reason=Reason.VUS_HIGH_CALL, detail=now_calls(call), call=call), subject=call.lab)
    if own := max(filter(watch.owns, calls), key=lambda call: call.recency, default=None):
        for call in latest_by_lab(calls):
            if call.label != own.label and call.day > own.day:
                event = Event(
                    reason=Reason.CONTRADICTED,
                    detail=f"your call ({own.term}) is contradicted by {call.submitter} ({call.term}, {call.day})",
                    call=call,
                    direction=direction_of(lean(call.label) - lean(own.label)),
                )
                yield _Fact(event=event, subject=f"{call.lab} {call.label}")


def high_votes(calls: Sequence[Call], threshold: float) -> list[Call]:
    """The submissions behind the variant's high votes, as the table counts them: none if all are overruled."""
    if not any((call.p_pathogenic or 0) >= threshold for call in calls):
        return []
    by_scv = {call.scv: call for call in calls}
    return [
        by_scv[scv]
        for row in rank_variant(calls)
        if row.direction is Direction.PATHOGENIC and (row.standing or 0) >= threshold
        for vote, scv in zip(row.votes, row.voters, strict=True)
        if vote >= threshold
    ]
