"""Runs the chores, so that one that fails holds up neither the others nor the jobs."""

import psycopg
import structlog

from vuswatch_core.errors import OutageError
from vuswatch_core.store.database import Store
from vuswatch_workers.registry import CHORES

INTERVAL_SECONDS = 3

_log = structlog.get_logger(__name__)


def run_chores(store: Store) -> list[Exception]:
    """Gives what went wrong, which is logged already."""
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
