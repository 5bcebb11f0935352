"""Reads an export of the ClinGen Evidence Repository."""

import re
from dataclasses import dataclass
from pathlib import Path

from vuswatch_core import files
from vuswatch_core.literature.classifier import AssayCode

_MET, _GENE = "Applied Evidence Codes (Met)", "HGNC Gene Symbol"


@dataclass(frozen=True)
class Curation:
    variant: str
    variation_id: int | None
    gene: str
    codes: frozenset[AssayCode]
    """Those of PS3 and BS3 that were met, at any strength."""
    summary: str
    pmids: tuple[str, ...]


def read_curations(path: Path) -> list[Curation]:
    """Those that are not retracted."""
    table = files.read_table(files.from_path(path), ("Variation", _MET, _GENE))
    variant, met, gene, pmids = map(table.require, ("Variation", _MET, _GENE, "PubMed Articles"))
    optional = [table.find(name) for name in ("ClinVar Variation Id", "Summary of interpretation", "Retracted")]
    curations = []
    for _, cells in table.rows:
        number, summary, retracted = ("" if column is None else cells[column] for column in optional)
        if retracted.lower() != "true":
            curations.append(
                Curation(
                    variant=cells[variant],
                    variation_id=int(number) if re.fullmatch(r"[0-9]{1,9}", number) else None,
                    gene=cells[gene],
                    codes=frozenset(map(AssayCode, re.findall(r"\b[PB]S3", cells[met]))),
                    summary=summary,
                    pmids=tuple(dict.fromkeys(re.findall(r"\d+", cells[pmids]))),
                )
            )
    return curations
