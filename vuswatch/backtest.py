"""Runs the product itself on an old release, in a scratch store, and checks its table against a later release."""

import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from vuswatch.choosing import Scoring, choose, choose_unloaded
from vuswatch.cli.output import TERMINAL, progress
from vuswatch_core.clinvar.calls import OTHER
from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import read_json
from vuswatch_core.priority.models import Model
from vuswatch_core.ranking.outlook_model import OutlookModel, shipped
from vuswatch_core.ranking.sites import STATUS_CODES
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store, open_store
from vuswatch_producer import guards
from vuswatch_producer.ingest import Options, ingest
from vuswatch_producer.releases import open_release
from vuswatch_study.backtest import cohort, measures
from vuswatch_study.backtest.fit import fit as fit_outlook
from vuswatch_study.training.split import RECORD
from vuswatch_workers.context import Context
from vuswatch_workers.drain import drain
from vuswatch_workers.models import checkpoint_of

FITTED = "fitted outlook"
_STATUS_NAMES = {cohort.WITHDRAWN: "withdrawn", **{int(code): str(name) for name, code in STATUS_CODES.items()}}


@dataclass(frozen=True)
class BacktestRelease:
    path: Path
    options: Options

    def date_and_format(self) -> tuple[date, str]:
        with open_release(self.path) as file:
            return guards.release_date(file, self.options.release_date, partial=False), file.source.format


@dataclass(frozen=True)
class Backtest:
    old_release: date
    new_release: date
    model: str | None
    caution: str | None
    became: dict[str, int]
    """The candidates, by their status in the later release."""
    rows: list[dict[str, Any]]
    calibration: list[dict[str, Any]]
    fitted: OutlookModel | None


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


def outlook_caution(old: date, new: date) -> str | None:
    """Says so if the shipped outlook was fitted on some of the reclassifications that are being measured."""
    basis = shipped().fitted_on
    if new <= basis.old_release or old >= basis.new_release:
        return None
    return (
        f"The shipped outlook was fitted on what was reclassified from {basis.old_release} to {basis.new_release}, "
        f"which would flatter it. With --fit, the rows of `{FITTED}` are a clean test."
    )


def backtest(
    old: BacktestRelease,
    new: BacktestRelease,
    scoring: Scoring,
    open_context: Callable[..., Context] = Context,
    *,
    held_out: bool = False,
    fit: bool = False,
    other: OutlookModel | None = None,
) -> Backtest:
    """With `fit`, an outlook is fitted on three quarters of the genes. With it or `held_out`, the rest are measured.

    The outlook that is returned is then fitted again on all the genes, unless `held_out`. `other` is measured too.
    """
    model, everyone = follow_candidates(old, new, scoring, open_context)
    measured, fitted = everyone, None
    if fit:
        other = fitted = fit_outlook(everyone, everyone.members & ~everyone.held_out(), shipped())
    if fit and not held_out:
        fitted = fit_outlook(everyone, everyone.members, shipped())
    if held_out or fit:
        measured = replace(everyone, members=everyone.members & everyone.held_out())
        if not measured.members.any():
            raise UserError(f"{old.path} has no VUS or conflicting variant in the genes that are held out")
    if other:
        measured = measured.with_ranker(FITTED, other)
    cautions = (
        model and caution(model, measured.old_release),
        outlook_caution(measured.old_release, measured.new_release),
    )
    became = Counter(_STATUS_NAMES.get(code, OTHER) for code in measured.later[measured.members].tolist())
    return Backtest(
        old_release=measured.old_release,
        new_release=measured.new_release,
        model=model.name if model else None,
        caution=" ".join(text for text in cautions if text) or None,
        became=dict(became.most_common()),
        rows=measures.measure(measured),
        calibration=measures.calibration(measured, FITTED if other else "outlook"),
        fitted=fitted,
    )


def follow_candidates(
    old: BacktestRelease, new: BacktestRelease, scoring: Scoring, open_context: Callable[..., Context]
) -> tuple[Model | None, cohort.Cohort]:
    (old_date, old_format), (new_date, new_format) = old.date_and_format(), new.date_and_format()
    if new_date <= old_date:
        raise UserError(
            f"{new.path} ({new_date}) is not later than {old.path} ({old_date}): give the old release first"
        )
    with tempfile.TemporaryDirectory(prefix="vuswatch-backtest-") as scratch:
        settings = Settings(home=Path(scratch), database_url=None, broker_url=None)
        with open_store(settings) as store, closing(open_context(store, settings)) as context:
            model = _rank(store, context, old, scoring)
            candidates = cohort.read(context.connection, old_date, new_date)
            if not candidates.members.any():
                where = " in those genes" if old.options.genes else ""
                raise UserError(f"{old.path} has no VUS or conflicting variant{where}")
            # Years apart, or in another format, many submissions are gone; and nothing in this one is scored.
            options = replace(new.options, rebaseline=new_format != old_format, allow_removals=True, genes=frozenset())
            with progress(f"Reading {new.path.name}") as report:
                ingest(store, new.path, options, report)
            return model, cohort.with_outcomes(context.connection, candidates)


def _rank(store: Store, context: Context, old: BacktestRelease, scoring: Scoring) -> Model | None:
    choice = choose(context, scoring) if scoring.score else choose_unloaded(context.connection, scoring)
    with progress(f"Reading {old.path.name}") as report:
        ingest(store, old.path, old.options, report, choice.record)
    if not scoring.score:
        return None
    cohort.score_only_candidates(context.connection)
    drain(context, TERMINAL)
    return choice.active
