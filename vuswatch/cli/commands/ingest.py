"""`ingest`."""

from pathlib import Path
from typing import Annotated

import typer

from vuswatch.choosing import Scoring
from vuswatch.cli import options
from vuswatch.cli.output import TERMINAL, JsonOption
from vuswatch.cli.reports import print_release
from vuswatch.pipeline import Pipeline
from vuswatch_core.errors import UserError
from vuswatch_core.store.database import open_store
from vuswatch_producer.ingest import Options


def ingest(
    file: Annotated[Path, typer.Argument(help="VCV XML, RCV XML or submission_summary; plain or gzipped.")],
    model: options.Model = None,
    genes: options.Genes = None,
    release_date: options.ReleaseDate = None,
    variants: Annotated[Path | None, typer.Option(help="The variant_summary for a submission_summary.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="The file is an excerpt: remove nothing.")] = False,
    allow_removals: options.AllowRemovals = False,
    rebaseline: options.Rebaseline = False,
    text_filter: options.TextFilter = None,
    sentence_model: options.SentenceModel = None,
    score: options.Score = True,
    wait: options.Wait = True,
    dry_run: options.DryRun = False,
    as_json: JsonOption = False,
) -> None:
    """Diff a local ClinVar release against the store, score what is new, and rank."""
    if not file.exists():
        raise UserError(f"cannot read {file}: no such file")
    how = Options(
        release_date=release_date.date() if release_date else None,
        variants=variants,
        partial=partial,
        allow_removals=allow_removals,
        rebaseline=rebaseline,
        dry_run=dry_run,
        genes=options.scope(genes),
    )
    scoring = Scoring(model=model, filter=text_filter, sentence_model=sentence_model, score=score, wait=wait)
    with (
        open_store(if_missing="temporary" if dry_run else "create") as store,
        Pipeline(store, scoring, reporter=TERMINAL) as steps,
    ):
        print_release(steps.diff(file, how), as_json=as_json, dry_run=dry_run)
        if not dry_run:
            steps.finish()
