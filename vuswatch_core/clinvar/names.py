"""Reads a variant's name, however it is written. Every list, command and page reads names through `parse`."""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from vuswatch_core.clinvar import genome, hgvs
from vuswatch_core.clinvar.genome import Allele

MAX_LENGTH = 5_000
SEVERAL_VARIANTS = "it names more than one variant: give each its own line"
SYMBOL = re.compile(r"[A-Z][A-Z0-9]*(?:[-._][A-Z0-9]+)*@?|HGNC:\d{1,7}", re.I | re.A)


class Registry(StrEnum):
    """Each value is what an identifier begins with."""

    VARIATION = "VCV"
    SUBMISSION = "SCV"
    ALLELE = "AlleleID:"
    CLINGEN = "CA"
    DBSNP = "rs"


class Identifier(NamedTuple):
    registry: Registry
    number: int

    def __str__(self) -> str:
        digits = 6 if self.registry is Registry.CLINGEN else 1
        return f"{self.registry}{self.number:0{digits}}"


class Change(NamedTuple):
    accession: str | None
    """A transcript, protein or other sequence, with its version if one was given. None leaves it to the gene."""
    text: str
    """In its standard spelling."""

    @property
    def is_protein(self) -> bool:
        return self.text.startswith("p.")

    def __str__(self) -> str:
        return f"{self.accession}:{self.text}" if self.accession else self.text


Part = Identifier | Change | Allele


@dataclass(frozen=True, kw_only=True)
class Name:
    text: str
    gene: str | None = None
    parts: tuple[Part, ...] = ()
    """What identifies the variant. A name can say it several times over, as in `c.100C>T (p.Arg34Trp) rs12`."""
    problem: str | None = None
    """Why it is not understood. It may still be a legacy name that ClinVar lists, such as `BRCA1 185delAG`."""

    @property
    def key(self) -> str:
        """The same for all spellings of a name."""
        if self.problem:
            return self.text.upper()
        parts = (":".join(map(str, part.trimmed())) if isinstance(part, Allele) else str(part) for part in self.parts)
        return " ".join([*filter(None, [(self.gene or "").upper()]), *sorted(parts)])


_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-") | {0x2192: ">"}
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b-\u200f\u2060\ud800-\udfff]")
_AROUND = " \"'`\u2018\u2019\u201c\u201d\u2022\u2020\u2021.,;"
_STRAY_SPACE = re.compile(
    r"""(?=[ -])(?:
    (?<=\b[cgmnpr]\.)\ (?=[-*(\[\w]) | \ ?-(?=>) | \ (?=[>_]) | (?<=[>_])\ (?=\S)
    | (?<=\d)\ (?=[ACGT]\ ?-?>|(?:del|dup|ins|delins)[ACGT\d]*\b)
    | (?<=\d)\ (?=[-+]\ ?\d+\ ?(?:[ACGT]\ ?>|del|dup|_)) | (?<=\d[-+])\ (?=\d) | (?<=\d\ [-+])\ (?=\d)
    | (?<=del|dup|ins)\ (?=(?:[ACGT]+|ins[ACGT]*)\b) | (?<=;)\ (?=[^\[\]]*\])
    | \ (?=:) | (?<=:)\ (?=[cgmnpr]\.|\d) )""",
    re.VERBOSE | re.I,
)
_SPACED_RESIDUE = re.compile(rf"(p\.\(?[a-z]{{3}}) ?(\d+) ?(?={'|'.join(hgvs.ONE_LETTER)}|\*)", re.I)
_CHROMOSOME = r"(?:chr)?(?:\d\d?|X|Y|MT?)"
_BUILD = r"GRCh3[78](?:\.p\d+)?|hg19|hg38|b37"
_TOKEN = re.compile(
    rf"""(?<![A-Z0-9])(?:
      (?P<spdi>NC_\d+\.\d+:\d{{1,10}}:(?:[ACGTN]*|\d{{1,9}}):[ACGTN]*(?![\w>]))
    | (?P<contig>{_CHROMOSOME}|NC_\d+\.\d+)[-:_ ](?P<position>\d{{1,10}})[-:_ ]?
        (?P<ref>[ACGTN]+)[-:_ >/](?P<alt>[ACGTN]+)
    | (?P<chromosome>{_CHROMOSOME})(?=(?:\((?:{_BUILD})\))?[: ][gm]\.)
    | (?P<build>{_BUILD})
    | (?P<change>[cgmnpr]\.(?:\[[^\s\[\]]*(?:\[\d+\][^\s\[\]]*)*\](?:[;+](?=\[))?|\((?![pc]\.)[^\s()]*\)|[\w*+>=?-])+)
    | (?P<registry>VCV|SCV|Variation\ ?ID:?\ ?|Allele\ ?ID:?\ ?|rs(?=\d\d)|CA(?=\d{{4}}))
        (?P<number>\d{{1,12}})(?:\.\d+)?
    | (?P<accession>(?:[NXY][CGMPRTW]_\d+|ENS[TP]\d+)(?:\.\d+)?|LRG_\d+(?:[tp]\d+)?
        | (?:[A-Z]{{1,2}}\d{{5,6}}\.\d+|[OPQ]\d[A-Z\d]{{3}}\d(?:-\d+)?|A\d[A-Z\d]{{4}}\d[A-Z\d]{{2}}\d)(?=:[cgmnp]\.))
    | (?P<remark>(?:exon|intron|class)\ ?\d+|(?:het|hom|hemi)(?:(?:ero|o)?zygo\w+)?|VUS|LP|LB)
    )(?![A-Z0-9])
    | (?P<word>HGNC:\d+|[^\s:;,|()\[\]]+)""",
    re.VERBOSE | re.I | re.A,
)
_REGISTRIES = {"VCV": "VCV", "VAR": "VCV", "SCV": "SCV", "ALL": "AlleleID:", "CA": "CA", "RS": "rs"}
_ENDS_IN_STOP = re.compile(r"[ .:(](?:[A-Z]{3}\d+|[A-Z]\d+)\w*\*$", re.I)
_DELTA = re.compile(r"(?:\u0394|[dD]elta ?)([A-Z]\d+)\b")
_LONGEST_REMEMBERED = 300
_EMPTY_CHANGES = ("=", "?", "0", "0?")
_EXAMPLE = "such as NM_007294.4:c.5558A>G"


def tidy(text: str) -> str:
    """Without the quotes, footnote marks and invisible characters that come along with a paste."""
    plain = text
    if not (text.isascii() and text.isprintable()):
        plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).translate(_DASHES)
    plain = (
        " ".join(plain.replace("&gt;", ">").replace("%3D", "=").split()).removeprefix("- ").strip(_AROUND).lstrip("* ")
    )
    # A star after a residue's number is a stop, and elsewhere a footnote mark.
    return plain.rstrip("*" + _AROUND) if plain.endswith("*") and not _ENDS_IN_STOP.search(plain[-40:]) else plain


@dataclass
class _Tokens:
    """What a name holds, before its parts are put together."""

    build: str | None
    parts: list[Part] = field(default_factory=list)
    accessions: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    pending: str | None = None
    """The accession or chromosome that the next change is on."""


class _NotUnderstoodError(Exception):
    pass


def parse(text: str) -> Name:
    """A bare number is read as a VariationID. It is for the reader of a list to say whether it can be one."""
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _parse(text)


def _parse(text: str) -> Name:
    text = tidy(text)
    if number := re.fullmatch(r"0*([1-9][0-9]{0,8})(?:\.[0-9]{1,2})?", text):
        return Name(text=text, parts=(Identifier(Registry.VARIATION, int(number[1])),))
    try:
        if len(text) > MAX_LENGTH:
            raise _NotUnderstoodError(f"a name has at most {MAX_LENGTH:,} characters")
        return _assemble(text, _scan(text))
    except _NotUnderstoodError as error:
        first = re.split(r"[\s,:*]", text)[0]
        return Name(
            text=text[:MAX_LENGTH],
            gene=first if len(first) < 50 and SYMBOL.fullmatch(first) else None,
            problem=str(error),
        )


_remembered = lru_cache(maxsize=1 << 17)(_parse)


def _scan(text: str) -> _Tokens:
    text = _DELTA.sub(lambda found: f"p.{found[1]}del", text)
    if " " in text or "->" in text:
        text = _SPACED_RESIDUE.sub(lambda found: found[1] + found[2], _STRAY_SPACE.sub("", text))
    found = list(_TOKEN.finditer(text))
    builds = {genome.named_build(token["build"]) for token in found if token["build"]}
    if len(builds) > 1:
        raise _NotUnderstoodError("it names two genome builds")
    tokens = _Tokens(build=next(iter(builds), None))
    for token in found:
        if token["word"]:
            tokens.words.append(token["word"])
        elif token["accession"]:
            upper = token["accession"].upper()
            tokens.pending = f"LRG{upper[3:].lower()}" if upper.startswith("LRG") else upper
            tokens.accessions.append(tokens.pending)
        elif token["chromosome"]:
            tokens.pending = genome.ACCESSIONS[_contig(token["chromosome"], tokens.build)]
        elif token["change"]:
            tokens.parts += _change(token["change"], tokens)
        elif not token["build"] and not token["remark"]:
            tokens.parts.append(_identifier_or_allele(token, tokens.build))
    return tokens


def _contig(text: str, build: str | None) -> tuple[str | None, str]:
    stated, chromosome = genome.CONTIGS.get(text.upper()) or (None, genome.chromosome(text))
    if not chromosome:
        raise _NotUnderstoodError(f"{text} is not a chromosome of GRCh37 or GRCh38")
    if stated and build and stated != build:
        raise _NotUnderstoodError(f"{text} is on {stated}, not on {build}")
    return None if chromosome == "MT" else stated or build, chromosome


def _identifier_or_allele(token: re.Match[str], build: str | None) -> Part:
    if token["registry"]:
        return Identifier(Registry(_REGISTRIES[token["registry"].upper()[:3]]), int(token["number"]))
    if token["spdi"]:
        _contig(token["spdi"].partition(":")[0], build)
        if allele := genome.from_spdi(token["spdi"].upper()):
            return allele
    ref, alt = token["ref"].upper(), token["alt"].upper()
    return genome.from_vcf(*_contig(token["contig"], build), int(token["position"]), ref, alt)


def _change(typed: str, tokens: _Tokens) -> list[Change]:
    if not (text := hgvs.standard(typed)):
        raise _NotUnderstoodError(f"{typed[:60]} is not a valid HGVS change")
    accession, tokens.pending = tokens.pending, None
    if text.startswith("m."):
        accession = accession or genome.ACCESSIONS[None, "MT"]
    if accession and accession.startswith((genome.MITOCHONDRION, "J01415.2")) and text[0] in "gm":
        accession, text = genome.ACCESSIONS[None, "MT"], f"m.{text[2:]}"
    return [] if text[2:] in _EMPTY_CHANGES else [Change(accession, text)]


def _gene_and_protein(words: list[str], text: str) -> tuple[str | None, list[Change]]:
    """Of the words that are left. `C282Y` is a protein change, but symbols such as `C1R` look the same."""
    changes = {word: change for word in words if (change := hgvs.standard(f"p.{word}")) and word[0] not in "0=?"}
    others = [word for word in dict.fromkeys(words) if word not in changes and word not in ("-", "/")]
    # Words of a remark, such as "maternal", are passed over. A gene in lower case must stand where a gene does.
    symbols = [word for word in others if _leads(word, text) or not (word.isalpha() and word[1:].islower())]
    if len(symbols) > 1 and symbols[0].isalpha() and symbols[0][1:].islower():
        del symbols[0]
    if not symbols and words and SYMBOL.fullmatch(words[0]) and words[0] in changes and len(words) > 1:
        symbols = [words[0]]
        del changes[words[0]]
    if len({symbol.upper() for symbol in symbols}) > 1 or not all(map(SYMBOL.fullmatch, symbols)):
        odd = next((symbol for symbol in symbols if not SYMBOL.fullmatch(symbol)), symbols[-1])
        if odd == text.strip() and odd.isdecimal():
            raise _NotUnderstoodError("that number is not a VariationID")
        raise _NotUnderstoodError(f"{odd[:60]} is neither HGVS, {_EXAMPLE}, nor a name that ClinVar lists")
    return next(iter(symbols), None), [Change(None, change) for change in changes.values()]


def _assemble(text: str, tokens: _Tokens) -> Name:
    words = tokens.words
    gene: str | None
    if tokens.parts and words and SYMBOL.fullmatch(words[0]) and _leads(words[0], text) and words[0].isupper():
        # It is the gene, even if it looks like a protein change.
        others = [word for word in words if word != words[0]]
        gene, proteins = words[0], _gene_and_protein(["GENE", *others], "")[1] if others else []
    else:
        gene, proteins = _gene_and_protein(words, text)
    transcripts = [accession for accession in tokens.accessions if not re.match(r"NC_|.P_|ENSP", accession)]
    parts = [*tokens.parts, *proteins]
    loose = [part for part in parts if isinstance(part, Change) and not part.accession]
    for part in loose:
        # As in `c.100C>T (NM_000001.2)`. A protein change that follows its DNA change needs no accession.
        if transcripts and part.text[0] != "g" and (not part.is_protein or len(parts) == 1):
            parts[parts.index(part)] = Change(transcripts[-1], part.text)
    parts = list(dict.fromkeys(parts))
    _check(gene, parts)
    return Name(text=text, gene=gene, parts=tuple(parts))


def _leads(word: str, text: str) -> bool:
    """Whether the word stands where a gene does: first, or in brackets before the colon."""
    return text.startswith(word) or f"({word}):" in text


def _check(gene: str | None, parts: list[Part]) -> None:
    if not parts:
        raise _NotUnderstoodError(
            "it names no variant: give HGVS, a VariationID, an rsID, or a position with its alleles"
        )
    unplaced = [part for part in parts if isinstance(part, Change) and not part.accession]
    if len(unplaced) == len(parts):
        if all(part.text.startswith("g.") for part in unplaced):
            raise _NotUnderstoodError("a g. change needs its chromosome, as in NC_000017.11:g.43045712T>C")
        if not gene:
            raise _NotUnderstoodError(f"a change needs its gene or transcript, {_EXAMPLE}")
    # One variant has one name of each kind, though it may have two protein changes: today's and a legacy one.
    kinds = [part_kind(part) for part in parts if not (isinstance(part, Change) and part.is_protein)]
    if len(set(kinds)) < len(kinds) or (not kinds and len({part_kind(part) for part in parts}) < len(parts)):
        raise _NotUnderstoodError(SEVERAL_VARIANTS)


def part_kind(part: Part) -> str:
    if isinstance(part, Identifier):
        return part.registry
    return f"{part.accession or ''}:{part.text[0]}" if isinstance(part, Change) else "position"
