"""The state of the store at a glance. Nothing here counts a large table."""

from vuswatch_core.priority import models
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
RELEASE_COLUMNS = (
    "release_date",
    "format",
    "partial",
    "baseline",
    "added",
    "changed",
    "removed",
    "unchanged",
    "unknown_terms",
    "source",
    "loaded_at",
)


def _model(model: models.Model | None) -> Row | None:
    if model is None or model.name is None:
        return None
    return {"name": model.name, "revision": model.revision, "filter": model.filter, "fingerprint": model.fingerprint}


def status(connection: Connection) -> Row:
    return {
        **one(connection, _SQL["status"]),
        "model": _model(models.active(connection)),
        "next_model": _model(models.upcoming(connection)),
    }


def provenance(connection: Connection) -> Row:
    """What a table was made from, and whether it is whole."""
    return one(connection, _SQL["provenance"])


def releases(connection: Connection) -> list[Row]:
    return connection.execute("select * from release order by id desc").fetchall()
