"""One row of a panel's list: a gene or a variant as it was written, and where."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from hashlib import sha256

from vuswatch_core.clinvar import genome
from vuswatch_core.clinvar.genome import Allele
from vuswatch_core.clinvar.names import SYMBOL, Change, parse, tidy


class EntryKind(StrEnum):
    GENE = "gene"
    VARIANT = "variant"
    UNREADABLE = "unreadable"


class Holds(StrEnum):
    """What a list is given as."""

    GENES = "genes"
    VARIANTS = "variants"
    EITHER = "either"


@dataclass(frozen=True, kw_only=True)
class Entry:
    kind: str
    """An `EntryKind`. The first release stored variants under five kinds of its own, all read as VARIANT is."""
    key: str
    """Rows of one kind and key name the same thing."""
    text: str
    """All that the row says to identify it. `show` gives the same result for this text."""
    problem: str | None = None
    """Why an unreadable row was not taken."""
    holds: Holds = Holds.EITHER
    """The list that brought it, and whose replacement removes it."""
    source: str | None = None
    """The file, and its sheet."""
    line: int | None = None
    cells: dict[str, str] = field(default_factory=dict)
    """The lab's own columns, by header. They are for the panel's members alone."""

    @property
    def is_variant(self) -> bool:
        return self.kind not in (EntryKind.GENE, EntryKind.UNREADABLE)

    @property
    def part(self) -> Holds:
        if self.holds is not Holds.EITHER:
            return self.holds
        return Holds.VARIANTS if self.is_variant else Holds.GENES


_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_MONTH = "|".join([*_MONTHS, "MRZ", "MÄR", "OKT", "DEZ"])
_DATE = re.compile(
    rf"\d\d?\.?[-/ ](?:{_MONTH})[A-Z]*\.?(?:[-/ ]\d+)?|(?:{_MONTH})[-/ ]\d\d?"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?: [\d:]+)?"
)
_FAMILIES = {"FEB": ["FEB"], "MAR": ["MARCHF", "MTARC"], "SEP": ["SEPTIN"], "OCT": ["OCT"], "DEC": ["DELEC"]}
_LONGEST_KEY = 500
_LONGEST_SYMBOL = 40


def entry(text: str) -> Entry:
    """A gene or a variant, whichever the text names."""
    name = parse(text)
    return gene(text) if name.problem and " " not in name.text else variant(text)


def variant(text: str) -> Entry:
    """Whatever the text is, it never watches a gene. The resolver says whether it is understood."""
    name = parse(text)
    key = name.key
    if len(key) > _LONGEST_KEY:  # an index takes no long key
        key = f"{key[:_LONGEST_KEY]} {sha256(key.encode()).hexdigest()}"
    return Entry(kind=EntryKind.VARIANT, key=key, text=name.text)


def gene(text: str) -> Entry:
    """A bare number among genes is a date's serial number or another database's id, and never a VariationID."""
    text = tidy(text)
    if is_date(text):
        fix = "type the symbol again, in a column formatted as text"
        return unreadable(text, f"a spreadsheet turned this symbol into a date: {fix}")
    if is_number(text):
        fix = "write an HGNC id as HGNC:1100, and give VariationIDs as variants"
        return unreadable(text, f"a number among genes, perhaps a symbol that a spreadsheet turned into a date: {fix}")
    if not (name := parse(text)).problem:
        return variant(text)
    if SYMBOL.fullmatch(text) and len(text) <= _LONGEST_SYMBOL:
        return Entry(kind=EntryKind.GENE, key=text.upper(), text=text)
    return unreadable(text, name.problem if re.search(r"\d", text) else "not a gene symbol")


def unreadable(text: str, problem: str) -> Entry:
    text = tidy(text)[:_LONGEST_KEY]
    return Entry(kind=EntryKind.UNREADABLE, key=text.upper()[:_LONGEST_KEY], text=text, problem=problem)


def on_build(found: Entry, build: str | None) -> Entry:
    """With the list's build, if it has a position that names none."""
    if build and found.is_variant and lacks_build(found.text):
        placed = variant(f"{build}:{found.text}")
        return replace(found, key=placed.key, text=placed.text)
    return found


def lacks_build(text: str) -> bool:
    places = [
        part[:2] if isinstance(part, Allele) else genome.CONTIGS.get(part.accession or "")
        for part in parse(text).parts
        if isinstance(part, Allele | Change)
    ]
    return any(build is None and chromosome != "MT" for build, chromosome in filter(None, places))


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", text))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.upper()))


def date_candidates(text: str) -> list[str]:
    """The genes that a spreadsheet may have turned into this date, by today's symbols."""
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if named := re.search("|".join(_MONTHS), text.upper()):
        month, day = named[0], numbers[0]
    elif re.match(r"\d{4}-(0\d|1[0-2])-", text):
        month, day = _MONTHS[numbers[1] - 1], numbers[2]
    else:
        return []
    return [f"{family}{day}" for family in _FAMILIES.get(month, []) if family != "MTARC" or day <= 2]
