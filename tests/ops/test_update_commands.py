import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from deploy.stack import wait_until
from tests.support.ncbi import WEEKLY
from tests.support.review import add_panel
from vuswatch_study.synthetic.history import expected
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv

pytestmark = pytest.mark.usefixtures("ncbi")

PLAN = Plan(30, weekly_change=0.2)


@pytest.fixture
def publish(ncbi, tmp_path):
    return lambda week: ncbi.publish(WEEKLY, write_vcv(tmp_path / "release.xml", PLAN, week))


def column(db, query):
    return [value for row in db.execute(query) for value in row.values()]


def test_update_scores_the_genes_asked_for_and_finishes_what_is_pending(cli, db, ncbi, publish):
    publish(0)
    first = json.loads(cli("update", "--no-score", "--json").stdout)
    assert (first["release_date"], first["added"]) == (str(PLAN.release_date(0)), expected(PLAN, 0).added)
    assert column(db, "select distinct status from outcome") == ["pending"]

    (gene,) = column(db, "select gene from variant join submission using (variation_id) where summary > '' limit 1")
    ncbi.asked()
    again = cli("update", "--model", "starter", "--genes", gene.lower(), "--json")
    assert "Nothing new" in again.stderr and ncbi.asked() == [f"{WEEKLY}.md5"]
    assert json.loads(again.stdout) == {**first, "added": 0, "unchanged": first["added"]}
    assert column(db, "select name from active_model") == ["starter"]
    scored = "select distinct gene from scored_submission join variant using (variation_id) where status = 'scored'"
    assert column(db, scored) == [gene] and not column(db, "select id from job")


def test_a_failed_update_says_why_in_a_line_and_in_the_textfile(cli, store, ncbi, publish, tmp_path):
    publish(0)
    ncbi.faults[WEEKLY] = [403]
    textfile = tmp_path / "vuswatch.prom"
    failed = cli("update", "--no-score", "--metrics-file", textfile, status=1)
    assert failed.stderr.count("\n") == 1 and "HTTP 403" in failed.stderr
    assert "vuswatch_consecutive_failed_checks 1.0" in textfile.read_text()

    cli("update", "--no-score", "--metrics-file", textfile)
    lines = textfile.read_text().splitlines()
    assert "vuswatch_consecutive_failed_checks 0.0" in lines
    assert f'vuswatch_release_submissions{{kind="added"}} {expected(PLAN, 0).added}.0' in lines
    subprocess.run(["promtool", "check", "metrics"], input=textfile.read_bytes(), check=True)


def test_a_wrong_setting_is_named(cli, store, monkeypatch):
    monkeypatch.setenv("VUSWATCH_CLINVAR_URL", "mirror/clinvar")
    assert "VUSWATCH_CLINVAR_URL" in cli("watch", "--no-score", status=2).stderr


@contextmanager
def watching(log, *options):
    with log.open("w") as file:
        process = subprocess.Popen([sys.executable, "-m", "vuswatch", "watch", *options], stderr=file)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


def test_watch_outlasts_failures_and_loads_each_release(db, ncbi, publish, tmp_path):
    def results():
        return column(db, "select result from update_check order by id")

    with watching(log := tmp_path / "log", "--no-score", "--every", "0.00005") as process:
        wait_until(lambda: "failed" in results(), "a failed check")
        publish(0)
        wait_until(lambda: "nothing_new" in results(), "a release, and a check after it")
        # A check is recorded before it is logged, and losing the connection in between would log a failure.
        wait_until(lambda: "nothing new" in log.read_text(), "that check's line in the log")
        db.execute("select pg_terminate_backend(pid) from pg_stat_activity "
                   "where datname = current_database() and pid <> pg_backend_pid()")  # fmt: skip
        publish(1)
        wait_until(lambda: len(column(db, "select id from release")) == 2, "the next release")
    assert process.returncode == 0
    events = {json.loads(line)["event"] for line in log.read_text().splitlines()}
    assert {"check failed", "release loaded", "nothing new"} <= events


def notices(db):
    return [
        text.partition(":")[0] for text in column(db, "select headline from digest where kind = 'notice' order by id")
    ]


def test_a_failing_update_does_the_pending_work_and_says_failed_the_third_time(cli, db, ncbi, publish, tmp_path):
    cli("ingest", write_vcv(tmp_path / "first.xml", PLAN, 0), "--no-score")
    add_panel(db)
    assert "is not on" in cli("update", "--model", "starter", status=1).stderr
    assert "scored" in column(db, "select status from outcome") and not column(db, "select id from job")
    assert column(db, "select kind from digest") == ["backlog"]
    for expected_notices in ([], ["FAILED"]):
        cli("update", "--no-score", status=1)
        assert notices(db) == expected_notices
    publish(1)
    cli("update", "--no-score")
    assert notices(db) == ["FAILED", "All clear"]


def test_update_checks_the_model_before_it_downloads(cli, db, ncbi, publish, tmp_path):
    publish(0)
    (empty := tmp_path / "no-model").mkdir()
    assert "no-model" in cli("update", "--model", empty, status=2).stderr
    assert ncbi.asked() == [] and column(db, "select result from update_check") == ["failed"]


def test_as_a_service_watch_loads_releases_and_tells_panels_without_a_model(db, publish, tmp_path, monkeypatch, ncbi):
    monkeypatch.setenv("VUSWATCH_BROKER_URL", f"redis://127.0.0.1:{ncbi.server_port}")  # the producer never calls it
    (empty := tmp_path / "no-model").mkdir()
    add_panel(db)
    with watching(log := tmp_path / "log", "--model", empty, "--every", "0.00005"):
        wait_until(lambda: notices(db) == ["FAILED"], "the notice of three failed checks")
        publish(0)
        wait_until(lambda: "All clear" in notices(db), "a release, and the all-clear")
    assert column(db, "select distinct status from outcome") == ["pending"]
    assert column(db, "select name from active_model") == [str(empty)] and "can't be used" in log.read_text()
