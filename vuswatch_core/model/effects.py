"""How a score moves when each sentence is left out: the paper's ablation (A.2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.model.scorer import Scorer


@dataclass(frozen=True)
class SentenceEffect:
    """Each figure is the probability with the sentence less that without it: positive where it raises the class.

    All are None for a text's only sentence, since nothing is left to score.
    """

    sentence: str
    pathogenic: float | None = None
    uncertain: float | None = None
    benign: float | None = None
    label_without: Label | None = None
    """The likeliest class once the sentence is gone."""


def sentence_effects(scorer: Scorer, evidence_sentences: Sequence[str]) -> list[SentenceEffect]:
    """One effect for each sentence, in order. The model's text is the sentences joined by spaces."""
    sentences = list(evidence_sentences)
    if len(sentences) < 2:
        return [SentenceEffect(sentence) for sentence in sentences]
    shortened = [" ".join(sentences[:index] + sentences[index + 1 :]) for index in range(len(sentences))]
    whole, *rest = scorer.score([" ".join(sentences), *shortened]).probabilities
    effects = []
    for sentence, without in zip(sentences, rest, strict=True):
        pathogenic, uncertain, benign = (whole - without).tolist()
        label = list(Label)[without.argmax()]
        effects.append(
            SentenceEffect(sentence, pathogenic=pathogenic, uncertain=uncertain, benign=benign, label_without=label)
        )
    return effects
