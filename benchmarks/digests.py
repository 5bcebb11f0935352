"""Replays a year of ClinVar's real changes of class, and gives the sizes of the digests that they make.

python -m benchmarks.digests

Only the changed variants of the panels' genes are loaded, as two releases with the made-up submissions of
`benchmarks.history`. The table has no summaries and no variant that came during the year.
"""

import csv
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from benchmarks import history
from benchmarks.measure import REAL_DATA, scratch, vuswatch

TABLE = REAL_DATA / "history" / "clinvar_2024-06_2025-06.tsv.xz"
LARGE_PANEL = 1_500
LIST_ROWS = 20_000
WEEKS = 52
Row = dict[str, str]


def read(path: Path) -> Iterator[Row]:
    with xopen(path, encoding="utf-8") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def has_changed(row: Row) -> bool:
    return (row["class_2024"], row["review_2024"]) != (row["class_2025"], row["review_2025"])


def write_releases(rows: list[Row], folder: Path) -> list[Path]:
    with (table := folder / "changed.tsv").open("w", encoding="utf-8") as file:
        file.writelines("\t".join(cells) + "\n" for cells in [list(rows[0]), *(row.values() for row in rows)])
    return history.convert(table, folder)


def sizes(home: Path, panel: str) -> Counter[str]:
    digest = json.loads(vuswatch(home, "digests", "--panel", panel, "--format", "json").output)[0]["id"]
    found: Counter[str] = Counter()
    for row in json.loads(vuswatch(home, "digests", digest, "--format", "json").output):
        if row["former_status"] != row["status"] and "P/LP" in (row["former_status"], row["status"]):
            found["became P/LP" if row["status"] == "P/LP" else "stopped being P/LP"] += 1
        elif "expert_call" in row["reasons"]:
            found["other calls of expert panels"] += 1
        elif row["listed"]:
            found["other changes on the list"] += 1
        else:
            # The table doesn't say which classes conflict, and each conflict is given a P/LP call.
            found["new conflicts: a row only if a call is P/LP"] += 1
    counted = vuswatch(home, "digests", digest, "--counted", "benign", "--format", "json")
    found["counted: to or from B/LB"] = len(json.loads(counted.output))
    return found


def main() -> None:
    acmg = {row["Gene"] for row in read(REAL_DATA / "genes" / "ACMG_SF_v3.3.tsv")}
    panelapp = [
        row
        for row in read(REAL_DATA / "genes" / "panelapp_intellectual_disability.tsv")
        if row["Entity type"] == "gene"
    ]
    by_rating = [row["Gene Symbol"] for row in sorted(panelapp, key=lambda row: row["GEL_Status"], reverse=True)]
    wanted = acmg.union(by_rating)
    genes: set[str] = set()
    changed: list[Row] = []
    reportable: list[tuple[str, int | None]] = []  # each variant's gene and, if it changed, its place in `changed`
    for row in read(TABLE):
        if row["gene"] in wanted:
            genes.add(row["gene"])
            if "enign" not in row["class_2024"]:
                reportable.append((row["gene"], len(changed) if has_changed(row) else None))
            if has_changed(row):
                changed.append(row)
    large = set([gene for gene in by_rating if gene in genes][:LARGE_PANEL])
    sample = random.Random(0).sample([place for gene, place in reportable if gene in large], LIST_ROWS)
    on_list = {place for place in sample if place is not None}
    kept = [place for place, row in enumerate(changed) if row["gene"] in large or row["gene"] in acmg]
    listed = [number for number, place in enumerate(kept, 1) if place in on_list]
    panels = {
        "ACMG": {"--genes": acmg & genes},
        "large": {"--genes": large},
        "large with a list": {"--genes": large, "--variants": listed},
    }
    print(f"{len(acmg & genes)} of {len(acmg)} ACMG genes, {len(large):,} others, {len(kept):,} changed variants")
    with scratch() as name:
        folder, home = Path(name), Path(name) / "home"
        old, new = write_releases([changed[place] for place in kept], folder)
        vuswatch(home, "ingest", old, "--no-score")
        for panel, lists in panels.items():
            for option, entries in lists.items():
                (folder / option).write_text("".join(f"{entry}\n" for entry in sorted(map(str, entries))))
            vuswatch(home, "panel", "add", panel, "--no-score", *(f"{option}={folder / option}" for option in lists))
        vuswatch(home, "ingest", new, "--no-score", "--allow-removals")
        for panel in panels:
            print(f"\n{panel:46}{'a year':>8}{'a week':>8}")
            for what, count in sorted(sizes(home, panel).items()):
                print(f"{what:46}{count:8,}{count / WEEKS:8.1f}")


if __name__ == "__main__":
    main()
