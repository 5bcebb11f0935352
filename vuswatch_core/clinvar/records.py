"""What every ClinVar format is read into. Fields are in the order of the store's columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from vuswatch_core.clinvar.vocabulary import Kind, Label, review, term

LARGE_BASES = 500_000
"""A variant that is longer than this, and spans several genes, belongs only to the list of the gene in its name."""

_EXTENT = re.compile(r"(\d{4,})\D+(?:\d+\D+\d+\D+)?(\d{4,})")
_STRUCTURAL = re.compile(r"copy number|deletion|duplication|inversion|translocation|complex", re.I)
_NAMED_GENE = re.compile(r"\(([^()_]+)\):")


class Variant(NamedTuple):
    variation_id: int
    name: str | None = None
    variant_type: str | None = None
    gene: str | None = None
    """The gene to display."""
    genes: Sequence[str] = ()
    """The genes whose lists it belongs to."""
    consequence: str | None = None
    haploinsufficiency: str | None = None
    """ClinGen's rating of `gene`."""
    rsid: str | None = None
    grch38: str | None = None
    """`17-43045712-T-C`, or `17:43044295-43125483` where ClinVar gives no alleles."""
    grch37: str | None = None
    replaces: Sequence[int] = ()
    """VariationIDs that were merged into this one."""
    spanned_genes: Sequence[str] | None = None
    """Of a large variant only: all the genes that it touches."""
    allele_id: int | None = None
    clingen_id: str | None = None
    """Its id in ClinGen's Allele Registry, such as `CA114360`."""
    names: str = ""
    """Its other names. `name_index` describes this and the keys."""
    name_keys: Sequence[int] = ()


class Submission(NamedTuple):
    scv: str
    version: int
    variation_id: int
    submitter: str
    org_id: int | None
    kind: Kind
    classification: str
    """As submitted."""
    term: str
    label: Label | None
    review_status: str
    stars: int
    last_evaluated: date | None
    summary: str | None
    conditions: Sequence[str]
    inheritance: str | None
    pmids: Sequence[str]
    submitted_gene: str | None
    replaces: Sequence[str]
    """SCVs that were merged into this one."""
    observations: Mapping[str, Any] | None = None
    """What the XML holds outside the prose, if anything. A count of zero is left out.

    The lab's own individuals: `affected`, `unaffected` and `unknown`; of those, `homozygous`, `compound` and `de_novo`;
    and `segregating_families`. `assays` each have an `effect`, `consequence`, `method`, `result` and `pmids`.
    """


class Record(NamedTuple):
    """One XML record or table row."""

    variation_id: int
    variant: Variant | None
    submissions: Sequence[Submission]


@lru_cache(maxsize=4096)
def classify(kind: Kind, classification: str, review_status: str) -> tuple[str, Label | None, str, int]:
    """A submission's term, label, review status and stars. Oncogenicity shares germline's terms, but has no label."""
    name, label, _ = term(classification)
    status, stars, _ = review(review_status)
    return name, label if kind is Kind.GERMLINE else None, status, stars


def name_genes(name: str, listed: Iterable[str]) -> tuple[str | None, list[str]]:
    """The gene to display, and all the genes. We show the one in the name: the first is often an antisense one."""
    if named := _NAMED_GENE.search(name):
        return named[1], sorted({named[1], *listed})
    genes = sorted(set(listed))
    return genes[0] if genes else None, genes


def is_large(name: str, variant_type: str, place: str | None) -> bool:
    """Without a place, the size is taken from the name. A structural variant of unknown size counts as large."""
    if place and ":" not in place:
        return len(place) > LARGE_BASES
    if place:
        start, _, stop = place.partition(":")[2].partition("-")
        return start.isdecimal() and stop.isdecimal() and int(stop) - int(start) >= LARGE_BASES
    if extent := _EXTENT.search(name.rpartition(":")[2][:100]):
        return int(extent[2]) - int(extent[1]) >= LARGE_BASES
    return bool(_STRUCTURAL.search(variant_type))
