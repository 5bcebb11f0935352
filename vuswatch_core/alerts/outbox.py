"""Delivers the outbox, at least once, with a thread for each channel so that a stalled one holds up nothing else."""

import logging
import threading
import time

import psycopg

from vuswatch_core.alerts import channels, history, message
from vuswatch_core.alerts.settings import AlertSettings
from vuswatch_core.store.database import Store
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
_LOG = logging.getLogger(__name__)
_THREAD = "vuswatch-delivery"
MOST_THREADS = 8


def deliver(store: Store, connection: Connection) -> None:
    """Start on whatever is due, and return at once."""
    due = connection.execute(_SQL["due_channels"], [max(MOST_THREADS - len(_threads()), 0)]).fetchall()
    for channel in due:
        # The connection is made here: one made later could restart an embedded server that its command has left.
        arguments = (store.connect(), channel, AlertSettings.of_store(connection))
        threading.Thread(target=_deliver_channel, args=arguments, name=_THREAD, daemon=True).start()


def flush(store: Store, connection: Connection) -> None:
    """Deliver what is due before a command ends. What outlasts the wait is tried again by a later one."""
    deadline = time.monotonic() + 1.5 * AlertSettings().delivery_timeout
    started = one(connection, "select clock_timestamp() as now")["now"]
    while time.monotonic() < deadline:
        deliver(store, connection)
        if not (running := _threads()):
            return
        running[0].join(0.25)
        if not _threads() and not one(connection, _SQL["was_due"], [started])["due"]:
            return


def retry_now(connection: Connection, panel_id: int | None = None) -> None:
    connection.execute(_SQL["retry_now"], {"panel": panel_id})


def undelivered(connection: Connection, panel_id: int) -> list[Row]:
    """For each `channel` that has failed to take any: how many `digests` wait for it, and the last `error`."""
    return connection.execute(_SQL["undelivered"], [panel_id]).fetchall()


def listed(connection: Connection, panel_id: int | None, *, delivered: bool, limit: int | None = None) -> list[Row]:
    """The messages that wait, and with `delivered` the others too."""
    return connection.execute(_SQL["listed"], {"panel": panel_id, "all": delivered, "limit": limit}).fetchall()


def _threads() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name == _THREAD]


def _deliver_channel(connection: Connection, channel: Row, settings: AlertSettings) -> None:
    """The lock on the channel lasts as long as the connection, so it ends with a killed process."""
    try:
        with connection:
            if one(connection, _SQL["lock"], [channel["id"]])["held"]:
                for waiting in connection.execute(_SQL["due"], [channel["id"]]).fetchall():
                    _attempt(connection, channel, waiting, settings)
    except psycopg.OperationalError:
        _LOG.warning("the database went away during a delivery, which will be tried again")


def _attempt(connection: Connection, channel: Row, waiting: Row, settings: AlertSettings) -> None:
    if not connection.execute(_SQL["begin"], [waiting["id"], channel["id"]]).rowcount:
        return
    payload = message.payload(history.digest(connection, None, waiting["digest_id"]), settings.public_url)
    if error := channels.try_sending(channel, payload, waiting["key"], settings):
        named = f"{channel['kind']} ({channel['label']})"
        _LOG.warning("%s did not take a digest, which will be sent again: %s", named, error)
    connection.execute(_SQL["end"], {"id": waiting["id"], "error": error})
