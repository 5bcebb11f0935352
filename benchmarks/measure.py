"""What the benchmarks of whole commands share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from vuswatch_study.synthetic import history, releases, summaries
from vuswatch_study.synthetic.plan import Plan

REAL_DATA = Path(os.environ.get("VUSWATCH_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
# Runs a command in the way that its script does, then reports the process's own peak, which leaves PostgreSQL out.
_COMMAND = """
import atexit, re, sys
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print("", peak(), file=sys.stderr))
from vuswatch.cli import main
main()
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def vuswatch(home: Path, *arguments: object) -> Run:
    """The whole process, with the start and the stop of its PostgreSQL."""
    started = time.perf_counter()
    command = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(home))
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr)
    return Run(seconds, int(done.stderr.split()[-1]) / 1024, done.stdout)


def environment(home: Path) -> dict[str, str]:
    return {**{k: v for k, v in os.environ.items() if not k.startswith("VUSWATCH_")}, "VUSWATCH_HOME": str(home)}


def plan(variants: int, seed: int, **more: int) -> Plan:
    """With real laboratories' summaries where they are at hand."""
    source = REAL_DATA / "summaries.jsonl.gz"
    return Plan(variants, seed, texts=summaries.read_texts(source) if source.exists() else {}, **more)


def write_weeks(folder: Path, series: Plan, weeks: range, *, table: bool = False) -> list[Path]:
    """Files that are there already are used again."""
    paths = {week: folder / f"{series.variants}_{series.seed}_{week}.{'txt' if table else 'xml'}.gz" for week in weeks}
    with ProcessPoolExecutor() as pool:
        written = [
            pool.submit(releases.write_tables, path, None, series, week)
            if table
            else pool.submit(releases.write_vcv, path, series, week)
            for week, path in paths.items()
            if not path.exists()
        ]
    for future in written:
        future.result()
    return list(paths.values())


def ingest(home: Path, path: Path, series: Plan, week: int) -> Run:
    """A load that gives other counts than the generator's is no result."""
    os.sync()
    run = vuswatch(home, "ingest", path, "--no-score", "--json", "--release-date", series.release_date(week))
    counts = tuple(json.loads(run.output)[name] for name in ("added", "changed", "removed"))
    if week and counts != (expected := history.differences(series, week)):
        sys.exit(f"{path.name}: counted {counts}, not {expected}")
    return run


def scratch() -> tempfile.TemporaryDirectory[str]:
    (folder := Path(".bench")).mkdir(exist_ok=True)
    return tempfile.TemporaryDirectory(dir=folder.resolve())
