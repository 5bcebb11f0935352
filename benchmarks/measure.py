"""What the benchmarks of whole commands share."""

import json
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, TimeoutExpired

import psutil

from vuswatch_study.synthetic import history, releases, summaries
from vuswatch_study.synthetic.plan import Plan

REAL_DATA = Path(os.environ.get("VUSWATCH_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
_SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The most that all its processes held at once, leaving out PostgreSQL's. It is sampled."""
    output: str


def _megabytes(command: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        own = [each for each in (command, *command.children(recursive=True)) if each.name() != "postgres"]
        return sum(each.memory_info().rss for each in own) / 1e6
    return 0


def vuswatch(home: Path, *arguments: object) -> Run:
    """The whole process, with the start and the stop of its PostgreSQL."""
    started, megabytes = time.perf_counter(), 0.0
    command = [sys.executable, "-m", "vuswatch", *map(str, arguments)]
    with psutil.Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=environment(home)) as running:
        while True:
            try:
                output, errors = running.communicate(timeout=_SAMPLE_SECONDS)
                break
            except TimeoutExpired:
                megabytes = max(megabytes, _megabytes(running))
    if running.returncode:
        sys.exit(errors)
    return Run(seconds=time.perf_counter() - started, megabytes=megabytes, output=output)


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
