"""Runs deploy/Procfile on loopback, and starts again whatever stops, as compose.yaml's restart policy does."""

import argparse
import fcntl
import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from string import Template

import psycopg
import yaml

from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.model.triton.client import Connection
from vuswatch_core.settings import Settings
from vuswatch_core.store.embedded import Embedded, private_folder

DEPLOY = Path(__file__).resolve().parent
PROCFILE = dict(
    line.split(": ", 1) for line in (DEPLOY / "Procfile").read_text().splitlines() if not line.startswith("#")
)
# A service's own port answers once it is up; for ours it is the one with the metrics.
PORTS = (*(name for name in PROCFILE if name != "migrate"), "grpc", "pages")
SEARCH_PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), os.environ["PATH"], str(DEPLOY.parent / ".tools/conda/bin")]
)


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise OutageError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)


class Stack:
    """`with Stack(...) as stack: stack.up()`. `settings` are added to every service's environment."""

    def __init__(
        self, state: Path, ports: Iterable[int], model: str, concurrency: int = 1, settings: Mapping[str, str] = {}
    ) -> None:
        self.state, self.ports = state.resolve(), dict(zip(PORTS, ports, strict=False))
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.state.mkdir(0o700, parents=True, exist_ok=True)
        for folder in ("logs", "models", "tmp"):
            (self.state / folder).mkdir(exist_ok=True)
        password = self._password("postgres")
        self.variables = {
            **{f"{name.upper()}_PORT": str(port) for name, port in self.ports.items()},
            "STATE": str(self.state),
            "DEPLOY": str(DEPLOY),
            "REDIS_PASSWORD": self._password("redis"),
            "MODEL": model,
            "WORKER_CONCURRENCY": str(concurrency),
        }
        self.settings = {
            "VUSWATCH_HOME": str(self.state / "home"),
            "VUSWATCH_DATABASE_URL": f"postgresql://vuswatch:{password}@127.0.0.1:{self.ports['postgres']}/postgres",
            "VUSWATCH_BROKER_URL": f"redis://:{self._password('redis')}@127.0.0.1:{self.ports['redis']}/0",
            "VUSWATCH_TRITON_URL": f"127.0.0.1:{self.ports['grpc']}",
            "VUSWATCH_PUBLIC_URL": f"http://127.0.0.1:{self.ports['pages']}",
            **settings,
        }

    def __enter__(self) -> "Stack":
        self._lock = (self.state / "lock").open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"a stack is running in {self.state} already") from None
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*(name for name in self.processes if name not in ("postgres", "redis", "triton")))
        self.stop(*self.processes)
        self._lock.close()

    def _password(self, name: str) -> str:
        if not (file := self.state / f"{name}.password").exists():
            file.write_text(secrets.token_hex(16))
        return file.read_text()

    def _postgres(self, arguments: list[str]) -> list[str | Path]:
        cluster = Embedded(self.state, Settings().postgres_bin)
        if not cluster.data.exists():
            shutil.rmtree(fresh := self.state / "postgres.new", ignore_errors=True)
            private_folder(fresh)
            options = ["--username=vuswatch", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
            create = cluster.command("initdb", *options, f"--pwfile={self.state}/postgres.password", fresh)
            subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
            fresh.rename(cluster.data)
        return cluster.command("postgres", *arguments)

    def _configure_prometheus(self) -> None:
        """The shipped configuration, with this stack's addresses."""

        def targets(job: str) -> list[dict[str, list[str]]]:
            return [{"targets": [f"127.0.0.1:{self.ports[name]}" for name in PROCFILE if name.split("-")[0] == job]}]

        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = dict.fromkeys(config["global"], "2s")
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        config["alerting"]["alertmanagers"] = [{"static_configs": targets("alertmanager")}]
        jobs = [job["job_name"] for job in config["scrape_configs"]]
        config["scrape_configs"] = [{"job_name": job, "static_configs": targets(job)} for job in jobs]
        (self.state / "prometheus.yml").write_text(yaml.safe_dump(config))

    def words(self, name: str) -> list[str]:
        return [Template(word).substitute(self.variables) for word in shlex.split(PROCFILE[name])]

    def metrics_settings(self, name: str) -> dict[str, str]:
        return {"VUSWATCH_METRICS_HOST": "127.0.0.1", "VUSWATCH_METRICS_PORT": str(self.ports.get(name, ""))}

    def environment(self, name: str) -> dict[str, str]:
        return {**os.environ, "TMPDIR": str(self.state / "tmp"), **self.settings, **self.metrics_settings(name)}

    def start(self, name: str) -> None:
        program, *arguments = self.words(name)
        if name == "postgres":
            command = self._postgres(arguments)
        # Debian has its own name for Alertmanager.
        elif found := shutil.which(program, path=SEARCH_PATH) or shutil.which(
            f"prometheus-{program}", path=SEARCH_PATH
        ):
            command = [found, *arguments]
        else:
            raise UserError(f"{program} is not installed: run deploy/install-tools.sh")
        if name == "prometheus":
            self._configure_prometheus()
        with self.log(name).open("ab") as log:
            self.processes[name] = subprocess.Popen(
                command, env=self.environment(name), stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )

    def log(self, name: str) -> Path:
        return self.state / "logs" / f"{name}.log"

    def answers(self, name: str) -> bool:
        if name == "migrate":
            return self.processes[name].poll() == 0
        try:
            if name == "postgres":
                psycopg.connect(self.settings["VUSWATCH_DATABASE_URL"]).close()
            elif name == "triton":
                Connection(self.settings["VUSWATCH_TRITON_URL"]).probe()
            else:
                socket.create_connection(("127.0.0.1", self.ports["pages" if name == "web" else name])).close()
        except (OSError, psycopg.OperationalError, OutageError):
            return False
        return True

    def wait_for(self, name: str) -> None:
        def ready() -> bool:
            if self.processes[name].poll():
                raise OutageError(f"{name} stopped; {self.log(name)} ends:\n{self.log(name).read_text()[-2000:]}")
            return self.answers(name)

        wait_until(ready, f"{name} (see {self.log(name)})", 900 if name == "triton" else 120)

    def up(self, names: Iterable[str] = tuple(PROCFILE)) -> None:
        wanted = list(names)
        turns = [["postgres", "redis", "triton"], ["migrate"]]
        for turn in [*turns, [name for name in PROCFILE if not any(name in earlier for earlier in turns)]]:
            for name in (chosen := [name for name in turn if name in wanted]):
                self.start(name)
            for name in chosen:
                self.wait_for(name)
        self.processes.pop("migrate", None)

    def stop(self, *names: str) -> None:
        for name in names:
            self.processes[name].send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
        for name in names:
            process = self.processes.pop(name)
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            # As when a container stops, no child is left behind.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def revive(self) -> list[str]:
        stopped = [name for name, process in self.processes.items() if process.poll() is not None]
        for name in stopped:
            self.stop(name)
            self.start(name)
        return stopped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=os.environ.get("MODEL") or "starter", help="default: $MODEL, or starter")
    parser.add_argument("--state", type=Path, default=DEPLOY.parent / ".stack")
    parser.add_argument("--first-port", type=int, default=18000, help=f"{len(PORTS)} ports are used, from this one")
    parser.add_argument("--follow", action="store_true", help="check ClinVar daily, and download its releases (6 GB)")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    ports = range(given.first_port, given.first_port + len(PORTS))
    stack = Stack(given.state, ports, given.model, settings={} if given.follow else {"VUSWATCH_CHECK_HOURS": "0"})
    with suppress(KeyboardInterrupt), stack:
        for port in ports:
            try:
                socket.create_server(("127.0.0.1", port)).close()
            except OSError:
                raise UserError(f"port {port} is in use: choose another --first-port") from None
        stack.up()
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in stack.settings.items())
        (stack.state / "env").write_text(exports)
        for title, name in (("Review app", "pages"), ("Prometheus", "prometheus"), ("Alertmanager", "alertmanager")):
            print(f"{title:13} http://127.0.0.1:{stack.ports[name]}")
        print(f"Logs          {stack.state / 'logs'}")
        print(
            f"To use it     . {shlex.quote(str(stack.state / 'env'))}; vuswatch ingest FILE; vuswatch user link admin"
        )
        print("Ctrl-C stops it.", flush=True)
        while True:
            time.sleep(2)
            for name in stack.revive():
                print(f"{name} stopped, and was started again: see {stack.log(name)}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (UserError, OutageError) as error:
        sys.exit(f"error: {error}")
