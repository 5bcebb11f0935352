"""DAVI's training recipe (sections 3.1 and 3.2), and a second model that tells PS3 from BS3."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import StratifiedGroupKFold

from vuswatch_core.errors import UserError
from vuswatch_core.literature import classifier
from vuswatch_core.literature.classifier import MIN_WORDS, AssayCode, Features, LinearStage, PassageClassifier, vector
from vuswatch_core.literature.synonyms import names
from vuswatch_core.literature.words import stems, with_pairs
from vuswatch_core.text.split import spans
from vuswatch_study.literature.dataset import Parts, PassageExample
from vuswatch_study.synthetic.wordings import read_wordings

FOLDS = 5
PERCENTILE = 90
STRENGTHS = np.logspace(-4, 2, 25).tolist()
"""The paper draws 10,000 values of C from this range. The loss is smooth in C, so a grid finds the same minimum."""
FEWEST_OF_A_CODE = 20


@dataclass(frozen=True)
class Fitted:
    classifier: PassageClassifier
    loss: float
    """Mean cross-entropy over the folds, at the chosen C."""


@dataclass(frozen=True)
class Training:
    parts: Parts
    """Without the short and duplicate passages."""
    models: dict[Features, Fitted]
    learned_codes: bool
    """False if the file names too few PS3 and BS3, so that the shipped model of those is kept."""

    @property
    def best(self) -> Features:
        return min(self.models, key=lambda features: self.models[features].loss)


@lru_cache(maxsize=1 << 15)
def words_of(example: PassageExample) -> list[str]:
    return stems(example.text)


def target_sentence(example: PassageExample) -> str:
    """The sentences that name the variant, or the whole passage if none does."""
    pattern = names(example.variant, rsid=example.query).pattern
    sentences = (example.text[start:end] for start, end in spans(example.text))
    return " ".join(filter(pattern.search, sentences)) or example.text


def frequent_words(documents: Sequence[Sequence[str]]) -> set[str]:
    counts = Counter(word for words in documents for word in words)
    cut = np.percentile([*counts.values()] or [0], PERCENTILE)
    return {word for word, count in counts.items() if count >= cut}


def thin(parts: Parts, vocabulary: Collection[str]) -> Parts:
    """Drop short passages. Outside the test part, keep one of several copies, or none if their labels differ."""

    def key(example: PassageExample) -> tuple[str, ...]:
        return tuple(word for word in words_of(example) if word in vocabulary)

    train, validation, test = ([example for example in part if len(key(example)) >= MIN_WORDS] for part in parts)
    labels = defaultdict(set)
    for example in train + validation:
        labels[key(example)].add(example.positive)
    # The first copy of a passage removes its entry from `labels`, so later copies are dropped.
    train, validation = ([e for e in part if len(labels.pop(key(e), ())) == 1] for part in (train, validation))
    return Parts(train, validation, test)


def best_threshold(truth: Sequence[bool], probabilities: Sequence[float]) -> float:
    """The predicted value with the highest geometric mean of the true positive and true negative rates."""
    false_positives, true_positives, thresholds = roc_curve(truth, probabilities, drop_intermediate=False)
    return float(thresholds[1:][np.argmax((true_positives * (1 - false_positives))[1:])])


def train(parts: Parts, kinds: Sequence[Features] = tuple(Features), seed: int = 0) -> Training:
    vocabulary = frequent_words([words_of(example) for example in parts.train])
    parts = thin(parts, vocabulary)
    for name, part in parts._asdict().items():
        needed = FOLDS if name == "train" else 1
        if min(len({e.article for e in part if e.positive is label}) for label in (True, False)) < needed:
            raise UserError(f"too few passages are left in the {name} part without the short and duplicate ones")
    benign = _fit_codes([example for example in parts.train if example.code], seed)
    documents, truth, articles = zip(*((words_of(e), e.positive, e.article) for e in parts.train), strict=True)
    models = {}
    for features in kinds:
        evidence, loss = _fit(documents, truth, articles, features, vocabulary, seed)
        probabilities = [evidence.probability(words_of(example)) for example in parts.validation]
        threshold = best_threshold([example.positive for example in parts.validation], probabilities)
        model = PassageClassifier(evidence=evidence, threshold=threshold, benign=benign or classifier.load().benign)
        models[features] = Fitted(classifier=model, loss=loss)
    return Training(parts=parts, models=models, learned_codes=benign is not None)


def _made_up() -> list[PassageExample]:
    wordings = read_wordings(Path(__file__).with_name("results.txt"))
    return [
        PassageExample.of_passage(text, article=text, positive=True, code=AssayCode(code))
        for code, texts in wordings.items()
        for text in texts
    ]


def _fit_codes(examples: Sequence[PassageExample], seed: int) -> LinearStage | None:
    for code in (AssayCode.PS3, AssayCode.BS3):
        sources = [example.article for example in examples if example.code is code]
        if len(sources) < FEWEST_OF_A_CODE or len(set(sources)) < FOLDS:
            return None
    articles = [example.article for example in examples]
    examples = [*examples, *_made_up()]
    terms = {example: with_pairs(stems(target_sentence(example))) for example in examples}
    # A term that only one article uses names that article's subject, and would not carry over to others.
    spread = Counter(term for term, _ in {(term, e.article) for e in examples for term in terms[e]})
    vocabulary = {term for term, count in spread.items() if count > 1}
    truth = [example.code is AssayCode.BS3 for example in examples]
    documents = [terms[example] for example in examples]
    return _fit(documents, truth, articles, Features.TFIDF, vocabulary, seed, balanced=True)[0]


def _fit(
    documents: Sequence[Sequence[str]],
    labels: Sequence[bool],
    articles: Sequence[str],
    features: Features,
    vocabulary: Collection[str],
    seed: int,
    balanced: bool = False,
) -> tuple[LinearStage, float]:
    """Documents beyond the end of `articles` are made up: every fold trains on them, and none is judged on them."""
    frequencies = Counter(word for words in documents for word in set(words) if word in vocabulary)
    idf = {word: round(1 + math.log((1 + len(documents)) / (1 + n)), 3) for word, n in sorted(frequencies.items())}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([vector(words, features, idf) for words in documents])
    truth = np.array(labels)
    weights = np.where(truth, 0.5 / truth.mean(), 0.5 / (1 - truth.mean())) if balanced else np.ones(len(truth))

    def fitted(model: LogisticRegression, c: float, rows: NDArray[np.intp]) -> LogisticRegression:
        model.C = c
        return model.fit(matrix[rows], truth[rows], weights[rows])

    losses = np.zeros(len(STRENGTHS))
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    for inside, outside in folds.split(articles, truth[: len(articles)], articles):
        inside = np.append(inside, np.arange(len(articles), len(truth)))
        model = LogisticRegression(max_iter=2000, warm_start=True)
        for number, c in enumerate(STRENGTHS):
            margins = fitted(model, c, inside).decision_function(matrix[outside]) * np.where(truth[outside], 1, -1)
            losses[number] += np.average(np.logaddexp(0, -margins), weights=weights[outside]) / FOLDS
    c = STRENGTHS[int(losses.argmin())]
    model = fitted(LogisticRegression(max_iter=2000), c, np.arange(len(truth)))
    learned = dict(zip(vectorizer.feature_names_, model.coef_[0].round(4).tolist(), strict=True))
    linear = LinearStage(features=features, c=c, bias=float(model.intercept_[0]), idf=idf, weights=learned)
    return linear, float(losses.min())
