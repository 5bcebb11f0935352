"""Keeps a store current: one check for `update`, and the schedule for `watch`."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from typing import NoReturn

import psycopg
import structlog

from vuswatch.choosing import Choice
from vuswatch.pipeline import Pipeline
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.jobs import scope
from vuswatch_core.logs import redact
from vuswatch_core.panels.gene_resolver import check_scope
from vuswatch_core.priority import models
from vuswatch_core.progress import Progress, Reporter, now_and_then
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import store_is_away
from vuswatch_core.store.locks import Lock, hold
from vuswatch_producer.fetch.update import Load, Update, Wanted, update
from vuswatch_producer.ingest import Options

_RECONNECT_SECONDS = 5
_FIRST_RETRY_SECONDS = 60
_CHORE_SECONDS = 30

_log = structlog.get_logger(__name__)


def check(steps: Pipeline, wanted: Wanted, options: Options, choose_model: Callable[[], Choice]) -> Update:
    """Choose the model, and then load the release if it is new. The scope is set either way."""

    def loader() -> Load:
        return partial(steps.diff, choice=choose_model())

    with steps.reporter.progress("Downloading") as report:
        result = update(steps.store, Settings().home, wanted, options, loader, report)
    if not result.is_new and not options.dry_run and options.genes is not None:
        with steps.store.connect() as connection, connection.transaction():
            hold(connection, Lock.CONTENT)
            check_scope(connection, () if options.genes == "all" else options.genes, scope.stored(connection))
            scope.limit_to(connection, options.genes)
    return result


def catch_up(steps: Pipeline, failure: Exception) -> None:
    """After a failed check, do the pending work and tell the panels. What fails here is logged, and not raised."""

    def score() -> None:
        with steps.store.connect() as connection:
            pending = connection.execute("select from job where state = 'pending' limit 1").fetchone() is not None
        if pending:
            steps.reporter.note(f"The check failed: {redact(str(failure))}. Finishing the pending work first.")
            steps.settle_model()
            steps.finish()

    attempt("telling the panels", steps.tell_panels)
    if steps.scoring.score and steps.scoring.wait and not Settings().broker_url:
        attempt("scoring", score)


def log_reporter() -> Reporter:
    """Logs each note unless it repeats the last, and long work now and then."""
    last = ""

    def note(message: str) -> None:
        nonlocal last
        if message != last:
            _log.info(last := message)

    def progress(title: str) -> AbstractContextManager[Progress]:
        return nullcontext(now_and_then(_CHORE_SECONDS, lambda share: note(f"{title}: {share:.0%}")))

    return Reporter(note=note, progress=progress)


def _model_if_usable(steps: Pipeline) -> Choice:
    """A model that can't be had leaves the scoring pending, and keeps no release from being loaded."""
    try:
        return steps.choose_model()
    except (UserError, OutageError) as error:
        _log.error("the model can't be used", error=str(error))
        return steps.choose_model(load=False)


def _start(steps: Pipeline) -> None:
    """Give a new store its model. From then on the store's is followed, through any `model use`."""
    with steps.store.connect() as connection:
        stored = models.active(connection)
    if not stored.fingerprint and steps.scoring.score:
        # Whoever starts `watch` by hand learns of a wrong model at once. A service would only be restarted for ever.
        steps.record_model(_model_if_usable(steps) if Settings().broker_url else steps.choose_model())
    elif stored.fingerprint and steps.scoring.applied_to(stored).name != stored.name:
        _log.warning("the store's model is kept", model=stored.name, passed_over=steps.scoring.model)
    if stored.fingerprint or steps.scoring.score:
        steps.scoring = replace(steps.scoring, model=None)


def attempt(what: str, step: Callable[[], object]) -> Exception | None:
    """Gives what went wrong, which is logged already."""
    try:
        step()
    except (UserError, OutageError, psycopg.OperationalError, OSError) as error:
        _log.error(f"{what} failed", error=str(error))
        return error
    except Exception as error:
        _log.exception(f"{what} failed")
        return error
    return None


def watch(steps: Pipeline, wanted: Wanted, options: Options, hours: float) -> NoReturn:
    """Check at once and then every `hours` (0: never); after a failure, sooner. In between, do what no worker will."""

    def check_once() -> None:
        result = check(steps, wanted, options, partial(_model_if_usable, steps))
        _log.info("release loaded" if result.is_new else "nothing new", **asdict(result.report))

    _start(steps)
    _log.info("watching", every_hours=hours)
    due, failures = time.monotonic() if hours else math.inf, 0
    while True:
        if time.monotonic() >= due:
            error = attempt("check", check_once)
            if error and store_is_away(error):
                wait: float = _RECONNECT_SECONDS
            else:
                # The waits grow fast, as each try can cost NCBI a whole download.
                failures = min(failures + 1, 10) if error else 0
                wait = _FIRST_RETRY_SECONDS * 5 ** (failures - 1) if error else math.inf
            due = time.monotonic() + min(wait, hours * 3600)
        if Settings().broker_url:
            attempt("telling the panels", steps.tell_panels)  # the workers do too, but they may be what is down
        else:
            attempt("scoring", partial(steps.finish, until=due))
        time.sleep(max(min(due - time.monotonic(), _CHORE_SECONDS), 0))
