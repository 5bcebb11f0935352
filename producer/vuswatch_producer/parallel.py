"""Works through batches of raw records on every core. They travel in shared memory: a pipe copies them five times."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar, cast

from vuswatch_core.cores import usable_cores

BATCH_BYTES = 2 << 20
_SLOT_BYTES = 2 * BATCH_BYTES
_MOST_PROCESSES = 6
"""More would only wait for the one thread that inflates."""

Result = TypeVar("Result")
_shared = memoryview(b"")


class Batch(NamedTuple):
    hashes: list[int]
    records: list[bytes]


def _start(memory: Any) -> None:
    def follow_parent() -> None:
        """A pool's processes would outlive a producer that is killed."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _shared
    _shared = memoryview(memory).cast("B")
    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _on_shared(work: Callable[[Batch], Result], hashes: list[int], bounds: list[int]) -> Result:
    return work(Batch(hashes, [bytes(_shared[start:end]) for start, end in pairwise(bounds)]))


def _resume_children() -> None:
    for child in multiprocessing.active_children():
        with suppress(ProcessLookupError):
            os.kill(cast(int, child.pid), signal.SIGCONT)


def _result(future: Future[Result]) -> Result:
    """A suspended child would hold up the ingest, and with it the store's locks, for ever."""
    while not wait([future], timeout=1).done:
        _resume_children()
    return future.result()


def in_processes(work: Callable[[Batch], Result], batches: Iterator[Batch]) -> Iterator[Result]:
    """The results, in order."""
    processes = min(usable_cores(), _MOST_PROCESSES)
    slots = 2 * processes + 4
    context = multiprocessing.get_context("spawn")
    memory = context.RawArray("B", slots * _SLOT_BYTES)
    shared = memoryview(memory).cast("B")
    with ProcessPoolExecutor(processes, context, _start, (memory,)) as pool:
        running: deque[Future[Result]] = deque()
        for number, batch in enumerate(batches):
            bounds = list(accumulate(map(len, batch.records), initial=number % slots * _SLOT_BYTES))
            if bounds[-1] - bounds[0] > _SLOT_BYTES:
                running.append(pool.submit(work, batch))
            else:
                for (start, end), record in zip(pairwise(bounds), batch.records, strict=True):
                    shared[start:end] = record
                running.append(pool.submit(_on_shared, work, batch.hashes, bounds))
            if len(running) == slots:
                yield _result(running.popleft())
        for future in running:
            yield _result(future)
        _resume_children()  # the pool waits for each to end
