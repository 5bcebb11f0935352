"""Tells whether scoring has stopped, and why."""

import time

from vuswatch_core.store.locks import Lock, waits
from vuswatch_core.store.sql import Connection, one, queries

_SQL = queries(__file__)
_GAP_BETWEEN_JOBS_SECONDS = 3


def why_scoring_is_stopped(connection: Connection, lease_seconds: float, *, expect_workers: bool) -> str | None:
    """None if summaries are being scored, or if none is waiting."""
    deadline = time.monotonic() + _GAP_BETWEEN_JOBS_SECONDS
    while (scoring := one(connection, _SQL["scoring"]))["pending"]:
        if scoring["outage"]:
            return str(scoring["outage"])
        for wait in waits(connection, lease_seconds, ours_only=False):
            if wait.lock != Lock.PRODUCER:  # no job needs that one
                return f"it has waited over {lease_seconds:g} s for {wait}"
        if scoring["running"] or not expect_workers:
            break
        if time.monotonic() > deadline:
            return "jobs are waiting, and no worker is running one. Is the broker away, or a worker suspended?"
        time.sleep(0.1)
    return None
