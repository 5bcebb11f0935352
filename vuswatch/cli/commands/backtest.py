"""`backtest` and `outlook`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from vuswatch import backtest as backtesting
from vuswatch.choosing import Scoring
from vuswatch.cli import options
from vuswatch.cli.output import Format, FormatOption, JsonOption, note, print_json, print_rows
from vuswatch_core import logs
from vuswatch_core.errors import UserError
from vuswatch_core.priority import outlooks
from vuswatch_core.ranking.outlook_model import OutlookModel
from vuswatch_core.store.database import connected
from vuswatch_core.store.locks import Lock, hold
from vuswatch_producer.ingest import Options
from vuswatch_study.backtest.measures import CALIBRATION_COLUMNS, COLUMNS


def backtest(
    old: Annotated[Path, typer.Argument(help="The release whose VUS are ranked.")],
    new: Annotated[Path, typer.Argument(help="A later release, which says what they became.")],
    model: options.Model = None,
    genes: Annotated[str | None, typer.Option(help="Only these genes: a file, or BRCA1,TP53.")] = None,
    text_filter: options.TextFilter = None,
    old_date: Annotated[datetime | None, options.day("--old-date", "The date of OLD, if it has none.")] = None,
    new_date: Annotated[datetime | None, options.day("--new-date", "The date of NEW, if it has none.")] = None,
    variants: Annotated[Path | None, typer.Option(help="The variant_summary, if OLD is a submission_summary.")] = None,
    score: Annotated[bool, typer.Option("--score/--no-score", help="With --no-score no summary is read.")] = True,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Measure a fixed quarter of the genes, and fit nothing on them.")
    ] = False,
    fit: Annotated[
        bool, typer.Option("--fit", help="Fit the outlook to these releases, and use it in your store.")
    ] = False,
    save: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="With --fit: write the outlook here, and leave your store alone."),
    ] = None,
    other: Annotated[
        Path | None, typer.Option("--outlook", dir_okay=False, help="Also measure this outlook, from --fit --save.")
    ] = None,
    form: FormatOption = Format.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Rank an old release's VUS, and count how many of the top were reclassified. Only --fit touches your store."""
    if save and not (fit and save.parent.is_dir()):
        raise UserError(f"there is no folder {save.parent}" if fit else "--save goes with --fit")
    if other and fit:
        raise UserError("give --outlook or --fit, not both")
    logs.configure(quiet=True)
    result = backtesting.backtest(
        backtesting.BacktestRelease(
            old,
            Options(release_date=old_date.date() if old_date else None, variants=variants, genes=options.scope(genes)),
        ),
        backtesting.BacktestRelease(new, Options(release_date=new_date.date() if new_date else None)),
        Scoring(model=model, filter=text_filter, score=score),
        held_out=held_out,
        fit=fit,
        other=OutlookModel.read(other) if other else None,
    )
    _print(result, form, as_json=as_json)
    if result.fitted and save:
        save.write_text(result.fitted.text(), "utf-8")
        note(f"The fitted outlook is in {save}. For your store to use it: `vuswatch outlook --use {save}`.")
    elif result.fitted:
        _use(result.fitted)
        note("Your store now uses the fitted outlook. To go back: `vuswatch outlook --use shipped`.")


def _print(result: backtesting.Backtest, form: Format, *, as_json: bool) -> None:
    became = ", ".join(f"{count:,} {status}" for status, count in result.became.items())
    scored = f"Model {result.model}." if result.model else "No summary was scored."
    about = [f"The candidates of {result.old_release} were, by {result.new_release}: {became}. {scored}"]
    about += [result.caution] if result.caution else []
    if as_json:
        print_json(vars(result) | {"fitted": result.fitted and result.fitted.fitted_on.model_dump()})
    elif form is Format.TABLE:
        # A top that takes in its whole group says nothing of the order.
        rows = [
            row
            for row in result.rows
            if row["taken"] < row["candidates"] and (row["reclassified"] or row["group"] == "all")
        ]
        print_rows(rows, form, [column for column in COLUMNS if not column.endswith(("_low", "_high"))])
        print()
        bands = [row for row in result.calibration if row["group"] == "all"]
        print_rows(bands, form, CALIBRATION_COLUMNS)
    else:
        print_rows(result.rows, form, COLUMNS, about=about)
    for line in about:
        note(line)


def _use(model: OutlookModel | None) -> None:
    with connected(if_missing="create") as connection, connection.transaction():
        hold(connection, Lock.CONTENT)
        outlooks.use_model(connection, model)


def outlook(
    use: Annotated[
        str | None, typer.Option(help="Use this model from now on: a file from `backtest --fit --save`, or `shipped`.")
    ] = None,
) -> None:
    """Print the model behind your store's outlooks, as JSON, or change it."""
    if use:
        _use(None if use == "shipped" else OutlookModel.read(Path(use).expanduser()))
        note(f"Your store now uses {'the shipped outlook' if use == 'shipped' else use}.")
        return
    with connected(if_missing="temporary") as connection:
        print(outlooks.model_in_use(connection).text(), end="")
