"""What is news about a variant, from its calls at the last digest and now. No I/O."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from vuswatch_core.clinvar.calls import UNCLASSIFIED, Call, aggregate, latest_by_lab
from vuswatch_core.clinvar.vocabulary import VUS_HIGH, Label
from vuswatch_core.ranking.rules import HIGH, Direction, rank_variant

FLIP_DAYS = 90


class Reason(StrEnum):
    """Most urgent first."""

    CONTRADICTED = "contradicted"
    PATHOGENIC_CALL = "pathogenic_call"
    SECOND_HIGH_VOTE = "second_high_vote"
    VUS_HIGH_CALL = "vus_high_call"
    HIGH_VOTE = "high_vote"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"

    @property
    def urgency(self) -> int:
        return list(Reason).index(self)


_ENDINGS = (Reason.RESOLVED, Reason.WITHDRAWN)


@dataclass(frozen=True)
class Watch:
    """What a panel wants to know of one variant."""

    threshold: float = HIGH
    organisation: Collection[int | str] = ()
    """Its own OrgID and name."""
    listed: bool = True
    """The variant is in its genes, or on its list."""
    followed: bool = False
    """The variant was alerted or taken up."""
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
    """A digest of each SCV's summary."""


class Event(NamedTuple):
    reason: Reason
    detail: str
    call: Call | None
    """The submission that decided it."""


class Verdict(NamedTuple):
    events: list[Event]
    """Most urgent first."""
    lapsed: set[str]
    """The facts that no longer hold: give them back as `Watch.recent`."""


class _Fact(NamedTuple):
    event: Event
    subject: object
    """A fact is new when no fact with its reason and subject held before."""
    memo: str = ""
    """What else must be the same for its return to be a flip back."""

    @property
    def key(self) -> tuple[Reason, object]:
        return self.event.reason, self.subject

    @property
    def name(self) -> str:
        return f"{self.event.reason} {self.subject} {self.memo}"


def judge(before: Snapshot, after: Snapshot, watch: Watch) -> Verdict:
    verdict = _judge(before, after, watch)
    if verdict.events or not watch.former_threshold or watch.former_threshold <= watch.threshold:
        return verdict
    # Lowering the threshold must not hide a vote that has crossed the former one.
    return verdict._replace(events=_judge(before, after, replace(watch, threshold=watch.former_threshold)).events)


def _judge(before: Snapshot, after: Snapshot, watch: Watch) -> Verdict:
    # The panel knows what it has submitted itself, so that counts as having been there all along.
    own = [call for call in after.calls if watch.owns(call)]
    before = Snapshot([*own, *(call for call in before.calls if not watch.owns(call))], before.texts)
    held, holds = ({fact.key: fact for fact in _facts(state, watch)} for state in (before, after))
    new = [
        fact.event
        for key, fact in holds.items()
        if key not in held and fact.name not in watch.recent and not (fact.event.call and watch.owns(fact.event.call))
    ]
    high_before, high_now = (sum(reason is Reason.HIGH_VOTE for reason, _ in facts) for facts in (held, holds))
    was, now = aggregate(before.calls), aggregate(after.calls)
    wanted = {
        Reason.CONTRADICTED: True,
        Reason.PATHOGENIC_CALL: watch.listed and (was.candidate or now.candidate),
        Reason.VUS_HIGH_CALL: watch.listed and now.candidate,
        Reason.HIGH_VOTE: watch.listed and high_before < 2,
        Reason.RESOLVED: watch.followed,
        Reason.WITHDRAWN: watch.followed,
    }
    events = [_upgraded_if_second_vote(event, high_now) for event in new if wanted[event.reason]]
    events.sort(key=lambda event: (event.reason.urgency, -((event.call and event.call.p_pathogenic) or 0)))
    lapsed = [fact for key, fact in held.items() if key not in holds]
    # That a variant was absent or settled before anyone followed it was never reported.
    return Verdict(events, {fact.name for fact in lapsed if watch.followed or fact.event.reason not in _ENDINGS})


def _upgraded_if_second_vote(event: Event, high_labs: int) -> Event:
    if event.reason is Reason.HIGH_VOTE and high_labs > 1:
        return Event(Reason.SECOND_HIGH_VOTE, f"{event.detail}, so {high_labs} labs now vote high", event.call)
    return event


def _facts(state: Snapshot, watch: Watch) -> Iterator[_Fact]:
    calls = [call for call in state.calls if call.counts and call.label]
    for call in high_votes(state.calls, watch.threshold):
        detail = f"new high vote ({call.p_pathogenic:.2f}) from {call.submitter}"
        # A vote that comes back with another summary may bring new evidence, and is no flip.
        yield _Fact(Event(Reason.HIGH_VOTE, detail, call), call.lab, state.texts.get(call.scv, ""))
    for call in latest_by_lab(call for call in calls if call.label == Label.PATHOGENIC):
        yield _Fact(Event(Reason.PATHOGENIC_CALL, f"{call.submitter} now calls it {call.term}", call), call.lab)
    for call in latest_by_lab(call for call in calls if call.term == VUS_HIGH):
        yield _Fact(Event(Reason.VUS_HIGH_CALL, f"{call.submitter} now calls it VUS-high", call), call.lab)
    if own := max(filter(watch.owns, calls), key=lambda call: call.recency, default=None):
        for call in latest_by_lab(calls):
            if call.label != own.label and call.day > own.day:
                detail = f"your call ({own.term}) is contradicted by {call.submitter} ({call.term}, {call.day})"
                yield _Fact(Event(Reason.CONTRADICTED, detail, call), f"{call.lab} {call.label}")
    status = aggregate(state.calls).status
    if status in (Label.PATHOGENIC, Label.BENIGN):
        others = (call for call in calls if call.label == status and not watch.owns(call))
        deciding = max(others, key=lambda call: (call.stars, call.recency), default=None)
        yield _Fact(Event(Reason.RESOLVED, f"resolved: ClinVar's status is now {status}", deciding), status)
    elif status == UNCLASSIFIED:
        yield _Fact(Event(Reason.WITHDRAWN, "withdrawn: ClinVar has no classification of it any more", None), "")


def high_votes(calls: Sequence[Call], threshold: float) -> list[Call]:
    """The submissions behind the variant's high votes, as the table counts them: none if all are overruled."""
    by_scv = {call.scv: call for call in calls}
    return [
        by_scv[scv]
        for row in rank_variant(calls)
        if row.direction is Direction.PATHOGENIC and (row.standing or 0) >= threshold
        for vote, scv in zip(row.votes, row.voters, strict=True)
        if vote >= threshold
    ]
