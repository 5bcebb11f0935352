"""Outlooks, from a release to the table."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from datetime import date, timedelta
from itertools import count

import pytest

from tests.support.neighbours import missense, nonsense
from tests.support.releases import EXPERT, FLAGGED, NO_CRITERIA, SINGLE, VUS, Sub, rcv, table, text, variant_table, vcv
from tests.support.scoring import load
from vuswatch_core.priority import outlooks, variants
from vuswatch_core.priority.filters import Filters, View
from vuswatch_core.priority.listing import listed, ranked
from vuswatch_core.ranking.outlook_model import shipped
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.store.database import Store
from vuswatch_producer.ingest import Options, ingest

P = "Pathogenic"


@pytest.fixture
def week(store, tmp_path):
    weeks = count()

    def put(*subs):
        load(store, vcv(tmp_path / "release", date(2025, 1, 1) + timedelta(weeks=next(weeks)), subs))

    return put


def column(db, name, **how):
    return {row["variation_id"]: row[name] for row in ranked(db, **how)}


AROUND = [
    missense(30, protein="Lys12Arg"),
    missense(31, P, "Lys12Arg"),
    missense(32, "Likely pathogenic", "Lys12Asn", review=EXPERT, day="2024-12-01"),
    missense(29, "Benign", "Lys12Gln"),
    missense(600),
    missense(9000, genes=("GENE2",)),
    nonsense(3000, genes=("GENE3",)),
]


def test_every_format_gives_every_candidate_the_same_outlook_without_a_model(new_database, tmp_path):
    tables = []
    for form in (vcv, rcv, table):
        store, day, path = Store(new_database()), date(2025, 1, 1), tmp_path / "release"
        if form is table:
            ingest(
                store, table(path, AROUND), Options(release_date=day, variants=variant_table(tmp_path / "v", AROUND))
            )
        else:
            ingest(store, form(path, day, AROUND))
        with store.connect() as db:
            rows = [row for direction in Direction for row in ranked(db, direction)]
        tables.append([(row["variation_id"], row["score"], row["outlook"], row["outlook_reason"]) for row in rows])
    assert tables[0] == tables[1] == tables[2]
    assert len(tables[0]) == 8
    assert (30, "2 pathogenic missense variants at this residue") in [(row[0], row[3]) for row in tables[0]]


def test_a_submission_summary_alone_still_gives_outlooks(store, db, tmp_path):
    ingest(store, table(tmp_path / "release", AROUND), Options(release_date=date(2025, 1, 1)))
    found = column(db, "outlook")
    assert found[30] == found[600] > found[9000] > 0


def test_high_votes_lead_unless_the_order_is_by_outlook(week, db, cli):
    week(*AROUND, missense(9500, summary=text(0.9), genes=("GENE2",)))
    found = column(db, "outlook")
    assert [variant for variant in found if variant != 3000] == [9500, 30, 600, 9000]
    (plain,) = db.execute("select outlook_pathogenic from candidate where variation_id = 9500").fetchone().values()
    multipliers, points = shipped().pathogenic.multipliers, column(db, "points")[9500]
    factor = dict(multipliers.vote)[0.8] * dict(multipliers.points).get(points, 1)
    assert found[9500] == pytest.approx(factor * plain, rel=0.05)
    by_outlook = json.loads(cli("rank", "--sort", "outlook", "--format", "json").stdout)
    assert [row["outlook"] for row in by_outlook] == sorted(found.values(), reverse=True)
    high = {row["variation_id"] for row in listed(db, Filters(outlook=found[30]), View())}
    assert high == {variant for variant in found if found[variant] >= found[30]} != set(found)


@pytest.mark.parametrize("with_keys", [True, False])
def test_a_variant_lists_the_leads_at_its_residue(week, db, with_keys):
    week(*AROUND, nonsense(12, P))
    db.execute("update variant set name_keys = null where not %s", [with_keys])
    leads = [(row["protein_change"], row["stars"], row["lead_for"]) for row in variants.describe(db, 30)["at_residue"]]
    assert leads == [("p.Lys12Asn", 3, "PM5"), ("p.Lys12Arg", 1, "PS1"), ("p.Lys12Gln", 1, None)]
    assert variants.describe(db, 12)["at_residue"] == variants.describe(db, 600)["at_residue"] == []


def test_showing_a_variant_needs_no_numpy():
    script = "import sys, vuswatch_core.priority.variants; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_change_rewrites_only_the_rows_that_it_moves(week, db):
    first = [missense(number, summary=text(0.3) if number < 1000 else None) for number in range(600, 60_000, 600)]
    first += [missense(number, P) for number in range(70_000, 70_040)]
    week(*first)
    versions = "select variation_id, xmin::text from candidate union select variation_id, xmin::text from ranking"
    before, outlook = db.execute(versions).fetchall(), column(db, "outlook")
    week(*first, missense(601, P), missense(1201, P))
    rewritten = {row["variation_id"] for row in db.execute(versions) if row not in before}
    assert {600, 1200} <= rewritten <= set(range(600, 1201 + 4096, 600))
    assert all(column(db, "outlook")[variant] > 3 * outlook[variant] for variant in (600, 1200))


def test_loss_of_function_is_doubted_until_the_genes_record_establishes_it(week, db):
    uncertain = [nonsense(10), nonsense(20, summary=text(0.9))]
    record = [nonsense(number, P) for number in (100, 200, 300)]
    for pathogenic, doubt in ((record[:2], "unrated"), (record, None), (record[1:], "unrated")):
        week(*uncertain, *pathogenic)
        assert column(db, "lof_doubt") == {10: doubt, 20: doubt}
        assert len(list(listed(db, Filters(lof="hide"), View()))) == (0 if doubt else 2)


def test_the_candidates_are_those_of_clinvars_rule(week, db):
    chance = random.Random(0)
    subs = [
        Sub(
            number,
            chance.randint(1, 60),
            chance.choice([VUS, VUS, P, "Benign", "not provided", "risk factor"]),
            lab=chance.randint(1, 3),
            review=chance.choice([SINGLE] * 5 + [EXPERT, NO_CRITERIA, FLAGGED]),
            element=chance.choice(["GermlineClassification"] * 9 + ["OncogenicityClassification"]),
        )
        for number in range(1, 160)
    ]
    week(*subs)
    described = [variants.describe(db, variant) for variant in {sub.variant for sub in subs}]
    expected = {
        (v["variation_id"], v["status"], v["stars"]) for v in described if v["status"] in ("VUS", "conflicting")
    }
    assert {tuple(row.values()) for row in db.execute("select variation_id, status, stars from candidate")} == expected
    assert {variant for variant, outlook in column(db, "outlook").items() if outlook} == {row[0] for row in expected}


def test_a_variant_that_moves_to_another_gene_leaves_its_old_neighbours(week, db):
    week(missense(30), missense(31, P))
    week(missense(30), replace(missense(31, P), genes=("GENE2",)))
    assert column(db, "outlook_reason") == {30: "no pathogenic missense variant in the gene"}


def test_another_model_takes_effect_at_once_and_can_be_undone(week, db, cli, tmp_path):
    week(*AROUND, missense(9500, summary=text(0.9)))
    before = column(db, "outlook")
    model = json.loads(cli("outlook").stdout)
    model["pathogenic"]["weights"]["always"] = [weight + 2 for weight in model["pathogenic"]["weights"]["always"]]
    (path := tmp_path / "model.json").write_text(json.dumps(model))
    cli("outlook", "--use", path)
    assert all(outlook > 3 * before[variant] for variant, outlook in column(db, "outlook").items())
    with db.transaction():
        outlooks.use_model(db, None)
    assert (column(db, "outlook"), outlooks.model_in_use(db)) == (before, shipped())


def test_a_store_without_outlooks_gains_them_when_it_is_read(week, db):
    week(*AROUND, missense(9500, summary=text(0.9)))
    before = list(ranked(db))
    db.execute("truncate candidate, gene_record; update ranking set outlook = null")
    db.execute("update outlook_model set computed_with = null")
    assert list(ranked(db)) == before
