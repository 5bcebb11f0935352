"""Reads what a submission reports outside its prose: the individuals that the lab has seen, and its assays."""

from collections import Counter
from typing import Any

from pugixml.pugi import XPathQuery

from vuswatch_producer.readers.xpath import Fields, Node, Texts, nodes

OBSERVED_IN = "(ObservedInList/ObservedIn|ObservedIn)"
_COUNT = "ObservedData/Attribute[@Type='VariantAlleles' or @Type='SubjectsWithVariant']/@integerValue"
# Nearly every submission has one of these with "unknown" and no count, which says nothing.
INFORMATIVE = f"{OBSERVED_IN}[Sample/AffectedStatus[.='yes' or .='no'] or FunctionalData or {_COUNT}]"

_INFORMATIVE = XPathQuery(INFORMATIVE)
_OBSERVATION = Fields(
    "count(FunctionalData)",
    "Sample/AffectedStatus",
    "Sample/Origin",
    "Sample/Species",
    "Method/MethodType",
    _COUNT,
    "ObservedData/Attribute[@Type='Homozygote']/@integerValue",
    "ObservedData/Attribute[@Type='CompoundHeterozygote']/@integerValue",
    "Sample/FamilyData/@NumFamiliesWithSegregationObserved",
)
_ASSAY = Fields(
    "normalize-space(FunctionalData/FunctionalEffect)",
    "normalize-space(FunctionalData/FunctionalConsequence)",
    "normalize-space(Method/AssayType)",
    "normalize-space(FunctionalData/Result)",
)
_ASSAY_PMIDS = Texts("(.|Method)/Citation/ID[@Source='PubMed']")
_NOT_THE_LABS_PATIENTS = frozenset({"literature only", "curation", "in vitro", "in vivo", "reference population"})
_STATUSES = {"yes": "affected", "no": "unaffected"}


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _assay(node: Node) -> dict[str, Any]:
    effect, consequence, method, result = _ASSAY(node)
    pmids = sorted({pmid for pmid in map(str.strip, _ASSAY_PMIDS(node)) if pmid.isdecimal()})
    return {"effect": effect, "consequence": consequence, "method": method, "result": result, "pmids": pmids}


def read_observations(assertion: Node) -> dict[str, Any] | None:
    """As `Submission.observations` describes. An observation with a status and no count is one individual."""
    counts: Counter[str] = Counter()
    assays = []
    for node in nodes(_INFORMATIVE, assertion):
        functional, status, origin, species, method, people, homozygous, compound, families = _OBSERVATION(node)
        if functional != "0":
            assays.append(_assay(node))
        elif origin != "somatic" and species in ("human", "Homo sapiens", "") and method not in _NOT_THE_LABS_PATIENTS:
            seen = _number(people) if people else max(_number(homozygous) + _number(compound), 1)
            counts[_STATUSES.get(status, "unknown")] += seen
            counts["homozygous"] += _number(homozygous)
            counts["compound"] += _number(compound)
            counts["segregating_families"] += _number(families)
            counts["de_novo"] += seen if (origin, status) == ("de novo", "yes") else 0
    return {**+counts, **({"assays": assays} if assays else {})} or None
