"""What a scoring job costs a worker and PostgreSQL, if the model took no time: how many cores keep a GPU busy.

python -m benchmarks.backfill
"""

import random
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.measure import plan, scratch, write_weeks
from tests.support.scoring import StatedContext
from vuswatch_core import logs
from vuswatch_core.jobs import ledger
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.scorer import Scores
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import open_store
from vuswatch_core.store.sql import one
from vuswatch_producer.ingest import ingest
from vuswatch_workers.runner import run

COUNTS = "select count(*) filter (where job_id is null) as done, (select count(*) from score) as new from outcome"
VARIANTS = 8_000
"""Few enough that most of the real summaries drawn for them are distinct."""


class OnlyTokenises:
    def __init__(self) -> None:
        self.tokenizer = Tokenizer(resolve("starter").tokenizer)

    def score(self, texts: list[str]) -> Scores:
        return Scores(np.random.default_rng(0).dirichlet([1, 1, 1], len(texts)), self.tokenizer.encode(texts)[1])


if __name__ == "__main__":
    logs.configure(quiet=True)
    with scratch() as folder, open_store(Settings(home=Path(folder, "home"), database_url=None)) as store:
        ingest(store, *write_weeks(Path(folder), plan(VARIANTS, random.randrange(10**6)), range(1)))
        with closing(StatedContext(store, scorer=OnlyTokenises())) as context:
            run(context, ledger.claim(context.connection, 30))  # imports and loading
            before = one(context.connection, COUNTS)
            started, own = time.perf_counter(), time.process_time()
            while job := ledger.claim(context.connection, 30):
                run(context, job)
            seconds, own = time.perf_counter() - started, time.process_time() - own
            done, new = (count - before[name] for name, count in one(context.connection, COUNTS).items())
    print(f"{done:,} summaries, {new:,} with new evidence: {done / seconds:,.0f} a second through one worker process")
    print(f"per summary: {own / done * 1e3:.2f} ms in the worker, {(seconds - own) / done * 1e3:.2f} ms waiting")
