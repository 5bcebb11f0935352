"""The `vuswatch` command."""

import errno
import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from vuswatch.cli.menu import Menu
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.files.export import printable

app = typer.Typer(cls=Menu, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"vuswatch {version('vuswatch')}")
        raise typer.Exit


@app.callback()
def _options(
    home: Annotated[Path | None, typer.Option(help="Where embedded state is kept. Default: VUSWATCH_HOME.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Watch ClinVar, and rank the variants of uncertain significance that read like pathogenic ones.

    Try `demo`. Then `panel add` names your genes, `update` loads ClinVar, and `rank` or `serve` shows the table.
    """
    if home:
        os.environ["VUSWATCH_HOME"] = str(home)


def _home_first(arguments: list[str]) -> list[str]:
    """People write --home after the command as often as before it."""
    for place, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.partition("=")[0] == "--home":
            end = place + (1 if "=" in argument else 2)
            return [*arguments[place:end], *arguments[:place], *arguments[end:]] if end <= len(arguments) else arguments
    return arguments


def _expected(error: Exception) -> tuple[str, int] | None:
    """The message and the exit status of a failure that is not a bug."""
    import psycopg
    from pydantic import ValidationError

    from vuswatch_core.logs import redact

    match error:
        case UserError():
            return str(error), 2
        case typer.TyperException():
            return error.format_message(), 2
        case ValidationError() if error.title.endswith("Settings"):
            return "; ".join(f"VUSWATCH_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()), 2
        case OutageError():
            return str(error), 1
        case psycopg.errors.DiskFull() | OSError(errno=errno.ENOSPC):
            return f"the disk is full ({error}). The store is intact: make room, and run this again", 1
        case psycopg.OperationalError() | psycopg.errors.InsufficientPrivilege():
            return f"PostgreSQL: {redact(str(error))}", 1
        case OSError() if error.filename:
            return f"{error.filename}: {error.strerror}", 2
    return None


def main() -> None:
    # At the default, collecting takes a fifth of the time of the imports. So the first collection waits until they end.
    gc.set_threshold(1_000_000)
    gc.callbacks.append(lambda phase, counts: gc.set_threshold(50_000))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(_home_first(sys.argv[1:]) or ["--help"], prog_name="vuswatch", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        if not (expected := _expected(error)):
            raise
        print(f"error: {printable(' '.join(expected[0].split()))}", file=sys.stderr)
        sys.exit(expected[1])
    finally:
        gc.freeze()  # or the interpreter would spend up to a second on collecting, as it exits
