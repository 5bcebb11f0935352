import re
import subprocess
import sys
from pkgutil import iter_modules

import pytest
import typer

from vuswatch.cli import app, commands
from vuswatch.cli.menu import ENTRIES


def test_the_menu_reaches_every_module_of_commands():
    reached = {entry.target.partition(":")[0] for entry in ENTRIES.values()}
    assert reached == {module.name for module in iter_modules(commands.__path__)}


def test_no_commands_help_is_cut_short(capsys):
    for name, command in typer.main.get_command(app).commands.items():
        for words in [[name], *([name, inner] for inner in getattr(command, "commands", ()))]:
            app([*words, "--help"], prog_name="vuswatch", standalone_mode=False)
            usage, text = capsys.readouterr().out.split("\n\n", 1)
            assert usage.startswith(f"Usage: vuswatch {' '.join(words)} ")
            assert "…" not in text and not re.search(r"\w\.\.\.$", text, re.M), words


def test_a_command_without_its_subcommand_lists_them(cli):
    assert "Send a sample digest to each of a panel's channels." in cli("panel").stdout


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


@pytest.mark.parametrize(("module", "needed"), [("status", set()), ("rank", set()), ("read", {"numpy"})])
def test_a_command_that_reads_imports_only_what_it_uses(module, needed):
    script = f"import sys, vuswatch.cli.commands.{module}; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert imported & {"numpy", "pysam", "rich", "xlsxwriter", "structlog", "httpx"} <= needed
