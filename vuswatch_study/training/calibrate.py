"""Make a model's probabilities mean what they say, on genes that it did not train on."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from vuswatch_study.training.metrics import UNCERTAIN, Classes, Matrix, share_high

MOST_VUS_HIGH = 0.03
"""The share of the calibration genes' VUS that may score 0.8 or more."""
_PRIOR = 4.0
"""Pulls towards no change, with the weight of a few dozen summaries: a small sample moves the model little."""
_FLATTEST = 0.25


class Calibration(NamedTuple):
    scale: float
    shift: tuple[float, ...]

    def probabilities(self, logits: Matrix) -> Matrix:
        return np.asarray(softmax(logits * self.scale + self.shift, axis=1))


def calibrate(logits: Matrix, truth: Classes) -> Calibration:
    """Fit a temperature and a bias for each class, then soften until few VUS score high."""

    def loss(values: Matrix) -> float:
        fitted = log_softmax(logits * np.exp(values[0]) + values[1:], axis=1)
        return float(_PRIOR * values @ values - fitted[np.arange(len(truth)), truth].sum())

    values = minimize(loss, np.zeros(1 + logits.shape[1])).x
    for softening in np.linspace(1, _FLATTEST, 76):
        found = Calibration(float(np.exp(values[0]) * softening), tuple((values[1:] * softening).tolist()))
        if (share_high(truth, found.probabilities(logits), UNCERTAIN) or 0) <= MOST_VUS_HIGH:
            break
    return found
