"""The manual stays true: its walk-throughs run, and every command, setting and link in it exists."""

import os
import re
import shlex
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
import typer

from tests.support.ncbi import WEEKLY, Ncbi
from vuswatch.cli import app
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M))


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_getting_started(tmp_path, monkeypatch):
    release = write_vcv(tmp_path / Path(WEEKLY).name, Plan(100, first_release=date.today()))
    (tmp_path / "genes.txt").write_text("DEMO1\n")
    with Ncbi() as ncbi:
        ncbi.publish(WEEKLY, release)
        monkeypatch.setenv("VUSWATCH_CLINVAR_URL", ncbi.url)
        monkeypatch.setenv("VUSWATCH_MODEL", "starter")
        printed = run(["bash", "-ec", blocks("getting-started.md", "sh")], tmp_path)
    assert re.search(r"^1 +\d+ +DEMO1 ", printed, re.M)
    assert (tmp_path / "queue.xlsx").read_bytes().startswith(b"PK")


def test_the_command_line_and_python_examples(store, tmp_path):
    assert '"status": "scored"' in run(["bash", "-ec", blocks("cli.md", "sh")], tmp_path)
    script = blocks("cli.md", "python") + "print(table[0]['gene'], len(scores))"
    assert run([sys.executable, "-c", script], tmp_path) == "DEMO1 20\n"


def documented_commands(page):
    text = page.read_text().replace("\\\n", " ")
    inline = re.findall(r"`(?:\S*/)?vuswatch ([^`]+)`", text)
    return inline + re.findall(
        r"^(?: {4})?(?:[A-Z_]+=\S+ )*(?:\S*/)?vuswatch ((?:'.*?'|[^|>\n])+)", code_of(text), re.M
    )


def code_of(text):
    return "\n".join(re.findall(r"^```sh\n(.*?)^```", text, re.S | re.M) + re.findall(r"^ {4}.*", text, re.M))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    for line in documented_commands(page):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        known = {"--help"}
        for place, word in enumerate(words):
            known |= {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
            if word.startswith("--"):
                assert word.partition("=")[0] in known, line
            elif hasattr(command, "commands") and word != "COMMAND" and words[place - 1] != "--home":
                assert word in command.commands, line
                command = command.commands[word]
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_command_is_listed():
    listed = set(re.findall(r"`([a-z-]+)`", (ROOT / "docs/cli.md").read_text()))
    assert set(typer.main.get_command(app).commands) <= listed
