from contextlib import closing
from dataclasses import replace
from threading import Thread

import psycopg
import pytest

from tests.support.releases import FLAGGED, sub, text, vcv
from tests.support.scoring import StatedContext, StatedScorer, drain, load, run_jobs
from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import ledger, scope
from vuswatch_core.priority import models, submissions
from vuswatch_core.priority.listing import ranked
from vuswatch_producer.ingest import Options, ingest
from vuswatch_workers.runner import LOST_LEASES_TO_FAIL, run

JAN, FEB = "2025-01-06", "2025-02-03"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "release"


def statuses(db):
    return [row["status"] for row in submissions.current(db)]


def scores(db):
    return [row["score"] for row in ranked(db) if row["score"] is not None]


def test_no_score_is_made_up(store, db, file):
    verdict = (
        "In summary, based on all of the available evidence, this variant is classified as uncertain significance."
    )
    subs = [
        sub(1, 1, summary=text(0.9)),
        sub(2, 2),
        sub(3, 3, summary="Absent from controls."),
        sub(4, 4, summary=verdict),
        sub(5, 5, summary=text(0.9), element="OncogenicityClassification"),
        sub(6, 6, summary=text(0.9), review=FLAGGED),
        sub(7, 7, summary=text(0.9), genes=("GENE2",)),
    ]
    load(store, vcv(file, JAN, subs), genes=frozenset({"gene1"}))
    assert statuses(db) == [
        "scored",
        "no_summary",
        "too_short",
        "no_evidence",
        "not_germline",
        "flagged",
        "out_of_scope",
    ]
    assert [row["p_pathogenic"] for row in submissions.current(db)] == [0.9, *[None] * 6]
    ingest(store, file, Options(genes="all"))
    assert statuses(db)[-1] == "pending"
    assert run_jobs(store).seen == []
    assert scores(db) == [0.9, 0.9]


def test_near_duplicates_are_grouped_by_lab_and_gene_and_still_scored(store, db, file):
    long = " ".join(
        f"It was observed in affected {who} in the literature." for who in ("sibs", "twins", "infants", "adults")
    )
    first, second = (text(0.9, extra=f"{long} It was seen in {count} families.") for count in (31, 32))
    ingest(
        store, vcv(file, JAN, [sub(1, 1, summary=first), sub(2, 2, summary=second), sub(3, 3, summary=first, lab=2)])
    )
    assert len(run_jobs(store).seen) == 2
    assert [row["template_id"] for row in submissions.current(db)] == [1, 1, 2]


def test_useful_work_comes_first(store, db, file):
    backfill = [
        sub(1, 1, "Benign", text(0.1)),
        sub(2, 2, summary=text(0.2)),
        sub(3, 3, summary=text(0.3), genes=("B",)),
    ]
    ingest(store, vcv(file, JAN, backfill))
    ingest(store, vcv(file, FEB, [*backfill, sub(4, 4, "Benign", text(0.4)), sub(5, 5, summary=text(0.5))]))
    db.execute("insert into watched_gene values (1, 'B')")
    with db.transaction():
        scope.refresh(db)
    assert run_jobs(store).seen == [text(score) for score in (0.3, 0.5, 0.4, 0.2, 0.1)]


def test_a_call_that_becomes_a_vus_leaves_the_backfill(store, db, file):
    subs = [sub(1, 1, summary=text(0.1)), sub(2, 2, "Benign", text(0.2))]
    ingest(store, vcv(file, JAN, subs))
    ingest(store, vcv(file, FEB, [subs[0], replace(subs[1], classification="VUS")]))
    assert run_jobs(store).seen == [text(0.2), text(0.1)]


def test_a_summary_that_changes_under_a_job_gets_its_own_score(store, db, file):
    subs = [sub(1, 1, summary=text(0.9)), sub(2, 2, summary=text(0.5))]
    db.execute("insert into watched_gene values (1, 'GENE1')")  # so that the moved one stays with its job
    ingest(store, vcv(file, JAN, subs))

    class Overtaken(StatedScorer):
        def score(self, texts):
            ingest(store, vcv(file, FEB, [replace(subs[0], summary=text(0.1)), replace(subs[1], variant=3)]))
            return super().score(texts)

    run_jobs(store, Overtaken(), most=1)
    assert (statuses(db), [row["variation_id"] for row in ranked(db) if row["score"]]) == (["pending", "scored"], [3])
    drain(store)
    assert scores(db) == [0.5, 0.1]


def test_a_job_that_was_taken_over_does_not_commit(store, db, file):
    ingest(store, vcv(file, JAN, [sub(1, 1, summary=text(0.9))]))
    lapsed, current = ledger.claim(db, 0), ledger.claim(db, 30)
    assert ledger.claim(db, 30) is None
    with closing(StatedContext(store)) as context:
        run(context, lapsed)
        assert statuses(db) == ["pending"]
        run(context, current)
    assert statuses(db) == ["scored"]


def test_workers_that_share_variants_lose_no_vote(store, db, file, monkeypatch):
    monkeypatch.setenv("VUSWATCH_JOB_SIZE", "1")
    ingest(store, vcv(file, JAN, [sub(n, 1 + n // 4, summary=text(0.9), lab=n + 1) for n in range(40)]))
    threads = [Thread(target=run_jobs, args=[store]) for _ in range(4)]
    for step in (Thread.start, Thread.join):
        for thread in threads:
            step(thread)
    assert [row["labs_high"] for row in ranked(db)] == [4] * 10


def test_a_poison_text_is_isolated_listed_and_retried(store, db, file):
    subs = [sub(n, n, summary=text(0.9).replace("cells", "POISON cells" if n == 3 else "cells")) for n in range(1, 6)]
    load(store, vcv(file, JAN, subs))
    assert statuses(db) == ["scored", "scored", "failed", "scored", "scored"]
    (job,) = ledger.jobs(db, failed_only=True, limit=None)
    assert (job["scvs"], job["error"]) == (["SCV000000003"], "ValueError: a poison text")

    class Mended(StatedScorer):
        def score(self, texts):
            return super().score([text.replace("POISON", "") for text in texts])

    assert ledger.retry(db, [job["id"]]) == 1
    drain(store, Mended())
    assert scores(db) == [0.9] * 5


def test_a_text_that_kills_its_process_is_isolated_too(store, db, file):
    ingest(store, vcv(file, JAN, [sub(1, 1, summary=text(0.9)), sub(2, 2, summary=text(0.9))]))
    for _ in range(2):
        first = ledger.claim(db, 0)
    run_jobs(store, most=1)
    for _ in range(LOST_LEASES_TO_FAIL):
        ledger.claim(db, 0, first.id)
    drain(store)
    assert statuses(db) == ["failed", "scored"]


def test_an_outage_uses_up_no_attempts(store, db, file):
    class Away:
        def score(self, texts):
            raise OutageError("away")

    ingest(store, vcv(file, JAN, [sub(1, 1, summary=text(0.9))]))
    for _ in range(10):
        with pytest.raises(OutageError):
            run_jobs(store, Away())
        db.execute("update job set run_after = now()")
    assert [(job["state"], job["failures"]) for job in ledger.jobs(db, failed_only=False, limit=None)] == [
        ("pending", 0)
    ]


def test_a_job_that_loses_postgresql_is_handed_back_with_no_lost_lease(store, db, file):
    class Cutting(StatedScorer):
        def score(self, texts):
            db.execute("select pg_terminate_backend(%s, 5000)", [context.connection.info.backend_pid])
            raise psycopg.OperationalError("the connection is lost")

    ingest(store, vcv(file, JAN, [sub(1, 1, summary=text(0.9))]))
    with closing(StatedContext(store, scorer=Cutting())) as context, pytest.raises(psycopg.OperationalError):
        run(context, ledger.claim(context.connection, 30))
    job = ledger.claim(db, 30)
    assert (job.failures, job.lost_leases) == (0, 0)


class Halving(StatedContext):
    """The model named `half` gives half the stated score."""

    def load(self, model):
        class Half(StatedScorer):
            def _one(self, text):
                pathogenic, uncertain, benign = super()._one(text)
                return pathogenic / 2, uncertain + pathogenic / 2, benign

        loaded = super().load(model)
        return replace(loaded, scorer=Half()) if model.name == "half" else loaded


def test_the_old_table_serves_until_the_new_one_is_whole(store, db, file):
    subs = [sub(1, 1, summary=text(0.9)), sub(2, 2, "Pathogenic"), sub(3, 2, lab=2)]
    load(store, vcv(file, JAN, subs))
    with db.transaction():
        models.start_change(db, models.Model("half"))
    ingest(store, vcv(file, FEB, [*subs, sub(4, 4, summary=text(0.6))]))
    with closing(Halving(store)) as context:
        while job := ledger.claim(db, 30):
            run(context, job)
            assert scores(db) == [0.9, 0.6]
    drain(store)
    assert (models.active(db).name, scores(db)) == ("half", [0.45, 0.3])
    assert db.execute("select distinct model_id from score").fetchall() == [{"model_id": 2}]
