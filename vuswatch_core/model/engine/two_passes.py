"""Scores every text roughly, in int8 or bf16, and then again, more finely, where the rounding could show.

An error of e between logits moves a probability p by about e p (1 - p). So it vanishes where the model is sure, and a
trained model is sure of most texts. A bound on e is first guessed from made-up probes, and then follows the errors that
the second pass brings to light. A sample of the other scores is checked against fp32, and a miss raises the bound.
"""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from torch import Tensor

from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.clear_cut import CLEAR_CUT_TEXTS
from vuswatch_core.model.engine.encoder import Layer, PackedEncoder
from vuswatch_core.model.engine.kernels import FP32
from vuswatch_core.model.tokens import Packed, Tokenizer

TOLERANCE = 0.02
TEXTS_PER_CHECK = 100
RECALIBRATE_SECONDS = 60
# The guess is the larger of two: from how far the probes move the logits, and from the error on the probes.
_INT8_BOUND_PER_RANGE = 0.02
_BF16_BOUND_PER_RANGE = 0.009
_BOUND_PER_MEAN_ERROR = 6
_BF16_BOUND_PER_INT8_BOUND = 0.3
"""At least. A model that int8 moves more than was guessed is moved more by bf16 too."""
_BOUND_PER_TYPICAL_ERROR = 5
"""Typical is the root mean square on unsure texts, where errors are largest. Their tails are long."""
_ERRORS_KEPT = 256
_ERRORS_THAT_THE_GUESS_IS_WORTH = 8
_FIRST_ERRORS = 32
"""Until so many are known, only the least sure texts are scored again at once, since the guess may ask for too many."""
_USELESS_BOUND = 1.0
"""Past this, e p (1 - p) is no longer a fair estimate, and too many texts would be scored twice."""
_LEAST_CHECK_WEIGHT = 0.001
"""So that a text of which the first pass is quite sure can be checked too."""

# Made up. They add the notation and the numbers that the clear-cut texts lack.
_NOTATION = (
    "The c.2417G>A (p.Arg806His) change in exon 14 of MYO7B puts histidine in place of arginine at codon 806"
    " (rs73019284; gnomAD 0.004%, 11/251,312 alleles). Three probands with cardiomyopathy carry it (PMID: 20481736,"
    ' 31190452). SIFT: "Deleterious"; PolyPhen-2: "Benign"; REVEL 0.71.',
    "NM_004321.7:c.1187+5_1187+8delGTAA was absent from 248920 controls, and 4/4 tools expect a weaker 5' donor. In"
    " HEK293 cells a minigene kept 12% of normal splicing. p.L396Ffs*17 has a frequency of 3.2e-05 in Europeans.",
)

_log = logging.getLogger(__name__)

Rounder = Callable[[PackedEncoder, Packed], list[Layer]]


@dataclass
class _Rule:
    first_pass: list[Layer]
    errors: deque[float]
    """How far the first pass moved the gap between two logits, in the latest texts that were scored again."""
    least_bf16_bound: float
    """For a second pass in bf16. Where it is infinite, every second pass is in fp32."""
    least_bound: float = 0
    """Each miss raises it."""

    @property
    def bound(self) -> float:
        """The most that the first pass is expected to move that gap."""
        typical = math.hypot(*self.errors) / math.sqrt(len(self.errors))
        return max(_BOUND_PER_TYPICAL_ERROR * typical, self.least_bound)

    def count_unsure(self, doubt: Tensor) -> int:
        """`doubt` is each text's largest p (1 - p)."""
        return len(doubt) - int((doubt * self.bound <= TOLERANCE).sum())

    def bf16_will_do(self, doubt: Tensor) -> Tensor:
        """For each text, whether its second pass may be in bf16. The least sure need fp32."""
        return doubt * max(self.least_bf16_bound, _BF16_BOUND_PER_INT8_BOUND * self.bound) <= TOLERANCE


class TwoPasses:
    def __init__(
        self, checkpoint: Checkpoint, encoder: PackedEncoder, to_int8: Rounder | None, on_miss: Callable[[], object]
    ) -> None:
        """`encoder` is in bf16, or in fp32 on a CPU that lacks bf16. Without `to_int8`, it is the first pass.

        Calibration goes on while the caller prepares its texts.
        """
        self._encoder, self._to_int8, self._on_miss = encoder, to_int8, on_miss
        self._fp32 = encoder if encoder.arithmetic == FP32 else PackedEncoder(checkpoint, FP32)
        self._probes, _ = Tokenizer(checkpoint.tokenizer, checkpoint.max_tokens).encode([*CLEAR_CUT_TEXTS, *_NOTATION])
        self._random = torch.Generator().manual_seed(0)
        self._texts_seen = 0
        self._rule: _Rule | None = None
        self._recalibrate_at = math.inf
        self._background = ThreadPoolExecutor(1, "precision")
        self._calibration = self._background.submit(self._calibrate)

    def logits(self, packed: Packed) -> Tensor:
        self._calibration.result()
        if time.monotonic() >= self._recalibrate_at:
            self._calibrate()
        checks = self._checks_due(len(packed.lengths))
        while (rule := self._rule) and rule.bound < _USELESS_BOUND:
            logits, missed_bound = self._score(packed, rule, checks)
            if missed_bound is None:
                return logits
            rule.least_bound, rule.least_bf16_bound = 2 * max(rule.bound, missed_bound), math.inf
            _log.warning("A checked score was over %s from fp32. From now on, more are scored in fp32.", TOLERANCE)
            self._on_miss()
        return self._fp32.logits(packed)

    def _calibrate(self) -> None:
        self._recalibrate_at = math.inf
        try:
            self._rule = self._guess_rule()
        except Exception as error:  # Such as a lack of memory. Whatever it is, fp32 needs no calibration.
            self._recalibrate_at = time.monotonic() + RECALIBRATE_SECONDS
            _log.warning("Scoring in fp32, which is slower, until a calibration succeeds. This one failed: %r", error)

    def _guess_rule(self) -> _Rule:
        layers = self._to_int8(self._encoder, self._probes) if self._to_int8 else self._encoder.layers
        both = self._fp32.logits(self._probes), self._encoder.logits(self._probes, layers)
        gaps, rough_gaps = (logits[:, :, None] - logits[:, None, :] for logits in both)
        moved, error = (gaps.amax(0) - gaps.amin(0)).max(), (rough_gaps - gaps).abs().amax((1, 2)).mean()
        per_range = _INT8_BOUND_PER_RANGE if self._to_int8 else _BF16_BOUND_PER_RANGE
        guess = float(torch.maximum(per_range * moved, _BOUND_PER_MEAN_ERROR * error))
        errors = deque([guess / _BOUND_PER_TYPICAL_ERROR] * _ERRORS_THAT_THE_GUESS_IS_WORTH, _ERRORS_KEPT)
        bf16_is_finer = self._to_int8 is not None and self._encoder is not self._fp32
        least_bf16_bound = _BF16_BOUND_PER_RANGE * float(moved) if bf16_is_finer else math.inf
        return _Rule(first_pass=layers, errors=errors, least_bf16_bound=least_bf16_bound)

    def _checks_due(self, texts: int) -> int:
        """One for the first text, and then one for every `TEXTS_PER_CHECK`, however they are batched."""
        before, self._texts_seen = self._texts_seen, self._texts_seen + texts
        return math.ceil((before + texts) / TEXTS_PER_CHECK) - math.ceil(before / TEXTS_PER_CHECK)

    def _score(self, packed: Packed, rule: _Rule, checks: int) -> tuple[Tensor, float | None]:
        """The logits; and, if a checked text missed the tolerance, the bound that would have explained its error."""
        logits = self._encoder.logits(packed, rule.first_pass)
        rough = logits.softmax(-1)
        doubt = (rough * (1 - rough)).amax(1).nan_to_num(math.inf)  # a text that gave NaN is always unsure
        least_sure_first = doubt.argsort(descending=True)

        # The less sure the model is of a text, the likelier is a miss, and so a check. It runs beside the second pass.
        candidates = (rule.bf16_will_do(doubt) | (doubt * rule.bound <= TOLERANCE)).nonzero()[:, 0]
        checked = self._draw(candidates, doubt[candidates].clamp(_LEAST_CHECK_WEIGHT, 0.25), checks)
        exact = self._background.submit(_logits_of, self._fp32, packed, checked)

        done = 0
        while (unsure := rule.count_unsure(doubt)) > done:
            again = least_sure_first[done:unsure][: _FIRST_ERRORS if len(rule.errors) < _FIRST_ERRORS else None]
            in_bf16 = rule.bf16_will_do(doubt[again])
            for encoder, texts in ((self._encoder, again[in_bf16]), (self._fp32, again[~in_bf16])):
                logits[texts] = _logits_of(encoder, packed, texts)
            errors = _distance(logits[again], rough[again]) / doubt[again]
            rule.errors.extend(errors[errors.isfinite()].tolist())
            done += len(again)

        distances = _distance(exact.result(), logits[checked].softmax(-1))
        missed = distances > TOLERANCE
        return logits, float((distances / doubt[checked])[missed].max()) if missed.any() else None

    def _draw(self, texts: Tensor, weights: Tensor, most: int) -> Tensor:
        count = min(most, len(texts))
        return texts[torch.multinomial(weights, count, generator=self._random)] if count else texts[:0]


def _logits_of(encoder: PackedEncoder, packed: Packed, texts: Tensor) -> Tensor:
    return encoder.logits(packed.take(texts.tolist())) if len(texts) else torch.empty(0, 3)


def _distance(logits: Tensor, probabilities: Tensor) -> Tensor:
    """For each text, the largest difference between the probabilities that `logits` give and `probabilities`."""
    return (logits.softmax(-1) - probabilities).abs().amax(1)
