"""Finds the entries in a list that has no columns: a paste, a typed argument, or one cell of a table."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vuswatch_core.clinvar import genes
from vuswatch_core.clinvar.names import SYMBOL, Change, parse, part_kind, tidy
from vuswatch_core.files import Row
from vuswatch_core.panels.entries import Entry, EntryKind, Holds, gene, is_date, is_number, unreadable, variant

NOT_SYMBOLS = frozenset({"AD", "AR", "XL", "XLR", "XLD", "YES", "NO", "TRUE", "FALSE", "X", "Y", "MT", "NA", "VUS"})
"""Common in remarks and in a list's other columns. AR is a gene too, and is taken as one where a gene stands."""
BARE_NUMBER = "a bare number is a VariationID only under a header that says so, or in a list of nothing else"

THOUSANDS = "one number or several? Write each id with no thousands mark, on a line of its own"

_NUMBERING = re.compile(r"^\s*\d{1,4}[.)]\s+(?=\w)")
_SEPARATOR = re.compile(r"[,;|\n\t](?![^()\[\]]{0,200}[)\]])(?!\[)|\s(?:[/+&]|and)\s(?=[cnp]\.)")
LIKE_A_VARIANT = re.compile(r"\d(?:del|dup|ins)|\d ?[ACGT] ?-?>|\b[cgmnp]\.[\w(\[*-]|\bIVS ?\d|\d-[BK][PB]\b", re.I)
_TITLE_WORD = re.compile(r"\b(panels?|genes?|list|variants|exported|version)\b", re.I)
_REMARK = re.compile(r"\s\(([^()]*)\)|\s-\s(.*)")
_PASSED_OVER = "it stands in a title, label or remark: to watch it as a gene, give it a line of its own"


def is_aside(row: Row) -> bool:
    """A comment or a row of totals. A spreadsheet's error value is neither: it stands where a symbol was."""
    first = next(filter(None, row.cells), "")
    return bool(re.match(r"(?i)#(?!n/a|\w+[!?]$)|//|sep=|totals?\b", first))


def from_lines(rows: list[Row], holds: Holds, notes: list[str]) -> list[Entry]:
    """Each row is a line of text. Those above the first entry may be titles."""
    lines = [(row.line, ", ".join(filter(None, row.cells))) for row in rows if not is_aside(row)]
    begins = next((line for line, text in lines if _begins_list(text, holds)), 0)
    entries: list[Entry] = []
    heading = None
    for line, text in lines:
        if line < begins and _is_title(text):
            notes.append(f"took line {line} for a title: {text[:60].strip()!r}")
            found = [unreadable(word, _PASSED_OVER) for word in _words(text) if word.isupper() and _is_gene(word)]
            heading = text if line + 1 == begins else None
        elif len(lines) > 1 and has_thousands_marks(text.replace(", ", ",")):
            found = [unreadable(text, THOUSANDS)]
        else:
            found = line_entries(text, holds)
        entries += [replace(each, line=line) for each in found]
    # Other numbers than VariationIDs come in lists too: positions, row numbers and other databases' ids.
    only_ids = all(re.fullmatch(r"VCV\d+", each.key) or each.problem == THOUSANDS for each in entries)
    if only_ids and (heading is None or re.search(r"(?i)varia|clinvar", heading)):
        return entries
    return [
        replace(unreadable(each.text, BARE_NUMBER), line=each.line)
        if each.is_variant and is_number(each.text)
        else each
        for each in entries
    ]


def line_entries(line: str, holds: Holds) -> list[Entry]:
    """A line holds one entry or several, perhaps with a number or a label before them, or a remark after."""
    text = _NUMBERING.sub("", line).split(" #")[0]
    number, _, rest = text.strip().partition(" ")
    if number.isdecimal() and not _is_complete(text) and _is_complete(rest) and not is_number(rest):
        text = rest
    found: list[Entry] = []
    for piece in _pieces(text, holds):
        if holds is Holds.VARIANTS or _is_variant(piece, holds):
            found += map(variant, _split_at_spaces(piece))
        else:
            found += _genes(piece)
    return found


def cut(text: str) -> list[str]:
    """At commas, semicolons and bars, except within brackets."""
    return [piece for piece in map(tidy, _SEPARATOR.split(text)) if piece.lower() not in ("", "-", "n/a")]


def has_thousands_marks(text: str) -> bool:
    return bool(re.fullmatch(r"\d{1,3}(?:[\s,.'\u2019]\d{3}){1,2}", text))


def _is_complete(text: str) -> bool:
    return not parse(text).problem


def _is_gene(word: str) -> bool:
    return word.upper() not in NOT_SYMBOLS and genes.approved(word) is not None


def _words(text: str) -> list[str]:
    return [word for word in map(tidy, re.split(r"[\s,;|()/]+|:(?!\d)", text)) if word]


def _begins_list(text: str, holds: Holds) -> bool:
    first = next(iter(line_entries(text, holds)), None)
    if first is None or first.is_variant:
        return first is not None and _is_complete(first.text)
    if _TITLE_WORD.search(text) and ":" not in text.rstrip(":"):
        return False
    if first.kind == EntryKind.GENE:
        return _could_be_symbol(first.text) or bool(genes.approved(first.text))
    return first.problem == _PASSED_OVER or is_date(first.text) or is_number(first.text)


def _is_title(text: str) -> bool:
    """Of a line above the list. One short word may be a gene in lower case, or a variant's name that lacks a part."""
    words = _words(text)
    return not LIKE_A_VARIANT.search(text) and (len(words) > 1 or len(text) > 8 or text.istitle())


def _pieces(text: str, holds: Holds) -> list[str]:
    """The line, cut at its commas and semicolons, except within a name such as `ABC1, c.100C>T; p.Arg34Trp`."""
    parts = cut(text)
    if len(parts) == 1 or (holds is not Holds.VARIANTS and not LIKE_A_VARIANT.search(text)):
        return parts
    pieces: list[str] = []
    for piece in parts:
        if pieces and _continues(pieces[-1], piece, holds):
            pieces[-1] += f", {piece}"
        else:
            pieces.append(_on_the_same_gene(pieces[-1], piece) if pieces else piece)
    # As in the legacy name `ABC1, 4-BP DEL, NT80`.
    whole = not any(map(_is_complete, pieces)) and not all(SYMBOL.fullmatch(p) and "." not in p for p in pieces)
    return [", ".join(pieces)] if whole else pieces


def _on_the_same_gene(before: str, piece: str) -> str:
    """The second change in `ABC1 c.100C>T; c.200G>A` is on the gene and transcript of the first."""
    start = re.match(r"(.*?[ :])[cnp]\.", before)
    whole = start[1] + piece if start and re.match(r"[cnp]\.", piece) else piece
    return whole if _is_complete(whole) else piece


def _continues(before: str, piece: str, holds: Holds) -> bool:
    if _is_complete(piece):
        return holds is Holds.VARIANTS and not _is_complete(before) and _is_complete(f"{before}, {piece}")
    if _is_complete(before) and parse(f"ABC1 {piece}").problem and piece.isupper() and SYMBOL.fullmatch(piece):
        return False  # it is the gene of the next name
    return _is_complete(f"{before}, {piece}")


def _is_variant(piece: str, holds: Holds) -> bool:
    words = piece.split()
    if all(map(is_number, words)):
        return holds is Holds.EITHER
    # `ABC1 C1R` could be read as a gene with a protein change.
    if len(words) > 1 and all(map(genes.meanings, words)):
        return False
    return _is_complete(piece) or all(map(_is_complete, words)) or bool(LIKE_A_VARIANT.search(piece))


def _split_at_spaces(piece: str) -> list[str]:
    """`rs12 rs13` is two names, while `NM_1.2:c.100C>T rs12` says one variant twice."""
    words = piece.split()
    if len(words) == 1 or not all(map(_is_complete, words)):
        return [piece]
    firsts = [parse(word).parts[0] for word in words]
    kinds = {part.text[0] if isinstance(part, Change) else part_kind(part) for part in firsts}
    return words if len(kinds) < len(words) or not _is_complete(piece) else [piece]


def _could_be_symbol(word: str) -> bool:
    """Whether a word among others is more than prose."""
    marked = word.isupper() or any(map(str.isdigit, word)) or (len(word) <= 5 and word.islower() and _is_gene(word))
    return marked and len(word) > 1 and bool(SYMBOL.fullmatch(word))


def _genes(piece: str) -> Iterator[Entry]:
    """Only the genes that stand as entries are watched. Any other word that could be one is reported."""
    if is_date(piece) or SYMBOL.fullmatch(piece):
        yield gene(piece)
        return
    aside = " ".join(map("".join, _REMARK.findall(piece)))
    label, colon, listed = _REMARK.sub("", piece).rpartition(": ")
    if colon and label.split() and all(map(_is_gene, label.split())) and not all(map(_is_gene, listed.split())):
        label, listed = listed, label  # as in `TTN: truncating only`
    words = [symbol for word in listed.split() for symbol in _family(tidy(word)) if symbol]
    taken = _taken(words)
    yield from map(gene, taken or [listed or piece])
    synonyms = {word.upper() for word in taken}
    for word in dict.fromkeys(_words(f"{label} {aside}") + (words if taken else [])):
        known = {meaning.symbol.upper() for meaning in genes.meanings(word)} | {word.upper()}
        if word.upper() not in NOT_SYMBOLS and not known & synonyms and not word.islower() and _could_be_symbol(word):
            yield unreadable(word, _PASSED_OVER)


def _taken(words: list[str]) -> list[str]:
    """All the words if most could be symbols. Else the first, if the rest is a remark."""
    likely = [_could_be_symbol(word) or word[-1].isdigit() for word in words]
    if len(words) == 1 or sum(likely) * 2 > len(words):
        return [word for word in words if word.lower() not in ("and", "or", "&", "+")]
    return words[:1] if likely[:1] == [True] else []


def _family(word: str) -> list[str]:
    """`BRCA1/2` is BRCA1 and BRCA2, and `SDHB/C` is SDHB and SDHC, if HGNC has them."""
    first, *others = word.split("/")
    symbols = [first]
    for other in others:
        sibling = re.sub(r"(\d+|[A-Za-z])$", "", first) + other
        if _is_gene(sibling) and (len(other) == 1 or other.isdecimal()):
            symbols.append(sibling)
        elif _could_be_symbol(other):
            symbols.append(other)
        else:
            return [word]
    return symbols
