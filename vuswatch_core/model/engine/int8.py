"""A matrix product in int8, at twice the speed of bf16, or of fp32 on a CPU that lacks bf16.

Plain rounding spends the 8 bits on a few very large features. So inputs are centred, their features are evened out
against the weights', and a Hadamard matrix spreads what still stands out. The weights take the inverse of each step.
"""

import torch
from torch import Tensor

from vuswatch_core.model.engine.kernels import PACK_TOKENS, Linear, Spans, has_bf16
from vuswatch_core.model.engine.loops import SPREAD_OVER, ZERO, round_rows, scale_rows


class Int8Linear:
    def __init__(self, exact: Linear, sample: Tensor) -> None:
        """`sample` holds inputs that `exact` got for typical tokens."""
        self._exact = exact
        weight, bias = exact.parameters()
        inputs, weights = sample.float(), weight.float()
        centre = inputs.mean(0)
        self._bias = torch.addmv(bias.float(), weights, centre)
        sizes = (inputs - centre).square_().mean(0).sqrt()
        self._gain = ((weights.square().mean(0).sqrt() + 1e-6) / (sizes + sizes.mean() / 2 + 1e-6)).sqrt()
        self._shift = -centre * self._gain

        # Older CPUs add each pair of products in 16 bits, which 255 times a pair of weights must not overflow.
        inverse = 1 / (SPREAD_OVER * self._gain)
        rounded, steps = round_rows(weight, inverse, torch.zeros_like(centre), pairs=not has_bf16())
        signed = rounded.bitwise_xor_(ZERO).view(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(signed, [PACK_TOKENS, len(centre)])
        self._weight = packed, steps, torch.zeros(len(steps), dtype=torch.long)

    def __call__(self, x: Tensor, spans: Spans) -> Tensor:
        rounded, steps = round_rows(x, self._gain, self._shift)
        product = torch.ops.onednn.qlinear_pointwise
        y: Tensor = product(rounded, 1.0, ZERO, *self._weight, None, 1.0, 0, x.dtype, "none", [], "none")
        scale_rows(y, steps, self._bias, self._exact.gelu)
        # A text's first token gives its score, and much attention rests on its last. Neither is rounded.
        rows = spans.ends.nonzero()[:, 0]
        return y.index_copy_(0, rows, self._exact(x.index_select(0, rows)))
