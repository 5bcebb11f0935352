"""How variants change from week to week. Any week is computed from the seed alone, one variant at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from vuswatch_core.errors import UserError
from vuswatch_study.synthetic import calls as made_up
from vuswatch_study.synthetic.calls import MadeUpCall, MadeUpRecord
from vuswatch_study.synthetic.plan import Plan, Shuffle, loaded_die

_EVENT = loaded_die({"add": 40, "reword": 30, "reclassify": 20, "remove": 10})


@dataclass(frozen=True)
class Differences:
    """Of SCVs, as `ingest` reports them."""

    added: int
    changed: int
    removed: int
    unchanged: int


class _Round(NamedTuple):
    """The variants in the first `places` positions of `order` are altered."""

    week: int
    order: Shuffle
    places: int
    bulk: bool = False


def entries(plan: Plan, week: int) -> Iterator[MadeUpRecord]:
    """The variants of a week's release, by VariationID."""
    size = plan.size(week)
    rounds = _rounds(plan, week)
    return (entry for index in range(size) if (entry := _entry(plan, index, rounds)).calls)


def expected(plan: Plan, week: int, since: int | None = None) -> Differences:
    """What loading `week` must report after the week `since`, by default the one before. Week 0 adds everything."""
    added, changed, removed = differences(plan, week, since)
    return Differences(
        added=added,
        changed=changed,
        removed=removed,
        unchanged=sum(len(entry.calls) for entry in entries(plan, week)) - added - changed,
    )


def differences(plan: Plan, week: int, since: int | None = None) -> tuple[int, int, int]:
    """The added, changed and removed of `expected`, without a pass over the whole release."""
    since = week - 1 if since is None else since
    known = plan.size(since) if since >= 0 else 0
    earlier, later = _rounds(plan, since), _rounds(plan, week)
    altered = {each.order.item(place) for each in later[len(earlier) :] for place in range(each.places)}
    added = changed = removed = 0
    for index in altered.union(range(known, plan.size(week))):
        new = _content(plan, _entry(plan, index, later))
        old = _content(plan, _entry(plan, index, earlier)) if index < known else {}
        added += len(new.keys() - old.keys())
        removed += len(old.keys() - new.keys())
        changed += sum(new[slot] != old[slot] for slot in new.keys() & old.keys())
    return added, changed, removed


def _content(plan: Plan, entry: MadeUpRecord) -> dict[int, tuple[str, str]]:
    """Each call's classification and summary, which is what `ingest` compares. A new version alone is no change."""
    return {call.slot: (call.classification, made_up.summary(plan, entry.allele, call)[0]) for call in entry.calls}


@lru_cache(maxsize=4)
def _rounds(plan: Plan, last_week: int) -> list[_Round]:
    rounds = []
    for week in range(1, last_week + 1):
        rounds.append(_Round(week, plan.shuffle(f"week {week}", plan.variants), plan.altered_per_week))
        if week == plan.bulk_week and plan.bulk_size:
            rounds.append(_bulk_round(plan, rounds))
    return rounds


def _bulk_round(plan: Plan, rounds: list[_Round]) -> _Round:
    order = plan.shuffle("bulk", plan.variants)
    day = _day(plan, plan.bulk_week)
    found = 0
    for place in range(plan.variants):
        found += any(_in_bulk(call, day) for call in _entry(plan, order.item(place), rounds).calls)
        if found == plan.bulk_size:
            return _Round(plan.bulk_week, order, place + 1, bulk=True)
    raise UserError(f"the largest lab has only {found:,} summaries to reword: lower the bulk size, or add variants")


def _in_bulk(call: MadeUpCall, day: date) -> bool:
    return call.lab == made_up.LARGEST_LAB and bool(call.topics) and call.evaluated < day


def _day(plan: Plan, week: int) -> date:
    return plan.release_date(week) - timedelta(days=3)


def _entry(plan: Plan, index: int, rounds: list[_Round]) -> MadeUpRecord:
    if index >= plan.variants:
        return made_up.first_entry(plan, index, _day(plan, 1 + (index - plan.variants) // plan.new_per_week))
    entry = made_up.first_entry(plan, index)
    slot = len(entry.calls)
    for week, order, places, bulk in rounds:
        if order.place(index) >= places:
            continue
        day = _day(plan, week)
        if bulk:
            calls = [call._replace(version=call.version + 1) if _in_bulk(call, day) else call for call in entry.calls]
        else:
            calls = _altered(plan, entry, slot, day, plan.dice(f"event {index} {week}"))
            slot += len(calls) > len(entry.calls)
        entry = MadeUpRecord(entry.allele, calls)
    return entry


def _altered(plan: Plan, entry: MadeUpRecord, free_slot: int, day: date, dice: bytes) -> list[MadeUpCall]:
    """The variant's calls after one of them is added, reworded, reclassified or removed."""
    allele, calls = entry.allele, list(entry.calls)
    event = _EVENT[dice[8]]
    if event == "add" or not calls:
        return (
            [*calls, made_up.new_call(plan, allele, calls, free_slot, day)] if free_slot < made_up.MAX_CALLS else calls
        )
    call = calls.pop(place := dice[9] % len(calls))
    if event == "remove":
        return calls
    classification, leaning = call.classification, made_up.truth(allele)
    if event == "reclassify":
        # Towards the hidden truth, so that a back-test has a known answer.
        likely, certain = (made_up.LP, made_up.P) if leaning == made_up.PATHOGENIC else (made_up.LB, made_up.B)
        classification = certain if classification == likely else likely
    leaning = made_up.BENIGN if classification in (made_up.LB, made_up.B) else leaning
    topics = made_up.evidence(allele, leaning, dice)
    calls.insert(
        place,
        MadeUpCall(
            slot=call.slot,
            lab=call.lab,
            classification=classification,
            topics=topics,
            evaluated=day,
            version=call.version + 1,
        ),
    )
    return calls
