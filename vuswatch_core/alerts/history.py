"""The digests and alerts that were raised."""

from collections.abc import Sequence

from psycopg.types.json import Jsonb

from vuswatch_core.alerts.events import Alert, Tally
from vuswatch_core.errors import UserError
from vuswatch_core.store.sql import Connection, Row, one, queries, script

_SQL = queries(__file__)


def next_id(connection: Connection) -> int:
    """The number for a digest that is about to be recorded, so that its notes can link to it."""
    return int(one(connection, _SQL["next_id"])["id"])


def record(
    connection: Connection,
    panel_id: int,
    *,
    kind: str,
    key: str,
    headline: str,
    notes: list[str],
    digest_id: int | None = None,
    rows: Sequence[Alert] = (),
    counted: Sequence[Row] = (),
) -> None:
    """Store a digest and put it in the outbox of each of the panel's channels, unless one with this key was raised."""
    values = {"panel": panel_id, "digest": digest_id or next_id(connection)}
    fields = {"kind": kind, "key": key, "headline": headline, "notes": notes}
    if connection.execute(_SQL["insert"], {**values, **fields}).rowcount:
        script(connection, _SQL["fill"], {**values, "rows": Jsonb(list(rows)), "counted": Jsonb(list(counted))})


def digests(connection: Connection, panel_id: int | None = None, limit: int | None = None) -> list[Row]:
    """Newest first, each with its count of `alerts` and of `undelivered` messages."""
    return connection.execute(_SQL["digests"], {"panel": panel_id, "id": None, "limit": limit}).fetchall()


def digest(connection: Connection, panel_id: int | None, digest_id: int, tally: Tally | None = None) -> Row:
    """One digest with all its `rows`: its alerts or, given a tally, the changes that this line counted."""
    found = connection.execute(_SQL["digests"], {"panel": panel_id, "id": digest_id, "limit": 1}).fetchone()
    if not found:
        raise UserError(f"there is no digest {digest_id}: `vuswatch digests` lists those there are")
    if tally:
        return {**found, "rows": connection.execute(_SQL["counted"], [digest_id, tally]).fetchall()}
    return {**found, "rows": alerts(connection, panel_id, digest_id)}


def alerts(
    connection: Connection, panel_id: int | None = None, digest_id: int | None = None, limit: int | None = None
) -> list[Row]:
    """The newest digest's first, and within a digest the most urgent."""
    return connection.execute(_SQL["alerts"], {"panel": panel_id, "digest": digest_id, "limit": limit}).fetchall()
