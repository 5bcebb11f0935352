"""Reads VCV and RCV records, in the schemas from before and since 2024."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import chain

from pugixml.pugi import ENCODING_UTF8, PARSE_DEFAULT, PARSE_FRAGMENT, XMLDocument, XMLNode, XPathQuery

from vuswatch_core.clinvar.name_index import ListedNames
from vuswatch_core.clinvar.records import Record, Submission, Variant, classify
from vuswatch_core.clinvar.vocabulary import Kind
from vuswatch_producer.readers import fields
from vuswatch_producer.readers.cutter import cut_bare_records, cut_records, read_root
from vuswatch_producer.readers.observations import INFORMATIVE, OBSERVED_IN, read_observations
from vuswatch_producer.readers.source import Contents, MalformedError, ReleaseFormat
from vuswatch_producer.readers.xpath import Fields, Lists, Node, Texts, nodes

_KINDS = {
    "GermlineClassification": Kind.GERMLINE,
    "Description": Kind.GERMLINE,
    "SomaticClinicalImpact": Kind.SOMATIC,
    "OncogenicityClassification": Kind.ONCOGENICITY,
}


@dataclass(frozen=True)
class _Layout:
    """Where a format keeps things. Paths start at the record, at its `variant` or at one of its `assertions`."""

    format: ReleaseFormat
    element: str
    identity: Fields
    variant: XPathQuery
    details: Fields
    genes: XPathQuery
    gene: Fields
    names: Lists
    """ClinVar's HGVS names, legacy names, short protein changes and submitters' names."""
    on_y: Fields
    named_consequences: Texts
    consequences: Texts
    assertions: XPathQuery
    conditions: XPathQuery
    condition: Fields


def _places(location: str) -> list[str]:
    """Six fields for each build, from its first location."""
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
    identity=Fields("@VariationID", "@VariationName", "@VariationType", "count(ReplacedList)"),
    variant=XPathQuery("*/SimpleAllele|*/Haplotype|*/Genotype"),
    details=Fields(
        "XRefList/XRef[@DB='dbSNP']/@ID",
        "@AlleleID",
        "XRefList/XRef[@DB='ClinGen'][starts-with(@ID, 'CA')]/@ID",
        "CanonicalSPDI",
        *_places("Location/SequenceLocation"),
    ),
    genes=XPathQuery("(.|SimpleAllele|Haplotype/SimpleAllele)/GeneList/Gene"),
    gene=Fields("normalize-space(@Symbol)", "@HGNC_ID", "Haploinsufficiency"),
    names=Lists(
        "HGVSlist/HGVS/*/Expression",
        "OtherNameList/Name",
        "ProteinChange",
        # A haplotype's submission can name each of its alleles, and those are not names of the haplotype.
        "self::SimpleAllele/../ClinicalAssertionList/*/SimpleAllele/AttributeSet/Attribute[@Type='HGVS']",
    ),
    on_y=Fields(*_places("Location/SequenceLocation[@Chr='Y']")),
    named_consequences=Texts(
        "HGVSlist/HGVS[NucleotideExpression/@sequenceAccession = substring-before(../../Name, '.')]"
        "/MolecularConsequence/@Type"
    ),
    consequences=Texts("HGVSlist/HGVS/MolecularConsequence/@Type"),
    assertions=XPathQuery(f"self::*{_CURRENT}/*/ClinicalAssertionList/ClinicalAssertion{_CURRENT}"),
    conditions=XPathQuery("*/TraitMappingList/TraitMapping"),
    condition=Fields("@ClinicalAssertionID", "MedGen/@Name"),
)
_RCV_SET = "(ReferenceClinVarAssertion/MeasureSet|ReferenceClinVarAssertion/GenotypeSet)"
_RCV_ALLELE = "Measure[last()=1]"
_RCV_ATTRIBUTE = f"(.|{_RCV_ALLELE})/AttributeSet/Attribute"
_RCV = _Layout(
    format="rcv",
    element="ClinVarSet",
    identity=Fields(
        f"{_RCV_SET}/@ID",
        f"{_RCV_SET}/Name/{_PREFERRED}|{_RCV_SET}[not(Name/{_PREFERRED})]/Measure/Name/{_PREFERRED}",
        f"{_RCV_SET}[@Type!='Variant']/@Type|{_RCV_SET}/Measure/@Type",
        "count(ReplacedList)",
    ),
    variant=XPathQuery(_RCV_SET),
    details=Fields(
        f"{_RCV_ALLELE}/XRef[@DB='dbSNP']/@ID",
        f"{_RCV_ALLELE}/@ID",
        f"(.|{_RCV_ALLELE})/XRef[@DB='ClinGen'][starts-with(@ID, 'CA')]/@ID",
        f"{_RCV_ALLELE}/CanonicalSPDI",
        *_places(f"{_RCV_ALLELE}/SequenceLocation"),
    ),
    genes=XPathQuery(f"(.|MeasureSet)/Measure/MeasureRelationship[Symbol/{_PREFERRED}]"),
    gene=Fields(
        f"normalize-space(Symbol/{_PREFERRED})",
        "XRef[@DB='HGNC']/@ID",
        "AttributeSet/Attribute[@Type='Haploinsufficiency']",
    ),
    names=Lists(
        f"{_RCV_ATTRIBUTE}[starts-with(@Type, 'HGVS')]",
        f"(.|{_RCV_ALLELE})/Name/ElementValue[@Type='Alternate']|{_RCV_ATTRIBUTE}[@Type='nucleotide change']",
        f"{_RCV_ATTRIBUTE}[starts-with(@Type, 'ProteinChange')]",
        f"{_RCV_ALLELE}/../../../ClinVarAssertion/MeasureSet/{_RCV_ALLELE}/AttributeSet/Attribute[@Type='HGVS']",
    ),
    on_y=Fields(*_places(f"{_RCV_ALLELE}/SequenceLocation[@Chr='Y']")),
    named_consequences=Texts(
        f"{_RCV_CONSEQUENCE}[substring-before(XRef[@DB='RefSeq']/@ID, '.')"
        f" = substring-before(../Name/{_PREFERRED}, '.')]/Attribute"
    ),
    consequences=Texts(f"{_RCV_CONSEQUENCE}/Attribute"),
    assertions=XPathQuery(f"self::*{_CURRENT}/ClinVarAssertion{_CURRENT}"),
    conditions=XPathQuery("ReferenceClinVarAssertion/TraitSet/Trait"),
    condition=Fields("''", f"Name/{_PREFERRED}"),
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
_COMMENTS = Texts(f"{_CALL}/Comment[not(@Type) or @Type='public']")
# Not the citations of the lab's assertion method, or of the condition.
_PMIDS = Texts(
    f"(.|{_CALL}|{OBSERVED_IN}|{OBSERVED_IN}/*[self::ObservedData or self::Method]"
    "|(SimpleAllele|Haplotype|Genotype)/CitationList|MeasureSet/Measure)"
    "/Citation/ID[@Source='PubMed']"
)
_ASSERTION = Fields(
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
    f"boolean({INFORMATIVE})",
    *_COMMENTS.probes,
    *_PMIDS.probes,
)
_SUBMITTED_CONDITIONS = Texts(f"TraitSet/Trait/Name/{_PREFERRED}")
_REPLACED = Texts("ReplacedList/Replaced/@Accession|Replaces")
_ACCESSION = re.compile(r"([A-Z]{3})[0-9]+")


def _replaced(node: Node, prefix: str) -> list[str]:
    """The accessions of one kind that were merged into this record or assertion, without their versions."""
    return sorted({found[0] for found in _ACCESSION.finditer(" ".join(_REPLACED(node))) if found[1] == prefix})


def _submission(node: Node, variation_id: int, conditions: dict[str, list[str]]) -> Submission:
    key, scv, version, submitter, org, element, called, status, day, inheritance, merged, *probed = _ASSERTION(node)
    observed, comment_count, first_comment, pmid_count, first_pmid = probed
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
        observations=read_observations(node) if observed == "true" else None,
    )


def _variant_maker(layout: _Layout, record: XMLNode) -> Callable[[], Variant]:
    """Reads the XML now, and leaves indexing the names to the call."""
    identifier, name, variant_type, merged = layout.identity(record)
    node = layout.variant.evaluate_node(record)
    rs, allele_id, clingen_id, spdi, *place = layout.details(node)
    genes = [gene for gene in map(layout.gene, nodes(layout.genes, node)) if gene[0]]
    spdis = [spdi] if spdi and not spdi[-4:-3] == spdi[-2:-1] == ":" else []  # a single base's adds nothing
    if place[0] == "X" or place[6] == "X":
        on_y = layout.on_y(node)
        spdis += fields.spdi("GRCh38", fields.place(*on_y[:6])) + fields.spdi("GRCh37", fields.place(*on_y[6:]))
    return partial(
        fields.variant,
        variation_id=identifier,
        name=name,
        variant_type=variant_type,
        hgnc_ids={symbol: hgnc_id for symbol, hgnc_id, _ in genes},
        ratings={symbol: rating for symbol, _, rating in genes if rating},
        consequence=fields.most_severe(layout.named_consequences(node) or layout.consequences(node)),
        rs=rs,
        allele_id=allele_id,
        clingen_id=clingen_id,
        grch38=fields.place(*place[:6]),
        grch37=fields.place(*place[6:]),
        listed=ListedNames(spdis, *layout.names(node)),
        replaces=[fields.number(vcv[3:], "VCV") for vcv in _replaced(record, "VCV")] if merged != "0" else [],
    )


def _document(element: str, raw: bytes) -> XMLDocument:
    document = XMLDocument()
    if not (result := document.load_buffer(raw, len(raw), PARSE_DEFAULT | PARSE_FRAGMENT, ENCODING_UTF8)):
        raise MalformedError(f"it is not well-formed XML ({result.description()})")
    record = document.first_child()
    if record.name() != element or record.next_sibling():
        raise MalformedError(f"it is not one {element} element")
    return document


def _with_submissions(layout: _Layout, record: XMLNode, variant: Variant) -> Record:
    conditions: dict[str, list[str]] = {}
    for key, name in map(layout.condition, nodes(layout.conditions, record)):
        if name:
            conditions.setdefault(key, []).append(name)
    submissions = [_submission(node, variant.variation_id, conditions) for node in nodes(layout.assertions, record)]
    return Record(variant.variation_id, variant, submissions)


def _parse(element: str, raws: Sequence[bytes]) -> list[Record]:
    """Each step is taken for all the records at once: keeping its code in the CPU's cache saves a third."""
    layout = _BY_RECORD[element]
    documents = [_document(element, raw) for raw in raws]
    records = [document.first_child() for document in documents]
    makers = [_variant_maker(layout, record) for record in records]
    variants = [make() for make in makers]
    return [_with_submissions(layout, record, variant) for record, variant in zip(records, variants, strict=True)]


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
