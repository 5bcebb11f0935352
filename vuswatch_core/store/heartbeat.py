"""Keeps a suspended process from holding others up for longer than its lease.

PostgreSQL frees a dead client's locks, but a suspended one keeps them for ever. Its own timeouts don't help: they
miss a client that stops during a COPY, and would end a healthy ingest, which reads for minutes between statements.

So a process with open connections sends a query, its heartbeat, ten times a lease or more. All its sessions carry
one `application_name`, so `pg_stat_activity` shows when it was last heard from. With each beat it also ends the
sessions with which silent processes hold locks, and logs what its own sessions are waiting for.
"""

import logging
import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from weakref import WeakSet

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row

from vuswatch_core.settings import Settings
from vuswatch_core.store.locks import WAIT_WORTH_TELLING_SECONDS, Wait, waits
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)

# Not structlog, which prints to stdout in a command that has not set up its log.
_log = logging.getLogger(__name__)


class _Heartbeat:
    def __init__(self, conninfo: str) -> None:
        self.connections: WeakSet[Connection] = WeakSet()
        self._conninfo = conninfo
        self._lease = Settings().lease_seconds
        self._interval = min(self._lease / 10, 1)
        # The queries read the lease and the process from this name. PostgreSQL keeps 63 bytes of it.
        self.name = f"vuswatch {self._lease:.3f}s {secrets.token_hex(4)} {os.getpid()}@{socket.gethostname()}"[:63]

    def _wait_for_next_beat(self) -> bool:
        """False once the process has closed its last connection."""
        time.sleep(self._interval)
        with _registry_lock:
            if any(not connection.closed for connection in self.connections):
                return True
            del _heartbeats[self._conninfo]
            return False

    def _connect(self) -> Connection:
        return psycopg.connect(self._conninfo, autocommit=True, row_factory=dict_row, application_name=self.name)

    def run(self) -> None:
        # A command that ends before its first beat pays for no second connection.
        while self._wait_for_next_beat():
            with suppress(psycopg.Error), self._connect() as own:
                self._beat_until_closed(own)
                return

    def _beat_until_closed(self, own: Connection) -> None:
        told: set[Wait] = set()
        steady_since = last_beat = time.time()  # unlike the monotonic clock, it counts a laptop's sleep
        while True:
            waiting = waits(own, WAIT_WORTH_TELLING_SECONDS, ours_only=True)
            for wait in waiting - told:
                _log.warning("Waiting for %s.", wait)
            told = waiting
            # When the machine or the server was paused, every process looks silent. Let them speak before judging.
            if time.time() - last_beat > self._lease / 2:
                steady_since = time.time()
            last_beat = time.time()
            if last_beat - steady_since > self._lease / 4:
                for row in own.execute(_SQL["end_sessions_of_silent_processes"]):
                    _log.warning("Process %s seems to be suspended, so its locks were taken from it.", row["process"])
            if not self._wait_for_next_beat():
                return


_heartbeats: dict[str, _Heartbeat] = {}
_registry_lock = threading.Lock()


def _forget_heartbeats_of_parent() -> None:
    global _registry_lock
    _registry_lock = threading.Lock()
    _heartbeats.clear()


os.register_at_fork(after_in_child=_forget_heartbeats_of_parent)


def keep_alive(connection: Connection) -> None:
    """Vouch for this connection for as long as it is open and this process runs."""
    conninfo = make_conninfo(connection.info.dsn, password=connection.info.password or None)
    with _registry_lock:
        if conninfo not in _heartbeats:
            _heartbeats[conninfo] = _Heartbeat(conninfo)
            threading.Thread(target=_heartbeats[conninfo].run, name="vuswatch-heartbeat", daemon=True).start()
        heartbeat = _heartbeats[conninfo]
        heartbeat.connections.add(connection)
    connection.execute(_SQL["name_session"], [heartbeat.name])
