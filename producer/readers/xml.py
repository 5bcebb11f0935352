"""Reads VCV and RCV records, in the schemas from before and since 2024."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import chain
from typing import TypeAlias

from pugixml.pugi import ENCODING_UTF8, PARSE_DEFAULT, PARSE_FRAGMENT, XMLDocument, XMLNode, XPathNode, XPathQuery

from producer.readers import fields
from producer.readers.cutter import cut_bare_records, cut_records, read_root
from producer.readers.source import Contents, MalformedError, ReleaseFormat
from vuswatch_core.clinvar.records import Record, Submission, Variant, classify, name_genes
from vuswatch_core.clinvar.vocabulary import Kind

Node: TypeAlias = XMLNode | XPathNode

# XML can't hold this character. A call into the parser costs more than a query, so one call fetches many fields.
_SEPARATOR = "\uffff"
_TEXT = XPathQuery("string(.)").evaluate_string
_KINDS = {
    "GermlineClassification": Kind.GERMLINE,
    "Description": Kind.GERMLINE,
    "SomaticClinicalImpact": Kind.SOMATIC,
    "OncogenicityClassification": Kind.ONCOGENICITY,
}


class _Fields:
    """The text of the first match of each path."""

    def __init__(self, *paths: str) -> None:
        query = XPathQuery("concat(" + f", '{_SEPARATOR}', ".join(paths) + ")")
        self._evaluate: Callable[[Node], str] = query.evaluate_string

    def __call__(self, node: Node) -> list[str]:
        return self._evaluate(node).split(_SEPARATOR)


class _Texts:
    """The text of every match of a path. Most have one or none, which its `probes` can fetch among other fields."""

    def __init__(self, path: str) -> None:
        self._select = XPathQuery(path).evaluate_node_set
        self.probes = f"count({path})", path
        self._first = _Fields(*self.probes)

    def __call__(self, node: Node) -> list[str]:
        return self.probed(node, *self._first(node))

    def probed(self, node: Node, count: str, first: str) -> list[str]:
        if count == "1":
            return [first]
        if count == "0":
            return []
        found = self._select(node)
        found.sort()
        return [_TEXT(found[index]) for index in range(len(found))]


def _nodes(query: XPathQuery, node: Node) -> list[XPathNode]:
    found = query.evaluate_node_set(node)
    return [found[0]] if (count := len(found)) == 1 else [found[index] for index in range(count)]


@dataclass(frozen=True)
class _Layout:
    """Where a format keeps things. Paths start at the record, at its `variant` or at one of its `assertions`."""

    format: ReleaseFormat
    element: str
    identity: _Fields
    variant: XPathQuery
    details: _Fields
    genes: _Texts
    rated_genes: XPathQuery
    rating: _Fields
    named_consequences: _Texts
    consequences: _Texts
    assertions: XPathQuery
    conditions: XPathQuery
    condition: _Fields


def _places(location: str) -> list[str]:
    """Where a variant is on X and Y, the first is taken."""
    names = ("Chr", "positionVCF", "referenceAlleleVCF", "alternateAlleleVCF")
    ends = ("@start|@innerStart|@outerStart", "@stop|@innerStop|@outerStop")
    paths = []
    for assembly in ("GRCh38", "GRCh37"):
        place = f"{location}[@Assembly='{assembly}'][1]"
        paths += [f"{place}/@{name}" for name in names]
        paths += ["|".join(f"{place}/{name}" for name in end.split("|")) for end in ends]
    return paths


_CURRENT = "[not(RecordStatus) or RecordStatus='current']"
_PREFERRED = "ElementValue[@Type='Preferred']"
_RCV_CONSEQUENCE = "Measure/AttributeSet[Attribute/@Type='MolecularConsequence']"
_VCV = _Layout(
    format="vcv",
    element="VariationArchive",
    identity=_Fields("@VariationID", "@VariationName", "@VariationType", "count(ReplacedList)"),
    variant=XPathQuery("*/SimpleAllele|*/Haplotype|*/Genotype"),
    details=_Fields("XRefList/XRef[@DB='dbSNP']/@ID", *_places("Location/SequenceLocation")),
    genes=_Texts("(.|SimpleAllele|Haplotype/SimpleAllele)/GeneList/Gene/@Symbol"),
    rated_genes=XPathQuery("(.|SimpleAllele|Haplotype/SimpleAllele)/GeneList/Gene[Haploinsufficiency]"),
    rating=_Fields("@Symbol", "Haploinsufficiency"),
    named_consequences=_Texts(
        "HGVSlist/HGVS[NucleotideExpression/@sequenceAccession = substring-before(../../Name, '.')]"
        "/MolecularConsequence/@Type"
    ),
    consequences=_Texts("HGVSlist/HGVS/MolecularConsequence/@Type"),
    assertions=XPathQuery(f"self::*{_CURRENT}/*/ClinicalAssertionList/ClinicalAssertion{_CURRENT}"),
    conditions=XPathQuery("*/TraitMappingList/TraitMapping"),
    condition=_Fields("@ClinicalAssertionID", "MedGen/@Name"),
)
_RCV_SET = "(ReferenceClinVarAssertion/MeasureSet|ReferenceClinVarAssertion/GenotypeSet)"
_RCV = _Layout(
    format="rcv",
    element="ClinVarSet",
    identity=_Fields(
        f"{_RCV_SET}/@ID",
        f"{_RCV_SET}/Name/{_PREFERRED}|{_RCV_SET}[not(Name/{_PREFERRED})]/Measure/Name/{_PREFERRED}",
        f"{_RCV_SET}[@Type!='Variant']/@Type|{_RCV_SET}/Measure/@Type",
        "count(ReplacedList)",
    ),
    variant=XPathQuery(_RCV_SET),
    details=_Fields("Measure[last()=1]/XRef[@DB='dbSNP']/@ID", *_places("Measure[last()=1]/SequenceLocation")),
    genes=_Texts(f"(.|MeasureSet)/Measure/MeasureRelationship/Symbol/{_PREFERRED}"),
    rated_genes=XPathQuery("Measure/MeasureRelationship[AttributeSet/Attribute/@Type='Haploinsufficiency']"),
    rating=_Fields(f"Symbol/{_PREFERRED}", "AttributeSet/Attribute[@Type='Haploinsufficiency']"),
    named_consequences=_Texts(
        f"{_RCV_CONSEQUENCE}[substring-before(XRef[@DB='RefSeq']/@ID, '.')"
        f" = substring-before(../Name/{_PREFERRED}, '.')]/Attribute"
    ),
    consequences=_Texts(f"{_RCV_CONSEQUENCE}/Attribute"),
    assertions=XPathQuery(f"self::*{_CURRENT}/ClinVarAssertion{_CURRENT}"),
    conditions=XPathQuery("ReferenceClinVarAssertion/TraitSet/Trait"),
    condition=_Fields("''", f"Name/{_PREFERRED}"),
)
_BY_RECORD = {layout.element: layout for layout in (_VCV, _RCV)}
_BY_RELEASE_ROOT = {"ClinVarVariationRelease": _VCV, "ReleaseSet": _RCV}
_EUTILS_ROOT = "ClinVarResult-Set"
_RECORD_TAG = re.compile(rb"<!--.*?-->|<(VariationArchive|ClinVarSet)\b", re.S)

# An assertion has nearly the same shape in all four schemas.
_CALL = "(Classification|Interpretation|ClinicalSignificance)"
_CLASS = (
    "(Classification/GermlineClassification|Classification/SomaticClinicalImpact|Classification/NoClassification"
    "|Classification/OncogenicityClassification|Interpretation/Description|ClinicalSignificance/Description)"
)
_COMMENTS = _Texts(f"{_CALL}/Comment[not(@Type) or @Type='public']")
# Not the citations of the lab's assertion method, or of the condition.
_PMIDS = _Texts(
    f"(.|{_CALL}|ObservedInList/ObservedIn|ObservedInList/ObservedIn/ObservedData|ObservedIn|ObservedIn/ObservedData)"
    "/Citation/ID[@Source='PubMed']"
)
_ASSERTION = _Fields(
    "@ID",
    "ClinVarAccession/@Accession|ClinVarAccession/@Acc",
    "ClinVarAccession/@Version",
    "ClinVarAccession/@SubmitterName|ClinVarSubmissionID/@submitter",
    "ClinVarAccession/@OrgID",
    f"name({_CLASS})",
    f"normalize-space({_CLASS})",
    f"ReviewStatus|{_CALL}/ReviewStatus",
    f"{_CALL}/@DateLastEvaluated",
    "AttributeSet/Attribute[@Type='ModeOfInheritance']",
    "count(ReplacedList|Replaces)",
    *_COMMENTS.probes,
    *_PMIDS.probes,
)
_SUBMITTED_CONDITIONS = _Texts(f"TraitSet/Trait/Name/{_PREFERRED}")
_REPLACED = _Texts("ReplacedList/Replaced/@Accession|Replaces")
_ACCESSION = re.compile(r"([A-Z]{3})[0-9]+")


def _replaced(node: Node, prefix: str) -> list[str]:
    """The accessions of one kind that were merged into this record or assertion, without their versions."""
    return sorted({found[0] for found in _ACCESSION.finditer(" ".join(_REPLACED(node))) if found[1] == prefix})


def _submission(node: Node, variation_id: int, conditions: dict[str, list[str]]) -> Submission:
    key, scv, version, submitter, org, element, called, status, day, inheritance, merged, *probed = _ASSERTION(node)
    comment_count, first_comment, pmid_count, first_pmid = probed
    comments = _COMMENTS.probed(node, comment_count, first_comment)
    pmids = _PMIDS.probed(node, pmid_count, first_pmid)
    kind = _KINDS.get(element, Kind.NONE)
    term, label, review_status, stars = classify(kind, called, status)
    return Submission(
        scv=fields.scv(scv),
        version=fields.number(version or "0", "version"),
        variation_id=variation_id,
        submitter=submitter,
        org_id=fields.number(org, "OrgID") if org else None,
        kind=kind,
        classification=called,
        term=term,
        label=label,
        review_status=review_status,
        stars=stars,
        last_evaluated=date.fromisoformat(day[:10]) if day else None,
        summary=fields.summary(comments, "\n") if comments else None,
        conditions=fields.distinct(conditions.get(key) or conditions.get("") or _SUBMITTED_CONDITIONS(node)),
        inheritance=inheritance or None,
        pmids=fields.distinct([pmid for pmid in map(str.strip, pmids) if pmid.isdecimal()]) if pmids else [],
        submitted_gene=None,
        replaces=_replaced(node, "SCV") if merged != "0" else (),
    )


def _variant(layout: _Layout, record: XMLNode) -> Variant:
    identifier, name, variant_type, merged = layout.identity(record)
    node = layout.variant.evaluate_node(record)
    rs, *place = layout.details(node)
    gene, genes = name_genes(name, map(str.strip, layout.genes(node)))
    ratings = map(layout.rating, _nodes(layout.rated_genes, node))
    return Variant(
        variation_id=fields.number(identifier, "VariationID"),
        name=name or None,
        variant_type=variant_type or None,
        gene=gene,
        genes=genes,
        consequence=fields.most_severe(layout.named_consequences(node) or layout.consequences(node)),
        haploinsufficiency=next((rating for symbol, rating in ratings if symbol == gene), None),
        rsid=f"rs{rs}" if rs else None,
        grch38=fields.place(*place[:6]),
        grch37=fields.place(*place[6:]),
        replaces=[fields.number(vcv[3:], "VCV") for vcv in _replaced(record, "VCV")] if merged != "0" else [],
    )


def _parse(element: str, raw: bytes) -> Record:
    layout = _BY_RECORD[element]
    document = XMLDocument()
    if not (result := document.load_buffer(raw, len(raw), PARSE_DEFAULT | PARSE_FRAGMENT, ENCODING_UTF8)):
        raise MalformedError(f"it is not well-formed XML ({result.description()})")
    record = document.first_child()
    if record.name() != layout.element or record.next_sibling():
        raise MalformedError(f"it is not one {layout.element} element")
    variant = _variant(layout, record)
    conditions: dict[str, list[str]] = {}
    for key, name in map(layout.condition, _nodes(layout.conditions, record)):
        if name:
            conditions.setdefault(key, []).append(name)
    submissions = [_submission(node, variant.variation_id, conditions) for node in _nodes(layout.assertions, record)]
    return Record(variant.variation_id, variant, submissions)


def _release_date(attributes: dict[str, str]) -> date | None:
    try:
        return date.fromisoformat(attributes.get("ReleaseDate", attributes.get("Dated", ""))[:10])
    except ValueError:
        return None


def _layout(root: str, head: bytes) -> _Layout:
    if root == _EUTILS_ROOT:  # it holds either kind of record
        return next((_BY_RECORD[tag[1].decode()] for tag in _RECORD_TAG.finditer(head) if tag[1]), _VCV)
    if layout := _BY_RELEASE_ROOT.get(root) or _BY_RECORD.get(root):
        return layout
    raise MalformedError(f"it is not a ClinVar release: its root element is <{root}>")


def open_xml(head: bytes, chunks: Iterator[bytes]) -> Contents:
    root = read_root(head)
    layout = _layout(root.name, head)
    if root.name == layout.element:
        batches = cut_bare_records(chain([head[root.start :]], chunks), root)
    else:
        batches = cut_records(chain([head[len(root.opening) :]], chunks), root, layout.element)
    return Contents(
        format=layout.format,
        batches=batches,
        parse=partial(_parse, layout.element),
        release_date=_release_date(root.attributes),
        excerpt=root.name not in _BY_RELEASE_ROOT,
    )
