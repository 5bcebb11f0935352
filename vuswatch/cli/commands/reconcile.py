"""`reconcile`."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer

from vuswatch.cli.commands.review import Actor, actor_name, report_action
from vuswatch.cli.output import Format, FormatOption, LimitOption, note, print_rows, row_limit
from vuswatch_core.errors import UserError
from vuswatch_core.panels.panel import get
from vuswatch_core.review import reconcile
from vuswatch_core.review.differences import WORDS, RowFinding
from vuswatch_core.review.reconcile import Compared, Reconciliation
from vuswatch_core.review.reconcile_row import RowState, Show
from vuswatch_core.review.terms import MarkVerb
from vuswatch_core.store.database import connected

_BRIEF = ("row_id", "variation_id", "entry", "own_class", "status", "stars", "finding", "since", "score", "state")
_OWN_COLUMNS_IN_A_TABLE = 2


def reconcile_list(
    panel: Annotated[str, typer.Option(help="The panel whose list of variants this is.")],
    show: Annotated[Show, typer.Option(case_sensitive=False, help="Only these rows.")] = Show.ALL,
    mark: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROW", help="Mark as dealt with: a row_id, or a VariationID for all its rows. Repeatable."
        ),
    ] = None,
    unmark: Annotated[list[str] | None, typer.Option(metavar="ROW", help="Take the mark off. Repeatable.")] = None,
    text: Annotated[str | None, typer.Option("--note", help="What was done, for the audit trail.")] = None,
    user: Actor = None,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Set each row of a lab's list beside ClinVar, the most urgent first; or mark rows as dealt with."""
    if mark and unmark:
        raise UserError("give --mark or --unmark, not both")
    if text and not (mark or unmark):
        raise UserError("--note goes with --mark or --unmark")
    with connected() as connection:
        chosen = get(connection, panel)
        if given := mark or unmark:
            rows = [row for each in given for row in each.replace(",", " ").split()]
            marking = reconcile.Marking(verb=MarkVerb.MARK if mark else MarkVerb.UNMARK, rows=rows, note=text)
            action = reconcile.mark(connection, chosen, actor_name(connection, chosen, user), marking)
            return report_action(connection, chosen, action)
        found = reconcile.reconcile(connection, chosen)
    print_reconciliation(found, found.only(show)[: row_limit(form, limit)], form)
    for line in _summary(found):
        note(line)
    return None


def print_reconciliation(found: Reconciliation, chosen: Sequence[Compared], form: Format) -> None:
    rows = found.rows(chosen)
    if form is not Format.TABLE:
        return print_rows(rows, form, found.columns, about=found.about())
    shown = [row | {"since": None if (since := row["submitted_since"]) is None else len(since)} for row in rows]
    cases = dict.fromkeys(header for each in chosen for header in each.listed.layout.case_columns)
    own = [found.own_columns[header] for header in cases][:_OWN_COLUMNS_IN_A_TABLE]
    return print_rows(shown, form, (*_BRIEF[:1], *own, *_BRIEF[1:]))


def _summary(found: Reconciliation) -> list[str]:
    if not found.compared:
        return [f"{found.panel.name} lists no variants: give it some with `vuswatch panel edit --variants FILE`."]
    open_rows = [each for each in found.compared if each.state is not RowState.DEALT_WITH]
    findings = Counter(each.difference.finding for each in open_rows)
    counts = [f"{WORDS[finding]} {findings[finding]:,}" for finding in RowFinding if findings[finding]]
    counts.append(f"dealt with {len(found.compared) - len(open_rows):,}")
    notice, source, _, *how_read = found.about()
    lines = [f"Rows {len(found.compared):,}: {', '.join(counts)}.", *(f"{words}." for words in how_read)]
    if unread := [each.listed for each in found.compared if each.listed.unread]:
        where = ", ".join(map(str, sorted({row.line or 0 for row in unread})[:5]))
        lines.append(f"Rows whose class or date was not read: {len(unread):,} (line {where}). `notes` in CSV says why.")
    if not found.source["loaded"]:
        lines.append("No release is loaded yet, so nothing has matched: run `vuswatch update`.")
    return [*lines, f"{source}. {notice}"]
