"""The store's model, and the change from one to the next. Callers that write hold Lock.CONTENT."""

from dataclasses import asdict, dataclass

from vuswatch_core.jobs import scope
from vuswatch_core.jobs.priorities import PRIORITY_PARAMETERS
from vuswatch_core.store.selection import EVERY_VARIANT
from vuswatch_core.store.sql import Connection, one, queries, script

_SQL = queries(__file__)


@dataclass(frozen=True)
class Model:
    """A checkpoint with its filter: all that decides a score."""

    name: str | None = None
    revision: str | None = None
    filter: str = "evidence-only"
    sentence_model: str | None = None
    checkpoint_fingerprint: str | None = None
    filter_fingerprint: str | None = None
    """Recorded once the checkpoint has passed its check, before the first score."""

    @property
    def fingerprint(self) -> str | None:
        return self.filter_fingerprint and f"{self.checkpoint_fingerprint}-{self.filter_fingerprint}"


def get(connection: Connection, model_id: int) -> Model:
    return Model(**one(connection, _SQL["get"], [model_id]))


def id_of(connection: Connection, state: str) -> int | None:
    row = connection.execute(_SQL["id_of"], [state]).fetchone()
    return row["id"] if row else None


def active(connection: Connection) -> Model:
    return Model(**one(connection, _SQL["active"]))


def upcoming(connection: Connection) -> Model | None:
    model_id = id_of(connection, "next")
    return None if model_id is None else get(connection, model_id)


def replace(connection: Connection, model_id: int, old: Model, new: Model) -> bool:
    """Rewrite a model's row, unless someone else has since it was read as `old`."""
    parameters = {"id": model_id, **asdict(new), **{f"old_{name}": value for name, value in asdict(old).items()}}
    return connection.execute(_SQL["replace"], parameters).rowcount == 1


def start_change(connection: Connection, model: Model) -> None:
    """Begin to fill a second table with this model's scores."""
    from vuswatch_core.priority.rerank import rerank  # it needs numpy, which would slow every reading command

    cancel_change(connection)
    model_id = one(connection, _SQL["insert_next"], asdict(model))["id"]
    scope.enqueue(connection, EVERY_VARIANT, backfill=True)
    rerank(connection, model_id, EVERY_VARIANT)


def cancel_change(connection: Connection) -> None:
    if (model_id := id_of(connection, "next")) is not None:
        script(connection, _SQL["forget"], {"model": model_id})


def next_is_ready(connection: Connection) -> bool:
    return bool(one(connection, _SQL["next_is_ready"])["ready"])


def switch(connection: Connection) -> None:
    parameters = {"model": id_of(connection, "active"), **PRIORITY_PARAMETERS}
    script(connection, _SQL["keep_first_flagged"] + _SQL["forget"] + _SQL["activate"], parameters)
