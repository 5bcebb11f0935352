"""What every ClinVar format is read into. Fields are in the order of the store's columns."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from vuswatch_core.clinvar.vocabulary import Kind, Label, review, term

MAX_PANEL_GENES = 5
"""A variant in more genes than this, typically a large CNV, belongs to no gene's list."""

_NAMED_GENE = re.compile(r"\(([^()_]+)\):")


class Variant(NamedTuple):
    variation_id: int
    name: str | None = None
    variant_type: str | None = None
    gene: str | None = None
    """The gene to display."""
    genes: Sequence[str] = ()
    consequence: str | None = None
    haploinsufficiency: str | None = None
    """ClinGen's rating of `gene`."""
    rsid: str | None = None
    grch38: str | None = None
    """`17-43045712-T-C`, or `17:43044295-43125483` where ClinVar gives no alleles."""
    grch37: str | None = None
    replaces: Sequence[int] = ()
    """VariationIDs that were merged into this one."""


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
    """A variant's `gene` and `genes`. We show the one in its name: the first listed is often an antisense one."""
    if named := _NAMED_GENE.search(name):
        return named[1], sorted({named[1], *listed})
    genes = sorted(set(listed))
    return genes[0] if 0 < len(genes) <= MAX_PANEL_GENES else None, genes
