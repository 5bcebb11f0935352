import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from vuswatch_core.errors import UserError
from vuswatch_study.training.metrics import measure
from vuswatch_study.validation import bootstrap, functional
from vuswatch_study.validation.functional import Shares


@pytest.mark.parametrize("present", [(0, 1, 2), (0, 2), (1,)])
def test_a_row_of_weights_gives_the_figures_of_that_resample(present):
    random = np.random.default_rng(0)
    truth = random.choice(present, 60)
    probabilities = random.dirichlet([0.4] * 3, 60).round(1)  # Rounded, for ties.
    weights = bootstrap.resample(random.integers(0, 15, 60).tolist(), 5, seed=1)
    draws = bootstrap.measure_draws(weights, truth, probabilities)
    for number, row in enumerate(weights.astype(int)):
        expected = measure(truth.repeat(row), probabilities.repeat(row, axis=0))
        for name, values in draws.items():
            assert values[number] == pytest.approx(np.nan if expected[name] is None else expected[name], nan_ok=True)


def accuracy_interval(right, groups):
    draws = bootstrap.share(bootstrap.resample(groups, 4000, 0), right, np.ones(len(right), bool))
    return bootstrap.estimate(right.mean(), draws)


def test_intervals_agree_with_scipy_and_do_not_shrink_with_copies_of_a_gene():
    right = np.arange(200) < 160
    expected = stats.bootstrap((right,), np.mean, method="percentile", rng=0).confidence_interval
    plain = accuracy_interval(right, range(200))
    assert (plain.low, plain.high) == pytest.approx(expected, abs=0.011)
    assert accuracy_interval(right.repeat(5), np.arange(200).repeat(5).tolist()) == plain


def test_there_is_no_interval_where_resampling_says_nothing():
    assert accuracy_interval(np.arange(40) < 30, ["one gene"] * 40) == bootstrap.Estimate(0.75)
    assert accuracy_interval(np.ones(40, bool), range(40)) == bootstrap.Estimate(1.0)


def test_classes_follow_the_shares_and_keep_ties_together():
    assert functional.by_quantile(np.arange(1000), Shares()).tolist() == [2] * 725 + [1] * 64 + [0] * 211
    assert len(set(functional.by_quantile(np.zeros(50), Shares()))) == 1
    with pytest.raises(UserError):
        Shares(0.5, 0.6)


def test_table_2_agrees_with_scikit_learn_and_scipy():
    random = np.random.default_rng(0)
    damage = random.normal(size=100)
    ratios = stats.norm.cdf(damage + random.normal(size=100))
    found = functional.compare(ratios, damage, Shares(0.2, 0.7), 100, 0)

    truth, called = (2 - np.digitize(x, np.quantile(x, [0.7, 0.8])) for x in (damage, ratios))
    assert found["accuracy"].value == pytest.approx(metrics.accuracy_score(truth, called))
    assert found["f1"].value == pytest.approx(metrics.f1_score(truth, called, average="weighted"))
    assert found["precision"].value == pytest.approx(metrics.precision_score(truth, called, average="weighted"))
    assert found["chance_accuracy"] == pytest.approx(0.2**2 + 0.1**2 + 0.7**2)
    for name, pair in {"auc_p_b": (0, 2), "auc_p_vus": (0, 1), "auc_b_vus": (1, 2)}.items():
        among = np.isin(truth, pair)
        assert found[name].value == pytest.approx(metrics.roc_auc_score(truth[among] == pair[0], ratios[among]))
        assert found[name].low < found[name].value < found[name].high
    assert found["mann_whitney_p"] == pytest.approx(stats.mannwhitneyu(damage[called == 0], damage[called == 2]).pvalue)
    assert found["median_shift"] > 0


def test_the_ratio_is_the_papers():
    assert functional.ratio(np.array([[0.06, 0.92, 0.02], [0, 1, 0]])) == pytest.approx([0.75, 0.5])
