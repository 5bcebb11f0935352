"""Codes, points and what ClinVar holds outside the prose, from a release to what a curator sees."""

import gzip
import json

import pytest
from python_calamine import CalamineWorkbook

from tests.support.releases import EXPERT, sub, vcv
from tests.support.scoring import load
from vuswatch_core.priority import listing
from vuswatch_core.priority.filters import Filters, View
from vuswatch_core.priority.variants import describe
from vuswatch_producer.releases import read_release

CASES = "It has been reported in six unrelated probands with ataxia (PMID: 90000001; internal data)."
PROSE = f"{CASES} It is absent from gnomAD. No functional studies have been published."
OBSERVED = """<ObservedInList>
  <ObservedIn><Sample><Origin>de novo</Origin><AffectedStatus>yes</AffectedStatus></Sample>
    <Method><MethodType>clinical testing</MethodType></Method>
    <ObservedData><Attribute Type="VariantAlleles" integerValue="2"/></ObservedData></ObservedIn>
  <ObservedIn><Sample><Origin>germline</Origin><AffectedStatus>no</AffectedStatus></Sample></ObservedIn>
  <ObservedIn><Sample><Origin>germline</Origin><AffectedStatus>unknown</AffectedStatus></Sample></ObservedIn>
  <ObservedIn><Sample><Origin>somatic</Origin><AffectedStatus>yes</AffectedStatus></Sample></ObservedIn>
  <ObservedIn><Sample><Origin>germline</Origin><AffectedStatus>yes</AffectedStatus></Sample>
    <Method><MethodType>literature only</MethodType></Method></ObservedIn>
</ObservedInList><SimpleAllele><CitationList><Citation><ID Source="PubMed">90000003</ID></Citation></CitationList></SimpleAllele>"""  # noqa: E501
ASSAY = """<ObservedInList><ObservedIn Type="Functional">
  <Method><Citation><ID Source="PubMed">90000002</ID></Citation><AssayType>=yeast "growth"</AssayType></Method>
  <FunctionalData><FunctionalEffect>functionally normal</FunctionalEffect>
    <FunctionalConsequence>no_effect</FunctionalConsequence><Result>0.9\\1</Result></FunctionalData>
</ObservedIn></ObservedInList>"""


@pytest.fixture
def loaded(store, tmp_path):
    assay_only = sub(5, 2, "evidence_only", lab=3, element="NoClassification", review="no classification provided")
    subs = [
        sub(1, 1, summary=PROSE),
        sub(2, 1, summary="PM2_Supporting, PP3, PP2, PM1_Supporting, PP5, PP4", lab=2),
        sub(3, 2),
        assay_only,
        sub(6, 3, summary="PS3, PM2", day="2020-01-01"),
        sub(7, 3, summary="PM2_Supporting", lab=2, review=EXPERT, day="2021-01-01"),
        sub(9, 4, summary="PS3, PP3"),
        sub(10, 5, summary="BS1, PP3"),
        sub(11, 6, summary="Uncertain significance, but suspicious for pathogenicity."),
        sub(8, 3, summary="PP1", lab=3, day="2022-01-01"),
    ]
    path = vcv(tmp_path / "release.xml", "2025-01-01", subs)
    text = path.read_text()
    for number, fields in ((3, OBSERVED), (5, ASSAY)):
        text = text.replace(f'<ClinicalAssertion ID="{number}">', f'<ClinicalAssertion ID="{number}">{fields}')
    path.write_text(text)
    load(store, path)


def test_labs_by_codes_with_their_sentences_and_what_is_missing(loaded, db, cli):
    acmg = json.loads(cli("show", 1, "--json").stdout)["acmg"]
    assert [code["label"] for code in acmg["pooled"].values()] == [
        "PS4_Moderate",
        "PM1_Supporting",
        "PM2_Supporting",
        "PP2",
        "PP3",
        "PP4",
    ]
    assert acmg["in_words"] == "7 points, in the range of likely pathogenic. No lab has segregation or an assay."
    cell = next(lab for lab in acmg["labs"] if lab["scv"] == "SCV000000001")["cells"]["PS4"]
    assert (cell["stated"], cell["sentences"], cell["pmids"], cell["internal"]) == (False, [CASES], ["90000001"], True)
    shown = cli("show", 1).stdout
    assert acmg["in_words"] in shown and "Ask for cases: Example Lab 1" in shown


def test_an_expert_panel_has_weighed_the_codes_that_came_before_it(loaded, db):
    acmg = describe(db, 3)["acmg"]
    assert [(lab["points"], lab["pooled"]) for lab in acmg["labs"]] == [(1, True), (1, True), (6, False)]
    assert acmg["in_words"] == "2 points; four more reach likely pathogenic. No lab has cases."


def test_points_are_a_column_a_filter_an_order_and_a_reason(loaded, db, cli):
    def listed(**filters):
        return [(row["variation_id"], row["points"]) for row in listing.listed(db, Filters(**filters), View())]

    assert listed(sort="points")[:4] == [(1, 7), (4, 5), (3, 2), (5, -3)]
    assert listed(sort="points", direction="benign", points=0) == [(5, -3)]
    assert listed(sort="points", points=0) == [(1, 7), (4, 5), (3, 2)]
    assert sorted(listed(reason="five_points")) == [(1, 7), (4, 5)]
    assert listed(reason="suspected_pathogenic") == [(6, None)]
    [*_, row] = json.loads(cli("rank", "--min-points", 5, "--sort", "points", "--format", "json").stdout)
    assert (row["variation_id"], row["score"], row["reasons"]) == (4, None, ["five or more ACMG points"])
    assert describe(db, 4)["acmg"]["in_words"] == (
        "5 points; one more reaches likely pathogenic. No lab has cases or segregation."
    )


def test_points_move_the_outlook(loaded, db):
    outlooks = {row["variation_id"]: row["outlook"] for row in listing.ranked(db)}
    assert outlooks[4] > outlooks[2] > outlooks[5]


def test_individuals_assays_and_papers_outside_the_prose(loaded, db):
    rows = db.execute("select observations, pmids from submission where variation_id = 2 order by scv").fetchall()
    assert rows[0] == {"observations": {"affected": 2, "de_novo": 2, "unaffected": 1}, "pmids": ["90000003"]}
    assert (rows[1]["observations"]["assays"][0]["result"], rows[1]["pmids"]) == ("0.9\\1", ["90000002"])
    found = describe(db, 2)["evidence_map"]
    assert {kind: total["direction"] for kind, total in found["totals"].items()} == {
        "functional": "benign",
        "observation": "neutral",
        "de_novo": "pathogenic",
    }
    assert found["ask_for_cases"] == ["Example Lab 1"] and found["totals"]["functional"]["pieces"] == 1


def test_every_real_functional_record_gives_its_assay(real_data):
    paths = sorted((real_data / "clinvar" / "functional").iterdir())
    for path in paths:
        assays = [assay for _, one in read_release(path) for assay in (one.observations or {}).get("assays", ())]
        assert len(assays) == gzip.decompress(path.read_bytes()).count(b"<FunctionalData>") > 0
        assert all(assay["effect"] and assay["method"] for assay in assays)
    assert len(paths) == 5


def test_the_workbook(loaded, cli, tmp_path):
    cli("workbook", 1, "VCV000000002", 1, "--out", out := tmp_path / "curation.xlsx")
    book = CalamineWorkbook.from_path(out)
    assert book.sheet_names == ["Variants", "Criteria", "Evidence", "Papers", "about"]
    sheets = {}
    for name in book.sheet_names[:4]:
        titles, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        sheets[name] = [dict(zip(titles, row, strict=True)) for row in rows]
    assert [(row["Variation ID"], row["Points"]) for row in sheets["Variants"]] == [(1, 7), (2, "")]
    criteria = {row["Code"]: row for row in sheets["Criteria"]}
    assert [criteria["PS4"][title] for title in ("VCI tab", "Strength", "Basis", "PMIDs")] == [
        "Case/Segregation",
        "Moderate (modified)",
        "inferred",
        "90000001",
    ]
    assert CASES in criteria["PS4"]["Explanation"] and criteria["PP5"]["Points"] == "not counted"
    assert {row["Paper"] for row in sheets["Papers"]} == {"90000001", "90000002", "90000003"}
    assert any('=yeast "growth"' in row["Text"] for row in sheets["Evidence"])
    assert "give another name" in cli("workbook", 1, "--out", out, status=2).stderr
