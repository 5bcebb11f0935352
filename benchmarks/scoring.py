"""BERT-base through `vuswatch score`, beside transformers and ONNX Runtime on the same cores and texts.

python -m benchmarks.scoring [SUMMARIES.jsonl] [--model FOLDER]

Our row is the whole command, start-up and text preparation included, on distinct texts so that no score is reused.
A baseline is timed warm, on its tokenizer and model alone. It gets a random draw of its batches for some seconds, and
its rate in tokens is turned into texts at the whole set's mean length.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.measure import REAL_DATA
from vuswatch_core.model.checkpoint import download, resolve
from vuswatch_core.model.engine import Engine
from vuswatch_core.model.tokens import Tokenizer
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training.labelled import read_labelled

BASE = "google-bert/bert-base-cased"
COMPARED_TEXTS = 32
TURNS = 3

Run = Callable[[Sequence[str]], Any]


@dataclass(frozen=True)
class Bench:
    folder: Path
    summaries: dict[str, str]
    """Summaries by their evidence."""
    tokens: dict[str, int]
    seconds: float

    def rate(self, run: Run, size: int, draw: int = 0) -> float:
        texts = sorted(self.tokens, key=self.tokens.__getitem__)
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        random.Random(draw).shuffle(batches)
        run(batches[0][:1])
        done, started = 0, time.perf_counter()
        while True:
            for batch in batches:
                run(batch)
                done += sum(self.tokens[text] for text in batch)
                if (elapsed := time.perf_counter() - started) > self.seconds:
                    return done / elapsed / float(np.mean(list(self.tokens.values())))


def with_random_head(folder: Path) -> Path:
    torch.manual_seed(0)
    base = download(BASE)
    transformers.AutoModelForSequenceClassification.from_pretrained(base, num_labels=3).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(base).save_pretrained(folder)
    return folder


def plain(folder: Path, dtype: torch.dtype) -> Run:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype).eval()

    @torch.inference_mode()
    def run(texts: Sequence[str]) -> Any:
        inputs = tokenizer(list(texts), padding=True, truncation=True, max_length=512, return_tensors="pt")
        return model(**inputs).logits.float().softmax(-1).numpy()

    return run


def onnx_runtime(folder: Path, scratch: Path) -> Iterator[tuple[str, Run]]:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, attn_implementation="eager").eval()
    axes = {"ids": {1: "tokens"}}
    example = (torch.ones(1, 8, dtype=torch.long),)
    torch.onnx.export(model, example, scratch / "fp32.onnx", input_names=["ids"], dynamic_axes=axes, dynamo=False)
    quantize_dynamic(scratch / "fp32.onnx", scratch / "int8.onnx", per_channel=True, op_types_to_quantize=["MatMul"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    for name in ("fp32", "int8"):
        session = onnxruntime.InferenceSession(scratch / f"{name}.onnx", options, ["CPUExecutionProvider"])

        def run(texts: Sequence[str], session: Any = session) -> Any:
            inputs = (tokenizer(text, truncation=True, max_length=512, return_tensors="np") for text in texts)
            logits = np.concatenate([session.run(None, {"ids": tokens.input_ids})[0] for tokens in inputs])
            return torch.tensor(logits).softmax(-1).numpy()

        yield f"ONNX Runtime {name}, batch 1", run


def whole_command(bench: Bench, scratch: Path) -> tuple[float, Any]:
    (path := scratch / "in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in bench.summaries.values()))
    command = [sys.executable, "-m", "vuswatch", "score", str(path), "--model", str(bench.folder), "--no-model-check"]
    environment = {**os.environ, "VUSWATCH_DEVICE": "cpu", "VUSWATCH_TRITON_URL": ""}
    started = time.perf_counter()
    lines = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    elapsed = time.perf_counter() - started
    scores = [[row["p_pathogenic"], row["p_uncertain"], row["p_benign"]] for row in map(json.loads, lines)]
    return len(lines) / elapsed, np.array(scores)


def engine_rate(bench: Bench, texts: Sequence[str], precision: Any = None) -> tuple[float, Any]:
    """The engine alone, warm, on tokens: what Triton runs."""
    os.environ["VUSWATCH_DEVICE"] = "cpu"
    engine, tokenizer = Engine(resolve(str(bench.folder)), precision), Tokenizer(bench.folder)
    packed, _ = tokenizer.encode(texts)
    engine.probabilities(tokenizer.encode(texts[:4])[0])
    started = time.perf_counter()
    scores = engine.probabilities(packed)
    return len(packed.ids) / (time.perf_counter() - started) / float(np.mean(list(bench.tokens.values()))), scores


def compare(bench: Bench, scratch: Path) -> None:
    texts = list(bench.tokens)
    few, reference = texts[:COMPARED_TEXTS], plain(bench.folder, torch.float32)
    order = list(resolve(str(bench.folder)).order)

    def scores_of(run: Run) -> Any:
        return np.concatenate([run([text]) for text in few])[:, order]

    expected = scores_of(reference)
    best = max((1, 4, 16), key=lambda size: bench.rate(reference, size))
    # In turns, since a shared machine's speed drifts.
    turns = [(bench.rate(reference, best, draw=turn), *whole_command(bench, scratch)) for turn in range(1, TURNS + 1)]
    theirs, ours, scores = zip(*turns, strict=True)
    baseline = median(theirs)

    def row(name: str, rate: float, scores: Any) -> None:
        error = np.abs(scores[:COMPARED_TEXTS] - expected).max()
        print(f"| {name} | {rate:,.1f} | {rate / baseline:.2f}x | {error:.4f} |", flush=True)

    print(f"| Run | Texts/s | Ratio | Largest difference from fp32, of {len(few)} |\n|---|---|---|---|")
    row(f"transformers fp32, best batch ({best})", baseline, expected)
    row("**`vuswatch score`, whole command**", median(ours), scores[0])
    row("the engine alone", *engine_rate(bench, texts[:320]))
    row("the engine alone, fp32", *(exact := engine_rate(bench, texts, "fp32")))
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        row("the engine alone, bf16", *engine_rate(bench, texts[:160], "bf16"))
        half = plain(bench.folder, torch.bfloat16)
        rate, size = max((bench.rate(half, size), size) for size in (1, 4, 16))
        row(f"transformers bf16, best batch ({size})", rate, scores_of(half))
    for name, run in onnx_runtime(bench.folder, scratch):
        row(name, bench.rate(run, 1), scores_of(run))
    largest = np.abs(scores[0] - exact[1]).max()
    print(f"\nOver all {len(texts)} texts, `score` is within {largest:.4f} of the engine's fp32.")
    print("Its ratio in each turn:", ", ".join(f"{one / other:.2f}x" for one, other in zip(ours, theirs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("summaries", type=Path, nargs="?", default=REAL_DATA / "summaries.jsonl.gz")
    parser.add_argument("--model", type=Path, help=f"a trained BERT-base folder; default: {BASE} with a random head")
    parser.add_argument("--texts", type=int, default=1000, help="most texts for the whole command")
    parser.add_argument("--seconds", type=float, default=6, help="for each baseline and batch size")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    warnings.simplefilter("ignore")

    originals = [row.text for row in read_labelled(arguments.summaries) if not row.expert]
    random.Random(0).shuffle(originals)
    distinct = {found.evidence: text for text, found in zip(originals, Preparer().prepare(originals), strict=True)}
    summaries = dict([pair for pair in distinct.items() if pair[0]][: arguments.texts])
    with tempfile.TemporaryDirectory() as name:
        folder = arguments.model or with_random_head(Path(name) / "model")
        lengths = Tokenizer(folder).encode(list(summaries))[0].lengths
        cpu = torch.cpu.get_capabilities().get("cpu_name")
        print(f"{len(lengths)} texts of {lengths.mean():.0f} mean tokens; {torch.get_num_threads()} cores of {cpu}\n")
        tokens = dict(zip(summaries, lengths.tolist(), strict=True))
        compare(Bench(folder, summaries, tokens, arguments.seconds), Path(name))


if __name__ == "__main__":
    main()
