"""BERT-base on a GPU: first its agreement with fp32, then its speed, alone and behind a real Triton server.

python -m benchmarks.gpu [--model FOLDER]
"""

import argparse
import multiprocessing
import os
import random
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from statistics import median
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks import checkpoints
from tests.support.triton import Triton
from vuswatch_core.model.checkpoint import MAX_TOKENS, Checkpoint, resolve
from vuswatch_core.model.engine import Engine
from vuswatch_core.model.engine.plain import load_model
from vuswatch_core.model.engine.two_passes import TOLERANCE
from vuswatch_core.model.scorer import Scorer, open_scorer
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_core.model.triton.backend import RECENT_TEXTS
from vuswatch_core.settings import Settings

MEAN_TOKENS = 160
TURNS = 3


def unseen_texts(tokenizer: Tokenizer) -> list[str]:
    """The laboratories' evidence, with as much of the expert panels' longer evidence as makes the mean length."""
    texts = list(checkpoints.texts_of("reported"))
    for longer in checkpoints.texts_of("reported", expert=True):
        if tokenizer.encode(texts)[0].lengths.mean() >= MEAN_TOKENS:
            break
        texts.append(longer)
    random.Random(0).shuffle(texts)
    return texts


def padded(tokenizer: Any, texts: Sequence[str]) -> Any:
    return tokenizer(list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")


def with_transformers(
    checkpoint: Checkpoint, texts: list[str], dtype: torch.dtype, size: int, device: str
) -> Callable[[], Any]:
    """At its best: the texts are tokenised and sorted by length beforehand, and no batch waits for the last."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.tokenizer)
    model = load_model(checkpoint).to(device, dtype)
    order = Tokenizer(checkpoint.tokenizer).encode(texts)[0].lengths.argsort()
    batches = [
        padded(tokenizer, [texts[index] for index in order[start : start + size]]).to(device)
        for start in range(0, len(texts), size)
    ]

    @torch.inference_mode()
    def run() -> Any:
        logits = torch.cat([model(**batch).logits for batch in batches])
        return logits.float().softmax(-1).cpu().numpy()[order.argsort()][:, checkpoint.order]

    return run


def rate(run: Callable[[], Any]) -> tuple[float, Any]:
    """Texts a second, as the median of the turns after one that warms up; and the last turn's scores."""
    seconds = []
    for _ in range(TURNS + 1):
        started = time.perf_counter()
        scores = run()
        seconds.append(time.perf_counter() - started)
    return len(scores) / median(seconds[1:]), scores


def in_jobs(texts: list[str]) -> list[list[str]]:
    size = Settings().job_size
    return [texts[start : start + size] for start in range(0, len(texts), size)]


@cache
def _client(model: str, url: str) -> Scorer:
    return open_scorer(resolve(model), url)


def _score_job(model: str, url: str, texts: list[str]) -> Any:
    return _client(model, url).score(texts).probabilities


def through_triton(pool: ProcessPoolExecutor, model: str, url: str, texts: list[str]) -> Any:
    return np.concatenate(list(pool.map(partial(_score_job, model, url), in_jobs(texts))))


def compare(checkpoint: Checkpoint, texts: list[str], count: int, clients: list[int], device: str) -> None:
    # Triton answers a recent text from memory, so there are more texts than it keeps, each with its own number.
    many = [f"{number} {texts[number % len(texts)]}" for number in range(count)]
    packed, _ = Tokenizer(checkpoint.tokenizer).encode(many)
    expected = with_transformers(checkpoint, many[: len(texts)], torch.float32, 32, device)()
    sure = (expected.max(1) > 0.95).mean()
    print(f"{count:,} texts from {len(texts):,} distinct real ones, of {packed.lengths.mean():.1f} tokens on average.")
    print(f"The model is 95% sure of {sure:.0%}, and its classes win {np.bincount(expected.argmax(1))} times.\n")
    print(f"| Run | Texts/s | Largest difference from fp32, of {len(texts):,} |\n|---|---|---|")

    def row(name: str, texts_a_second: float, scores: Any, ours: bool = True) -> None:
        error = np.abs(scores[: len(texts)] - expected).max()
        print(f"| {name} | {texts_a_second:,.0f} | {error:.4f} |", flush=True)
        if ours and not error <= TOLERANCE:
            sys.exit(f"That is not within {TOLERANCE} of fp32.")

    row("The engine, on tokens", *rate(partial(Engine(checkpoint).probabilities, packed)))
    scorer = open_scorer(checkpoint)
    row(
        "One process that tokenises and scores, a job at a time",
        *rate(lambda: np.concatenate([scorer.score(job).probabilities for job in in_jobs(many)])),
    )
    for size in (64, 256):
        run = with_transformers(checkpoint, many[: count // 4], torch.float16, size, device)
        row(f"transformers fp16, on sorted tokens, batch {size}", *rate(run), ours=False)
    with Triton(checkpoint.name) as server:
        for processes in clients:
            with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
                run = partial(through_triton, pool, checkpoint.name, server.url, many)
                row(f"Triton, with {processes} clients that tokenise", *rate(run))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help=f"a trained checkpoint; default: {checkpoints.REPORTED_BASE}, trained here")
    parser.add_argument("--texts", type=int, default=50_000, help="in each turn")
    parser.add_argument("--clients", type=int, nargs="+", default=[4, 16], help="processes that call Triton")
    arguments = parser.parse_args()
    if arguments.texts < 2 * RECENT_TEXTS:
        parser.error(f"with fewer than {2 * RECENT_TEXTS} texts, Triton could answer from memory")
    if not torch.cuda.is_available():
        print("No GPU: nothing was measured.")
        return
    os.environ["VUSWATCH_DEVICE"] = "cuda"
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, transformers {transformers.__version__}")

    checkpoint = resolve(arguments.model or str(checkpoints.trained()))
    compare(checkpoint, unseen_texts(Tokenizer(checkpoint.tokenizer)), arguments.texts, arguments.clients, "cuda")


if __name__ == "__main__":
    main()
