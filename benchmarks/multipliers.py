"""Derives the shipped outlook's multipliers from the few real outcomes that there are, and writes them into it.

python -m benchmarks.multipliers

docs/outlook.md gives the method. No outcome of 2016 in a held-out gene is used, so those remain a test.
"""

import csv
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from xopen import xopen

from benchmarks import history
from benchmarks.measure import REAL_DATA
from vuswatch import backtest
from vuswatch.choosing import Scoring
from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.scorer import open_scorer
from vuswatch_core.ranking.features import features
from vuswatch_core.ranking.neighbours import Neighbours
from vuswatch_core.ranking.outlook_model import SHIPPED, Floats, Multipliers, Steps, shipped, sign_of
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import Mask, is_conflicting, lean
from vuswatch_core.text.prepare import Preparer
from vuswatch_producer.ingest import Options
from vuswatch_study.backtest.cohort import Cohort
from vuswatch_study.backtest.fit import moved
from vuswatch_study.backtest.measures import BECOMES
from vuswatch_study.training.labelled import read_labelled
from vuswatch_study.training.split import group
from vuswatch_study.validation.bootstrap import estimate, resample
from vuswatch_workers.context import Context

POINTS = np.arange(-2, 9)
"""Beyond these there are hardly any outcomes."""
VOTES = np.array([0, 0.2, 0.5, 0.8])
PRIOR_SPREAD = 0.25
"""Of a normal prior around zero, on the log-odds of a point and of a step of the vote."""
BENIGN_SHARE = 0.5
"""No downgrade of a VUS with a summary is known, so that direction takes this much of the other's slopes."""


@dataclass(frozen=True, kw_only=True)
class Summaries:
    """One summary with codes for each VUS."""

    genes: list[str]
    expert: Mask
    points: Floats
    votes: Floats
    upgraded: Mask


def summaries() -> Summaries:
    with xopen(REAL_DATA / "history/upgraded_by_2026-07.tsv.gz", encoding="utf-8") as table:
        upgraded = {row["variation_id"] for row in csv.DictReader(table, delimiter="\t")}
    labelled = read_labelled(REAL_DATA / "summaries.jsonl.gz")
    rows = list(
        {row.variation_id: row for row in labelled if row.label is Label.UNCERTAIN and row.variation_id}.values()
    )
    read = [pair for pair in zip(rows, Preparer().prepare(row.text for row in rows), strict=True) if pair[1].codes]
    scores = open_scorer(resolve("starter")).score([text.evidence for _, text in read]).probabilities[:, 0]
    return Summaries(
        genes=[group(row) for row, _ in read],
        expert=np.array([row.expert for row, _ in read]),
        points=np.array([text.points for _, text in read]).clip(POINTS[0], POINTS[-1]),
        votes=scores * [text.status == "ready" for _, text in read],
        upgraded=np.array([row.variation_id in upgraded for row, _ in read]),
    )


def slopes(known: Summaries, weights: Floats | None = None) -> Floats:
    """The log-odds of a point, and of a step of the vote. Both come from one text, so they are fitted together."""
    # Expert panels' VUS have a rate of their own. Its column is scaled up, so that the prior hardly holds it.
    columns = np.column_stack([known.points, np.digitize(known.votes, VOTES), 10 * known.expert])
    model = LogisticRegression(C=PRIOR_SPREAD**2, solver="newton-cholesky").fit(columns, known.upgraded, weights)
    return np.asarray(model.coef_[0, :2])


def _steps(starts: Floats, log_factors: Floats) -> Steps:
    return [(float(start), float(f"{np.exp(log):.2g}")) for start, log in zip(starts, log_factors, strict=True)]


def by_points(slope: float, of_labs: Floats, direction: Direction) -> Steps:
    """They average 1 over laboratories' VUS, so that having a summary neither lifts a variant nor sinks it."""
    towards = np.sort(sign_of(direction) * POINTS).astype(float)
    return _steps(towards, slope * towards - np.log(np.exp(slope * sign_of(direction) * of_labs).mean()))


def cohort_of_2016() -> Cohort:
    with tempfile.TemporaryDirectory() as folder:
        paths = history.convert(REAL_DATA / "history/clinvar_2016-05_2025.tsv.xz", Path(folder))
        old, new = (backtest.BacktestRelease(path, Options()) for path in paths)
        return backtest.follow_candidates(old, new, Scoring(score=False), Context)[1]


def by_calls(cohort: Cohort, direction: Direction) -> Steps:
    """The weights give the average conflict, so the calls only share out what is expected of them all."""
    chosen = cohort.members & is_conflicting(cohort.sites) & ~cohort.held_out()
    neighbours, became = Neighbours(cohort.sites, chosen), cohort.later[chosen] == BECOMES[direction]
    expected = expit(shipped().side(direction).log_odds(features(neighbours), neighbours.own) + np.log(cohort.years))
    towards = sign_of(direction) * lean(neighbours.own)
    print(f"{direction}: {became.sum()} of {len(became)} conflicting variants of 2016")
    starts, factors = np.transpose(
        moved(
            [(start, 1) for start in (-1, 0, 1, 2)],
            np.where(towards == 0, np.nan, towards),
            observed=became.astype(float),
            expected=expected * became.sum() / expected.sum(),
        )
    )
    return _steps(starts, np.log(factors / factors[starts == 0]))


def main() -> None:
    cohort, known = cohort_of_2016(), summaries()
    fitted = slopes(known)
    draws = np.array([slopes(known, weights) for weights in resample(known.genes, 200, seed=0)])
    for name, among in {"expert panels": known.expert, "laboratories": ~known.expert}.items():
        print(f"{name}: {known.upgraded[among].sum()} of {among.sum()} VUS were upgraded")
    for name, slope, drawn in zip(("a point", "a step of the vote"), fitted, draws.T, strict=True):
        print(f"odds for {name}: {estimate(np.exp(slope), np.exp(drawn))}")
    sides = {}
    for direction in Direction:
        point, step = fitted.clip(0) * (1 if direction is Direction.PATHOGENIC else BENIGN_SHARE)
        multipliers = Multipliers(
            calls=by_calls(cohort, direction),
            vote=_steps(VOTES, step * np.arange(len(VOTES))),
            points=by_points(point, known.points[~known.expert], direction),
        )
        sides[direction.value] = shipped().side(direction).model_copy(update={"multipliers": multipliers})
    SHIPPED.write_text(shipped().model_copy(update=sides).text(), "utf-8")


if __name__ == "__main__":
    main()
