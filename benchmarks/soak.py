"""Kills and suspends parts of the running stack at random moments, and compares its table with an undisturbed one.

python -m benchmarks.soak [--kills 100] [--suspensions 21] [--seed 0] [--lease-seconds 3]

Work must go on within a lease and 30 s. The lease is short by default, or most of the run would be spent waiting.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import cycle, islice
from pathlib import Path

import psutil
import psycopg

from deploy.stack import wait_until
from tests.support.stack import (
    SCORING,
    VICTIMS,
    WORKERS,
    Rig,
    assert_same,
    is_writing,
    running_stack,
    suspended,
    table,
    undisturbed,
)
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store, open_store
from vuswatch_core.store.embedded import Embedded, short_path
from vuswatch_producer.ingest import ingest
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv

EMBEDDED = "embedded command"
SERVERS = ("redis", "triton", "postgres")
KILLED = (*VICTIMS, EMBEDDED)
SUSPENDED = ("producer", "worker child", "worker", *SERVERS, EMBEDDED)
JOB_SIZE = 4
FAULTS_PER_COMPARISON = 4
SECONDS_BEYOND_A_LEASE = 30
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@dataclass(frozen=True)
class Week:
    """One fault, while one release is loaded. Each method gives seconds, or None if the victim was idle."""

    stack: Rig
    path: Path
    day: date
    chance: random.Random
    lease_seconds: float

    def _publish_and_wait(self, victim):
        self.stack.publish(self.path)
        if victim == "producer":
            loading = "select pid from pg_locks where locktype = 'advisory' and objid = 2"
            wait_until(lambda: self.stack.column(loading) or self.stack.has_loaded(self.day), "the load to begin")
            time.sleep(self.chance.uniform(0, 0.03))
        else:
            wait_until(lambda: self.stack.has_loaded(self.day), "the release")
            time.sleep(self.chance.uniform(0, 0.3))

    def _wait_for_progress(self):
        stack, waiting = self.stack, self.stack.pending()
        wait_until(lambda: stack.has_loaded(self.day) and (not waiting or waiting - stack.pending()), "progress", 300)

    def kill_a_service(self, victim):
        """From its return until work went on."""
        self._publish_and_wait(victim)
        busy = not self.stack.has_loaded(self.day) if victim == "producer" else self.stack.pending()
        if not busy:
            return None
        down = self.stack.kill(victim, self.chance.sample(WORKERS, self.chance.choice([1, 1, 2])))
        time.sleep(min(self.chance.expovariate(1), 4))
        back = self.stack.bring_back(down)
        self._wait_for_progress()
        return time.monotonic() - back

    def suspend_a_server(self, victim):
        """For longer than a lease. From its return until work went on."""
        self._publish_and_wait(victim)
        if not self.stack.pending():
            return None
        with suspended(self.stack.processes_of(victim)):
            time.sleep(self.lease_seconds * self.chance.uniform(1, 1.5))
        back = time.monotonic()
        self._wait_for_progress()
        return time.monotonic() - back

    def suspend_a_client(self, victim):
        """While it holds locks, and until the others have done all of its work. From the suspension until then."""
        stack = self.stack
        processes = stack.processes_of(victim, self.chance.choice(WORKERS))
        self._publish_and_wait(victim)
        while not stack.has_loaded(self.day) if victim == "producer" else stack.pending():
            with suspended(processes):
                started = time.monotonic()
                if is_writing(stack.store, processes):
                    if victim == "producer":
                        ingest(stack.store, self.path)
                    else:
                        stack.wait_until_done(self.day, 300)
                    return time.monotonic() - started
            time.sleep(self.chance.uniform(0, 0.02))
        return None

    def disturb_the_command(self, fault, home, model, expected):
        """Until the end of the next run. A suspended command stays suspended until then, with its locks."""
        command = [sys.executable, "-m", "vuswatch", "--home", home, "ingest", self.path]
        command += ["--model", model, "--allow-removals"]
        home.mkdir(0o700, exist_ok=True)

        def found(query, *parameters):
            with suppress(psycopg.Error), Store(Embedded(short, None).conninfo).connect() as connection:
                return connection.execute(query, parameters).fetchone()

        def run_again():
            started = time.monotonic()
            subprocess.run(command, check=True, timeout=300, **QUIET)
            return time.monotonic() - started

        seconds = None
        with short_path(home) as short, subprocess.Popen(command, **QUIET) as process:
            loaded = "select id from release where release_date = %s"
            wait_until(lambda: found(loaded, self.day) or process.poll() is not None, "the release")
            time.sleep(self.chance.uniform(0, 0.5))
            if fault == "killed":
                process.kill()
                process.wait()
                if found("select id from job"):
                    seconds = run_again()
            while seconds is None and process.poll() is None and found("select id from job"):
                with suspended(processes := [psutil.Process(process.pid)]):
                    if is_writing(Store(Embedded(short, None).conninfo), processes):
                        seconds = run_again()
                time.sleep(self.chance.uniform(0, 0.02))
        with open_store(Settings(home=home)) as store:
            assert_same(table(store), expected)
        return seconds


def planned_faults(given, chance):
    """Each victim has an equal share, in a random order."""
    faults = []
    for fault, victims, count in (("killed", KILLED, given.kills), ("suspended", SUSPENDED, given.suspensions)):
        chosen = [victim for victim in victims if not given.only or victim in given.only]
        faults += [(fault, victim) for victim in islice(cycle(chance.sample(chosen, len(chosen))), count)]
    return deque(chance.sample(faults, len(faults)))


def compare(stack, week, expected):
    """Gives the seconds until the last job was done."""
    started = time.monotonic()
    stack.publish(week.path)
    stack.wait_until_done(week.day, 300)
    seconds = time.monotonic() - started
    assert_same(table(stack.store), expected)
    stack.wait_until_listening()
    assert not stack.column("select id from job where failures > 0"), "an outage used up an attempt"
    print(f"    the same {len(expected):,} rows, {seconds:.1f} s later", flush=True)
    return seconds


def soak(folder, given):
    chance, plan = random.Random(given.seed), Plan(100, given.seed, weekly_change=0.4, first_release=date(2018, 1, 6))
    faults, resumed, finished = planned_faults(given, chance), defaultdict(list), []
    with (
        open_store(Settings(home=folder / "undisturbed")) as reference,
        undisturbed(reference, given.model) as load,
        running_stack(folder / "stack", given.model, [*SCORING, "producer"]) as stack,
    ):
        for number in range(2 * len(faults) + 10):
            fault, victim = faults[0]
            path = write_vcv(folder / "release.xml.gz", plan, number)
            week = Week(stack, path, plan.release_date(number), chance, given.lease_seconds)
            # The undisturbed store loads only the releases that are compared: those between must leave no trace.
            if victim == EMBEDDED:
                expected = load(path, allow_removals=True)
                seconds = week.disturb_the_command(fault, folder / "embedded", given.model, expected)
            elif fault == "killed":
                seconds = week.kill_a_service(victim)
            else:
                seconds = week.suspend_a_server(victim) if victim in SERVERS else week.suspend_a_client(victim)
            if seconds is None:
                print(f"    {victim}: idle, so it is tried again", flush=True)
                continue
            resumed[faults.popleft()].append(seconds)
            print(f"{sum(map(len, resumed.values())):3} {victim} {fault}: {seconds:.1f} s", flush=True)
            if len(faults) % FAULTS_PER_COMPARISON == 0:
                finished.append(compare(stack, week, load(path, allow_removals=True)))
            if not faults:
                return resumed, finished
    raise SystemExit("too many faults found the stack idle")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--suspensions", type=int, default=21)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=KILLED, help="the victims; default: all")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--lease-seconds", type=float, default=3)
    parser.add_argument("--keep", type=Path, help="a new folder for the stores and logs, which is not removed")
    given = parser.parse_args()
    # The user's own store and services must never be among the victims.
    for name in [name for name in os.environ if name.startswith("VUSWATCH_")]:
        del os.environ[name]
    os.environ.update(VUSWATCH_JOB_SIZE=str(JOB_SIZE), VUSWATCH_LEASE_SECONDS=str(given.lease_seconds))
    os.environ["VUSWATCH_EXPLAIN_TOP"] = "1"  # the job still runs, but explaining the usual 20 takes most of the CPU
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        resumed, finished = soak((given.keep or Path(folder)).resolve(), given)
    print("\n| Victim | Fault | Times | Work went on after: median (s) | Longest (s) |\n|---|---|---|---|---|")
    for (fault, victim), seconds in sorted(resumed.items()):
        print(f"| {victim} | {fault} | {len(seconds)} | {statistics.median(seconds):.1f} | {max(seconds):.1f} |")
    print(f"\nAll {len(finished)} comparisons agreed. The longest wait for the last job was {max(finished):.1f} s.")
    print(f"The run took {(time.monotonic() - started) / 60:.1f} minutes, with a lease of {given.lease_seconds:g} s.")
    if max(map(max, resumed.values())) > (limit := given.lease_seconds + SECONDS_BEYOND_A_LEASE):
        raise SystemExit(f"work took over {limit:g} s to go on")


if __name__ == "__main__":
    main()
