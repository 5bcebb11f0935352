"""The stack that `make stack` runs, on free ports and fed by a stand-in for NCBI, with ways to stop each part."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from deploy.stack import PORTS, PROCFILE, Stack, wait_until
from tests.support.ncbi import WEEKLY, Ncbi
from tests.support.triton import free_ports
from vuswatch.choosing import Scoring
from vuswatch.pipeline import Pipeline
from vuswatch_core.store.database import Store
from vuswatch_producer.ingest import Options

WORKERS = ("worker-1", "worker-2")
SCORING = ("postgres", "redis", "triton", "migrate", *WORKERS)
VICTIMS = ("producer", "worker child", "worker", "redis", "triton", "triton stub", "postgres")
TOLERANCE = 0.02


def table(store):
    """All that a curator sees, as {row: its scores}."""
    with store.connect() as connection:
        ranked = connection.execute(
            "select (variation_id, direction, status, stars, calls, reasons, array(select unnest(voters) order by 1))"
            "::text as row, votes as scores from priority"
        ).fetchall()
        submissions = connection.execute(
            "select (scv, variation_id, classification, md5(summary), status)::text as row,"
            "array_remove(array[p_pathogenic, p_uncertain, p_benign], null) as scores from scored_submission"
        ).fetchall()
    return {row["row"]: row["scores"] for row in [*ranked, *submissions]}


def assert_same(found, expected):
    assert found.keys() == expected.keys(), sorted(found.keys() ^ expected.keys())[:10]
    for row, scores in expected.items():
        assert found[row] == pytest.approx(scores, abs=TOLERANCE), row


@contextmanager
def undisturbed(store, model):
    """Gives a function that loads a release in the embedded mode, and gives the table."""
    with Pipeline(store, Scoring(model)) as steps:
        assert not (steps.context.settings.broker_url or steps.context.settings.triton_url)

        def load(path, **options):
            steps.diff(path, Options(**options))
            steps.finish()
            return table(store)

        yield load


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_all(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(_is_alive, processes)), "killed processes to go")


@contextmanager
def suspended(processes):
    """SIGSTOP, and SIGCONT at the end for those that are still there."""
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def is_writing(store, processes):
    """Whether one of them is in a transaction that holds vuswatch's own locks, and has written."""
    query = (
        "select pid from pg_stat_activity join pg_locks using (pid) where locktype = 'advisory' and granted"
        " and backend_xid is not null and application_name like any(%s)"
    )
    with store.connect() as connection:
        return bool(connection.execute(query, [[f"% {process.pid}@%" for process in processes]]).fetchone())


class Rig(Stack):
    def __init__(self, state, ncbi, model, concurrency=1, **settings):
        fetching = {"clinvar_url": ncbi.url, "check_hours": 1 / 3600, "fetch_wait_seconds": 0.01}
        given = {f"VUSWATCH_{name.upper()}": str(value) for name, value in {**fetching, **settings}.items()}
        super().__init__(state, free_ports(len(PORTS)), model, concurrency, {**given, "no_proxy": "127.0.0.1"})
        self.ncbi, self.store = ncbi, Store(self.settings["VUSWATCH_DATABASE_URL"])

    def command(self, *arguments, service="", **variables):
        command = [sys.executable, "-m", "vuswatch", *map(str, arguments)]
        environment = {**self.environment(service), **variables}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    def column(self, query):
        with self.store.connect() as connection:
            return [value for row in connection.execute(query) for value in row.values()]

    def samples(self, service):
        """A service's metrics, as a list of (name, labels, value)."""
        text = httpx.get(f"http://127.0.0.1:{self.ports[service]}/metrics", trust_env=False, timeout=10).text
        return [sample[:3] for family in text_string_to_metric_families(text) for sample in family.samples]

    def metric(self, service, name, **labels):
        return sum(value for n, found, value in self.samples(service) if n == name and labels.items() <= found.items())

    def publish(self, path):
        self.ncbi.publish(WEEKLY, path)

    def has_loaded(self, day):
        return self.column("select release_date from last_release") == [day]

    def pending(self):
        return set(self.column("select id from job where state = 'pending' and kind = 'score'"))

    def running(self):
        return self.column("select id from job where lease_until > now()")

    def wait_until_busy(self, day):
        wait_until(lambda: self.has_loaded(day) and len(self.running()) == len(WORKERS), "a job each", 60)

    def wait_until_done(self, day, seconds=120):
        wait_until(lambda: self.has_loaded(day) and not self.pending(), f"the release of {day} to be scored", seconds)

    def broker(self):
        return redis.Redis.from_url(self.settings["VUSWATCH_BROKER_URL"])

    def wait_until_listening(self):
        """One worker that had gone deaf would otherwise hide behind the other."""
        with self.broker() as broker:
            wait_until(lambda: broker.info("clients")["blocked_clients"] == len(WORKERS), "every worker to listen", 60)

    def family(self, service):
        parent = psutil.Process(self.processes[service].pid)
        return [parent, *parent.children(recursive=True)]

    def stubs(self):
        return [process for process in self.family("triton") if process.name().startswith("triton_python")]

    def processes_of(self, victim, worker=WORKERS[0]):
        """Those to suspend. For Triton that is not the stub, as the server takes its silence for its death."""
        if victim == "triton":
            return self.family("triton")[0].children()
        if victim == "worker child":
            return self.family(worker)[1:]
        return self.family(worker if victim == "worker" else victim)

    def triton_frozen(self):
        """Requests wait for as long as this lasts."""
        return suspended(self.processes_of("triton"))

    def kill(self, victim, workers=WORKERS[:1]):
        """SIGKILL. Gives the services that are now down, or have to heal."""
        if victim == "triton stub":
            kill_all(self.stubs())
            return ["triton"]
        if victim == "worker child":
            kill_all([child for worker in workers for child in self.family(worker)[1:]])
            return list(workers)
        services = list(workers) if victim == "worker" else [victim]
        kill_all([process for service in services for process in self.family(service)])
        for service in services:
            self.processes[service].wait()
        return services

    def bring_back(self, services):
        """Gives the moment when they answered again. Nothing else may have stopped."""
        assert set(self.revive()) <= set(services), "a service stopped because of another"
        for service in services:
            self.wait_for(service)
        return time.monotonic()


@contextmanager
def running_stack(state, model="starter", services=tuple(PROCFILE), **options):
    with Ncbi() as ncbi, Rig(state, ncbi, model, **options) as rig:
        rig.up(services)
        yield rig
