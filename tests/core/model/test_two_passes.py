import math
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.engine import Engine, kernels, two_passes
from vuswatch_core.model.engine.draft import int8_layers
from vuswatch_core.model.engine.encoder import PackedEncoder
from vuswatch_core.model.engine.kernels import FP32
from vuswatch_core.model.engine.two_passes import TOLERANCE, TwoPasses
from vuswatch_core.model.tokens import Packed, Tokenizer
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training.labelled import read_labelled

BF16 = kernels.Arithmetic(torch.device("cpu"), torch.bfloat16)
needs_int8 = pytest.mark.skipif(not kernels.has_int8(), reason="needs a CPU with AVX2")


def tokens(checkpoint, texts):
    return Tokenizer(checkpoint.tokenizer).encode(texts)[0]


def shift_bf16(monkeypatch, shift):
    """From now on, bf16 gives logits that are off by `shift`, which no probe has shown."""
    real = PackedEncoder.logits

    def logits(self, packed, layers=None):
        return real(self, packed, layers) + torch.tensor(shift) * (self.arithmetic == BF16)

    monkeypatch.setattr(PackedEncoder, "logits", logits)


@needs_int8
def test_a_sharp_model_stays_within_tolerance_because_unsure_texts_are_scored_again_in_fp32(real_data):
    rows = [row.text for row in read_labelled(real_data / "summaries.jsonl.gz") if not row.expert][::15]
    checkpoint = resolve("starter")
    packed = tokens(checkpoint, [p.evidence for p in Preparer().prepare(rows) if p.evidence])
    exact = Engine(checkpoint, "fp32").probabilities(packed)
    for precision, least_sure in [("int8", 0.85), *([("bf16", 0.6)] if kernels.has_bf16() else [])]:
        found = Engine(checkpoint, precision, on_miss=pytest.fail).probabilities(packed)
        assert np.abs(found - exact).max() < TOLERANCE
        unsure, again = exact.max(1) < least_sure, np.abs(np.log(found / exact)).max(1) < 1e-4
        assert unsure.any() and again[unsure].all() and again.mean() < 0.4


@needs_int8
@pytest.mark.parametrize("arithmetic", [FP32, BF16], ids=["fp32", "bf16"])
def test_int8_layers_are_close_with_either_type_between_products(make_tiny, texts, arithmetic):
    checkpoint = resolve(str(make_tiny(hidden_size=64, intermediate_size=128, initializer_range=0.1)))
    packed, encoder = tokens(checkpoint, texts[:-1]), PackedEncoder(checkpoint, arithmetic)
    exact = PackedEncoder(checkpoint, FP32).logits(packed)
    error = (encoder.logits(packed, int8_layers(encoder, packed)) - exact).abs().max()
    assert 0 < error < exact.std(0).mean() / 5


@pytest.mark.parametrize(("noise", "share_again"), [(0.01, (0, 0.4)), (0.15, (0.65, 0.9))])
def test_the_bound_follows_the_errors_that_the_second_pass_finds(tiny, monkeypatch, noise, share_again):
    """Each text is one token, which picks its logits. The guess is too wide for one noise, too narrow for the other."""
    torch.manual_seed(0)
    exact = torch.randn(600, 3) * 3
    rough = exact + torch.randn(600, 3) * noise
    engine = TwoPasses(checkpoint := resolve(str(tiny)), PackedEncoder(checkpoint, BF16), None, pytest.fail)
    engine._calibration.result()
    engine._rule.errors = deque([0.04] * 8)
    monkeypatch.setattr(engine._encoder, "logits", lambda packed, _: rough[packed.ids])
    monkeypatch.setattr(engine._fp32, "logits", lambda packed: exact[packed.ids])
    logits = engine.logits(Packed(np.arange(600, dtype=np.int32), np.ones(600, np.int32)))
    assert (logits.softmax(1) - exact.softmax(1)).abs().max() < TOLERANCE
    assert share_again[0] < (logits == exact).all(1).float().mean() < share_again[1]


@needs_int8
def test_attention_that_overflows_in_int8_costs_no_score(tiny, edited, texts):
    weights = load_file(tiny / "model.safetensors")
    sharp = {name: value * 1000 for name, value in weights.items() if name.endswith("query.weight")}
    save_file(weights | sharp, (folder := edited(tiny)) / "model.safetensors")
    packed = tokens(checkpoint := resolve(str(folder)), texts)
    logits = TwoPasses(checkpoint, PackedEncoder(checkpoint, BF16), int8_layers, pytest.fail).logits(packed)
    assert torch.equal(logits, PackedEncoder(checkpoint, FP32).logits(packed))


@pytest.mark.parametrize("shift", [[0.4, 0, 0], [30.0, 0, 0]], ids=["somewhat off", "wrong and certain"])
def test_a_miss_is_counted_and_its_batch_and_all_later_ones_are_right(tiny, texts, monkeypatch, caplog, shift):
    monkeypatch.setattr(two_passes, "TEXTS_PER_CHECK", 4)
    packed, misses = tokens(checkpoint := resolve(str(tiny)), texts), []
    expected = Engine(checkpoint, "fp32").probabilities(packed)
    engine = Engine(checkpoint, "bf16", on_miss=lambda: misses.append(1))
    assert np.abs(engine.probabilities(packed) - expected).max() < TOLERANCE
    assert not misses

    shift_bf16(monkeypatch, shift)
    assert np.abs(engine.probabilities(packed) - expected).max() < TOLERANCE
    assert len(misses) == 1 and "from fp32" in caplog.text
    monkeypatch.setattr(two_passes, "TEXTS_PER_CHECK", 10**6)
    assert np.abs(engine.probabilities(packed) - expected).max() < TOLERANCE
    assert len(misses) == 1


def test_a_second_pass_in_bf16_is_checked_too(tiny, texts, monkeypatch):
    monkeypatch.setattr(two_passes, "TEXTS_PER_CHECK", 4)
    monkeypatch.setattr(two_passes, "_INT8_BOUND_PER_RANGE", 0.2)
    monkeypatch.setattr(two_passes, "_BF16_BOUND_PER_RANGE", 0)
    monkeypatch.setattr(two_passes, "_BF16_BOUND_PER_INT8_BOUND", 0)
    packed, misses = tokens(checkpoint := resolve(str(tiny)), texts), []
    engine = TwoPasses(checkpoint, PackedEncoder(checkpoint, BF16), lambda e, _: e.layers, lambda: misses.append(1))
    engine.logits(packed)
    assert engine._rule.least_bf16_bound == 0 and not misses
    shift_bf16(monkeypatch, [0.4, 0, 0])
    expected = PackedEncoder(checkpoint, FP32).logits(packed).softmax(1)
    assert (engine.logits(packed).softmax(1) - expected).abs().max() < TOLERANCE
    assert misses and engine._rule.least_bf16_bound == math.inf


def test_only_the_least_sure_texts_get_their_second_pass_in_fp32(tiny, monkeypatch):
    """Each text is one token, which picks its logits. Each arithmetic leaves its own mark on the third."""
    first = torch.tensor([[9.0, 0, -20], [2, 0, -20], [0, 0, -20]])
    checkpoint = resolve(str(tiny))
    engine = TwoPasses(checkpoint, PackedEncoder(checkpoint, BF16), lambda e, _: e.layers, pytest.fail)
    engine._calibration.result()
    engine._rule.errors, engine._rule.least_bf16_bound = deque([0.08] * 256), 0.1
    in_bf16, in_fp32 = first - torch.tensor([0, 0, 1]), first - torch.tensor([0, 0, 2])
    monkeypatch.setattr(engine._encoder, "logits", lambda packed, own=None: (first if own else in_bf16)[packed.ids])
    monkeypatch.setattr(engine._fp32, "logits", lambda packed: in_fp32[packed.ids])
    assert engine.logits(Packed(np.arange(3, dtype=np.int32), np.ones(3, np.int32)))[:, 2].tolist() == [-20, -21, -22]


@pytest.mark.parametrize("batch", [1, 7, 210])
def test_one_text_in_a_hundred_is_checked_however_they_are_batched(make_tiny, monkeypatch, batch):
    checkpoint = resolve(str(make_tiny(intermediate_size=64, initializer_range=0.02)))  # too flat for a second pass
    engine, checked = TwoPasses(checkpoint, PackedEncoder(checkpoint, BF16), None, pytest.fail), []
    engine._calibration.result()
    real = engine._fp32.logits
    monkeypatch.setattr(engine._fp32, "logits", lambda packed: (checked.extend(packed.texts), real(packed))[1])
    for _ in range(210 // batch):
        engine.logits(Packed.of([np.int32([101, 2000, 102])] * batch))
    assert len(checked) == 3


def test_after_a_failed_calibration_scores_come_in_fp32_and_it_is_tried_again(tiny, texts, monkeypatch, caplog):
    packed, tries = tokens(checkpoint := resolve(str(tiny)), texts), []
    exact = PackedEncoder(checkpoint, FP32).logits(packed)

    def fail_once(encoder, _):
        tries.append(1)
        if len(tries) == 1:
            raise MemoryError("no room")
        return encoder.layers

    engine = TwoPasses(checkpoint, PackedEncoder(checkpoint, BF16), fail_once, pytest.fail)
    for _ in range(2):
        assert torch.equal(engine.logits(packed), exact)
    assert len(tries) == 1 and "no room" in caplog.text

    later = two_passes.time.monotonic() + two_passes.RECALIBRATE_SECONDS
    monkeypatch.setattr(two_passes, "time", SimpleNamespace(monotonic=lambda: later))
    for _ in range(2):
        assert 0 < (engine.logits(packed).softmax(1) - exact.softmax(1)).abs().max() < TOLERANCE
    assert len(tries) == 2
