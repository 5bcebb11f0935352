import numpy as np
import pytest
import torch
from scipy.linalg import hadamard

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.engine import Engine, kernels, loops
from vuswatch_core.model.engine.int8 import Int8Linear
from vuswatch_core.model.engine.loops import ZERO, round_rows
from vuswatch_core.model.tokens import Packed

needs_int8 = pytest.mark.skipif(not kernels.has_int8(), reason="needs a CPU with AVX2")
each_dtype = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=["fp32", "bf16"])


@each_dtype
@pytest.mark.parametrize("width", [64, 768, 3072])
def test_rounding_is_within_half_a_step(width, dtype):
    torch.manual_seed(width)
    x, gain, shift = (torch.randn(40, width) ** 3).to(dtype), torch.rand(width) + 0.5, torch.randn(width)
    spread = torch.kron(torch.tensor(hadamard(16), dtype=torch.float32), torch.eye(width // 16))
    expected = (x * gain + shift) @ spread
    with_sums = torch.cat([expected, expected[:, ::2] + expected[:, 1::2]], 1)
    for pairs, in_range in ((False, expected), (True, with_sums)):
        rounded, steps = round_rows(x, gain, shift, pairs=pairs)
        torch.testing.assert_close(steps, in_range.abs().amax(1) / 127)
        assert ((rounded.float() - ZERO) - expected / steps[:, None]).abs().max() < 0.501


@each_dtype
def test_the_compiled_loops_agree_with_torch(dtype):
    torch.manual_seed(0)
    rounding = max(torch.finfo(dtype).eps, 1e-5)
    x, update, weight, bias = torch.randn(9, 192) * 5, torch.randn(9, 192).to(dtype), *torch.randn(2, 192)
    both = (module.add_norm(x.clone(), update.clone(), weight, bias, 1e-5) for module in (loops, kernels))
    torch.testing.assert_close(*both, rtol=rounding, atol=1e-5)

    steps = torch.logspace(-1, 2, 9)
    expected = update * steps[:, None] + bias
    for gelu in (False, True):
        loops.scale_rows(scaled := update.clone(), steps, bias, gelu)
        wanted = torch.nn.functional.gelu(expected) if gelu else expected
        torch.testing.assert_close(scaled.float(), wanted, rtol=rounding / 2, atol=3e-4 if gelu else 1e-6)

    logits = torch.cat([torch.linspace(-80, 88, 5000), torch.tensor([-1e4, 90, 1e4])]).to(dtype)
    loops.exponentiate(powers := logits.clone())
    torch.testing.assert_close(powers.float(), logits.float().exp(), rtol=rounding / 2 + 2e-4, atol=0)


def test_grouping_loses_no_text_and_keeps_groups_even():
    random = np.random.default_rng(0)
    for _ in range(200):
        lengths = random.integers(1, random.choice([3, 512]), random.integers(1, 30), np.int32)
        packed = Packed(np.arange(len(lengths), dtype=np.int32).repeat(lengths), lengths)
        groups = packed.even_groups(most := random.integers(1, 12))
        assert len(groups) <= most and sorted(np.concatenate(groups)) == list(range(len(lengths)))
        assert np.ptp([lengths[group].sum() for group in groups]) <= lengths.max()
        for group in groups:
            assert np.array_equal(packed.take(group).ids, np.repeat(group, lengths[group]))


@needs_int8
@each_dtype
@pytest.mark.parametrize("gelu", [False, True])
def test_a_product_survives_large_features_and_rows_unlike_the_sample(gelu, dtype):
    torch.manual_seed(0)
    arithmetic = kernels.Arithmetic(torch.device("cpu"), dtype)
    exact = kernels.Linear(torch.randn(128, 256) / 16, torch.randn(128), arithmetic, gelu)
    x = torch.randn(600, 256)
    x[:, 7] = 3 * x[:, 7] + 20
    x[550] *= 40
    sample, x = x.to(dtype).split(500)
    y, expected = Int8Linear(exact, sample)(x, kernels.Spans.of([60, 40], arithmetic)), exact(x)
    assert ((y - expected).norm(dim=1) / expected.norm(dim=1)).max() < 0.025
    torch.testing.assert_close(y[[0, 59, 60, 99]], expected[[0, 59, 60, 99]])


@needs_int8
def test_no_sum_overflows_when_inputs_line_up_with_the_weights():
    """Without VNNI, a CPU adds pairs of products in 16 bits, and clips the sum without a word."""
    torch.manual_seed(0)
    spread = torch.kron(torch.tensor(hadamard(16), dtype=torch.float32), torch.eye(16))
    weight = torch.randn(64, 256).sign() @ spread / 16  # once spread, every weight is as large as the largest
    exact = kernels.Linear(weight, torch.zeros(64), kernels.FP32)
    sample = torch.cat([weight, -weight])
    y = Int8Linear(exact, sample)(weight, kernels.Spans.of([64], kernels.FP32))
    torch.testing.assert_close(y.diagonal(), exact(weight).diagonal(), rtol=0.01, atol=0)


@pytest.mark.parametrize(
    ("instructions", "width", "expected"),
    [
        (["avx2"], 768, "int8"),
        (["avx2"], 384, "fp32"),
        (["avx2", "avx512_bf16"], 768, "int8"),
        (["avx2", "amx_bf16"], 384, "bf16"),
        (["avx2"], 800, "fp32"),
        ([], 768, "fp32"),
    ],
)
def test_the_default_suits_the_cpu_and_the_model(tiny, edited, monkeypatch, instructions, width, expected):
    monkeypatch.setenv("VUSWATCH_DEVICE", "cpu")
    monkeypatch.setattr(kernels, "_has", instructions.__contains__)
    monkeypatch.setattr(Engine, "_load", lambda *_: None)
    assert Engine(resolve(str(edited(tiny, hidden_size=width)))).precision == expected


def test_int8_is_refused_where_it_cannot_run(tiny):
    with pytest.raises(UserError, match="unset VUSWATCH_PRECISION"):
        Engine(resolve(str(tiny)), "int8")
