"""Process-wide settings that keep the engine's memory small and its pages warm."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3


def tune_memory() -> None:
    # oneDNN keeps a kernel for each shape, and nearly every pack has new ones. Its default caches grow to 0.8 GB.
    os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
    # glibc would hand each layer's activations back to the system. Faulting them in again takes 4% of the time.
    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in ((_TRIM_THRESHOLD, 256), (_TOP_PAD, 65), (_MMAP_THRESHOLD, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes << 20)
