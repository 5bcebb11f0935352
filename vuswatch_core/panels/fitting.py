"""Compares one part of a name with one variant's listed names. Nothing here reads the store."""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from vuswatch_core.clinvar import genes, genome, hgvs, name_index
from vuswatch_core.clinvar.genome import Allele
from vuswatch_core.clinvar.names import Change, Identifier, Name, Part, parse
from vuswatch_core.store.sql import Row

_SUBSTITUTION = re.compile(r"[cgmn]\.([-+*\d]+)([ACGT])>[ACGT]|p\.([A-Z][a-z]{2})\d+[A-Z][a-z]{2}")
_TRANSCRIPT = re.compile(r"[NX][MR]_|ENST|LRG_\d+t")


class Closeness(IntEnum):
    """Of the variants that fit a name, only the closest count."""

    EXACT = 0
    OTHER_VERSION = 1
    """Or a gene's second MANE transcript."""
    OTHER_NUMBERING = 2
    """A legacy name, or a protein change on another isoform."""
    OTHER_TRANSCRIPT = 3
    """A gene and a c. change that fit only a minor transcript. In a well-tested gene that often happens by chance."""


class Fit(NamedTuple):
    closeness: Closeness
    note: str | None = None


_EXACT = Fit(Closeness.EXACT)


def unversioned(accession: str) -> str:
    return accession.partition(".")[0]


def in_refseq(change: Change) -> Change:
    """ClinVar lists no Ensembl names, but each MANE transcript has a twin in RefSeq with the same numbering."""
    twin = genes.mane(change.accession) if change.accession and change.accession.startswith("ENS") else None
    return change._replace(accession=unversioned(twin.detail)) if twin else change


class KnownVariant:
    """A stored variant. Its names are taken apart only as far as a comparison needs."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.variation_id: int = row["variation_id"]
        self.name: str = row["name"] or ""
        self.genes = {symbol.upper() for symbol in (*row["genes"], *(row["spanned_genes"] or ()))}
        self._items: list[str] = (row["names"] or "").split("|")
        preferred = name_index.PREFERRED.match(self.name)
        self._transcript = preferred["accession"] if preferred else ""
        self._preferred = [_standard(change) for change in preferred.groups()[1:] if change] if preferred else []

    @cached_property
    def alleles(self) -> list[Allele]:
        spdis = [item[1:] for item in self._items if item.startswith("@")]
        return name_index.alleles(self.row["grch38"], self.row["grch37"], spdis)

    @cached_property
    def legacy_names(self) -> list[str]:
        return name_index.legacy_names(self.row["names"])

    def changes(self, holding: str = "") -> Iterator[tuple[str, list[str]]]:
        """Each listed change that holds this text, in its standard spelling, with the accessions that it is on."""
        if self._preferred:
            yield self._preferred[0], [self._transcript]
        for item in self._items:
            if item and holding in item and not item.startswith(("@", "=", "HGNC:")):
                accessions, _, change = item.partition(":")
                yield _standard(change), accessions.split(",")

    def fit(self, part: Part, symbols: Collection[str]) -> Fit | None:
        """`symbols` are those, in upper case, that the name's gene can have in ClinVar."""
        if isinstance(part, Identifier):
            own = (f"VCV{self.variation_id}", self.row["rsid"], self.row["clingen_id"])
            return _EXACT if str(part) in (*own, f"AlleleID:{self.row['allele_id']}") else None
        if isinstance(part, Allele):
            return self._fit_allele(part)
        if not part.accession:
            return self._fit_in_gene(part, symbols) if not symbols or not self.genes.isdisjoint(symbols) else None
        allele = genome.from_hgvs(part.accession, part.text)
        return (allele and self._fit_allele(allele)) or self._fit_on_accession(in_refseq(part))

    def has_legacy_name(self, name: Name, symbols: Collection[str]) -> bool:
        if name_index.comparable(name.text, None) == name_index.comparable(self.name, None):
            return True
        listed = [name_index.comparable(text, self.row["gene"]) for text in (self.name, *self.legacy_names)]
        return not self.genes.isdisjoint(symbols) and name_index.comparable(name.text, name.gene) in listed

    def rules_out(self, part: Part) -> bool:
        """Whether a part that doesn't fit can't be this variant. Only substitutions have a single right spelling."""
        if isinstance(part, Allele):
            on_its_build = any(known.build == part.build for known in self.alleles)
            return on_its_build and not part.is_indel
        if isinstance(part, Identifier) or not _SUBSTITUTION.fullmatch(part.text):
            return False
        if part.is_protein:
            return len(self._preferred) > 1 and bool(_SUBSTITUTION.fullmatch(self._preferred[1]))
        if allele := genome.from_hgvs(part.accession or "", part.text):
            return self.rules_out(allele)
        return any(change[0] == part.text[0] and part.accession in (None, *on) for change, on in self.changes())

    def shows_another_base(self, change: Change, symbols: Collection[str]) -> bool:
        """Whether this variant shows that the gene's main transcript doesn't have the base that the change replaces."""
        typed, own = (_SUBSTITUTION.fullmatch(text) for text in (change.text, "".join(self._preferred[:1])))
        return bool(typed and own and self._is_named_in(symbols) and typed[1] == own[1] and typed[2] != own[2])

    def _is_named_in(self, symbols: Collection[str]) -> bool:
        return not symbols or (self.row["gene"] or "").upper() in symbols

    def _fit_allele(self, allele: Allele) -> Fit | None:
        builds = {known.build for known in self.alleles if allele.gives(known)}
        if len(builds) == 1 and not allele.build and allele.chromosome != "MT":
            return Fit(Closeness.EXACT, f"the position was read on {builds.pop()}")
        return _EXACT if builds else None

    def _accessions(self, change: Change) -> list[str]:
        listed = self.changes(str(hgvs.first_number(change.text) or ""))
        return [accession for text, accessions in listed if text == change.text for accession in accessions]

    def _fit_on_accession(self, change: Change) -> Fit | None:
        typed = change.accession or ""
        accessions = self._accessions(change)
        if change.is_protein and _TRANSCRIPT.match(typed):
            if unversioned(typed) != unversioned(self._transcript):
                on_it = any(unversioned(typed) in map(unversioned, listed) for _, listed in self.changes())
                note = f"ClinVar lists that protein change on {accessions[0]}" if on_it and accessions else None
                return Fit(Closeness.OTHER_NUMBERING, note) if note else None
            accessions = [self._transcript] if change.text in self._preferred else []
        versions = [accession for accession in accessions if unversioned(accession) == unversioned(typed)]
        if typed in versions or (versions and typed == unversioned(typed)):
            return _EXACT
        # Another version of a genomic sequence has other coordinates.
        if versions and not change.text.startswith("g."):
            return Fit(Closeness.OTHER_VERSION, f"matched on {max(versions)}, another version of {typed}")
        if any(old.text == change.text and _same_sequence(old.accession, change) for old in self._legacy_changes):
            return Fit(Closeness.OTHER_NUMBERING, f"matched by a name that a submitter gave to {self.name}")
        return None

    def _fit_in_gene(self, change: Change, symbols: Collection[str]) -> Fit | None:
        if change.text in self._preferred and self._is_named_in(symbols):
            return _EXACT
        mane = {accession: genes.mane(accession) for accession in self._accessions(change)}
        for accession, found in mane.items():
            if found and found.symbol.upper() in symbols:
                return Fit(Closeness.OTHER_VERSION, f"matched on {accession}")
        if change in self._legacy_changes:
            return Fit(Closeness.OTHER_NUMBERING, f"matched by a legacy name of {self.name}")
        # A MANE transcript that is left is a neighbouring gene's.
        if others := [accession for accession, found in mane.items() if not (found and symbols)]:
            closeness = Closeness.OTHER_NUMBERING if change.is_protein else Closeness.OTHER_TRANSCRIPT
            return Fit(closeness, f"matched on {others[0]}, which is not the sequence that ClinVar names it by")
        return None

    @cached_property
    def _legacy_changes(self) -> list[Change]:
        gene = self.row["gene"] or "GENE"
        changes = []
        for text in self.legacy_names if self._preferred else (self.name, *self.legacy_names):
            # As in `p.R99H:CGT>CAT`, which gives the codons too.
            name = parse(f"{gene} {re.sub(r':[ACGT]+>[ACGT]+$', '', text)}")
            changes += [part for part in name.parts if isinstance(part, Change)]
        return changes


def _same_sequence(accession: str | None, change: Change) -> bool:
    if change.text.startswith("g."):
        return accession == change.accession
    return unversioned(accession or "") == unversioned(change.accession or "")


def _standard(change: str) -> str:
    if change[-2:-1] == ">" and _SUBSTITUTION.fullmatch(change):
        return change
    return hgvs.standard(change) or change
