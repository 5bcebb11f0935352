"""Chooses between a GPU and the CPU, and says so when a GPU is there but can't be used."""

import logging
import os
from pathlib import Path

import torch

from vuswatch_core.errors import UserError
from vuswatch_core.model.settings import EngineSettings

_DEVICE_FILES = Path("/dev")
_log = logging.getLogger(__name__)


def choose_device(gpu: int = 0) -> torch.device:
    wanted = EngineSettings().device
    if wanted == "cpu":
        return torch.device("cpu")
    device = torch.device("cuda", gpu)
    if not (problem := _problem_with(device)):
        return device
    if wanted == "cuda":
        raise UserError(f"VUSWATCH_DEVICE is cuda, but {problem}")
    if _gpu_is_present():
        _log.warning(
            "This machine has an NVIDIA GPU, but the model runs on the CPU, because %s. Install the build of torch that"
            " suits the GPU and its driver (for the image, set TORCH_INDEX), or set VUSWATCH_DEVICE=cpu.",
            problem,
        )
    return torch.device("cpu")


def _problem_with(device: torch.device) -> str | None:
    if not torch.version.cuda and not torch.cuda.is_available():
        return f"torch {torch.__version__} was built without CUDA"
    try:
        # torch calls a GPU available even when it was built with no kernels for that generation.
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        return f"torch {torch.__version__} cannot use a GPU ({cause})"
    return None


def _gpu_is_present() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and (torch.cuda.is_available() or any(_DEVICE_FILES.glob("nvidia[0-9]*")))
