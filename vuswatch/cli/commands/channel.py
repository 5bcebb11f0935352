"""`vuswatch channel`: where a panel's digests go."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

from vuswatch.cli import output
from vuswatch.cli.output import Format, FormatOption, note
from vuswatch.panel_files import from_environment
from vuswatch_core.alerts import channels
from vuswatch_core.panels.panel import get
from vuswatch_core.store.database import connected

channel = typer.Typer(help="Manage where a panel's digests go: email, Slack, Teams, webhooks.")


@channel.command()
def add(
    panel: str,
    url: Annotated[
        str, typer.Argument(help="mailtos://user:password@host?to=..., a Slack, Teams or other webhook, or env:NAME.")
    ],
    secret: Annotated[str | None, typer.Option(help="Signs a webhook; may be env:NAME. Default: a new one.")] = None,
) -> None:
    """Add a channel to a panel, or change a webhook's secret."""
    url, secret = from_environment(url), secret and from_environment(secret)
    with connected() as connection:
        announce([channels.add(connection, get(connection, panel), url, secret)])


@channel.command("list")
def list_channels(panel: str, form: FormatOption = Format.TABLE) -> None:
    """List a panel's channels, without their secrets."""
    with connected() as connection:
        rows = channels.listed(connection, get(connection, panel))
    output.print_rows(rows, form, ("id", "kind", "label", "undelivered", "error"))


@channel.command()
def remove(panel: str, id: int) -> None:
    """Remove a channel. What it has not delivered goes to the next one that you add."""
    with connected() as connection:
        channels.remove(connection, get(connection, panel), id)
    note(f"Removed channel {id}.")


def announce(added: Iterable[Mapping[str, Any]]) -> None:
    for row in added:
        note(f"Channel {row['id']}: {row['kind']}, {row['label']}")
        if row["new_secret"]:
            print(f"Its signing secret, which is shown only now: {row['new_secret']}")
