"""Saves a panel together with the work that the change brings, enters it in the audit trail, and undoes it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from psycopg.types.json import Json, Jsonb

from vuswatch_core.errors import UserError
from vuswatch_core.jobs import scope
from vuswatch_core.panels import editing
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Entry, EntryKind, Holds
from vuswatch_core.panels.panel import Panel, entries, from_row, get
from vuswatch_core.review import decisions
from vuswatch_core.review.accounts import SYSTEM
from vuswatch_core.review.terms import DONE
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.sql import Connection, Row, queries
from vuswatch_core.wording import counted, first_few

_SQL = queries(__file__)
LISTS_KEPT = 10
"""How many of a panel's former lists are kept to undo to."""
_RULES = ("name", "threshold", "organisation", "literature")
_NAMED_IN_TRAIL = 1000


def save(
    connection: Connection,
    name: str,
    edit: Edit,
    *,
    create: bool = False,
    actor: str = SYSTEM,
    last_action: int | None = None,
) -> Panel:
    """Change a panel, or with `create` add one, and queue the scoring of what it now watches.

    `last_action` is the trail's newest when the editor read the panel. What has been edited since is not overwritten.
    """
    with connection.transaction():
        if create:
            panel = editing.save(connection, name, edit, create=True)
            scope.refresh(connection)
            return panel
        hold(connection, Lock.CONTENT)
        panel = get(connection, name)
        decisions.lock_panel(connection, panel.id)
        overwritten = [rule for rule in _RULES if getattr(edit, rule) is not None]
        overwritten += ["list"] if edit.entries is not None else []
        values = {"panel": panel.id, "action": last_action, "parts": overwritten}
        decisions.refuse_if_unseen(connection.execute(_SQL["edits_since"], values).fetchall())
        return _apply(connection, panel, edit, actor)[0]


def undo(connection: Connection, panel: Panel, actor: str, action_id: int | None, *, manages: bool) -> int:
    """Undo any action of the trail: an edit, which takes a manager, or a decision. Gives the number of the undoing."""
    values: Row = {"panel": panel.id, "action": action_id}
    if not connection.execute(_SQL["edit"], values).fetchone():
        return decisions.undo(connection, panel.id, actor, action_id)
    if not manages:
        raise UserError(f"only a manager of {panel.name} can undo an edit of its list or rules")
    with connection.transaction():
        hold(connection, Lock.CONTENT)
        panel = get(connection, decisions.lock_panel(connection, panel.id))
        edit = _reverse_of(connection, values)
        _, undoing = _apply(connection, panel, edit, actor, undoes=action_id)
        if not undoing:
            raise UserError(f"the panel is already as it was before action {action_id}")
        connection.execute(decisions.SQL["mark_undone"], [undoing, action_id])
    return undoing


def formerly_named(connection: Connection, name: str) -> Panel | None:
    """The panel that last gave up this name."""
    row = connection.execute(_SQL["formerly_named"], [name.replace("\0", "")]).fetchone()
    return from_row(row) if row else None


def list_changes(before: Sequence[Entry], after: Sequence[Entry], most: int) -> list[str]:
    """A line for the rows that go and one for those that come, each naming up to `most`. Never the lab's columns."""
    old, new = (Counter((row.kind, row.text, *row.cells.items()) for row in rows) for rows in (before, after))
    lines = []
    for words, rows in (("Removed", old - new), ("Added", new - old)):
        names = list(dict.fromkeys(str(text) for kind, text, *_ in rows if kind != EntryKind.UNREADABLE))
        if count := rows.total():
            lines.append(f"{words} {counted(count, 'row')}{': ' if names else ''}{first_few(names, most)}")
    return lines


def _reverse_of(connection: Connection, values: Row) -> Edit:
    (done,) = connection.execute(_SQL["edit"], values).fetchall()
    refusal = f"action {values['action']} can't be undone"
    if done["undone_by"]:
        raise UserError(f"action {values['action']} was undone already")
    if since := connection.execute(_SQL["edits_since"], {**values, "parts": done["changed"]}).fetchall():
        last = since[-1]
        raise UserError(
            f"{refusal}: {last['actor']} {DONE[last['verb']]} {last['detail']} since, in action {last['id']}"
        )
    edit = Edit(**done["former_rules"])
    if "list" not in done["changed"]:
        return edit
    if done["former_rows"] is None:
        raise UserError(f"{refusal}: only the last {LISTS_KEPT} lists are kept")
    return replace(edit, entries=[Entry(**row | {"holds": Holds(row["holds"])}) for row in done["former_rows"]])


def _in_words(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value or "none")


def _apply(
    connection: Connection, panel: Panel, edit: Edit, actor: str, undoes: int | None = None
) -> tuple[Panel, int | None]:
    """Gives the panel as saved, and the action's number. An edit that changes nothing is no action."""
    of_list = edit.entries is not None or edit.add or edit.drop
    rows = entries(connection, panel) if of_list else []
    saved = editing.save(connection, panel.name, edit)
    if of_list:
        scope.refresh(connection)
    lines = list_changes(rows, entries(connection, saved), _NAMED_IN_TRAIL) if of_list else []
    former = {rule: getattr(panel, rule) for rule in _RULES if getattr(panel, rule) != getattr(saved, rule)}
    if not lines and not former:
        return saved, None
    parts = ["the list"] if lines else []
    parts += [f"the {rule} from {_in_words(was)} to {_in_words(getattr(saved, rule))}" for rule, was in former.items()]
    verb, detail = ("undo", f"the panel (action {undoes}, edit)") if undoes else ("edit", ", ".join(parts))
    note = "\n".join([f"Changed {', '.join(parts)}", *lines] if undoes else lines)
    action = decisions.record(connection, panel.id, actor, verb, [], detail, note)
    values = {
        "action": action,
        "changed": [*former, "list"] if lines else list(former),
        # To an Edit, None means "leave it", and "" means no organisation.
        "rules": Jsonb({rule: "" if was is None else was for rule, was in former.items()}),
        "rows": Json([vars(row) for row in rows]) if lines and not undoes else None,
    }
    connection.execute(_SQL["record"], values)
    connection.execute(_SQL["forget_old_rows"], {"panel": panel.id, "kept": LISTS_KEPT})
    return saved, action
