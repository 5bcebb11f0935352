"""The process that runs the jobs and chores for `serve`, and loads a release when an administrator asks.

It is a process of its own, at a low priority, so that neither a model nor a release can slow the pages.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from vuswatch import watching
from vuswatch.choosing import Scoring
from vuswatch.pipeline import Pipeline
from vuswatch_core import logs
from vuswatch_core.jobs import background, scope
from vuswatch_core.jobs.stalls import why_scoring_is_stopped
from vuswatch_core.model.checkpoint import DEFAULT_MODEL
from vuswatch_core.progress import Progress, Reporter, now_and_then
from vuswatch_core.store.database import Store, open_store
from vuswatch_producer.fetch.update import Wanted
from vuswatch_producer.ingest import Options
from vuswatch_workers.chores import run_chores
from vuswatch_workers.drain import drain

_IDLE_SECONDS = 2
_REPORT_SECONDS = 1
_MODEL_RETRY_SECONDS = 60
_SCOPES: dict[str | None, scope.Genes] = {"panels": frozenset(), "all": "all"}


def _reporter(store: Store) -> Reporter:
    """Logs the notes, and stores the progress for the pages to show."""

    def store_step(title: str | None, share_done: float | None = None) -> None:
        with store.connect() as connection:
            background.report_step(connection, title, share_done)

    @contextmanager
    def progress(title: str) -> Iterator[Progress]:
        try:
            yield now_and_then(_REPORT_SECONDS, partial(store_step, title))
        finally:
            store_step(None)

    return Reporter(note=watching.log_reporter().note, progress=progress)


def _in_words(error: Exception | None) -> str | None:
    return None if error is None else logs.redact(str(error) or type(error).__name__)[:500]


class _Worker:
    def __init__(self, steps: Pipeline) -> None:
        self.steps = steps
        self.score_from = 0.0
        """After a failure, the model is left alone until this time (monotonic)."""

    def take_turn(self) -> None:
        state = background.state(self.steps.context.connection)
        # A store that has no model keeps its choice: the default would be fixed by the first summary that it scored.
        model = None if state["model_chosen"] else os.environ.get("VUSWATCH_MODEL") or None
        if state["request"] is not None:
            request = background.LoadRequest(**state["request"])
            if not state["model_chosen"] and request.model:
                model = DEFAULT_MODEL if request.model == "default" else request.model
            self._load(request, model)
        elif state["jobs_pending"] and (state["model_chosen"] or model) and time.monotonic() > self.score_from:
            self._score(model)
        elif not state["jobs_pending"]:
            background.report_scoring_problem(self.steps.context.connection, None)
            run_chores(self.steps.store)
        else:
            self._do_without_scores()

    def _load(self, request: background.LoadRequest, model: str | None) -> None:
        self.steps.scoring, self.score_from = Scoring(model), 0
        options = Options(genes=_SCOPES.get(request.genes))
        load = partial(watching.check, self.steps, Wanted(request.source), options, self.steps.choose_model)
        error = watching.attempt("loading a release", load if request.download else self.steps.settle_model)
        background.end_request(self.steps.context.connection, _in_words(error))

    def _score(self, model: str | None) -> None:
        def score() -> None:
            self.steps.settle_model()
            background.report_scoring_problem(self.steps.context.connection, None)
            drain(self.steps.context, self.steps.reporter)

        self.steps.scoring = Scoring(model)
        if error := watching.attempt("scoring", score):
            self.score_from = time.monotonic() + _MODEL_RETRY_SECONDS
            background.report_scoring_problem(self.steps.context.connection, _in_words(error))

    def _do_without_scores(self) -> None:
        """Changes of class go out unscored, unless another command is doing the scoring."""
        context = self.steps.context
        if why_scoring_is_stopped(context.connection, context.settings.lease_seconds, expect_workers=True):
            self.steps.tell_panels()
        else:
            run_chores(self.steps.store)


def _stop_with_the_app() -> None:
    """`serve` holds the other end of the standard input, which closes however it ends."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    logs.configure()
    os.nice(10)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=_stop_with_the_app, daemon=True).start()
        with open_store() as store, Pipeline(store, Scoring(), reporter=_reporter(store)) as steps:
            background.start(steps.context.connection)
            worker = _Worker(steps)
            while True:
                watching.attempt("the work in the background", worker.take_turn)
                time.sleep(_IDLE_SECONDS)


if __name__ == "__main__":
    main()
