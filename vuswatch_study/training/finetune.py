"""The training loop. It saves its state as it goes, and the same command carries on after a kill."""

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, combinations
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
_PAIR_WEIGHT = 0.5
"""Of the error in a minimal pair's difference in log-odds, beside one text's cross-entropy."""
_CPU_PART_CHARACTERS = 5_000
"""A CPU takes a batch in parts that fit its cache, which is over twice as fast."""

Item = tuple[str, Sequence[float]]
"""A text and its target probabilities."""
Group = Sequence[Item]
"""One example: a lone item, or the items of minimal pairs, which must share a batch."""


def _longest(group: Group) -> int:
    return max(len(text) for text, _ in group)


def _batches(groups: list[Group], tuning: Tuning) -> list[list[Group]]:
    random, size = Random(tuning.seed), tuning.batch_size
    random.shuffle(groups)
    batches = []
    for start in range(0, len(groups), size * _POOL):
        pool = sorted(groups[start : start + size * _POOL], key=_longest)
        cut = [pool[first : first + size] for first in range(0, len(pool), size)]
        random.shuffle(cut)
        batches += cut
    return batches


def _parts(batch: list[Group], characters: float) -> Iterator[list[Group]]:
    """Runs of whole groups, each of about so many characters."""
    part: list[Group] = []
    for group in batch:
        if sum(len(each) * _longest(each) for each in part) >= characters:
            yield part
            part = []
        part.append(group)
    yield part


def _log_odds_of_first_class(logits: torch.Tensor) -> torch.Tensor:
    return logits[:, 0] - logits[:, 1:].logsumexp(dim=1)


def _loss(logits: torch.Tensor, batch: Sequence[Group]) -> torch.Tensor:
    """A sum. Cross-entropy barely tells 0.001 from 0.01, so a group's texts must also differ by the right log-odds."""
    targets = logits.new_tensor([target for group in batch for _, target in group])
    loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum")
    ends = accumulate(map(len, batch))
    pairs = [
        pair for group, end in zip(batch, ends, strict=True) for pair in combinations(range(end - len(group), end), 2)
    ]
    if not pairs:
        return loss
    first, second = torch.tensor(pairs, device=logits.device).T
    found, wanted = _log_odds_of_first_class(logits), _log_odds_of_first_class(targets.log())
    gaps = found[first] - found[second], wanted[first] - wanted[second]
    return loss + _PAIR_WEIGHT * torch.nn.functional.smooth_l1_loss(*gaps, reduction="sum")


def _state_file(folder: Path, items: Iterable[Item], tuning: Tuning) -> Path:
    """Named for the settings and the texts, so that a different run never picks it up."""
    digest = xxh3_64(repr(tuning).encode())
    for text, target in items:
        digest.update(json.dumps([text, [round(share, 2) for share in target]]).encode())
    return folder / UNFINISHED / f"{digest.hexdigest()}.pt"


def finetune(
    encoder: Encoder,
    items: Sequence[Item],
    tuning: Tuning,
    folder: Path,
    reporter: Reporter,
    pairs: Sequence[Group] = (),
) -> None:
    """One pass over `items` and minimal `pairs`, which already hold every epoch."""
    model, batches = encoder.model, _batches([*([item] for item in items), *pairs], tuning)
    tuned = {name: p for name, p in model.named_parameters() if p.requires_grad}
    head = [p for name, p in tuned.items() if "classifier" in name][-2:]
    body = [p for p in tuned.values() if all(p is not last for last in head)]
    rates = (tuning.rate, max(tuning.rate, _HEAD_RATE))
    optimizer = torch.optim.AdamW([{"params": body}, {"params": head}], weight_decay=tuning.weight_decay, fused=True)

    first, state_file = 0, _state_file(folder, chain(items, *pairs), tuning)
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
            for parameters, rate in zip(optimizer.param_groups, rates, strict=True):
                parameters["lr"] = rate * schedule
            for part in _parts(batches[step], _CPU_PART_CHARACTERS if model.device.type == "cpu" else math.inf):
                with encoder.bf16_if_fast():
                    logits = encoder.forward([text for group in part for text, _ in group], tuning.max_tokens)
                loss = _loss(logits, part) / sum(map(len, batches[step]))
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
