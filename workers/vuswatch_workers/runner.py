"""Runs one claimed job, and records the result in the ledger whatever happens."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
import structlog

from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.ledger import Job
from vuswatch_core.logs import redact
from vuswatch_core.metrics import instruments as metrics
from vuswatch_core.priority import models
from vuswatch_core.store.database import store_is_away
from vuswatch_core.store.locks import Lock, hold
from vuswatch_workers.context import Context, UnusableModelError
from vuswatch_workers.explain import EXPLAIN, explain
from vuswatch_workers.literature import LITERATURE, literature
from vuswatch_workers.pool import POOL, pool
from vuswatch_workers.score import score

JOBS = {ledger.SCORE: score, EXPLAIN: explain, POOL: pool, LITERATURE: literature}
COMMAND_OUTAGE_LIMIT_SECONDS = 120
MODEL_OUTAGE_SECONDS = 5
OTHER_OUTAGE_SECONDS = 60
# A lease is lost when a process dies, which a text or an unrelated fault may have caused. Splitting the batch costs
# nothing, so it is done early. Failing a summary drops its vote, so that is done late.
LOST_LEASES_TO_SPLIT = 2
LOST_LEASES_TO_FAIL = 6

_log = structlog.get_logger(__name__)


class _LostProcessError(Exception):
    pass


@contextmanager
def _lease_renewed(context: Context, job: Job) -> Iterator[None]:
    done = threading.Event()
    seconds = context.settings.lease_seconds

    def renew() -> None:
        while not done.wait(seconds / 3):
            with suppress(psycopg.OperationalError, OutageError), context.store.connect() as connection:
                ledger.renew(connection, job, seconds)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def _model_checked_on_error(context: Context, job: Job) -> Iterator[None]:
    """A broken model is an outage. Only if it works is an error held against the job's texts."""
    try:
        yield
    except (OutageError, psycopg.OperationalError):
        raise
    except Exception:
        if job.model_id is not None:
            context.check_model_works(job.model_id)
        raise


def _attempt(context: Context, job: Job) -> str:
    if job.lost_leases >= LOST_LEASES_TO_SPLIT and _split(context, job):
        return "postponed"
    if job.lost_leases >= LOST_LEASES_TO_FAIL:
        raise _LostProcessError(f"the process died {job.lost_leases} times while running this job")
    commit = JOBS[job.kind](context, job)
    with (connection := context.connection).transaction():
        hold(connection, Lock.CONTENT, shared=True)
        if not ledger.finish(connection, job):
            return "superseded"
        commit(connection)
    return "done"


def _split(context: Context, job: Job) -> bool:
    with (connection := context.connection).transaction():
        hold(connection, Lock.CONTENT, shared=True)
        return ledger.split(connection, job)


def _fail(context: Context, job: Job, error: Exception, *, final: bool = False) -> None:
    with (connection := context.connection).transaction():
        hold(connection, Lock.CONTENT, shared=True)
        ledger.fail(connection, job, _describe(error), final=final)


def _describe(error: Exception) -> str:
    text = str(error) if isinstance(error, OutageError) else f"{type(error).__name__}: {error}"
    return redact(" ".join(text.replace("\0", "").split()))[:500]


def _being_replaced(context: Context, job: Job) -> bool:
    return models.id_of(context.connection, "next") not in (None, job.model_id)


def outage_limit_seconds(context: Context) -> float:
    """How many seconds to wait out an outage. A command that runs the jobs itself has a user waiting."""
    return math.inf if context.settings.broker_url else COMMAND_OUTAGE_LIMIT_SECONDS


def _hand_back(context: Context, job: Job, seconds: float, cause: str) -> None:
    """Postpone the job, waiting for PostgreSQL if need be: a lease left to run out would count against its texts."""
    deadline = time.monotonic() + outage_limit_seconds(context)
    while True:
        try:
            return ledger.postpone(context.connection, job, seconds, cause)
        except (OutageError, psycopg.OperationalError) as error:
            if time.monotonic() > deadline or not (isinstance(error, OutageError) or store_is_away(error)):
                raise
        time.sleep(0.5)


def _run_and_record(context: Context, job: Job) -> str:
    try:
        with _lease_renewed(context, job), _model_checked_on_error(context, job):
            return _attempt(context, job)
    except (OutageError, psycopg.OperationalError) as error:
        if isinstance(error, UnusableModelError) and _being_replaced(context, job):
            # It will never run, and must not hold up the digests that the next model waits for.
            _fail(context, job, error, final=True)
            return "failed"
        metrics.JOBS.labels(job.kind, "postponed").inc()
        seconds = MODEL_OUTAGE_SECONDS if job.model_id else OTHER_OUTAGE_SECONDS
        _hand_back(context, job, 0 if store_is_away(error) else seconds, _describe(error))
        raise
    except Exception as error:
        _log.warning("job raised", error=_describe(error))
        if not _split(context, job):
            _fail(context, job, error, final=isinstance(error, _LostProcessError))
        return "failed"
    except KeyboardInterrupt:
        ledger.postpone(context.connection, job, 0, None)
        raise


def run(context: Context, job: Job) -> None:
    """An outage postpones the job, and is raised again for the caller to wait out."""
    with (
        structlog.contextvars.bound_contextvars(job_id=job.id, kind=job.kind),
        metrics.JOB_SECONDS.labels(job.kind).time(),
    ):
        result = _run_and_record(context, job)
        metrics.JOBS.labels(job.kind, result).inc()
        _log.info("job settled", result=result)
