"""The job that searches Europe PMC for the top of the opted-in panels' queues.

It never waits out an outage: it logs the cause, ends, and is not queued again for an hour.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import structlog

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.ledger import Job
from vuswatch_core.jobs.priorities import JobPriority
from vuswatch_core.literature import shelf
from vuswatch_core.literature.settings import LiteratureSettings
from vuswatch_core.priority import queues
from vuswatch_core.store.sql import Connection, Row
from vuswatch_workers.context import Commit, Context

# The HTTP client and the classifier are imported on use: most runs search nothing.
if TYPE_CHECKING:
    from vuswatch_core.literature.europepmc import EuropePMC

LITERATURE = "literature"
JOB_SECONDS = 30
REPEAT_SECONDS = 600
OUTAGE_SECONDS = 3600

_log = structlog.get_logger(__name__)


def due(connection: Connection) -> list[Row]:
    return shelf.due(connection, queues.tops(connection, LiteratureSettings().literature_top, opted_in=True))


def search_due(
    connection: Connection, client: "EuropePMC", progress: Callable[[float, float], None] | None = None
) -> Iterator[int]:
    """Search each variant that is due, keep its papers at once, and give its id. Doing so twice does no harm."""
    from vuswatch_core.literature import classifier, search, synonyms

    settings = LiteratureSettings()
    model = classifier.load(settings.literature_model)
    for done, variant in enumerate(variants := due(connection)):
        if progress:
            progress(done, len(variants))
        names = synonyms.names(variant["name"] or "", variant["gene"], variant["rsid"], variant["names"])
        try:
            findings = search.search(client, model, names, settings.literature_papers)
        except OutageError:
            shelf.defer(connection, variant["variation_id"])
            raise
        shelf.keep(connection, variant["variation_id"], findings, settings.literature_days)
        yield variant["variation_id"]


def queue_literature(connection: Connection) -> None:
    with connection.transaction():
        if queues.start_round(connection, LITERATURE, REPEAT_SECONDS) and due(connection):
            ledger.enqueue(connection, LITERATURE, JobPriority.LITERATURE)


def literature(context: Context, job: Job) -> Commit:
    from vuswatch_core.literature import europepmc

    again, pause = False, 0
    try:
        with europepmc.connect(tries=2 if context.settings.broker_url else 1, seconds=JOB_SECONDS) as client:
            for variation_id in search_due(context.connection, client):
                _log.info("literature searched", variation_id=variation_id)
    except europepmc.DeadlineError:
        # Workers queue the rest at once. A command that runs the jobs itself has a user waiting, and stops here.
        again = bool(context.settings.broker_url)
    except (OutageError, UserError) as error:
        again, pause = True, OUTAGE_SECONDS
        _log.warning("literature search paused for an hour", error=str(error))
    return lambda connection: queues.end_round(connection, LITERATURE, again=again, pause_seconds=pause)
