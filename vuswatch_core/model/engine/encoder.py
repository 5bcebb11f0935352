"""BERT and RoBERTa classifiers over texts packed end to end, so that no work goes into padding."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.engine import kernels
from vuswatch_core.model.engine.kernels import Arithmetic, Linear, Spans
from vuswatch_core.model.engine.threads import single_core_threads, thread_count
from vuswatch_core.model.engine.weights import read_weights
from vuswatch_core.model.tokens import Packed

_HEADS = {
    "bert": ("pooler.dense", "classifier"),
    "roberta": ("classifier.dense", "classifier.out_proj"),
    "xlm-roberta": ("classifier.dense", "classifier.out_proj"),
}

Pair = tuple[Tensor, Tensor]
Product = Callable[[Tensor, Spans], Tensor]


def supports(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in _HEADS
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


@dataclass(frozen=True)
class Layer:
    """One transformer layer. `mix` is attention's output product; `widen` and `narrow` are the feed-forward pair."""

    query_key_value: Product
    attend: kernels.Attention
    mix: Product
    mix_norm: Pair
    widen: Product
    narrow: Product
    narrow_norm: Pair
    add_norm: kernels.AddNorm = kernels.add_norm


class PackedEncoder:
    def __init__(self, checkpoint: Checkpoint, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self._heads: int = checkpoint.config["num_attention_heads"]
        self._epsilon: float = checkpoint.config.get("layer_norm_eps", 1e-12)

        # Each core runs its own pack of texts, and loads its own layers. Splitting each step among the cores would make
        # all of them spin until the slowest is done, which takes three times as long on a busy machine.
        self._cores = thread_count()
        self.threads = single_core_threads(self._cores)
        weights = self.threads.submit(read_weights, checkpoint).result()
        ends = self.threads.submit(self._load_ends, checkpoint, weights)
        names = [f"encoder.layer.{number}" for number in range(checkpoint.config["num_hidden_layers"])]
        self.layers = list(self.threads.map(partial(self._layer, weights), names))
        ends.result()
        if arithmetic.flash:
            # The last layer adds only first tokens. There may be just one, which torch would compile anew for.
            fused = kernels.fuse_add_norm(arithmetic, *self._first_norm, self._epsilon)
            self.layers[:-1] = [replace(layer, add_norm=fused) for layer in self.layers[:-1]]

    def _load_ends(self, checkpoint: Checkpoint, weights: Mapping[str, Tensor]) -> None:
        """The embeddings and the head."""
        arithmetic = self.arithmetic

        def pair(name: str, dtype: torch.dtype) -> Pair:
            weight, bias = (arithmetic.copy_weight(weights[f"{name}.{part}"], dtype) for part in ("weight", "bias"))
            return weight, bias

        places = weights["embeddings.position_embeddings.weight"][checkpoint.first_position :].float()
        self._places = arithmetic.copy_weight(places + weights["embeddings.token_type_embeddings.weight"][0])
        self._words = arithmetic.copy_weight(weights["embeddings.word_embeddings.weight"])
        self._first_norm: Pair = pair("embeddings.LayerNorm", arithmetic.residual)
        self._pool, self._classify = (pair(name, torch.float32) for name in _HEADS[checkpoint.config["model_type"]])

    def _layer(self, weights: Mapping[str, Tensor], layer: str) -> Layer:
        def pair(name: str) -> Pair:
            return weights[f"{layer}.{name}.weight"], weights[f"{layer}.{name}.bias"]

        def norm(name: str) -> Pair:
            weight, bias = map(self.arithmetic.copy_weight, pair(name))
            return weight, bias

        query, key, value = (pair(f"attention.self.{part}") for part in ("query", "key", "value"))
        scale = (len(query[1]) // self._heads) ** -0.5
        weight, bias = (torch.cat([query[part] * scale, key[part], value[part]]) for part in (0, 1))
        return Layer(
            query_key_value=Linear(weight, bias, self.arithmetic),
            attend=kernels.attend_in_one_call if self.arithmetic.flash else kernels.attend,
            mix=Linear(*pair("attention.output.dense"), self.arithmetic),
            mix_norm=norm("attention.output.LayerNorm"),
            widen=Linear(*pair("intermediate.dense"), self.arithmetic, gelu=True),
            narrow=Linear(*pair("output.dense"), self.arithmetic),
            narrow_norm=norm("output.LayerNorm"),
        )

    def logits(self, packed: Packed, layers: list[Layer] | None = None) -> Tensor:
        run = partial(self.run, layers=layers or self.layers)
        if self.arithmetic.device.type == "cuda":
            # Nothing here waits for the GPU, so the packs queue up behind one another.
            return torch.cat([run(pack) for pack in packed.split(kernels.GPU_PACK_TOKENS)])
        rounds = math.ceil(len(packed.ids) / (self._cores * kernels.PACK_TOKENS))
        groups = packed.even_groups(rounds * self._cores)
        logits = torch.cat(list(self.threads.map(run, map(packed.take, groups))))
        return logits[np.concatenate(groups).argsort()]

    @torch.inference_mode()
    def run(self, pack: Packed, layers: list[Layer]) -> Tensor:
        arithmetic, epsilon = self.arithmetic, self._epsilon
        places = np.arange(len(pack.ids)) - np.repeat(np.cumsum(pack.lengths) - pack.lengths, pack.lengths)
        ids, positions = arithmetic.send(torch.from_numpy(np.stack([pack.ids, places])))
        query_spans = spans = Spans.of(pack.lengths.tolist(), arithmetic)
        words, positions = self._words.index_select(0, ids), self._places.index_select(0, positions)
        x, _ = kernels.add_norm(words, positions, *self._first_norm, epsilon)
        x_input = x.to(arithmetic.dtype)  # the running sum `x`, in the type that the products take
        for layer in layers:
            query, key, value = layer.query_key_value(x_input, spans).view(len(x), 3, self._heads, -1).unbind(1)
            if layer is layers[-1]:
                # The head reads only each text's first token.
                x, query = x.index_select(0, spans.bounds[:-1]), query.index_select(0, spans.bounds[:-1])
                query_spans = Spans.of([1] * len(x), arithmetic)
            mixed = layer.mix(layer.attend(query, key, value, query_spans, spans), query_spans)
            x, x_input = layer.add_norm(x, mixed, *layer.mix_norm, epsilon)
            x, x_input = layer.add_norm(
                x, layer.narrow(layer.widen(x_input, query_spans), query_spans), *layer.narrow_norm, epsilon
            )
        return functional.linear(functional.linear(x.float(), *self._pool).tanh(), *self._classify)
