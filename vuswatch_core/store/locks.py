"""Advisory locks, held until the transaction ends. Take them in the order in which they are listed."""

from dataclasses import dataclass
from enum import IntEnum

from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)
_NAMESPACE = 0x56555357
WAIT_WORTH_TELLING_SECONDS = 2


class Lock(IntEnum):
    MIGRATION = 1
    PRODUCER = 2
    """One ingest at a time, from reading the hashes to the commit."""
    CONTENT = 3
    """Exclusive to change submissions, the scope or the model; shared to commit a job's results."""


_HOLDER_IS: dict[int | None, str] = {
    Lock.MIGRATION: "upgrading or restoring the store",
    Lock.PRODUCER: "loading a release",
    Lock.CONTENT: "storing a release, a panel, a model or scores",
}


def hold(connection: Connection, lock: Lock, *, shared: bool = False) -> None:
    connection.execute(_SQL["hold_shared" if shared else "hold"], [_NAMESPACE, lock.value])


@dataclass(frozen=True)
class Wait:
    holder: str
    lock: int | None
    """None for a lock that is not listed here, such as a row's."""

    def __str__(self) -> str:
        return f"{self.holder}, which is {_HOLDER_IS.get(self.lock, 'using the same data')}"


def waits(connection: Connection, seconds: float, *, ours_only: bool) -> set[Wait]:
    """What this process, or any of vuswatch's, has been waiting for that long."""
    parameters = {"namespace": _NAMESPACE, "seconds": seconds, "ours_only": ours_only}
    return {Wait(**row) for row in connection.execute(_SQL["waits"], parameters)}
