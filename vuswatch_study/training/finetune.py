"""The training loop. It saves its state as it goes, and the same command carries on after a kill."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from xxhash import xxh3_64

from vuswatch_core.errors import UserError
from vuswatch_core.progress import Reporter
from vuswatch_study.training.encoder import Encoder
from vuswatch_study.training.recipe import Tuning
from vuswatch_study.training.run import UNFINISHED

SAVE_SECONDS = 30.0
_POOL = 12
"""Batches are cut from this many batches' worth of texts sorted by length: less padding, but still mixed."""
_WARM_UP = 0.06
_HEAD_RATE = 1e-3
"""A new head starts from noise, and would barely move at the rate that suits pretrained weights."""

Item = tuple[str, Sequence[float]]
"""A text and its target probabilities."""


def _batches(items: Sequence[Item], tuning: Tuning) -> list[list[Item]]:
    random, size = Random(tuning.seed), tuning.batch_size
    batches = []
    for start in range(0, len(items), size * _POOL):
        pool = sorted(items[start : start + size * _POOL], key=lambda item: len(item[0]))
        cut = [pool[first : first + size] for first in range(0, len(pool), size)]
        random.shuffle(cut)
        batches += cut
    return batches


def _state_file(folder: Path, items: Sequence[Item], tuning: Tuning) -> Path:
    """Named for the settings and the texts, so that a different run never picks it up."""
    digest = xxh3_64(repr(tuning).encode())
    for text, target in items:
        digest.update(json.dumps([text, [round(share, 2) for share in target]]).encode())
    return folder / UNFINISHED / f"{digest.hexdigest()}.pt"


def finetune(encoder: Encoder, items: Sequence[Item], tuning: Tuning, folder: Path, reporter: Reporter) -> None:
    """One pass over `items`, which already hold every epoch."""
    model, batches = encoder.model, _batches(items, tuning)
    tuned = {name: p for name, p in model.named_parameters() if p.requires_grad}
    head = [p for name, p in tuned.items() if "classifier" in name][-2:]
    body = [p for p in tuned.values() if all(p is not last for last in head)]
    rates = (tuning.rate, max(tuning.rate, _HEAD_RATE))
    optimizer = torch.optim.AdamW([{"params": body}, {"params": head}], weight_decay=tuning.weight_decay, fused=True)

    first, state_file = 0, _state_file(folder, items, tuning)
    if state_file.exists():
        state = torch.load(state_file, map_location="cpu", weights_only=True)
        model.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        first = state["step"]
        reporter.note(f"Resuming at step {first} of {len(batches)}.")

    model.train()
    due = time.monotonic() + SAVE_SECONDS
    with reporter.progress("Training") as progress:
        for step in range(first, len(batches)):
            progress(step, len(batches))
            torch.manual_seed(tuning.seed + step)
            schedule = min((step + 1) / (_WARM_UP * len(batches)), 1 - step / len(batches))
            for part, rate in zip(optimizer.param_groups, rates, strict=True):
                part["lr"] = rate * schedule
            texts, targets = zip(*batches[step], strict=True)
            with encoder.bf16_if_fast():
                logits = encoder.forward(texts, tuning.max_tokens)
            loss = torch.nn.functional.cross_entropy(logits, logits.new_tensor(targets))
            if not loss.isfinite():
                raise UserError(f"training diverged at step {step}: lower `--learning-rate`")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(tuned.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            if (now := time.monotonic()) >= due or step + 1 == len(batches):
                draft = state_file.with_suffix(".draft")
                torch.save({"step": step + 1, "weights": tuned, "optimizer": optimizer.state_dict()}, draft)
                draft.replace(state_file)
                due = now + max(SAVE_SECONDS, 20 * (time.monotonic() - now))
