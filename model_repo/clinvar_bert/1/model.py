"""Triton's entry point. Tensors cross by DLPack: some builds silently turn NumPy 2 arrays into zeros."""

import json
from functools import partial
from typing import Any

import torch
import triton_python_backend_utils as pb
from torch.utils.dlpack import from_dlpack

from vuswatch_core.errors import UserError
from vuswatch_core.model import triton
from vuswatch_core.model.tokens import Packed
from vuswatch_core.model.triton.backend import Answer, Backend, Request
from vuswatch_core.model.triton.served import Served


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        # Triton drops a metric unless its family is held on to.
        self._family = pb.MetricFamily(
            name=triton.MISSES_METRIC, description=triton.MISSES_HELP, kind=pb.MetricFamily.COUNTER
        )
        misses = self._family.Metric(labels={"model": triton.MODEL})
        gpu = int(arguments["model_instance_device_id"])
        self._backend = Backend(Served(), gpu, on_miss=partial(misses.increment, 1))

    def execute(self, requests: list[Any]) -> list[Any]:
        return [_response(result) for result in self._backend.answer([_read(request) for request in requests])]


def _read(request: Any) -> Request:
    ids, lengths = (
        from_dlpack(pb.get_input_tensor_by_name(request, name).to_dlpack()).flatten().numpy()
        for name in (triton.IDS, triton.LENGTHS)
    )
    return Request(Packed(ids, lengths), json.loads(request.parameters()))


def _response(result: Answer | Exception) -> Any:
    if isinstance(result, Exception):
        code = pb.TritonError.INVALID_ARG if isinstance(result, UserError) else pb.TritonError.UNAVAILABLE
        return pb.InferenceResponse(error=pb.TritonError(str(result), code))
    outputs = {
        triton.PROBABILITIES: torch.tensor(result.probabilities),
        triton.FINGERPRINT: torch.tensor(list(bytes.fromhex(result.fingerprint)), dtype=torch.uint8),
    }
    return pb.InferenceResponse([pb.Tensor.from_dlpack(name, tensor[None]) for name, tensor in outputs.items()])
