"""`show`, `submissions`, `changes` and `releases`."""

from contextlib import closing
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from vuswatch.cli import options
from vuswatch.cli.finding import find_variant
from vuswatch.cli.output import Format, FormatOption, JsonOption, LimitOption, print_json, print_rows, row_limit
from vuswatch.cli.reports import print_variant
from vuswatch_core.panels.panel import get_if_named
from vuswatch_core.priority import status, submissions, variants
from vuswatch_core.priority.filters import split_symbols
from vuswatch_core.ranking.explanations import NOT_SCORED
from vuswatch_core.store.database import connected

Status = StrEnum("Status", {name: name for name in ("scored", *NOT_SCORED)})  # type: ignore[misc]


def show(
    identifier: Annotated[
        str, typer.Argument(metavar="ID", help="Any name: a VariationID, SCV, HGVS, rsID or position.")
    ],
    as_json: JsonOption = False,
    form: Annotated[Format | None, typer.Option("--format", hidden=True)] = None,
) -> None:
    """One variant: its submissions, its history, and why it is or isn't ranked."""
    with connected() as connection:
        variant = variants.describe(connection, find_variant(connection, identifier))
    (print_json if as_json or form is Format.JSON else print_variant)(variant)


def list_submissions(
    gene: options.Gene = None,
    panel: options.Panel = None,
    scoring_status: Annotated[
        Status | None, typer.Option("--status", help="Only those with this scoring status.")
    ] = None,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """The current submissions of every kind, with their scores."""
    brief = ("scv", "variation_id", "gene", "submitter", "classification", "status", "p_pathogenic")
    with connected() as connection:
        watcher = get_if_named(connection, panel)
        rows = submissions.current(
            connection, genes=split_symbols(gene), panel=watcher, status=scoring_status, limit=row_limit(form, limit)
        )
        with closing(rows):
            print_rows(rows, form, submissions.COLUMNS, brief)


def changes(
    release: Annotated[datetime | None, options.day("--release", "Default: the release loaded last.")] = None,
    gene: options.Gene = None,
    panel: options.Panel = None,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """The submissions that a release added, changed and removed."""
    with connected() as connection:
        watcher = get_if_named(connection, panel)
        dated = release.date() if release else None
        rows = submissions.changes(
            connection, release_date=dated, genes=split_symbols(gene), panel=watcher, limit=row_limit(form, limit)
        )
        with closing(rows):
            print_rows(rows, form, submissions.CHANGE_COLUMNS, submissions.CHANGE_COLUMNS[:9])


def releases(form: FormatOption = Format.TABLE) -> None:
    """The releases and excerpts that were loaded, newest first."""
    with connected() as connection:
        print_rows(status.releases(connection), form, status.RELEASE_COLUMNS, status.RELEASE_COLUMNS[:8])
