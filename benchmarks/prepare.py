"""Preparing text (clean, split, filter, MinHash, tokenise) on one core, beside a plain loop over the same libraries.

python -m benchmarks.prepare [SUMMARIES.jsonl]
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

BASE = "sentence-transformers/all-MiniLM-L6-v2"
JOB = 256
RUNS = 3
Work = Callable[[Sequence[str]], object]


def plain(data: Path) -> Work:
    """What the libraries' own examples add up to: ftfy, Punkt, a scikit-learn pipeline, datasketch and tokenizers."""
    import ftfy
    from datasketch import MinHash
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    from vuswatch_core.model.checkpoint import download
    from vuswatch_core.model.tokens import Tokenizer
    from vuswatch_core.text.split import punkt
    from vuswatch_study.training.sentence_labels import read_sentences

    labelled = read_sentences(data / "sentences.jsonl.gz")
    roles = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10))
    roles.fit([sentence.text for sentence in labelled], [str(sentence.role) for sentence in labelled])
    tokenizer = Tokenizer(download(BASE)).backend

    def work(texts: Sequence[str]) -> None:
        for text in texts:
            text = ftfy.fix_text(text)
            sentences = punkt().tokenize(text)
            evidence = " ".join(
                s for s, role in zip(sentences, roles.predict(sentences), strict=True) if role == "evidence"
            )
            words = text.lower().split()
            MinHash().update_batch(" ".join(run).encode() for run in zip(words, words[1:], words[2:], strict=False))
            tokenizer.encode(evidence)

    return work


def ours(cache_sentences: bool) -> Work:
    from vuswatch_core.model.checkpoint import download
    from vuswatch_core.model.tokens import Tokenizer
    from vuswatch_core.text import templates
    from vuswatch_core.text.prepare import Preparer

    preparer, tokenizer = Preparer(), Tokenizer(download(BASE))
    if not cache_sentences:
        preparer._readings = lambda found: dict(zip(found, preparer._read(found), strict=True))

    def work(texts: Sequence[str]) -> None:
        for start in range(0, len(texts), JOB):
            job = texts[start : start + JOB]
            prepared = preparer.prepare(job)
            templates.signatures(job)
            tokenizer.encode([found.evidence for found in prepared])

    return work


def timed(kind: str, data: Path, texts: Sequence[str]) -> float:
    """CPU seconds. Called in a new process, so that every cache starts empty."""
    work = plain(data) if kind == "plain" else ours(cache_sentences=kind != "uncached")
    work(texts if kind == "repeated" else ["Load what is lazy. It is not timed, e.g. Punkt."])
    started = time.process_time()
    work(texts)
    return time.process_time() - started


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    from benchmarks.measure import REAL_DATA
    from vuswatch_core.text.split import spans
    from vuswatch_study.training.labelled import read_labelled

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summaries", nargs="?", type=Path, default=REAL_DATA / "summaries.jsonl.gz")
    rows = read_labelled(parser.parse_args().summaries)
    texts = list(dict.fromkeys(row.text for row in rows if not row.expert))
    sentences = [text[start:end] for text in texts for start, end in spans(text)]

    kinds = ("plain", "first sight", "uncached", "repeated")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [[pool.submit(timed, kind, REAL_DATA, texts).result() for kind in kinds] for _ in range(RUNS)]
    seconds = dict(zip(kinds, map(median, zip(*runs, strict=True)), strict=True))
    report = {
        "distinct laboratory summaries": len(texts),
        "sentences that repeat an earlier one": round(1 - len(set(sentences)) / len(sentences), 3),
        "texts a second": {kind: round(len(texts) / spent) for kind, spent in seconds.items()},
        "ratio, caches empty at the start (target 3)": round(seconds["plain"] / seconds["first sight"], 1),
        "ratio, every sentence classified afresh": round(seconds["plain"] / seconds["uncached"], 1),
        "ratio, all cache hits": round(seconds["plain"] / seconds["repeated"], 1),
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
