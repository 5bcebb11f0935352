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
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from vuswatch_core.clinvar import genome, hgvs
from vuswatch_core.clinvar.genome import Allele

Keys = tuple[int, int]

PREFERRED = re.compile(r"(?P<accession>[\w.-]+)(?:\([^()]+\))?:(?P<change>[cgmnpr]\.\S+)(?: \((?P<protein>p\.\S+)\))?")
"""The form of the name that ClinVar shows for nearly every variant."""

_FIRST_NUMBER = re.compile(r"[.;](?<!\d\.)[^\d|]*+(\d+)")
"""Of each change. Its last four digits are its `position_key`."""
_HALF, _FIRST_HALVES, _SECOND_HALVES = 10_000, 10_000, 20_000
_SHORT_PROTEIN = re.compile(r"(\D+)(\d+)")
_NOT_COMPARED = re.compile(r"[\s,:]+")
_INDEL_BUCKET = 32
_MOST_BUCKETS = 20
_LONGEST_SUBMITTED = 200


class ListedNames(NamedTuple):
    """The names that a record gives beside the one that ClinVar shows."""

    spdis: Sequence[str] = ()
    expressions: Sequence[str] = ()
    """ClinVar's own HGVS names."""
    legacy: Sequence[str] = ()
    short_proteins: Sequence[str] = ()
    """Such as `R34W`."""
    submitted: Sequence[str] = ()
    """HGVS names as submitters gave them."""


@lru_cache(maxsize=1 << 16)
def anchor_key(anchor: str) -> int:
    """Of a gene, or of an accession without regard to its version."""
    return -1 - crc32(anchor.partition(".")[0].upper().encode()) % 32_000


def position_key(position: int) -> int:
    return position % 10_000


def token_keys(token: str) -> Keys:
    """Of what needs no gene, such as an rsID."""
    hashed = crc32(token.encode())
    return _FIRST_HALVES + hashed % _HALF, _SECOND_HALVES + hashed // _HALF % _HALF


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
    name: str,
    *,
    gene: str | None,
    hgnc_ids: dict[str, str],
    listed: ListedNames,
    identifiers: Iterable[str],
    grch38: str | None,
    grch37: str | None,
) -> tuple[str, list[int]]:
    """A variant's names as they are stored, and its keys. `hgnc_ids` has each of its genes, with its id or "".

    This runs for every record of a release, so it parses no name and makes few calls.
    """
    hashes = [crc32(identifier.encode()) for identifier in identifiers]
    spelled_out = []
    for place in (grch38, grch37):
        if place and place[-4:-3] == place[-2:-1] == "-":
            hashes.append(crc32(place[:-4].encode()))
            spelled_out.append(f"g.{place[place.find('-') + 1 : -4]}{place[-3]}>{place[-1]}")
    on, anchors, legacy = _grouped(listed.expressions, spelled_out)
    anchors += [*hgnc_ids, *filter(None, hgnc_ids.values())]
    legacy += listed.legacy
    if preferred := PREFERRED.match(name):
        anchors.append(preferred[1])
    changes = "|".join([name, *on])
    if "]" in changes:
        _add_repeats_as_indels(on, preferred, alleles(grch38, grch37, ()))
        changes = "|".join([name, *on])
    keys = {*map(anchor_key, anchors), *[int(number[-4:]) for number in _FIRST_NUMBER.findall(changes)]}
    for hashed in hashes:
        keys.add(_FIRST_HALVES + hashed % _HALF)
        keys.add(_SECOND_HALVES + hashed // _HALF % _HALF)
    if listed.spdis or len(spelled_out) < bool(grch38) + bool(grch37):
        for allele in alleles(grch38, grch37, listed.spdis):
            keys.update(_keys_of_alignments(allele))
    legacy += [short for short in listed.short_proteins if _residue(short) not in changes]
    for text in legacy if preferred else (name, *legacy):
        keys.update([*token_keys(comparable(text, gene)), position_key(hgvs.first_number(comparable(text, gene)))])
    for expression in listed.submitted:
        if expression not in listed.expressions and _is_unlisted(expression, on, spelled_out, legacy):
            legacy.append(expression)
            accession, _, change = expression.partition(":")
            keys.update([anchor_key(accession), position_key(hgvs.first_number(change))])
    items = [f"{accessions}:{change}" for change, accessions in on.items()]
    items += [f"{hgnc_id}={symbol}" for symbol, hgnc_id in hgnc_ids.items() if hgnc_id]
    if listed.spdis or legacy:
        items += [f"@{spdi}" for spdi in listed.spdis] + [f"={text.replace('|', ' ')}" for text in legacy]
    return "|".join(items), sorted(keys)


def _grouped(expressions: Sequence[str], spelled_out: list[str]) -> tuple[dict[str, str], list[str], list[str]]:
    """The accessions of each change; all those accessions; and the names that have none."""
    on: dict[str, str] = {}
    accessions, odd = [], []
    for expression in filter(None, expressions):
        accession, _, change = expression.partition(":")
        if change in spelled_out and accession in genome.CONTIGS:
            continue  # the stored place says it already, and such names would take a fifth of the room
        if change in on:
            on[change] += "," + accession
        elif change[1:2] == "." and "|" not in change:
            on[change] = accession
        else:
            odd.append(expression)
            continue
        accessions.append(accession)
    return on, accessions, odd


def _is_unlisted(submitted: str, on: dict[str, str], spelled_out: list[str], legacy: list[str]) -> bool:
    accession, _, change = submitted.partition(":")
    known = change in spelled_out or accession.partition(".")[0] in on.get(change, "") or submitted in legacy
    return not known and change[1:2] == "." and len(change) < _LONGEST_SUBMITTED


@lru_cache(maxsize=1 << 16)
def _residue(short: str) -> str:
    """`p.Arg34` of `R34W` or `ARG34TRP`. Such a name adds nothing, unless no listed protein change has its residue."""
    found = _SHORT_PROTEIN.match(short)
    return f"p.{hgvs.THREE_LETTERS.get(found[1]) or found[1].title()}{found[2]}" if found else short


def _keys_of_alignments(allele: Allele) -> list[int]:
    """Of each neighbourhood in which the allele can begin."""
    if not allele.is_indel:
        return list(allele_keys(allele))
    last = allele.start + min(allele.length, len(allele.inserted or ""), _MOST_BUCKETS * _INDEL_BUCKET)
    buckets = range(allele.start // _INDEL_BUCKET, last // _INDEL_BUCKET + 1)
    return [key for bucket in buckets for key in token_keys(f"{allele.chromosome}~{bucket}")]


def _add_repeats_as_indels(on: dict[str, str], preferred: re.Match[str] | None, places: list[Allele]) -> None:
    growth = len(places[0].inserted or "") - places[0].length if places else 0
    named = [(preferred["change"], preferred["accession"])] if preferred and preferred["change"] not in on else []
    for change, accessions in [*on.items(), *named]:
        if indel := hgvs.repeat_as_indel(change, growth):
            on[indel] = f"{on[indel]},{accessions}" if indel in on else accessions
