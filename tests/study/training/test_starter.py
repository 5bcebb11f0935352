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


@pytest.fixture
def unseen(real_data):
    seen = read_seen_genes(STARTER_FOLDER)
    assert not set(SCREEN_GENES) & (seen.trained | seen.calibrated)
    return [row for row in read_labelled(real_data / "summaries.jsonl.gz") if row not in seen]


@pytest.fixture(scope="module")
def starter():
    return predictors.from_checkpoint("starter", resolve("starter"), None, SILENT)


def test_starter_meets_its_targets_on_laboratories_in_unseen_genes(starter, unseen):
    tests, _ = corpus.examples([row for row in unseen if not row.expert], Preparer())
    scores = starter.predict([example.evidence for example in tests])
    figures = measure(classes(example.row.label for example in tests), scores)
    assert figures["n"] > 200
    assert figures["accuracy"] >= 0.90 and figures["f1"] >= 0.87
    assert figures["vus_high"] <= 0.04 and figures["pathogenic_high"] >= 0.7


def test_starter_weighs_evidence(starter, unseen):
    """On fewer summaries than `evaluate` takes, to be quick."""
    Random(0).shuffle(unseen)
    found = behaviour.choose_summaries(unseen, Preparer())
    few = replace(
        found,
        rare_damaging_vus=found.rare_damaging_vus[:5],
        pathogenic=found.pathogenic[:8],
        expert_vus=found.expert_vus[:80],
        expert_points=found.expert_points[:80],
    )
    results = behaviour.run_checks(few, starter, Preparer(), behaviour.added_sentences(), resamples=0, seed=0)
    assert {row["check"]: row["outcome"] for row in results} == dict.fromkeys(behaviour.CHECKS, "met")
