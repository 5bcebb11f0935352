"""The time of one lookup of each kind of name, and of a lab's list, on the store that VUSWATCH_HOME names.

python -m benchmarks.names [--rows 20000]

Names are drawn from the store's own variants, and one that finds another variant ends the run. The panel is removed.
"""

import argparse
import csv
import io
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from statistics import median, quantiles

from vuswatch_core import files
from vuswatch_core.clinvar.name_index import PREFERRED
from vuswatch_core.panels import editing, lists
from vuswatch_core.panels.entries import Holds
from vuswatch_core.panels.fitting import KnownVariant
from vuswatch_core.panels.resolver import resolve
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection, Row, one

LOOKUP_TARGET_MS, LIST_TARGET_SECONDS = 150, 10
LOOKUPS = 100
ABSENT_SHARE = 0.2
SAMPLE = """
select * from variant where name like '%%(p.%%' and rsid is not null and grch37 is not null order by random() limit %s
"""
SIZES = """
select count(*) as variants, pg_database_size(current_database()) as store,
       sum(pg_column_size(names) + pg_column_size(name_keys)) + pg_relation_size('variant_name_keys') as names
from variant
"""


def change(row: Row, part: str) -> str:
    preferred = PREFERRED.match(row["name"])
    assert preferred
    return preferred[part]


def on_another_transcript(row: Row) -> str:
    return max(f"{on}:{text}" for text, listed in KnownVariant(row).changes() for on in listed if text[0] == "c")


KINDS: dict[str, Callable[[Row], str]] = {
    "VariationID": lambda row: f"VCV{row['variation_id']}",
    "ClinVar's name": lambda row: row["name"],
    "another transcript": on_another_transcript,
    "gene and c.": lambda row: f"{row['gene']} {change(row, 'change')}",
    "gene and p.": lambda row: f"{row['gene']} {change(row, 'protein')}",
    "rsID": lambda row: row["rsid"],
    "position": lambda row: f"GRCh37:{row['grch37']}",
    "not in ClinVar": lambda row: f"{row['gene']} c.{row['variation_id'] % 900 + 1}+99A>G",
}


def time_lookups(db: Connection, rows: list[Row]) -> None:
    print(f"  first    p50    p95  (ms; the target is {LOOKUP_TARGET_MS})")
    for label, name in KINDS.items():
        times = []
        for row in random.sample(rows, min(LOOKUPS, len(rows))):
            started = time.perf_counter()
            (found,) = resolve(db, [name(row)])
            times.append(1000 * (time.perf_counter() - started))
            if found.variation_id not in (None, row["variation_id"]):
                sys.exit(f"{name(row)} found {found.variation_id}, not {row['variation_id']}")
        print(f"{times[0]:7.0f}{median(times):7.1f}{quantiles(times, n=20)[-1]:7.1f}  {label}", flush=True)


def lab_list(rows: list[Row]) -> bytes:
    """A third of the rows give only the gene and the c. change, and some name variants that ClinVar lacks."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["Case", "Gene", "Transcript", "cDNA", "Protein", "Class"])
    for number, row in enumerate(rows):
        named = [change(row, "accession"), change(row, "change"), change(row, "protein")]
        if random.random() < ABSENT_SHARE:
            named = [named[0], f"c.{random.randrange(1, 3000)}+99A>G", ""]
        if number % 3 == 0:
            named = ["", named[1], ""]
        writer.writerow([row["variation_id"], row["gene"], *named, "VUS"])
    return text.getvalue().encode()


def time_list(db: Connection, rows: list[Row]) -> None:
    data = lab_list(rows)
    with db.transaction(force_rollback=True):
        started = time.perf_counter()
        listed = lists.read_list(files.from_bytes("list.csv", data), lists.HowToRead(holds=Holds.VARIANTS))
        read = time.perf_counter() - started
        panel = editing.save(db, "benchmark-names", editing.Edit(listed.entries), create=True)
        seconds = time.perf_counter() - started
        stored = db.execute("select * from listed_row where panel_id = %s", [panel.id]).fetchall()
    if wrong := [row for row in stored if row["variation_ids"] not in ([], [int(row["cells"]["Case"])])]:
        sys.exit(f"{wrong[0]['text']} found {wrong[0]['variation_ids']}")
    print(f"A list of {len(stored):,} rows: {seconds:.1f} s, of which {read:.1f} s reading it", end="")
    print(f" (the target is {LIST_TARGET_SECONDS} s for 20,000); {dict(Counter(row['outcome'] for row in stored))}")


def main(rows: int) -> None:
    with connected() as db:
        sizes = one(db, SIZES)
        store, names = (sizes[part] / sizes["variants"] for part in ("store", "names"))
        print(
            f"{sizes['variants']:,} variants; the store has {store:.0f} bytes for each, {names:.0f} of them for names"
        )
        sample = db.execute(SAMPLE, [rows]).fetchall()
        time_lookups(db, sample)
        time_list(db, sample)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    main(**vars(parser.parse_args()))
