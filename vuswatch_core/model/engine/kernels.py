"""The encoder's steps, chiefly matrix products and attention, on each kind of hardware."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

# A CPU wants a pack's activations in its cache; a GPU wants enough work to hide the launches.
PACK_TOKENS = 2048
GPU_PACK_TOKENS = 65_536

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arithmetic:
    device: torch.device
    dtype: torch.dtype

    @property
    def onednn(self) -> bool:
        """oneDNN takes weights laid out once for its kernels, and applies GELU before a result leaves the cache.

        That pays with AVX-512. With AVX2 alone, its fp32 products take a third longer than torch's own.
        """
        native = has_bf16() if self.dtype == torch.bfloat16 else self.dtype == torch.float32 and _has("avx512_f")
        return self.device.type == "cpu" and native

    @property
    def flash(self) -> bool:
        """FlashAttention takes a whole pack in one call. It needs 16 bits, and Ampere or later."""
        half = self.dtype != torch.float32
        return self.device.type == "cuda" and half and torch.cuda.get_device_capability(self.device) >= (8, 0)

    @property
    def residual(self) -> torch.dtype:
        """For the sum that runs through all layers, where the 8 bits of bf16 would add up to a visible error."""
        return torch.float16 if self.dtype == torch.float16 else torch.float32

    def copy_weight(self, weight: Tensor, dtype: torch.dtype | None = None) -> Tensor:
        """A copy, since weights are mapped from a file that may be overwritten while we run."""
        return weight.to(self.device, dtype or self.residual, copy=True)

    def send(self, tensor: Tensor) -> Tensor:
        """From pinned memory the copy is queued, and the next pack is made ready while this one runs."""
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor


FP32 = Arithmetic(torch.device("cpu"), torch.float32)


def _has(instructions: str) -> bool:
    """Whether the CPU has them, and torch has oneDNN to use them."""
    return bool(torch.cpu.get_capabilities().get(instructions)) and torch.backends.mkldnn.is_available()


def has_bf16() -> bool:
    return _has("avx512_bf16") or _has("amx_bf16")


def has_int8() -> bool:
    return _has("avx2")


@dataclass(frozen=True)
class Spans:
    """Where the texts of a pack lie."""

    lengths: list[int]
    bounds: Tensor

    @classmethod
    def of(cls, lengths: list[int], arithmetic: Arithmetic) -> "Spans":
        return cls(lengths, arithmetic.send(torch.tensor([0, *accumulate(lengths)], dtype=torch.int32)))

    @cached_property
    def ends(self) -> Tensor:
        """Whether each token is the first or the last of its text."""
        ends = torch.zeros(sum(self.lengths), dtype=torch.bool)
        ends[self.bounds[:-1]] = ends[self.bounds[1:] - 1] = True
        return ends


Attention = Callable[[Tensor, Tensor, Tensor, Spans, Spans], Tensor]
AddNorm = Callable[[Tensor, Tensor, Tensor, Tensor, float], tuple[Tensor, Tensor]]


class Linear:
    """It takes `spans` only so that an `Int8Linear` can stand in for it."""

    def __init__(self, weight: Tensor, bias: Tensor, arithmetic: Arithmetic, gelu: bool = False) -> None:
        self._onednn, self.gelu = arithmetic.onednn, gelu
        self._weight, self._bias = (
            arithmetic.copy_weight(weight, arithmetic.dtype),
            arithmetic.copy_weight(bias, arithmetic.dtype),
        )
        if self._onednn:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, PACK_TOKENS)

    def parameters(self) -> tuple[Tensor, Tensor]:
        return self._weight.to_dense(), self._bias

    def __call__(self, x: Tensor, spans: Spans | None = None) -> Tensor:
        y: Tensor
        if self._onednn:
            after = "gelu" if self.gelu else "none"
            y = torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, after, [], "none")
        elif self.gelu:
            # On CUDA this is cuBLASLt's GELU epilogue.
            y = torch._addmm_activation(self._bias, x, self._weight.T, use_gelu=True)
        else:
            y = functional.linear(x, self._weight, self._bias)
        return y


def by_text(
    query: Tensor, key: Tensor, value: Tensor, query_spans: Spans, spans: Spans
) -> Iterator[tuple[Tensor, ...]]:
    queries, keys, values = (x.transpose(0, 1) for x in (query, key, value))
    return zip(queries.split(query_spans.lengths, 1), *(x.split(spans.lengths, 1) for x in (keys, values)), strict=True)


def attend(query: Tensor, key: Tensor, value: Tensor, query_spans: Spans, spans: Spans) -> Tensor:
    """Attention within each text. The tensors are (tokens, heads, head size), and the query is scaled already."""
    texts = by_text(query, key, value, query_spans, spans)
    parts = [functional.scaled_dot_product_attention(q[None], k[None], v[None], scale=1.0)[0] for q, k, v in texts]
    return torch.cat([part.transpose(0, 1) for part in parts]).flatten(1)


def attend_in_one_call(query: Tensor, key: Tensor, value: Tensor, query_spans: Spans, spans: Spans) -> Tensor:
    from torch.nn.attention.varlen import varlen_attn

    longest = max(query_spans.lengths), max(spans.lengths)
    mixed = varlen_attn(query, key, value, query_spans.bounds, spans.bounds, *longest, scale=1.0)
    assert isinstance(mixed, Tensor)
    return mixed.flatten(1)


def add_norm(x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    """The normalised sum, in the type of `x` for the next sum, and in that of `update` for the next product."""
    x = functional.layer_norm(x + update, x.shape[1:], weight, bias, epsilon)
    return x, x.to(update.dtype)


@torch.inference_mode()
def fuse_add_norm(arithmetic: Arithmetic, weight: Tensor, bias: Tensor, epsilon: float) -> AddNorm:
    """`add_norm` as one kernel, for any number of tokens. It is compiled now, so that no request waits for that."""
    x, update = (
        torch.randn(GPU_PACK_TOKENS, len(weight), dtype=dtype, device=arithmetic.device)
        for dtype in (arithmetic.residual, arithmetic.dtype)
    )
    try:
        fused = torch.compile(add_norm, dynamic=False, options={"compile_threads": 1})
        for tensor in (x, update):
            torch._dynamo.mark_dynamic(tensor, 0)
        fused(x, update, weight, bias, epsilon)
    except (RuntimeError, OSError) as error:
        cause = str(getattr(error, "inner_exception", error)).strip().partition("\n")[0]
        _log.warning("The GPU scores more slowly than it could, since torch.compile failed: %s", cause)
        return add_norm
    return fused
