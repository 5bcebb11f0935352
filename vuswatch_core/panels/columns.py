"""Works out what each column of a table holds, from its header and its content."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum, auto

from vuswatch_core.clinvar import genes, genome
from vuswatch_core.clinvar.hgvs import protein_change
from vuswatch_core.clinvar.names import SYMBOL, Change, Identifier, Registry, parse, tidy
from vuswatch_core.files import Table, fold
from vuswatch_core.panels.entries import is_date, is_number
from vuswatch_core.panels.freeform import LIKE_A_VARIANT, NOT_SYMBOLS


class Column(IntEnum):
    """In the order in which their cells are joined into a name."""

    GENE = auto()
    HGNC_ID = auto()
    TRANSCRIPT = auto()
    NAME = auto()
    """Whole names, of any kind."""
    CODING = auto()
    PROTEIN = auto()
    GENOMIC = auto()
    BUILD = auto()
    CHROMOSOME = auto()
    POSITION = auto()
    REF = auto()
    ALT = auto()
    VARIATION_ID = auto()
    ALLELE_ID = auto()
    CLINGEN_ID = auto()
    RSID = auto()


_HEADERS = {
    Column.GENE: "gene symbol, hgnc gene symbol, hgnc symbol, approved symbol, official symbol, symbol, gene, "
    "gene symbols, symbols, genes, gene(s), gene list, gene name, gene names, entity name, gen, gène, hugo symbol, "
    "gene.refGene, gene.refGeneWithVer",
    Column.HGNC_ID: "hgnc id, hgnc, hgnc ids, hgnc gene id",
    Column.TRANSCRIPT: "transcript, transcript id, refseq, refseq id, refseq transcript, feature, reference sequence",
    Column.NAME: "hgvs, hgvs name, hgvs expressions, variant, variants, variant name, variation, mutation, mutations, "
    "alteration, variante",
    Column.CODING: "hgvs c, hgvs cdna, hgvs coding, cdna, cdna change, c.dna, cnomen, c., nucleotide, "
    "nucleotide change, dna change, coding change, cds change",
    Column.PROTEIN: "hgvs p, hgvs protein, hgvsp short, protein, protein change, pnomen, p., aa change, "
    "amino acid change",
    Column.GENOMIC: "hgvs g, hgvs genomic, gnomen, gdna, genomic change, spdi, canonical spdi",
    Column.BUILD: "build, genome build, assembly, genome, ncbi build, reference genome",
    Column.CHROMOSOME: "chr, chrom, chromosome, contig",
    Column.POSITION: "position vcf, pos, position, start position, start, genomic position, coordinate",
    Column.REF: "reference allele vcf, ref, reference, ref allele, reference allele",
    Column.ALT: "alternate allele vcf, alt, alternate, alt allele, alternate allele, alternative allele, "
    "variant allele, tumor seq allele2, obs",
    Column.VARIATION_ID: "variation id, variation ids, clinvar variation id, clinvar id, clinvar variant id, vcv, "
    "vcv accession",
    Column.ALLELE_ID: "allele id, allele ids, alleleid(s), clinvar allele id",
    Column.CLINGEN_ID: "allele registry id, clingen allele id, clingen id, caid, canonical allele id",
    Column.RSID: "rsid, rs, dbsnp, dbsnp id, rs# (dbsnp), dbsnp rs, rs number",
}
HEADERS = {fold(name): column for column, names in _HEADERS.items() for name in names.split(", ")}
"""Where a table has two of one kind, the one that is listed first here is read."""
MISSING = frozenset({"", "-", ".", "?", "na", "n/a", "nan", "null", "none", "-1"})
POSITIONAL = (Column.CHROMOSOME, Column.POSITION, Column.REF, Column.ALT)

_SAMPLE = 200
_OF_NAMES = (Column.NAME, Column.CODING, Column.PROTEIN, Column.GENOMIC, Column.VARIATION_ID, Column.RSID)
_BASES = re.compile(r"[ACGTN]+|[-0]", re.I)
ACCESSION = re.compile(r"(?:[NX][CMRPG]_\d+|ENS[TP]\d+)(?:\.\d+)?|LRG_\d+(?:t\d+)?", re.I)
_BUILD_IN_HEADER = re.compile(r"\(?(?:grch3[78]|hg19|hg38)\)?")
_BY_REGISTRY = {Registry.VARIATION: Column.VARIATION_ID, Registry.DBSNP: Column.RSID}
_BY_PREFIX = {"p": Column.PROTEIN, "g": Column.GENOMIC, "m": Column.GENOMIC}


def chromosome(cell: str) -> str | None:
    return genome.chromosome(cell) or genome.CONTIGS.get(cell.upper(), (None, None))[1]


def is_transcript(cell: str) -> bool:
    return bool(ACCESSION.fullmatch(cell)) and not cell.upper().startswith("NC")


def _is_symbol(cell: str) -> bool:
    first = tidy(re.split(r"[,;/|]| \(", cell)[0])
    return bool(SYMBOL.fullmatch(first)) or is_date(first)


# What most cells must be for a header to be believed: `Gene` can hold full names, and `Reference` citations.
_CHECKS: dict[Column, Callable[[str], object]] = {
    Column.TRANSCRIPT: ACCESSION.search,
    Column.NAME: lambda cell: not is_number(cell) and re.search(r"\d", cell),
    Column.CODING: lambda cell: not is_number(cell) and re.search(r"\d", cell),
    Column.PROTEIN: lambda cell: not is_number(cell) and re.search(r"\d", cell),
    Column.BUILD: lambda cell: genome.named_build(cell) or cell in ("37", "38"),
    Column.CHROMOSOME: chromosome,
    Column.POSITION: lambda cell: re.fullmatch(r"[\d,.\s'\u2019]+", cell),
    Column.REF: _BASES.fullmatch,
    Column.ALT: lambda cell: _BASES.fullmatch(re.split("[,/]", cell)[0]),
    Column.GENE: _is_symbol,
}


def recognise(table: Table) -> tuple[dict[Column, int], list[int]]:
    """The place of each kind of column; and the places of further columns of names, which are not read."""
    step = max(len(table.rows) // _SAMPLE, 1)
    samples = [
        [cell for row in table.rows[::step] if (cell := row.cells[place]).lower() not in MISSING]
        for place in range(len(table.header.cells))
    ]
    headers = [_BUILD_IN_HEADER.sub("", fold(cell)) for cell in table.header.cells]
    found: dict[Column, int] = {}
    for header, column in HEADERS.items():
        if header in headers and _most(samples[place := headers.index(header)], _CHECKS.get(column, bool), empty=True):
            found.setdefault(column, place)
    unread = []
    for place, cells in enumerate(samples):
        column_found = None if place in found.values() else _by_content(cells)
        if column_found and found.setdefault(column_found, place) != place and column_found in _OF_NAMES:
            unread.append(place)
    if not all(column in found for column in POSITIONAL):
        found = {column: place for column, place in found.items() if column not in POSITIONAL[1:]}
        found |= _positional(samples)
    if Column.GENE in found and Column.ALT not in found and not any(column in found for column in _OF_NAMES):
        informal = (
            place for place, cells in enumerate(samples) if place not in found.values() and _most(cells, _is_informal)
        )
        if (named := next(informal, None)) is not None:
            found[Column.NAME] = named
    return found, unread


def _is_informal(cell: str) -> bool:
    """Such as `185delAG` or `H63D`. These count only in a table that has genes, and nothing better beside them."""
    return len(cell) < 40 and bool(LIKE_A_VARIANT.search(cell) or protein_change(f"p.{cell}"))


def _most(cells: Sequence[str], check: Callable[[str], object], *, empty: bool = False) -> bool:
    return sum(bool(check(cell)) for cell in cells) * 2 >= len(cells) if cells else empty


def _by_content(cells: Sequence[str]) -> Column | None:
    """Only what can't be a lab's own reference is recognised: a bare number, `P12S` or `CA1234` could be a case's."""
    kinds = [_kind_of(cell) for cell in cells[:50]]
    named = [kind for kind in kinds if kind in _OF_NAMES]
    if len(named) * 2 > len(kinds):
        return named[0] if len(set(named)) == 1 else Column.NAME
    return next((kind for kind in (Column.GENE, Column.TRANSCRIPT) if kinds.count(kind) * 2 > len(kinds)), None)


def _kind_of(cell: str) -> Column | None:
    if is_transcript(cell):
        return Column.TRANSCRIPT
    if cell.upper() not in NOT_SYMBOLS and genes.approved(cell):
        return Column.GENE
    if is_number(cell) or len(cell) > 300:
        return None
    if bare := re.fullmatch(r"([cgmnp])\.[^\s,;]*\d\S*(?: \S+)?", cell):
        return _BY_PREFIX.get(bare[1], Column.CODING)
    if not (parts := parse(cell).parts) or len(cell.split()) > 4:
        return None
    if isinstance(parts[0], Identifier):
        return _BY_REGISTRY.get(parts[0].registry)
    if not isinstance(parts[0], Change):
        return Column.GENOMIC
    return _BY_PREFIX.get(parts[0].text[0], Column.NAME) if parts[0].accession else Column.NAME


def _positional(samples: list[list[str]]) -> dict[Column, int]:
    """Chromosome, position and alleles side by side. ANNOVAR has the end before the alleles, and VCF an id."""
    for first in range(len(samples)):
        for ref in range(first + 2, min(first + 4, len(samples) - 1)):
            places = dict(zip(POSITIONAL, (first, first + 1, ref, ref + 1), strict=True))
            if all(_most(samples[place], _CHECKS[column]) for column, place in places.items()):
                return places
    return {}
