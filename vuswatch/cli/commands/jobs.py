"""`jobs`, with `retry` and `run`."""

from typing import Annotated

import typer

from vuswatch.choosing import Scoring
from vuswatch.cli import options
from vuswatch.cli.output import TERMINAL, Format, FormatOption, LimitOption, note, print_rows, row_limit
from vuswatch.pipeline import Pipeline
from vuswatch_core.errors import UserError
from vuswatch_core.jobs import ledger
from vuswatch_core.store.database import connected, open_store

jobs_app = typer.Typer()


@jobs_app.callback(invoke_without_command=True)
def jobs(
    context: typer.Context,
    failed: Annotated[bool, typer.Option("--failed", help="Only the jobs that have failed for good.")] = False,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the failed and the pending jobs; retry or run them."""
    if context.invoked_subcommand:
        return
    columns = ("id", "kind", "state", "submissions", "scvs", "failures", "error", "priority", "created_at")
    with connected() as connection:
        rows = ledger.jobs(connection, failed_only=failed, limit=row_limit(form, limit))
        print_rows(rows, form, columns, columns[:7])


@jobs_app.command()
def retry(
    ids: Annotated[list[int] | None, typer.Argument(help="Default: every failed job.")] = None,
    wait: options.Wait = True,
) -> None:
    """Try failed jobs again."""
    with open_store(if_missing="refuse") as store, Pipeline(store, Scoring(wait=wait), reporter=TERMINAL) as steps:
        retried = ledger.retry(steps.context.connection, ids or None)
        if ids and not retried:
            raise UserError("none of these is a failed job: `vuswatch jobs --failed` lists those")
        note(f"Jobs to retry: {retried}")
        steps.finish(whole=True)


@jobs_app.command()
def run(model: options.Model = None) -> None:
    """Finish the pending jobs, such as those that --no-score or an interruption left."""
    with open_store(if_missing="refuse") as store, Pipeline(store, Scoring(model), reporter=TERMINAL) as steps:
        steps.resume()
