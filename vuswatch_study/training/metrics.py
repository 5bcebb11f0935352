"""Figures for a three-class model. Classes are numbered in the order of `Label`."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_study.training.labelled import LABELS

HIGH = 0.8
PATHOGENIC, UNCERTAIN, BENIGN = range(len(LABELS))

Classes = NDArray[np.int64]
Matrix = NDArray[np.float64]


def classes(labels: Iterable[Label]) -> Classes:
    return np.array([LABELS.index(label) for label in labels], np.int64)


def share_high(truth: Classes, probabilities: Matrix, of: int) -> float | None:
    """The share of a class that is scored 0.8 or more for P/LP."""
    scores = probabilities[truth == of, PATHOGENIC]
    return float(np.mean(scores >= HIGH)) if len(scores) else None


def measure(truth: Classes, probabilities: Matrix) -> dict[str, float | None]:
    """Means are over the classes in `truth`, unweighted. A figure that the sample cannot give is None."""
    if not len(truth):
        return {"n": 0}
    present, predicted = np.unique(truth), probabilities.argmax(1)
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, labels=present, average="macro", zero_division=0
    )
    areas = [roc_auc_score(truth == c, probabilities[:, c]) for c in present if len(present) > 1]
    return {
        "n": len(truth),
        "accuracy": float(np.mean(predicted == truth)),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "auroc": float(np.mean(areas)) if areas else None,
        "vus_high": share_high(truth, probabilities, UNCERTAIN),
        "pathogenic_high": share_high(truth, probabilities, PATHOGENIC),
    }
