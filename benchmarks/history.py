"""Turns a table of ClinVar's real history into two releases, for `vuswatch backtest`.

python -m benchmarks.history TABLE FOLDER

TABLE has a row for each variant of an old release, with its class in a later one: see docs/backtest.md. It has no
submissions, so each variant gets the fewest made-up ones that give it its real status and stars.
"""

import argparse
import csv
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from xopen import xopen

SINGLE, NO_CRITERIA = "criteria provided, single submitter", "no assertion criteria provided"
DATES = {"class_2024": ("2024-06-15", "2025-06-15"), "calls_2016": ("2016-05-15", "2025-06-15")}
"""By a column that only that table has. The tables give the months."""
# The later table doesn't say which classes conflict. One call of each leaves the multiplier for calls at 1.
CONFLICT = ("Pathogenic", "Uncertain significance", "Benign")


class Call(NamedTuple):
    classification: str
    review: str


def calls_behind(status: str, review: str) -> list[Call]:
    """`status` is an aggregate such as `Pathogenic|risk factor`, or the calls made, such as `Benign;Likely benign`."""
    status = status.partition("|")[0]
    if not status or status.startswith("no classification"):
        return []
    classes = list(CONFLICT) if status.startswith("Conflicting") else status.split(";")
    if "multiple submitters" in review and len(classes) == 1:
        classes *= 2
    if review in ("reviewed by expert panel", "practice guideline"):
        # Which of several calls was the panel's is not known, so the variant is left conflicting.
        return [Call(classification, review) for classification in classes]
    return [
        Call(classification, SINGLE if review.startswith("criteria") else NO_CRITERIA) for classification in classes
    ]


def record(number: int, name: str, allele: str, calls: Iterable[Call]) -> str:
    assertions = "".join(
        f'<ClinicalAssertion><ClinVarAccession Accession="SCV{number * 10 + lab:09}" Version="1" '
        f'SubmitterName="Lab {lab + 1}" OrgID="{lab + 1}"/><Classification><ReviewStatus>{call.review}</ReviewStatus>'
        f"<GermlineClassification>{escape(call.classification)}</GermlineClassification></Classification>"
        "</ClinicalAssertion>"
        for lab, call in enumerate(calls)
    )
    return assertions and (
        f'<VariationArchive VariationID="{number}" VariationName={quoteattr(name)}><ClassifiedRecord>'
        f"{allele}<ClinicalAssertionList>{assertions}</ClinicalAssertionList></ClassifiedRecord></VariationArchive>\n"
    )


def simple_allele(row: dict[str, str], build: str) -> str:
    gene = row["gene"] and f"<GeneList><Gene Symbol={quoteattr(row['gene'])}/></GeneList>"
    consequence = row.get("consequence", "").replace("_", " ")
    return (
        f'<SimpleAllele>{gene}<Location><SequenceLocation Assembly="{build}" Chr="{row["chrom"]}" '
        f'positionVCF="{row["pos"]}" referenceAlleleVCF="{row["ref"]}" alternateAlleleVCF="{row["alt"]}"/></Location>'
        + (consequence and f'<HGVSlist><HGVS><MolecularConsequence Type="{consequence}"/></HGVS></HGVSlist>')
        + "</SimpleAllele>"
    )


def preferred_name(row: dict[str, str]) -> str:
    transcript, _, coding = row["hgvs_c"].partition(":")
    protein = row["hgvs_p"].partition(":")[2]
    return coding and f"{transcript}({row['gene']}):{coding}{protein and f' ({protein})'}"


def records(rows: Iterable[dict[str, str]]) -> Iterator[tuple[str, str]]:
    """Each variant's record in the old release and in the later one. A row's number serves as its VariationID."""
    for number, row in enumerate(rows, 1):
        if "calls_2016" in row:
            name, allele = preferred_name(row), simple_allele(row, "GRCh37")
            old, new = calls_behind(row["calls_2016"], row["review_2016"]), calls_behind(row["class_2025"], SINGLE)
        else:
            name, allele = "", simple_allele(row, "GRCh38")
            old = calls_behind(row["class_2024"], row["review_2024"])
            new = calls_behind(row["class_2025"], row["review_2025"])
        yield record(number, name, allele, old), record(number, name, allele, new)


def convert(table: Path, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        rows = csv.DictReader(
            stack.enter_context(xopen(table, encoding="utf-8")), delimiter="\t", quoting=csv.QUOTE_NONE
        )
        days = next((days for column, days in DATES.items() if column in (rows.fieldnames or ())), None)
        if days is None:
            raise SystemExit(f"{table} is not a history table: it has no column {' or '.join(DATES)}")
        paths = [folder / f"{age}.xml.gz" for age in ("old", "new")]
        files = [stack.enter_context(xopen(path, "wt", compresslevel=1, encoding="utf-8")) for path in paths]
        for file, day in zip(files, days, strict=True):
            file.write(f'<ClinVarVariationRelease ReleaseDate="{day}">\n')
        for pair in records(rows):
            for file, text in zip(files, pair, strict=True):
                file.write(text)
        for file in files:
            file.write("</ClinVarVariationRelease>\n")
    return paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=Path)
    print(*convert(**vars(parser.parse_args())), sep="\n")
