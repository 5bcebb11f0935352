"""The job that stores how each sentence moves the score, for the summaries at the top of the queues."""

import time

from psycopg.types.json import Jsonb
from pydantic import Field

from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.ledger import Job
from vuswatch_core.jobs.priorities import JobPriority
from vuswatch_core.model.effects import sentence_effects
from vuswatch_core.priority import models, queues
from vuswatch_core.settings import Environment
from vuswatch_core.store.sql import Connection, Row, queries
from vuswatch_workers.context import Commit, Context

EXPLAIN = "explain"
MOST_SENTENCES = 40
"""The cost of one summary grows with its sentences, and the model reads no more than about this many."""
_SQL = queries(__file__)


class ExplainSettings(Environment):
    explain_top: int = Field(default=20, ge=0)
    explain_seconds: float = Field(default=5, ge=0)
    """The most time that one round takes. The next release's round goes on from there."""


def _unexplained(connection: Connection) -> list[Row]:
    variants = queues.tops(connection, ExplainSettings().explain_top)
    return connection.execute(_SQL["unexplained"], {"variants": variants, "sentences": MOST_SENTENCES}).fetchall()


def queue_explaining(connection: Connection) -> None:
    with connection.transaction():
        if queues.start_round(connection, EXPLAIN) and _unexplained(connection):
            ledger.enqueue(
                connection, EXPLAIN, JobPriority.SENTENCE_EFFECTS, model_id=models.id_of(connection, "active")
            )


def explain(context: Context, job: Job) -> Commit:
    assert job.model_id is not None
    preparer, scorer = context.preparer(job.model_id), context.scorer(job.model_id)
    summaries = dict.fromkeys(row["summary"] for row in _unexplained(context.connection))
    deadline = time.monotonic() + ExplainSettings().explain_seconds
    explained = []
    for summary, prepared in zip(summaries, preparer.prepare(summaries), strict=True):
        if time.monotonic() >= deadline:
            break
        kept = [sentence for sentence in prepared.sentences if sentence.kept]
        effects = [
            {"start": sentence.start, "end": sentence.end, **vars(effect)}
            for sentence, effect in zip(kept, sentence_effects(scorer, [s.evidence for s in kept]), strict=True)
        ]
        explained.append((job.model_id, summary, Jsonb(effects)))

    def commit(connection: Connection) -> None:
        connection.cursor().executemany(_SQL["store"], explained)

    return commit
