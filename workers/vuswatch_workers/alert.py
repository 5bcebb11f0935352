"""The chore that raises digests and notices, delivers them, and brings back the dismissed variants that they name."""

from vuswatch_core.alerts import digests, notices, outbox
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.store.database import Store


def alert(store: Store, *, scoring_here: bool = True) -> None:
    """Deliveries go on in threads, so a slow channel doesn't hold this up."""
    with store.connect() as connection:
        digests.raise_digests(connection, scoring_here=scoring_here)
        notices.raise_notices(connection)
        outbox.deliver(store, connection)
        recheck_decisions(connection)


def finish(store: Store) -> None:
    """For the end of a command that ran the chores itself: waits a little for the deliveries."""
    alert(store, scoring_here=False)
    with store.connect() as connection:
        outbox.flush(store, connection)
