"""A release of a given size: first load, a week, a bulk week, then every query on made-up scores.

python -m benchmarks.scale [--variants 450000] [--keep FOLDER]

4,500,000 variants are ClinVar's size, and take about 40 GB of disk. --keep keeps the files and the store.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.measure import environment, ingest, plan, scratch, vuswatch, write_weeks
from vuswatch_core.priority.rerank import rerank_all_models
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected
from vuswatch_core.store.selection import EVERY_VARIANT
from vuswatch_core.store.sql import one

BULK_SHARE = 160_000 / 4_500_000
# About 3% of the votes come out high, and the sentences are of a real summary's number.
FILL = """
select setseed(0);
create temp table filled as
select model_id, scv, (1e-6 + 0.999 * power(random(), 7))::real as p,
       (1e-6 + 0.999 * power(random(), 5))::real as b from outcome;
truncate outcome, job cascade;
insert into outcome (model_id, scv, status, p_pathogenic, p_uncertain, p_benign, cut, codes, sentences)
select model_id, scv, 'scored', p, (1 - p) * (1 - b), (1 - p) * b, false,
       case when p > 0.9 then '[["PS3", "strong", false], ["PM2", "supporting", false]]'::jsonb
            when b < 0.5 then '[["PM2", "supporting", false]]' end,
       (select jsonb_agg(jsonb_build_array(n * 20, n * 20 + 19, 'evidence', true, '["population"]'::jsonb, 'neutral'))
        from generate_series(0, 5) n)
from filled;
analyze outcome;
update model set name = 'made-up scores';
"""


def load(home: Path, folder: Path, variants: int, seed: int) -> None:
    series = plan(variants, seed, bulk_week=2, bulk_size=round(variants * BULK_SHARE))
    print(f"{variants:,} variants, seed {seed}")
    paths = write_weeks(folder, series, range(3))
    for week, (name, path) in enumerate(zip(("first load", "a week", "a bulk week"), paths, strict=True)):
        run = ingest(home, path, series, week)
        disk = sum(file.stat().st_size for file in (home / "postgres/base").rglob("*"))
        print(
            f"  {name:12}{run.seconds:7.1f} s {run.megabytes:6.0f} MB of memory;"
            f" file {path.stat().st_size / 1e9:.2f} GB, store {disk / 1e9:.2f} GB; {' '.join(run.output.split())}",
            flush=True,
        )


def fill(home: Path) -> tuple[str, int]:
    """Gives the gene with the most rows, and a variant to show."""
    with connected(Settings(home=home, database_url=None)) as connection:
        with connection.transaction():
            connection.execute("set local work_mem = '128MB'")
            connection.execute(FILL)
            rerank_all_models(connection, EVERY_VARIANT)
        connection.execute("vacuum analyze")
        row = one(
            connection, "select gene, min(variation_id) from ranking group by gene order by count(*) desc limit 1"
        )
        print(f"  {one(connection, 'select count(*) from ranking')['count']:,} rows in the table")
        return row["gene"], row["min"]


def query(home: Path, gene: str, variant: int) -> None:
    commands = ["rank", f"rank --gene {gene}", "rank --direction benign", f"show {variant}", "status", "changes"]
    for command in [*commands, "submissions", f"submissions --gene {gene}", "jobs", "rank --limit 10000 --format json"]:
        seconds = median(vuswatch(home, *command.split()).seconds for _ in range(3))
        print(f"  {command:36}{seconds:6.2f} s", flush=True)
    for benchmark in ("benchmarks.names", "benchmarks.reconcile", "benchmarks.pages"):
        subprocess.run([sys.executable, "-m", benchmark], env=environment(home), check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=int, default=450_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with scratch() as temporary:
        folder = arguments.keep or Path(temporary)
        store = folder / "home"
        load(store, folder, arguments.variants, arguments.seed)
        query(store, *fill(store))
