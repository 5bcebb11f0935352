"""The chore that makes the next model the active one, once its table is whole."""

import structlog

from vuswatch_core.alerts.baseline import reset_baseline
from vuswatch_core.alerts.digests import digests_pending
from vuswatch_core.priority import models
from vuswatch_core.store.database import Store
from vuswatch_core.store.locks import Lock, hold

_log = structlog.get_logger(__name__)


def switch_model(store: Store) -> None:
    with store.connect() as connection:
        if not models.next_is_ready(connection) or digests_pending(connection):
            return
        with connection.transaction():
            hold(connection, Lock.CONTENT)
            if models.next_is_ready(connection) and not digests_pending(connection):
                models.switch(connection)
                reset_baseline(connection)
                _log.info("model switched", model=models.active(connection).name)
