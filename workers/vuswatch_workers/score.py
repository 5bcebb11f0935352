"""The scoring job: prepare a batch of summaries, score the evidence that is new, and rank their variants."""

from collections import Counter
from collections.abc import Sequence

import orjson
from xxhash import xxh3_128_digest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import OutageError
from vuswatch_core.jobs.ledger import Job
from vuswatch_core.metrics import instruments as metrics
from vuswatch_core.priority.rerank import rerank
from vuswatch_core.store.selection import these
from vuswatch_core.store.sql import Connection, Row, queries
from vuswatch_core.text.prepared import Prepared
from vuswatch_core.text.stored import pack_codes, pack_sentences
from vuswatch_workers import templates
from vuswatch_workers.context import Commit, Context

_SQL = queries(__file__)


def _digest(evidence: str) -> bytes:
    return xxh3_128_digest(evidence.encode())


def _new_scores(context: Context, model_id: int, evidence: set[str]) -> list[Row]:
    """Scores of the texts that this model has not seen before."""
    texts = {_digest(text): text for text in evidence}
    for row in context.connection.execute(_SQL["known"], [model_id, list(texts)]):
        del texts[row["evidence_hash"]]
    if not texts:
        return []
    try:
        with metrics.INFERENCE_SECONDS.time():
            scores = context.scorer(model_id).score(list(texts.values()))
    except OutageError:
        metrics.TRITON_ERRORS.inc(bool(context.settings.triton_url))
        raise
    return [
        {"hash": digest.hex(), "p": probabilities, "cut": cut}
        for digest, probabilities, cut in zip(texts, scores.probabilities.tolist(), scores.cut, strict=True)
    ]


def _outcome(scv: str, prepared: Prepared, template_id: int | None) -> Row:
    ready = prepared.status == "ready"
    return {
        "scv": scv,
        "status": "scored" if ready else prepared.status,
        "hash": _digest(prepared.evidence).hex() if ready else None,
        "cut": prepared.cut,
        "sentences": pack_sentences(prepared.sentences),
        "codes": pack_codes(prepared.codes) or None,
        "suspects_pathogenic": prepared.suspects_pathogenic,
        "template_id": template_id,
    }


def _count(stored: Sequence[Row], computed: int) -> None:
    statuses = Counter(row["status"] for row in stored)
    for status, count in statuses.items():
        metrics.SUMMARIES.labels(status).inc(count)
    metrics.SCORES.labels("model").inc(computed)
    metrics.SCORES.labels("reused").inc(max(statuses["scored"] - computed, 0))
    for row in stored:
        if row["label"] == Label.UNCERTAIN and row["p_pathogenic"] is not None:
            metrics.VUS_SCORES.observe(row["p_pathogenic"])


def score(context: Context, job: Job) -> Commit:
    model_id = job.model_id
    assert model_id is not None
    items = context.connection.execute(_SQL["items"], [job.id]).fetchall()
    prepared = context.preparer(model_id).prepare([item["summary"] for item in items])
    scores = _new_scores(context, model_id, {text.evidence for text in prepared if text.status == "ready"})
    sketches = templates.sketch([item for item, text in zip(items, prepared, strict=True) if text.status == "ready"])
    # A transaction of its own keeps its locks short. If this job is lost, its groups serve its rerun.
    with context.connection.transaction():
        groups = templates.group(context.connection, sketches)
    outcomes = [_outcome(i["scv"], text, groups.get(i["scv"])) for i, text in zip(items, prepared, strict=True)]

    def commit(connection: Connection) -> None:
        # A summary that changed meanwhile belongs to a newer job, and is passed over here.
        variants = these(row["variation_id"] for row in connection.execute(_SQL["lock_variants"], [job.id]))
        parameters = {"model": model_id, "job": job.id}
        connection.execute(_SQL["store_scores"], {**parameters, "rows": orjson.dumps(scores).decode()})
        stored = connection.execute(_SQL["store_outcomes"], {**parameters, "rows": orjson.dumps(outcomes).decode()})
        _count(stored.fetchall(), len(scores))
        rerank(connection, model_id, variants)

    return commit
