"""Real PostgreSQL, Redis, Celery workers, Triton, Prometheus and Alertmanager, shared by the tests of this file."""

import itertools
import json
import random
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import yaml

from deploy.stack import DEPLOY, PROCFILE, wait_until
from tests.support.stack import VICTIMS, WORKERS, assert_same, is_writing, running_stack, suspended, table, undisturbed
from vuswatch_core.store.database import Store
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv
from vuswatch_workers.dispatcher import QUEUE

PLAN = Plan(60, weekly_change=0.7)
LEASE_SECONDS = 2


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack"), lease_seconds=LEASE_SECONDS, job_size=4) as rig:
        yield rig


@pytest.fixture(scope="module")
def series(stack, new_database, tmp_path_factory):
    """Gives each next week's file, date and undisturbed table."""
    folder = tmp_path_factory.mktemp("weeks")

    def weeks():
        with undisturbed(Store(new_database()), "starter") as load:
            load(first := write_vcv(folder / "0.xml.gz", PLAN, 0))
            assert stack.command("ingest", first, "--rebaseline", "--allow-removals").returncode == 0
            for week in itertools.count(1):
                yield (path := write_vcv(folder / f"{week}.xml.gz", PLAN, week)), PLAN.release_date(week), load(path)

    yield (generator := weeks())
    generator.close()


def test_the_real_2020_pair_gives_the_embedded_table(stack, store, real_data):
    before = [stack.metric(worker, "vuswatch_jobs_total", result="done") for worker in WORKERS]
    with undisturbed(store, "starter") as load:
        for day, added in (("2020-02-03", 1646), ("2020-03-02", 9)):
            path = real_data / f"clinvar/rcv_old/release_{day}.xml.gz"
            anew = ["--rebaseline", "--allow-removals"] if added > 9 else []
            done = stack.command("ingest", path, "--json", *anew, VUSWATCH_JOB_SIZE="32")
            assert json.loads(done.stdout)["added"] == added, done.stderr
            assert_same(table(stack.store), expected := load(path))
    assert sum(map(bool, expected.values())) > 100
    for worker, earlier in zip(WORKERS, before, strict=True):
        assert stack.metric(worker, "vuswatch_jobs_total", result="done") > earlier
        # So the scores came from Triton.
        assert not any("libtorch" in part.path for process in stack.family(worker) for part in process.memory_maps())


@contextmanager
def commits_held(stack):
    """A release, or a job, does all its other writing and then waits. Gives a function that waits for one to."""
    with ExitStack() as cleanup:
        connection = cleanup.enter_context(stack.store.connect())
        connection.execute("begin; lock table ranking in exclusive mode")
        cleanup.callback(connection.close)
        waiting = "select pid from pg_locks where relation = 'ranking'::regclass and not granted"
        yield lambda: wait_until(lambda: stack.column(waiting), "a commit to be under way")


@pytest.mark.parametrize("victim", VICTIMS)
def test_a_kill_loses_nothing(stack, series, victim):
    path, day, expected = next(series)
    # Triton is killed while it scores; the others, by the seed, at that point or in the middle of a commit.
    in_commit = victim == "postgres" or ("triton" not in victim and random.Random(victim).random() < 0.5)
    with ExitStack() as held:
        if victim == "producer":
            wait_for_commit = held.enter_context(commits_held(stack))
            stack.publish(path)
            wait_for_commit()
        else:
            thaw = held.enter_context(ExitStack())
            thaw.enter_context(stack.triton_frozen())
            stack.publish(path)
            stack.wait_until_busy(day)
            if in_commit:
                wait_for_commit = held.enter_context(commits_held(stack))
                thaw.close()
                wait_for_commit()
        assert not stack.has_loaded(day) if victim == "producer" else stack.pending()
        down = stack.kill(victim, WORKERS)
    if victim == "triton":
        postponed = "select failures + lost_leases from job where error like 'Triton%'"
        wait_until(lambda: stack.column(postponed), "the outage to be noticed")
        assert set(stack.column(postponed)) == {0}
    if victim == "redis":
        time.sleep(1)  # for the workers to acknowledge, in vain, the messages that they had fetched ahead
    stack.bring_back(down)
    stack.wait_until_done(day, seconds=60)
    stack.wait_until_listening()
    assert_same(table(stack.store), expected)


@pytest.mark.parametrize("victim", ["producer", "worker child", "worker"])
def test_others_finish_the_work_of_a_process_that_is_suspended_in_its_commit(stack, series, victim):
    path, day, expected = next(series)
    with ExitStack() as suspension:
        with ExitStack() as held:
            if victim != "producer":
                with stack.triton_frozen():
                    stack.publish(path)
                    stack.wait_until_busy(day)
                    held.enter_context(commits_held(stack))
            else:
                held.enter_context(commits_held(stack))
                stack.publish(path)
            processes = stack.processes_of(victim)
            wait_until(lambda: is_writing(stack.store, processes), "its commit to be under way")
            suspension.enter_context(suspended(processes))
        if victim == "producer":
            done = stack.command("ingest", path, "--no-wait")
            assert done.returncode == 0, done.stderr
        stack.wait_until_done(day, seconds=60)
    stack.wait_until_listening()
    assert_same(table(stack.store), expected)
    assert not stack.column("select id from job where failures > 0")


def test_health_fails_while_every_workers_child_is_suspended(stack, series):
    path, day, expected = next(series)
    with suspended([child for worker in WORKERS for child in stack.processes_of("worker child", worker)]):
        stack.publish(path)
        wait_until(lambda: stack.has_loaded(day), "the release")
        done = stack.command("health", "worker", service="worker-1")
        assert done.returncode == 1 and "scoring is stopped" in done.stderr
    stack.wait_until_done(day)
    assert_same(table(stack.store), expected)


def test_a_hung_postgresql_is_reported_within_the_scrape_timeout(stack):
    with suspended(stack.processes_of("postgres")):
        assert ("vuswatch_store_up", {}, 0) in stack.samples("worker-1")
    wait_until(lambda: stack.metric("worker-1", "vuswatch_store_up"), "the store to be read again")


def test_a_slow_triton_holds_the_work_back_in_postgresql(stack, series):
    path, day, expected = next(series)
    broker = stack.broker()

    def held():
        memory = sum(process.memory_info().rss for worker in WORKERS for process in stack.family(worker))
        return broker.llen(QUEUE), memory

    with stack.triton_frozen():
        with stack.store.connect() as connection:
            stack.publish(path)
            stack.wait_until_busy(day)
            # Jobs of no submissions, to make the backlog far longer than the broker may get.
            connection.execute("insert into job (kind, model_id, priority) select 'score', id, 99 "
                               "from active_model, generate_series(1, 5000)")  # fmt: skip
        time.sleep(LEASE_SECONDS)
        early = held()
        time.sleep(2 * LEASE_SECONDS)
        late = held()
        assert len(stack.running()) == len(WORKERS), "the leases are renewed"
        assert stack.column("select id from job where kind = 'score' and (fence > 1 or failures > 0)") == []
        stack.column("with gone as (delete from job where priority = 99) select 1")
    assert early[0] == late[0] <= 2 * len(WORKERS) and late[1] - early[1] < 5e6
    stack.wait_until_done(day)
    assert_same(table(stack.store), expected)


def shipped_queries():
    groups = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    panels = json.loads((DEPLOY / "grafana/dashboards/vuswatch.json").read_text())["panels"]
    queries = [part["expr"] for owner in [*groups, *panels] for part in owner.get("rules") or owner["targets"]]
    return [re.sub(r"\$__\w+", "5m", query) for query in queries]


def test_prometheus_has_every_series_that_the_rules_and_the_dashboard_name(stack, series):
    path, day, _ = next(series)
    stack.publish(path)
    stack.wait_until_done(day)
    httpx.get(f"http://127.0.0.1:{stack.ports['pages']}/healthz").raise_for_status()

    def ask(endpoint, **parameters):
        reply = httpx.get(f"http://127.0.0.1:{stack.ports['prometheus']}/api/v1/{endpoint}", params=parameters).json()
        assert reply["status"] == "success", (parameters, reply)
        return reply["data"]

    queries = shipped_queries()
    selectors = {found for query in queries for found in re.findall(r"\b(?:up\b|(?:vuswatch|nv)_\w+)(?:{.*?})?", query)}
    assert len(selectors) > 25

    def missing():
        return [selector for selector in selectors if not ask("query", query=selector)["result"]]

    wait_until(lambda: len(ask("query", query="up == 1")["result"]) == 6, "all six targets to be up", 30)
    deadline = time.monotonic() + 15
    wait_until(lambda: not missing() or time.monotonic() > deadline, "a scrape")
    assert missing() == []
    for query in queries:
        ask("query", query=query)
        # A label to group by that no series has would give one nameless line.
        for labels, name in re.findall(r"by \(([^)]+)\) \((?:\w+\()?(\w+)", query):
            assert set(labels.split(", ")) <= ask("query", query=name)["result"][0]["metric"].keys(), query
    assert len(ask("alertmanagers")["activeAlertmanagers"]) == 1
    assert "err" not in {rule["health"] for group in ask("rules")["groups"] for rule in group["rules"]}


def test_metrics_follow_the_naming_rules_and_agree_with_the_store(stack, series):
    def scored():
        return sum(stack.metric(worker, "vuswatch_summaries_total", status="scored") for worker in WORKERS)

    path, day, _ = next(series)
    before = scored()
    stack.publish(path)
    stack.wait_until_done(day)
    new = (
        "select count(*) from scored_submission where status = 'scored' and changed_in = (select id from last_release)"
    )
    assert 0 < scored() - before <= stack.column(new)[0]
    for service in ("producer", "worker-1", "web"):
        text = httpx.get(f"http://127.0.0.1:{stack.ports[service]}/metrics").content
        subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    (high,) = stack.column("select count(*) from priority where direction = 'pathogenic' and standing >= 0.8::real")
    assert stack.metric("producer", "vuswatch_high_variants", direction="pathogenic") == high


def test_health_checks_tell_the_living_from_the_dead(stack):
    assert stack.command("health", "producer", service="producer").stdout == "ok\n"
    assert stack.command("health", "worker", service="worker-1").stdout == "ok\n"
    stack.stop("producer")
    assert stack.command("health", "producer", service="producer").returncode == 1
    stack.start("producer")


def test_logs_are_json_and_hold_no_password(stack):
    passwords = [file.read_text() for file in stack.state.glob("*.password")]
    assert not [name for name in PROCFILE if any(password in stack.log(name).read_text() for password in passwords)]
    for service in ("producer", *WORKERS, "web"):
        lines = stack.log(service).read_text().splitlines()
        assert lines and [line for line in lines if not line.startswith('{"')] == []
