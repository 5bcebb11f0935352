"""Refuse a checkpoint whose classes are mixed up, before its scores reach a table."""

from itertools import permutations

import numpy as np

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError
from vuswatch_core.model.clear_cut import CLEAR_CUT_TEXTS, class_means
from vuswatch_core.model.scorer import Scorer

# Over the three classes, the right class's mean probability sums to 1 by chance and to 3 for a perfect model.
ABOVE_CHANCE = 1.15


def check(scorer: Scorer) -> None:
    """Raise `UserError` unless the scorer reads a dozen clear-cut summaries the right way round."""
    try:
        means = class_means(scorer.score(CLEAR_CUT_TEXTS).probabilities)
    except ArithmeticError as error:
        raise UserError(f"{error}: its weights are damaged. Give `--model FOLDER` or `--model starter`") from error
    agreement = {order: float(np.trace(means[:, order])) for order in permutations(range(3))}
    best = max(agreement, key=agreement.__getitem__)
    if agreement[best] < ABOVE_CHANCE:
        cause = "cannot tell clear-cut summaries apart, as if its head were untrained (`vuswatch fit-head` fits one)"
    elif best != (0, 1, 2):
        labels = list(Label)
        swaps = ", ".join(f"{labels[true]} as {labels[read]}" for true, read in enumerate(best) if true != read)
        cause = f"gets clear-cut summaries backwards ({swaps}): check id2label in its config.json"
    else:
        return
    raise UserError(f"the model {cause}. Give another with `--model FOLDER`, or try `--model starter`")
