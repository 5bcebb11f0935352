"""Settings of the engine and of Triton's clients."""

from pathlib import Path
from typing import Literal

from pydantic import Field, FilePath

from vuswatch_core.settings import Environment

Precision = Literal["fp32", "bf16", "fp16", "int8"]


class EngineSettings(Environment):
    device: Literal["cpu", "cuda"] | None = None
    """Default: CUDA when present."""
    precision: Precision | None = None
    """Default: chosen from the hardware."""


class TritonSettings(Environment):
    triton_timeout: float = Field(default=120, gt=0)
    """Seconds that one request may take, waiting included."""
    triton_tls: bool = False
    """Use TLS with the public certificate authorities. Each of the next three settings also switches TLS on."""
    triton_ca: FilePath | None = None
    triton_cert: FilePath | None = None
    triton_key: FilePath | None = None
    triton_home: Path | None = None
    """Where `vuswatch triton` finds the server: NVIDIA's unpacked wheel, or a folder such as /opt/tritonserver."""
