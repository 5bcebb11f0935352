import json
import os
import subprocess
import sys

import torch

from vuswatch_core.model.engine import threads

SET_EARLIER = ("KMP_", "LRU_", "ONEDNN_", "TORCHINDUCTOR_")
"""Earlier tests have set such variables in this process."""
CALLER = """
import ctypes, json, os, sys
from concurrent.futures import ThreadPoolExecutor
import torch, vuswatch

def state():
    with ThreadPoolExecutor(1) as new:
        return [torch.get_num_threads(), new.submit(torch.get_num_threads).result(), dict(os.environ)]

def watching(event, arguments):
    if event == "ctypes.dlsym" and arguments[1] == "mallopt":
        looked_up.append("mallopt")

looked_up = []
sys.addaudithook(watching)
torch.set_num_threads(3)
before = state()
(row,) = vuswatch.score(["It was found de novo in three affected children, and is absent from gnomAD. " * 2], "starter")
print(json.dumps([row["status"], before, state(), looked_up]))
"""


def test_score_leaves_its_callers_threads_environment_and_allocator_alone():
    clean = {name: value for name, value in os.environ.items() if not name.startswith(SET_EARLIER)}
    status, before, after, looked_up = json.loads(subprocess.check_output([sys.executable, "-c", CALLER], env=clean))
    assert (status, before[:2], looked_up) == ("scored", [3, 3], [])
    assert after == before


def test_each_engine_thread_uses_one_core():
    with threads.single_core_threads(3) as pool:
        assert set(pool.map(lambda _: torch.get_num_threads(), range(50))) == {1}


def test_the_engine_keeps_within_a_containers_limit(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(threads, "usable_cores", lambda: 3)
    assert threads.thread_count() == 3
