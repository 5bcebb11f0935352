"""Functional scores by amino-acid change, from MaveDB's and FUSE's files or a table of several assays."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from vuswatch_core import files
from vuswatch_core.clinvar.hgvs import ONE_LETTER, protein_change
from vuswatch_core.errors import UserError
from vuswatch_core.files.values import numbers

_SCORE = ("score", "FUSE_score", "raw_score", "functional_score")
_CHANGE = ("hgvs_pro", "protein_change", "hgvs_p")
_PARTS = ("aa_ref", "aa_pos", "aa_alt")
_SIGNS = {"high": 1, "low": -1}
_ACTIVATING = "high_is_activating"


class Substitution(NamedTuple):
    reference: str
    position: int
    alternate: str


@dataclass(frozen=True)
class AssayFile:
    """`gene` and `damaging_is` stand in for columns that the file lacks."""

    path: Path
    gene: str | None = None
    damaging_is: str | None = None


@dataclass(frozen=True)
class Assay:
    gene: str
    name: str
    damaging_is: str
    scores: dict[Substitution, float]

    @property
    def sign(self) -> int | None:
        """Multiplied by this, a higher score is more damaging. None for gain of function, which is no such scale."""
        return _SIGNS.get(self.damaging_is)


def substitution(text: str | None) -> Substitution | None:
    """A missense or nonsense change, in one- or three-letter code. Anything else is None."""
    change = protein_change("p." + (text or "").strip().rpartition(":")[2].upper().removeprefix("P."))
    if not change or change.before not in ONE_LETTER or change.after not in ONE_LETTER:
        return None
    return Substitution(ONE_LETTER[change.before], change.residue, ONE_LETTER[change.after])


def read_assays(file: AssayFile) -> list[Assay]:
    """Several nucleotide variants with the same amino-acid change get their mean score."""
    table = files.read_table(files.from_path(file.path), [*_SCORE, *_CHANGE, *_PARTS])
    scores = numbers(table, table.require(*_SCORE))
    genes = _stated(table, "gene", file.gene, "give its gene with `--gene`")
    directions = _stated(table, "damaging_is", file.damaging_is, "say which end is damaging: `--damaging-is low|high`")
    names = _stated(table, "dataset", file.path.name.partition(".")[0] or table.name, "")
    grouped: dict[tuple[str, str], dict[Substitution, list[float]]] = defaultdict(lambda: defaultdict(list))
    stated: dict[tuple[str, str], str] = {}
    for row, change, score, gene, name, given in zip(
        table.rows, _changes(table), scores, genes, names, directions, strict=True
    ):
        if change is None or score is None:
            continue
        where, direction, key = f"{table.name}, line {row.line}", given.lower(), (gene.upper(), name)
        if not gene:
            raise UserError(f"{where} names no gene")
        if direction not in (*_SIGNS, _ACTIVATING):
            raise UserError(f"{where}: damaging_is must be low or high, not {given[:40]!r}")
        if stated.setdefault(key, direction) != direction:
            raise UserError(f"{where}: {name} is said to be damaging both when low and when high")
        grouped[key][change].append(score)
    if not grouped:
        raise UserError(f"{table.name} has no score for a single amino-acid substitution")
    return [
        Assay(*key, stated[key], {change: fmean(values) for change, values in changes.items()})
        for key, changes in grouped.items()
    ]


def _stated(table: files.Table, column: str, given: str | None, fix: str) -> list[str]:
    if (place := table.find(column)) is not None:
        return [row.cells[place] or given or "" for row in table.rows]
    if not given:
        raise UserError(f"{table.name} has no column {column}: {fix}")
    return [given] * len(table.rows)


def _changes(table: files.Table) -> list[Substitution | None]:
    if table.find(*_PARTS) is None:
        whole = table.require(*_CHANGE)
        return [substitution(row.cells[whole]) for row in table.rows]
    reference, position, alternate = map(table.require, _PARTS)
    return [
        substitution(f"{row.cells[reference]}{row.cells[position].removesuffix('.0')}{row.cells[alternate]}")
        for row in table.rows
    ]
