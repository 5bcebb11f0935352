"""Score texts with a checkpoint, in this process or on Triton."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.clear_cut import CLEAR_CUT_TEXTS, class_means
from vuswatch_core.model.labels import PAPER_ORDER, observed_order
from vuswatch_core.model.tokens import Packed, Tokenizer

Probabilities = NDArray[np.float64]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextScores:
    probabilities: Probabilities
    """One row a text, in the order of `Label`."""
    cut: list[bool]
    """Whether the text went past the model's limit, so that its end was not read."""


class Scorer(Protocol):
    def score(self, texts: Sequence[str]) -> TextScores:
        """Raises `OutageError` for a fault of the server. Any other exception is caused by one of the texts."""


@dataclass(frozen=True)
class _ModelScorer:
    tokenizer: Tokenizer
    infer: Callable[[Packed], NDArray[np.float32]]

    def score(self, texts: Sequence[str]) -> TextScores:
        if not texts:
            return TextScores(np.empty((0, 3)), [])
        packed, cut = self.tokenizer.encode(texts)
        probabilities = self.infer(packed).astype(np.float64)
        if not np.isfinite(probabilities).all():
            raise ArithmeticError("the model's output is not a number")
        return TextScores(probabilities, cut)


@dataclass(frozen=True)
class _ReorderingScorer:
    """For a model whose classes have no names."""

    unordered: Scorer

    @cached_property
    def _order(self) -> tuple[int, ...]:
        order = observed_order(class_means(self.unordered.score(CLEAR_CUT_TEXTS).probabilities))
        if order != PAPER_ORDER:
            outputs = ", ".join(f"LABEL_{index} is {label}" for label, index in zip(Label, order, strict=True))
            _log.warning("The model's classes have no names. Going by clear-cut summaries, %s.", outputs)
        return order

    def score(self, texts: Sequence[str]) -> TextScores:
        scores = self.unordered.score(texts)
        return replace(scores, probabilities=scores.probabilities[:, self._order])


def open_scorer(
    checkpoint: Checkpoint,
    triton_url: str | None = None,
    *,
    own_process: bool = True,
    on_miss: Callable[[], object] = lambda: None,
) -> Scorer:
    """Open it after any fork. A scorer on Triton imports no torch, connects on first use and outlives an outage.

    `own_process` and `on_miss` go to an `Engine` in this process. Triton counts its own misses.
    """
    tokenizer = Tokenizer(checkpoint.tokenizer, checkpoint.max_tokens)
    if tokenizer.backend.get_vocab_size() > checkpoint.config.get("vocab_size", 0):
        raise UserError(f"cannot use the model {checkpoint.name!r}: its tokenizer has more words than its vocab_size")
    if triton_url:
        from vuswatch_core.model.triton.client import Connection  # imports gRPC

        scorer = _ModelScorer(tokenizer, partial(Connection(triton_url).score, checkpoint))
    else:
        from vuswatch_core.model.engine import Engine  # imports torch

        scorer = _ModelScorer(tokenizer, Engine(checkpoint, own_process=own_process, on_miss=on_miss).probabilities)
    return _ReorderingScorer(scorer) if checkpoint.bare_labels else scorer
