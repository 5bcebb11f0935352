"""How well labels are recovered from text: the paper's Tables 1 and B1, and its Figure 1."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vuswatch_core.text.prepared import Filter, Prepared, Role
from vuswatch_study.training.labelled import LABELS, Labelled
from vuswatch_study.training.metrics import Classes, Matrix, classes, measure
from vuswatch_study.training.split import group
from vuswatch_study.validation import bootstrap
from vuswatch_study.validation.predictors import TF_IDF, Predictor

FEWEST_PER_LAB = 10
MOST_LABS = 20
FIRST_YEAR = 2019


@dataclass(frozen=True)
class Sample:
    """The test summaries that every filter leaves some text of, so that all rows of a table compare like with like."""

    rows: Sequence[Labelled]
    texts: Mapping[Filter, Sequence[str]]
    resamples: int
    seed: int

    def draw(self, chosen: Sequence[int]) -> tuple[Classes, Matrix]:
        """The chosen rows' classes, and resamples of their genes."""
        rows = [self.rows[index] for index in chosen]
        weights = bootstrap.resample([group(row) for row in rows], self.resamples, self.seed)
        return classes(row.label for row in rows), weights


def _figures(truth: Classes, probabilities: Matrix, weights: Matrix) -> dict[str, Any]:
    values = measure(truth, probabilities)
    draws = bootstrap.measure_draws(weights, truth, probabilities)
    confusion = np.bincount(3 * truth + probabilities.argmax(axis=1), minlength=9).reshape(3, 3)
    estimates = {name: bootstrap.estimate(values[name], drawn) for name, drawn in draws.items()}
    return {"n": len(truth), **estimates, "confusion": confusion.tolist()}


def _gain(truth: Classes, ours: Matrix, theirs: Matrix, weights: Matrix) -> bootstrap.Estimate:
    """The difference in F1, with both sides on the same resamples."""
    whole = np.vstack([np.ones(len(truth)), weights])
    first, second = (bootstrap.agreement(whole, truth, found.argmax(axis=1))["f1"] for found in (ours, theirs))
    return bootstrap.estimate(first[0] - second[0], (first - second)[1:])


def _row(predictor: Predictor, tested_on: Filter) -> dict[str, Any]:
    return {"model": predictor.name, "trained_on": predictor.trained_on, "tested_on": tested_on}


def overall(sample: Sample, predictors: Sequence[Predictor]) -> Iterator[dict[str, Any]]:
    """Each checkpoint on each filter's text; each TF-IDF model on its own filter's and on raw text."""
    truth, weights = sample.draw(range(len(sample.rows)))
    linear = {predictor.trained_on: predictor for predictor in predictors if predictor.name == TF_IDF}
    for tested_on, texts in sample.texts.items():
        for predictor in predictors:
            if predictor.name == TF_IDF and tested_on not in (predictor.trained_on, Filter.RAW):
                continue
            probabilities = predictor.predict(texts)
            rival = linear.get(predictor.trained_on or tested_on) if predictor.name != TF_IDF else None
            gain = _gain(truth, probabilities, rival.predict(texts), weights) if rival else bootstrap.Estimate(None)
            yield {**_row(predictor, tested_on), **_figures(truth, probabilities, weights), "f1_over_tf_idf": gain}


def own_filter(predictor: Predictor, filters: Sequence[Filter]) -> Filter:
    return predictor.trained_on if predictor.trained_on and predictor.trained_on in filters else filters[0]


def by_lab(sample: Sample, predictors: Sequence[Predictor]) -> Iterator[dict[str, Any]]:
    """The largest submitters one by one, and the rest together."""
    sizes = Counter(row.lab for row in sample.rows if row.lab)
    named = [lab for lab, size in sizes.most_common(MOST_LABS) if size >= FEWEST_PER_LAB]
    members: dict[str, list[int]] = {lab: [] for lab in named}
    for index, row in enumerate(sample.rows if named else ()):
        members.setdefault(row.lab if row.lab in named else "All others", []).append(index)
    for lab, chosen in members.items():
        truth, weights = sample.draw(chosen)
        for predictor in predictors:
            tested_on = own_filter(predictor, list(sample.texts))
            probabilities = predictor.predict([sample.texts[tested_on][index] for index in chosen])
            yield {"lab": lab, **_row(predictor, tested_on), **_figures(truth, probabilities, weights)}


def role_shares(rows: Sequence[Labelled], prepared: Sequence[Prepared]) -> dict[str, list[dict[str, Any]]]:
    """The share of sentences in each role, by class and by the year of evaluation."""
    by_class: dict[str, Counter[Role]] = {label: Counter() for label in LABELS}
    by_year: dict[int, Counter[Role]] = defaultdict(Counter)
    for row, summary in zip(rows, prepared, strict=True):
        if summary.status in ("ready", "no_evidence"):
            roles = [sentence.role for sentence in summary.sentences]
            by_class[row.label].update(roles)
            if row.year:
                by_year[max(row.year, FIRST_YEAR - 1)].update(roles)
    years = {str(year) if year >= FIRST_YEAR else f"before {FIRST_YEAR}": by_year[year] for year in sorted(by_year)}
    return {
        key: [
            {"group": name, "sentences": counts.total(), **{role: counts[role] / counts.total() for role in Role}}
            for name, counts in groups.items()
            if counts
        ]
        for key, groups in (("by_class", by_class), ("by_year", years))
    }
