"""Runs the real jobs with a deterministic scorer in place of a model."""

import re
import zlib
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np

from vuswatch_core.jobs import ledger
from vuswatch_core.model.scorer import TextScores
from vuswatch_core.progress import SILENT
from vuswatch_core.text.prepare import Preparer
from vuswatch_producer.ingest import Options, ingest
from vuswatch_workers.context import Context, Loaded
from vuswatch_workers.drain import drain as drain_ledger
from vuswatch_workers.runner import run


class StatedScorer:
    """Gives a text from `releases.text` the score that it states, and fails on the word POISON."""

    def __init__(self):
        self.seen = []

    def score(self, texts):
        if any("POISON" in text for text in texts):
            raise ValueError("a poison text")
        self.seen += texts
        return TextScores(np.array([self._one(text) for text in texts]), [len(text) > 3000 for text in texts])

    def _one(self, text):
        stated = re.search(r"\bp(\d+)b(\d+)\b", text)
        pathogenic, benign = map(int, stated.groups()) if stated else (zlib.crc32(text.encode()) % 700, 100)
        return pathogenic / 1000, 1 - (pathogenic + benign) / 1000, benign / 1000


@cache
def _preparer():
    return Preparer()


class StatedContext(Context):
    def __init__(self, store, settings=None, scorer=None):
        super().__init__(store, settings)
        self.stated = scorer or StatedScorer()

    def load(self, model):
        name = model.name or "stated"
        known = replace(model, name=name, checkpoint_fingerprint=name, filter_fingerprint="filter")
        return Loaded(known, _preparer(), self.stated)


def drain(store, scorer=None):
    """Run every job and the chores. Gives the scorer."""
    with closing(StatedContext(store, scorer=scorer)) as context:
        drain_ledger(context, SILENT)
        return context.stated


def run_jobs(store, scorer=None, most=None):
    """Run the jobs that are due, or the first `most` of them, and no chores."""
    with closing(StatedContext(store, scorer=scorer)) as context:
        done = 0
        while done != most and (job := ledger.claim(context.connection, 30)):
            run(context, job)
            done += 1
        return context.stated


def load(store, path, **options):
    """Ingest a release and score it. Gives the report."""
    report = ingest(store, path, Options(**options))
    drain(store)
    return report
