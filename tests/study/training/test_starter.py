from vuswatch_core.model.checkpoint import STARTER_FOLDER
from vuswatch_core.model.summaries import load_scorer
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus
from vuswatch_study.training.labelled import read_labelled
from vuswatch_study.training.metrics import classes, measure
from vuswatch_study.training.recipe import SCREEN_GENES
from vuswatch_study.training.split import read_seen_genes


def test_starter_meets_its_targets_on_laboratories_in_unseen_genes(real_data):
    seen = read_seen_genes(STARTER_FOLDER)
    assert not set(SCREEN_GENES) & (seen.trained | seen.calibrated)
    rows = [row for row in read_labelled(real_data / "summaries.jsonl.gz") if not row.expert and row not in seen]
    tests, _ = corpus.examples(rows, Preparer())
    scores = load_scorer("starter").score([example.evidence for example in tests])
    figures = measure(classes(example.row.label for example in tests), scores.probabilities)
    assert figures["n"] > 200
    assert figures["accuracy"] >= 0.90 and figures["f1"] >= 0.87
    assert figures["vus_high"] <= 0.04 and figures["pathogenic_high"] >= 0.7
