"""`status`, `jobs` and `worker`."""

import os
from typing import Annotated

import typer

from vuswatch.cli import options
from vuswatch.cli.output import (
    TERMINAL,
    Format,
    FormatOption,
    JsonOption,
    LimitOption,
    note,
    print_json,
    print_rows,
    row_limit,
)
from vuswatch_core.cores import usable_cores
from vuswatch_core.errors import UserError
from vuswatch_core.export import cell_text, printable

app = typer.Typer()
jobs_app = typer.Typer()
app.add_typer(jobs_app, name="jobs")


@app.command()
def status(
    as_json: JsonOption = False, form: Annotated[Format | None, typer.Option("--format", hidden=True)] = None
) -> None:
    """The release, the model, and the work that is left."""
    from vuswatch_core.store.database import connected
    from vuswatch_core.store.status import status

    with connected() as connection:
        state = status(connection)
    if as_json or form is Format.JSON:
        print_json(state)
        return
    state["scope"] = f"{len(state['scope'])} genes, and the panels'" if state["scope"] else "every gene"
    for name, value in state.items():
        text = f"{value['name']}, filter {value['filter']}" if isinstance(value, dict) else cell_text(value)
        print(f"{name.replace('_', ' '):21}{printable(text) or '-'}")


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
    from vuswatch_core.store import ledger
    from vuswatch_core.store.database import connected

    columns = ("id", "kind", "state", "submissions", "scvs", "failures", "error", "priority", "created_at")
    with connected() as connection:
        print_rows(
            ledger.jobs(connection, failed_only=failed, limit=row_limit(form, limit)), form, columns, columns[:7]
        )


@jobs_app.command()
def retry(
    ids: Annotated[list[int] | None, typer.Argument(help="Default: every failed job.")] = None,
    wait: options.Wait = True,
) -> None:
    """Try failed jobs again."""
    from vuswatch.choosing import Scoring
    from vuswatch.pipeline import pipeline
    from vuswatch_core.store import ledger
    from vuswatch_core.store.database import open_store

    with open_store(if_missing="refuse") as store, pipeline(store, Scoring(wait=wait), reporter=TERMINAL) as steps:
        retried = ledger.retry(steps.context.connection, ids or None)
        if ids and not retried:
            raise UserError("none of these is a failed job: `vuswatch jobs --failed` lists those")
        note(f"Jobs to retry: {retried}")
        steps.finish(whole=True)


@jobs_app.command()
def run(model: options.Model = None) -> None:
    """Finish the pending jobs, such as those that --no-score or an interruption left."""
    from vuswatch.choosing import Scoring
    from vuswatch.pipeline import pipeline
    from vuswatch_core.store.database import open_store

    with open_store(if_missing="refuse") as store, pipeline(store, Scoring(model), reporter=TERMINAL) as steps:
        steps.resume()


@app.command()
def worker(
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, help="Processes. Default: one a core with Triton; else one, whose model uses them all."),
    ] = None,
) -> None:
    """Run jobs from the broker in VUSWATCH_BROKER_URL, until stopped."""
    from vuswatch_core import logs
    from vuswatch_core.metrics.exporter import exporting
    from vuswatch_core.settings import Settings
    from vuswatch_core.store.database import open_store

    settings = Settings()
    if not settings.broker_url:
        raise UserError("a worker needs VUSWATCH_BROKER_URL; without a broker, `vuswatch jobs run` does the work")
    logs.configure()
    cores = usable_cores()
    concurrency = concurrency or (cores if settings.triton_url else 1)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(cores // concurrency, 1)))
    with open_store(settings) as store, exporting(store, prefork=True):
        from workers.celery_app import work

        raise typer.Exit(work(store, settings, settings.broker_url.get_secret_value(), concurrency))
