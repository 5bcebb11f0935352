"""Deciding on variants, alone or in bulk; undoing that; and the audit trail."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from vuswatch_core.errors import StaleError, UserError
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import DONE, MarkVerb, Verb
from vuswatch_core.store.sql import Connection, Row, one, queries

SQL = queries(__file__)
MAX_VARIANTS = 1000
MAX_NOTE = 5000
SNOOZE = timedelta(days=90)
_UNSEEN_NAMED = 5

_STATES = {Verb.TAKE: "taken", Verb.DISMISS: "dismissed", Verb.SNOOZE: "snoozed", Verb.REOPEN: "open"}


@dataclass(frozen=True)
class Decision:
    verb: Verb
    variation_ids: Sequence[int]
    note: str | None = None
    """A comment, or the reason for a dismissal."""
    assignee: str | None = None
    until: date | None = None
    as_of: int | None = None
    """`latest_release` when the curator read the variants. One changed since can't be dismissed or snoozed."""
    last_action: int | None = None
    """`last_action` at that time. One that has been decided on since can only be commented on."""


def latest_release(connection: Connection) -> int:
    return int(one(connection, SQL["latest_release"])["id"])


def last_action(connection: Connection, panel_id: int) -> int:
    return int(one(connection, SQL["last_action"], [panel_id])["id"])


def refuse_if_unseen(actions: Sequence[Row]) -> None:
    """Stop a change that would override these actions, which its author has not seen, and say what they were."""
    lines = []
    for action in actions[:_UNSEEN_NAMED]:
        words = " ".join(filter(None, [action["actor"], DONE[action["verb"]], action.get("subject"), action["detail"]]))
        lines.append(f"{words}: {action['note'][:200]}" if action["note"] else words)
    if len(actions) > _UNSEEN_NAMED:
        lines.append(f"and {len(actions) - _UNSEEN_NAMED:,} more, which the audit trail lists")
    if lines:
        raise StaleError("nothing was saved. Since you loaded the page:\n" + "\n".join(lines))


def lock_panel(connection: Connection, panel_id: int) -> str:
    """Give the panel's name, and lock its decisions until the commit, so that the audit trail keeps their order."""
    connection.execute(SQL["lock"], [panel_id])
    return str(one(connection, SQL["panel_name"], [panel_id])["name"])


def record(
    connection: Connection, panel_id: int, actor: str, verb: str, ids: Sequence[int], detail: str | None, note: str = ""
) -> int:
    values = {"panel": panel_id, "actor": actor, "verb": verb, "ids": list(ids), "detail": detail, "note": note or None}
    return int(one(connection, SQL["record"], values)["id"])


def clean_note(text: str | None) -> str:
    note = (text or "").replace("\0", "").replace("\r\n", "\n").strip()
    if len(note) > MAX_NOTE:
        raise UserError(f"a note holds up to {MAX_NOTE:,} characters")
    return note


def _checked_note(decision: Decision) -> str:
    note = clean_note(decision.note)
    if not note and decision.verb is Verb.DISMISS:
        raise UserError("a dismissal needs a reason")
    if not note and decision.verb is Verb.COMMENT:
        raise UserError("the comment is empty")
    return note


def _checked_until(connection: Connection, decision: Decision) -> date | None:
    if decision.verb is not Verb.SNOOZE:
        return None
    today: date = one(connection, "select current_date")["current_date"]
    if decision.until and decision.until <= today:
        raise UserError(f"a snooze must end after today, not on {decision.until}")
    return decision.until or today + SNOOZE


def _checked_assignee(connection: Connection, panel: str, decision: Decision) -> str | None:
    if decision.verb is Verb.ASSIGN and not decision.assignee:
        raise UserError("say whom to assign it to, or 'nobody'")
    if decision.verb not in (Verb.ASSIGN, Verb.TAKE) or decision.assignee in (None, "", "nobody"):
        return None
    return accounts.curator_named(connection, panel, str(decision.assignee)).name


def decide(connection: Connection, panel_id: int, actor: str, decision: Decision) -> int:
    """Apply the decision to all of its variants or to none, and give the action's number."""
    ids = sorted(set(decision.variation_ids))
    if not 0 < len(ids) <= MAX_VARIANTS:
        raise UserError(f"choose between 1 and {MAX_VARIANTS:,} variants")
    note, until = _checked_note(decision), _checked_until(connection, decision)
    with connection.transaction():
        assignee = _checked_assignee(connection, lock_panel(connection, panel_id), decision)
        values: Row = {"panel": panel_id, "ids": ids, "assignee": assignee, "until": until}
        if unknown := connection.execute(SQL["unknown"], values).fetchone():
            raise UserError(f"no variant with submissions has the VariationID {unknown['v']}")
        if decision.verb in (Verb.DISMISS, Verb.SNOOZE) and (
            unseen := connection.execute(SQL["changed_since"], {**values, "as_of": decision.as_of}).fetchone()
        ):
            raise StaleError(f"a release has changed variant {unseen['variation_id']} since you loaded the page")
        if decision.verb is not Verb.COMMENT:
            since = connection.execute(SQL["decided_since"], {**values, "action": decision.last_action})
            refuse_if_unseen(since.fetchall())
        assigning = assignee or decision.verb is Verb.ASSIGN
        detail = f"until {until}" if until else f"to {assignee or 'nobody'}" if assigning else None
        action = record(connection, panel_id, actor, decision.verb.value, ids, detail, note)
        connection.execute(SQL["ensure"], values)
        if decision.verb is Verb.ASSIGN:
            connection.execute(SQL["assign"], values)
        elif state := _STATES.get(decision.verb):
            reason = note if decision.verb is Verb.DISMISS else None
            taker = actor if decision.verb is Verb.TAKE else None
            connection.execute(SQL["set_state"], {**values, "state": state, "reason": reason, "taker": taker})
    return action


def undo(connection: Connection, panel_id: int, actor: str, action_id: int | None = None) -> int:
    """Undo an action, by default the actor's latest. Both stay in the trail. Gives the number of the undoing."""
    verbs = [verb.value for verb in (*Verb, *MarkVerb)]
    with connection.transaction():
        lock_panel(connection, panel_id)
        values = {"panel": panel_id, "action": action_id, "actor": actor, "verbs": verbs}
        action = connection.execute(SQL["action"], values).fetchone()
        if not action:
            raise UserError(f"this panel has no action {action_id}" if action_id else f"{actor} has nothing to undo")
        if action["undone_by"]:
            raise UserError(f"action {action_id} was undone already")
        if action["verb"] not in verbs:
            raise UserError(f"action {action_id} is not a decision, so it can't be undone: decide again instead")
        values["action"] = action["id"]
        values["of_rows"] = action["verb"] in tuple(MarkVerb)
        changes_state = action["verb"] != Verb.COMMENT
        if changes_state and (later := connection.execute(SQL["later_action"], values).fetchone()):
            raise UserError(
                f"action {action['id']} can't be undone: {later['actor']} {DONE[later['verb']]} "
                f"variant {later['variation_id']} since, in action {later['id']}"
            )
        detail = f"(action {action['id']}, {action['verb']})"
        undoing = record(connection, panel_id, actor, "undo", action["ids"], detail)
        # A mark needs no restoring: it stands only as long as its action does.
        if changes_state and not values["of_rows"]:
            connection.execute(SQL["restore"], values)
        connection.execute(SQL["mark_undone"], [undoing, action["id"]])
    return undoing


def trail(
    connection: Connection,
    panel_id: int,
    *,
    variation_id: int | None = None,
    action_id: int | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Row]:
    """The panel's actions, newest first."""
    values = {"panel": panel_id, "variant": variation_id, "action": action_id, "limit": limit, "offset": offset}
    return connection.execute(SQL["trail"], values, prepare=False).fetchall()


def variant_names(connection: Connection, ids: Sequence[int]) -> dict[int, Row]:
    """The `gene` and `name` of each variant. Both are None where ClinVar gave none."""
    return {row["variation_id"]: row for row in connection.execute(SQL["variant_names"], [list(ids)])}


def count(connection: Connection, panel_id: int) -> int:
    """The length of the trail."""
    return int(one(connection, SQL["count"], [panel_id])["count"])


def current(connection: Connection, panel_id: int, variation_id: int) -> Row:
    undecided = dict.fromkeys(("assignee", "reason", "snoozed_until", "returned_for", "decided_at"))
    return connection.execute(SQL["current"], [panel_id, variation_id]).fetchone() or {"state": "open", **undecided}


def tally(connection: Connection, panel_id: int) -> dict[str, int]:
    """How many variants are taken, snoozed, dismissed and returned."""
    rows = connection.execute(SQL["tally"], [panel_id]).fetchall()
    counts = {row["state"]: row["variants"] for row in rows if row["state"] != "open"}
    return {"taken": 0, "snoozed": 0, "dismissed": 0, **counts, "returned": sum(row["returned"] for row in rows)}
