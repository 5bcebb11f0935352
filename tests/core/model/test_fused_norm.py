"""What the GPU's compiled add and norm asks of torch.compile. Here it is traced on the CPU, and makes no kernel."""

import pytest
import torch

from vuswatch_core.model.engine import kernels

WEIGHT, BIAS = torch.linspace(0.5, 2, 16), torch.linspace(-1, 1, 16)


def compile_with(monkeypatch, backend):
    real = torch.compile
    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", lambda function, options, **more: real(function, backend=backend, **more))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_one_compilation_at_the_start_serves_packs_of_any_size(monkeypatch, dtype):
    graphs = []
    compile_with(monkeypatch, lambda graph, _: (graphs.append(graph), graph.forward)[1])
    arithmetic = kernels.Arithmetic(torch.device("cpu"), dtype)
    weight, bias = map(arithmetic.copy_weight, (WEIGHT, BIAS))
    fused = kernels.fuse_add_norm(arithmetic, weight, bias, 1e-12)
    assert len(graphs) == 1
    with torch.inference_mode():
        for tokens in (2, 16, 777):
            inputs = torch.randn(tokens, 16).to(arithmetic.residual), torch.randn(tokens, 16).to(dtype), weight, bias
            torch.testing.assert_close(fused(*inputs, 1e-12), kernels.add_norm(*inputs, 1e-12))
    assert len(graphs) == 1


def test_without_a_compiler_the_plain_steps_are_used_and_a_warning_says_why(monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError("Failed to find C compiler")

    compile_with(monkeypatch, fail)
    arithmetic = kernels.Arithmetic(torch.device("cpu"), torch.float32)
    assert kernels.fuse_add_norm(arithmetic, WEIGHT, BIAS, 1e-12) is kernels.add_norm
    assert "Failed to find C compiler" in caplog.text
