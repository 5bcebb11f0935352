"""The ledger of jobs. It is the truth: a broker only hints at which job to look at.

A claim raises the job's fence and takes a lease. Results commit only while the fence is still the claimer's, so a
job that was given up for lost and run again commits once. Failures are counted apart, so an outage costs none.
"""

from dataclasses import dataclass

from vuswatch_core.jobs.priorities import JobPriority
from vuswatch_core.store.sql import Connection, Row, one, queries

_SQL = queries(__file__)
SCORE = "score"
MAX_FAILURES = 3


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    model_id: int | None
    fence: int
    """How many times it has been claimed. Only the last claimer can change or finish it."""
    failures: int
    lost_leases: int

    @property
    def claim_parameters(self) -> Row:
        return {"id": self.id, "fence": self.fence}


def enqueue(connection: Connection, kind: str, priority: JobPriority, *, model_id: int | None = None) -> None:
    """Add a job, unless one of this kind has yet to start."""
    connection.execute(_SQL["enqueue"], {"kind": kind, "priority": priority.value, "model": model_id})


def claim(connection: Connection, lease_seconds: float, job_id: int | None = None) -> Job | None:
    """Take that job, or the most urgent one, if it is due and nobody holds it."""
    row = connection.execute(_SQL["claim"], {"id": job_id, "lease": lease_seconds}).fetchone()
    return Job(**row) if row else None


def renew(connection: Connection, job: Job, lease_seconds: float) -> None:
    connection.execute(_SQL["renew"], {**job.claim_parameters, "lease": lease_seconds})


def finish(connection: Connection, job: Job) -> bool:
    """Remove the job, in the transaction that stores its results. False if it is no longer ours."""
    return connection.execute(_SQL["finish"], job.claim_parameters).rowcount == 1


def postpone(connection: Connection, job: Job, seconds: float, error: str | None) -> None:
    connection.execute(_SQL["postpone"], {**job.claim_parameters, "seconds": seconds, "error": error})


def fail(connection: Connection, job: Job, error: str, *, final: bool = False) -> None:
    """Count a failure. After the last, the job and its submissions are `failed` until someone retries them."""
    state = "failed" if final or job.failures + 1 >= MAX_FAILURES else "pending"
    connection.execute(_SQL["fail"], {**job.claim_parameters, "error": error, "state": state})


def split(connection: Connection, job: Job) -> bool:
    """Halve a batch, to find the text that it fails on. False if it holds one submission or none."""
    return bool(one(connection, _SQL["split"], job.claim_parameters)["split"])


def retry(connection: Connection, job_ids: list[int] | None = None) -> int:
    """Give these failed jobs, or all of them, a new start."""
    return int(one(connection, _SQL["retry"], {"ids": job_ids})["jobs"])


def publishable(connection: Connection, limit: int, republish_seconds: float) -> list[int]:
    """Due jobs to tell the broker of. One that nobody claims is given again after `republish_seconds`."""
    rows = connection.execute(_SQL["publishable"], {"limit": limit, "again": republish_seconds})
    return [row["id"] for row in rows]


def jobs(connection: Connection, *, failed_only: bool, limit: int | None) -> list[Row]:
    return connection.execute(_SQL["list"], {"failed": failed_only, "limit": limit}).fetchall()


@dataclass(frozen=True)
class Backlog:
    jobs: int
    """Scoring jobs, and the others that are not waiting out an outage."""
    running: int
    workers: int


def backlog(connection: Connection, *, with_next_model: bool) -> Backlog:
    return Backlog(**one(connection, _SQL["backlog"], {"next": with_next_model}))


def worker_alive(connection: Connection, name: str) -> None:
    connection.execute(_SQL["worker_alive"], {"name": name})


def live_worker_hosts(connection: Connection) -> set[str]:
    return {row["host"] for row in connection.execute(_SQL["live_worker_hosts"])}
