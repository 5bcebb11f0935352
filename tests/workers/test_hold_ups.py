"""What makes jobs wait, and what must not."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from deploy.stack import wait_until
from tests.support.releases import sub, text, vcv
from tests.support.scoring import StatedContext, drain
from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.stalls import why_scoring_is_stopped
from vuswatch_core.priority import submissions
from vuswatch_core.progress import SILENT
from vuswatch_producer.ingest import ingest
from vuswatch_workers import templates
from vuswatch_workers.drain import drain as drain_ledger

JAN = "2025-01-06"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "release"


def statuses(db):
    return [row["status"] for row in submissions.current(db)]


def test_only_jobs_with_a_lab_and_gene_in_common_take_turns_at_grouping(store, db):
    def group(connection, lab_and_gene):
        sketches = templates.sketch([{"scv": "SCV1", "summary": text(0.9), "lab_and_gene": lab_and_gene}])
        with connection.transaction():
            return templates.group(connection, sketches)["SCV1"]

    with store.connect() as other, ThreadPoolExecutor() as threads:
        with db.transaction():
            first = group(db, "1/A")
            assert threads.submit(group, other, "1/B").result(30) != first
            same = threads.submit(group, other, "1/A")
            wait_until(lambda: db.execute("select from pg_locks where not granted").rowcount, "it to wait its turn")
        assert same.result(30) == first


def test_a_scorer_that_always_raises_is_an_outage(store, db, file):
    class Broken:
        def score(self, texts):
            raise RuntimeError("no such operator")

    ingest(store, vcv(file, JAN, [sub(n, n, summary=text(n / 100)) for n in range(1, 65)]))
    with pytest.raises(OutageError, match=r"known-good text \(RuntimeError: no such operator"):
        drain(store, Broken())
    (job,) = ledger.jobs(db, failed_only=False, limit=None)
    assert (job["state"], job["failures"], job["submissions"]) == ("pending", 0, 64)
    assert "no such operator" in why_scoring_is_stopped(db, 30, expect_workers=False)
    db.execute("update job set run_after = now()")
    drain(store)
    assert statuses(db) == ["scored"] * 64


def test_a_command_says_that_it_waits_for_another_ones_job(store, db, file):
    ingest(store, vcv(file, JAN, [sub(1, 1, summary=text(0.9))]))
    ledger.claim(db, 300)
    notes = []

    def note(message):
        notes.append(message)
        db.execute("update job set lease_until = now()")

    with closing(StatedContext(store)) as context:
        drain_ledger(context, replace(SILENT, note=note))
    assert len(notes) == 1 and "a job that another process took" in notes[0]
    assert statuses(db) == ["scored"]
