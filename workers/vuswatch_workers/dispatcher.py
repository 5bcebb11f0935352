"""Publishes the ids of due jobs, keeping a few in the broker's queue at all times. Every worker runs one."""

import threading
import time
from collections.abc import Callable

import psycopg
import redis
import structlog
from kombu.exceptions import OperationalError as BrokerError

from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import ledger
from vuswatch_core.store.database import Store
from vuswatch_workers import chores

QUEUE = "vuswatch"
_BUSY_SECONDS = 0.05
_IDLE_SECONDS = 0.3
_REPORT_ALIVE_SECONDS = 5

_log = structlog.get_logger(__name__)


def dispatch(
    *,
    store: Store,
    broker: redis.Redis,
    publish: Callable[[int], None],
    name: str,
    queue_length: int,
    republish_seconds: float,
    stop: threading.Event,
) -> None:
    """A short queue keeps the ledger's order of priority, and bounds Redis however slow the model is."""
    while not stop.is_set():
        try:
            with store.connect() as connection:
                report_at = 0.0
                while not stop.is_set():
                    if time.monotonic() > report_at:
                        ledger.worker_alive(connection, name)
                        report_at = time.monotonic() + _REPORT_ALIVE_SECONDS
                    room = queue_length - int(broker.llen(QUEUE))
                    due = ledger.publishable(connection, room, republish_seconds) if room > 0 else []
                    for job_id in due:
                        publish(job_id)
                    stop.wait(_BUSY_SECONDS if due or room < queue_length else _IDLE_SECONDS)
        except (psycopg.OperationalError, OutageError, redis.RedisError, BrokerError) as error:
            _log.warning("dispatch postponed", error=str(error))
        except Exception:
            _log.exception("dispatch failed")
        stop.wait(2)


def repeat_chores(store: Store, stop: threading.Event) -> None:
    while not stop.wait(chores.INTERVAL_SECONDS):
        chores.run_chores(store)
