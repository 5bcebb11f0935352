"""Scores every text roughly, in int8 or bf16, and then again, more finely, where the rounding could show.

An error of e between logits moves a probability p by about e p (1 - p). So it vanishes where the model is sure, and a
trained model is sure of most texts. A bound on e is guessed for each checkpoint, from made-up probes. Since it is only
a guess, a sample of the scores is checked against fp32, and a miss raises the bound.
"""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.clear_cut import CLEAR_CUT_TEXTS
from vuswatch_core.model.engine.encoder import Layer, PackedEncoder
from vuswatch_core.model.engine.kernels import Arithmetic
from vuswatch_core.model.tokens import Packed, Tokenizer

TOLERANCE = 0.02
TEXTS_PER_CHECK = 100
RECALIBRATE_SECONDS = 60
# The bound is the larger of two guesses: from how far the probes move the logits, and from the error on the probes.
_INT8_BOUND_PER_RANGE = 0.02
_BF16_BOUND_PER_RANGE = 0.009
_BOUND_PER_MEAN_ERROR = 6
_BF16_ERROR_PER_INT8_BOUND = 0.11
"""The most that bf16 has moved a probability, as a share of int8's bound. A sharp model's second pass needs fp32."""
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


@dataclass(frozen=True)
class _Rule:
    first_pass: list[Layer]
    bound: float
    """The most that the first pass is expected to move the gap between two logits."""
    bf16_will_do: bool
    """For the second pass, which otherwise runs in fp32."""


class TwoPasses:
    def __init__(
        self, checkpoint: Checkpoint, bf16: PackedEncoder, to_int8: Rounder | None, on_miss: Callable[[], object]
    ) -> None:
        """Without `to_int8`, the first pass is in bf16. Calibration goes on while the caller prepares its texts."""
        self._bf16, self._to_int8, self._on_miss = bf16, to_int8, on_miss
        self._fp32 = PackedEncoder(checkpoint, Arithmetic(torch.device("cpu"), torch.float32))
        self._probes, _ = Tokenizer(checkpoint.tokenizer, checkpoint.max_tokens).encode([*CLEAR_CUT_TEXTS, *_NOTATION])
        self._random = torch.Generator().manual_seed(0)
        self._texts_seen = 0
        self._rule: _Rule | None = None
        self._recalibrate_at = math.inf
        self._calibration: Future[None] = ThreadPoolExecutor(1, "calibration").submit(self._calibrate)

    def logits(self, packed: Packed) -> Tensor:
        self._calibration.result()
        if time.monotonic() >= self._recalibrate_at:
            self._calibrate()
        checks = self._checks_due(len(packed.lengths))
        while (rule := self._rule) and rule.bound < _USELESS_BOUND:
            logits, missed_bound = self._score(packed, rule, checks)
            if missed_bound is None:
                return logits
            self._rule = replace(rule, bound=2 * max(rule.bound, missed_bound), bf16_will_do=False)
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
        layers = self._to_int8(self._bf16, self._probes) if self._to_int8 else self._bf16.layers
        both = self._fp32.logits(self._probes), self._bf16.logits(self._probes, layers)
        gaps, rough_gaps = (logits[:, :, None] - logits[:, None, :] for logits in both)
        moved, error = (gaps.amax(0) - gaps.amin(0)).max(), (rough_gaps - gaps).abs().amax((1, 2)).mean()
        per_range = _INT8_BOUND_PER_RANGE if self._to_int8 else _BF16_BOUND_PER_RANGE
        bound = float(torch.maximum(per_range * moved, _BOUND_PER_MEAN_ERROR * error))
        bf16_will_do = self._to_int8 is not None and _BF16_ERROR_PER_INT8_BOUND * bound <= TOLERANCE
        return _Rule(first_pass=layers, bound=bound, bf16_will_do=bf16_will_do)

    def _checks_due(self, texts: int) -> int:
        """One for the first text, and then one for every `TEXTS_PER_CHECK`, however they are batched."""
        before, self._texts_seen = self._texts_seen, self._texts_seen + texts
        return math.ceil((before + texts) / TEXTS_PER_CHECK) - math.ceil(before / TEXTS_PER_CHECK)

    def _score(self, packed: Packed, rule: _Rule, checks: int) -> tuple[Tensor, float | None]:
        """The logits; and, if a checked text missed the tolerance, the bound that would have explained its error."""
        logits = self._bf16.logits(packed, rule.first_pass)
        probabilities = logits.softmax(-1)
        doubt = (probabilities * (1 - probabilities)).amax(1)
        # Any comparison with NaN is false, so such a text is scored again too.
        again = ~(doubt * rule.bound <= TOLERANCE)
        if rule.bf16_will_do:
            logits[again] = _logits_of(self._bf16, packed, again)
            again = torch.zeros_like(again)

        # The less sure the model is of a text, the likelier is a miss, and so a check.
        weights = (doubt.nan_to_num(0.25) + _LEAST_CHECK_WEIGHT) * ~again
        checked = torch.zeros_like(again)
        if count := min(checks, int((~again).sum())):
            checked[torch.multinomial(weights, count, generator=self._random)] = True
        exact = logits.clone()
        exact[again | checked] = _logits_of(self._fp32, packed, again | checked)
        logits[again] = exact[again]
        errors = (logits.softmax(-1) - exact.softmax(-1)).abs().amax(1)
        missed = errors > TOLERANCE
        return logits, float((errors / doubt)[missed].nan_to_num().max()) if missed.any() else None


def _logits_of(encoder: PackedEncoder, packed: Packed, chosen: Tensor) -> Tensor:
    return encoder.logits(packed.take(chosen.nonzero()[:, 0].tolist())) if chosen.any() else torch.empty(0, 3)
