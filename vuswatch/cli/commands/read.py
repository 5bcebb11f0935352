"""`rank`, `show`, `submissions`, `changes` and `releases`."""

from contextlib import closing
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from vuswatch.cli import options
from vuswatch.cli.output import Format, FormatOption, JsonOption, LimitOption, note, print_json, print_rows, row_limit
from vuswatch_core.priority.filters import Sort
from vuswatch_core.ranking.explanations import NOT_SCORED
from vuswatch_core.ranking.rules import Direction

app = typer.Typer()
_BRIEF = (
    "rank",
    "variation_id",
    "gene",
    "name",
    "score",
    "labs_high",
    "outlook",
    "outlook_reason",
    "reasons",
    "status",
    "lof_doubt",
)
Status = StrEnum("Status", {name: name for name in ("scored", *NOT_SCORED)})  # type: ignore[misc]


@app.command()
def rank(
    gene: options.Gene = None,
    panel: Annotated[str | None, typer.Option(help="Only what this panel watches, at its threshold.")] = None,
    direction: Annotated[Direction, typer.Option(case_sensitive=False)] = Direction.PATHOGENIC,
    sort: Annotated[
        Sort, typer.Option(case_sensitive=False, help="`priority` is high votes first, then the rest by outlook.")
    ] = Sort.PRIORITY,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """The prioritization table: the variants most worth another look come first."""
    from vuswatch.cli.reports import provenance
    from vuswatch_core.panels import panel as panels
    from vuswatch_core.priority import listing, status
    from vuswatch_core.priority.row import TABLE_COLUMNS
    from vuswatch_core.store.database import connected

    with connected() as connection:
        chosen = panels.get(connection, panel) if panel else None
        about = status.provenance(connection)
        rows = listing.ranked(
            connection,
            direction,
            genes=options.symbols(gene),
            panel=chosen,
            sort=sort,
            limit=row_limit(form, limit),
        )
        footer = provenance(about["release_date"], about["model"])
        with closing(rows):
            print_rows(rows, form, TABLE_COLUMNS, _BRIEF, about=[footer])
    if not about["loaded"]:
        note("No release is loaded yet: run `vuswatch update`, or `vuswatch ingest FILE`.")
    elif about["unfinished"]:
        note("Some summaries are not scored yet, so votes may be missing: see `vuswatch status`.")
    if form is Format.TABLE:
        note(
            f"outlook is the estimated chance of being {'P/LP' if direction == 'pathogenic' else 'B/LB'} within a year."
        )
        note("lof_doubt marks truncating variants whose gene has no established loss-of-function mechanism.")
    note(footer)


@app.command()
def show(
    identifier: Annotated[str, typer.Argument(metavar="ID", help="A VariationID, VCV, SCV or HGVS.")],
    as_json: JsonOption = False,
    form: Annotated[Format | None, typer.Option("--format", hidden=True)] = None,
) -> None:
    """One variant: its submissions, its history, and why it is or isn't ranked."""
    from vuswatch.cli.reports import print_variant
    from vuswatch_core.priority import variants
    from vuswatch_core.store.database import connected

    with connected() as connection:
        variant = variants.describe(connection, variants.find(connection, identifier))
    (print_json if as_json or form is Format.JSON else print_variant)(variant)


@app.command()
def submissions(
    gene: options.Gene = None,
    status: Annotated[Status | None, typer.Option(help="Only those with this scoring status.")] = None,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """The current submissions of every kind, with their scores."""
    from vuswatch_core.priority import submissions
    from vuswatch_core.store.database import connected

    brief = ("scv", "variation_id", "gene", "submitter", "classification", "status", "p_pathogenic")
    with connected() as connection:
        rows = submissions.current(connection, genes=options.symbols(gene), status=status, limit=row_limit(form, limit))
        with closing(rows):
            print_rows(rows, form, submissions.COLUMNS, brief)


@app.command()
def changes(
    release: Annotated[datetime | None, options.day("--release", "Default: the release loaded last.")] = None,
    gene: options.Gene = None,
    limit: LimitOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """The submissions that a release added, changed and removed."""
    from vuswatch_core.priority import submissions
    from vuswatch_core.store.database import connected

    with connected() as connection:
        dated = release.date() if release else None
        rows = submissions.changes(
            connection, release_date=dated, genes=options.symbols(gene), limit=row_limit(form, limit)
        )
        with closing(rows):
            print_rows(rows, form, submissions.CHANGE_COLUMNS, submissions.CHANGE_COLUMNS[:9])


@app.command()
def releases(form: FormatOption = Format.TABLE) -> None:
    """The releases and excerpts that were loaded, newest first."""
    from vuswatch_core.priority import status
    from vuswatch_core.store.database import connected

    with connected() as connection:
        print_rows(status.releases(connection), form, status.RELEASE_COLUMNS, status.RELEASE_COLUMNS[:8])
