"""`score`."""

import json
from collections.abc import Sized
from itertools import tee
from pathlib import Path
from typing import Annotated

import typer

from vuswatch.cli.options import ModelCheck, SentenceModel
from vuswatch.cli.output import note, progress
from vuswatch_core.model.checkpoint import DEFAULT_MODEL
from vuswatch_core.model.inputs import read_inputs
from vuswatch_core.model.summaries import BATCH, load_scorer, score_summaries
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter


def score(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines or a table with `text`, or one summary a line; - for standard input.")
    ],
    model: Annotated[str | None, typer.Option(help="`starter`, a folder or a hub name. Default: ClinVar-BERT.")] = None,
    text_filter: Annotated[
        Filter, typer.Option("--filter", case_sensitive=False, help="Which sentences the model reads.")
    ] = Filter.EVIDENCE_ONLY,
    model_check: ModelCheck = True,
    sentence_model: SentenceModel = None,
) -> None:
    """Score the summaries in a file, with no database. Prints one JSON line for each, in order."""
    inputs = read_inputs(file)
    if not inputs:
        note(f"{file} holds no summaries.")
    preparer = Preparer(text_filter, sentence_model)
    scorer = load_scorer(DEFAULT_MODEL if model is None else model, check=model_check, own_process=True)
    ahead, behind = tee(inputs)
    results = score_summaries((item.text for item in ahead), preparer, scorer)
    with progress("Scoring") as report:
        report(0, 0)
        for done, (result, item) in enumerate(zip(results, behind, strict=True), 1):
            print(json.dumps({**({} if item.id is None else {"id": item.id}), **result.as_json()}))
            if done % BATCH == 0 and isinstance(inputs, Sized):
                report(done, len(inputs))
