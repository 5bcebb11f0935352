"""The one inference engine, behind both the embedded mode and Triton."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.engine import encoder
from vuswatch_core.model.engine.device import choose_device
from vuswatch_core.model.engine.kernels import Arithmetic, has_bf16
from vuswatch_core.model.engine.memory import tune_memory
from vuswatch_core.model.engine.two_passes import TwoPasses
from vuswatch_core.model.settings import EngineSettings, Precision
from vuswatch_core.model.tokens import Packed

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.bfloat16}
_INT8_WIDTH = 768
"""For narrower models, such as `starter`, converting to int8 takes about as long as it saves."""


def _precisions(checkpoint: Checkpoint, cuda: bool) -> list[Precision]:
    """Those that can run, the default first."""
    if cuda:
        return ["fp16", "bf16", "fp32"]
    if not has_bf16():
        return ["fp32", "bf16", "fp16"]
    widths = [checkpoint.config.get(name, 0) for name in ("hidden_size", "intermediate_size")]
    if all(width >= _INT8_WIDTH and width % 64 == 0 for width in widths):
        return ["int8", "bf16", "fp32", "fp16"]
    return ["bf16", "fp32", "fp16"]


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
        possible = _precisions(checkpoint, device.type == "cuda")
        self.checkpoint = checkpoint
        self.precision = precision or EngineSettings().precision or possible[0]
        if self.precision not in possible:
            raise UserError("int8 is for models of BERT-base's size, on CPUs with bf16: unset VUSWATCH_PRECISION")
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
        packed = encoder.PackedEncoder(self.checkpoint, Arithmetic(device, _DTYPES[self.precision]))
        if self.precision == "int8":
            from vuswatch_core.model.engine.draft import int8_layers  # imports numba

            return TwoPasses(self.checkpoint, packed, int8_layers, on_miss).logits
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
