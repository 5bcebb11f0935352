"""Whether a passage reports a functional assay, and whether that reads as PS3 or BS3.

A classifier is a JSON file of words and numbers, so loading one can't run code.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vuswatch_core.errors import UserError
from vuswatch_core.literature.words import stems, with_pairs

SHIPPED = Path(__file__).with_name("classifier.json")
MIN_WORDS = 3
SURE_OF_CODE = 0.75
"""Below this probability, a passage is called neither PS3 nor BS3."""


class Features(StrEnum):
    BINARY = "binary"
    COUNT = "count"
    TFIDF = "tfidf"


class AssayCode(StrEnum):
    PS3 = "PS3"
    BS3 = "BS3"
    UNCLEAR = "unclear"


def vector(words: Sequence[str], features: Features, idf: Mapping[str, float]) -> dict[str, float]:
    """The one definition of the features, for training and for use. The keys of `idf` are the vocabulary."""
    counts = Counter(word for word in words if word in idf)
    if features is not Features.TFIDF:
        return {word: count if features is Features.COUNT else 1 for word, count in counts.items()}
    weighted = {word: count * idf[word] for word, count in counts.items()}
    length = math.hypot(*weighted.values())
    return {word: value / length for word, value in weighted.items()}


class LinearStage(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    features: Features
    c: float
    bias: float
    idf: dict[str, Annotated[float, Field(gt=0)]]
    weights: dict[str, float]

    def probability(self, words: Sequence[str]) -> float:
        values = vector(words, self.features, self.idf)
        logit = self.bias + sum(value * self.weights.get(word, 0) for word, value in values.items())
        return (1 + math.tanh(logit / 2)) / 2


class PassageVerdict(NamedTuple):
    probability: float
    code: AssayCode | None
    """None if the passage is negative."""


class PassageClassifier(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    evidence: LinearStage
    threshold: float
    benign: LinearStage
    """The probability of BS3 as against PS3."""

    def classify(self, passage: str, sentence: str) -> PassageVerdict:
        """The code is judged on the sentence that names the variant: its neighbours are often about others."""
        words = [word for word in stems(passage) if word in self.evidence.idf]
        probability = self.evidence.probability(words)
        if len(words) < MIN_WORDS or probability < self.threshold:
            return PassageVerdict(probability, None)
        return PassageVerdict(probability, self.code(sentence))

    def code(self, sentence: str) -> AssayCode:
        benign = self.benign.probability(with_pairs(stems(sentence)))
        if 1 - SURE_OF_CODE < benign < SURE_OF_CODE:
            return AssayCode.UNCLEAR
        return AssayCode.BS3 if benign >= SURE_OF_CODE else AssayCode.PS3


def load(path: Path | None = None) -> PassageClassifier:
    try:
        return PassageClassifier.model_validate_json((path or SHIPPED).read_bytes())
    except OSError as error:
        raise UserError(f"cannot read the passage classifier {path}: {error.strerror}") from None
    except ValidationError:
        raise UserError(f"{path} is not a classifier written by `vuswatch literature train`") from None
