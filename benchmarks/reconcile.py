"""The time to reconcile a lab's list, through each interface, on the store that VUSWATCH_HOME names.

python -m benchmarks.reconcile [--rows 20000]

The list is drawn from the store's submissions, so it favours much-submitted variants as a real one does. A tenth of its
rows are not in ClinVar, and 1,000 are marked as dealt with. The panel and its user are removed.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import date, timedelta
from functools import partial
from statistics import median

import httpx

import vuswatch
from benchmarks import measure
from benchmarks.pages import served
from vuswatch_core import files
from vuswatch_core.panels import editing, lists
from vuswatch_core.panels.entries import Holds
from vuswatch_core.review import accounts, decisions, reconcile
from vuswatch_core.review.terms import MarkVerb, Secret
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected
from vuswatch_core.store.sql import Connection

TARGET_SECONDS = 2
NAME = "benchmark-reconcile"
CLASSES = ("VUS", "Class 3", "3", "LP", "likely path", "Pathogenic", "LB")


def lab_list(db: Connection, rows: int) -> bytes:
    drawn = db.execute("select variation_id from submission order by random() limit %s", [rows]).fetchall()
    lines = ["Case,VariationID,Classification,Report date,Indication"]
    for number, row in enumerate(drawn):
        variation_id = row["variation_id"] if number % 10 else 900_000_000 + number
        day = date(2015, 1, 1) + timedelta(random.randrange(3650))
        lines.append(f"C{number:06},{variation_id},{random.choice(CLASSES)},{day:%d/%m/%Y},Made-up syndrome")
    return "\n".join(lines).encode()


def report(label: str, run: Callable[[], object]) -> None:
    times = []
    for _ in range(4):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    over = "  over the target" if median(times[1:]) > TARGET_SECONDS else ""
    print(f"{times[0]:7.2f}{median(times[1:]):7.2f}  {label}{over}", flush=True)


def main(rows: int) -> None:
    with connected() as db, ExitStack() as cleanup:
        listed = lists.read_list(
            files.from_bytes("list.csv", lab_list(db, rows)), lists.HowToRead(holds=Holds.VARIANTS)
        )
        panel = editing.save(db, NAME, editing.Edit(listed.entries), create=True)
        cleanup.callback(editing.remove, db, NAME)
        account = accounts.add(db, NAME, admin=True)
        cleanup.callback(accounts.remove, db, account)
        found = vuswatch.reconcile(NAME)
        if len(found) != len(listed.entries):
            sys.exit(f"{len(listed.entries):,} rows were listed, and {len(found):,} reconciled")
        top = [row["row_id"] for row in found[: decisions.MAX_VARIANTS]]
        reconcile.mark(db, panel, NAME, reconcile.Marking(verb=MarkVerb.MARK, rows=top))

        print(f"Reconciling {len(found):,} rows\n  first    p50  (s; the target is {TARGET_SECONDS} for 20,000)")
        report("vuswatch.reconcile()", partial(vuswatch.reconcile, NAME))
        for form in ("table", "json", "csv"):
            command = partial(measure.vuswatch, Settings().home, "reconcile", "--panel", NAME, "--format", form)
            report(f"reconcile --format {form}", command)
        client = httpx.Client(base_url=cleanup.enter_context(served()), timeout=120, trust_env=False)
        cleanup.enter_context(client).get("/sign-in", params={"key": accounts.issue(db, account, Secret.LINK)})

        def get(path: str) -> None:
            client.get(path).raise_for_status()

        for path in ("/panels/{}/reconcile", "/api/panels/{}/reconcile", "/api/panels/{}/reconcile/export"):
            report(path.format("NAME"), partial(get, path.format(NAME)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    main(**vars(parser.parse_args()))
