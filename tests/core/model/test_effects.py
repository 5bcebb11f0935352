import numpy as np
import pytest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.model.effects import SentenceEffect, sentence_effects
from vuswatch_core.model.scorer import TextScores


class Keyword:
    def score(self, texts):
        rows = [[0.9, 0.05, 0.05] if "de novo" in text else [0.2, 0.7, 0.1] for text in texts]
        return TextScores(np.array(rows), [False] * len(texts))


def test_an_effect_is_the_score_with_a_sentence_less_that_without():
    idle, decisive = sentence_effects(Keyword(), ["It is rare.", "It arose de novo."])
    assert idle == SentenceEffect("It is rare.", 0, 0, 0, Label.PATHOGENIC)
    assert (decisive.pathogenic, decisive.uncertain, decisive.benign) == pytest.approx((0.7, -0.65, -0.05))
    assert decisive.label_without is Label.UNCERTAIN
    assert sentence_effects(Keyword(), ["Alone."]) == [SentenceEffect("Alone.")]
    assert sentence_effects(Keyword(), []) == []
