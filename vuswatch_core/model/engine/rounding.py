"""Rounds the rows of a bf16 matrix to 8 bits. It is compiled, since the same steps in torch take five times as long."""

from contextlib import suppress

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

SPREAD_OVER = 16
ZERO = 128
"""The byte that stands for 0. oneDNN's fast kernels take unsigned inputs only."""

Floats = NDArray[np.float32]


def round_rows(x: Tensor, gain: Tensor, shift: Tensor, least_step: float = 0) -> tuple[Tensor, Tensor]:
    """The bytes of `(x * gain + shift) @ H`, and what a unit is worth in each row.

    H is an orthogonal matrix times 4. It spreads each feature over 16, so that no large one sets a row's step.
    """
    rounded, steps = torch.empty(x.shape, dtype=torch.uint8), torch.empty(len(x))
    bits, least = x.view(torch.uint16).numpy(), np.float32(max(least_step, 1e-20))
    _round_rows(bits, gain.numpy(), shift.numpy(), rounded.numpy(), steps.numpy(), least)
    return rounded, steps


@numba.njit(inline="always")
def _hadamard(source: Floats, target: Floats) -> None:
    """Sums and differences of a vector's quarters. Slices, unlike offsets, let the compiler use vector registers."""
    n = len(source) // 4
    a, b, c, d = source[:n], source[n : 2 * n], source[2 * n : 3 * n], source[3 * n :]
    e, f, g, h = target[:n], target[n : 2 * n], target[2 * n : 3 * n], target[3 * n :]
    for i in range(n):
        p, q, r, s = a[i] + b[i], a[i] - b[i], c[i] + d[i], c[i] - d[i]
        e[i], f[i], g[i], h[i] = p + r, q + s, p - r, q - s


@numba.njit(nogil=True, fastmath={"contract"}, error_model="numpy")
def _round_rows(
    x: NDArray[np.uint16], gain: Floats, shift: Floats, rounded: NDArray[np.uint8], steps: Floats, least: np.float32
) -> None:
    width, quarter = len(gain), len(gain) // 4
    z, spare = np.empty(width, np.float32), np.empty(width, np.float32)
    bits = z.view(np.int32)
    for row in range(len(x)):
        source, target = x[row], rounded[row]
        for i in range(width):
            z[i] = np.uint32(np.uint32(source[i]) << np.uint32(16)).view(np.float32) * gain[i] + shift[i]
        _hadamard(z, spare)
        for start in range(0, width, quarter):
            _hadamard(spare[start : start + quarter], z[start : start + quarter])
        # Without their signs, floats sort as their bits do. A NaN sorts last, and so spoils the step.
        peak = np.int32(np.float32(least * np.float32(127)).view(np.int32))
        for i in range(width):
            peak = max(peak, np.int32(bits[i] & np.int32(0x7FFFFFFF)))
        steps[row] = np.int32(peak).view(np.float32) / np.float32(127)
        units = np.float32(1) / steps[row]
        for i in range(width):
            target[i] = np.uint8(np.int32(z[i] * units + np.float32(ZERO + 0.5)))


with suppress(RuntimeError):  # no folder is writable, so every process compiles for two seconds
    _round_rows.enable_caching()
# Now, since numba imports SciPy as it loads, which the engine's threads must not do beside the main one.
_round_rows.compile("(u2[:, ::1], f4[::1], f4[::1], u1[:, ::1], f4[::1], f4)")
