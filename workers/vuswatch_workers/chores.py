"""What runs between jobs. Each chore is cheap when there is nothing to do, and safe in several processes at once."""

import psycopg
import structlog

from vuswatch_core.alerts.baseline import reset_baseline
from vuswatch_core.alerts.digests import digests_pending
from vuswatch_core.errors import OutageError
from vuswatch_core.priority import models
from vuswatch_core.store.database import Store
from vuswatch_core.store.locks import Lock, hold
from vuswatch_workers.alert import alert
from vuswatch_workers.explain import queue_explaining
from vuswatch_workers.literature import queue_literature
from vuswatch_workers.pool import queue_pooling

INTERVAL_SECONDS = 3

_log = structlog.get_logger(__name__)


def switch_model(store: Store) -> None:
    """Make the next model the active one, once its table is whole."""
    with store.connect() as connection:
        if not models.next_is_ready(connection) or digests_pending(connection):
            return
        with connection.transaction():
            hold(connection, Lock.CONTENT)
            if models.next_is_ready(connection) and not digests_pending(connection):
                models.switch(connection)
                reset_baseline(connection)
                _log.info("model switched", model=models.active(connection).name)


def queue_jobs_that_follow_scoring(store: Store) -> None:
    with store.connect() as connection:
        queue_explaining(connection)
        queue_pooling(connection)
        queue_literature(connection)


CHORES = [alert, switch_model, queue_jobs_that_follow_scoring]


def run_chores(store: Store) -> list[Exception]:
    """One that fails holds up neither the others nor the jobs. Gives what went wrong, which is logged already."""
    errors: list[Exception] = []
    for chore in CHORES:
        try:
            chore(store)
        except (OutageError, psycopg.OperationalError) as error:
            _log.warning("chore postponed", chore=chore.__name__, error=str(error))
        except Exception as error:
            _log.exception("chore failed", chore=chore.__name__)
            errors.append(error)
    return errors
