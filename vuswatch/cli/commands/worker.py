"""`worker`."""

import os
from typing import Annotated

import typer

from vuswatch_core import logs
from vuswatch_core.cores import usable_cores
from vuswatch_core.errors import UserError
from vuswatch_core.metrics.exporter import exporting
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import open_store


def worker(
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, help="Processes. Default: one a core with Triton; else one, whose model uses them all."),
    ] = None,
) -> None:
    """Run jobs from the broker in VUSWATCH_BROKER_URL, until stopped."""
    settings = Settings()
    if not settings.broker_url:
        raise UserError("a worker needs VUSWATCH_BROKER_URL; without a broker, `vuswatch jobs run` does the work")
    logs.configure()
    cores = usable_cores()
    concurrency = concurrency or (cores if settings.triton_url else 1)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(cores // concurrency, 1)))
    with open_store(settings) as store, exporting(store, prefork=True):
        from vuswatch_workers.celery_app import work

        raise typer.Exit(work(store, settings, settings.broker_url.get_secret_value(), concurrency))
