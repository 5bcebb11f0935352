"""What an evaluation compares: checkpoints, their untuned bases, and TF-IDF."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vuswatch_core.model.checkpoint import Checkpoint, read_json, resolve
from vuswatch_core.model.scorer import open_scorer
from vuswatch_core.progress import Reporter
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter
from vuswatch_study.training import corpus
from vuswatch_study.training.baseline import fit_baseline
from vuswatch_study.training.labelled import LABELS, Labelled
from vuswatch_study.training.metrics import Matrix, classes
from vuswatch_study.training.recipe import Tuning
from vuswatch_study.training.split import RECORD, SeenGenes, read_seen_genes

TF_IDF = "TF-IDF"
_BATCH = 128


@dataclass(frozen=True)
class Predictor:
    name: str
    predict: Callable[[Sequence[str]], Matrix]
    trained_on: Filter | None = None
    """None where it is not known, or there was no training."""


@dataclass(frozen=True)
class Provenance:
    """What a checkpoint's folder says of its training."""

    seen: SeenGenes | None = field(repr=False)
    filter: Filter | None
    base: str | None


def provenance(checkpoint: Checkpoint) -> Provenance:
    own = checkpoint.adapter or checkpoint.folder
    seen = read_seen_genes(own)
    recipe = read_json(own / RECORD).get("recipe", {})
    base = recipe.get("base") or read_json(own / "adapter_config.json").get("base_model_name_or_path")
    return Provenance(seen=seen, filter=Filter(recipe["filter"]) if recipe.get("filter") else None, base=base)


def from_checkpoint(name: str, checkpoint: Checkpoint, trained_on: Filter | None, reporter: Reporter) -> Predictor:
    scorer = open_scorer(checkpoint)
    known: dict[str, Matrix] = {}

    def predict(texts: Sequence[str]) -> Matrix:
        new = [text for text in dict.fromkeys(texts) if text not in known]
        with reporter.progress(f"Scoring with {name}") as progress:
            for start in range(0, len(new), _BATCH):
                progress(start, len(new))
                batch = new[start : start + _BATCH]
                known.update(zip(batch, scorer.score(batch).probabilities, strict=True))
        return np.array([known[text] for text in texts]).reshape(-1, len(LABELS))

    return Predictor(name, predict, trained_on)


def untuned(base: str, seed: int, folder: Path) -> Checkpoint:
    """The base with a random head, as in the paper's last row: it shows what chance looks like."""
    from vuswatch_study.training.encoder import load_encoder  # it loads torch

    load_encoder(Tuning(base, seed=seed), [str(label) for label in LABELS]).save(folder)
    return resolve(str(folder))


def tf_idf(rows: Sequence[Labelled], preparer: Preparer) -> Predictor | None:
    """Fitted as `train` fits it. None unless the rows hold all three classes."""
    examples = corpus.without_duplicates(corpus.examples(rows, preparer)[0])
    if {example.row.label for example in examples} != set(LABELS):
        return None
    truth = classes(example.row.label for example in examples)
    predict = fit_baseline([example.evidence for example in examples], truth, corpus.weights(examples))
    return Predictor(TF_IDF, predict, preparer.filter)
