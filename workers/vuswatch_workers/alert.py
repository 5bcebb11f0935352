"""The chore that raises digests and notices, and delivers them."""

from vuswatch_core.alerts import digests, notices, outbox
from vuswatch_core.store.database import Store


def alert(store: Store) -> None:
    """Deliveries go on in threads, so a slow channel doesn't hold this up."""
    with store.connect() as connection:
        digests.raise_digests(connection)
        notices.raise_notices(connection)
        outbox.deliver(store, connection)


def finish(store: Store) -> None:
    """For the end of a command that ran the chores itself: waits a little for the deliveries."""
    alert(store)
    with store.connect() as connection:
        outbox.flush(store, connection)
