"""The rows of DAVI's Table 5, and one more for telling PS3 from BS3."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sklearn.metrics import average_precision_score, roc_auc_score

from vuswatch_core.literature.classifier import AssayCode, PassageClassifier
from vuswatch_core.literature.words import stems, with_pairs
from vuswatch_study.literature.dataset import PassageExample, pair_labels
from vuswatch_study.literature.training import target_sentence

COLUMNS = ("perspective", "model", "auroc", "auprc", "tp", "tn", "fp", "fn", "precision", "recall", "f1", "unclear")


def table(classifier: PassageClassifier, examples: Sequence[PassageExample]) -> list[dict[str, Any]]:
    """By sentence, and by article: a (variant, article) pair is positive if any of its passages is."""
    verdicts = [classifier.classify(example.text, "") for example in examples]
    called = [verdict.code is not None for verdict in verdicts]
    pairs = pair_labels(examples)
    found = {example.pair for example, positive in zip(examples, called, strict=True) if positive}
    name = classifier.evidence.features.value
    truth = [example.positive for example in examples]
    return [
        _row("by sentence", name, truth, called) | _ranking(truth, [verdict.probability for verdict in verdicts]),
        _row("by article", name, list(pairs.values()), [pair in found for pair in pairs]),
    ]


def code_table(classifier: PassageClassifier, examples: Sequence[PassageExample]) -> list[dict[str, Any]]:
    """BS3 is the positive class. The counts leave out the passages that are called unclear."""
    coded = [(example.code is AssayCode.BS3, target_sentence(example)) for example in examples if example.code]
    if not coded:
        return []
    read = ((truth, classifier.code(text)) for truth, text in coded)
    calls = [(truth, code is AssayCode.BS3) for truth, code in read if code is not AssayCode.UNCLEAR]
    scores = [classifier.benign.probability(with_pairs(stems(text))) for _, text in coded]
    row = _row("BS3 against PS3", "tfidf", [truth for truth, _ in calls], [called for _, called in calls])
    return [row | _ranking([truth for truth, _ in coded], scores) | {"unclear": len(coded) - len(calls)}]


def _row(perspective: str, model: str, truth: Sequence[bool], called: Sequence[bool]) -> dict[str, Any]:
    counts = Counter(zip(truth, called, strict=True))
    tp, tn, fp, fn = counts[True, True], counts[False, False], counts[False, True], counts[True, False]
    shares = {"precision": (tp, tp + fp), "recall": (tp, tp + fn), "f1": (2 * tp, 2 * tp + fp + fn)}
    row = dict.fromkeys(COLUMNS) | {"perspective": perspective, "model": model, "tp": tp, "tn": tn, "fp": fp, "fn": fn}
    return row | {name: part / whole if whole else None for name, (part, whole) in shares.items()}


def _ranking(truth: Sequence[bool], scores: Sequence[float]) -> dict[str, float]:
    if len(set(truth)) < 2:
        return {}
    return {"auroc": float(roc_auc_score(truth, scores)), "auprc": float(average_precision_score(truth, scores))}
