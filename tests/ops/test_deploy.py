"""The files in deploy/ and compose.yaml, checked by their own programs and against the stack that does run."""

import json
import os
import re
import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import PurePath
from urllib.parse import urlsplit

import pytest
import typer
import yaml

from deploy.stack import DEPLOY, PROCFILE, SEARCH_PATH, Stack
from vuswatch.cli import app
from vuswatch_core.model.checkpoint import DEFAULT_MODEL
from vuswatch_core.model.triton.server import find_server

ROOT = DEPLOY.parent
PASSWORDS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two", "GRAFANA_PASSWORD": "three"}
# All that may differ between a container and a process on loopback.
PLACES = re.compile(
    r"-[Dhpk]|--(bind|port|dir|host|grpc-port|metrics-port|models-folder|config\.file|storage\.(tsdb\.)?path"
    r"|web\.(listen-address|external-url))"
)


def run(program, *arguments, **options):
    return subprocess.run(
        [shutil.which(program, path=SEARCH_PATH), *arguments], capture_output=True, text=True, **options
    )


def compose(*files, variables=PASSWORDS, folder=ROOT):
    names = [word for file in ("compose.yaml", *files) for word in ("-f", folder / file)]
    return run("docker-compose", "--env-file", os.devnull, *names, "config", "--format", "json", env=variables)


@pytest.fixture(scope="module")
def services():
    done = compose()
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("name", PASSWORDS)
def test_no_password_has_a_default(name):
    done = compose(variables={**PASSWORDS, name: ""})
    assert done.returncode and f"set {name}" in done.stderr


def test_the_gpu_override_is_for_triton(services):
    changed = json.loads(compose("compose.gpu.yaml").stdout)["services"]
    assert [name for name in services if changed[name] != services[name]] == ["triton"]
    assert changed["triton"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


@pytest.mark.parametrize("index", [None, "https://download.pytorch.org/whl/cu126"])
def test_torch_index_chooses_the_cuda_build(index):
    done = compose("compose.gpu.yaml", variables={**PASSWORDS, "TORCH_INDEX": index or ""})
    arguments = json.loads(done.stdout)["services"]["triton"]["build"]["args"]
    assert arguments == {"TORCH_INDEX": index or "https://pypi.org/simple"}


def test_settings_in_the_env_file_reach_every_container_of_ours(tmp_path):
    settings = {"VUSWATCH_PRECISION": "fp32", "HTTPS_PROXY": "http://proxy.example:3128"}
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy/.env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    services = json.loads(compose(folder=tmp_path).stdout)["services"]
    reached = {name for name, service in services.items() if service.get("environment", {}).items() >= settings.items()}
    assert reached == {"migrate", "triton", "producer", "worker", "web"}
    assert "PGPASSWORD" not in services["triton"]["environment"]


def test_nothing_waits_for_a_model_to_load(services):
    assert not [name for name, service in services.items() if "triton" in service.get("depends_on", {})]


@pytest.mark.parametrize(("wheel_exists", "compiler_installed"), [(True, False), (False, True)])
def test_the_image_compiles_pugixml_only_where_it_has_no_wheel(tmp_path, wheel_exists, compiler_installed):
    """The Dockerfile's own command, with stand-ins for pip and apt."""
    (command,) = re.findall(r"^RUN (pip wheel.*)", (DEPLOY / "Dockerfile").read_text().replace("\\\n", ""), re.M)
    (tmp_path / "apt-get").write_text('#!/bin/sh\ncase "$*" in install*g++*cmake*) : > compiler ;; esac')
    (tmp_path / "pip").write_text(
        f'#!/bin/sh\ncase "$*" in *--only-binary*) exit {int(not wheel_exists)} ;; *) [ -e compiler ] ;; esac'
    )
    for program in tmp_path.iterdir():
        program.chmod(0o755)
    subprocess.run(["/bin/sh", "-c", command], cwd=tmp_path, env={"PATH": str(tmp_path)}, check=True)
    assert (tmp_path / "compiler").exists() == compiler_installed


def test_the_stated_glibc_is_what_triton_needs():
    wheel = next(find_server(None).parents[1].glob("nvidia_pytriton-*/WHEEL")).read_text()
    needed = ".".join(re.search(r"manylinux_(\d+)_(\d+)", wheel).groups())
    for file in ("docs/operations.md", "deploy/install-tools.sh"):
        assert f"glibc {needed} or later" in (ROOT / file).read_text()


@pytest.mark.parametrize(
    "secret", ["store.zip", "vuswatch/store.zip", ".vuswatch-backup-x/draft", ".env", "deploy/.env"]
)
def test_backups_and_passwords_stay_out_of_git_and_of_the_image(secret, tmp_path):
    shutil.copy(ROOT / ".gitignore", tmp_path)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert subprocess.run(["git", "check-ignore", "-q", secret], cwd=tmp_path).returncode == 0

    # For Docker, the last pattern that matches a path or a folder above it decides.
    paths = [PurePath(secret), *PurePath(secret).parents[:-1]]
    matching = [
        pattern
        for pattern in (ROOT / ".dockerignore").read_text().splitlines()
        if any(fnmatch(f"/{path}", f"/{pattern.lstrip('!')}".replace("/**/", "*/")) for path in paths)
    ]
    assert not matching[-1].startswith("!")


def test_containers_are_pinned_unprivileged_checked_and_private(services):
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert re.search(r"^FROM python:\d+\.\d+\.\d+-", dockerfile, re.M)
    for name, service in services.items():
        assert re.search(r":v?\d+\.\d+", service["image"]) if "image" in service else service["build"]["target"]
        assert "image" in service or f" AS {service['build']['target']}\n" in dockerfile
        assert service["user"].partition(":")[0] not in ("root", "0")
        assert name == "migrate" or (service["healthcheck"]["test"] and service["restart"] == "unless-stopped")
        for volume in service.get("volumes", []):
            assert volume["source"] and (volume["type"] == "volume" or volume["read_only"])
            assert volume["type"] == "volume" or (ROOT / volume["source"]).exists()
    published = {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", [])}
    assert published == dict.fromkeys(("web", "grafana", "prometheus", "alertmanager"), "127.0.0.1")
    assert "container_name" not in services["worker"], "it would prevent --scale"


def placeless(words):
    kept, words = [], iter(words)
    for word in words:
        if not PLACES.fullmatch(word.partition("=")[0]):
            kept.append(word)
        elif "=" not in word:
            next(words)
    return kept


def test_compose_runs_what_the_stack_runs(services, tmp_path):
    (tmp_path / "redis.password").write_text(PASSWORDS["REDIS_PASSWORD"])
    stack = Stack(tmp_path, range(1, 99), DEFAULT_MODEL, concurrency=2)
    assert {name.split("-")[0] for name in PROCFILE} == services.keys() - {"grafana"}
    for name in PROCFILE:
        service, words = services[name.split("-")[0]], stack.words(name)
        in_entrypoint = name in ("prometheus", "alertmanager")
        assert placeless(service["command"]) == placeless(words[in_entrypoint:])
        if words[0] == "vuswatch" and name != "triton":
            # The image sets the home folder, the default public URL is compose's, and PGPASSWORD needs no escaping.
            ours = {*stack.settings, *stack.metrics_settings(name)} - {"VUSWATCH_HOME", "VUSWATCH_PUBLIC_URL"}
            assert service["environment"].keys() == {*ours, "PGPASSWORD"}


def parsed(words):
    group = typer.main.get_command(app)
    return group.get_command(None, words[1]).make_context(words[1], list(words[2:])).params


def test_commands_parse_and_addresses_meet(services, tmp_path):
    options = {}
    for name, service in services.items():
        for words in (service.get("healthcheck", {}).get("test", [])[1:], service.get("command") or []):
            if words[:1] == ["vuswatch"]:
                options[name] = parsed([str(tmp_path) if word == "/models" else word for word in words])
    settings, triton = services["worker"]["environment"], options["triton"]
    assert settings["VUSWATCH_TRITON_URL"] == f"triton:{triton['grpc_port']}" and triton["host"] == "0.0.0.0"
    assert triton["model"] in ([options["producer"]["model"]], (options["producer"]["model"],))
    assert urlsplit(settings["VUSWATCH_BROKER_URL"]).password in services["redis"]["command"]
    assert settings["PGPASSWORD"] == services["postgres"]["environment"]["POSTGRES_PASSWORD"]
    assert services["web"]["ports"][0]["target"] == options["web"]["port"]

    port = settings["VUSWATCH_METRICS_PORT"]
    jobs = {
        job["job_name"]: job
        for job in yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    }
    assert jobs.pop("worker")["dns_sd_configs"] == [{"names": ["worker"], "type": "A", "port": int(port)}]
    targets = [target for job in jobs.values() for target in job["static_configs"][0]["targets"]]
    assert targets == [f"producer:{port}", f"web:{port}", f"triton:{triton['metrics_port']}", "alertmanager:9093"]


def test_prometheus_and_alertmanager_accept_their_files():
    for command in (
        ("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml"),
        ("promtool", "test", "rules", DEPLOY / "prometheus/alerts.test.yml"),
        ("amtool", "check-config", DEPLOY / "alertmanager/alertmanager.yml"),
    ):
        done = run(*command)
        assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_cases_and_a_runbook_entry():
    groups = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    alerts = {rule["alert"]: rule["annotations"]["runbook"] for group in groups for rule in group["rules"]}
    assert re.findall(r"^## (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M) == list(alerts)
    assert alerts == {name: f"docs/runbook.md#{name.lower()}" for name in alerts}
    tests = yaml.safe_load((DEPLOY / "prometheus/alerts.test.yml").read_text())["tests"]
    cases = {(case["alertname"], "exp_alerts" in case) for test in tests for case in test["alert_rule_test"]}
    assert cases == {(name, fires) for name in alerts for fires in (True, False)}
    inhibited = re.findall(r'alertname=~?"(.*?)"', (DEPLOY / "alertmanager/alertmanager.yml").read_text())
    assert set("|".join(inhibited).split("|")) <= alerts.keys()
