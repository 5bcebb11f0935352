"""`vuswatch alerts`, `digests` and `outbox`: what panels were told, and whether it arrived."""

from typing import Annotated

import typer

from vuswatch.cli import options, output
from vuswatch.cli.output import Format, FormatOption, LimitOption
from vuswatch_core.alerts import history, message, outbox
from vuswatch_core.alerts.events import ALERT_FIELDS, Tally
from vuswatch_core.alerts.settings import AlertSettings
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.panels.panel import id_if_named
from vuswatch_core.store.database import connected, open_store


def alerts(panel: options.Panel = None, form: FormatOption = Format.TABLE, limit: LimitOption = None) -> None:
    """List the variant alerts that were raised, newest first."""
    with connected() as connection:
        rows = history.alerts(connection, id_if_named(connection, panel), limit=output.row_limit(form, limit))
    brief = ("panel", "release_date", "variation_id", "gene", "name", "score", "detail")
    status = ("former_status", "status", "moved_by", "direction", "listed")
    columns = (*brief, "reason", "reasons", "scv", "sentences", "digest_id", *status)
    output.print_rows(rows, form, columns, (*brief[:5], "status", *brief[5:]))


def digests(
    id: Annotated[int | None, typer.Argument(help="Print this digest, with all its rows.")] = None,
    panel: options.Panel = None,
    counted: Annotated[Tally | None, typer.Option(help="Print the changes that one of its lines counted.")] = None,
    form: FormatOption = Format.TABLE,
    limit: LimitOption = None,
) -> None:
    """List the digests and notices, newest first, or print one."""
    if counted and id is None:
        raise UserError("--counted needs a digest's id: `vuswatch digests` lists them")
    with connected() as connection:
        panel_id = id_if_named(connection, panel)
        if id is None:
            brief = ("id", "panel", "kind", "headline", "alerts", "undelivered")
            rows = history.digests(connection, panel_id, output.row_limit(form, limit))
            output.print_rows(rows, form, (*brief, "release_date", "model", "notes", "created_at"), brief)
            return
        digest = history.digest(connection, panel_id, id, counted)
        payload = message.payload(digest, AlertSettings.of_store(connection).public_url, limit)
    if form is Format.TABLE:
        print(message.text(payload), end="")
    else:
        output.print_rows(payload["alerts"], form, (*ALERT_FIELDS, "url"))


def list_outbox(
    panel: options.Panel = None,
    send: Annotated[
        bool, typer.Option("--send", help="First raise what is due, and try every waiting message.")
    ] = False,
    delivered: Annotated[bool, typer.Option("--all", help="List delivered messages too.")] = False,
    form: FormatOption = Format.TABLE,
    limit: LimitOption = None,
) -> None:
    """List the messages that are yet to be delivered."""
    with open_store(if_missing="refuse") as store, store.connect() as connection:
        panel_id = id_if_named(connection, panel)
        if send:
            from vuswatch_workers.alert import finish  # it would double the start of the other commands here

            outbox.retry_now(connection)
            finish(store)
        rows = outbox.listed(connection, panel_id, delivered=delivered, limit=output.row_limit(form, limit))
    columns = ("panel", "digest_id", "release_date", "kind", "channel", "attempts", "next_attempt_at", "delivered_at")
    output.print_rows(rows, form, (*columns, "error"))
    if send and any(row["delivered_at"] is None for row in rows):
        raise OutageError("some messages are still undelivered; they are kept, and will be tried again")
