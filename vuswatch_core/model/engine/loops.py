"""The steps between int8 products, compiled by numba: in torch they take several times as long.

Activations are in bf16 or fp32. numba has no bf16, which is the upper half of an fp32, so it comes as 16-bit integers.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
import torch
from numba.extending import overload
from numpy.typing import NDArray
from torch import Tensor

from vuswatch_core.model.engine.kernels import has_bf16

SPREAD_OVER = 16
ZERO = 128
"""The byte that stands for 0. oneDNN's fast kernels take unsigned inputs only."""

Floats = NDArray[np.float32]
Activations = NDArray[np.float32 | np.uint16]
f32 = np.float32

_GELU_DIP = tuple(map(f32, (-0.000661238, 0.01019548, -0.05918539, 0.1447718, -0.05020984, -0.385343, 0.4990396)))
"""Within 0.0003, GELU lies below ReLU by a polynomial in min(|x|, 4). These are its factors, from power 7 to 1."""


def _compiled(signature: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The result takes tensors. In the signature, `{0}` is the activations' type.

    The loop for this CPU's type is loaded at once, as numba then imports SciPy, which our threads must not do.
    """

    def array(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        return (value.view(torch.uint16) if value.dtype == torch.bfloat16 else value).numpy()

    def compile(function: Callable[..., None]) -> Callable[..., None]:
        loop = numba.njit(nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")(function)
        with suppress(RuntimeError):  # no folder is writable, so every process compiles for some seconds
            loop.enable_caching()
        loop.compile(signature.format("u2" if has_bf16() else "f4"))
        return lambda *values: loop(*map(array, values))

    return compile


def _widened(activation: Any) -> f32:
    raise NotImplementedError("only compiled loops call this")


def _narrowed(number: Any, like: Any) -> Any:
    raise NotImplementedError("only compiled loops call this")


@overload(_widened)
def _compile_widened(activation):  # type: ignore[no-untyped-def]  # numba wants the signature of the lambdas
    if activation == numba.float32:
        return lambda activation: activation
    return lambda activation: np.uint32(np.uint32(activation) << np.uint32(16)).view(f32)


@overload(_narrowed)
def _compile_narrowed(number, like):  # type: ignore[no-untyped-def]
    if like == numba.float32:
        return lambda number, like: number
    return lambda number, like: np.uint16(np.uint32(f32(number).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16))


@numba.njit(inline="always")
def _hadamard(source: Floats, target: Floats) -> None:
    """Sums and differences of a vector's quarters. Slices, unlike offsets, let the compiler use vector registers."""
    n = len(source) // 4
    a, b, c, d = source[:n], source[n : 2 * n], source[2 * n : 3 * n], source[3 * n :]
    e, f, g, h = target[:n], target[n : 2 * n], target[2 * n : 3 * n], target[3 * n :]
    for i in range(n):
        p, q, r, s = a[i] + b[i], a[i] - b[i], c[i] + d[i], c[i] - d[i]
        e[i], f[i], g[i], h[i] = p + r, q + s, p - r, q - s


@numba.njit(inline="always")
def _largest(values: Floats) -> Any:
    """Without their signs, floats sort as their bits do. A NaN sorts last, and so is the result."""
    bits, peak = values.view(np.int32), np.int32(f32(1e-18).view(np.int32))
    for i in range(len(bits)):
        peak = max(peak, np.int32(bits[i] & np.int32(0x7FFFFFFF)))
    return np.int32(peak).view(f32)


@_compiled("({0}[:, ::1], f4[::1], f4[::1], b1, u1[:, ::1], f4[::1])")
def _round_rows(
    x: Activations, gain: Floats, shift: Floats, pairs: bool, rounded: NDArray[np.uint8], steps: Floats
) -> None:
    width, quarter = len(gain), len(gain) // 4
    z, spare = np.empty(width, f32), np.empty(width, f32)
    for row in range(len(x)):
        source, target = x[row], rounded[row]
        for i in range(width):
            z[i] = _widened(source[i]) * gain[i] + shift[i]
        _hadamard(z, spare)
        for start in range(0, width, quarter):
            _hadamard(spare[start : start + quarter], z[start : start + quarter])
        peak = _largest(z)
        if pairs:
            for i in range(width // 2):
                spare[i] = z[2 * i] + z[2 * i + 1]
            peak = max(peak, _largest(spare[: width // 2]))
        steps[row] = peak / f32(127)
        units = f32(1) / steps[row]
        for i in range(width):
            target[i] = np.uint8(np.int32(z[i] * units + f32(ZERO + 0.5)))


def round_rows(x: Tensor, gain: Tensor, shift: Tensor, *, pairs: bool = False) -> tuple[Tensor, Tensor]:
    """The bytes of `(x * gain + shift) @ H`, and what a unit is worth in each row.

    H is an orthogonal matrix times 4. It spreads each feature over 16, so that no large one sets a row's step.
    With `pairs`, the step is wide enough that each pair of neighbours adds up to at most 128 units.
    """
    rounded, steps = torch.empty(x.shape, dtype=torch.uint8), torch.empty(len(x))
    _round_rows(x, gain, shift, pairs, rounded, steps)
    return rounded, steps


@numba.njit(inline="always")
def _gelu(x: Any) -> Any:
    size, (a, b, c, d, e, f, g) = min(abs(x), f32(4)), _GELU_DIP
    return max(x, f32(0)) - ((((((a * size + b) * size + c) * size + d) * size + e) * size + f) * size + g) * size


@_compiled("({0}[:, ::1], f4[::1], f4[::1], b1)")
def scale_rows(y: Activations, steps: Floats, bias: Floats, gelu: bool) -> None:
    """In place, and then GELU if asked."""
    for row in range(len(y)):
        values, step = y[row], steps[row]
        for i in range(len(bias)):
            scaled = _widened(values[i]) * step + bias[i]
            values[i] = _narrowed(_gelu(scaled) if gelu else scaled, like=values[i])


@_compiled("({0}[::1],)")
def exponentiate(x: Activations) -> None:
    """In place, as a power of two times a cubic. Past 88 it gives infinity."""
    for i in range(len(x)):
        biased = min(max(_widened(x[i]) * f32(1.442695) + f32(127), f32(0)), f32(255))
        whole = np.int32(biased)
        part = biased - f32(whole)
        cubic = f32(1) + part * (f32(0.695976) + part * (f32(0.224940) + part * f32(0.079083)))
        x[i] = _narrowed(np.int32(whole << np.int32(23)).view(f32) * cubic, like=x[i])


@_compiled("(f4[:, ::1], {0}[:, ::1], f4[::1], f4[::1], f4)")
def _add_norm(x: Floats, update: Activations, weight: Floats, bias: Floats, epsilon: f32) -> None:
    width = len(weight)
    for row in range(len(x)):
        values, updates, total, squares = x[row], update[row], f32(0), f32(0)
        for i in range(width):
            values[i] += _widened(updates[i])
            total += values[i]
        mean = total / f32(width)
        for i in range(width):
            squares += (values[i] - mean) * (values[i] - mean)
        scale = f32(1) / np.sqrt(squares / f32(width) + epsilon)
        for i in range(width):
            values[i] = (values[i] - mean) * scale * weight[i] + bias[i]
            updates[i] = _narrowed(values[i], like=updates[i])


def add_norm(x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    """As `kernels.add_norm`, in the memory of `x` and `update`."""
    _add_norm(x, update, weight, bias, f32(epsilon))
    return x, update
