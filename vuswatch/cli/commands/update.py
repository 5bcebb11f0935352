"""`update` and `watch`."""

import signal
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from vuswatch import watching
from vuswatch.choosing import Scoring
from vuswatch.cli import options
from vuswatch.cli.output import TERMINAL, JsonOption, note
from vuswatch.cli.reports import print_release
from vuswatch.pipeline import Pipeline
from vuswatch_core import logs
from vuswatch_core.metrics.exporter import exporting, write_textfile
from vuswatch_core.store.database import open_store
from vuswatch_producer.fetch.layout import parse_month
from vuswatch_producer.fetch.server import FetchSettings
from vuswatch_producer.fetch.update import Wanted, keeps_store_current
from vuswatch_producer.ingest import Options

_FORMATS = {"vcv": "vcv", "tables": "table", None: None}
SourceOption = Annotated[
    Literal["vcv", "tables"] | None,
    typer.Option(
        envvar="VUSWATCH_SOURCE",
        case_sensitive=False,
        help="The VCV XML (6 GB), or the two tables (850 MB; no OrgID, consequence or merges). "
        "Default: the store's, or else vcv.",
    ),
]


def update(
    source: SourceOption = None,
    release: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="That month's archived release.")] = None,
    model: options.Model = None,
    genes: options.Genes = None,
    allow_removals: options.AllowRemovals = False,
    rebaseline: options.Rebaseline = False,
    text_filter: options.TextFilter = None,
    sentence_model: options.SentenceModel = None,
    score: options.Score = True,
    wait: options.Wait = True,
    dry_run: options.DryRun = False,
    metrics_file: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write Prometheus metrics here at the end, even on failure.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch ClinVar's newest release, if the store lacks it, and ingest it."""
    logs.configure()
    wanted = Wanted(_FORMATS[source], None if release is None else parse_month(release))
    how = Options(allow_removals=allow_removals, rebaseline=rebaseline, dry_run=dry_run, genes=options.scope(genes))
    scoring = Scoring(model=model, filter=text_filter, sentence_model=sentence_model, score=score, wait=wait)
    with (
        open_store(if_missing="temporary" if dry_run else "create") as store,
        Pipeline(store, scoring, reporter=TERMINAL) as steps,
    ):
        try:
            result = watching.check(steps, wanted, how, partial(steps.choose_model, load=not dry_run))
        except Exception as error:
            if keeps_store_current(wanted, how):
                watching.catch_up(steps, error)
            raise
        else:
            if not result.is_new:
                note("Nothing new.")
            print_release(result.report, as_json=as_json, dry_run=dry_run)
            if not dry_run:
                if not result.is_new and (model or text_filter or sentence_model):
                    steps.settle_model()
                steps.finish()
        finally:
            if metrics_file:
                write_textfile(store, metrics_file)


def watch(
    every: Annotated[
        float,
        typer.Option(
            min=0, metavar="HOURS", envvar="VUSWATCH_CHECK_HOURS", help="Between checks. With 0 it makes no check."
        ),
    ] = 24,
    source: SourceOption = None,
    model: Annotated[
        str | None,
        typer.Option(envvar="VUSWATCH_MODEL", help="For a store that has no model yet. Default: ClinVar-BERT."),
    ] = None,
    genes: options.Genes = None,
    score: options.Score = True,
) -> None:
    """Run `update` now and then daily, until stopped. With a broker, the scoring is left to the workers."""
    logs.configure()
    FetchSettings().checked_url()  # a wrong setting is reported now, and not in the log of each check
    how = Options(genes=options.scope(genes))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        open_store() as store,
        exporting(store),
        Pipeline(store, Scoring(model=model, score=score), reporter=watching.log_reporter()) as steps,
    ):
        watching.watch(steps, Wanted(_FORMATS[source]), how, every)
