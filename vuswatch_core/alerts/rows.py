"""A digest's rows, and their order. No I/O."""

from collections.abc import Sequence

from vuswatch_core.alerts.events import Alert, Reason
from vuswatch_core.alerts.quotes import deciding_sentences
from vuswatch_core.alerts.rules import Verdict
from vuswatch_core.alerts.timeline import Step
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.ranking.rules import voters
from vuswatch_core.store.sql import Row


def alert_row(variant: Row, verdict: Verdict, steps: Sequence[Step]) -> Alert:
    change, events = verdict.change, verdict.events
    reasons = list(dict.fromkeys(event.reason for event in events)) or change.reasons(followed=False)
    details = list(dict.fromkeys([*(move.words for move in change.moves), *(e.detail for e in events if e.detail)]))
    deciding = [event.call for event in events if event.call]
    scv = deciding[0].scv if deciding else None
    direction = change.direction or (events[0].direction if events else None)
    quoted = next((step for step in steps if step.after and step.after.call.scv == scv), None)
    calls = [step.after.call for step in steps if step.after and step.after.call.counts and step.after.call.label]
    return Alert(
        variation_id=variant["variation_id"],
        gene=variant["gene"],
        name=variant["name"],
        listed=variant["listed"],
        former_status=change.former,
        status=change.status,
        moved_by=[move.lab for move in change.moves] or list(dict.fromkeys(call.submitter for call in deciding)),
        direction=direction,
        reason=reasons[0],
        reasons=reasons,
        detail=(f"{change.words}: " if change.changed else "") + "; ".join(details),
        score=max((call.p_pathogenic or 0.0 for call in voters(calls)), default=None),
        scv=scv,
        sentences=deciding_sentences(quoted, direction) if quoted else [],
    )


def place_in_digest(row: Alert, *, taken: bool) -> tuple[object, ...]:
    """First what can change a patient's care, then the rest. In each, the panel's own variants lead its genes'."""
    statuses, contradicted = {row["former_status"], row["status"]}, row["reason"] is Reason.CONTRADICTED
    crosses_pathogenic = len(statuses) > 1 and Label.PATHOGENIC in statuses
    return (
        not (crosses_pathogenic or contradicted),
        not (row["listed"] or taken or contradicted),
        row["reason"].urgency,
        -len(row["reasons"]),
        -(row["score"] or 0),
        row["variation_id"],
    )
