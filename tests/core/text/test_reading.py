"""What each clause is read as. The sentences are made up, and none is among the phrases that training makes up."""

import pytest

from vuswatch_core.text.prepare import Preparer

PREPARER = Preparer()


def read(text):
    return PREPARER.prepare([text])[0]


def findings(text):
    return {f.type: f.direction for sentence in read(text).sentences for f in sentence.findings if f.counts}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "Absent from population databases and not reported in affected individuals.",
            {"population": "pathogenic", "observation": "absent"},
        ),
        (
            "It has not been described in people with ataxia or in large population studies.",
            {"population": "pathogenic", "observation": "absent"},
        ),
        (
            "It was found in six probands with ataxia, but computational tools predict that it is tolerated.",
            {"observation": "pathogenic", "computational": "benign"},
        ),
        (
            "Although in silico tools call it damaging, enzyme assays showed normal activity.",
            {"computational": "pathogenic", "functional": "benign"},
        ),
        (
            "The variant is present in 3% of gnomAD alleles and has been reported in two patients with ataxia.",
            {"population": "benign", "observation": "pathogenic"},
        ),
        (
            "Rare in population databases;Loss of enzyme activity in a functional assay",
            {"population": "pathogenic", "functional": "pathogenic"},
        ),
        (
            "It segregated with ataxia in five relatives; no functional studies have been published.",
            {"segregation": "pathogenic", "functional": "absent"},
        ),
        (
            "Four of four tools predict a damaging effect, though this is yet to be confirmed by functional studies.",
            {"computational": "pathogenic", "functional": "absent"},
        ),
    ],
)
def test_each_clause_has_its_own_direction(sentence, expected):
    assert findings(sentence) == expected


DIRECTIONS = {
    ("computational", "benign"): [
        "Three prediction programs rate this substitution as benign.",
        "SIFT, PolyPhen-2 and CADD all predict that the variant is benign.",
        "In silico analysis doesn't predict any effect on splicing.",
        "Bioinformatic tools indicate that the change is unlikely to be deleterious.",
        "Its REVEL score is 0.08.",
        "The substitution touches a non-conserved base.",
        "SpliceAI returns donor loss 0.00 and acceptor gain 0.01.",
        "The missense change is predicted to be harmless by most algorithms.",
    ],
    ("computational", "pathogenic"): [
        "Every program that we ran to predict the effect of missense changes expects it to be disruptive.",
        "SIFT, PolyPhen-2 and Align-GVGD all suggest that this change is likely to be disruptive.",
        "Splicing tools predict a marked effect on normal splicing.",
        "Its REVEL score is 0.91.",
        "SIFT predicts that the substitution is not tolerated.",
    ],
    ("functional", "benign"): [
        "In a luciferase assay the variant's activity was similar to wild type.",
        "Uptake in transfected cells was normal (95%).",
        "Patch-clamp recordings showed currents comparable to those of wild-type channels.",
        "A minigene assay revealed no aberrant splicing.",
        "The mutant enzyme kept 97% of wild-type activity in vitro.",
        "Western blots showed that the variant does not reduce protein expression.",
        "Functional testing in yeast found the variant indistinguishable from the wild type.",
        "Two assays gave no evidence of a loss of function or of a dominant negative effect.",
    ],
    ("functional", "pathogenic"): [
        "The mutant enzyme retained only 4% of normal activity in vitro.",
        "In a luciferase assay the variant abolished transactivation.",
        "Unlike wild type, the mutant did not rescue growth in yeast.",
        "RT-PCR of patient RNA showed skipping of exon 7.",
        "Lymphoblasts from two patients who carry it had reduced kinase activity.",
        "Expression studies showed normal protein levels but a complete loss of catalytic activity.",
    ],
    ("functional", "absent"): [
        "This has yet to be confirmed by functional studies.",
        "Its effect has never been tested in a functional assay.",
        "We know of no experimental studies of this variant.",
    ],
    ("population", "pathogenic"): [
        "The allele is missing from gnomAD.",
        "It was not seen in 121,000 ExAC control chromosomes.",
        "It is carried by 1 of 250,000 alleles in gnomAD v2.1.1.",
    ],
    ("population", "benign"): [
        "Its frequency of 6% in gnomAD is higher than the disease allows.",
        "It was found in 2,301/120,000 ExAC controls.",
        "gnomAD lists 412 homozygotes.",
    ],
    ("population", "neutral"): ["The variant was found in 41 of 121,000 controls in ExAC."],
    ("observation", "benign"): [
        "It has been seen in 15 unaffected controls.",
        "It has been observed in nine women over 70 without a history of cancer.",
    ],
    ("observation", "neutral"): ["It was found in three patients with ataxia, as well as in healthy controls."],
    ("segregation", "benign"): ["The variant did not track with ataxia in the one family studied."],
    ("residue_or_domain", "pathogenic"): [
        "A different substitution at this codon, p.Arg12Trp, has been reported in 14 patients with ataxia.",
        "Another change at this codon has lost activity and is classified as pathogenic.",
        "Other missense variants at this residue arose de novo in children with epilepsy and segregated in a family.",
    ],
}


@pytest.mark.parametrize(
    ("sentence", "kind", "direction"), [(each, *tags) for tags, sentences in DIRECTIONS.items() for each in sentences]
)
def test_one_type_and_its_direction(sentence, kind, direction):
    assert findings(sentence) == {kind: direction}


@pytest.mark.parametrize(
    "sentence",
    [
        "We saw it during a predisposition screen of ostensibly healthy adults.",
        "The variant was of somatic origin in a patient's colon tumor.",
        "It occurred somatically in three patients with leukemia.",
    ],
)
def test_screens_and_tumours_are_neither_cases_nor_de_novo(sentence):
    assert not findings(sentence).keys() & {"observation", "de_novo"}
    assert read(sentence).codes == ()


@pytest.mark.parametrize(
    "verdict",
    [
        "It segregated with ataxia in nine relatives and is therefore classified as pathogenic.",
        "We classify it as likely pathogenic because it segregated with ataxia in nine relatives.",
        "In summary, this variant segregated with ataxia in nine relatives, so we consider it pathogenic.",
        "Given that it segregated with ataxia in nine relatives, this variant is considered pathogenic.",
    ],
)
def test_evidence_beside_a_verdict_is_kept_without_the_verdict(verdict):
    prepared = read(f"This variant is absent from the gnomAD population database. {verdict}")
    last = prepared.sentences[-1]
    assert (last.role, last.types, last.direction) == ("conclusion", ("segregation",), "pathogenic")
    assert "nine relatives" in prepared.evidence and "pathogenic" not in prepared.evidence
    assert [code.label for code in prepared.codes] == ["PM2_Supporting", "PP1_Strong"]


def test_a_paper_goes_with_its_own_clause():
    [sentence] = read(
        "It was reported in four patients with ataxia (PMID: 90000001 (2018), 90000002 (2010); internal data), "
        "and functional assays showed a loss of activity (Okafor et al., 2019)."
    ).sentences
    assert [(f.type, f.papers, f.internal) for f in sentence.findings] == [
        ("functional", ("Okafor 2019",), False),
        ("observation", ("90000001", "90000002"), True),
    ]


def test_a_patient_with_another_cause_is_no_case():
    text = "It was reported in a patient with ataxia, who also had a pathogenic variant that explains the disease."
    found = findings(text)
    assert found["allelic"] == "benign" and found.get("observation") != "pathogenic"
    assert read(text).points <= 0


def test_a_description_that_bears_a_code_is_evidence():
    bare = "The c.20del variant in ABC1 is located in exon 4"
    assert [read(text).sentences[0].role for text in (f"{bare}.", f"{bare} (PM1).")] == ["description", "evidence"]


@pytest.mark.parametrize(
    ("sentence", "code"),
    [
        ("Its frequency in gnomAD is 0.2%, which is above the panel's threshold.", "BA1"),
        ("Its frequency in gnomAD is 0.4%, above the threshold for a likely benign variant.", "BS1"),
        ("It is found in 2% of gnomAD alleles.", "BS1"),
        ("It is absent from gnomAD (REVEL score 0.98).", "PM2"),
    ],
)
def test_which_frequency_code_a_number_earns(sentence, code):
    assert {each.code for each in read(sentence).codes} & {"BA1", "BS1", "PM2"} == {code}


def test_the_patients_of_a_recessive_disease_earn_pm3_and_pp4_and_each_has_its_sentence():
    prepared = read("It was reported in six probands with ataxia. It was found in trans with a pathogenic variant.")
    assert [code.code for code in prepared.codes] == ["PM3", "PP4"]
    assert [[code.code for f in each.findings for code in f.codes] for each in prepared.sentences] == [["PP4"], ["PM3"]]


def test_a_sentence_that_only_says_where_the_variant_was_not_reported_is_absent_as_a_whole():
    [sentence] = read("It has not been reported in people with ataxia or in large population studies.").sentences
    assert sentence.direction == "absent"
    assert {f.type: f.direction for f in sentence.findings} == {"population": "pathogenic", "observation": "absent"}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The committee chose to raise this by one level (PM5_Strong).", {"residue_or_domain": "pathogenic"}),
        ("Added up, that comes to two points (PM3).", {"allelic": "pathogenic"}),
    ],
)
def test_a_named_code_replaces_a_guess_at_the_type(sentence, expected):
    assert findings(sentence) == expected


def test_a_met_code_sets_the_direction_of_any_type_that_can_earn_it():
    [sentence] = read("It was homozygous in two adults, and in trans with a pathogenic allele in one (BS2).").sentences
    assert {finding.direction for finding in sentence.findings} == {"benign"}


def test_a_gene_of_truncating_variants_earns_a_missense_variant_nothing():
    assert read("In ABC1, it is primarily truncating variants that are known to cause ataxia.").points == 0
