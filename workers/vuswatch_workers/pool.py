"""The job that scores the labs' evidence together."""

from collections import defaultdict

from vuswatch_core.clinvar.calls import Call
from vuswatch_core.evidence import pooling
from vuswatch_core.jobs.ledger import Job
from vuswatch_core.jobs.priorities import PRIORITY_PARAMETERS
from vuswatch_core.store.sql import Connection, queries
from vuswatch_core.text.prepared import Prepared
from vuswatch_workers.context import Commit, Context

POOL = "pool"
_SQL = queries(__file__)
_VARIANTS_PER_JOB = 64
_VARIANTS_PER_ROUND = 100 * _VARIANTS_PER_JOB


def queue_pooling(connection: Connection) -> None:
    parameters = {"kind": POOL, "size": _VARIANTS_PER_JOB, "most": _VARIANTS_PER_ROUND, **PRIORITY_PARAMETERS}
    connection.execute(_SQL["assign"], parameters)


def pool(context: Context, job: Job) -> Commit:
    assert job.model_id is not None
    parameters = {"model": job.model_id, "job": job.id}
    rows = context.connection.execute(_SQL["summaries"], parameters).fetchall()
    if not rows:
        return lambda connection: None
    variants: dict[int, list[tuple[Call, Prepared]]] = defaultdict(list)
    for row, prepared in zip(rows, context.preparer(job.model_id).prepare(r["summary"] for r in rows), strict=True):
        variants[row["variation_id"]].append((Call.from_row(row), prepared))
    results = pooling.pool(context.scorer(job.model_id), variants.values())
    filled = [
        {
            **parameters,
            **vars(pooled),
            "id": variation_id,
            "best": max(call.p_pathogenic or 0 for call, _ in summaries if pooling.takes_part(call)),
        }
        for (variation_id, summaries), pooled in zip(variants.items(), results, strict=True)
        if pooled
    ]

    def commit(connection: Connection) -> None:
        connection.cursor().executemany(_SQL["fill"], filled)

    return commit
