"""Reads the rows of a table as genes or as variants, from all the columns that identify a row."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from vuswatch_core.clinvar import genes, genome, hgvs
from vuswatch_core.clinvar.names import SEVERAL_VARIANTS, SYMBOL, Change, parse, tidy
from vuswatch_core.files import Row, Table
from vuswatch_core.panels.columns import ACCESSION, MISSING, POSITIONAL, Column, chromosome, is_transcript
from vuswatch_core.panels.entries import Entry, EntryKind, Holds, gene, is_number, unreadable, variant
from vuswatch_core.panels.freeform import cut, has_thousands_marks, line_entries

Columns = dict[Column, int]

_PREFIXES = {Column.VARIATION_ID: "VCV", Column.ALLELE_ID: "AlleleID:", Column.RSID: "rs"}
_CHANGES = {Column.CODING: "c.", Column.PROTEIN: "p.", Column.GENOMIC: "g."}
_OF_NAMES = (Column.NAME, *_CHANGES, *_PREFIXES, Column.CLINGEN_ID)
_MOST_SYNONYMS = 4


def names_variants(columns: Columns) -> bool:
    return Column.ALT in columns or any(column in columns for column in _OF_NAMES)


def names_genes(columns: Columns) -> bool:
    return Column.GENE in columns or Column.HGNC_ID in columns


def entries(table: Table, row: Row, columns: Columns, holds: Holds) -> list[Entry]:
    """At least one, so that no row is lost. A row that names two variants gives two."""
    if holds is Holds.GENES:
        columns = {column: place for column, place in columns.items() if column in (Column.GENE, Column.HGNC_ID)}
    cells = {column: row.cells[place] for column, place in columns.items()}
    if Column.POSITION in columns and (build := genome.named_build(table.header.cells[columns[Column.POSITION]])):
        cells[Column.BUILD] = build
    found = list(_genes(cells) if holds is Holds.GENES else _variants(cells))
    own = _own_cells(table, row, set(columns.values()))
    nothing = unreadable(cells.get(Column.GENE) or f"line {row.line}", f"the row names no {holds.removesuffix('s')}")
    return [replace(each, line=row.line, cells=own) for each in found or [nothing]]


def _own_cells(table: Table, row: Row, identifying: set[int]) -> dict[str, str]:
    own: dict[str, str] = {}
    for place, (header, cell) in enumerate(zip(table.header.cells, row.cells, strict=True)):
        if place not in identifying and (header or cell):
            numbered = f"{header} ({place + 1})" if header else f"column {place + 1}"
            own[header if header and header not in own else numbered] = cell
    return own


def _genes(cells: dict[Column, str]) -> list[Entry]:
    found = line_entries(cells.get(Column.GENE, ""), Holds.GENES)
    if number := re.fullmatch(r"(?i)(?:HGNC:)?([0-9]{1,7})(?:\.0)?", cells.get(Column.HGNC_ID, "")):
        symbol = found[0].text if len(found) == 1 and found[0].kind == EntryKind.GENE else None
        ambiguous = symbol and not genes.approved(symbol) and len({m.symbol for m in genes.meanings(symbol)}) > 1
        if len(found) <= 1 and (not symbol or ambiguous):
            return [gene(f"HGNC:{number[1]}")]
    return found


def _variants(cells: dict[Column, str]) -> Iterator[Entry]:
    filled = {column: cell for column, cell in cells.items() if cell.lower() not in MISSING}
    symbol = tidy(filled.get(Column.GENE, ""))
    context = [symbol] if SYMBOL.fullmatch(symbol) else []
    transcript = next(filter(is_transcript, re.split(r"[\s,;()]+", filled.get(Column.TRANSCRIPT, ""))), None)
    named = {column: _names(column, filled[column], filled) for column in _OF_NAMES if column in filled}
    if all(cells.get(column) for column in POSITIONAL[:2]) and any(column in filled for column in POSITIONAL[2:]):
        named[Column.POSITION] = _positions(cells)
    # The first column of changes says how many variants the row has. A column with another count can't be paired.
    ordered = sorted(named, key=lambda column: (column in (Column.PROTEIN, Column.RSID), column.value))
    count = next((len(named[column]) for column in ordered if named[column]), 0)
    for place in range(count):
        yield _joined(context, transcript, [named[column][place] for column in ordered if len(named[column]) == count])


def _joined(context: list[str], transcript: str | None, names: list[str]) -> Entry:
    """One name of the row's cells. A later cell that is not a name, such as `splice site`, is left out."""
    first, *others = names
    if transcript and re.match(r"[cnp]\.", first):
        first = f"{transcript}:{first}"
    own_gene = parse(first).gene if re.match(r"[\w-]+[\s,:(]", first) or "):" in first else None
    # A name on an overlapping gene's transcript is common, so the name's own gene is believed.
    believed = own_gene and (f"({own_gene}):" in first or own_gene.upper() in _spellings("".join(context)))
    words = [first] if believed else [*context, first]
    others = [f"{transcript}:{other}" if transcript and re.match(r"[cn]\.", other) else other for other in others]
    if not parse(whole := " ".join([*words, *others])).problem:
        return variant(whole)
    for other in others:
        problem = parse(" ".join([*words, other])).problem
        if problem in (None, SEVERAL_VARIANTS):
            words.append(other)
        elif parse(" ".join(words)).problem and _names_one_allele(" ".join([*context, other])):
            words = [*context, other]
    return variant(" ".join(words))


def _spellings(symbol: str) -> set[str]:
    return {symbol.upper(), *(meaning.symbol.upper() for meaning in genes.meanings(symbol))}


def _names_one_allele(text: str) -> bool:
    parts = parse(text).parts
    return any(not (part.is_protein if isinstance(part, Change) else str(part).startswith("rs")) for part in parts)


def _names(column: Column, cell: str, filled: dict[Column, str]) -> list[str]:
    """The variants that a cell names, each with the prefix that its column implies."""
    if column in _PREFIXES:
        if has_thousands_marks(cell):
            return [f"id {cell}"]  # not understood, as it could be one id or two
        ids = [word for word in re.split(r"[\s,;|&]+", cell) if word]
        if all(map(is_number, ids)):
            return [_PREFIXES[column] + word.removesuffix(".0") for word in ids]
    # With its prefix, `R34*` is a stop and not a word with a footnote mark.
    pieces = cut(f"p.{cell}" if column is Column.PROTEIN and re.fullmatch(r"\w+\*", cell) else cell)
    if column in _CHANGES:
        prefix = _CHANGES[column]
        pieces = [prefix + piece if "." not in piece and hgvs.standard(prefix + piece) else piece for piece in pieces]
    if column is Column.GENOMIC and (on := chromosome(filled.get(Column.CHROMOSOME, ""))):
        pieces = [f"{_build(filled)}chr{on}:{piece}" if piece.startswith("g.") else piece for piece in pieces]
    if len(pieces) < 2:
        return pieces
    if _are_on_both_builds(pieces):
        return [_synonyms(pieces)]
    parsed = [parse(f"ABC1 {piece}" if re.match(r"[cnp]\.", piece) else piece) for piece in pieces]
    changes = [name.parts[0] for name in parsed if name.parts and isinstance(name.parts[0], Change)]
    # ANNOVAR names a variant on each transcript of its gene.
    of_one_gene = len({name.gene for name in parsed}) == 1 and parsed[0].gene and re.match(r"[\w-]+:[NXE]", pieces[0])
    if _are_synonyms(changes) or (of_one_gene and len({change.accession for change in changes}) == len(pieces)):
        return [_synonyms(pieces)]
    together = ", ".join(pieces)
    if len(changes) < len(pieces) and not all(name.parts for name in parsed):
        return [together]
    kinds = [change.text[0] for change in changes]
    return [together] if changes and len(set(kinds)) == len(pieces) else pieces


def _are_on_both_builds(pieces: list[str]) -> bool:
    places = [genome.CONTIGS[on] for piece in pieces if (on := piece.partition(":")[0]) in genome.CONTIGS]
    return sorted(build or "" for build, _ in places) == list(genome.BUILDS)


def _are_synonyms(changes: list[Change]) -> bool:
    """A cell can name two variants, or one on many sequences. In the second case a change comes up again."""
    return len(changes) - len({change.text for change in changes}) >= max(len(changes) // 4, 1)


def _synonyms(pieces: list[str]) -> str:
    """Of one variant's names on many sequences, as ClinGen exports them, a few on RefSeq's transcripts and builds."""
    by_accession = {found[0]: piece for piece in pieces if (found := ACCESSION.search(piece))}
    best = sorted(by_accession, key=lambda on: (on not in genome.CONTIGS, not on.startswith("NM"), not genes.mane(on)))
    usable = (by_accession[accession] for accession in best if not parse(by_accession[accession]).problem)
    return " ".join(islice(usable, _MOST_SYNONYMS)) or pieces[0]


def _build(cells: dict[Column, str]) -> str:
    stated = cells.get(Column.BUILD, "")
    build = genome.named_build(stated) or genome.named_build(f"GRCh{stated}")
    build = build or genome.CONTIGS.get(cells.get(Column.CHROMOSOME, "").upper(), (None,))[0]
    return f"{build}:" if build else f"{stated}:" if stated.lower() not in MISSING else ""


def _positions(cells: dict[Column, str]) -> list[str]:
    """ANNOVAR and MAF write `-` for the empty side of an indel, and place an insertion after its start."""
    on = f"{_build(cells)}{chromosome(cells[Column.CHROMOSOME]) or cells[Column.CHROMOSOME]}"
    start = re.sub(r"\.0$|[,.\s'\u2019]", "", cells[Column.POSITION])
    ref = cells[Column.REF].upper()
    names = []
    for alt in re.split("[,/]", cells[Column.ALT].upper()):
        if start.isdecimal() and len(start) <= 10 and "-" in (ref, alt):
            edit = f"{start}del{ref}" if alt == "-" else f"{start}_{int(start) + 1}ins{alt}"
            names.append(f"{on}:g.{edit}")
        else:
            names.append(f"{on}-{start}-{ref}-{alt}")
    return names
