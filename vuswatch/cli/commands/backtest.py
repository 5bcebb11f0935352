"""`backtest`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from vuswatch_producer.ingest import Options

from vuswatch import backtest as backtesting
from vuswatch.choosing import Scoring
from vuswatch.cli import options
from vuswatch.cli.output import Format, FormatOption, JsonOption, note, print_json, print_rows
from vuswatch_core import logs
from vuswatch_study.backtest.measures import COLUMNS

app = typer.Typer()


@app.command()
def backtest(
    old: Annotated[Path, typer.Argument(help="The release whose VUS are ranked.")],
    new: Annotated[Path, typer.Argument(help="A later release, which says what they became.")],
    model: options.Model = None,
    genes: Annotated[str | None, typer.Option(help="Only these genes: a file, or BRCA1,TP53.")] = None,
    text_filter: options.TextFilter = None,
    old_date: Annotated[datetime | None, options.day("--old-date", "The date of OLD, if it has none.")] = None,
    new_date: Annotated[datetime | None, options.day("--new-date", "The date of NEW, if it has none.")] = None,
    variants: Annotated[Path | None, typer.Option(help="The variant_summary, if OLD is a submission_summary.")] = None,
    form: FormatOption = Format.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Rank an old release's VUS, and count how many of the top were reclassified. Your own store is not touched."""
    logs.configure(quiet=True)
    result = backtesting.backtest(
        backtesting.Release(
            old,
            Options(release_date=old_date.date() if old_date else None, variants=variants, genes=options.scope(genes)),
        ),
        backtesting.Release(new, Options(release_date=new_date.date() if new_date else None)),
        Scoring(model=model, filter=text_filter),
    )
    became = ", ".join(f"{count:,} {status}" for status, count in result.became.items())
    about = [f"The candidates of {result.old_release} were, by {result.new_release}: {became}. Model {result.model}."]
    about += [result.caution] if result.caution else []
    if as_json:
        print_json(asdict(result))
    elif form is Format.TABLE:
        # A top that takes in its whole group says nothing of the order.
        rows = [
            row
            for row in result.rows
            if row["taken"] < row["candidates"] and (row["reclassified"] or row["group"] == "all")
        ]
        print_rows(rows, form, [column for column in COLUMNS if column not in ("precision_low", "precision_high")])
    else:
        print_rows(result.rows, form, COLUMNS, about=about)
    for line in about:
        note(line)
