"""Score texts with a checkpoint, in this process or on Triton."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.tokens import Packed, Tokenizer

Probabilities = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    probabilities: Probabilities
    """One row a text, in the order of `Label`."""
    cut: list[bool]
    """Whether the text went past the model's limit, so that its end was not read."""


class Scorer(Protocol):
    def score(self, texts: Sequence[str]) -> Scores:
        """Raises `OutageError` for a fault of the server. Any other exception is caused by one of the texts."""


@dataclass(frozen=True)
class _ModelScorer:
    tokenizer: Tokenizer
    infer: Callable[[Packed], NDArray[np.float32]]

    def score(self, texts: Sequence[str]) -> Scores:
        if not texts:
            return Scores(np.empty((0, 3)), [])
        packed, cut = self.tokenizer.encode(texts)
        probabilities = self.infer(packed).astype(np.float64)
        if not np.isfinite(probabilities).all():
            raise ArithmeticError("the model's output is not a number")
        return Scores(probabilities, cut)


def open_scorer(checkpoint: Checkpoint, triton_url: str | None = None, *, own_process: bool = True) -> Scorer:
    """Open it after any fork. A scorer on Triton imports no torch, connects on first use and outlives an outage."""
    tokenizer = Tokenizer(checkpoint.tokenizer, checkpoint.max_tokens)
    if tokenizer.backend.get_vocab_size() > checkpoint.config.get("vocab_size", 0):
        raise UserError(f"cannot use the model {checkpoint.name!r}: its tokenizer has more words than its vocab_size")
    if triton_url:
        from vuswatch_core.model.triton.client import Connection

        return _ModelScorer(tokenizer, partial(Connection(triton_url).score, checkpoint))

    from vuswatch_core.model.engine import Engine

    return _ModelScorer(tokenizer, Engine(checkpoint, own_process=own_process).probabilities)
