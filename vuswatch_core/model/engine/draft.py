"""An encoder's layers in int8, for a fast first pass."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from vuswatch_core.model.engine import loops
from vuswatch_core.model.engine.encoder import Layer, PackedEncoder, Product
from vuswatch_core.model.engine.int8 import Int8Linear
from vuswatch_core.model.engine.kernels import Linear, Spans, by_text
from vuswatch_core.model.tokens import Packed


def attend_roughly(query: Tensor, key: Tensor, value: Tensor, query_spans: Spans, spans: Spans) -> Tensor:
    """As `kernels.attend`, faster: three times with bf16, to which its logits are rounded. One over 88 gives NaN."""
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


def int8_layers(encoder: PackedEncoder, probes: Packed) -> list[Layer]:
    """Each product's rounding is set from the inputs that the probes give it."""
    rounded: dict[Linear, Future[Int8Linear]] = {}

    def recording(linear: Linear) -> Product:
        def run(x: Tensor, spans: Spans) -> Tensor:
            rounded[linear] = encoder.threads.submit(Int8Linear, linear, x[~spans.ends])
            return linear(x)

        return run

    encoder.threads.submit(encoder.run, probes, _converted(encoder.layers, recording)).result()
    layers = _converted(encoder.layers, lambda linear: rounded[linear].result())
    return [replace(layer, attend=attend_roughly, add_norm=loops.add_norm) for layer in layers]
