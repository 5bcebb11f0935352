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

BF16 = kernels.Arithmetic(torch.device("cpu"), torch.bfloat16)
needs_int8 = pytest.mark.skipif(not kernels.has_bf16(), reason="needs a CPU on which int8 is used")


@pytest.mark.parametrize("width", [64, 768, 3072])
def test_rounding_is_within_half_a_step(width):
    torch.manual_seed(width)
    x, gain, shift = (torch.randn(40, width) ** 3).bfloat16(), torch.rand(width) + 0.5, torch.randn(width)
    spread = torch.kron(torch.tensor(hadamard(16), dtype=torch.float32), torch.eye(width // 16))
    expected = (x * gain + shift) @ spread
    for least in (0, 2.0):
        rounded, steps = round_rows(x, gain, shift, least)
        torch.testing.assert_close(steps, (expected.abs().amax(1) / 127).clamp(min=least))
        assert ((rounded.float() - ZERO) - expected / steps[:, None]).abs().max() < 0.501


def test_the_compiled_loops_agree_with_torch():
    torch.manual_seed(0)
    x, update, weight, bias = torch.randn(9, 192) * 5, torch.randn(9, 192).bfloat16(), *torch.randn(2, 192)
    both = (module.add_norm(x.clone(), update.clone(), weight, bias, 1e-5) for module in (loops, kernels))
    torch.testing.assert_close(*both, rtol=0.008, atol=1e-5)

    steps = torch.rand(9)
    loops.scale_rows(scaled := update.clone(), steps, bias)
    torch.testing.assert_close(scaled.float(), update * steps[:, None] + bias, rtol=0.004, atol=1e-6)

    logits = torch.cat([torch.linspace(-80, 88, 5000), torch.tensor([-1e4, 90, 1e4])]).bfloat16()
    loops.exponentiate(powers := logits.clone())
    torch.testing.assert_close(powers.float(), logits.float().exp(), rtol=0.0045, atol=0)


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
@pytest.mark.parametrize("gelu", [False, True])
def test_a_product_survives_large_features_and_rows_unlike_the_sample(gelu):
    torch.manual_seed(0)
    exact = kernels.Linear(torch.randn(128, 256) / 16, torch.randn(128), BF16, gelu)
    x = torch.randn(600, 256)
    x[:, 7] = 3 * x[:, 7] + 20
    x[550] *= 40
    sample, x = x.bfloat16().split(500)
    y, expected = Int8Linear(exact, sample)(x, kernels.Spans.of([60, 40], BF16)), exact(x)
    assert ((y - expected).norm(dim=1) / expected.norm(dim=1)).max() < 0.025
    torch.testing.assert_close(y[[0, 59, 60, 99]], expected[[0, 59, 60, 99]])


def test_int8_is_refused_where_it_is_not_used(tiny):
    with pytest.raises(UserError, match="unset VUSWATCH_PRECISION"):
        Engine(resolve(str(tiny)), "int8")
