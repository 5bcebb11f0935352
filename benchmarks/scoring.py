"""BERT-base through `vuswatch score`, beside OpenVINO and transformers on the same cores and texts.

python -m benchmarks.scoring [--model FOLDER] [--texts N]

The texts are distinct, so no score is reused, and every score is compared with transformers' in fp32. The warm runs
take turns, a third of the texts at a time, since a shared machine's speed drifts. Ours start from the summary, and the
peers from the evidence that we take out of it. On a busy machine, set OMP_NUM_THREADS=1 and go by CPU time.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import openvino
import torch
import transformers

from benchmarks import checkpoints
from benchmarks.measure import environment, scratch
from vuswatch_core.model.checkpoint import MAX_TOKENS, Checkpoint, resolve
from vuswatch_core.model.engine.kernels import has_bf16
from vuswatch_core.model.engine.plain import load_model
from vuswatch_core.model.engine.threads import single_core_threads, thread_count
from vuswatch_core.model.engine.two_passes import TOLERANCE
from vuswatch_core.model.summaries import load_scorer, score_summaries
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_core.text.prepare import Preparer

TURNS = 3
TARGET = 1.5
STARTED, WHOLE, REFERENCE = "vuswatch, once started", "`vuswatch score`, the whole command", "transformers fp32"
_CLASSES = ("p_pathogenic", "p_uncertain", "p_benign")

Texts = dict[str, str]
"""Summaries by their evidence."""
Scoring = Callable[[Texts], Any]


@dataclass
class Timed:
    scoring: Scoring
    scores: list[Any] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)

    def take_turn(self, texts: Texts) -> None:
        started, cpu_started = time.perf_counter(), sum(os.times()[:4])
        self.scores.extend(self.scoring(texts))
        self.seconds.append(time.perf_counter() - started)
        self.cpu_seconds.append(sum(os.times()[:4]) - cpu_started)


def token_ids(checkpoint: Checkpoint) -> Callable[[Texts], list[Any]]:
    """A batch of one for each text: on a CPU, padding costs more than batching saves."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.tokenizer)
    return lambda texts: [
        torch.tensor([ids]) for ids in tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS).input_ids
    ]


def with_transformers(checkpoint: Checkpoint) -> Scoring:
    """Each core takes its own text, which is faster than sharing one."""
    model, encode, pool = load_model(checkpoint), token_ids(checkpoint), single_core_threads(thread_count())

    @torch.inference_mode()
    def score(ids: Any) -> Any:
        return model(ids).logits[0].softmax(-1).numpy()[list(checkpoint.order)]

    return lambda texts: list(pool.map(score, encode(texts)))


def with_openvino(checkpoint: Checkpoint) -> dict[str, Scoring]:
    """At its best: a stream for each core, fed through a queue."""
    encode, cores = token_ids(checkpoint), thread_count()
    example = torch.ones(1, 8, dtype=torch.long)
    model = openvino.convert_model(load_model(checkpoint), example_input=example, input=[1, -1])

    def compiled(precision: str) -> Scoring:
        settings = {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores}
        settings |= {"INFERENCE_PRECISION_HINT": precision}
        queue = openvino.AsyncInferQueue(openvino.Core().compile_model(model, "CPU", settings))

        def score(texts: Texts) -> Any:
            logits = np.empty((len(texts), 3))
            queue.set_callback(lambda request, row: np.copyto(row, request.get_output_tensor().data[0]))
            for ids, row in zip(encode(texts), logits, strict=True):
                queue.start_async([ids.numpy()], row)
            queue.wait_all()
            return torch.tensor(logits).softmax(-1).numpy()[:, checkpoint.order]

        return score

    return {f"OpenVINO {precision}": compiled(precision) for precision in (["f32", "bf16"] if has_bf16() else ["f32"])}


def once_started(checkpoint: Checkpoint) -> Scoring:
    scorer, preparer = load_scorer(checkpoint.name, check=False, own_process=True), Preparer()
    return lambda texts: [
        [getattr(scored, name) for name in _CLASSES] for scored in score_summaries(texts.values(), preparer, scorer)
    ]


def whole_command(checkpoint: Checkpoint) -> Scoring:
    def score(texts: Texts) -> Any:
        with scratch() as home:
            (path := Path(home, "in.jsonl")).write_text("".join(json.dumps({"text": t}) + "\n" for t in texts.values()))
            command = [sys.executable, "-m", "vuswatch", "score", path, "--model", checkpoint.name, "--no-model-check"]
            lines = subprocess.check_output(command, env=environment(Path(home)) | {"VUSWATCH_DEVICE": "cpu"})
        return [[row[name] for name in _CLASSES] for row in map(json.loads, lines.splitlines())]

    return score


def measure(checkpoint: Checkpoint, texts: Texts) -> dict[str, Timed]:
    warm = {STARTED: once_started(checkpoint), **with_openvino(checkpoint), REFERENCE: with_transformers(checkpoint)}
    for scoring in warm.values():
        scoring(dict(list(texts.items())[-4:]))
    runs = {name: Timed(scoring) for name, scoring in warm.items()}
    for part in np.array_split(list(texts), TURNS):
        for run in runs.values():
            run.take_turn({evidence: texts[evidence] for evidence in part.tolist()})
    (whole := Timed(whole_command(checkpoint))).take_turn(texts)
    return {WHOLE: whole, **runs}


def report(runs: dict[str, Timed]) -> None:
    expected = np.array(runs[REFERENCE].scores)
    errors = {name: np.abs(run.scores - expected).max() for name, run in runs.items()}
    fair = [name for name in runs if name not in (STARTED, WHOLE) and errors[name] <= TOLERANCE]
    peer = runs[strongest := min(fair, key=lambda name: sum(runs[name].seconds))]

    print(
        "| Run | Texts/s | Ratio | Texts a CPU second | Ratio | Largest difference from fp32 |"
        + "\n"
        + "|---" * 6
        + "|"
    )
    for name, run in runs.items():
        times = (sum(run.seconds), sum(peer.seconds)), (sum(run.cpu_seconds), sum(peer.cpu_seconds))
        rates = " | ".join(f"{len(expected) / own:.1f} | {peers / own:.2f}x" for own, peers in times)
        print(f"| {name} | {rates} | {errors[name]:.4f} |")

    ours = runs[STARTED]
    exact = np.abs(np.log(ours.scores / expected)).max(1) < 1e-3
    print(f"\nThe model is 95% sure of {(expected.max(1) > 0.95).mean():.0%}.")
    print(f"About {exact.mean():.0%} were scored again in fp32.")
    ratio, turns = sum(peer.seconds) / sum(ours.seconds), np.divide(peer.seconds, ours.seconds).round(2).tolist()
    print(f"The strongest peer within {TOLERANCE} of fp32 is {strongest}. Once started, the turns' ratios are {turns}.")
    print(f"The target of {TARGET}x is {'met' if ratio >= TARGET else 'missed'}.")
    if not (errors[STARTED] <= TOLERANCE and errors[WHOLE] <= TOLERANCE):
        sys.exit(f"Our scores are not within {TOLERANCE} of fp32.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help=f"a trained checkpoint; default: {checkpoints.REPORTED_BASE}, trained here")
    parser.add_argument("--texts", type=int, help="score only so many")
    arguments = parser.parse_args()
    os.environ |= {"VUSWATCH_DEVICE": "cpu", "VUSWATCH_TRITON_URL": ""}
    warnings.simplefilter("ignore")

    checkpoint = resolve(arguments.model or str(checkpoints.trained()))
    rows = list(checkpoints.texts_of("reported").items())[: arguments.texts]
    texts = {evidence: row.text for evidence, row in rows}
    lengths = Tokenizer(checkpoint.tokenizer).encode(list(texts))[0].lengths
    cpu = f"{torch.cpu.get_capabilities().get('cpu_name')}, {'with' if has_bf16() else 'without'} bf16"
    print(
        f"{len(texts)} texts of {lengths.mean():.0f} tokens on average; {thread_count()} cores of {cpu}\n", flush=True
    )
    report(measure(checkpoint, texts))


if __name__ == "__main__":
    main()
