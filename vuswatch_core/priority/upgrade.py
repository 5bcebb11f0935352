"""A store from before there were outlooks gains them when its table is first read."""

from psycopg.pq import TransactionStatus

from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.sql import Connection, one, queries

_SQL = queries(__file__)


def ensure_outlooks(connection: Connection) -> None:
    # Inside a caller's transaction, the lock would come out of order.
    if connection.info.transaction_status is TransactionStatus.IDLE and one(connection, _SQL["missing"])["missing"]:
        from vuswatch_core.priority import outlooks  # it needs numpy, which would slow every reading command

        with connection.transaction():
            hold(connection, Lock.CONTENT)
            outlooks.catch_up(connection)
