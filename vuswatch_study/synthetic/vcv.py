# ruff: noqa: E501
"""VCV XML with the layout of NCBI's. Templates are f-strings, as a full-size release has 4.5 million records."""

from datetime import date

from vuswatch_core.clinvar.genome import ACCESSIONS
from vuswatch_core.clinvar.hgvs import first_number
from vuswatch_study.synthetic import alleles
from vuswatch_study.synthetic.alleles import Gene, MadeUpAllele
from vuswatch_study.synthetic.calls import LABS, MadeUpCall, MadeUpRecord, accession, overall, summary
from vuswatch_study.synthetic.plan import Plan

FOOTER = "</ClinVarVariationRelease>\n"

_ONTOLOGY = {
    alleles.MISSENSE: "SO:0001583",
    alleles.NONSENSE: "SO:0001587",
    alleles.FRAMESHIFT: "SO:0001589",
    alleles.SPLICE: "SO:0001575",
    alleles.SYNONYMOUS: "SO:0001819",
    alleles.INTRON: "SO:0001627",
}
GRCH37_SHIFT = 48_213


def header(released: date) -> str:
    return f"""\
<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<ClinVarVariationRelease xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://ftp.ncbi.nlm.nih.gov/pub/clinvar/xsd_public/ClinVar_VCV_2.6.xsd" ReleaseDate="{released}">
"""


def record(plan: Plan, entry: MadeUpRecord) -> str:
    allele, calls = entry
    gene = allele.gene
    number, count = str(allele.variation_id), str(len(calls))
    name, coding = allele.name.replace(">", "&gt;"), allele.coding.replace(">", "&gt;")
    days = [call.evaluated.isoformat() for call in calls]
    first, last = min(days), max(days)
    status, classification = overall(calls)
    assertions = [_assertion(plan, allele, call, day, coding) for call, day in zip(calls, days, strict=True)]
    return f"""\
<VariationArchive RecordType="classified" VariationID="{number}" VariationName="{name}" VariationType="{allele.variant_type}" Accession="VCV{number.zfill(9)}" Version="{count}" NumberOfSubmissions="{count}" NumberOfSubmitters="{count}" DateLastUpdated="{last}" DateCreated="{first}" MostRecentSubmission="{last}">
  <RecordStatus>current</RecordStatus>
  <Species>Homo sapiens</Species>
  <ClassifiedRecord>
{_allele(allele, number, name, coding)}
    <RCVList>
      <RCVAccession Title="{name} AND {gene.condition}" Accession="RCV{allele.variation_id * 7 + 13:09}" Version="{count}">
        <ClassifiedConditionList TraitSetID="{gene.gene_id}">
          <ClassifiedCondition DB="MedGen" ID="{gene.medgen}">{gene.condition}</ClassifiedCondition>
        </ClassifiedConditionList>
        <RCVClassifications>
          <GermlineClassification>
            <ReviewStatus>{status}</ReviewStatus>
            <Description DateLastEvaluated="{last}" SubmissionCount="{count}">{classification}</Description>
          </GermlineClassification>
        </RCVClassifications>
      </RCVAccession>
    </RCVList>
    <Classifications>
      <GermlineClassification DateLastEvaluated="{last}" NumberOfSubmissions="{count}" NumberOfSubmitters="{count}" DateCreated="{first}" MostRecentSubmission="{last}">
        <ReviewStatus>{status}</ReviewStatus>
        <Description>{classification}</Description>
{_conditions(gene)}
      </GermlineClassification>
    </Classifications>
    <ClinicalAssertionList>
{"".join([assertion for assertion, _ in assertions])}\
    </ClinicalAssertionList>
    <TraitMappingList>
{"".join([mapping for _, mapping in assertions])}\
    </TraitMappingList>
  </ClassifiedRecord>
</VariationArchive>
"""


def _allele(allele: MadeUpAllele, number: str, name: str, coding: str) -> str:
    gene, ref, alt = allele.gene, allele.ref, allele.alt
    symbol, chromosome, contig = gene.symbol, gene.chromosome, gene.contig
    on37, on38 = ACCESSIONS["GRCh37", chromosome], ACCESSIONS["GRCh38", chromosome]
    start, stop = str(gene.start), str(gene.start + 201_377)
    start37, stop37 = str(gene.start + GRCH37_SHIFT), str(gene.start + 201_377 + GRCH37_SHIFT)
    at, at37 = str(allele.position), str(allele.position + GRCH37_SHIFT)
    change = "del" if allele.consequence == alleles.FRAMESHIFT else f"{ref}&gt;{alt}"
    in_gene = f"g.{allele.position - gene.start + 5000}{change}"
    short = allele.short and f"      <ProteinChange>{allele.short}</ProteinChange>\n"
    rsid = allele.rsid and f'        <XRef Type="rs" ID="{allele.rsid}" DB="dbSNP"/>\n'
    return f"""\
    <SimpleAllele AlleleID="{allele.variation_id + 15_038}" VariationID="{number}">
      <GeneList>
        <Gene Symbol="{symbol}" FullName="made-up gene {symbol}" GeneID="{gene.gene_id}" HGNC_ID="HGNC:{gene.gene_id}" Source="submitted" RelationshipType="within single gene">
          <Location>
            <CytogeneticLocation>{gene.band}</CytogeneticLocation>
            <SequenceLocation Assembly="GRCh38" AssemblyAccessionVersion="GCF_000001405.38" AssemblyStatus="current" Chr="{chromosome}" Accession="{on38}" start="{start}" stop="{stop}" display_start="{start}" display_stop="{stop}" Strand="+"/>
            <SequenceLocation Assembly="GRCh37" AssemblyAccessionVersion="GCF_000001405.25" AssemblyStatus="previous" Chr="{chromosome}" Accession="{on37}" start="{start37}" stop="{stop37}" display_start="{start37}" display_stop="{stop37}" Strand="+"/>
          </Location>
          <OMIM>{gene.omim}</OMIM>
          <Haploinsufficiency last_evaluated="2021-06-09" ClinGen="https://example.org/dosage?sym={symbol}">{gene.haploinsufficiency}</Haploinsufficiency>
          <Triplosensitivity last_evaluated="2021-06-09" ClinGen="https://example.org/dosage?sym={symbol}">No evidence available</Triplosensitivity>
        </Gene>
      </GeneList>
      <Name>{name}</Name>
      <CanonicalSPDI>{on38}:{allele.position - 1}:{ref}:{alt}</CanonicalSPDI>
      <VariantType>{allele.variant_type}</VariantType>
      <Location>
        <CytogeneticLocation>{gene.band}</CytogeneticLocation>
        <SequenceLocation Assembly="GRCh38" AssemblyAccessionVersion="GCF_000001405.38" forDisplay="true" AssemblyStatus="current" Chr="{chromosome}" Accession="{on38}" start="{at}" stop="{at}" display_start="{at}" display_stop="{at}" variantLength="1" positionVCF="{at}" referenceAlleleVCF="{ref}" alternateAlleleVCF="{alt}"/>
        <SequenceLocation Assembly="GRCh37" AssemblyAccessionVersion="GCF_000001405.25" AssemblyStatus="previous" Chr="{chromosome}" Accession="{on37}" start="{at37}" stop="{at37}" display_start="{at37}" display_stop="{at37}" variantLength="1" positionVCF="{at37}" referenceAlleleVCF="{ref}" alternateAlleleVCF="{alt}"/>
      </Location>
{short}\
      <HGVSlist>
        <HGVS Assembly="GRCh37" Type="genomic, top-level">
          <NucleotideExpression sequenceAccessionVersion="{on37}" sequenceAccession="{contig}" sequenceVersion="{on37[10:]}" change="g.{at37}{change}" Assembly="GRCh37">
            <Expression>{on37}:g.{at37}{change}</Expression>
          </NucleotideExpression>
        </HGVS>
        <HGVS Assembly="GRCh38" Type="genomic, top-level">
          <NucleotideExpression sequenceAccessionVersion="{on38}" sequenceAccession="{contig}" sequenceVersion="{on38[10:]}" change="g.{at}{change}" Assembly="GRCh38">
            <Expression>{on38}:g.{at}{change}</Expression>
          </NucleotideExpression>
        </HGVS>
        <HGVS Type="genomic">
          <NucleotideExpression sequenceAccessionVersion="NG_{gene.omim}.1" sequenceAccession="NG_{gene.omim}" sequenceVersion="1" change="{in_gene}">
            <Expression>NG_{gene.omim}.1:{in_gene}</Expression>
          </NucleotideExpression>
        </HGVS>
        <HGVS Type="genomic">
          <NucleotideExpression sequenceAccessionVersion="LRG_{gene.gene_id}" sequenceAccession="LRG_{gene.gene_id}">
            <Expression>LRG_{gene.gene_id}:{in_gene}</Expression>
          </NucleotideExpression>
        </HGVS>
{_transcripts(allele, coding)}\
      </HGVSlist>
      <XRefList>
        <XRef ID="CA9{int.from_bytes(allele.dice[24:28])}" DB="ClinGen"/>
{rsid}\
      </XRefList>
    </SimpleAllele>"""


def _transcripts(allele: MadeUpAllele, coding: str) -> str:
    """With the genomic ones, a variant has a dozen names, as real ones do. Every third transcript counts another way."""
    consequence, gene = allele.consequence, allele.gene
    parts, mane = [], ' MANESelect="true"'
    others = (f"{gene.transcripts[0][0]}.2:{coding}", f"LRG_{gene.gene_id}t1:{coding}")
    for name in (*others, f"LRG_{gene.gene_id}p1:{allele.protein}") if allele.protein else others:
        kind = "Protein" if ":p." in name else "Nucleotide"
        parts.append(
            f'        <HGVS Type="coding"><{kind}Expression><Expression>{name}</Expression></{kind}Expression></HGVS>\n'
        )
    named = coding, allele.protein
    for number, (transcript, protein) in enumerate(gene.transcripts):
        coding, change = _shifted(*named, codons=17 * number) if number % 3 == 1 else named
        translated = f"""\
          <ProteinExpression sequenceAccessionVersion="{protein}.1" sequenceAccession="{protein}" sequenceVersion="1" change="{change}">
            <Expression>{protein}.1:{change}</Expression>
          </ProteinExpression>
"""
        parts.append(f"""\
        <HGVS Type="coding">
          <NucleotideExpression sequenceAccessionVersion="{transcript}.1" sequenceAccession="{transcript}" sequenceVersion="1" change="{coding}"{mane}>
            <Expression>{transcript}.1:{coding}</Expression>
          </NucleotideExpression>
{change and translated}\
          <MolecularConsequence ID="{_ONTOLOGY[consequence]}" Type="{consequence}" DB="SO"/>
        </HGVS>
""")
        mane = ""
    return "".join(parts)


def _shifted(coding: str, protein: str, codons: int) -> tuple[str, str]:
    base, residue = first_number(coding), first_number(protein)
    return coding.replace(str(base), str(base + 3 * codons), 1), protein.replace(str(residue), str(residue + codons), 1)


def _conditions(gene: Gene) -> str:
    return f"""\
        <ConditionList>
          <TraitSet ID="{gene.gene_id}" Type="Disease" ContributesToAggregateClassification="true">
            <Trait ID="{gene.omim}" Type="Disease">
              <Name>
                <ElementValue Type="Preferred">{gene.condition}</ElementValue>
                <XRef ID="MONDO:9{gene.omim}" DB="MONDO"/>
              </Name>
              <Name>
                <ElementValue Type="Alternate">{gene.symbol}-related made-up disorder</ElementValue>
                <XRef Type="MIM" ID="{gene.omim}" DB="OMIM"/>
              </Name>
              <Symbol>
                <ElementValue Type="Preferred">EX{gene.omim}</ElementValue>
              </Symbol>
              <AttributeSet>
                <Attribute Type="GARD id" integerValue="{gene.gene_id}"/>
                <XRef ID="{gene.gene_id}" DB="Office of Rare Diseases"/>
              </AttributeSet>
              <Citation Type="review" Abbrev="GeneReviews">
                <ID Source="PubMed">89{gene.omim}</ID>
                <ID Source="BookShelf">NBK9{gene.gene_id}</ID>
              </Citation>
              <XRef ID="{gene.medgen}" DB="MedGen"/>
              <XRef ID="MONDO:9{gene.omim}" DB="MONDO"/>
              <XRef Type="MIM" ID="{gene.omim}" DB="OMIM"/>
            </Trait>
          </TraitSet>
          <TraitSet ID="9460" Type="Disease" ContributesToAggregateClassification="true">
            <Trait ID="17556" Type="Disease">
              <Name>
                <ElementValue Type="Preferred">not provided</ElementValue>
              </Name>
              <Name>
                <ElementValue Type="Alternate">none provided</ElementValue>
              </Name>
              <AttributeSet>
                <Attribute Type="public definition">This made-up entry stands for a submission whose laboratory named no condition, as many clinical tests are ordered without one.</Attribute>
              </AttributeSet>
              <XRef ID="C3661900" DB="MedGen"/>
            </Trait>
          </TraitSet>
        </ConditionList>"""


def _assertion(plan: Plan, allele: MadeUpAllele, call: MadeUpCall, day: str, coding: str) -> tuple[str, str]:
    """The ClinicalAssertion and its TraitMapping."""
    gene, lab, scv = allele.gene, LABS[call.lab], accession(allele, call)
    number = scv[3:].lstrip("0")
    keys = plan.dice(scv)
    text, pmids = summary(plan, allele, call)
    if text:
        cited = [
            f'          <Citation>\n            <ID Source="PubMed">{pmid}</ID>\n          </Citation>\n'
            for pmid in pmids
        ]
        escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        text = f"{''.join(cited)}          <Comment>{escaped}</Comment>\n"
    assertion = f"""\
      <ClinicalAssertion ID="{number}" SubmissionDate="{day}" ContributesToAggregateClassification="true" DateLastUpdated="{day}" DateCreated="{day}">
        <ClinVarSubmissionID localKey="{keys[:16].hex()}|MedGen:{gene.medgen}" submittedAssembly="GRCh38"/>
        <ClinVarAccession Accession="{scv}" DateUpdated="{day}" DateCreated="{day}" Type="SCV" Version="{call.version}" SubmitterName="{lab.name}" OrgID="{lab.org_id}" OrganizationCategory="laboratory"/>
        <RecordStatus>current</RecordStatus>
        <Classification DateLastEvaluated="{day}">
          <ReviewStatus>{lab.review_status}</ReviewStatus>
          <GermlineClassification>{call.classification}</GermlineClassification>
{text}\
        </Classification>
        <Assertion>variation to disease</Assertion>
        <AttributeSet>
          <Attribute Type="AssertionMethod">{lab.name} classification criteria</Attribute>
          <Citation>
            <URL>https://example.org/criteria/{lab.org_id}.pdf</URL>
          </Citation>
        </AttributeSet>
        <ObservedInList>
          <ObservedIn>
            <Sample>
              <Origin>germline</Origin>
              <Species TaxonomyId="9606">human</Species>
              <AffectedStatus>{"yes" if keys[16] < 60 else "unknown"}</AffectedStatus>
            </Sample>
            <Method>
              <MethodType>clinical testing</MethodType>
            </Method>
            <ObservedData>
              <Attribute Type="Description">not provided</Attribute>
            </ObservedData>
          </ObservedIn>
        </ObservedInList>
        <SimpleAllele>
          <GeneList>
            <Gene Symbol="{gene.symbol}"/>
          </GeneList>
          <VariantType>Variation</VariantType>
          <AttributeSet>
            <Attribute Type="HGVS">{gene.transcripts[0][0]}.1:{coding}</Attribute>
          </AttributeSet>
        </SimpleAllele>
        <TraitSet Type="Disease">
          <Trait Type="Disease">
            <Name>
              <ElementValue Type="Preferred">{gene.condition}</ElementValue>
            </Name>
            <XRef DB="MedGen" ID="{gene.medgen}" Type="CUI"/>
          </Trait>
        </TraitSet>
        <SubmissionNameList>
          <SubmissionName>SUB9{int.from_bytes(keys[17:20])}</SubmissionName>
        </SubmissionNameList>
      </ClinicalAssertion>
"""
    mapping = f"""\
      <TraitMapping ClinicalAssertionID="{number}" TraitType="Disease" MappingType="XRef" MappingValue="{gene.medgen}" MappingRef="MedGen">
        <MedGen CUI="{gene.medgen}" Name="{gene.condition}"/>
      </TraitMapping>
"""
    return assertion, mapping
