"""Fit a classification head on an encoder that stays as it is: one pass over the texts, then logistic regression."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from vuswatch_core.progress import Reporter
from vuswatch_study.training import corpus
from vuswatch_study.training.encoder import Encoder
from vuswatch_study.training.metrics import Matrix, classes

_REGULARISATION = 0.02
"""scikit-learn's C, for standardised features. It is strong, as there are about as many features as summaries."""
_NEARLY_LINEAR = 0.25
"""Standardised features are shrunk by this before the head's tanh, which then only tames outliers."""


def fit_head(encoder: Encoder, training: Sequence[corpus.Example], reporter: Reporter) -> None:
    """The head is a dense layer, a tanh and a last layer. The first is set to standardise, and the last is fitted."""
    with reporter.progress("Reading summaries") as progress:
        states = encoder.states([example.evidence for example in training], progress)
    spread = states.std(axis=0)
    gain = _NEARLY_LINEAR / np.maximum(spread, spread.mean() / 10 + 1e-6)
    shift = -gain * states.mean(axis=0)
    weights = np.array(corpus.weights(training))
    fitted = LogisticRegression(C=_REGULARISATION / _NEARLY_LINEAR**2, max_iter=1000).fit(
        np.tanh(states * gain + shift), classes(example.row.label for example in training), weights / weights.mean()
    )
    model = encoder.model
    if model.config.model_type == "bert":
        dense, last = model.bert.pooler.dense, model.classifier
    else:
        dense, last = model.classifier.dense, model.classifier.out_proj
    _set(dense, np.diag(gain), shift)
    _set(last, fitted.coef_, fitted.intercept_)


@torch.no_grad()
def _set(layer: torch.nn.Linear, weight: Matrix, bias: Matrix) -> None:
    layer.weight.copy_(torch.from_numpy(weight))
    layer.bias.copy_(torch.from_numpy(bias))
