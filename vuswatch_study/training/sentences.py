"""Train and measure the cheap sentence classifier."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from vuswatch_core.text.classifier import CODES, DIRECTIONS, OWN_DIRECTION_COLUMNS, ROLES, TYPES, Classifier, roles_from
from vuswatch_core.text.features import features
from vuswatch_core.text.prepared import EvidenceDirection, EvidenceType, Role
from vuswatch_core.text.reading import read
from vuswatch_core.text.stated import mentions
from vuswatch_study.training.sentence_labels import LabelledSentence, made_up_labels
from vuswatch_study.training.split import position

FOLDS = 5
MAIN_TYPES = (
    EvidenceType.POPULATION,
    EvidenceType.COMPUTATIONAL,
    EvidenceType.FUNCTIONAL,
    EvidenceType.OBSERVATION,
    EvidenceType.LOSS_OF_FUNCTION,
)
_WORDS_OF_TYPE = {
    EvidenceType.OBSERVATION: re.compile(r"(?:patient|proband|individual|case)s?(?: \w+)? with"),
    EvidenceType.ALLELIC: re.compile(r"trans\b|compound|homozyg"),
    EvidenceType.DE_NOVO: re.compile(r"de novo"),
    EvidenceType.SEGREGATION: re.compile(r"segregat"),
}
_WEIGHTS = (1, 0.2, 0.5)
"""Of a labelled sentence, one labelled by rule, and a made-up one."""
_CODE_WEIGHTS = (0.3, 0.5, 0.3)
"""The same for codes, where the rule reads an expert panel's own words and the other labels only imply them."""
_LEAST_WEIGHT = 1.05
"""A feature is kept if the sentences that have it weigh more than this together."""
_OPPOSITES = {EvidenceDirection.PATHOGENIC, EvidenceDirection.BENIGN}
_C = 1.5
_SHARPENING = 0.4
# Each class is the rare side of its own model, so the plain threshold would under-call it.
_OFFSETS: dict[object, float] = {Role.DESCRIPTION: 0.1, **dict.fromkeys(TYPES, 0.3)}


class Tags(NamedTuple):
    role: Role
    types: tuple[EvidenceType, ...]
    direction: EvidenceDirection | None


def _fit_one(
    vectors: Any, truth: NDArray[np.bool_], weights: NDArray[np.float64], seed: int
) -> tuple[NDArray[np.float64], float]:
    """One class against the rest. Features are first scaled by their naive Bayes ratio, which helps on few labels."""
    known = weights > 0
    vectors, truth, weights = vectors[known], truth[known], weights[known]
    if truth.all() or not truth.any():
        return np.zeros(vectors.shape[1]), 1.0 if truth.any() else -1.0
    inside, outside = ((vectors > 0).T @ (weights * side) + 0.5 for side in (truth, ~truth))
    scale = 1 - _SHARPENING + _SHARPENING * np.abs(np.log(inside / inside.sum() * outside.sum() / outside))
    vectors.data *= scale[vectors.indices]
    model = LinearSVC(C=_C, tol=0.01, dual=True, max_iter=10_000, random_state=seed).fit(vectors, truth, weights)
    return model.coef_[0] * scale, float(model.intercept_[0])


def _knows_type(sentence: LabelledSentence, kind: EvidenceType) -> bool:
    """A code names one type of a sentence. It may have the words of another too, which no code vouches for."""
    unnamed = sentence.by_rule and kind not in sentence.types and kind in _WORDS_OF_TYPE
    return bool(sentence.types) and not (unnamed and _WORDS_OF_TYPE[kind].search(sentence.text))


def fit(labelled: Sequence[LabelledSentence], weak: Sequence[LabelledSentence], seed: int = 0) -> Classifier:
    """Fit on labelled sentences, with those labelled by rule and made-up ones at a lower weight."""
    texts = {sentence.text for sentence in labelled}
    parts = (
        [*labelled, *(s for s in weak if not s.by_rule and s.text not in texts)],
        [s for s in weak if s.by_rule],
        list(made_up_labels(Random(seed))),
    )
    sentences = [sentence for part in parts for sentence in part]
    sizes = [len(part) for part in parts]
    weights, code_weights = np.repeat(_WEIGHTS, sizes), np.repeat(_CODE_WEIGHTS, sizes)

    rows, found = features([sentence.text for sentence in sentences])
    keys, columns, counts = np.unique(found, return_inverse=True, return_counts=True)
    scales = np.sqrt(1 + np.log(len(sentences) / counts)).astype(np.float16)
    places = (rows.astype(np.int32), columns.astype(np.int32))
    repeated = np.bincount(columns, weights[rows]) > _LEAST_WEIGHT
    vectors = normalize(csr_array((scales[columns].astype(float), places))[:, repeated])

    with_role = weights * [sentence.role is not None for sentence in sentences]
    directed = weights * [sentence.direction is not None for sentence in sentences]
    tasks: list[tuple[object, list[bool], NDArray[np.float64]]] = [
        *((role, [s.role is role for s in sentences], with_role) for role in ROLES),
        *((t, [t in s.types for s in sentences], weights * [_knows_type(s, t) for s in sentences]) for t in TYPES),
        *((way, [s.direction is way for s in sentences], directed) for way in DIRECTIONS),
        *(
            (c, [c in s.codes for s in sentences], code_weights * [c in s.codes or c not in s.maybe for s in sentences])
            for c in CODES
        ),
        *(
            (way, [s.direction is way for s in sentences], directed * [s.types == {kind} for s in sentences])
            for kind in OWN_DIRECTION_COLUMNS
            for way in DIRECTIONS
        ),
    ]
    fitted = [_fit_one(vectors, np.array(truth), known, seed) for _, truth, known in tasks]
    return Classifier(
        keys=keys[repeated].astype(np.int32),
        scales=scales[repeated],
        weights=np.stack([column for column, _ in fitted], axis=1).astype(np.float16),
        bias=np.array([bias + _OFFSETS.get(task[0], 0) for task, (_, bias) in zip(tasks, fitted, strict=True)], "f4"),
    )


def tag(model: Classifier, sentences: Sequence[str]) -> list[Tags]:
    """Each sentence's role, and the types and direction that it would have as evidence."""
    logits = model.logits(sentences)
    readings = read(model, sentences, logits, [mentions(sentence) for sentence in sentences])
    return [
        Tags(role=role, types=tuple(finding.type for finding in found.findings), direction=found.direction)
        for role, found in zip(roles_from(sentences, logits), readings, strict=True)
    ]


def fold(sentence: LabelledSentence, seed: int = 0) -> int:
    return int(position(sentence.group or "", seed) * FOLDS)


def cross_validate(
    labelled: Sequence[LabelledSentence],
    weak: Sequence[LabelledSentence],
    seed: int = 0,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> list[Tags]:
    """Tag each sentence with a model that saw nothing of its gene, weak labels included."""
    tags: dict[int, Tags] = {}
    for held in range(FOLDS):
        progress(held, FOLDS)
        if numbers := [number for number, sentence in enumerate(labelled) if fold(sentence, seed) == held]:
            rest, weak_rest = ([s for s in part if fold(s, seed) != held] for part in (labelled, weak))
            model = fit(rest, weak_rest, seed)
            tags.update(zip(numbers, tag(model, [labelled[number].text for number in numbers]), strict=True))
    return [tags[number] for number in range(len(labelled))]


def _mean(values: Sequence[float]) -> float | None:
    return round(float(np.mean(values)), 4) if values else None


def role_figures(labelled: Sequence[LabelledSentence], roles: Sequence[Role]) -> dict[str, Any]:
    pairs = list(zip((sentence.role for sentence in labelled), roles, strict=True))
    return {
        "sentences": len(pairs),
        "role_f1": round(float(f1_score(*zip(*pairs, strict=True), average="macro")), 4) if pairs else None,
        "evidence_kept": _mean([found is Role.EVIDENCE for role, found in pairs if role is Role.EVIDENCE]),
        "conclusions_kept": _mean([found is Role.EVIDENCE for role, found in pairs if role is Role.CONCLUSION]),
    }


def figures(labelled: Sequence[LabelledSentence], tagged: Sequence[Tags]) -> dict[str, Any]:
    """Types and direction are measured on the sentences that are labelled with them."""
    pairs = list(zip(labelled, tagged, strict=True))
    typed = [(sentence.types, tags.types) for sentence, tags in pairs if sentence.types]
    by_type = {
        kind: round(float(f1_score(truth, [kind in found for _, found in typed])), 4)
        for kind in TYPES
        if any(truth := [kind in types for types, _ in typed])
    }
    return {
        **role_figures(labelled, [tags.role for tags in tagged]),
        "main_type_f1": _mean([by_type[kind] for kind in MAIN_TYPES if kind in by_type]),
        "direction_accuracy": _mean([s.direction is tags.direction for s, tags in pairs if s.direction]),
        "reversed": _mean([{s.direction, tags.direction} == _OPPOSITES for s, tags in pairs if s.direction]),
        "type_f1": by_type,
    }
