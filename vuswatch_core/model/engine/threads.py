"""The threads that run the engine on a CPU."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Lock

import torch

from vuswatch_core.cores import usable_cores

_changing_default = Lock()


def thread_count() -> int:
    """torch's own count follows OMP_NUM_THREADS and `torch.set_num_threads`, but not a container's limit."""
    return min(torch.get_num_threads(), usable_cores())


def single_core_threads(count: int) -> ThreadPoolExecutor:
    """A pool in whose threads torch uses one core each. Every other thread keeps its count."""
    pool, all_started = ThreadPoolExecutor(count, "engine"), Barrier(count)

    def use_one_core(_: int) -> None:
        all_started.wait()  # so that each thread takes exactly one of these calls
        torch.get_num_threads()  # a thread's first call takes the default, which later would undo the next line
        torch.set_num_threads(1)

    # `set_num_threads` also sets the default for threads that start later. A spare thread reads it and puts it back.
    with _changing_default, ThreadPoolExecutor(1) as spare:
        default = spare.submit(torch.get_num_threads).result()
        list(pool.map(use_one_core, range(count)))
        spare.submit(torch.set_num_threads, default).result()
    return pool
