"""submission_summary and variant_summary, with today's columns."""

from datetime import date
from functools import lru_cache

from vuswatch_study.synthetic.calls import LABS, MadeUpRecord, accession, overall, summary
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.vcv import GRCH37_SHIFT

SUBMISSIONS_HEADER = (
    "##Made-up submissions, for demonstration and testing\n"
    "#VariationID:                   a made-up identifier\n"
    "#VariationID\tClinicalSignificance\tDateLastEvaluated\tDescription\tSubmittedPhenotypeInfo\t"
    "ReportedPhenotypeInfo\tReviewStatus\tCollectionMethod\tOriginCounts\tSubmitter\tSCV\tSubmittedGeneSymbol\t"
    "ExplanationOfInterpretation\tSomaticClinicalImpact\tOncogenicity\tContributesToAggregateClassification\n"
)
VARIANTS_HEADER = (
    "#AlleleID\tType\tName\tGeneID\tGeneSymbol\tHGNC_ID\tClinicalSignificance\tClinSigSimple\tLastEvaluated\t"
    "RS# (dbSNP)\tnsv/esv (dbVar)\tRCVaccession\tPhenotypeIDS\tPhenotypeList\tOrigin\tOriginSimple\tAssembly\t"
    "ChromosomeAccession\tChromosome\tStart\tStop\tReferenceAllele\tAlternateAllele\tCytogenetic\tReviewStatus\t"
    "NumberSubmitters\tGuidelines\tTestedInGTR\tOtherIDs\tSubmitterCategories\tVariationID\tPositionVCF\t"
    "ReferenceAlleleVCF\tAlternateAlleleVCF\tSomaticClinicalImpact\tSomaticClinicalImpactLastEvaluated\t"
    "ReviewStatusClinicalImpact\tOncogenicity\tOncogenicityLastEvaluated\tReviewStatusOncogenicity\t"
    "SCVsForAggregateGermlineClassification\tSCVsForAggregateSomaticClinicalImpact\t"
    "SCVsForAggregateOncogenicityClassification\n"
)


@lru_cache(maxsize=8192)
def _day(day: date) -> str:
    return f"{day:%b %d, %Y}"


def submission_rows(plan: Plan, entry: MadeUpRecord) -> str:
    allele, gene = entry.allele, entry.allele.gene
    return "".join(
        f"{allele.variation_id}\t{call.classification}\t{_day(call.evaluated)}\t"
        f"{summary(plan, allele, call)[0] or '-'}\t"
        f"MedGen:{gene.medgen}\t{gene.medgen}:{gene.condition}\t{LABS[call.lab].review_status}\tclinical testing\t"
        f"germline:na\t{LABS[call.lab].name}\t{accession(allele, call)}.{call.version}\t{gene.symbol}\t-\t-\t-\tyes\n"
        for call in entry.calls
    )


def variant_rows(entry: MadeUpRecord) -> str:
    """One row for each assembly."""
    allele, calls = entry
    gene, number = allele.gene, allele.variation_id
    status, classification = overall(calls)
    before = (
        f"{number + 15_038}\t{allele.variant_type}\t{allele.name}\t{gene.gene_id}\t{gene.symbol}\tHGNC:{gene.gene_id}\t"
        f"{classification}\t{int(any(call.classification.endswith('athogenic') for call in calls))}\t"
        f"{_day(max(call.evaluated for call in calls))}\t{allele.rsid or -1}\t-\tRCV{number * 7 + 13:09}\t"
        f"MedGen:{gene.medgen},OMIM:{gene.omim}\t{gene.condition}\tgermline\tgermline"
    )
    scvs = "|".join([accession(allele, call) for call in calls])
    return "".join(
        f"{before}\t{assembly}\t{gene.contig}.{version}\t{gene.chromosome}\t{at}\t{at}\tna\tna\t{gene.band}\t{status}\t"
        f"{len(calls)}\t-\tN\t-\t2\t{number}\t{at}\t{allele.ref}\t{allele.alt}\t-\t-\t-\t-\t-\t-\t{scvs}\t-\t-\n"
        for assembly, version, at in (("GRCh37", 10, allele.position + GRCH37_SHIFT), ("GRCh38", 11, allele.position))
    )
