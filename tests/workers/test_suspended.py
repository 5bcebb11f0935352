"""A suspended process, or a hung PostgreSQL, holds nobody up for long and never in silence."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from operator import itemgetter

import pytest

from deploy.stack import wait_until
from tests.support.releases import sub, text, vcv
from vuswatch_core.errors import OutageError
from vuswatch_core.jobs import ledger
from vuswatch_core.jobs.stalls import why_scoring_is_stopped
from vuswatch_core.metrics import gauges
from vuswatch_core.store.database import Store
from vuswatch_core.store.embedded import embedded_server
from vuswatch_core.store.locks import Lock, hold
from vuswatch_producer.fetch.release import download_folder
from vuswatch_producer.ingest import ingest
from vuswatch_producer.parallel import Batch, in_processes

HOLDER = """
import sys
from vuswatch_core.store.database import connected
from vuswatch_core.store.locks import Lock, hold

def stay():
    print("holding", flush=True)
    sys.stdin.readline()

with connected() as db:
"""
# What a process is doing when it is suspended, and a statement that gives a row only once it has lost its lock.
HOLDS = {
    "with db.transaction(): hold(db, Lock.PRODUCER); stay()": f"select pg_advisory_xact_lock({0x56555357}, 2)",
    "with db.transaction(): db.execute('delete from scope'); stay()": "select from scope for update skip locked",
    "with db.cursor().copy('copy worker from stdin'): stay()": "lock worker; select",
    "db.execute('select pg_advisory_lock(7)'); stay()": "select where pg_try_advisory_lock(7)",
    "with db.transaction(): db.execute('select from release'); stay()": "lock release; select",
}


@contextmanager
def holding(*codes):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes = []
        for code in codes:
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", f"{HOLDER}    {code}"], **pipes))
            stack.callback(process.kill)
            processes.append(process)
        for process in processes:
            assert process.stdout.readline() == "holding\n", process.stderr.read()
        yield processes


def test_a_suspended_process_loses_every_kind_of_lock_and_a_quiet_one_keeps_its_own(store, monkeypatch, caplog):
    monkeypatch.setenv("VUSWATCH_LEASE_SECONDS", "2")
    quiet_code = "with db.transaction(): hold(db, Lock.CONTENT); stay()"
    with store.connect() as db, holding(quiet_code, *HOLDS) as (quiet, *suspended):
        db.execute("set statement_timeout = '60s'")
        for process in suspended:
            process.send_signal(signal.SIGSTOP)
        for needs_the_lock in HOLDS.values():
            wait_until(lambda sql=needs_the_lock: list(db.execute(sql).results())[-1].rowcount, needs_the_lock, 60)
        _, its_log = quiet.communicate("\n")
        assert quiet.returncode == 0, its_log
        wait_until(lambda: f"Process {suspended[0].pid}@" in caplog.text + its_log, "the warning", 60)


def test_an_update_goes_round_a_suspended_one_and_waits_for_a_running_one(store, home, monkeypatch, caplog):
    monkeypatch.setenv("VUSWATCH_LEASE_SECONDS", "1")
    code = (
        "from vuswatch_producer.fetch.release import *\n"
        "    with download_folder(Path(os.environ['VUSWATCH_HOME'])): stay()"
    )
    with holding(f"import os; {code}") as (other,), ThreadPoolExecutor() as threads:

        def folder_given():
            with download_folder(home) as folder:
                return folder

        given = threads.submit(folder_given)
        try:
            wait_until(lambda: f"Waiting for process {other.pid}@" in caplog.text, "it to say so", 60)
            assert not given.done()
        finally:
            other.send_signal(signal.SIGSTOP)
        assert given.result(60).parent == home / "downloads"
    assert folder_given() == home / "downloads" and not given.result().exists()


def test_a_command_names_the_suspended_process_that_was_starting_the_server(store, home, monkeypatch):
    monkeypatch.setenv("VUSWATCH_LEASE_SECONDS", "0.5")
    home.mkdir()
    code = f"from vuswatch_core.store.embedded import *\n    with leased_lock(Path('{home}/postgres.lock'), ''): stay()"
    with holding(code) as (starter,):
        starter.send_signal(signal.SIGSTOP)
        with pytest.raises(OutageError, match=f"process {starter.pid}@.*suspended"), embedded_server(home):
            pass


def test_a_suspended_parser_is_resumed():
    def batches():
        yield Batch([1], [b"first"])
        for child in multiprocessing.active_children():
            os.kill(child.pid, signal.SIGSTOP)

    assert list(in_processes(itemgetter(1), batches())) == [[b"first"]]


def test_a_command_that_waits_says_for_what(store, db, tmp_path):
    path = vcv(tmp_path / "release", "2025-01-06", [sub(1, 1)])
    command = [sys.executable, "-m", "vuswatch", "ingest", path, "--no-score"]
    with ExitStack() as processes, db.transaction():
        hold(db, Lock.PRODUCER)
        waiter = processes.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        said = waiter.stderr.readline()
    assert "Waiting for process" in said and "which is loading a release" in said
    assert waiter.returncode == 0


def test_scoring_is_stopped_when_nobody_runs_the_jobs_or_they_wait_for_a_lock(store, db, tmp_path, monkeypatch):
    def cause():
        return why_scoring_is_stopped(db, 0.1, expect_workers=True)

    monkeypatch.setattr("vuswatch_core.jobs.stalls._GAP_BETWEEN_JOBS_SECONDS", 0)
    assert cause() is None
    ingest(store, vcv(tmp_path / "release", "2025-01-06", [sub(1, 1, summary=text(0.9))]))
    assert "no worker is running one" in cause()
    ledger.claim(db, 300)
    assert cause() is None
    with store.connect() as psql, store.connect() as worker:
        psql.execute("set application_name = psql; begin; lock ranking")
        (blocked := threading.Thread(target=worker.execute, args=["select from ranking"])).start()
        try:
            wait_until(cause, "the wait to be noticed", 60)
            assert f"PostgreSQL session {psql.info.backend_pid} (psql)" in cause()
        finally:
            psql.rollback()
            blocked.join()


def store_up(collector):
    return next(collector.collect()).samples[0].value


def test_a_server_that_never_answers_is_reported_as_down(monkeypatch):
    monkeypatch.setattr(gauges, "READ_SECONDS", 0.1)
    monkeypatch.setattr(gauges, "_READ_SECONDS_IN_AN_OUTAGE", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as hung:
        collector = gauges.StoreCollector(Store(f"host=127.0.0.1 port={hung.getsockname()[1]} connect_timeout=600"))
        assert [store_up(collector) for _ in range(3)] == [0, 0, 0]
        hung.accept()[0].close()
        hung.setblocking(False)
        with pytest.raises(BlockingIOError):
            hung.accept()  # the scrapes shared one connection
