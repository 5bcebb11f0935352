"""The steps between int8 products, compiled by numba: in torch they take several times as long.

numba has no bf16, which is the upper half of an fp32, so such tensors come as 16-bit integers.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

SPREAD_OVER = 16
ZERO = 128
"""The byte that stands for 0. oneDNN's fast kernels take unsigned inputs only."""

Floats = NDArray[np.float32]
Halves = NDArray[np.uint16]
f32 = np.float32


def _compiled(signature: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The result takes tensors. It is loaded at once, as numba then imports SciPy, which our threads must not do."""

    def array(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        return (value.view(torch.uint16) if value.dtype == torch.bfloat16 else value).numpy()

    def compile(function: Callable[..., None]) -> Callable[..., None]:
        loop = numba.njit(nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")(function)
        with suppress(RuntimeError):  # no folder is writable, so every process compiles for some seconds
            loop.enable_caching()
        loop.compile(signature)
        return lambda *values: loop(*map(array, values))

    return compile


@numba.njit(inline="always")
def _widened(half: np.uint16) -> Any:
    return np.uint32(np.uint32(half) << np.uint32(16)).view(f32)


@numba.njit(inline="always")
def _halved(number: Any) -> Any:
    return np.uint16(np.uint32(f32(number).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16))


@numba.njit(inline="always")
def _hadamard(source: Floats, target: Floats) -> None:
    """Sums and differences of a vector's quarters. Slices, unlike offsets, let the compiler use vector registers."""
    n = len(source) // 4
    a, b, c, d = source[:n], source[n : 2 * n], source[2 * n : 3 * n], source[3 * n :]
    e, f, g, h = target[:n], target[n : 2 * n], target[2 * n : 3 * n], target[3 * n :]
    for i in range(n):
        p, q, r, s = a[i] + b[i], a[i] - b[i], c[i] + d[i], c[i] - d[i]
        e[i], f[i], g[i], h[i] = p + r, q + s, p - r, q - s


@_compiled("(u2[:, ::1], f4[::1], f4[::1], f4, u1[:, ::1], f4[::1])")
def _round_rows(x: Halves, gain: Floats, shift: Floats, least: f32, rounded: NDArray[np.uint8], steps: Floats) -> None:
    width, quarter = len(gain), len(gain) // 4
    z, spare = np.empty(width, f32), np.empty(width, f32)
    bits = z.view(np.int32)
    for row in range(len(x)):
        source, target = x[row], rounded[row]
        for i in range(width):
            z[i] = _widened(source[i]) * gain[i] + shift[i]
        _hadamard(z, spare)
        for start in range(0, width, quarter):
            _hadamard(spare[start : start + quarter], z[start : start + quarter])
        # Without their signs, floats sort as their bits do. A NaN sorts last, and so spoils the step.
        peak = np.int32(f32(least * f32(127)).view(np.int32))
        for i in range(width):
            peak = max(peak, np.int32(bits[i] & np.int32(0x7FFFFFFF)))
        steps[row] = np.int32(peak).view(f32) / f32(127)
        units = f32(1) / steps[row]
        for i in range(width):
            target[i] = np.uint8(np.int32(z[i] * units + f32(ZERO + 0.5)))


def round_rows(x: Tensor, gain: Tensor, shift: Tensor, least_step: float = 0) -> tuple[Tensor, Tensor]:
    """The bytes of `(x * gain + shift) @ H`, and what a unit is worth in each row.

    H is an orthogonal matrix times 4. It spreads each feature over 16, so that no large one sets a row's step.
    """
    rounded, steps = torch.empty(x.shape, dtype=torch.uint8), torch.empty(len(x))
    _round_rows(x, gain, shift, f32(max(least_step, 1e-20)), rounded, steps)
    return rounded, steps


@_compiled("(u2[:, ::1], f4[::1], f4[::1])")
def scale_rows(y: Halves, steps: Floats, bias: Floats) -> None:
    """In place."""
    for row in range(len(y)):
        values, step = y[row], steps[row]
        for i in range(len(bias)):
            values[i] = _halved(_widened(values[i]) * step + bias[i])


@_compiled("(u2[::1],)")
def exponentiate(x: Halves) -> None:
    """In place, as a power of two times a cubic. Past 88 it gives infinity."""
    for i in range(len(x)):
        biased = min(max(_widened(x[i]) * f32(1.442695) + f32(127), f32(0)), f32(255))
        whole = np.int32(biased)
        part = biased - f32(whole)
        cubic = f32(1) + part * (f32(0.695976) + part * (f32(0.224940) + part * f32(0.079083)))
        x[i] = _halved(np.int32(whole << np.int32(23)).view(f32) * cubic)


@_compiled("(f4[:, ::1], u2[:, ::1], f4[::1], f4[::1], f4)")
def _add_norm(x: Floats, update: Halves, weight: Floats, bias: Floats, epsilon: f32) -> None:
    width = len(weight)
    for row in range(len(x)):
        values, halves, total, squares = x[row], update[row], f32(0), f32(0)
        for i in range(width):
            values[i] += _widened(halves[i])
            total += values[i]
        mean = total / f32(width)
        for i in range(width):
            squares += (values[i] - mean) * (values[i] - mean)
        scale = f32(1) / np.sqrt(squares / f32(width) + epsilon)
        for i in range(width):
            values[i] = (values[i] - mean) * scale * weight[i] + bias[i]
            halves[i] = _halved(values[i])


def add_norm(x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    """As `kernels.add_norm`, in the memory of `x` and `update`."""
    _add_norm(x, update, weight, bias, f32(epsilon))
    return x, update
