"""Score whole summaries with no database: prepare each as the workers do, then run the model."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from vuswatch_core.model import sanity
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.scorer import Scorer, open_scorer
from vuswatch_core.settings import Settings
from vuswatch_core.text.acmg import Code, total_points
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Prepared, Sentence
from vuswatch_core.text.split import load_punkt_quickly, punkt

BATCH = 512
REMEMBERED_TEXTS = 50_000
_SET_BY_IMPORTS = ("KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK", "TORCHINDUCTOR_CACHE_DIR")
"""Environment variables that scikit-learn (through NLTK) and torch (through transformers) set as they are imported."""


@dataclass(frozen=True, slots=True)
class ScoredSummary:
    status: str
    """scored, failed, no_summary, too_short or no_evidence."""
    evidence: str
    """The text that the model was given."""
    sentences: tuple[Sentence, ...]
    p_pathogenic: float | None = None
    p_uncertain: float | None = None
    p_benign: float | None = None
    cut: bool = False
    """The end of the text was not read."""
    codes: tuple[Code, ...] = ()
    """The ACMG codes that the text states or earns, whether or not it gets a score."""

    @property
    def points(self) -> int:
        return total_points(self.codes)

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "p_pathogenic": self.p_pathogenic,
            "p_uncertain": self.p_uncertain,
            "p_benign": self.p_benign,
            "cut": self.cut,
            "codes": [code.as_json() for code in self.codes],
            "points": self.points,
            "evidence": self.evidence,
            "sentences": [
                {"text": s.text, "role": s.role, "kept": s.kept, "types": s.types, "direction": s.direction}
                | {"findings": [finding.as_json() for finding in s.findings]}
                for s in self.sentences
            ],
        }


class _Score(NamedTuple):
    probabilities: list[float]
    cut: bool


def load_scorer(model: str, *, check: bool = True, own_process: bool = False) -> Scorer:
    """The model that a user names, on Triton if one is set. See `Engine` for `own_process`."""
    unset = [] if own_process else [name for name in _SET_BY_IMPORTS if name not in os.environ]
    try:
        scorer = open_scorer(resolve(model), Settings().triton_url, own_process=own_process)
        (load_punkt_quickly if own_process else punkt)()  # the engine calibrates meanwhile
    finally:
        for name in unset:
            os.environ.pop(name, None)
    if check:
        sanity.check(scorer)
    return scorer


def score_summaries(texts: Iterable[str | None], preparer: Preparer, scorer: Scorer) -> Iterator[ScoredSummary]:
    """One result for each text, in order, a batch at a time. Identical evidence is scored once."""
    known: dict[str, _Score] = {}
    remaining = iter(texts)
    while batch := preparer.prepare(islice(remaining, BATCH)):
        if len(known) > REMEMBERED_TEXTS:
            known.clear()
        new = dict.fromkeys(item.evidence for item in batch if item.status == "ready" and item.evidence not in known)
        known |= _scores(scorer, list(new))
        yield from (_result(item, known.get(item.evidence)) for item in batch)


def _scores(scorer: Scorer, texts: list[str]) -> dict[str, _Score]:
    """Leaves out a text for which the model gives no number."""
    try:
        scores = scorer.score(texts)
    except ArithmeticError:
        half = len(texts) // 2
        return _scores(scorer, texts[:half]) | _scores(scorer, texts[half:]) if half else {}
    return dict(zip(texts, map(_Score, scores.probabilities.tolist(), scores.cut), strict=True))


def _result(item: Prepared, score: _Score | None) -> ScoredSummary:
    if score is None:
        status = "failed" if item.status == "ready" else item.status
        return ScoredSummary(
            status=status, evidence=item.evidence, sentences=item.sentences, cut=item.cut, codes=item.codes
        )
    pathogenic, uncertain, benign = score.probabilities
    return ScoredSummary(
        status="scored",
        evidence=item.evidence,
        sentences=item.sentences,
        p_pathogenic=pathogenic,
        p_uncertain=uncertain,
        p_benign=benign,
        cut=item.cut or score.cut,
        codes=item.codes,
    )
