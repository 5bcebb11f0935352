"""Scoring through Celery, Redis and Triton, beside the embedded mode on the same cores and the same release.

python -m benchmarks.stack [--model FOLDER | --bert-base] [--variants N]

Each side is timed from the first claim of a scoring job to the last commit, with its model loaded and a new store.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import checkpoints, measure
from deploy.stack import wait_until
from tests.support.stack import SCORING, assert_same, running_stack, table
from vuswatch_core.cores import usable_cores
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import open_store
from vuswatch_core.store.sql import one
from vuswatch_producer.ingest import Options, ingest
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv

TARGET = 0.85
_JOBS = "select count(*) as left, coalesce(max(fence), 0) > 0 as begun from job where kind = 'score'"


def timed(store):
    """Seconds, how many texts the model read, and the table."""
    with store.connect() as connection:
        wait_until(lambda: one(connection, _JOBS)["begun"], "the first claim")
        started = time.perf_counter()
        wait_until(lambda: not one(connection, _JOBS)["left"], "the last commit", 3600)
        seconds = time.perf_counter() - started
        return seconds, one(connection, "select count(*) from score")["count"], table(store)


def embedded(folder, release, model):
    with open_store(Settings(home=folder)) as store:
        ingest(store, release)
        command = [sys.executable, "-m", "vuswatch", "--home", folder, "jobs", "run", "--model", model]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                return timed(store)
            finally:
                process.kill()  # explanations come next, and are timed on neither side


def services(folder, release, model):
    concurrency = max(usable_cores() // 2, 1)
    with running_stack(folder, model, SCORING, concurrency=concurrency) as stack:
        # Workers load their libraries with their first job.
        small = write_vcv(folder / "small.xml", Plan(10 * concurrency))
        done = stack.command("ingest", small, "--model", model, VUSWATCH_JOB_SIZE="1")
        assert done.returncode == 0, done.stderr
        stack.column("delete from score returning 1")
        ingest(stack.store, release, Options(rebaseline=True, allow_removals=True))
        return timed(stack.store)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--bert-base", action="store_true", help="use the checkpoint that the benchmarks train")
    parser.add_argument("--variants", type=int, help="default: 6000 for starter, otherwise 600")
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("VUSWATCH_")]:
        del os.environ[name]
    if given.bert_base:
        given.model = str(checkpoints.trained())
    plan = measure.plan(given.variants or (6000 if given.model == "starter" else 600), seed=11)
    runs = {embedded: [], services: []}
    with measure.scratch() as name:
        release = write_vcv(Path(name, "release.xml.gz"), plan)
        for turn in range(given.rounds):
            for side in list(runs)[:: -1 if turn % 2 else 1]:
                runs[side].append(side(Path(name, f"{side.__name__}-{turn}"), release, given.model))
            assert_same(runs[services][-1][2], runs[embedded][-1][2])

    print("| Mode | Distinct texts scored | Seconds, each round | Texts/s |\n|---|---|---|---|")
    rates = []
    for title, results in zip(("Embedded", "Celery, Redis and Triton"), runs.values(), strict=True):
        seconds, texts, _ = zip(*results, strict=True)
        rates.append(sum(texts) / sum(seconds))
        print(f"| {title} | {texts[0]:,} | {', '.join(f'{each:.1f}' for each in seconds)} | {rates[-1]:.1f} |")
    ratio = rates[1] / rates[0]
    print(f"\nThe services reach {ratio:.0%} of the embedded rate with {given.model} on {usable_cores()} cores.")
    print(f"The target of {TARGET:.0%} is {'met' if ratio >= TARGET else 'missed'}. The tables agree.")


if __name__ == "__main__":
    main()
