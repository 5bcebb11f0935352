"""`fit-head`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from vuswatch.choosing import Scoring
from vuswatch.cli import output
from vuswatch.pipeline import Pipeline
from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import DEFAULT_MODEL
from vuswatch_core.priority import models
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import connected, open_store
from vuswatch_core.text.prepared import Filter
from vuswatch_study.training.card import figures_table
from vuswatch_study.training.recipe import Recipe, Tuning
from vuswatch_study.training.run import output_folder
from vuswatch_study.training.stored import sample_summaries


def fit_head(
    encoder: Annotated[str, typer.Argument(help="A BERT or RoBERTa: a hub name or a folder.")] = DEFAULT_MODEL,
    out: Annotated[Path | None, typer.Option(help="A new folder. Default: one under models/ in the home.")] = None,
    summaries: Annotated[int, typer.Option(min=30, max=100_000, help="How many to draw from the store.")] = 2000,
) -> None:
    """Give an encoder a head, fitted on the labelled summaries in the store. It takes minutes on a CPU.

    A store that has scored nothing yet takes the result as its model.
    """
    with connected(if_missing="temporary") as connection:
        rows, stored = sample_summaries(connection, summaries), models.active(connection)
    if not rows:
        raise UserError(
            "the store has no labelled summaries yet: load a release with `vuswatch update --no-score`, or "
            "`vuswatch ingest FILE --no-score`, and then run this again"
        )
    folder = (out or Settings().home / "models" / f"{Path(encoder).resolve().name}-head").resolve()
    recipe = Recipe(
        tuning=Tuning(base=encoder),
        filter=Filter(stored.filter),
        sentence_model=Path(stored.sentence_model) if stored.sentence_model else None,
        head_only=True,
    )
    with output_folder(folder):
        from vuswatch_study.training.train import train

        record = train(rows, recipe, folder, output.TERMINAL)
    print(figures_table(record))
    quoted = shlex.quote(str(folder))
    if _adopt(folder):
        output.note(
            f"{folder} is now the store's model. Score with `vuswatch jobs run`. "
            f"Where you gave --model or VUSWATCH_MODEL, leave it out or give {quoted}."
        )
    else:
        output.note(f"The store keeps its model. To change to this one, run `vuswatch model use {quoted}`.")


def _adopt(folder: Path) -> bool:
    """Make it the store's model, unless the store has scored with another."""
    with open_store() as store, Pipeline(store, Scoring(model=str(folder))) as steps:
        if models.active(steps.context.connection).fingerprint:
            return False
        try:
            steps.settle_model()
        except UserError as error:
            raise UserError(
                f"the head in {folder} fails its check, as one fitted on too few summaries can: delete that folder, "
                f"load a larger release and run this again. The check said: {error}"
            ) from error
        return True
