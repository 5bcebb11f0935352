"""Call Triton over gRPC. Nothing here imports torch."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tritonclient import grpc
from tritonclient.utils import InferenceServerException

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.model import triton
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.settings import TritonSettings
from vuswatch_core.model.tokens import Packed

_CHANNEL = [
    # gRPC's own back-off grows to two minutes, which would outlast the outage.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # A proxy that is set for downloads is no way to our own server.
    ("grpc.enable_http_proxy", 0),
]


class Connection:
    def __init__(self, url: str, settings: TritonSettings | None = None, tls_name: str | None = None) -> None:
        """`url` is HOST:PORT, or has grpc:// or grpcs:// before it. `tls_name` is the name on the certificate."""
        scheme, _, address = url.strip().rpartition("://")
        if scheme not in ("", "grpc", "grpcs"):
            raise UserError("Triton is called over gRPC: give its address as HOST:PORT, grpc://… or grpcs://…")
        self._address = address.rstrip("/")
        self._settings = given = settings or TritonSettings()
        if bool(given.triton_cert) != bool(given.triton_key):
            raise UserError("set both VUSWATCH_TRITON_CERT and VUSWATCH_TRITON_KEY, or neither")
        self._tls = bool(scheme == "grpcs" or given.triton_tls or given.triton_ca or given.triton_cert)
        self._channel = [*_CHANNEL, *([("grpc.ssl_target_name_override", tls_name)] if tls_name else [])]

    @cached_property
    def _client(self) -> Any:
        def text(path: Path | None) -> str | None:
            return str(path) if path else None

        return grpc.InferenceServerClient(
            self._address,
            ssl=self._tls,
            root_certificates=text(self._settings.triton_ca),
            private_key=text(self._settings.triton_key),
            certificate_chain=text(self._settings.triton_cert),
            channel_args=self._channel,
        )

    def score(self, checkpoint: Checkpoint, packed: Packed) -> NDArray[np.float32]:
        """Send bounded requests, one at a time, so that a slow server holds the caller back."""
        wanted = {"fingerprint": checkpoint.fingerprint, "name": checkpoint.name, "revision": checkpoint.revision or ""}
        parts = []
        for request in packed.split(triton.REQUEST_TOKENS):
            probabilities, fingerprint = self.infer(request, wanted)
            if fingerprint != checkpoint.fingerprint:
                raise OutageError(f"Triton at {self._address} answered with another model than {checkpoint.name!r}")
            parts.append(probabilities)
        return np.concatenate(parts)

    def probe(self) -> str:
        """Run an inference, since Triton says "ready" even when its Python process is dead."""
        tokens = Packed(np.zeros(2, np.int32), np.array([2], np.int32))
        return self.infer(tokens, {"probe": True})[1]

    def infer(self, packed: Packed, parameters: Mapping[str, object]) -> tuple[NDArray[np.float32], str]:
        """One request: the probabilities, and the fingerprint of the model that gave them."""
        inputs = [
            grpc.InferInput(name, [1, len(values)], "INT32").set_data_from_numpy(values[None])
            for name, values in ((triton.IDS, packed.ids), (triton.LENGTHS, packed.lengths))
        ]
        try:
            reply = self._client.infer(
                triton.MODEL, inputs, parameters=parameters, client_timeout=self._settings.triton_timeout
            )
        except InferenceServerException as error:
            cause = str(error.message()).partition("\n")[0]
            raise OutageError(f"Triton at {self._address} did not score: {cause}") from error
        probabilities, fingerprint = reply.as_numpy(triton.PROBABILITIES), reply.as_numpy(triton.FINGERPRINT)
        # A NaN passes here: it comes from one text, and the scorer reports it as such.
        if (
            fingerprint is None
            or np.shape(probabilities) != (1, len(packed.lengths), 3)
            or (np.abs(probabilities.sum(axis=-1) - 1) > 1e-3).any()
        ):
            raise OutageError(f"Triton at {self._address} answered with something other than probabilities")
        return probabilities[0], fingerprint.tobytes().hex()
