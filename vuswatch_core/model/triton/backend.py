"""What Triton's Python backend does with a batch of requests, apart from Triton's own types."""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.model import triton
from vuswatch_core.model.checkpoint import HUB_NAME, STARTER, Checkpoint, resolve
from vuswatch_core.model.engine import Engine
from vuswatch_core.model.tokens import Packed
from vuswatch_core.model.triton.served import Served

MOST_LOADED_ON_REQUEST = 2
RECENT_TEXTS = 20_000


@dataclass(frozen=True)
class Request:
    packed: Packed
    parameters: Mapping[str, object]


@dataclass(frozen=True)
class Answer:
    probabilities: NDArray[np.float32]
    fingerprint: str


class Backend:
    def __init__(self, served: Served, gpu: int = 0, on_miss: Callable[[], object] = lambda: None) -> None:
        self._served, self._gpu, self._on_miss = served, gpu, on_miss
        checkpoints = [resolve(name, revision) for name, revision in served.triton_models]
        self._loaded_at_start = {checkpoint.fingerprint: self._load(checkpoint) for checkpoint in checkpoints}
        self._loaded_on_request: dict[str, Engine] = {}
        self._recent: OrderedDict[tuple[str, bytes], NDArray[np.float32]] = OrderedDict()

    def answer(self, requests: Sequence[Request]) -> list[Answer | Exception]:
        """One pass for each model. A refused request gets its own error, and the rest of its batch goes on."""
        results: dict[int, Answer | Exception] = {}
        waiting: dict[Engine, list[int]] = defaultdict(list)
        for index, request in enumerate(requests):
            try:
                engine = self._engine(request.parameters)
                _validate(request.packed, engine)
                waiting[engine].append(index)
            except (UserError, OutageError) as error:
                results[index] = error
        for engine, indices in waiting.items():
            results.update(zip(indices, self._run(engine, [requests[index] for index in indices]), strict=True))
        return [results[index] for index in range(len(requests))]

    def _run(self, engine: Engine, requests: list[Request]) -> Sequence[Answer | Exception]:
        """Workers often send the same text before either has stored its score. It is run once."""
        fingerprint = engine.checkpoint.fingerprint
        keys = [[(fingerprint, text.tobytes()) for text in request.packed.texts] for request in requests]
        # A health probe is never answered from the cache: it has to show that the model still runs.
        new = {
            key: None
            for request, asked in zip(requests, keys, strict=True)
            for key in asked
            if key not in self._recent or request.parameters.get("probe")
        }
        try:
            if new:
                packed = Packed.of([np.frombuffer(text, np.int32) for _, text in new])
                self._recent.update(zip(new, engine.probabilities(packed), strict=True))
        except OutageError as error:
            return [error] * len(requests)
        answers = [Answer(np.array([self._recent[key] for key in asked]), fingerprint) for asked in keys]
        while len(self._recent) > RECENT_TEXTS:
            self._recent.popitem(last=False)
        return answers

    def _engine(self, parameters: Mapping[str, object]) -> Engine:
        if parameters.get("probe"):
            return next(iter(self._loaded_at_start.values()))
        fingerprint, name, revision = (str(parameters.get(key, "")) for key in ("fingerprint", "name", "revision"))
        if fingerprint in self._loaded_at_start:
            return self._loaded_at_start[fingerprint]
        engine = self._loaded_on_request.pop(fingerprint, None) or self._load_on_request(fingerprint, name, revision)
        self._loaded_on_request[fingerprint] = engine
        if len(self._loaded_on_request) > MOST_LOADED_ON_REQUEST:
            del self._loaded_on_request[next(iter(self._loaded_on_request))]
        return engine

    def _load_on_request(self, fingerprint: str, name: str, revision: str) -> Engine:
        """A client chooses only among what the operator has put on this host: nothing is downloaded for it."""
        serving = ", ".join(repr(engine.checkpoint.name) for engine in self._loaded_at_start.values())
        refusal = OutageError(
            f"it serves {serving}, not the model {name[:200]!r} ({fingerprint[:12]}): add that with `--model`"
        )
        if not self._served.triton_take_up or not (local := self._local_name(name, revision)):
            raise refusal
        try:
            checkpoint = resolve(local, revision or None, offline=True)
        except UserError as error:
            raise refusal from error
        if checkpoint.fingerprint != fingerprint:
            raise refusal
        return self._load(checkpoint)

    def _load(self, checkpoint: Checkpoint) -> Engine:
        return Engine(checkpoint, gpu=self._gpu, on_miss=self._on_miss)

    def _local_name(self, name: str, revision: str) -> str | None:
        if len(name) > 4096 or len(Path(name).name.encode()) > 255:
            return None
        if name == STARTER and not revision:
            return name
        if revision:
            on_hub = re.fullmatch("[0-9a-f]{40}", revision) and HUB_NAME.fullmatch(name) and len(name) < 200
            return name if on_hub and not Path(name).exists() else None
        folder = self._served.triton_models_folder
        inside = folder.absolute().iterdir() if folder and folder.is_dir() else ()
        return next((str(path) for path in inside if path.name == Path(name).name), None)


def _validate(packed: Packed, engine: Engine) -> None:
    ids, lengths, checkpoint = packed.ids, packed.lengths, engine.checkpoint
    if not 0 < len(ids) <= triton.REQUEST_TOKENS:
        raise UserError(f"a request holds 1 to {triton.REQUEST_TOKENS} tokens")
    if lengths.sum(dtype=np.int64) != len(ids) or lengths.min() < 1 or lengths.max() > checkpoint.max_tokens:
        raise UserError(f"lengths must be 1 to {checkpoint.max_tokens} each, and add up to the number of tokens")
    if ids.min() < 0 or ids.max() >= checkpoint.config["vocab_size"]:
        raise UserError("a token is outside the model's vocabulary")
