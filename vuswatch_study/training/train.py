"""Train a summary classifier: the paper's recipe, split by gene and calibrated."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from vuswatch_core.errors import UserError
from vuswatch_core.progress import Reporter
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus
from vuswatch_study.training.baseline import fit_baseline
from vuswatch_study.training.calibrate import calibrate
from vuswatch_study.training.card import model_card
from vuswatch_study.training.corpus import Example
from vuswatch_study.training.encoder import load_encoder
from vuswatch_study.training.finetune import finetune
from vuswatch_study.training.head import fit_head
from vuswatch_study.training.labelled import LABELS, Labelled
from vuswatch_study.training.metrics import Classes, Matrix, classes, measure
from vuswatch_study.training.mixture import draw_examples
from vuswatch_study.training.recipe import Recipe
from vuswatch_study.training.run import find_adapter
from vuswatch_study.training.split import RECORD, SeenGenes, Side, group, read_seen_genes, side

_MOST_MEASURED = 20_000
_MOST_FOR_BASELINE = 100_000
_FEWEST_LAB_TEXTS = 30


def train(rows: Sequence[Labelled], recipe: Recipe, folder: Path, reporter: Reporter) -> dict[str, Any]:
    """Write the model, its card and its record into a folder from `output_folder`, and return the record."""
    tuning = recipe.tuning
    preparer = Preparer(recipe.filter, recipe.sentence_model)
    encoder = load_encoder(tuning, [str(label) for label in LABELS])
    if recipe.adapter_only and not (tuning.lora_rank and encoder.whole_base):
        raise UserError("`--adapter-only` needs `--lora-rank`, and a whole base in safetensors, pooler included")
    with reporter.progress("Preparing") as progress:
        ready, unscored = corpus.examples(rows, preparer, progress)
    earlier = read_seen_genes(find_adapter(tuning.start_from)) if tuning.start_from else None
    earlier = earlier or SeenGenes(trained=frozenset(), calibrated=frozenset())
    sides: dict[Side, list[Example]] = {name: [] for name in Side}
    for example in ready:
        sides[side(example.row, tuning.seed, recipe.held_out)].append(example)
    training = corpus.without_duplicates(sides[Side.TRAIN])
    if missing := [label for label in LABELS if all(example.row.label is not label for example in training)]:
        raise UserError(
            f"no {' or '.join(missing)} summary is left to train on: of {len(rows):,}, {len(unscored):,} are too short "
            f"or give no evidence, and {len(ready) - len(sides[Side.TRAIN]):,} are in genes kept for testing"
        )

    if recipe.head_only:
        reporter.note(f"Fitting a head on {len(training):,} distinct summaries of {len(rows):,}.")
        fit_head(encoder, training, reporter)
        settings = {"base": tuning.base, "seed": tuning.seed, **asdict(recipe)}
    else:
        steps = tuning.steps_for(corpus.epoch_size(training))
        reporter.note(f"Training on {len(training):,} distinct summaries of {len(rows):,}, for {steps:,} steps.")
        items, pairs = draw_examples(training, steps * tuning.batch_size, recipe, preparer)
        finetune(encoder, items, tuning, folder, reporter, pairs)
        settings = {**asdict(tuning), **asdict(recipe), "steps": steps, "learning_rate": tuning.rate}
    del settings["tuning"]

    calibration = _for_measuring([each for each in sides[Side.CALIBRATION] if group(each.row) not in earlier.trained])
    tests = _for_measuring([each for each in sides[Side.TEST] + sides[Side.HELD_OUT] if each.row not in earlier])
    with reporter.progress("Calibrating and testing") as progress:
        logits = encoder.logits([example.evidence for example in calibration + tests], progress)
    fitted = calibrate(logits[: len(calibration)], _truth(calibration))
    encoder.rescale(*fitted)
    encoder.save(folder, recipe.adapter_only)

    record: dict[str, Any] = {
        "recipe": settings,
        "text_fingerprint": preparer.fingerprint,
        "latest_year": max((example.row.year or 0 for example in training + calibration), default=0) or None,
        "summaries": len(rows),
        "unscored": Counter(reason for _, reason in unscored),
        "sides": {name: Counter(example.row.label for example in found) for name, found in sides.items()},
        "distinct": len(training),
        "calibration": {"n": len(calibration), **fitted._asdict()},
        "tested_on": "laboratories" if not any(example.row.expert for example in tests) else "all submitters",
        "test": _figures(
            tests, fitted.probabilities(logits[len(calibration) :]), training + corpus.without_duplicates(calibration)
        ),
        "groups": {
            name: "|".join(sorted({group(example.row) for example in sides[name]} | before - {""}))
            for name, before in ((Side.TRAIN, earlier.trained), (Side.CALIBRATION, earlier.calibrated))
        },
    }
    (folder / RECORD).write_text(json.dumps(record, indent=2, default=str) + "\n")
    (folder / "README.md").write_text(model_card(record), encoding="utf-8")
    return record


def _truth(found: Sequence[Example]) -> Classes:
    return classes(example.row.label for example in found)


def _at_most(found: Sequence[Example], most: int) -> list[Example]:
    return Random(0).sample(found, most) if len(found) > most else list(found)


def _for_measuring(found: Sequence[Example]) -> list[Example]:
    """Laboratories' text where there is enough, since only their summaries vote."""
    from_labs = [example for example in found if not example.row.expert]
    return _at_most(from_labs if len(from_labs) >= _FEWEST_LAB_TEXTS else found, _MOST_MEASURED)


def _figures(tests: Sequence[Example], probabilities: Matrix, seen: Sequence[Example]) -> dict[str, Any]:
    some = _at_most(seen, _MOST_FOR_BASELINE)
    baseline = fit_baseline([example.evidence for example in some], _truth(some), corpus.weights(some))
    scores = {"model": probabilities, "tf-idf": baseline([example.evidence for example in tests])}
    subsets = {"all": np.ones(len(tests), bool), "new wording": np.array(corpus.in_new_wording(tests, seen), bool)}
    return {
        subset: {name: measure(_truth(tests)[chosen], found[chosen]) for name, found in scores.items()}
        for subset, chosen in subsets.items()
    }
