"""Reads a list of genes or variants, in the forms in which people keep one. No row of it is left unaccounted for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from itertools import islice

from vuswatch_core import files
from vuswatch_core.clinvar import genes, genome
from vuswatch_core.clinvar.names import SYMBOL, parse
from vuswatch_core.errors import UserError
from vuswatch_core.files import Row, Source, Table
from vuswatch_core.panels import columns, formats, table_rows
from vuswatch_core.panels.columns import Column
from vuswatch_core.panels.entries import (
    Entry,
    EntryKind,
    Holds,
    gene,
    is_date,
    is_number,
    lacks_build,
    on_build,
    unreadable,
    variant,
)
from vuswatch_core.panels.freeform import NOT_SYMBOLS, from_lines, is_aside, line_entries
from vuswatch_core.panels.table_rows import Columns

MAX_BYTES = 50_000_000
MAX_ENTRIES = 100_000

_SECOND_VARIANT = "it is in a second column of variants: give each variant a row of its own"
_COMPOUND = re.compile(r"\b[cgmnp]\.(?:\[[^\[\]\n]{0,200}\](?:;(?=\[))?)+|\(;\)")
_KEPT_SEMICOLON = "\u037e"
"""A haplotype's semicolons must not cut it into cells. This look-alike doesn't, and `tidy` turns it back."""
_FILE_NAME = re.compile(r"[\\~]|/[a-z.]|\.(?:[a-zA-Z]{2,7}|gz)$|^(?i:genes?|\w*(?:_|list|panel)\w*)$")


@dataclass(frozen=True, kw_only=True)
class HowToRead:
    """How to read a list."""

    holds: Holds = Holds.GENES
    """A table can have both genes and variants. As EITHER, it gives its variants."""
    build: str | None = None
    rating: str = "green"
    """The lowest PanelApp rating that is taken."""
    panelapp: str | None = None
    """The id or name of the panel to take from a file of several."""

    def __post_init__(self) -> None:
        if self.rating not in formats.RATINGS:
            raise UserError(f"the rating is green, amber or red, not {self.rating!r}")
        if self.build and not self.named_build:
            raise UserError(f"the build is GRCh37 or GRCh38, not {self.build!r}")

    @property
    def named_build(self) -> str | None:
        return genome.named_build(self.build or "")


@dataclass(frozen=True, kw_only=True)
class ReadList:
    entries: list[Entry]
    """One for each row, in the list's order. Several can name the same gene or variant."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""


def gene_symbols(argument: str) -> list[str]:
    """The symbols, in upper case, of a file or of `BRCA1,TP53`. Anything else on the list is an error."""
    listed = read_argument(argument, HowToRead())
    for found in listed.entries:
        if found.kind != EntryKind.GENE:
            raise UserError(f"{found.text!r} in {argument[:80]}: {found.problem or 'a variant, not a gene symbol'}")
    # A former symbol stays beside today's, as an old release still has it.
    keys = [key for found in listed.entries for key in (found.key, genes.current_symbol(found.key))]
    return list(dict.fromkeys(key.upper() for key in keys if key))


def read_argument(argument: str, reading: HowToRead, folder: str = "") -> ReadList:
    """Read a file, standard input (`-`), or entries typed with commas between them."""
    path = os.path.join(folder, os.path.expanduser(argument))  # noqa: PTH111, PTH118
    # Unlike Path.exists, this takes a typed list that is longer than any file name.
    if argument == "-" or (os.path.exists(path) and not os.path.isdir(path)):  # noqa: PTH110, PTH112
        return read_list(files.from_path("-" if argument == "-" else path, MAX_BYTES), reading)
    typed = line_entries(argument, reading.holds)
    if any(parse(found.text).problem and _FILE_NAME.search(found.text) for found in typed):
        raise UserError(f"there is no file {argument}")
    return ReadList(entries=_checked("the list", typed, reading, []))


def read_names(texts: Iterable[str], reading: HowToRead) -> list[Entry]:
    """Read an array of genes, or of variants, as TOML and JSON have one. Each text is one entry."""
    read = gene if reading.holds is Holds.GENES else variant
    return [on_build(replace(read(text), holds=reading.holds), reading.named_build) for text in texts if text.strip()]


def read_list(source: Source, reading: HowToRead) -> ReadList:
    """Read a file, an upload or a paste."""
    notes = [f"left out the hidden sheet {title!r}" for title in source.hidden]
    if len(source.sheets) < 2:
        return ReadList(entries=_read(source, reading, notes), notes=notes)
    entries: list[Entry] = []
    for title, sheet in zip(source.titles, source.each_sheet(), strict=True):
        sheet_notes: list[str] = []
        try:
            found = _read(sheet, reading, sheet_notes)
        except _NoListError:
            found = []
        if found and (_with_header(sheet) or sum(map(_is_known, found)) * 2 > len(found)):
            entries += found
            notes += [f"read the sheet {title!r}", *sheet_notes]
        else:
            notes.append(f"left out the sheet {title!r}, in which no list was found")
    return ReadList(entries=_checked(source.name, entries, reading, notes), notes=notes)


class _NoListError(UserError):
    """In a workbook, this passes over a sheet."""


def _read(source: Source, reading: HowToRead, notes: list[str]) -> list[Entry]:
    found: Iterable[Entry]
    source = replace(source, text=_COMPOUND.sub(lambda name: name[0].replace(";", _KEPT_SEMICOLON), source.text))
    if formats.is_vcf(source.text):
        found = formats.from_vcf(source, reading.named_build)
    elif re.match(r'\s*(\{|\[\s*["{\]])', source.text):
        found = _well_rated(formats.from_json(source, reading.panelapp), reading, notes)
    elif table := _with_header(source):
        found = [*_above_header(source, table), *_from_table(table, reading, notes)]
    else:
        found = _without_header(source, reading, notes)
    return _checked(source.name, found, reading, notes, source=source.name)


def _checked(
    name: str, found: Iterable[Entry], reading: HowToRead, notes: list[str], source: str | None = None
) -> list[Entry]:
    entries = list(islice(found, MAX_ENTRIES + 1))
    _check_length(name, entries)
    if reading.holds is Holds.VARIANTS:
        entries = [_not_a_gene(each) if each.kind == EntryKind.GENE else each for each in entries]
    if not any(map(_could_match, entries)):
        causes = [f"{each.text[:60]!r}: {each.problem or parse(each.text).problem}" for each in entries[:1]]
        wanted = "variants" if reading.holds is Holds.VARIANTS else "genes or variants"
        raise _NoListError("; ".join([f"{name} lists no {wanted}", *(causes or notes[:1])]))
    return [
        on_build(replace(each, holds=reading.holds, source=each.source or source), reading.named_build)
        for each in entries
    ]


def _check_length(name: str, rows: Sized) -> None:
    if len(rows) > MAX_ENTRIES:
        raise UserError(f"{name} has more than the limit of {MAX_ENTRIES:,} entries")


def _not_a_gene(found: Entry) -> Entry:
    return replace(found, kind=EntryKind.UNREADABLE, problem="it names a gene, and no variant of it")


def _could_match(found: Entry) -> bool:
    """A text that is not understood can still be a legacy name, such as `ABC1 185delAG`."""
    if not found.is_variant:
        return found.kind == EntryKind.GENE
    return not parse(found.text).problem or bool(re.match(r"[A-Z][\w/-]+[ ,*].*\d", found.text))


def _is_known(found: Entry) -> bool:
    if found.kind == EntryKind.GENE:
        return bool(genes.approved(found.text)) or found.text.isupper()
    return found.is_variant and not parse(found.text).problem and not is_number(found.text)


def _well_rated(rated: Iterable[tuple[Entry, int | None]], reading: HowToRead, notes: list[str]) -> list[Entry]:
    pairs = list(islice(rated, MAX_ENTRIES + 1))
    kept = [found for found, rating in pairs if rating is None or rating >= formats.RATINGS[reading.rating]]
    if len(kept) < len(pairs):
        notes.append(f"left out {len(pairs) - len(kept):,} genes that PanelApp rates below {reading.rating}")
    return kept


def _with_header(source: Source) -> Table | None:
    if not (table := files.find_table(source, columns.HEADERS)):
        return None
    found, _ = columns.recognise(table)
    return table if table_rows.names_genes(found) or table_rows.names_variants(found) else None


def _above_header(source: Source, table: Table) -> Iterator[Entry]:
    for number, line in enumerate(source.text.split("\n", table.header.line)[: table.header.line - 1], 1):
        for cell in [] if line.startswith("#") else re.split(r"[\t,;]", line):
            if (cell.isupper() and genes.approved(cell)) or (not is_number(cell.strip()) and parse(cell).parts):
                yield replace(unreadable(cell, "it stands above the table's header"), line=number)


def _from_table(table: Table, reading: HowToRead, notes: list[str]) -> list[Entry]:
    _check_length(table.name, table.rows)
    found, unread = columns.recognise(table)
    holds = _what_it_holds(table, found, reading)
    for place in unread if holds is Holds.VARIANTS else ():
        notes.append(f"did not read the names in column {place + 1} ({table.header.cells[place]!r})")
    rows = [row for row in table.rows if row.cells != table.header.cells and not _is_comment(row, found)]
    entity, rating = table.find("entity type"), _rating_column(table) if holds is Holds.GENES else None
    if entity is not None and (others := sum(row.cells[entity].lower() in ("str", "region") for row in rows)):
        notes.append(f"left out {others:,} repeats and regions")
        rows = [row for row in rows if row.cells[entity].lower() not in ("str", "region")]
    rated = (
        (each, formats.rating(row.cells[rating]) if rating is not None and row.cells[rating] else None)
        for row in rows
        for each in table_rows.entries(table, row, found, holds)
    )
    entries = _well_rated(rated, reading, notes)
    # A compound heterozygote's second variant may be in another gene, so it can't take the first one's.
    for place in unread if holds is Holds.VARIANTS else ():
        if re.search(r"(?i)(?<!\d)2\b|second", table.header.cells[place]):
            filled = (row for row in rows if row.cells[place].lower() not in columns.MISSING)
            entries += [replace(unreadable(row.cells[place], _SECOND_VARIANT), line=row.line) for row in filled]
    placed_only = [each for each in entries if len(parse(each.text).parts) == 1 and lacks_build(each.text)]
    if not reading.build and len(placed_only) * 2 > len(entries):
        raise UserError(f"{table.name} does not say its genome build: give --build GRCh37 or --build GRCh38")
    return entries


def _rating_column(table: Table) -> int | None:
    """PanelApp's. A lab can have a `Confidence level` of its own, which must not cost it any row."""
    place = table.find("gel status", "confidence level")
    cells = [] if place is None else [row.cells[place] for row in table.rows if row.cells[place]]
    return place if sum(map(formats.is_rating, cells)) * 2 > len(cells) else None


def _what_it_holds(table: Table, found: Columns, reading: HowToRead) -> Holds:
    if table_rows.names_genes(found) and (reading.holds is Holds.GENES or not table_rows.names_variants(found)):
        if reading.holds is Holds.VARIANTS:
            raise _NoListError(
                f"{table.name} has genes, but no column of variants: name one `HGVS`, `cDNA` or `VariationID`. "
                "To watch whole genes, give it as genes"
            )
        return Holds.GENES
    if set(found) <= {Column.CODING, Column.PROTEIN} and not any(
        parse(row.cells[place]).parts for row in table.rows for place in found.values()
    ):
        raise _NoListError(f"{table.name} has changes such as c.100C>T, but no row names a gene or a transcript")
    return Holds.VARIANTS


def _is_comment(row: Row, found: Columns) -> bool:
    """A lab's own first column may hold `#12` or `Total colectomy`, in a row that names a variant."""
    if not is_aside(row):
        return False
    first = next(place for place, cell in enumerate(row.cells) if cell)
    named = any(re.search("[A-Za-z]", row.cells[place]) for place in found.values())
    own_reference = first not in found.values() and (named or bool(re.fullmatch(r"#\d+", row.cells[first])))
    return not own_reference


def _without_header(source: Source, reading: HowToRead, notes: list[str]) -> list[Entry]:
    rows = [row for row in files.read_rows(source) if not is_aside(row)]
    _check_length(source.name, rows)
    table = _as_table(source.name, rows)
    found, unread = columns.recognise(table) if table else ({}, [])
    if table and table_rows.names_variants(found) and not unread and (len(table.rows) > 1 or Column.ALT in found):
        above = from_lines([row for row in rows if row.line < table.header.line], reading.holds, notes)
        titles = [each for each in above if _is_known(each)]
        return titles + _from_table(table, reading, notes)
    if formats.is_bed(source):
        if reading.holds is Holds.VARIANTS:
            raise _NoListError(f"{source.name} has regions, but no alleles: a variant needs its REF and ALT")
        return formats.from_bed(source)
    if table and reading.holds is not Holds.VARIANTS and (place := _gene_column(table)) is not None:
        notes.append(f"found no known header, and read column {place + 1}")
        return [
            each for row in table.rows for each in table_rows.entries(table, row, {Column.GENE: place}, Holds.GENES)
        ]
    entries = from_lines(rows, reading.holds, notes)
    # Numbers that stand in rows and columns are something else, such as positions.
    if table and len(table.rows) > 1 and all(is_number(each.text) for each in entries):
        raise _NoListError(f"{source.name} is a table of numbers: name its column of ClinVar ids `VariationID`")
    return entries


def _as_table(name: str, rows: list[Row]) -> Table | None:
    """If most rows have several cells. The first of those is a header if it has no digit where the next row has."""
    wide = [row for row in rows if any(row.cells[1:])]
    if len(wide) * 2 <= len(rows):
        return None
    width = max(len(row.cells) for row in wide)
    usual = Counter(sum(map(bool, row.cells)) for row in wide).most_common(1)[0][0]
    start = next(row for row in rows if sum(map(bool, row.cells)) >= usual or any(map(_is_entry, row.cells)))
    body = [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in rows if row.line >= start.line]
    if len(body) > 1 and not any(re.search(r"\d\d", cell) or _is_entry(cell) for cell in start.cells):
        return Table(name=name, header=body[0], rows=body[1:], separator=None)
    return Table(name=name, header=Row(start.line, [""] * width), rows=body, separator=None)


def _is_entry(cell: str) -> bool:
    """Whether the cell begins as an entry does, and not as prose, a count or a mode of inheritance."""
    first = cell.split(",")[0].split(" ")[0]
    marked = (first.isupper() and len(first) > 2) or any(map(str.isdigit, first)) or genes.approved(first)
    symbol = marked and SYMBOL.fullmatch(first) and "_" not in first and first.upper() not in NOT_SYMBOLS
    return bool(symbol or (not is_number(cell) and parse(cell).parts))


def _gene_column(table: Table) -> int | None:
    """The column with the most symbols, unless nearly every cell is one, as in a wrapped list."""
    cells = [(place, cell) for row in table.rows[:1000] for place, cell in enumerate(row.cells) if cell]
    symbols = [(place, cell) for place, cell in cells if _is_entry(cell) or is_date(cell)]
    approved = Counter(place for place, cell in set(symbols) if genes.approved(cell))
    distinct = Counter(place for place, cell in set(symbols) if not is_date(cell))
    several = len(table.rows) > 1 or any(table.header.cells)
    if not distinct or not several or len(symbols) > 0.8 * len(cells) or sum(n > 1 for n in approved.values()) > 1:
        return None
    return max(distinct, key=lambda place: (approved[place], distinct[place], -place))
