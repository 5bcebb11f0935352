import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from vuswatch.cli import commands
from vuswatch.cli.menu import ENTRIES


def test_the_menu_lists_every_command_under_its_module():
    found = {
        name: module.name
        for module in iter_modules(commands.__path__)
        for name in typer.main.get_group(import_module(f"{commands.__name__}.{module.name}").app).commands
    }
    assert found == {name: entry.module for name, entry in ENTRIES.items()}


def test_help_begins_with_the_demo_and_cuts_no_line_short(cli):
    lines = [" ".join(line.split()) for line in cli("--help").stdout.splitlines()]
    assert lines[lines.index("Try it:") + 1].startswith("demo ")
    assert [
        f"{name} {entry.purpose}" for name, entry in ENTRIES.items() if f"{name} {entry.purpose}" not in lines
    ] == []


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean 'rank'" in cli("rnak", status=2).stderr


def test_commands_that_run_no_model_import_no_heavy_library():
    script = (
        "import sys, vuswatch.cli.commands.{};"
        "print(*sorted({{'torch', 'sklearn', 'nltk', 'matplotlib', 'fastapi', 'celery'}} & set(sys.modules)))"
    )
    modules = ", vuswatch.cli.commands.".join(
        ["rank", "read", "review", "panel", "alerts", "status", "jobs", "ingest", "backup"]
    )
    assert subprocess.check_output([sys.executable, "-c", script.format(modules)], text=True).strip() == ""
