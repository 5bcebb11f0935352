"""Whether a model weighs evidence: one sentence is added to real summaries, and VUS are set against their points."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Prepared
from vuswatch_study.training.corpus import without_codes
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.metrics import HIGH, PATHOGENIC, Matrix
from vuswatch_study.training.split import group
from vuswatch_study.validation import bootstrap
from vuswatch_study.validation.predictors import Predictor

SUMMARIES_PER_CHECK = 30
MOST_EXPERT_VUS = 1000
FEWEST_EXPERT_VUS = 10
_LONGEST = 1500
"""Characters of evidence. After a longer text, the added sentence could fall past the tokens that a model reads."""

Wording = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Check:
    title: str
    target: float
    at_least: bool

    def met(self, value: float) -> bool:
        return value >= self.target if self.at_least else value <= self.target


CHECKS = {
    "assay": Check("Add an assay that abolishes function: median rise in the odds", target=15, at_least=True),
    "more_probands": Check("Add 150 probands: share that score under 15 probands", target=0, at_least=False),
    "controls": Check("Add 15 unaffected controls: share that score under one proband", target=1, at_least=True),
    "common": Check("Add 6% in gnomAD, 412 homozygotes: share of P/LP that stay high", target=0.2, at_least=False),
    "points": Check("Expert panels' VUS: rank correlation with their points", target=0.6, at_least=True),
    "points_codes_hidden": Check("Expert panels' VUS, codes hidden: rank correlation", target=0.6, at_least=True),
}


@dataclass(frozen=True)
class Summaries:
    """The real summaries that the checks start from."""

    rare_damaging_vus: list[Labelled]
    pathogenic: list[Labelled]
    expert_vus: list[Labelled]
    expert_points: list[int]


def added_sentences() -> Wording:
    return tomllib.loads(Path(__file__).with_name("added_sentences.toml").read_text(encoding="utf-8"))


def _rare_and_predicted_damaging(summary: Prepared) -> bool:
    codes = {code.code for code in summary.codes}
    return codes >= {"PM2", "PP3"} and codes.isdisjoint({"PS3", "BS3"})


def choose_summaries(rows: Sequence[Labelled], preparer: Preparer) -> Summaries:
    """Sentences are added to laboratories' summaries, and to expert panels' where those are too few."""
    rows = sorted(rows, key=lambda row: row.expert)
    prepared = zip(rows, preparer.prepare(row.text for row in rows), strict=True)
    ready = [(row, summary) for row, summary in prepared if summary.status == "ready"]
    short = [(row, summary) for row, summary in ready if len(summary.evidence) <= _LONGEST]
    uncertain = [row for row, each in short if row.label is Label.UNCERTAIN and _rare_and_predicted_damaging(each)]
    by_experts = [
        (row, summary.points)
        for row, summary in ready
        if row.expert and row.label is Label.UNCERTAIN and any(code.stated for code in summary.codes)
    ][:MOST_EXPERT_VUS]
    return Summaries(
        rare_damaging_vus=uncertain[:SUMMARIES_PER_CHECK],
        pathogenic=[row for row, _ in short if row.label is Label.PATHOGENIC][:SUMMARIES_PER_CHECK],
        expert_vus=[row for row, _ in by_experts],
        expert_points=[points for _, points in by_experts],
    )


def run_checks(
    summaries: Summaries, predictor: Predictor, preparer: Preparer, wording: Wording, resamples: int, seed: int
) -> Iterator[dict[str, Any]]:
    """A row for each check that the summaries allow. Every text goes through the filter, as in the product."""

    def evidence(texts: Sequence[str]) -> list[str]:
        return [summary.evidence for summary in preparer.prepare(texts)]

    def scores(rows: Sequence[Labelled], added: str | None = None) -> Matrix:
        """A row for each summary, and a column for each wording of what is added."""
        endings = wording[added] if added else [""]
        texts = [f"{row.text.rstrip(' .')}. {ending}" for row in rows for ending in endings]
        return predictor.predict(evidence(texts))[:, PATHOGENIC].reshape(len(rows), len(endings))

    def result(name: str, rows: Sequence[Labelled], figure: Callable[[Any], float]) -> dict[str, Any]:
        """`figure` takes the numbers of the rows to use, so that genes can be resampled."""
        everyone = np.arange(len(rows))
        weights = bootstrap.resample([group(row) for row in rows], resamples, seed).astype(int)
        found = bootstrap.estimate(figure(everyone), np.array([figure(everyone.repeat(each)) for each in weights]))
        check = CHECKS[name]
        return {
            "check": name,
            "title": check.title,
            "model": predictor.name,
            "n": len(rows),
            "result": found,
            "wanted": f"at {'least' if check.at_least else 'most'} {check.target:g}",
            "outcome": "met" if found.value is not None and check.met(found.value) else "missed",
        }

    if uncertain := summaries.rare_damaging_vus:
        rise = _odds(scores(uncertain, "assay")) / _odds(scores(uncertain))
        yield result("assay", uncertain, lambda chosen: np.median(rise[chosen]))
        fewer_wins = scores(uncertain, "150_probands") < scores(uncertain, "15_probands")
        yield result("more_probands", uncertain, lambda chosen: fewer_wins[chosen].mean())
        proband_wins = scores(uncertain, "15_controls") < scores(uncertain, "one_proband")
        yield result("controls", uncertain, lambda chosen: proband_wins[chosen].mean())
    if summaries.pathogenic:
        before = scores(summaries.pathogenic)[:, 0]
        if high := [row for row, score in zip(summaries.pathogenic, before, strict=True) if score >= HIGH]:
            stay_high = scores(high, "common") >= HIGH
            yield result("common", high, lambda chosen: stay_high[chosen].mean())
    if len(experts := summaries.expert_vus) >= FEWEST_EXPERT_VUS:
        texts, points = evidence([row.text for row in experts]), np.array(summaries.expert_points)
        shown = predictor.predict(texts)[:, PATHOGENIC]
        yield result("points", experts, lambda chosen: _rank_correlation(shown[chosen], points[chosen]))
        hidden = predictor.predict([without_codes(text) for text in texts])[:, PATHOGENIC]
        yield result("points_codes_hidden", experts, lambda chosen: _rank_correlation(hidden[chosen], points[chosen]))


def _odds(scores: Matrix) -> Matrix:
    bounded = np.clip(scores.astype(np.float64), 1e-9, 1 - 1e-9)
    return bounded / (1 - bounded)


def _rank_correlation(first: Matrix, second: Matrix) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(stats.rankdata(first), stats.rankdata(second))[0, 1])
