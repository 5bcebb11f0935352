"""The one inference engine, behind both the embedded mode and Triton."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.engine import encoder
from vuswatch_core.model.engine.device import choose_device
from vuswatch_core.model.engine.kernels import Arithmetic, has_bf16, has_int8
from vuswatch_core.model.engine.memory import tune_memory
from vuswatch_core.model.engine.two_passes import TwoPasses
from vuswatch_core.model.settings import EngineSettings, Precision
from vuswatch_core.model.tokens import Packed

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_INT8_WIDTH = 768
"""Narrower models, such as `starter`, gain less from int8, and it takes them longer to start."""


def _int8_runs(checkpoint: Checkpoint, device: torch.device) -> bool:
    widths = [checkpoint.config.get(name, 0) for name in ("hidden_size", "intermediate_size")]
    return device.type == "cpu" and has_int8() and all(width % 64 == 0 for width in widths)


def _default_precision(checkpoint: Checkpoint, device: torch.device) -> Precision:
    if device.type == "cuda":
        return "fp16"
    if _int8_runs(checkpoint, device) and checkpoint.config.get("hidden_size", 0) >= _INT8_WIDTH:
        return "int8"
    return "bf16" if has_bf16() else "fp32"


class Engine:
    def __init__(
        self,
        checkpoint: Checkpoint,
        precision: Precision | None = None,
        gpu: int = 0,
        *,
        own_process: bool = True,
        on_miss: Callable[[], object] = lambda: None,
    ) -> None:
        """Without `own_process`, we are a library in someone's program, and leave process-wide settings alone.

        `on_miss` is called each time that the engine checks a score against fp32 and finds it too far off.
        """
        if own_process:
            tune_memory()
        device = choose_device(gpu)
        self.checkpoint = checkpoint
        self.precision = precision or EngineSettings().precision or _default_precision(checkpoint, device)
        if self.precision == "int8" and not _int8_runs(checkpoint, device):
            raise UserError(
                "int8 needs a CPU with AVX2, and a model whose widths are multiples of 64: unset VUSWATCH_PRECISION"
            )
        try:
            self._logits = self._load(device, on_miss)
        except (KeyError, ValueError, RuntimeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
            raise UserError(
                f"cannot load the model {checkpoint.name!r}: {cause}. Give `--model FOLDER` or `--model starter`"
            ) from error

    def _load(self, device: torch.device, on_miss: Callable[[], object]) -> Callable[[Packed], torch.Tensor]:
        if not encoder.supports(self.checkpoint.config):
            from vuswatch_core.model.engine.plain import PlainModel  # imports transformers

            self.precision = "fp32"
            return PlainModel(self.checkpoint, device).logits
        if self.precision == "int8":
            from vuswatch_core.model.engine.draft import int8_layers  # imports numba

            between_products = Arithmetic(device, torch.bfloat16 if has_bf16() else torch.float32)
            unrounded = encoder.PackedEncoder(self.checkpoint, between_products)
            return TwoPasses(self.checkpoint, unrounded, int8_layers, on_miss).logits
        packed = encoder.PackedEncoder(self.checkpoint, Arithmetic(device, _DTYPES[self.precision]))
        if self.precision == "bf16" and device.type == "cpu":
            return TwoPasses(self.checkpoint, packed, None, on_miss).logits
        return packed.logits

    def probabilities(self, packed: Packed) -> NDArray[np.float32]:
        """One row a text, in the order of `Label`."""
        try:
            with torch.inference_mode():
                return self._logits(packed).softmax(-1).cpu().numpy().take(self.checkpoint.order, axis=1)
        except (MemoryError, torch.OutOfMemoryError, torch.AcceleratorError) as error:
            raise OutageError(f"the model cannot run: {str(error).partition('.')[0]}") from error
