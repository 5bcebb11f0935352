"""The ranking rules, from a release to the table that people read."""

from dataclasses import replace

import pytest

from tests.support.releases import EXPERT, FLAGGED, NO_CRITERIA, VUS, sub, text, vcv
from tests.support.scoring import load
from vuswatch_core.priority import variants
from vuswatch_core.priority.listing import ranked
from vuswatch_core.ranking.rules import Direction


def call(lab, year, what, **more):
    """`what` is a VUS summary's score, or a classification."""
    said = {"summary": text(what)} if isinstance(what, float) else {"classification": what}
    return sub(0, 0, lab=lab, day=year and f"{year}-01-01", **{**said, **more})


@pytest.fixture
def rows(store, db, tmp_path):
    def rank(*calls_by_variant, direction=Direction.PATHOGENIC, day="2025-01-01"):
        subs = [
            replace(one, variant=variant, number=100 * variant + place)
            for variant, calls in enumerate(calls_by_variant, 1)
            for place, one in enumerate(calls)
        ]
        load(store, vcv(tmp_path / "release", day, subs))
        return [(r["variation_id"], r["score"], r["labs_high"], r["reasons"]) for r in ranked(db, direction)]

    return rank


def test_two_high_labs_come_first_then_one_then_the_rest_by_outlook(rows):
    assert rows(
        [call(1, 2024, 0.79)],
        [call(1, 2024, 0.99), call(1, 2023, 0.98), call(2, 2024, 0.1)],
        [call(1, 2024, 0.8), call(2, 2024, 0.81)],
        [call(1, 2024, "Pathogenic"), call(2, 2024, VUS)],
        [call(1, 2024, VUS)],
    ) == [(3, 0.81, 2, []), (2, 0.99, 1, []), (4, None, 0, ["a P/LP call"]), (1, 0.79, 0, []), (5, None, 0, [])]


def test_which_summary_votes(rows):
    listed = rows(
        [call(1, 2020, 0.9), call(1, 2024, 0.3)],
        [call(1, 2020, 0.25), call(1, 2024, VUS)],
        [call(1, 2020, 0.2), call(1, None, 0.9)],
        [call(1, 2020, 0.9), call(1, 2020, 0.15, submitter="Renamed")],
        [call(1, 2020, 0.1), call(1, 2024, "not provided"), call(2, 2024, 0.9, review=FLAGGED)],
        [call(1, 2020, 0.9), call(1, 2024, "Likely benign")],
        [call(1, 2024, 0.9, review=EXPERT)],
        [call(1, 2024, 0.9, element="OncogenicityClassification")],
        [call(1, 2024, 0.9, review=NO_CRITERIA), call(2, 2020, "Pathogenic")],
    )
    assert {variant: score for variant, score, *_ in listed} == {
        1: 0.3,
        2: 0.25,
        3: 0.2,
        4: 0.15,
        5: 0.1,
        6: None,
        7: None,
    }


def test_overruled_votes_drop_to_the_rest(rows):
    listed = rows(
        [call(1, 2020, 0.99), call(2, 2020, 0.98), call(3, 2024, "Benign")],
        [call(1, None, 0.97), call(3, 2024, VUS, review=EXPERT)],
        [call(1, 2020, 0.86), call(3, 2024, "Benign"), call(4, 2019, "Pathogenic")],
        [call(1, 2020, 0.85), call(3, 2024, "Benign", review=NO_CRITERIA)],
        [call(1, None, 0.84), call(3, None, "Benign")],
        [call(1, 2024, 0.83), call(3, 2024, "Benign")],
    )
    assert [*listed[:4], *sorted(listed[4:], reverse=True)] == [
        (3, 0.86, 1, ["a P/LP call"]),
        (4, 0.85, 1, []),
        (5, 0.84, 1, []),
        (6, 0.83, 1, []),
        (2, 0.97, 1, ["its high votes are older than the call in SCV000000201"]),
        (1, 0.99, 2, ["its high votes are older than the call in SCV000000102"]),
    ]


def test_rule_reasons(rows):
    assert rows(
        [call(1, 2024, "VUS-high")],
        [call(1, 2020, "Benign", review=EXPERT), call(2, 2024, "Likely pathogenic")],
        [call(1, 2020, "Pathogenic", review=EXPERT), call(2, 2024, "Likely pathogenic"), call(3, 2019, VUS)],
    ) == [(1, None, 0, ["a VUS-high call"]), (2, None, 0, ["a newer lab call contradicts the expert panel"])]


def test_an_expert_call_grows_old_with_no_change_to_the_variant(rows):
    calls = [call(1, 2023, "Likely pathogenic", review=EXPERT)], [call(1, 2023, "Pathogenic", review=EXPERT)]
    assert rows(*calls, day="2024-12-31") == []
    assert rows(*calls, day="2025-01-01") == [(1, None, 0, ["the expert panel's call is over two years old"])]


def test_the_benign_direction_is_the_mirror(rows):
    benign = {"summary": text(0.01, 0.9)}
    high, *by_outlook = rows(
        [call(1, 2020, VUS, **benign), call(2, 2024, "Pathogenic")],
        [call(1, 2020, VUS, summary=text(0.0, 0.8)), call(2, 2024, "Likely benign")],
        [call(1, 2020, "VUS-low")],
        direction=Direction.BENIGN,
    )
    assert high == (2, 0.8, 1, ["a B/LB call"])
    assert sorted(by_outlook) == [
        (1, 0.9, 1, ["its high votes are older than the call in SCV000000101"]),
        (3, None, 0, ["a VUS-low call"]),
    ]


def test_a_variant_says_why_it_has_no_vote_or_no_row(rows, db):
    rows(
        [call(1, 2024, VUS, summary="Short.")],
        [call(1, 2024, "Benign")],
        [call(1, 2024, 0.9, genes=tuple(f"GENE{n}" for n in range(1, 7)))],
    )
    db.execute("update variant set spanned_genes = genes, genes = '{GENE1}' where variation_id = 3")
    short, benign, wide = (variants.describe(db, variant)["why"] for variant in (1, 2, 3))
    assert "under 100 characters" in short
    assert "its status is B/LB" in benign
    assert "6 genes" in wide
    assert [row["variation_id"] for row in ranked(db, genes=["GENE1"])] == [3, 1]
