"""How a backfill scales with its workers, and what a summary costs them and PostgreSQL.

python -m benchmarks.backfill

The workers are processes that run the real scoring job. In place of a model they tokenise, as Triton's clients do, and
then sleep, as they would while a GPU works. The last round doesn't sleep, and so shows what the cores can do.
"""

import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.measure import plan, scratch, write_weeks
from tests.support.scoring import StatedContext
from vuswatch_core import logs
from vuswatch_core.cores import usable_cores
from vuswatch_core.jobs import ledger
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.scorer import TextScores
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store, open_store
from vuswatch_core.store.sql import one
from vuswatch_producer.ingest import ingest
from vuswatch_workers.runner import run

SLEEP_SECONDS = 2.0
ROUNDS = [(1, SLEEP_SECONDS), (2, SLEEP_SECONDS), (4, SLEEP_SECONDS), (8, SLEEP_SECONDS), (16, SLEEP_SECONDS), (16, 0)]
"""How many workers, and how long each sleeps in a job."""
JOBS_EACH = 3
VARIANTS = 80_000
# The real texts that the summaries are drawn from repeat, and their scores would be reused.
MAKE_DISTINCT = """
update submission set summary = 'It was found in ' || substr(scv, 4)::bigint || ' unrelated probands. ' || summary
where summary is not null
"""
SCORED = "select count(*) from outcome where job_id is null"


class Sleeper:
    seconds = 0.0

    def __init__(self) -> None:
        self.tokenizer = Tokenizer(resolve("starter").tokenizer)

    def score(self, texts: list[str]) -> TextScores:
        cut = self.tokenizer.encode(texts)[1]
        time.sleep(self.seconds)
        return TextScores(np.random.default_rng(0).dirichlet([1, 1, 1], len(texts)), cut)


class Spent(NamedTuple):
    """Seconds of CPU."""

    worker: float
    postgresql: float


def start_worker(conninfo: str, ready: Barrier) -> None:
    global context
    logs.configure(quiet=True)
    context = StatedContext(Store(conninfo), scorer=Sleeper())
    run(context, ledger.claim(context.connection, 300))  # imports and loading
    ready.wait()


def work(sleep_seconds: float) -> Spent:
    context.stated.seconds = sleep_seconds
    backend = psutil.Process(context.connection.info.backend_pid)
    own, postgresql = time.process_time(), sum(backend.cpu_times()[:2])
    for _ in range(JOBS_EACH):
        run(context, ledger.claim(context.connection, 300))
    return Spent(worker=time.process_time() - own, postgresql=sum(backend.cpu_times()[:2]) - postgresql)


def main(store: Store) -> None:
    most, spawn = ROUNDS[-1][0], multiprocessing.get_context("spawn")
    ready = spawn.Barrier(most + 1)
    with ProcessPoolExecutor(most, spawn, start_worker, (store.conninfo, ready)) as pool, store.connect() as connection:
        connection.execute(MAKE_DISTINCT)
        connection.execute("vacuum analyze")
        started = [pool.submit(int) for _ in range(most)]
        ready.wait()
        for each in started:
            each.result()
        print(f"workers  sleep  summaries/s  of {usable_cores()} cores  ms a summary: worker  PostgreSQL")
        for workers, sleep_seconds in ROUNDS:
            before, began = one(connection, SCORED)["count"], time.perf_counter()
            own, postgresql = np.sum(list(pool.map(work, [sleep_seconds] * workers)), axis=0)
            seconds, done = time.perf_counter() - began, one(connection, SCORED)["count"] - before
            print(
                f"{workers:7}{sleep_seconds:5.0f} s{done / seconds:13,.0f}{(own + postgresql) / seconds:12.2f}"
                f"{own / done * 1e3:22.2f}{postgresql / done * 1e3:12.2f}",
                flush=True,
            )


if __name__ == "__main__":
    with scratch() as folder, open_store(Settings(home=Path(folder, "home"), database_url=None)) as opened:
        ingest(opened, *write_weeks(Path(folder), plan(VARIANTS, random.randrange(10**6)), range(1)))
        main(opened)
