"""How well each ranker foretold the reclassifications, with intervals from resampling genes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.stats import beta

from vuswatch_core.clinvar.effects import LOSS_OF_FUNCTION, Effect
from vuswatch_core.ranking.outlook_model import Floats
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import Mask, Status, has_effect, is_conflicting
from vuswatch_study.backtest.cohort import SILENT, Cohort
from vuswatch_study.validation.bootstrap import estimate, resample

BECOMES = {Direction.PATHOGENIC: Status.PATHOGENIC, Direction.BENIGN: Status.BENIGN}
COLUMNS = """
    direction group top ranker taken hits precision precision_low precision_high recall lift candidates reclassified
    recall_low recall_high lift_low lift_high auroc auroc_low auroc_high
""".split()  # noqa: SIM905
CALIBRATION_COLUMNS = ("direction", "group", "outlook_from", "outlook_below", "candidates", "expected", "observed")
_TOPS = {"100": 100, "1000": 1000, "1%": 0.01, "5%": 0.05, "10%": 0.1}
_CALIBRATION_EDGES = (0, 0.0002, 0.001, 0.005, 0.02, 0.1, 1)
_RESAMPLES = 200
Figures = dict[str, Any]


@dataclass(frozen=True)
class Curve:
    """From the top of a ranking down: how many variants have been passed, and how many of those were reclassified.

    The first row is the sample itself, and each other row a resample.
    """

    passed: Floats
    hits: Floats

    def hits_in_top(self, taken: Floats) -> Floats:
        """Where the cut falls among ties, as it does for a yes-or-no rule, this is the mean over their orders."""
        return np.array([np.interp(*row) for row in zip(taken, self.passed, self.hits, strict=True)])

    def auroc(self) -> Floats:
        misses = self.passed - self.hits
        return np.asarray(np.trapezoid(self.hits, misses) / (self.hits[:, -1] * misses[:, -1]))


def _gene_weights(genes: NDArray[np.int32]) -> tuple[NDArray[np.intp], Floats]:
    """Each variant's column, and how often each gene is drawn: once in the first row, then in each resample."""
    distinct, columns = np.unique(genes, return_inverse=True)
    return columns, np.vstack([np.ones(len(distinct)), resample(distinct.tolist(), _RESAMPLES, seed=0)])


def _sums(weights: Floats, genes: NDArray[np.intp], bins: NDArray[np.intp], values: NDArray[Any], width: int) -> Floats:
    return np.asarray(weights @ coo_array((values.astype(float), (genes, bins)), (weights.shape[1], width)).tocsr())


def curve(keys: Floats, became: Mask, genes: NDArray[np.intp], weights: Floats) -> Curve:
    _, levels = np.unique(-keys, return_inverse=True)
    # A run of keys that holds no hit can be one step, which keeps the steps few.
    has_hit = np.bincount(levels, became) > 0
    steps = np.cumsum(has_hit | np.r_[True, has_hit[:-1]])
    passed, hits = (_sums(weights, genes, steps[levels], values, steps[-1] + 1) for values in (became | True, became))
    return Curve(passed=passed.cumsum(axis=1), hits=hits.cumsum(axis=1))


def _with_interval(name: str, values: Floats) -> Figures:
    found = estimate(values[0], values[1:])
    return {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}


def _figures(ranking: Curve) -> Iterator[Figures]:
    sizes, reclassified = ranking.passed[:, -1], ranking.hits[:, -1]
    auroc = _with_interval("auroc", ranking.auroc())
    for top, length in _TOPS.items():
        counts = np.ceil(np.round(sizes * length, 6)) if length < 1 else np.minimum(sizes, length)
        found = ranking.hits_in_top(counts)
        taken, hits = int(counts[0]), float(found[0])
        yield {
            "top": top,
            "taken": taken,
            "hits": hits,
            "precision": hits / taken,
            # Clopper and Pearson's 95% interval.
            "precision_low": float(beta.ppf(0.025, hits, taken - hits + 1)) if hits else 0.0,
            "precision_high": float(beta.ppf(0.975, hits + 1, taken - hits)) if hits < taken else 1.0,
            "candidates": int(sizes[0]),
            "reclassified": int(reclassified[0]),
            **_with_interval("recall", found / reclassified),
            **_with_interval("lift", found / counts * sizes / reclassified),
            **auroc,
        }


def _groups(cohort: Cohort) -> dict[str, Mask]:
    sites = cohort.sites
    vus, missense = ~is_conflicting(sites), has_effect(sites, Effect.MISSENSE)
    # TTN alone has so many truncating VUS that it would decide a figure.
    outside_ttn = sites["gene"] != cohort.genes.get("TTN", len(cohort.genes))
    groups = {
        "all": cohort.members,
        "VUS": vus,
        "VUS without TTN": vus & outside_ttn,
        "missense VUS without TTN": vus & missense & outside_ttn,
        "conflicting": ~vus,
        "missense": missense,
        "truncating": has_effect(sites, *LOSS_OF_FUNCTION),
        "synonymous or intronic": has_effect(sites, *SILENT),
        "other or unknown": ~has_effect(sites, Effect.MISSENSE, *LOSS_OF_FUNCTION, *SILENT),
    }
    return {name: members & cohort.members for name, members in groups.items() if (members & cohort.members).any()}


def measure(cohort: Cohort) -> list[Figures]:
    """A row for each direction, group, length of the top, and ranker. A group is ranked within itself."""
    rows = []
    for direction in Direction:
        for group, members in _groups(cohort).items():
            became = cohort.later[members] == BECOMES[direction]
            genes, weights = _gene_weights(cohort.sites["gene"][members])
            with np.errstate(divide="ignore", invalid="ignore"):
                of_group = [
                    {"direction": direction, "group": group, "ranker": ranker, **figures}
                    for ranker, keys in cohort.rankers[direction].items()
                    for figures in _figures(curve(keys[members], became, genes, weights))
                ]
            rows += sorted(of_group, key=lambda row: list(_TOPS).index(row["top"]))
    return [{column: row[column] for column in COLUMNS} for row in rows]


def calibration(cohort: Cohort, ranker: str) -> list[Figures]:
    """For each band of outlooks, the reclassifications expected between the releases, and those observed."""
    rows = []
    for direction in Direction:
        for group, members in _groups(cohort).items():
            outlooks, became = cohort.rankers[direction][ranker][members], cohort.later[members] == BECOMES[direction]
            expected = outlooks * cohort.years / (1 - outlooks + outlooks * cohort.years)
            bands = np.digitize(outlooks, _CALIBRATION_EDGES) - 1
            genes, weights = _gene_weights(cohort.sites["gene"][members])
            observed = _sums(weights, genes, bands, became, len(_CALIBRATION_EDGES))
            rows += [
                {
                    "direction": direction,
                    "group": group,
                    "outlook_from": low,
                    "outlook_below": high,
                    "candidates": int((bands == band).sum()),
                    "expected": math.fsum(expected[bands == band]),
                    **_with_interval("observed", observed[:, band]),
                }
                for band, (low, high) in enumerate(pairwise(_CALIBRATION_EDGES))
                if (bands == band).any()
            ]
    return rows
