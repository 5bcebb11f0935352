"""A release of a given size: its first load; then, with made-up scores and a large panel, two weeks and every query.

python -m benchmarks.scale [--variants 450000] [--seed N] [--keep FOLDER]

4,500,000 variants are ClinVar's size, and take about 45 GB of disk. With --keep the store stays, and so do the
releases, which a later run with the same seed uses again.
"""

import argparse
import json
import random
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import names
from benchmarks.measure import environment, ingest, plan, scratch, vuswatch, write_weeks
from vuswatch_core.cores import usable_cores
from vuswatch_core.priority.rerank import rerank_all_models
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected
from vuswatch_core.store.selection import Selection
from vuswatch_study.synthetic.plan import Plan

PANEL, PANEL_GENES, PANEL_ROWS = "large", 1_500, 20_000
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


def load(home: Path, label: str, path: Path, series: Plan, week: int) -> None:
    run = ingest(home, path, series, week)
    disk = sum(file.stat().st_size for file in home.rglob("postgres/base/*/*"))
    counts = ", ".join(f"{json.loads(run.output)[name]:,} {name}" for name in ("added", "changed", "removed"))
    print(
        f"  {label:12}{run.seconds:7.1f} s {run.megabytes:6.0f} MB of memory;"
        f" file {path.stat().st_size / 1e9:.2f} GB, store {disk / 1e9:.2f} GB; {counts}",
        flush=True,
    )


def rank_share(store: Settings, shares: int, share: int) -> None:
    with connected(store) as connection, connection.transaction():
        connection.execute("set local work_mem = '128MB'")
        variants = f"select variation_id from variant where mod(variation_id / 256, {shares}) = {share}"
        rerank_all_models(connection, Selection(variants))


def make_up_scores(store: Settings) -> None:
    """Leaves the store as a finished backfill does: ranked and vacuumed."""
    with ProcessPoolExecutor(cores := usable_cores()) as pool:
        pool.submit(int).result()  # forks before this process has a connection
        with connected(store) as connection:
            connection.execute(FILL)
            list(pool.map(partial(rank_share, store, cores), range(cores)))
            connection.execute("vacuum analyze")


def add_panel(store: Settings, folder: Path) -> tuple[str, int]:
    """Of the largest genes, and a lab's list. Gives the largest gene, and a variant to show."""
    with connected(store) as connection:
        counted = connection.execute("select gene from candidate group by gene order by count(*) desc, gene")
        genes = [row["gene"] for row in counted.fetchmany(PANEL_GENES)]
        rows = connection.execute(names.SAMPLE, [PANEL_ROWS]).fetchall()
    (gene_list := folder / "genes.txt").write_text("\n".join(genes))
    (lab_list := folder / "variants.csv").write_bytes(names.lab_list(rows))
    run = vuswatch(store.home, "panel", "add", PANEL, "--genes", gene_list, "--variants", lab_list, "--no-score")
    print(f"  {'panel add':12}{run.seconds:7.1f} s for {len(genes):,} genes and {len(rows):,} rows", flush=True)
    return genes[0], rows[0]["variation_id"]


def query(home: Path, gene: str, variant: int) -> None:
    digests = json.loads(vuswatch(home, "digests", "--panel", PANEL, "--format", "json").output)
    print(*(f"  digest: {digest['headline']}" for digest in digests), sep="\n")
    commands = ["rank", f"rank --gene {gene}", f"rank --panel {PANEL}", "rank --direction benign", f"show {variant}"]
    commands += ["status", "changes", "submissions", f"submissions --gene {gene}", "jobs"]
    commands += [f"rank --limit 10000 --format {form}" for form in ("json", "csv", "vcf")]
    for command in commands:
        seconds = median(vuswatch(home, *command.split()).seconds for _ in range(3))
        print(f"  {command:36}{seconds:6.2f} s", flush=True)
    for benchmark in ("names", "reconcile", "pages --requests 5"):
        subprocess.run([sys.executable, "-m", *f"benchmarks.{benchmark}".split()], env=environment(home), check=True)


def main(folder: Path, variants: int, seed: int) -> None:
    print(f"{variants:,} variants, seed {seed}", flush=True)
    series = plan(variants, seed, bulk_week=2, bulk_size=round(variants * BULK_SHARE))
    first, week, bulk_week = write_weeks(folder, series, range(3))
    store = Settings(home=folder / "home", database_url=None)
    if store.home.exists():
        sys.exit(f"{store.home} is in the way: remove it first")
    load(store.home, "first load", first, series, 0)
    make_up_scores(store)
    gene, variant = add_panel(store, folder)
    load(store.home, "a week", week, series, 1)
    load(store.home, "a bulk week", bulk_week, series, 2)
    query(store.home, gene, variant)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=int, default=450_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with scratch() as temporary:
        main((arguments.keep or Path(temporary)).resolve(), arguments.variants, arguments.seed)
