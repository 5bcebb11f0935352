"""From a release file to the finished table: what `ingest`, `update` and the demo do."""

import time
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from vuswatch import choosing
from vuswatch.choosing import Scoring
from vuswatch_core import logs
from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import scope
from vuswatch_core.priority import models
from vuswatch_core.progress import SILENT, Reporter
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store
from vuswatch_core.store.locks import Lock, hold
from vuswatch_core.store.sql import Connection, one
from vuswatch_producer.ingest import Options, Report, ingest

if TYPE_CHECKING:
    from vuswatch_workers.context import Context

_LONG_SECONDS = 60


class Pipeline(AbstractContextManager["Pipeline"]):
    """Holds the model, once it is loaded, from one step to the next."""

    def __init__(self, store: Store, scoring: Scoring, settings: Settings | None = None, reporter: Reporter = SILENT):
        self.store, self.scoring, self.settings, self.reporter = store, scoring, settings, reporter
        self._context: Context | None = None

    @property
    def context(self) -> "Context":
        # The workers' imports take longer than a small diff does.
        from vuswatch_workers.context import Context

        if self._context is None:
            logs.configure(quiet=True)
            self._context = Context(self.store, self.settings)
        return self._context

    def __exit__(self, *error: object) -> None:
        if self._context:
            self._context.close()

    def choose_model(self, *, load: bool = True) -> choosing.Choice:
        """The model to record with the next release. Unless nothing is to be scored, it must be usable."""
        if load and self.scoring.score:
            return choosing.choose(self.context, self.scoring)
        with self.store.connect() as connection:
            return choosing.choose_unloaded(connection, self.scoring)

    def diff(self, path: Path, options: Options, choice: choosing.Choice | None = None) -> Report:
        """Commit the release with its jobs, and with the model, which is chosen now unless it was before."""
        choice = choice or self.choose_model(load=not options.dry_run)
        if choice.upcoming:
            self.reporter.note("This version reads or scores summaries differently, so the store is being scored anew.")
        started = time.monotonic()

        def accepted(connection: Connection) -> None:
            if time.monotonic() - started > _LONG_SECONDS:
                self.reporter.note("Accepted. Storing and ranking take up to as long again.")
            if options.genes is None and (genes := scope.stored(connection)):
                self.reporter.note(
                    f"Scoring the store's {len(genes):,} genes and the panels'. `--genes all` widens that."
                )
            choice.record(connection)

        with self.reporter.progress(f"Reading {path.name}") as report:
            return ingest(self.store, path, options, report, accepted)

    def finish(self, *, until: float | None = None, whole: bool = False) -> None:
        """Run the pending jobs, or wait for the workers, and send what is due. `until` is a monotonic deadline."""
        try:
            if self.scoring.score and self.scoring.wait:
                from vuswatch_workers.drain import drain

                drain(self.context, self.reporter, until=until, whole=whole)
        except OutageError:
            self.tell_panels()
            raise
        self.tell_panels()
        with self.store.connect() as connection:
            if failed := one(connection, "select count(*) from job where state = 'failed'")["count"]:
                self.reporter.note(f"Failed jobs: {failed}. See `vuswatch jobs --failed`, and `vuswatch jobs retry`.")

    def tell_panels(self) -> None:
        """Raise the digests and notices that are due, and deliver what is in the outbox. It needs no model."""
        with self.store.connect() as connection:
            any_panel = one(connection, "select exists (select from panel)")["exists"]
        if any_panel:
            from vuswatch_workers import alert

            logs.configure(quiet=True)
            alert.finish(self.store)

    def record_model(self, choice: choosing.Choice) -> None:
        with self.store.connect() as connection, connection.transaction():
            hold(connection, Lock.CONTENT)
            choice.record(connection)

    def settle_model(self) -> None:
        """Record the model that was asked for, as loading a release would."""
        if self.scoring.score:
            self.record_model(self.choose_model())

    def resume(self) -> None:
        """Settle the model, and finish what earlier commands left."""
        self.settle_model()
        self.finish(whole=True)

    def change_model(self) -> bool:
        """Start scoring with another model. False if the store has it already."""
        from vuswatch_workers.models import preparer_of

        connection = self.context.connection
        wanted = choosing.with_files(self.context, self.scoring.applied_to(models.active(connection)))
        fingerprint = replace(wanted, filter_fingerprint=preparer_of(wanted).fingerprint).fingerprint
        with connection.transaction():
            hold(connection, Lock.CONTENT)
            stored, upcoming = models.active(connection), models.upcoming(connection)
            if stored.fingerprint in (None, fingerprint):
                models.cancel_change(connection)
                kept = replace(wanted, filter_fingerprint=stored.filter_fingerprint or wanted.filter_fingerprint)
                choosing.Choice(stored, kept).record(connection)
            elif not upcoming or upcoming.fingerprint != fingerprint:
                models.start_change(connection, wanted)
        return stored.fingerprint != fingerprint
