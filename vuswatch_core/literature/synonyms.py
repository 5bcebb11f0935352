"""The ways in which papers name a variant, and how to recognise each in a text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from vuswatch_core.clinvar import name_index
from vuswatch_core.clinvar.hgvs import ONE_LETTER, THREE_LETTERS, protein_change
from vuswatch_core.clinvar.names import Change, Identifier, Registry, parse

MOST_LEGACY_NAMES = 3

_RESIDUE = "|".join([*ONE_LETTER, "[ACDEFGHIKLMNPQRSTVWY]"])
_SIMPLE_CHANGE = re.compile(r"([cmn])\.([-+*_\d]+)(?:([ACGT])>([ACGT])|(del|dup|(?:del)?ins[ACGT]+))")
_SEARCHABLE_LEGACY_NAME = re.compile(r"(?:IVS)?\d[-+_\d]*(?:[ACGT]>[ACGT]|(?:del|dup|ins)\w+)")
_DASH, _ARROW = "[-\u2010-\u2013\u2212]", r"\s?(?:-?>|\u2192)\s?"
_START, _END = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"


@dataclass(frozen=True)
class Synonym:
    spellings: tuple[str, ...]
    """What to search for. The first is the one to show."""
    pattern: str

    @property
    def text(self) -> str:
        return self.spellings[0]


@dataclass(frozen=True)
class Names:
    variant: str
    gene: str | None
    synonyms: tuple[Synonym, ...]
    """Up to five, then any legacy names. An intronic variant has no protein change, and a deletion no `C472T`."""

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(synonym.pattern for synonym in self.synonyms) or "(?!)", re.IGNORECASE)


def names(variant: str, gene: str | None = None, rsid: str | None = None, listed: str | None = None) -> Names:
    """`variant` is any name that `show` takes. `listed` is a stored variant's `names`, which has its legacy ones."""
    name = parse(variant)
    gene = gene or name.gene
    # The gene may have been given apart.
    parts = name.parts or parse(f"{gene or 'GENE'} {variant}").parts
    found = _of_changes(part for part in parts if isinstance(part, Change))
    rsids = [part.number for part in parts if isinstance(part, Identifier) and part.registry is Registry.DBSNP]
    if number := re.fullmatch(r"(?:rs)?(\d+)", str(rsids[0]) if rsids else rsid or "", re.IGNORECASE):
        found.append(_verbatim(f"rs{number[1]}"))
    legacy = [synonym for text in name_index.legacy_names(listed) for synonym in _of_legacy_name(text, gene)]
    more = [synonym for synonym in dict.fromkeys(legacy) if synonym not in found]
    return Names(variant=variant, gene=gene, synonyms=(*found, *more[:MOST_LEGACY_NAMES]))


def _verbatim(text: str) -> Synonym:
    return Synonym((text,), f"{_START}{re.escape(text)}{_END}")


def _of_changes(changes: Iterable[Change]) -> list[Synonym]:
    """A haplotype gives none: a paper on one of its changes is not about it."""
    ordered = sorted(changes, key=lambda change: change.is_protein)
    return [synonym for change in ordered for synonym in (_protein if change.is_protein else _nucleotide)(change.text)]


def _of_legacy_name(text: str, gene: str | None) -> list[Synonym]:
    if _SEARCHABLE_LEGACY_NAME.fullmatch(text):
        return [_verbatim(text)]
    parts = parse(f"{gene or 'GENE'} {text}").parts
    return _of_changes(part for part in parts if isinstance(part, Change) and not part.accession)


def _nucleotide(standard: str) -> list[Synonym]:
    if not (found := _SIMPLE_CHANGE.fullmatch(standard)):
        return []
    frame, place, ref, alt, edit = found.groups()
    at = r"\s?".join(_DASH if part == "-" else re.escape(part) for part in re.findall(r"\d+|\D", place))
    # Without its prefix, the place must not be the tail of another (1472, 100+472, -472), nor follow a `g.`.
    start = (
        rf"(?:{_START}{frame}\.?\s?|(?<![\w.+*])(?<!{_DASH})(?<![gcmnr]\.\s)(?<!\d\s[-+\u2212\u2013]\s)(?<!\d[-+]\s))"
    )
    if edit:
        bases = r"(?:[ACGT]*|\d+)" if edit in ("del", "dup") else ""
        return [Synonym((f"{frame}.{place}{edit}", f"{place}{edit}"), rf"{start}{at}\s?{edit}{bases}{_END}")]
    change = f"{place}{ref}>{alt}"
    synonyms = [Synonym((f"{frame}.{change}", change), rf"{start}{at}\s?{ref}{_ARROW}{alt}{_END}")]
    if place.isdecimal():
        # p.C472T is cysteine to threonine.
        synonyms.append(Synonym((f"{ref}{place}{alt}",), rf"(?<!p\.)(?<!p\.[(\s]){_START}{ref}{place}{alt}{_END}(?!>)"))
    return synonyms


def _protein(standard: str) -> list[Synonym]:
    found = protein_change(standard)
    if not found or "_" in standard or found.before not in ONE_LETTER or found.after in ("?", "ins", "delins"):
        return []
    before, place, after = ONE_LETTER[found.before], found.residue, ONE_LETTER.get(found.after, found.after)
    frameshift = after == "fs"
    long_before = THREE_LETTERS[before]
    endings: tuple[tuple[str, ...], tuple[str, ...]]
    if after == "*":
        endings = ("Ter", "*", "X", "Stop"), ("X", "*", "Ter", "Stop")
    elif after == "=":
        endings = ("=", long_before), (before, "=")
    else:
        endings = (THREE_LETTERS.get(after, after),), (after,)
    synonyms = []
    for start, ends in zip((f"{long_before}{place}", f"{before}{place}"), endings, strict=True):
        exact = rf"(?:{'|'.join(map(re.escape, ends))}){_END}(?!\s?fs)"
        end = rf"(?:{_RESIDUE})?\s?fs\w*" if frameshift else exact
        spellings = [f"{prefix}{start}{end}" for end in ends[:3] for prefix in ("", "p.")]
        synonyms.append(Synonym(tuple(spellings), rf"(?<!\b[cgm]\.)(?:{_START}|(?<=\bp)){start}{end}"))
    return synonyms
