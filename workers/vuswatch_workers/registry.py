"""Every kind of job, and the chores that run between jobs."""

from collections.abc import Callable

from vuswatch_core.jobs.ledger import SCORE, Job
from vuswatch_core.store.database import Store
from vuswatch_workers.alert import alert
from vuswatch_workers.context import Commit, Context
from vuswatch_workers.explain import EXPLAIN, explain
from vuswatch_workers.follow_up import follow_up
from vuswatch_workers.literature import LITERATURE, literature
from vuswatch_workers.pool import POOL, pool
from vuswatch_workers.score import score
from vuswatch_workers.switch import switch_model

JOBS: dict[str, Callable[[Context, Job], Commit]] = {
    SCORE: score,
    EXPLAIN: explain,
    POOL: pool,
    LITERATURE: literature,
}

# Each is cheap when there is nothing to do, and safe to run from several processes at once.
CHORES: list[Callable[[Store], None]] = [
    alert,
    switch_model,
    follow_up,
]
