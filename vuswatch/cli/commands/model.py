"""`model`."""

from typing import Annotated

import typer

from vuswatch.choosing import Scoring
from vuswatch.cli import options
from vuswatch.cli.output import TERMINAL, JsonOption, note, print_json
from vuswatch.pipeline import Pipeline
from vuswatch_core.priority.status import status
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected, open_store

model_app = typer.Typer()


@model_app.callback(invoke_without_command=True)
def model(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show the store's model, or change it."""
    if not context.invoked_subcommand:
        show(as_json)


@model_app.command()
def show(as_json: JsonOption = False) -> None:
    """The store's model, and how far a change of model has come."""
    with connected() as connection:
        state = status(connection)
    if as_json:
        print_json({name: state[name] for name in ("model", "next_model", "left_for_next_model")})
        return
    line = "{name}, filter {filter}, fingerprint {fingerprint}"
    print(line.format(**state["model"]) if state["model"] else "No model yet: the first `ingest` sets it.")
    if state["next_model"]:
        print(f"Next: {line.format(**state['next_model'])}; {state['left_for_next_model']:,} summaries are left")


@model_app.command()
def use(
    name: Annotated[str, typer.Argument(help="`starter`, a folder or a hub name.")],
    text_filter: options.TextFilter = None,
    sentence_model: options.SentenceModel = None,
    wait: Annotated[
        bool | None, typer.Option("--wait/--no-wait", help="Default: leave it to the workers, if there is a broker.")
    ] = None,
) -> None:
    """Score everything anew beside the current table, then switch. The current model's name cancels a change."""
    waits = not Settings().broker_url if wait is None else wait
    scoring = Scoring(model=name, filter=text_filter, sentence_model=sentence_model, wait=waits)
    with open_store() as store, Pipeline(store, scoring, reporter=TERMINAL) as steps:
        if not steps.change_model():
            note("That is the store's model already.")
        steps.finish(whole=True)
        show()
