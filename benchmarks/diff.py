"""A first load and a weekly diff, beside readers that store nothing.

python -m benchmarks.diff [--records 300000] [--rows 2000000] [--seed N]
"""

import argparse
import csv
import gzip
import itertools
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from lxml import etree

from benchmarks.measure import ingest, plan, scratch, vuswatch, write_weeks

SMALL_VARIANTS, SMALL_OPTIONS = 30, ("--model", "starter", "--allow-removals")
PEER_RECORDS = 5_000
PEERS = {
    "clinvar-proto": """
import gzip, itertools, sys, time
from lxml import etree
from clinvar_proto import xml_converter
started = time.perf_counter()
for _, record in itertools.islice(etree.iterparse(gzip.open(sys.argv[1]), tag="VariationArchive"), int(sys.argv[2])):
    xml_converter.VariationArchiveType(record).SerializeToString()
    record.clear()
print(time.perf_counter() - started)
""",
    "clinvar-this": """
import os, sys, time
from clinvar_data.conversion import convert
started = time.perf_counter()
convert(sys.argv[1], os.devnull, max_records=int(sys.argv[2]), show_progress=False)
print(time.perf_counter() - started)
""",
}


def with_lxml(path: Path) -> int:
    count = 0
    with gzip.open(path) as file:
        for _, record in etree.iterparse(file, tag="VariationArchive"):
            for assertion in record.iterfind("ClassifiedRecord/ClinicalAssertionList/ClinicalAssertion"):
                assertion.find("ClinVarAccession").get("Accession")
                assertion.findtext("Classification/GermlineClassification")
                assertion.findtext("Classification/Comment")
            record.clear()
            while record.getprevious() is not None:
                del record.getparent()[0]
            count += 1
    return count


def with_dict_reader(path: Path) -> int:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        lines = itertools.dropwhile(lambda line: not line.startswith("#VariationID\t"), file)
        return sum(1 for _ in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def report(name: str, items: int, seconds: float, baseline: float) -> None:
    print(f"  {name:34}{seconds:8.2f} s {items / seconds:11,.0f}/s {baseline / seconds:7.2f}x", flush=True)


def compare(title: str, baseline: Callable[[Path], int], variants: int, seed: int, *, table: bool) -> None:
    series = plan(variants, seed)
    with scratch() as folder:
        paths = write_weeks(Path(folder), series, range(4), table=table)
        os.sync()
        started = time.perf_counter()
        items = baseline(paths[1])
        base = time.perf_counter() - started
        print(f"{title}: {items:,} records, {paths[1].stat().st_size / 1e6:.0f} MB gzipped, seed {seed}")
        report(baseline.__name__.replace("_", " "), items, base, base)
        first, *weeks = (ingest(Path(folder, "home"), path, series, week).seconds for week, path in enumerate(paths))
        report("vuswatch, first load", items, first, base)
        report("vuswatch, median of 3 weekly diffs", items, median(weeks), base)
        for peer in () if table else PEERS:
            command = [sys.executable, "-c", PEERS[peer], paths[1], str(PEER_RECORDS)]
            done = subprocess.run(command, capture_output=True, text=True, env={"PYTHONPATH": f".tools/{peer}"})
            if done.returncode:
                print(f"  {peer} did not run: {done.stderr.strip().splitlines()[-1]}")
            else:
                seconds = float(done.stdout.split()[-1])
                report(f"{peer}, {PEER_RECORDS:,} records", PEER_RECORDS, seconds, base * PEER_RECORDS / items)


def small_release(seed: int) -> None:
    """Whole commands, with scoring. Most of their time is importing."""
    with scratch() as folder:
        paths = write_weeks(Path(folder), plan(SMALL_VARIANTS, seed, weekly_change=0.2), range(4))
        first, *weeks = (vuswatch(Path(folder, "home"), "ingest", path, *SMALL_OPTIONS).seconds for path in paths)
    print(f"{SMALL_VARIANTS} variants with starter: {first:.2f} s into a new store, {median(weeks):.2f} s a week")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=300_000)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    small_release(arguments.seed)
    if arguments.records:
        compare("VCV XML", with_lxml, arguments.records, arguments.seed, table=False)
    if arguments.rows:
        compare("submission_summary", with_dict_reader, int(arguments.rows / 1.5), arguments.seed, table=True)
