import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.support.tls import self_signed
from tests.support.triton import Triton, free_ports
from vuswatch_core.errors import OutageError
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.engine import Engine
from vuswatch_core.model.scorer import open_scorer
from vuswatch_core.model.settings import TritonSettings
from vuswatch_core.model.tokens import Packed
from vuswatch_core.model.triton import backend
from vuswatch_core.model.triton.client import Connection
from vuswatch_core.model.triton.served import Served
from vuswatch_core.model.triton.server import _running, find_server


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("my models")


@pytest.fixture(scope="module")
def server(tiny, shelf, tmp_path_factory):
    spaced = {"TMPDIR": str(tmp_path_factory.mktemp("temporary files"))}
    with Triton("starter", tiny, options=["--models-folder", shelf], environment=spaced) as running:
        yield running


def counter(server, name):
    lines = httpx.get(server.metrics_url, trust_env=False).text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name + "{"))


def assert_same_as_in_process(model, url, texts):
    checkpoint = resolve(str(model))
    remote, local = open_scorer(checkpoint, url).score(texts), open_scorer(checkpoint).score(texts)
    assert np.abs(remote.probabilities - local.probabilities).max() < 0.01
    assert remote.cut == local.cut


def test_two_models_at_once_give_the_scores_of_the_engine(server, tiny, texts):
    assert_same_as_in_process("starter", server.url, texts)
    assert_same_as_in_process(tiny, server.url, texts * 20)


def test_a_worker_imports_no_torch(server):
    code = (
        "import sys; from vuswatch_core.model import checkpoint, sanity, scorer;"
        f"sanity.check(scorer.open_scorer(checkpoint.resolve('starter'), 'grpc://{server.url}'));"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_only_what_the_operator_put_there_is_taken_up(server, shelf, make_tiny, texts):
    assert_same_as_in_process(make_tiny(seed=1, folder=shelf / "next", intermediate_size=64), server.url, texts)
    same_name = make_tiny(seed=2, folder=shelf / "elsewhere" / "next", intermediate_size=64)
    for other in (same_name, make_tiny(seed=3, intermediate_size=64)):
        with pytest.raises(OutageError, match="it serves 'starter'"):
            open_scorer(resolve(str(other)), server.url).score(texts)


def test_requests_are_merged_and_a_bad_one_fails_alone(server, starter, texts):
    connection, wanted = Connection(server.url), {"fingerprint": resolve("starter").fingerprint}
    scorer = open_scorer(resolve("starter"), server.url)
    bad = [([1, 10**6], [2]), ([-1], [1]), ([1, 2], [3]), ([1], [1, 0]), ([1] * 513, [513]), ([1] * 9000, [500] * 18)]
    before = counter(server, "nv_inference_count") - counter(server, "nv_inference_exec_count")
    with ThreadPoolExecutor(32) as pool:
        busy = pool.submit(scorer.score, texts * 4)
        good, refused = [], []
        for text, (ids, lengths) in zip(texts, bad * 2, strict=False):
            good.append(pool.submit(scorer.score, [text]))
            refused.append(pool.submit(connection.infer, Packed(np.int32(ids), np.int32(lengths)), wanted))
    busy.result()
    assert all("token" in str(request.exception()) for request in refused)
    scores = np.concatenate([request.result().probabilities for request in good])
    assert np.abs(scores - starter.score(texts[: len(good)]).probabilities).max() < 0.01
    assert counter(server, "nv_inference_count") - counter(server, "nv_inference_exec_count") > before


def test_a_text_that_two_workers_send_is_run_once_but_a_probe_always_is(tiny, monkeypatch):
    monkeypatch.setattr(backend, "RECENT_TEXTS", 2)
    served = backend.Backend(Served(triton_models=[(str(tiny), None)]))
    engine, run = Engine(resolve(str(tiny))), []
    real = Engine.probabilities

    def answer(*requests, **parameters):
        packs = [Packed.of([np.int32(text) for text in texts]) for texts in requests]
        asked = {"fingerprint": engine.checkpoint.fingerprint, **parameters}
        run.clear()
        for pack, found in zip(packs, served.answer([backend.Request(pack, asked) for pack in packs]), strict=True):
            np.testing.assert_allclose(found.probabilities, real(engine, pack), atol=0.01)
        return run

    monkeypatch.setattr(Engine, "probabilities", lambda self, p: (run.extend(map(list, p.texts)), real(self, p))[1])
    a, b, c = [101, 2000, 102], [101, 3000, 4000, 102], [101, 102]
    assert answer([a, b], [b, c, a]) == [a, b, c]
    assert answer([c, b]) == []
    assert answer([c, a]) == [a]
    assert answer([c], probe=True) == [c]


def test_a_miss_is_mended_and_counted_on_tritons_port(make_tiny):
    # Token 5 alone sets off two units that cancel in bf16, which rounds their biases to the same number.
    folder = make_tiny(num_hidden_layers=1, intermediate_size=2)
    weights, layer = load_file(folder / "model.safetensors"), "bert.encoder.layer.0"
    weights["bert.embeddings.word_embeddings.weight"][5, 0] = 100
    weights[f"{layer}.attention.output.dense.weight"].zero_()
    weights[f"{layer}.intermediate.dense.weight"].zero_()[:, 0] = 128
    weights[f"{layer}.intermediate.dense.bias"] = torch.tensor([-384, -384.5])
    weights[f"{layer}.output.dense.weight"] = torch.arange(-16.0, 16)[:, None] * torch.tensor([1, -1])
    save_file(weights, folder / "model.safetensors")
    checkpoint, packed = resolve(str(folder)), Packed.of([np.int32([5, 1000 + number]) for number in range(100)])
    expected = Engine(checkpoint, "fp32").probabilities(packed)

    with Triton(folder, environment={"VUSWATCH_PRECISION": "bf16"}) as server:
        assert counter(server, "vuswatch_precision_misses_total") == 0
        np.testing.assert_allclose(Connection(server.url).score(checkpoint, packed), expected, atol=1e-5)
        assert counter(server, "vuswatch_precision_misses_total") == 1


def test_a_killed_stub_is_an_outage_that_heals(server, texts, cli):
    scorer = open_scorer(resolve("starter"), server.url)
    texts = [f"Once more: {text}" for text in texts]  # the server remembers those that came in other batches
    before = scorer.score(texts[:2]).probabilities
    server.kill_stub()
    with pytest.raises(OutageError):
        scorer.score(texts[:2])
    server.wait_until_scoring(60)
    time.sleep(2.5)  # The scorer's own channel may be waiting to reconnect.
    np.testing.assert_array_equal(scorer.score(texts[:2]).probabilities, before)
    assert cli("triton-health", "--url", server.url).stdout.startswith("ok")


def test_the_server_comes_back_every_time(tiny):
    restarts = int(os.environ.get("TRITON_RESTARTS", 2))
    with Triton(tiny, options=["--metrics-port=0"]) as server:
        for started in range(1, restarts + 2):
            while server.log().count("Triton is scoring") < started:
                assert server.process.poll() is None, server.log()
                time.sleep(0.1)
            if started <= restarts:
                server.kill_stub()
        server.wait_until_scoring(60)
        assert server.log().count("Starting Triton again") == restarts


def test_the_server_is_started_without_a_fork():
    """A fork while gRPC's threads run can abort the child. The vfork that `subprocess` prefers runs no handlers."""
    forks = []
    os.register_at_fork(before=lambda: forks.append(1))
    with _running(["/bin/sh", "-c", "exit 7"], {}, "vuswatch_no_such_region") as process:
        assert (process.wait(), forks) == (7, [])


def test_a_server_that_is_away_or_silent_is_an_outage(cli, monkeypatch):
    assert "did not score" in cli("triton-health", "--url", f"127.0.0.1:{free_ports(1)[0]}", status=1).stderr
    monkeypatch.setenv("VUSWATCH_TRITON_TIMEOUT", "0.3")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(OutageError, match="Deadline"):
        open_scorer(resolve("starter"), f"127.0.0.1:{silent.getsockname()[1]}").score(["text"])


def test_a_taken_port_or_a_missing_server_is_named(server, cli, monkeypatch, tmp_path):
    assert "cannot listen" in cli("triton", "--model=starter", f"--grpc-port={server.grpc_port}", status=2).stderr
    monkeypatch.setenv("VUSWATCH_TRITON_HOME", str(tmp_path))
    assert "nvidia-pytriton" in cli("triton", "--model=starter", status=2).stderr


def test_mutual_tls_from_a_path_with_a_space(tiny, tmp_path):
    certificate, key = self_signed(tmp_path)
    home = tmp_path / "Triton server"
    subprocess.run(["cp", "-r", find_server(TritonSettings().triton_home).parents[1], home], check=True)
    given = {"triton_ca": certificate, "triton_cert": certificate, "triton_key": key, "triton_home": home}
    environment = {f"VUSWATCH_{name.upper()}": str(path) for name, path in given.items()}

    with Triton(tiny, environment=environment, settings=TritonSettings(**given)) as server:
        assert Connection(server.url, TritonSettings(**given)).probe() == resolve(str(tiny)).fingerprint
        for lacking in (TritonSettings(), TritonSettings(triton_ca=certificate)):
            with pytest.raises(OutageError):
                Connection(server.url, lacking).probe()

        descendants = server.descendants()
        server.process.kill()
        server.process.wait()
        _, left = psutil.wait_procs(descendants, timeout=5)
        assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
