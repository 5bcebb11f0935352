"""Run the real Triton server on our model repository, and start it again when it stops scoring."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.model import triton
from vuswatch_core.model.settings import TritonSettings
from vuswatch_core.model.triton import tethered
from vuswatch_core.model.triton.client import Connection
from vuswatch_core.model.triton.served import Served

PROJECT = Path(__file__).parents[3]
# In a checkout this is a link to model_repo/, and in a wheel a copy of it.
_MODEL_REPOSITORY = Path(__file__).with_name("repository")
PROBE_SECONDS = 3
STOP_SECONDS = 5
_STUB = "triton_python_backend_stub"
# The wheel's backend finds its libraries by a relative path, so the staged copy keeps the wheel's layout.
_BACKENDS = "pytriton/tritonserver/backends"
_WHEEL_LIBRARIES = "nvidia_pytriton.libs"


@dataclass(frozen=True)
class Listen:
    host: str
    grpc_port: int
    metrics_port: int | None

    @property
    def own_url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"[{host}]:{self.grpc_port}" if ":" in host else f"{host}:{self.grpc_port}"


def find_server(home: Path | None) -> Path:
    """The folder that holds bin/tritonserver and backends/."""
    places = [home] if home else [PROJECT / ".tools/triton", Path(".tools/triton"), Path("/opt/tritonserver")]
    for place in places:
        for folder in (place, place / "pytriton/tritonserver"):
            if (folder / "bin/tritonserver").is_file():
                return folder.resolve()
    raise UserError(
        f"no Triton server in {' or '.join(map(str, places))}: run `pip install --no-deps --target FOLDER "
        "nvidia-pytriton==0.7.0`, and set VUSWATCH_TRITON_HOME to that folder"
    )


def serve(served: Served, listen: Listen, tls_name: str | None, report: Callable[[str], None]) -> None:
    """Serve until interrupted. A server that never became ready is an error; one that did is started again."""
    settings = TritonSettings()
    installed = find_server(settings.triton_home)
    connection = Connection(listen.own_url, settings, tls_name)
    tls = _tls_arguments(settings)
    with _staged(installed) as stage:
        command = [str(installed / "bin/tritonserver"), *_arguments(stage, listen), *tls]
        while True:
            _require_free(listen)
            with _running(command, _environment(served), _memory_prefix(listen)) as process:
                _await_ready(process, connection, settings.triton_timeout)
                report(f"Triton is scoring at {listen.own_url}")
                report(f"Starting Triton again: {_await_failure(process, connection)}")


def _require_free(listen: Listen) -> None:
    """Otherwise our probe could be answered by whoever holds the port."""
    for port in filter(None, (listen.grpc_port, listen.metrics_port)):
        try:
            family = socket.AF_INET6 if ":" in listen.host else socket.AF_INET
            socket.create_server((listen.host, port), family=family).close()
        except OSError as error:
            raise UserError(f"cannot listen on {listen.host}:{port}: {error.strerror}") from error


@contextmanager
def _staged(installed: Path) -> Iterator[Path]:
    """Triton starts its Python process through a shell, unquoted, so it is given paths that have no space."""
    parent = "/tmp" if " " in tempfile.gettempdir() else None
    with tempfile.TemporaryDirectory(prefix="vuswatch-triton-", dir=parent) as name:
        stage = Path(name)
        model = stage / "models" / triton.MODEL
        shutil.copytree(_MODEL_REPOSITORY / triton.MODEL, model, ignore=shutil.ignore_patterns("__pycache__"))
        (backend := stage / _BACKENDS / "python").mkdir(parents=True)
        files = {file.name: file for file in (installed / "backends/python").iterdir()}
        if (stubs := installed / "python_backend_stubs").is_dir():
            files[_STUB] = stubs / sysconfig.get_python_version() / _STUB
            (stage / _WHEEL_LIBRARIES).symlink_to(installed.parents[1] / _WHEEL_LIBRARIES)
            if not files[_STUB].exists():
                raise UserError(f"the Triton in {installed} does not support Python {sysconfig.get_python_version()}")
        for file_name, file in files.items():
            (backend / file_name).symlink_to(file)
        yield stage


def _memory_prefix(listen: Listen) -> str:
    return f"vuswatch_triton_{listen.host.replace(':', '.')}_{listen.grpc_port}_"


def _arguments(stage: Path, listen: Listen) -> list[str]:
    metrics = [f"--metrics-address={listen.host}", f"--metrics-port={listen.metrics_port}"]
    return [
        f"--model-repository={stage / 'models'}",
        f"--backend-directory={stage / _BACKENDS}",
        f"--backend-config=python,shm-region-prefix-name={_memory_prefix(listen)}",
        "--disable-auto-complete-config",
        "--log-info=false",
        "--exit-timeout-secs=3",
        "--allow-http=false",
        f"--grpc-address={f'[{listen.host}]' if ':' in listen.host else listen.host}",
        f"--grpc-port={listen.grpc_port}",
        # Clients only infer. The calls that write files or map memory need a key that nobody is given.
        f"--grpc-restricted-protocol=shared-memory,model-repository,trace,logging:key={secrets.token_hex(16)}",
        *(metrics if listen.metrics_port else ["--allow-metrics=false"]),
    ]


def _tls_arguments(settings: TritonSettings) -> list[str]:
    if not (settings.triton_cert or settings.triton_ca or settings.triton_tls):
        return []
    if not (settings.triton_cert and settings.triton_ca):
        raise UserError("to serve with TLS, set VUSWATCH_TRITON_CA, VUSWATCH_TRITON_CERT and VUSWATCH_TRITON_KEY")
    return [
        "--grpc-use-ssl=true",
        "--grpc-use-ssl-mutual=true",
        f"--grpc-root-cert={settings.triton_ca}",
        f"--grpc-server-cert={settings.triton_cert}",
        f"--grpc-server-key={settings.triton_key}",
    ]


def _environment(served: Served) -> dict[str, str]:
    """The stub embeds Python: it finds our environment by PATH, and libpython by LD_LIBRARY_PATH."""
    environment = dict(os.environ)
    for variable, first in (
        ("PATH", Path(sys.executable).parent),
        ("LD_LIBRARY_PATH", sysconfig.get_config_var("LIBDIR")),
    ):
        environment[variable] = os.pathsep.join(filter(None, [str(first), environment.get(variable)]))
    for name, value in served.model_dump(mode="json", exclude_none=True).items():
        environment[f"VUSWATCH_{name.upper()}"] = value if isinstance(value, str) else json.dumps(value)
    return environment


@contextmanager
def _running(command: list[str], environment: dict[str, str], memory: str) -> Iterator["subprocess.Popen[bytes]"]:
    _free_shared_memory(memory)
    process = subprocess.Popen(
        # If we are killed outright, the server must not stay behind holding the port.
        [sys.executable, "-I", "-S", tethered.__file__, str(os.getpid()), *command],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        process_group=0,
    )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        _free_shared_memory(memory)


def _free_shared_memory(prefix: str) -> None:
    for region in Path("/dev/shm").glob(f"{prefix}*"):
        region.unlink(missing_ok=True)


def _await_ready(process: "subprocess.Popen[bytes]", connection: Connection, patience: float) -> None:
    deadline = time.monotonic() + max(patience, 300)
    while process.poll() is None:
        try:
            connection.probe()
            return
        except OutageError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    raise OutageError(f"Triton stopped while starting (status {process.returncode}): its log is above")


def _await_failure(process: "subprocess.Popen[bytes]", connection: Connection) -> str:
    failed = False
    while True:
        with suppress(subprocess.TimeoutExpired):
            return f"it stopped with status {process.wait(1 if failed else PROBE_SECONDS)}"
        try:
            connection.probe()
            failed = False
        except OutageError as error:
            if failed:
                return str(error)
            failed = True
