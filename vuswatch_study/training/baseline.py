"""TF-IDF with logistic regression: the model to beat, and a teacher on small files."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from vuswatch_core.errors import UserError
from vuswatch_study.training.labelled import LABELS
from vuswatch_study.training.metrics import Classes, Matrix


def fit_baseline(
    texts: Sequence[str], truth: Classes, weights: Sequence[float] | None = None
) -> Callable[[Sequence[str]], Matrix]:
    """Fit word 1-2-grams, and return a function from texts to probabilities in the order of `Label`."""
    if len(np.unique(truth)) < len(LABELS):
        raise UserError("the TF-IDF baseline needs training summaries of all three classes")
    model = make_pipeline(
        TfidfVectorizer(
            ngram_range=(1, 2), sublinear_tf=True, min_df=min(2, len(texts) // 50 + 1), max_features=200_000
        ),
        LogisticRegression(C=10, max_iter=1000),
    )
    model.fit(texts, truth, logisticregression__sample_weight=weights)
    return lambda unseen: np.asarray(model.predict_proba(unseen)) if len(unseen) else np.empty((0, len(LABELS)))
