from datetime import date

import pytest

from vuswatch_core.review.own_class import own_class
from vuswatch_core.review.own_columns import layout_of

SPELLINGS = {
    "P/LP": "P|LP|p/lp|LP/P|4|5|5.0|Class 4|class5|C5|Class IV|likely path|Likely path.|LPATH|Likely_pathogenic"
    "|LikelyPathogenic|5 - Pathogenic|Pathogenic (PS3, PM2_Supporting)|ACMG 4|4/5|LPV|wahrscheinlich pathogen"
    "|Pathogène|Pathogenic, low penetrance|Pathogenic variant",
    "VUS": "VUS|vus|VOUS|3|3.0|Class 3|Klasse 3|III|3a|VUS-high|hot VUS|VUS (Class 3)|3-VUS|Uncertain_significance"
    "|Variant of uncertain clinical significance|VUS, favour pathogenic|VUS - favor benign|unklare Signifikanz|VUS-B",
    "B/LB": "B|LB|B/LB|1|2|Class 2|likely ben|Benign|not pathogenic|Likely not pathogenic|polymorphism|Class I",
    "other": "Risk factor|risk allele|drug response",
    None: "0|6|35|3.5|3/4|VUS/LP|3 - LP|LP -> VUS|not benign|no longer pathogenic|possibly pathogenic|LP?|pending"
    "|Tier 3|conflicting|PM2|not VUS|unlikely pathogenic",
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_classes_as_labs_write_them(expected):
    texts = SPELLINGS[expected].split("|")
    assert {text: own_class(text) for text in texts} == dict.fromkeys(texts, expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"Exon": "3", "ACMG class": "4"}, "ACMG class"),
        ({"ClinVar classification": "Pathogenic", "Lab call": "VUS"}, "Lab call"),
        ({"Previous classification": "VUS", "Classification": "LP"}, "Classification"),
        ({"Reported class": "3", "Current class": "4"}, "Current class"),
        ({"Variant class": "SNV", "ACMG criteria": "PM2, PP3", "Einstufung": "VUS"}, "Einstufung"),
        ({"Exon": "3", "Site": "B"}, None),
        ({"CLNSIG": "Pathogenic"}, None),
    ],
)
def test_the_column_of_classes(cells, expected):
    assert layout_of([cells]).class_column == expected


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["DOB", "Date received", "Date reported"], "Date reported"),
        (["Date of birth", "Date"], "Date"),
        (["Report no", "Sign-out date"], "Sign-out date"),
        (["Date of birth", "column 4", "ClinVar last evaluated"], None),
    ],
)
def test_the_column_of_report_dates(headers, expected):
    assert layout_of([dict.fromkeys(headers, "45000")]).date_column == expected


def test_a_date_with_two_readings_is_settled_by_its_column_or_not_read():
    def read(*cells):
        rows = [{"Reported": cell} for cell in cells]
        return [layout_of(rows).report_date(row) for row in rows]

    assert read("01/02/2024", "25/02/2024")[0] == (date(2024, 2, 1), None)
    assert read("01/02/2024", "2/25/24")[0] == (date(2024, 1, 2), None)
    unsettled, plain, wrong, empty = read("01/02/2024", "3-Sept-23", "soon", "")
    assert unsettled == (None, "'01/02/2024' could be 2024-01-02 or 2024-02-01: write dates as YYYY-MM-DD")
    assert (plain, wrong[0], empty) == ((date(2023, 9, 3), None), None, (None, None))
    assert "not a date" in wrong[1]
