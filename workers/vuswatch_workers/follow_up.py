"""The chore that queues the jobs that follow scoring. They share a connection, which costs more than their checks."""

from vuswatch_core.store.database import Store
from vuswatch_workers.explain import queue_explaining
from vuswatch_workers.literature import queue_literature
from vuswatch_workers.pool import queue_pooling


def follow_up(store: Store) -> None:
    with store.connect() as connection:
        queue_explaining(connection)
        queue_pooling(connection)
        queue_literature(connection)
