"""A panel's channels. Their URLs and secrets are stored for sending, and never shown again."""

import base64
import secrets
from collections.abc import Sequence
from dataclasses import asdict, fields
from uuid import UUID, uuid4

from vuswatch_core.alerts import message
from vuswatch_core.alerts.senders import Channel, parse, send
from vuswatch_core.alerts.settings import AlertSettings
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.panels.panel import Panel
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
MOST_CHANNELS = 20


def listed(connection: Connection, panel: Panel) -> list[Row]:
    """`id`, `kind`, `label`, the count of `undelivered` messages and the last `error`."""
    return connection.execute(_SQL["listed"], [panel.id]).fetchall()


def add(connection: Connection, panel: Panel, url: str, secret: str | None = None) -> Row:
    """Gives `id`, `kind` and `label`, and this once the `new_secret` of a webhook that was given none."""
    channel = parse(url, secret)
    with connection.transaction():
        known = next((row for row in _stored(connection, panel) if row["url"] == channel.url), None)
        new_secret = None
        if channel.kind == "webhook" and not secret and not known:
            new_secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        row = one(
            connection, _SQL["add"], asdict(channel) | {"secret": new_secret or channel.secret, "panel": panel.id}
        )
        if len(_stored(connection, panel)) > MOST_CHANNELS:
            raise UserError(f"a panel can have {MOST_CHANNELS} channels")
        connection.execute(_SQL["adopt"], {"panel": panel.id, "channel": row["id"]})
    return {**row, "new_secret": new_secret}


def remove(connection: Connection, panel: Panel, channel_id: int) -> None:
    """The messages that it had not delivered go to the next channel that is added."""
    if not connection.execute(_SQL["remove"], [panel.id, channel_id]).rowcount:
        raise UserError(f"{panel.name} has no channel {channel_id}")


def replace_all(connection: Connection, panel: Panel, wanted: Sequence[tuple[str, str | None]]) -> list[Row]:
    """Make the panel's channels these URLs, each with its secret if it has one."""
    urls = [url.strip() for url, _ in wanted]
    connection.execute(_SQL["remove_others"], [panel.id, urls])
    return [add(connection, panel, url, secret) for url, secret in wanted]


def send_sample(connection: Connection, panel: Panel) -> list[Row]:
    """Send a made-up digest to each channel now. Gives `kind`, `label` and an `error` or None."""
    settings = AlertSettings.of_store(connection)
    payload = message.payload(message.sample(panel.name), settings.public_url)
    if not (stored := _stored(connection, panel)):
        raise UserError(f"{panel.name} has no channel to send to")
    return [
        {"kind": row["kind"], "label": row["label"], "error": try_sending(row, payload, uuid4(), settings)}
        for row in stored
    ]


def try_sending(stored: Row, payload: Row, key: UUID, settings: AlertSettings) -> str | None:
    """Send a message to a channel of the store. Gives why it failed, if it did."""
    channel = Channel(**{field.name: stored[field.name] for field in fields(Channel)})
    try:
        send(channel, payload, str(key), settings.delivery_timeout)
    except OutageError as failure:
        return str(failure)
    return None


def _stored(connection: Connection, panel: Panel) -> list[Row]:
    return connection.execute(_SQL["stored"], [panel.id]).fetchall()
