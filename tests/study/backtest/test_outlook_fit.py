"""The outlook is fitted and tested through the product, on a table in the layout of ClinVar's real history."""

import json
import random
from datetime import date

import numpy as np
import pytest

from benchmarks import history
from vuswatch import backtest
from vuswatch.choosing import Scoring
from vuswatch_core.errors import UserError
from vuswatch_core.priority import outlooks
from vuswatch_core.ranking.outlook_model import shipped
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import SITE, Status
from vuswatch_producer.ingest import Options
from vuswatch_study.backtest.cohort import HELD_OUT_SHARE, Cohort
from vuswatch_study.backtest.fit import fit
from vuswatch_study.training.split import position

HEADER = "chrom pos ref alt gene consequence class_2024 review_2024 class_2025 review_2025"
VUS, SINGLE = "Uncertain significance", "criteria provided, single submitter"


def releases(folder, genes):
    """In this made-up year, only synonymous VUS become P/LP, which the shipped outlook would never expect.

    Half of them do, but none in a gene that is held out does if it is a C>T.
    """
    chance, rows = random.Random(1), [HEADER.split()]
    for gene in (f"GENE{number}" for number in range(genes)):
        for place in range(30):
            silent, (ref, alt) = place % 3 == 0, chance.choice(["CT", "GC"])
            spared = position(gene) < HELD_OUT_SHARE and ref == "C"
            later = "Pathogenic" if silent and chance.random() < 0.5 and not spared else VUS
            consequence = "synonymous_variant" if silent else "missense_variant"
            rows.append(["1", str(1000 + 500 * place), ref, alt, gene, consequence, VUS, SINGLE, later, SINGLE])
    (table := folder / "history.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    return history.convert(table, folder)


def test_a_fit_learns_from_the_releases_and_the_store_uses_it(tmp_path, db, cli):
    result = json.loads(cli("backtest", *releases(tmp_path, 60), "--no-score", "--fit", "--json").stdout)
    rows = {(row["direction"], row["group"], row["top"], row["ranker"]): row for row in result["rows"]}
    fitted, before = (rows["pathogenic", "VUS", "10%", ranker] for ranker in ("fitted outlook", "outlook"))
    assert before["auroc"] < 0.5 < fitted["auroc_low"] < fitted["auroc"] < fitted["auroc_high"]
    held_out = sum(position(f"GENE{number}") < HELD_OUT_SHARE for number in range(60))
    assert (fitted["candidates"], result["fitted"]["candidates"]) == (30 * held_out, 30 * 60)
    bands = [row for row in result["calibration"] if (row["direction"], row["group"]) == ("pathogenic", "VUS")]
    assert sum(row["observed"] for row in bands) == fitted["reclassified"]
    # The fit never saw that the held-out genes are spared half of their upgrades.
    assert 1.4 < sum(row["expected"] for row in bands) / fitted["reclassified"] < 2.8
    model = outlooks.model_in_use(db)
    assert model.pathogenic.weights["is synonymous"] != shipped().pathogenic.weights["is synonymous"]
    assert model.benign == shipped().benign


def test_a_fit_without_the_held_out_genes_can_be_tested_again(tmp_path, cli):
    arguments, saved = (
        ("backtest", *releases(tmp_path, 30), "--no-score", "--held-out", "--json"),
        tmp_path / "fit.json",
    )
    fitting, again = (
        json.loads(cli(*arguments, *more).stdout) for more in (("--fit", "--save", saved), ("--outlook", saved))
    )
    assert fitting["fitted"]["candidates"] + sum(fitting["became"].values()) == 30 * 30
    assert (again["rows"], again["calibration"]) == (fitting["rows"], fitting["calibration"])


def test_too_few_reclassifications_are_not_fitted(tmp_path):
    old, new = (backtest.BacktestRelease(path, Options()) for path in releases(tmp_path, 3))
    with pytest.raises(UserError, match="A fit needs at least 20"):
        backtest.backtest(old, new, Scoring(score=False), fit=True)


def test_multipliers_move_towards_the_outcomes_but_stay_shrunk_and_in_order():
    """High votes are upgraded twenty times as often as low ones, and five points no more often than none."""
    chance, size = np.random.default_rng(0), 6_000
    sites = np.zeros(size, SITE)
    sites["status"], sites["stars"], sites["variation_id"] = Status.UNCERTAIN, 1, range(size)
    votes, points = chance.choice([0.01, 0.9], size, p=[0.97, 0.03]), chance.choice([0.0, 5.0], size)
    upgraded = chance.random(size) < np.where(votes > 0.8, 0.2, 0.01)
    cohort = Cohort(
        old_release=date(2024, 1, 1),
        new_release=date(2025, 1, 1),
        sites=sites,
        genes={},
        members=np.ones(size, bool),
        rankers={},
        votes=dict.fromkeys(Direction, votes),
        points=points,
        later=np.where(upgraded, Status.PATHOGENIC, Status.UNCERTAIN),
    )
    before, after = (model.pathogenic.multipliers for model in (shipped(), fit(cohort, cohort.members, shipped())))
    assert dict(before.vote)[0.8] * 2 < dict(after.vote)[0.8] / dict(after.vote)[0] < 20
    assert 1 <= dict(after.points)[5] / dict(after.points)[0] < dict(before.points)[5] / dict(before.points)[0] / 3
