from dataclasses import replace
from datetime import date
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from tests.support.releases import sub, text, vcv
from tests.support.scoring import StatedContext
from vuswatch import backtest
from vuswatch.choosing import Scoring
from vuswatch_core.errors import UserError
from vuswatch_core.priority.models import Model
from vuswatch_producer.ingest import Options
from vuswatch_study.backtest.measures import curve


def test_ties_count_as_the_mean_over_their_orders():
    keys, became = np.array([3.0, 1, 1, 1, 0]), np.array([False, True, False, True, True])
    ranking = curve(keys, became, np.zeros(5, int), np.ones((1, 1)))
    for taken in range(1, 6):
        orders = [sorted(order, key=lambda place: -keys[place])[:taken] for order in permutations(range(5))]
        assert ranking.hits_in_top([taken]) == pytest.approx(np.mean([became[top].sum() for top in orders]))


def test_the_area_under_the_curve_is_scikit_learns_in_every_resample():
    chance = np.random.default_rng(0)
    keys, genes, weights = chance.integers(60, size=300), chance.integers(8, size=300), chance.integers(1, 4, (3, 8))
    became = chance.random(300) < keys / 400
    expected = [roc_auc_score(became, keys, sample_weight=row[genes]) for row in weights]
    assert curve(keys, became, genes, weights).auroc() == pytest.approx(expected)


def test_releases_with_a_known_answer(tmp_path, home, db, monkeypatch):
    """Of 400 VUS, the 100 with the highest scores include 30 of the 40 that became pathogenic."""
    old = [
        sub(n, n, summary=text(0.9 - n / 1000, n / 1000), consequence="nonsense" if n > 350 else "missense variant")
        for n in range(1, 401)
    ]
    became = {
        **dict.fromkeys([*range(1, 31), *range(391, 401)], "Pathogenic"),
        **dict.fromkeys(range(301, 321), "Benign"),
    }
    new = [replace(s, classification=became.get(s.variant, s.classification)) for s in old if s.variant != 200]
    new[0] = replace(new[0], variant=999)
    old.append(sub(500, 500, "Pathogenic", text(0.99)))
    releases = [
        backtest.BacktestRelease(vcv(tmp_path / day, day, subs), Options())
        for day, subs in (("2020-01-01", old), ("2024-01-01", new))
    ]
    with pytest.raises(UserError, match="give the old release first"):
        backtest.backtest(*releases[::-1], Scoring())

    monkeypatch.setattr(backtest, "caution", lambda model, day: None)
    result = backtest.backtest(*releases, Scoring(), StatedContext)
    assert result.became == {"VUS": 339, "P/LP": 40, "B/LB": 20, "withdrawn": 1}
    rows = {(row["direction"], row["group"], row["top"], row["ranker"]): row for row in result.rows}

    def figures(*key):
        return pytest.approx([rows[key][name] for name in ("taken", "precision", "recall", "lift")])

    assert figures("pathogenic", "all", "100", "vuswatch") == [100, 0.3, 0.75, 3]
    assert figures("pathogenic", "all", "1%", "pooled") == [4, 1, 0.1, 10]
    assert figures("pathogenic", "all", "1%", "truncating") == [4, 0.2, 0.02, 2]
    assert figures("pathogenic", "all", "100", "random") == [100, 0.1, 0.25, 1]
    assert figures("pathogenic", "missense", "100", "score") == [100, 0.3, 1, 3.5]
    assert figures("benign", "all", "100", "score") == [100, 0.2, 1, 4]
    top = rows["pathogenic", "all", "100", "vuswatch"]
    assert (top["precision_low"], top["precision_high"]) == pytest.approx(binomtest(30, 100).proportion_ci())
    assert not home.exists()
    assert db.execute("select * from release").fetchall() == []


def test_it_says_when_the_model_may_know_the_later_labels():
    assert "may have been trained on labels given after 2020-01-01" in backtest.caution(
        Model("starter"), date(2020, 1, 1)
    )
    assert backtest.caution(Model("starter"), date(2099, 1, 1)) is None
