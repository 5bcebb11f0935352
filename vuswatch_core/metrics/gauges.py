"""What the store says at the moment of a scrape, so that a restart resets nothing and every process agrees."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future

import psycopg
import structlog
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from vuswatch_core.errors import OutageError
from vuswatch_core.store.database import Store
from vuswatch_core.store.sql import Connection, queries

_SQL = queries(__file__)
READ_SECONDS = 5
"""Half of the scrape timeout in deploy/prometheus/prometheus.yml."""
_READ_SECONDS_IN_AN_OUTAGE = 1
_log = structlog.get_logger(__name__)

# Each has a query of its name, which gives `value` and a column for each label.
_HELP = {
    "release_age_seconds": "Time since the date of the newest full release loaded.",
    "release_submissions": "Submissions that the newest full release added, changed, removed or left unchanged.",
    "release_unknown_terms": "Terms in the newest full release's new records that the vocabulary lacks.",
    "changes_total": "Submissions added, changed and removed by all releases after a baseline.",
    "last_successful_check_timestamp_seconds": "When a check for a new release last succeeded; 0 if none has.",
    "consecutive_failed_checks": "Checks for a new release that have failed since the last that succeeded.",
    "backlog_jobs": "Jobs that wait or run.",
    "backlog_oldest_job_age_seconds": "Age of the oldest job that waits or runs; 0 if there is none.",
    "failed_jobs": "Jobs that have used up their attempts.",
    "undelivered_message_age_seconds": "Age of the oldest message that a panel's channel has not accepted; 0 if none.",
    "high_variants": "Candidates that score 0.8 or more, by direction and by how many labs' summaries do.",
}


def _family(connection: Connection, name: str) -> Metric:
    cursor = connection.execute(_SQL[name])
    labels = [column.name for column in cursor.description or () if column.name != "value"]
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"vuswatch_{name}", _HELP[name], labels=labels)
    for row in cursor:
        family.add_metric([row[label] for label in labels], float(row["value"]))
    return family


class StoreCollector(Collector):
    """Reads in a thread, since a hung server enforces no timeout, and a scrape that times out reports nothing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._starting = threading.Lock()
        self._reading: Future[list[Metric]] | None = None
        self._answered_last_time = True

    def _read(self, reading: Future[list[Metric]]) -> None:
        families = []
        try:
            with self._store.connect() as connection:
                connection.execute(f"set statement_timeout = '{READ_SECONDS}s'")
                families = [_family(connection, name) for name in _HELP]
        except (psycopg.Error, OutageError) as error:
            _log.warning("store not scraped", error=str(error))
        finally:
            self._answered_last_time = bool(families)
            reading.set_result(families)

    def collect(self) -> Iterator[Metric]:
        with self._starting:
            # Scrapes of a hung server share one thread and one connection.
            if self._reading is None or self._reading.done():
                self._reading = Future()
                threading.Thread(target=self._read, args=[self._reading], daemon=True).start()
            reading = self._reading
        try:
            families = reading.result(READ_SECONDS if self._answered_last_time else _READ_SECONDS_IN_AN_OUTAGE)
        except TimeoutError:
            _log.warning("store not scraped", error="PostgreSQL does not answer")
            families, self._answered_last_time = [], False
        yield GaugeMetricFamily("vuswatch_store_up", "Whether this process could read the store.", bool(families))
        yield from families
