"""Rebuilds the shipped gene table: python -m vuswatch_core.clinvar.build_gene_table HGNC.tsv MANE.summary.txt.gz

The first file is HGNC's custom download, with the columns Approved symbol, Previous symbols and Alias symbols.
"""

import argparse
import csv
import gzip
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from vuswatch_core.clinvar.genes import TABLE, Relation
from vuswatch_core.clinvar.names import SYMBOL


def _read(path: Path) -> list[dict[str, str]]:
    with xopen(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _rows(hgnc: list[dict[str, str]], mane: list[dict[str, str]]) -> Iterator[tuple[str, Relation, str, str]]:
    ids = {row["Approved symbol"]: "" for row in hgnc} | {row["symbol"]: row["HGNC_ID"] for row in mane}
    for symbol, hgnc_id in ids.items():
        yield symbol, Relation.SYMBOL, symbol, hgnc_id
        if hgnc_id:
            yield hgnc_id, Relation.ID, symbol, ""
    for row in hgnc:
        for relation, column in ((Relation.FORMER, "Previous symbols"), (Relation.ALIAS, "Alias symbols")):
            for word in filter(SYMBOL.fullmatch, row[column].split(", ")):
                yield word, relation, row["Approved symbol"], ""
    for row in mane:
        yield row["Ensembl_Gene"].partition(".")[0], Relation.ID, row["symbol"], ""
        for refseq, ensembl in ((row["RefSeq_nuc"], row["Ensembl_nuc"]), (row["RefSeq_prot"], row["Ensembl_prot"])):
            if refseq:
                yield refseq.partition(".")[0], Relation.MANE, row["symbol"], ""
                yield ensembl.partition(".")[0], Relation.MANE, row["symbol"], refseq


def build(hgnc: Path, mane: Path) -> bytes:
    lines = {"\t".join([word.upper(), *rest]).encode() for word, *rest in _rows(_read(hgnc), _read(mane))}
    return b"\n".join(sorted(lines)) + b"\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hgnc", type=Path)
    parser.add_argument("mane", type=Path)
    arguments = parser.parse_args()
    TABLE.write_bytes(gzip.compress(build(arguments.hgnc, arguments.mane), mtime=0))
