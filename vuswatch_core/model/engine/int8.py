"""A matrix product in int8, at twice the speed of bf16.

Plain rounding spends the 8 bits on a few very large features. So inputs are centred, their features are evened out
against the weights', and a Hadamard matrix spreads what still stands out. The weights take the inverse of each step.
"""

import torch
from torch import Tensor

from vuswatch_core.model.engine.kernels import PACK_TOKENS, Linear, Spans
from vuswatch_core.model.engine.loops import SPREAD_OVER, ZERO, round_rows, scale_rows

_ROWS_IN_RANGE = 0.98


class Int8Linear:
    def __init__(self, exact: Linear, sample: Tensor) -> None:
        """`sample` holds inputs that `exact` got for typical tokens."""
        self._exact = exact
        weight, bias = exact.parameters()
        inputs, weights = sample.float(), weight.float()
        centre = inputs.mean(0)
        self._bias = torch.addmv(bias.float(), weights, centre)
        sizes = inputs.sub_(centre).square_().mean(0).sqrt()
        self._gain = ((weights.square_().mean(0).sqrt() + 1e-6) / (sizes + sizes.mean() / 2 + 1e-6)).sqrt()
        self._shift = -centre * self._gain
        # GELU is cheap only inside the product, where all rows share one step.
        self._step = float(self._round(sample, 0)[1].quantile(_ROWS_IN_RANGE)) if exact.gelu else 0.0

        rounded, steps = round_rows(weight, 1 / (SPREAD_OVER * self._gain), torch.zeros_like(centre))
        signed = rounded.bitwise_xor_(ZERO).view(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(signed, [PACK_TOKENS, len(centre)])
        self._weight = packed, steps, torch.zeros(len(steps), dtype=torch.long)

    def _round(self, x: Tensor, least_step: float) -> tuple[Tensor, Tensor]:
        return round_rows(x, self._gain, self._shift, least_step)

    def __call__(self, x: Tensor, spans: Spans) -> Tensor:
        rounded, steps = self._round(x, self._step)
        # A text's first token gives its score, and much attention rests on its last. Both stay in bf16.
        if self._exact.gelu:
            y = self._product(rounded, self._step, self._bias, "gelu")
            kept = spans.ends | ~(steps <= self._step * 1.0001)
        else:
            y = self._product(rounded, 1.0, None, "none")
            scale_rows(y, steps, self._bias)
            kept = spans.ends
        rows = kept.nonzero()[:, 0]
        return y.index_copy_(0, rows, self._exact(x.index_select(0, rows)))

    def _product(self, x: Tensor, step: float, bias: Tensor | None, after: str) -> Tensor:
        product = torch.ops.onednn.qlinear_pointwise
        y: Tensor = product(x, step, ZERO, *self._weight, bias, 1.0, 0, torch.bfloat16, after, [], "none")
        return y
