"""`queue`, `decide`, `undo` and `audit`: what the review app does, from the command line."""

import getpass
import os
from contextlib import closing
from datetime import datetime
from typing import Annotated

import typer
from pydantic import ValidationError

from vuswatch.cli import options
from vuswatch.cli.finding import find_variant
from vuswatch.cli.output import Format, FormatOption, LimitOption, note, print_rows, row_limit
from vuswatch.cli.reports import MAIN_COLUMNS
from vuswatch_core.errors import UserError
from vuswatch_core.panels.panel import Panel, get, get_if_named
from vuswatch_core.priority.filters import DecisionState, Lof, Sort
from vuswatch_core.ranking.rules import REASONS, Direction
from vuswatch_core.review import accounts, decisions, panel_edits, queue
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.review.terms import DONE, PanelRole, Verb
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection

PanelName = Annotated[str, typer.Option("--panel", help="The panel whose decisions these are.")]
Actor = Annotated[str | None, typer.Option("--user", help="Act as this user. Default: your login name.")]


def list_queue(
    panel: Annotated[str | None, typer.Option(help="Default: all variants, with no decisions.")] = None,
    gene: options.Gene = None,
    direction: Annotated[Direction, typer.Option(case_sensitive=False)] = Direction.PATHOGENIC,
    state: Annotated[
        DecisionState, typer.Option(case_sensitive=False, help="Where the decision stands.")
    ] = DecisionState.OPEN,
    assignee: Annotated[str | None, typer.Option(help="A user's name, or `nobody`.")] = None,
    consequence: Annotated[str | None, typer.Option(help="Such as 'missense variant'.")] = None,
    status: Annotated[str | None, typer.Option(help="VUS, conflicting, P/LP or B/LB.")] = None,
    stars: Annotated[int | None, typer.Option("--min-stars", help="Review stars.")] = None,
    score: Annotated[float | None, typer.Option("--min-score")] = None,
    pooled: Annotated[float | None, typer.Option("--min-pooled", help="Pooled score.")] = None,
    outlook: Annotated[float | None, typer.Option("--min-outlook", help="A chance, such as 0.05.")] = None,
    points: options.MinPoints = None,
    labs: Annotated[int | None, typer.Option("--min-labs", help="Labs with a high vote.")] = None,
    reason: Annotated[str | None, typer.Option(help=f"One of {', '.join(REASONS)}.")] = None,
    lof: Annotated[Lof | None, typer.Option(help="Truncating variants whose gene's mechanism is in doubt.")] = None,
    flagged_since: Annotated[datetime | None, options.day("--flagged-since", "First flagged then or later.")] = None,
    changed_since: Annotated[datetime | None, options.day("--changed-since", "Evidence changed then or later.")] = None,
    sort: Annotated[Sort, typer.Option(case_sensitive=False)] = Sort.PRIORITY,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """The review queue, with the app's filters. To export it, choose a --format and redirect it."""
    given = dict(locals())
    try:
        filters = queue.QueueFilters(**{name: given[name] for name in queue.QueueFilters.model_fields})
    except ValidationError as error:
        raise UserError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
    with connected() as connection:
        chosen = get_if_named(connection, panel)
        about = queue.about(connection, chosen, filters)
        brief = (*MAIN_COLUMNS, "state", "assignee", "returned_for") if chosen else MAIN_COLUMNS
        with closing(queue.rows(connection, chosen, filters, row_limit(form, limit))) as rows:
            print_rows(rows, form, queue.export_columns(form), brief, about)
    note(f"{about[2]}. {about[1]}. {about[0]}")


def login_name() -> str:
    """How the audit trail names whoever runs a command. A container's user can have a number and no name."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return f"user {os.getuid()} (command line)"


def actor_name(connection: Connection, panel: Panel, name: str | None) -> str:
    return login_name() if name is None else accounts.curator_named(connection, panel.name, name).name


def report_action(connection: Connection, panel: Panel, number: int) -> None:
    (action,) = decisions.trail(connection, panel.id, action_id=number)
    words = [DONE[action["verb"]], ", ".join(map(str, action["variation_ids"])), action["detail"]]
    print(f"Action {number}: {' '.join(filter(None, words))}")


def decide(
    verb: Annotated[Verb, typer.Argument(case_sensitive=False)],
    identifiers: Annotated[list[str], typer.Argument(metavar="ID...", help="Variants, by any name that `show` takes.")],
    panel: PanelName,
    text: Annotated[str | None, typer.Option("--note", "--reason", help="A comment, or why it is dismissed.")] = None,
    to: Annotated[str | None, typer.Option(help="Whom to assign it to, or `nobody`.")] = None,
    until: Annotated[datetime | None, options.day("--until", "When a snooze ends. Default: in 90 days.")] = None,
    user: Actor = None,
) -> None:
    """Take up, assign, comment on, dismiss, snooze or reopen variants."""
    with connected() as connection:
        chosen = get(connection, panel)
        recheck_decisions(connection)
        ids = [find_variant(connection, identifier) for identifier in identifiers]
        decision = decisions.Decision(verb, ids, note=text, assignee=to, until=until.date() if until else None)
        actor = actor_name(connection, chosen, user)
        report_action(connection, chosen, decisions.decide(connection, chosen.id, actor, decision))


def undo(
    panel: PanelName,
    action: Annotated[
        int | None, typer.Argument(min=1, max=2**31 - 1, help="From `audit`. Default: your last decision.")
    ] = None,
    user: Actor = None,
) -> None:
    """Undo a decision or, by its number, an edit of the list or rules. Both stay in the audit trail."""
    with connected() as connection:
        chosen = get(connection, panel)
        actor = actor_name(connection, chosen, user)
        manages = user is None or accounts.named(connection, user).may(chosen.name, PanelRole.MANAGER)
        report_action(connection, chosen, panel_edits.undo(connection, chosen, actor, action, manages=manages))


def audit(
    panel: PanelName,
    identifier: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this variant.")] = None,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Who decided what and when, newest first."""
    with connected() as connection:
        chosen = get(connection, panel)
        recheck_decisions(connection)
        variation_id = find_variant(connection, identifier) if identifier else None
        rows = decisions.trail(connection, chosen.id, variation_id=variation_id, limit=row_limit(form, limit))
    print_rows(rows, form, ("id", "at", "actor", "verb", "variation_ids", "detail", "note", "undone_by"))
