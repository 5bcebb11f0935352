"""Scores every text in int8, then again, more finely, where int8's error could show in a probability.

An error of e between logits moves a probability p by about e p (1 - p). So it vanishes where the model is sure, and a
trained model is sure of most texts. A bound on e is set for each checkpoint, from made-up probes.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.clear_cut import CLEAR_CUT_TEXTS
from vuswatch_core.model.engine import loops
from vuswatch_core.model.engine.encoder import Layer, PackedEncoder, Product
from vuswatch_core.model.engine.int8 import Int8Linear
from vuswatch_core.model.engine.kernels import Arithmetic, Linear, Spans, by_text
from vuswatch_core.model.tokens import Packed, Tokenizer

TOLERANCE = 0.02
# The bound is the larger of two guesses: from how far the probes move the logits, and from the error on the probes.
_BOUND_PER_RANGE = 0.02
_BOUND_PER_MEAN_ERROR = 6
_BF16_ERROR_PER_BOUND = 0.11
"""The most that bf16 has moved a probability, as a share of the bound. A sharp model's second pass needs fp32."""
_USELESS_BOUND = 1.0
"""Past this, e p (1 - p) is no longer a fair estimate, and too many texts would be scored twice."""

# Made up. They add the notation and the numbers that the clear-cut texts lack.
_NOTATION = (
    "The c.2417G>A (p.Arg806His) change in exon 14 of MYO7B puts histidine in place of arginine at codon 806"
    " (rs73019284; gnomAD 0.004%, 11/251,312 alleles). Three probands with cardiomyopathy carry it (PMID: 20481736,"
    ' 31190452). SIFT: "Deleterious"; PolyPhen-2: "Benign"; REVEL 0.71.',
    "NM_004321.7:c.1187+5_1187+8delGTAA was absent from 248920 controls, and 4/4 tools expect a weaker 5' donor. In"
    " HEK293 cells a minigene kept 12% of normal splicing. p.L396Ffs*17 has a frequency of 3.2e-05 in Europeans.",
)


@dataclass(frozen=True)
class _Draft:
    layers: list[Layer]
    bound: float
    """The most that int8 is expected to move the gap between two logits."""
    second_pass: PackedEncoder


def attend_roughly(query: Tensor, key: Tensor, value: Tensor, query_spans: Spans, spans: Spans) -> Tensor:
    """As `kernels.attend`, in a third of the time. Its logits are rounded to bf16, and one over 88 gives NaN."""
    mixed = torch.empty(query.shape, dtype=query.dtype)
    parts = mixed.transpose(0, 1).split(query_spans.lengths, 1)
    for (q, k, v), part in zip(by_text(query, key, value, query_spans, spans), parts, strict=True):
        weights = torch.bmm(q, k.contiguous().mT)
        loops.exponentiate(weights.view(-1))
        torch.div(torch.bmm(weights, v), weights.sum(-1, True), out=part)
    return mixed.flatten(1)


def _converted(layers: list[Layer], convert: Callable[[Linear], Product]) -> list[Layer]:
    """The last layer's tail sees only first tokens, and is left as it is."""

    def converted(layer: Layer, *names: str) -> Layer:
        products: dict[str, Any] = {name: convert(getattr(layer, name)) for name in names}
        return replace(layer, **products)

    whole = [converted(layer, "query_key_value", "mix", "widen", "narrow") for layer in layers[:-1]]
    return [*whole, converted(layers[-1], "query_key_value")]


def _calibrate(checkpoint: Checkpoint, encoder: PackedEncoder, probes: Packed) -> _Draft:
    """Run the probes exactly, to set each product's rounding from its inputs; then in int8, to measure the error."""
    rounded: dict[Linear, Future[Int8Linear]] = {}

    def recording(linear: Linear) -> Product:
        def run(x: Tensor, spans: Spans) -> Tensor:
            rounded[linear] = encoder.threads.submit(Int8Linear, linear, x[~spans.ends])
            return linear(x)

        return run

    exact = encoder.threads.submit(encoder.run, probes, _converted(encoder.layers, recording)).result()
    layers = _converted(encoder.layers, lambda linear: rounded[linear].result())
    layers = [replace(layer, attend=attend_roughly, add_norm=loops.add_norm) for layer in layers]
    gaps, draft_gaps = (logits[:, :, None] - logits[:, None, :] for logits in (exact, encoder.logits(probes, layers)))
    moved, error = (gaps.amax(0) - gaps.amin(0)).max(), (draft_gaps - gaps).amax((1, 2)).mean()
    bound = float(torch.maximum(_BOUND_PER_RANGE * moved, _BOUND_PER_MEAN_ERROR * error))
    if _BF16_ERROR_PER_BOUND * bound <= TOLERANCE:
        return _Draft(layers=layers, bound=bound, second_pass=encoder)
    return _Draft(
        layers=layers,
        bound=bound,
        second_pass=PackedEncoder(checkpoint, Arithmetic(torch.device("cpu"), torch.float32)),
    )


class Drafter:
    def __init__(self, checkpoint: Checkpoint, encoder: PackedEncoder) -> None:
        """Calibrates in the background, while the caller prepares its first texts."""
        texts = [*CLEAR_CUT_TEXTS, *_NOTATION]
        probes, _ = Tokenizer(checkpoint.tokenizer, checkpoint.max_tokens).encode(texts)
        self._encoder = encoder
        self._draft = ThreadPoolExecutor(1, "calibration").submit(_calibrate, checkpoint, encoder, probes)

    def logits(self, packed: Packed) -> Tensor:
        draft = self._draft.result()
        if not draft.bound < _USELESS_BOUND:
            return draft.second_pass.logits(packed)
        logits = self._encoder.logits(packed, draft.layers)
        probabilities = logits.softmax(-1)
        # Any comparison with NaN is false, so such a text is scored again too.
        sure = (probabilities * (1 - probabilities)).amax(1) * draft.bound <= TOLERANCE
        if not sure.all():
            logits[~sure] = draft.second_pass.logits(packed.take((~sure).nonzero()[:, 0].tolist()))
        return logits
