"""Lets a command finish the pending jobs, by running them or by waiting for the workers."""

import time
from collections.abc import Callable

import psycopg

from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.stalls import why_scoring_is_stopped
from vuswatch_core.progress import Reporter
from vuswatch_workers import chores
from vuswatch_workers.context import Context, UnusableModelError
from vuswatch_workers.runner import outage_limit_seconds, run


def _run_next(context: Context) -> bool:
    job = ledger.claim(context.connection, context.settings.lease_seconds)
    try:
        if job:
            run(context, job)
    except OutageError:
        if job and job.kind == ledger.SCORE:
            raise
    return job is not None


class _Outages:
    def __init__(self, note: Callable[[str], None], seconds: float) -> None:
        self._note, self._limit_seconds = note, seconds
        self._since: float | None = None

    def reset(self) -> None:
        self._since = None

    def wait(self, error: Exception) -> None:
        if isinstance(error, UnusableModelError | psycopg.errors.DiskFull):
            raise error
        if self._since is None:
            self._since = time.monotonic()
            self._note(f"Waiting out an outage: {error}")
        elif time.monotonic() - self._since > self._limit_seconds:
            raise OutageError(f"{error}. The work is kept: `vuswatch jobs run` goes on with it") from error
        time.sleep(1)


def drain(context: Context, reporter: Reporter, *, until: float | None = None, whole: bool = False) -> None:
    """Return when nothing is pending, or at `until` (monotonic). With workers, only `whole` waits for a next model."""
    local = not context.settings.broker_url
    outages = _Outages(reporter.note, outage_limit_seconds(context))
    said: set[str] = set()
    total = 0
    chores_due = time.monotonic() + chores.INTERVAL_SECONDS
    with reporter.progress("Scoring") as progress:
        while until is None or time.monotonic() < until:
            try:
                backlog = ledger.backlog(context.connection, with_next_model=local or whole)
                total = max(total, backlog.jobs)
                progress(total - backlog.jobs, total)
                if not backlog.jobs and _chores_leave_no_work(context, with_next_model=local or whole):
                    return
                if local and time.monotonic() > chores_due:
                    chores.run_chores(context.store)
                    chores_due = time.monotonic() + chores.INTERVAL_SECONDS
                if local and _run_next(context):
                    outages.reset()
                    continue
                if (message := _what_it_waits_for(context, backlog)) and message not in said:
                    reporter.note(message)
                    said.add(message)
                time.sleep(0.1)
            except (OutageError, psycopg.OperationalError) as error:
                outages.wait(error)


def _chores_leave_no_work(context: Context, *, with_next_model: bool) -> bool:
    """Run the chores, which may queue the jobs that follow scoring."""
    for error in chores.run_chores(context.store):
        raise error
    return not ledger.backlog(context.connection, with_next_model=with_next_model).jobs


def _what_it_waits_for(context: Context, backlog: ledger.Backlog) -> str | None:
    lease = context.settings.lease_seconds
    if not context.settings.broker_url:
        if not backlog.running:
            return None
        return f"Waiting for a job that another process took. If that has stopped, it is taken over within {lease:g} s."
    if backlog.jobs and not backlog.workers:
        return "No worker is running: start one with `vuswatch worker`. Waiting; the work is kept if you stop this."
    cause = why_scoring_is_stopped(context.connection, lease, expect_workers=True)
    return cause and f"The workers are held up: {cause}"
