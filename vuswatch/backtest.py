"""Runs the product itself on an old release, in a scratch store, and checks its table against a later release."""

import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from vuswatch_producer import guards
from vuswatch_producer.ingest import Options, ingest
from vuswatch_producer.releases import open_release
from vuswatch_workers.context import Context
from vuswatch_workers.drain import Watcher, drain
from vuswatch_workers.models import checkpoint_of

from vuswatch.choosing import Scoring, choose
from vuswatch.cli.output import note, progress
from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import read_json
from vuswatch_core.priority.models import Model
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store, open_store
from vuswatch_study.backtest import cohort, measures
from vuswatch_study.training.split import RECORD


@dataclass(frozen=True)
class Release:
    path: Path
    options: Options

    def date(self) -> date:
        with open_release(self.path) as file:
            return guards.release_date(file, self.options.release_date, partial=False)


@dataclass(frozen=True)
class Backtest:
    old_release: date
    new_release: date
    model: str | None
    caution: str | None
    became: dict[str, int]
    """The candidates, by their status in the later release."""
    rows: list[dict[str, Any]]


def caution(model: Model, old: date) -> str | None:
    """Says so if the model may have been trained on labels from after the old release."""
    checkpoint = checkpoint_of(model)
    year = read_json((checkpoint.adapter or checkpoint.folder) / RECORD).get("latest_year")
    if year and year < old.year:
        return None
    known = f"its training data runs to {year}" if year else "it does not record when its training data ends"
    return (
        f"{model.name} may have been trained on labels given after {old} ({known}), which would flatter it. "
        "For a clean test, use a model trained on the old release: `vuswatch train OLD`."
    )


def backtest(old: Release, new: Release, scoring: Scoring, open_context: Callable[..., Context] = Context) -> Backtest:
    old_date, new_date = old.date(), new.date()
    if new_date <= old_date:
        raise UserError(
            f"{new.path} ({new_date}) is not later than {old.path} ({old_date}): give the old release first"
        )
    with tempfile.TemporaryDirectory(prefix="vuswatch-backtest-") as scratch:
        settings = Settings(home=Path(scratch), database_url=None, broker_url=None)
        with open_store(settings) as store, closing(open_context(store, settings)) as context:
            model, candidates = _rank(store, context, old, scoring)
            with progress(f"Reading {new.path.name}") as report:
                # Years apart, or in another format, many submissions are gone; and nothing in this one is scored.
                ingest(
                    store,
                    new.path,
                    replace(new.options, rebaseline=True, allow_removals=True, genes=frozenset()),
                    report,
                )
            later = cohort.later_statuses(context.connection, candidates)
    rows = list(measures.measure(candidates, later))
    return Backtest(
        old_release=old_date,
        new_release=new_date,
        model=model.name,
        caution=caution(model, old_date),
        became=dict(Counter(later).most_common()),
        rows=rows,
    )


def _rank(store: Store, context: Context, old: Release, scoring: Scoring) -> tuple[Model, list[cohort.Candidate]]:
    choice = choose(context, scoring)
    with progress(f"Reading {old.path.name}") as report:
        ingest(store, old.path, old.options, report, choice.record)
    cohort.score_only_candidates(context.connection)
    with progress("Scoring") as report:
        drain(context, Watcher(report, note))
    if not (candidates := cohort.candidates(context.connection)):
        raise UserError(f"{old.path} has no VUS or conflicting variant{' in those genes' if old.options.genes else ''}")
    return choice.active, candidates
