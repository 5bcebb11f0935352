"""ACMG codes and points, stated and inferred. All the sentences are made up."""

import pytest

from vuswatch_core.text.citations import papers_in
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter

PREPARER = Preparer()


def read(text):
    return PREPARER.prepare([text])[0]


def labels(text):
    return " ".join(code.label for code in read(text).codes)


@pytest.mark.parametrize("filter", Filter)
def test_a_text_too_short_to_score_has_its_codes(filter):
    [prepared] = Preparer(filter).prepare(["PM2, PP3"])
    assert (prepared.status, prepared.points) == ("too_short", 3)
    assert prepared.codes == (("PM2", "moderate", True), ("PP3", "supporting", True))


@pytest.mark.parametrize(
    "written",
    [
        *("PM2" + end for end in ["_Supporting", "_P", ":Supporting", "_sup", "_SUP", "-supporting", "_Supportive"]),
        *("PM2" + end for end in ["sup", "_PP", " (supporting)", " supporting", ": supporting", "_ Supporting"]),
        "pm2_supporting",
        "PM2 at supporting strength",
    ],
)
def test_the_ways_to_write_a_strength(written):
    assert labels(f"Criteria applied: {written}, PP3") == "PM2_Supporting PP3"


@pytest.mark.parametrize(
    ("text", "expected", "points"),
    [
        ("ABC1: PM3:Very Strong, PS3, PP1 (strong)", "PS3 PM3_VeryStrong PP1_Strong", 16),
        ("PVS1_STR,PS4_MOD,PM3_VSTR", "PVS1_Strong PS4_Moderate PM3_VeryStrong", 14),
        ("BA1, BS2_Supporting", "BA1 BS2_Supporting", -9),
        ("PS3: Strong loss of activity in an assay. PM2: Absent from gnomAD.", "PS3 PM2", 6),
        ("It is absent from gnomAD (PM2). It was seen in one patient (PS4 not met).", "PM2", 2),
        ("REVEL is 0.9 (PP3). It is in 0.02% of gnomAD, so PM2, BS1 and BA1 are not met.", "PP3", 1),
        ("It is absent from gnomAD (PM2). The score meets neither PP3 nor BP4.", "PM2", 2),
        ("It is absent from gnomAD (PM2). One family is too few to apply PP1. PS3 was not applied.", "PM2", 2),
        ("It is not found in gnomAD (PM2) and does not bind its partner in vitro (PS3).", "PS3 PM2", 6),
        ("Criteria met: PM2, PP3. Criteria not met: PS3, PS4.", "PM2 PP3", 3),
        ("Criteria met: PM2, PP3; not met: PS3, PS4", "PM2 PP3", 3),
        ("It is absent from gnomAD (PM2), well under the threshold for BS1.", "PM2", 2),
        ("Another variant at this codon is pathogenic (PS3, PP1, PP3). This variant is rare (PM2).", "PM2", 2),
        ("It was in trans with c.9del (pathogenic by PVS1, PM2) in one patient (PM3).", "PM3", 2),
        ("It is absent from gnomAD (PM2_Supporting). In summary, it is a VUS: PM2, PP3.", "PM2_Supporting PP3", 2),
    ],
)
def test_stated_codes(text, expected, points):
    assert (labels(text), read(text).points) == (expected, points)
    assert all(code.stated for code in read(text).codes)


@pytest.mark.parametrize(
    "text", ["The SETBP1 and TP53BP1 genes.", "It binds the PP1 phosphatase and PP2A.", "PM10, PS7"]
)
def test_names_that_look_like_codes_are_none(text):
    assert not any(code.stated for code in read(text).codes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It has been reported in 2 unrelated probands with ataxia.", "PS4_Supporting"),
        ("It has been reported in six unrelated probands with ataxia.", "PS4_Moderate"),
        ("It has been reported in 150 unrelated probands with ataxia.", "PS4"),
        ("It is associated with ataxia, and was reported in multiple individuals with ataxia.", "PS4_Moderate"),
        ("It was found in 4/251,000 chromosomes of the general population.", "PM2_Supporting"),
        ("It segregated with ataxia over 3 meioses.", "PP1"),
        ("It segregated with ataxia over five meioses in two families.", "PP1_Moderate"),
        ("It segregated with ataxia in 11 affected relatives.", "PP1_Strong"),
        ("It was assumed to be de novo, without confirmation of parentage.", "PM6"),
        ("It was de novo, with maternity and paternity confirmed.", "PS2"),
        ("It was confirmed de novo in three trios.", "PS2_VeryStrong"),
        ("It is absent from gnomAD.", "PM2_Supporting"),
        ("Its allele frequency in gnomAD is 0.04%.", ""),
        ("Its allele frequency in gnomAD is 1.4%.", "BS1"),
        ("It is found in 6% of gnomAD alleles, with 412 homozygotes.", "BA1 BS2"),
        ("In vitro, the mutant enzyme had 3% of wild-type activity.", "PS3"),
        ("In vitro, the mutant enzyme's activity was reduced by 75%.", "PS3_Moderate"),
        ("In vitro, the mutant enzyme had reduced activity, at 45% of wild type.", "PS3_Supporting"),
        ("An assay showed that it abolishes the protein's function.", "PS3"),
        ("In vitro, its activity was similar to wild type.", "BS3"),
        ("REVEL gives it 0.75.", "PP3"),
        ("REVEL gives it 0.97.", "PP3_Moderate"),
        ("REVEL gives it 0.5.", ""),
        ("REVEL gives it 0.1.", "BP4"),
        ("This frameshift is expected to cause nonsense-mediated decay.", "PVS1"),
        ("It is expected to truncate the protein. However, loss of function is not a known cause of disease.", ""),
        ("Three were confirmed in trans with a pathogenic variant (2 points).", "PM3_Strong"),
        ("A different change at this codon is pathogenic, and was seen in 30 patients.", "PM5"),
        ("No functional studies have been done, and it has not been reported in patients.", ""),
    ],
)
def test_inferred_codes_take_their_strength_from_the_numbers(text, expected):
    assert labels(text) == expected
    assert not any(code.stated for code in read(text).codes)


def test_more_probands_never_earn_fewer_points():
    counts = ["one", "2", "three", "5", "nine", "15", "150", "1,500"]
    points = [read(f"It has been reported in {count} unrelated probands with ataxia.").points for count in counts]
    assert points == sorted(points) and points[0] < points[-1]


def test_nothing_is_inferred_beside_stated_codes_and_each_code_knows_its_sentence():
    prepared = read("It is absent from gnomAD. An assay showed no activity. Criteria applied: PM2, PP1")
    assert [[code.code for f in s.findings for code in f.codes] for s in prepared.sentences] == [["PM2"], [], []]
    assert labels("It is absent from gnomAD. An assay showed no activity.") == "PS3 PM2_Supporting"


@pytest.mark.parametrize(
    ("text", "suspects"),
    [
        ("The variant is of uncertain significance, but is suspicious for pathogenicity.", True),
        ("While there is some suspicion of a pathogenic role, its significance is unclear.", True),
        ("Although we suspect that this variant may be pathogenic, we cannot yet say so.", True),
        ("Uncertain significance - Favor Pathogenic", True),
        ("The evidence favours pathogenicity but is incomplete.", True),
        ("Although we suspect that this variant may be benign, we cannot yet say so.", False),
        ("The data do not favor pathogenicity.", False),
        ("It was seen in a patient with a history suspicious for Lynch syndrome and a pathogenic variant.", False),
        ("Its significance is uncertain.", False),
    ],
)
def test_a_lab_that_suspects_pathogenicity(text, suspects):
    assert read(text).suspects_pathogenic is suspects


@pytest.mark.parametrize(
    ("text", "papers"),
    [
        ("(PMID: 90000001 (2018), 90000002 (2010), and 90000003)", ("90000001", "90000002", "90000003")),
        ("(PMIDs 90000001; 90000002) in 1234567 alleles", ("90000001", "90000002")),
        ("(Okafor et al., 2019; Lind 2004, Sato_2011)", ("Okafor 2019", "Lind 2004", "Sato 2011")),
        ("Moreau et al. (2012) and (Lind AB et al. Hum Mutat. 2010 Mar;31:1)", ("Moreau 2012", "Lind 2010")),
        ("(Okafor 2019 PMID: 90000001)", ("90000001",)),
        ("Reviewed in March 2021, at c.2019G>A and codon 2004.", ()),
    ],
)
def test_citations(text, papers):
    assert papers_in(text) == papers
