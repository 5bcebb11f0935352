"""Trained BERT-base checkpoints for the benchmarks, and real texts that they have not seen.

python -m benchmarks.checkpoints [BASE]

An untrained head says a third for every class, and would agree with any arithmetic. Tuning a whole model takes most of
an hour on a CPU, so only the top layers are tuned, on states that the frozen layers give once. That takes five minutes
of one core, and the result is kept in `.bench/checkpoints`. Like a real classifier, it is sure of some texts and torn
over others, which is what rounding and the second pass depend on. It is not meant to classify anything.
"""

import argparse
import random
import sys
import zlib
from pathlib import Path
from typing import Literal

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from benchmarks.measure import REAL_DATA, scratch
from vuswatch_core.model.checkpoint import download
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training.labelled import LABELS, Labelled, read_labelled

REPORTED_BASE = "dslim/bert-base-NER"
"""The engine is never tuned on this one. To tune it, use `google-bert/bert-base-uncased` and the `tuning` texts."""
CACHE = Path(".bench/checkpoints")

Part = Literal["training", "reported", "tuning"]
_PARTS: tuple[Part, ...] = ("training", "training", "reported", "reported", "tuning")
_TUNED_LAYERS, _EPOCHS, _BATCH, _TRAINING_TOKENS = 3, 3, 8, 128
_RATE, _HEAD_RATE = 1e-4, 1e-3


def texts_of(part: Part, *, expert: bool = False) -> dict[str, Labelled]:
    """Laboratories' summaries, or expert panels', by their distinct evidence. No gene is in two parts."""
    rows = [row for row in read_labelled(REAL_DATA / "summaries.jsonl.gz") if row.expert == expert]
    random.Random(0).shuffle(rows)
    prepared = Preparer().prepare([row.text for row in rows])
    distinct = {found.evidence: row for row, found in zip(rows, prepared, strict=True) if found.status == "ready"}
    return {
        evidence: row
        for evidence, row in distinct.items()
        if _PARTS[zlib.crc32((row.gene or evidence).encode()) % len(_PARTS)] == part
    }


def trained(base: str = REPORTED_BASE) -> Path:
    """The folder of `base` after training, which happens on the first call."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = (CACHE / Path(base).name).resolve()
    if not folder.exists():
        print(f"Training {base}, once.", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch() as name:
            _train(download(base), draft := Path(name, "model"))
            draft.rename(folder)
    return folder


def _train(base: Path, folder: Path) -> None:
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    model = transformers.BertForSequenceClassification.from_pretrained(
        base,
        id2label={number: str(label) for number, label in enumerate(LABELS)},
        label2id={str(label): number for number, label in enumerate(LABELS)},
        ignore_mismatched_sizes=True,
        attn_implementation="eager",
    ).eval()
    model.classifier.reset_parameters()
    frozen, tuned = model.bert.encoder.layer[:-_TUNED_LAYERS], model.bert.encoder.layer[-_TUNED_LAYERS:]

    @torch.no_grad()
    def lower_states(text: str) -> Tensor:
        x = model.bert.embeddings(
            tokenizer(text, truncation=True, max_length=_TRAINING_TOKENS, return_tensors="pt").input_ids
        )
        for layer in frozen:
            x = layer(x)
        return x[0]

    def logits(states: list[Tensor]) -> Tensor:
        x = torch.nn.utils.rnn.pad_sequence(states, batch_first=True)
        mask = torch.where(x.any(-1), 0.0, -1e9)[:, None, None]
        for layer in tuned[:-1]:
            x = layer(x, mask)
        first_tokens = tuned[-1].attention(x, mask)[0][:, :1]
        return model.classifier(model.bert.pooler(tuned[-1].feed_forward_chunk(first_tokens)))

    examples = [(lower_states(text), LABELS.index(row.label)) for text, row in texts_of("training").items()]
    batches = []
    for _ in range(_EPOCHS):
        # Texts of about one length go together, so that little is padding.
        examples.sort(key=lambda example: len(example[0]) + 10 * float(torch.rand(1)))
        starts = (torch.randperm(len(examples) // _BATCH) * _BATCH).tolist()
        batches += [examples[start : start + _BATCH] for start in starts]

    body = [*tuned.parameters(), *model.bert.pooler.parameters()]
    groups = [{"params": body, "lr": _RATE}, {"params": model.classifier.parameters(), "lr": _HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    for batch in batches:
        states, classes = zip(*batch, strict=True)
        functional.cross_entropy(logits(list(states)), torch.tensor(classes)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("base", nargs="?", default=REPORTED_BASE, help="a BERT on the hub, or its folder")
    print(trained(parser.parse_args().base))
