"""Set the scores of VUS summaries against functional assays: the paper's Table 2 and Figure 2."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Prepared
from vuswatch_study.training.labelled import LABELS, Labelled
from vuswatch_study.training.metrics import BENIGN, PATHOGENIC, UNCERTAIN, Classes, Matrix
from vuswatch_study.validation import bootstrap
from vuswatch_study.validation.assays import Assay, Substitution, substitution

POOLED = "pooled"
ALL = "all"
NOT_CIRCULAR = "citing no functional study"
FEWEST_VARIANTS = 5
_PAIRS = {"auc_p_b": (PATHOGENIC, BENIGN), "auc_p_vus": (PATHOGENIC, UNCERTAIN), "auc_b_vus": (UNCERTAIN, BENIGN)}
_FUNCTIONAL_CODE = re.compile(r"\b[PB]S3")

ProteinVariant = tuple[str, Substitution]


@dataclass(frozen=True)
class Shares:
    """The shares of variants that are put in each class. The defaults are the BRCA1 screen's (Findlay 2018)."""

    damaging: float = 0.211
    functional: float = 0.725

    def __post_init__(self) -> None:
        if not (self.damaging > 0 and self.functional > 0 and self.damaging + self.functional <= 1):
            raise UserError("the damaging and functional shares must be over 0, and add up to at most 1")


@dataclass(frozen=True)
class AssayedSummary:
    variant: ProteinVariant
    text: str
    circular: bool


@dataclass(frozen=True)
class Joined:
    uncertain: list[AssayedSummary]
    """The VUS summaries whose variant has a functional score."""
    submitted: list[dict[str, Any]]
    """The pooled damage under each submitted class: the top row of Figure 2."""


def variant_of(row: Labelled) -> ProteinVariant | None:
    change = substitution(row.protein_change)
    return (row.gene.upper(), change) if row.gene and change else None


def cites_functional_study(summary: Prepared) -> bool:
    """Such a summary may be repeating the very assay that it is judged by."""
    return any(
        (EvidenceType.FUNCTIONAL in sentence.types or _FUNCTIONAL_CODE.search(sentence.text))
        and sentence.direction is not EvidenceDirection.ABSENT
        for sentence in summary.sentences
    )


def ratio(probabilities: Matrix) -> Matrix:
    """The paper's P/(P+B)."""
    pathogenic, benign = (np.maximum(probabilities[:, c], 1e-30) for c in (PATHOGENIC, BENIGN))
    return np.asarray(pathogenic / (pathogenic + benign))


def _percentiles(values: Matrix) -> Matrix:
    return np.asarray((stats.rankdata(values) - 0.5) / len(values))


def by_quantile(values: Matrix, shares: Shares) -> Classes:
    """The highest values are P/LP and the lowest B/LB. Equal values get the same class."""
    places = _percentiles(values)
    return np.select([places > 1 - shares.damaging, places < shares.functional], [PATHOGENIC, BENIGN], UNCERTAIN)


def pooled_damage(assays: Sequence[Assay]) -> dict[ProteinVariant, float]:
    """Assays have scales of their own, so they are pooled as a variant's mean percentile of damage in them."""
    places = defaultdict(list)
    for assay in assays:
        if assay.sign:
            damage = np.array(list(assay.scores.values())) * assay.sign
            for change, place in zip(assay.scores, _percentiles(damage).tolist(), strict=True):
                places[assay.gene, change].append(place)
    return {variant: fmean(found) for variant, found in places.items()}


def compare(ratios: Matrix, damage: Matrix, shares: Shares, resamples: int, seed: int) -> dict[str, Any]:
    """Table 2's figures for one set of variants. Means over classes are weighted by size, as they are there."""
    truth, predicted = by_quantile(damage, shares), by_quantile(ratios, shares)
    weights = np.vstack([np.ones(len(truth)), bootstrap.resample(range(len(truth)), resamples, seed)])
    draws = bootstrap.agreement(weights, truth, predicted, by_size=True)
    draws |= {name: bootstrap.area(weights, ratios, truth == a, truth == b) for name, (a, b) in _PAIRS.items()}
    draws["auc_mean"] = np.mean([draws[name] for name in _PAIRS], axis=0)
    high, low = damage[predicted == PATHOGENIC], damage[predicted == BENIGN]
    both = len(high) and len(low)
    varied = np.ptp(ratios) > 0 and np.ptp(damage) > 0
    return {
        **{name: bootstrap.estimate(values[0], values[1:]) for name, values in draws.items()},
        "chance_accuracy": float(np.bincount(truth, minlength=3) @ np.bincount(predicted, minlength=3))
        / len(truth) ** 2,
        "classes": dict(zip(LABELS, np.bincount(truth, minlength=3).tolist(), strict=True)),
        "median_shift": float(np.median(high) - np.median(low)) if both else None,
        "mann_whitney_p": float(stats.mannwhitneyu(high, low).pvalue) if both else None,
        "spearman": float(stats.spearmanr(ratios, damage).statistic) if varied else None,
    }


def join(rows: Sequence[Labelled], assays: Sequence[Assay], preparer: Preparer) -> Joined:
    damage = pooled_damage(assays)
    found = [(row, variant) for row in rows if (variant := variant_of(row)) and variant in damage]
    calls = dict.fromkeys((variant, row.label) for row, variant in found)
    uncertain = [(row, variant) for row, variant in found if row.label is Label.UNCERTAIN]
    prepared = preparer.prepare(row.text for row, _ in uncertain)
    return Joined(
        uncertain=[
            AssayedSummary(variant=variant, text=row.text, circular=cites_functional_study(summary))
            for (row, variant), summary in zip(uncertain, prepared, strict=True)
        ],
        submitted=[{"gene": variant[0], "label": label, "damage": damage[variant]} for variant, label in calls],
    )


def score_subsets(
    summaries: Sequence[AssayedSummary], predict: Callable[[Sequence[str]], Matrix], preparer: Preparer
) -> dict[str, dict[ProteinVariant, list[float]]]:
    """Ratios by variant. A variant counts once, with the mean of its summaries: the tests assume independent rows."""
    prepared = zip(summaries, preparer.prepare(summary.text for summary in summaries), strict=True)
    ready = [(summary, found.evidence) for summary, found in prepared if found.status == "ready"]
    subsets: dict[str, dict[ProteinVariant, list[float]]] = {ALL: {}, NOT_CIRCULAR: {}}
    for (summary, _), value in zip(ready, ratio(predict([text for _, text in ready])).tolist(), strict=True):
        for subset in (ALL,) if summary.circular else subsets:
            subsets[subset].setdefault(summary.variant, []).append(value)
    return subsets


def table(
    scored: Mapping[ProteinVariant, list[float]], assays: Sequence[Assay], shares: Shares, resamples: int, seed: int
) -> Iterator[dict[str, Any]]:
    """A row for all assays pooled, then one for each that enough variants join."""
    scales = [(POOLED, POOLED, pooled_damage(assays))]
    for assay in assays:
        if sign := assay.sign:
            damage = {(assay.gene, change): sign * score for change, score in assay.scores.items()}
            scales.append((assay.gene, assay.name, damage))
    for gene, name, damage in scales:
        if len(joined := [variant for variant in scored if variant in damage]) >= FEWEST_VARIANTS:
            ratios = np.array([fmean(scored[variant]) for variant in joined])
            figures = compare(ratios, np.array([damage[variant] for variant in joined]), shares, resamples, seed)
            summaries = sum(len(scored[variant]) for variant in joined)
            yield {"gene": gene, "assay": name, "variants": len(joined), "summaries": summaries, **figures}


def points(
    scored: Mapping[ProteinVariant, list[float]], assays: Sequence[Assay], shares: Shares
) -> list[dict[str, Any]]:
    """Figure 2: each variant's pooled damage, and the class that its rank under the model puts it in."""
    if not scored:
        return []
    damage, ratios = pooled_damage(assays), np.array([fmean(values) for values in scored.values()])
    return [
        {
            "gene": gene,
            "change": "".join(map(str, change)),
            "ratio": value,
            "label": LABELS[predicted],
            "damage": damage[gene, change],
        }
        for (gene, change), value, predicted in zip(scored, ratios.tolist(), by_quantile(ratios, shares), strict=True)
    ]
