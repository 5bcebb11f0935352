"""How the names that ClinVar lists for a variant are stored, and found again.

ClinVar has 60 million names, too many for an index with an entry for each. So a variant has a few dozen small numbers,
its keys, and each of its names gives two of them: one for the transcript or gene, and one for the position. The few
variants that have both keys of a name are then compared with it in full.

The names themselves are one text, with `|` between items such as these:

    NM_1.2,LRG_3t1:c.100C>T     a change, after all the sequences on which it has that name
    @NC_000017.11:1301:AGAG:AG  an SPDI: an indel with the repeat that it can shift in, or the copy on Y
    HGNC:4177=GBA1              a gene's id
    =185delAG                   a legacy name, or one that only a submitter gave
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from vuswatch_core.clinvar import genome, hgvs
from vuswatch_core.clinvar.genome import Allele

Keys = tuple[int, int]

PREFERRED = re.compile(r"(?P<accession>[\w.-]+)(?:\([^()]+\))?:(?P<change>[cgmnpr]\.\S+)(?: \((?P<protein>p\.\S+)\))?")
"""The form of the name that ClinVar shows for nearly every variant."""

_POSITION = re.compile(r"(?:[cgmnpr]\.|;)[^\d|]*(\d{1,10})")
_SHORT_PROTEIN = re.compile(r"(\D+)(\d+)")
_NOT_COMPARED = re.compile(r"[\s,:]+")
_INDEL_BUCKET = 32
_MOST_BUCKETS = 20
_LONGEST_SUBMITTED = 200


class Indexed(NamedTuple):
    names: str
    keys: list[int]


@lru_cache(maxsize=1 << 16)
def anchor_key(anchor: str) -> int:
    """Of a gene, or of an accession without regard to its version."""
    return -1 - crc32(anchor.partition(".")[0].upper().encode()) % 32_000


def position_key(position: int) -> int:
    return position % 10_000


def token_keys(token: str) -> Keys:
    """Of what needs no gene, such as an rsID."""
    hashed = crc32(token.encode())
    return 10_000 + hashed % 10_000, 20_000 + hashed // 10_000 % 10_000


def allele_keys(allele: Allele) -> Keys:
    """They are the same on both builds. An indel's are those of its neighbourhood, as it can be aligned many ways."""
    allele = allele.trimmed()
    place = f"~{allele.start // _INDEL_BUCKET}" if allele.is_indel else f"-{allele.start}"
    return token_keys(allele.chromosome + place)


def comparable(legacy: str, gene: str | None) -> str:
    """A legacy name without its letter case, its spacing or the gene before it."""
    legacy = legacy.upper()
    if gene and re.match(r"[\s,:*]", legacy[len(gene) :]):
        legacy = legacy.removeprefix(gene.upper())
    return _NOT_COMPARED.sub("", legacy)


def legacy_names(names: str | None) -> list[str]:
    return [item[1:] for item in (names or "").split("|") if item.startswith("=")]


def alleles(grch38: str | None, grch37: str | None, spdis: Iterable[str]) -> list[Allele]:
    """Each place of a variant, with as much of the reference around it as is known."""
    on_38, on_37 = genome.from_place("GRCh38", grch38), genome.from_place("GRCh37", grch37)
    found = list(filter(None, map(genome.from_spdi, spdis)))
    if on_38 and on_37 and (on_38.deleted, on_38.inserted) == (on_37.deleted, on_37.inserted):
        # ClinVar gives an SPDI on GRCh38 only. Where the builds have the same alleles, its repeat is on both.
        shift = on_37.start - on_38.start
        found += [
            allele._replace(build="GRCh37", start=allele.start + shift)
            for allele in found
            if (allele.build, allele.chromosome) == ("GRCh38", on_37.chromosome)
        ]
    return [*filter(None, (on_38, on_37)), *found]


def index(
    *,
    name: str,
    gene: str | None,
    genes: Sequence[str],
    hgnc_ids: dict[str, str],
    expressions: Iterable[str],
    legacy: Sequence[str],
    submitted: Iterable[str],
    short_proteins: Iterable[str],
    identifiers: Iterable[str],
    grch38: str | None,
    grch37: str | None,
    spdis: Sequence[str],
) -> Indexed:
    """`expressions` are HGVS names. This runs for every record of a release, so it parses none."""
    keys = set(map(anchor_key, genes))
    substituted = _add_places(keys, grch38, grch37, spdis)
    on: dict[str, str] = {}
    for expression in expressions:
        accession, _, change = expression.partition(":")
        if change[1:2] != "." or "|" in change:
            legacy = [*legacy, expression] if expression else legacy
        # What the stored place says already would take a fifth of the room.
        elif change not in substituted or accession not in genome.CONTIGS:
            on[change] = f"{on[change]},{accession}" if change in on else accession
            keys.add(anchor_key(accession))
    if preferred := PREFERRED.match(name):
        keys.add(anchor_key(preferred["accession"]))
    if "]" in name or "]" in "".join(on):
        _add_repeats_as_indels(
            on, preferred, genome.from_place("GRCh38", grch38) or genome.from_place("GRCh37", grch37)
        )
    changes = "|".join([name, *on])
    keys.update(map(position_key, map(int, _POSITION.findall(changes))))
    legacy = [*legacy, *(change for change in short_proteins if _residue(change) not in changes)]
    items = [f"{accessions}:{change}" for change, accessions in on.items()]
    for symbol in genes:
        if hgnc_id := hgnc_ids.get(symbol):
            items.append(f"{hgnc_id}={symbol}")
            keys.add(anchor_key(hgnc_id))
    for identifier in identifiers:
        keys.update(token_keys(identifier))
    for text in legacy if preferred else (name, *legacy):
        keys.update([*token_keys(comparable(text, gene)), position_key(hgvs.first_number(comparable(text, gene)))])
    for expression in submitted:
        accession, _, change = expression.partition(":")
        listed = change in substituted or accession.partition(".")[0] in on.get(change, "")
        if not listed and expression not in legacy and change[1:2] == "." and len(change) < _LONGEST_SUBMITTED:
            legacy.append(expression)
            keys.update([anchor_key(accession), position_key(hgvs.first_number(change))])
    items += [f"@{spdi}" for spdi in spdis] + [f"={text.replace('|', ' ')}" for text in legacy]
    return Indexed(names="|".join(items), keys=sorted(keys))


def _residue(short: str) -> str:
    """`p.Arg34` of `R34W` or `ARG34TRP`. Such a name adds nothing, unless no listed protein change has its residue."""
    found = _SHORT_PROTEIN.match(short)
    return f"p.{hgvs.THREE_LETTERS.get(found[1]) or found[1].title()}{found[2]}" if found else short


def _add_places(keys: set[int], grch38: str | None, grch37: str | None, spdis: Sequence[str]) -> list[str]:
    """Gives the g. changes that the places spell out: those of a single base."""
    substituted = []
    for place in (grch38, grch37):
        if place and place[-4:-3] == place[-2:-1] == "-":
            keys.update(token_keys(place[:-4]))
            substituted.append(f"g.{place[place.find('-') + 1 : -4]}{place[-3]}>{place[-1]}")
    if spdis or len(substituted) < 2:
        for allele in alleles(grch38, grch37, spdis):
            keys.update(key for alignment in _alignments(allele) for key in allele_keys(alignment))
    return substituted


def _alignments(allele: Allele) -> Iterator[Allele]:
    """One in each neighbourhood where the allele can begin."""
    yield allele
    if allele.is_indel:
        last = allele.start + min(allele.length, len(allele.inserted or ""), _MOST_BUCKETS * _INDEL_BUCKET)
        for start in (*range(allele.start, last, _INDEL_BUCKET), last):
            yield allele._replace(start=start, deleted=None)


def _add_repeats_as_indels(on: dict[str, str], preferred: re.Match[str] | None, allele: Allele | None) -> None:
    growth = len(allele.inserted or "") - allele.length if allele else 0
    named = [(preferred["change"], preferred["accession"])] if preferred and preferred["change"] not in on else []
    for change, accessions in [*on.items(), *named]:
        if indel := hgvs.repeat_as_indel(change, growth):
            on[indel] = f"{on[indel]},{accessions}" if indel in on else accessions
