"""Train either kind of sentence classifier into a folder that `Preparer` takes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from vuswatch_core.text.classifier import FILE_NAME, ROLES
from vuswatch_study.training import sentences
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.recipe import Tuning
from vuswatch_study.training.run import Reporter
from vuswatch_study.training.sentence_labels import LabelledSentence, made_up_labels, summary_labels

FIGURES = "figures.json"


def _write(folder: Path, figures: dict[str, Any]) -> dict[str, Any]:
    (folder / FIGURES).write_text(json.dumps(figures, indent=2) + "\n")
    return figures


def train_linear(
    labelled: Sequence[LabelledSentence], summaries: Sequence[Labelled], seed: int, folder: Path, reporter: Reporter
) -> dict[str, Any]:
    """Measure by cross-validation over genes, then fit on everything."""
    weak = summary_labels(summaries, Random(seed))
    with reporter.progress("Cross-validating") as progress:
        tags = sentences.cross_validate(labelled, weak, seed, progress)
    (folder / FILE_NAME).write_bytes(sentences.fit(labelled, weak, seed).to_bytes())
    return _write(folder, {"method": "cross-validation by gene", **sentences.figures(labelled, tags)})


def train_bert(
    labelled: Sequence[LabelledSentence],
    summaries: Sequence[Labelled],
    tuning: Tuning,
    folder: Path,
    reporter: Reporter,
) -> dict[str, Any]:
    """Fine-tune on four fifths of the genes, and measure on the rest beside the linear kind."""
    from vuswatch_core.text.bert_roles import MAX_TOKENS
    from vuswatch_study.training.encoder import load_encoder
    from vuswatch_study.training.finetune import Item, finetune

    tuning, random = replace(tuning, max_tokens=MAX_TOKENS), Random(tuning.seed)
    encoder = load_encoder(tuning, [str(role) for role in ROLES])
    tests = [s for s in labelled if sentences.fold(s, tuning.seed) == 0]
    training, weak = (
        [s for s in part if sentences.fold(s, tuning.seed) != 0]
        for part in (labelled, summary_labels(summaries, random))
    )
    with_role = [sentence for sentence in weak if sentence.role]
    extra = [*random.sample(with_role, min(len(with_role), len(training) // 4)), *made_up_labels(random)]
    size = len(training) + len(training) // 3 + 1
    items: list[Item] = []
    while len(items) < (wanted := tuning.steps_for(size) * tuning.batch_size):
        epoch = [*training, *random.choices(extra, k=size - len(training))]
        random.shuffle(epoch)
        items += [(sentence.text, [float(sentence.role is role) for role in ROLES]) for sentence in epoch]
    finetune(encoder, items[:wanted], tuning, folder, reporter)

    texts = [sentence.text for sentence in tests]
    with reporter.progress("Testing") as progress:
        roles = [ROLES[number] for number in encoder.logits(texts, progress).argmax(1)]
    encoder.save(folder)
    linear = sentences.role_figures(tests, sentences.fit(training, weak, tuning.seed).roles(texts))
    return _write(folder, {"method": "a fifth of the genes", **sentences.role_figures(tests, roles), "linear": linear})
