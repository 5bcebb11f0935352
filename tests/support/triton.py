"""The real Triton server on loopback, run by `vuswatch triton`.

with Triton("starter") as server:
    use(server.url)
    server.kill_stub()  # it heals by itself
    server.kill()  # it stays away until...
    server.start()  # ...it is started again, on the same ports
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from vuswatch_core.errors import OutageError
from vuswatch_core.model.settings import TritonSettings
from vuswatch_core.model.triton.client import Connection


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


class Triton:
    def __init__(self, *models, options=(), environment=None, settings=None):
        """`options` go to the command, as in `["--models-folder", folder]`. `settings` are those of our probe."""
        self.grpc_port, self.metrics_port = free_ports(2)
        self.url = f"127.0.0.1:{self.grpc_port}"
        self.metrics_url = f"http://127.0.0.1:{self.metrics_port}/metrics"
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        self._environment = {**os.environ, "TMPDIR": self._folder.name, **(environment or {})}
        self._settings = settings or TritonSettings()
        self._command = [
            sys.executable,
            "-m",
            "vuswatch",
            "triton",
            *(f"--model={model}" for model in models or ["starter"]),
            f"--grpc-port={self.grpc_port}",
            f"--metrics-port={self.metrics_port}",
            *map(str, options),
        ]
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()
        for region in Path("/dev/shm").glob(f"vuswatch_triton_127.0.0.1_{self.grpc_port}_*"):
            region.unlink(missing_ok=True)  # Left by a command that was killed.

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self._command, env=self._environment, stdout=log, stderr=log)
        self.wait_until_scoring()
        return self

    def wait_until_scoring(self, seconds=180):
        connection, deadline = Connection(self.url, self._settings), time.monotonic() + seconds
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OutageError):
                return connection.probe()
            time.sleep(0.1)
        raise AssertionError(f"Triton is not scoring:\n{self.log()}")

    def log(self):
        return self._log.read_text(errors="replace")

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(30)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self):
        """SIGKILL for the command, the server and its stub."""
        descendants = self.descendants()
        self.process.kill()
        self.process.wait()
        _kill(descendants)

    def kill_stub(self):
        stubs = [process for process in self.descendants() if process.name().startswith("triton_python")]
        assert stubs, "no stub is running"
        _kill(stubs)


def _kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
