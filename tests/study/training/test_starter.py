from dataclasses import replace
from random import Random

import pytest

from vuswatch_core.model.checkpoint import STARTER_FOLDER, resolve
from vuswatch_core.progress import SILENT
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus
from vuswatch_study.training.labelled import read_labelled
from vuswatch_study.training.metrics import classes, measure
from vuswatch_study.training.recipe import SCREEN_GENES
from vuswatch_study.training.split import read_seen_genes
from vuswatch_study.validation import behaviour, predictors

MISSED = pytest.mark.xfail(strict=True, reason="a missed target, which docs/validation.md reports")


@pytest.fixture(scope="module")
def unseen(real_data):
    seen = read_seen_genes(STARTER_FOLDER)
    assert not set(SCREEN_GENES) & (seen.trained | seen.calibrated)
    return [row for row in read_labelled(real_data / "summaries.jsonl.gz") if row not in seen]


@pytest.fixture(scope="module")
def starter():
    return predictors.from_checkpoint("starter", resolve("starter"), None, SILENT)


@pytest.fixture(scope="module")
def figures(starter, unseen):
    """On laboratories' summaries of unseen genes."""
    tests, _ = corpus.examples([row for row in unseen if not row.expert], Preparer())
    return measure(classes(example.row.label for example in tests), starter.predict([test.evidence for test in tests]))


def test_starter_tells_the_classes_apart_and_scores_few_vus_high(figures):
    assert figures["n"] > 200
    assert figures["f1"] >= 0.87 and figures["vus_high"] <= 0.04


@pytest.mark.parametrize(("figure", "target"), [pytest.param("accuracy", 0.91, marks=MISSED), ("pathogenic_high", 0.7)])
def test_starter_meets_its_target(figures, figure, target):
    assert figures[figure] >= target


@pytest.fixture(scope="module")
def outcomes(starter, unseen):
    """On fewer summaries than `evaluate` takes, to be quick."""
    found = behaviour.choose_summaries(Random(0).sample(unseen, len(unseen)), Preparer())
    few = replace(
        found,
        rare_damaging_vus=found.rare_damaging_vus[:5],
        pathogenic=found.pathogenic[:8],
        expert_vus=found.expert_vus[:80],
        expert_points=found.expert_points[:80],
    )
    results = behaviour.run_checks(few, starter, Preparer(), behaviour.added_sentences(), resamples=0, seed=0)
    return {row["check"]: row["outcome"] for row in results}


@pytest.mark.parametrize("check", behaviour.CHECKS)
def test_starter_weighs_evidence(outcomes, check):
    assert outcomes[check] == "met"
