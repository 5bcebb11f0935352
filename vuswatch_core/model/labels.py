"""Which of a checkpoint's three outputs is which class."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError

_WORDS = {
    Label.PATHOGENIC: {"p", "lp", "plp", "lpp", "path", "pathogenic", "likelypathogenic"},
    Label.UNCERTAIN: {"u", "us", "vus", "vous", "uncertain", "unknown", "uncertainsignificance"},
    Label.BENIGN: {"b", "lb", "blb", "lbb", "ben", "benign", "likelybenign"},
}
PAPER_ORDER = (0, 1, 2)
# An order fits when each class's output leads the other two on that class's summaries, in mean probability.
_CLEAR_LEAD = 0.2
_FAINT_LEAD = 0.1
"""A lead between the two is refused, or rounding could make two machines read one model in different orders."""


def named_order(id2label: Mapping[str, str]) -> tuple[int, ...] | None:
    """The output's index for each `Label`. None for bare names, such as LABEL_0."""
    if not isinstance(id2label, Mapping):
        raise UserError("its id2label is not a mapping from 0, 1 and 2 to names")
    if sorted(id2label) != ["0", "1", "2"]:
        raise UserError(f"it has {len(id2label)} classes, not the three P/LP, VUS and B/LB")
    names = [str(id2label[index]) for index in "012"]
    if all(name.lower() in (f"label_{index}", str(index)) for index, name in enumerate(names)):
        return None
    labels = [_label(name) for name in names]
    if set(labels) != set(Label):
        raise UserError(f"its id2label has {', '.join(map(repr, names))}: name the classes P/LP, VUS and B/LB")
    return tuple(labels.index(label) for label in Label)


def observed_order(means: NDArray[np.float64]) -> tuple[int, ...]:
    """For bare names: the one order that fits `clear_cut.class_means`, or else the paper's, for the check to judge."""
    order = tuple(means.argmax(axis=1).tolist())
    _, second, first = np.sort(means, axis=1).T
    lead = (first - second).min()
    if order == PAPER_ORDER or len(set(order)) < len(order) or not lead >= _FAINT_LEAD:
        return PAPER_ORDER
    if lead < _CLEAR_LEAD:
        raise UserError(
            "the model's classes have no names, and clear-cut summaries do not show their order beyond doubt: "
            "name them P/LP, VUS and B/LB under id2label in its config.json, or fit a new head with `vuswatch fit-head`"
        )
    return order


def _label(name: str) -> Label | None:
    words = set(re.findall("[a-z]+", name.lower()))
    found = [label for label, known in _WORDS.items() if words & known]
    return found[0] if len(found) == 1 and not words & {"not", "non"} else None
