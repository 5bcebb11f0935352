import re
from random import Random

import numpy as np
import pytest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import graded, made_up, points
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.validation import behaviour
from vuswatch_study.validation.predictors import Predictor

VUS = "This variant is absent from gnomAD. Computational tools predict that it has a damaging effect on the protein."
PATHOGENIC = f"{VUS} It segregated with disease in nine affected relatives from three families."
WORTH = {"assay": 4, "one_proband": 1, "15_probands": 4, "150_probands": 6, "15_controls": -4, "common": -12}


def by_panel(cases):
    return (
        f"{VUS} It was reported in {cases} affected individuals. Criteria applied: PM2_Supporting, PP3{CODES[cases]}."
    )


CODES = {0: "", 2: ", PS4_Supporting", 5: ", PS4_Moderate"}


def checks(points_of):
    rows = [Labelled(VUS, Label.UNCERTAIN, f"A{n}") for n in range(6)]
    rows += [Labelled(PATHOGENIC, Label.PATHOGENIC, f"B{n}") for n in range(6)]
    rows += [Labelled(by_panel(cases), Label.UNCERTAIN, f"C{n}", expert=True) for n in range(4) for cases in CODES]
    predictor = Predictor("model", lambda texts: np.array([points.probabilities(points_of(text)) for text in texts]))
    summaries = behaviour.choose_summaries(rows, Preparer())
    found = behaviour.run_checks(summaries, predictor, Preparer(), behaviour.added_sentences(), resamples=20, seed=0)
    return {row["check"]: (row["result"].value, row["outcome"]) for row in found}


def base_points(text):
    return 2 + 8 * ("nine affected" in text) + ("in 2 affected" in text) + 2 * ("in 5 affected" in text)


def added_points(text):
    wording = behaviour.added_sentences()
    return sum(WORTH[name] for name, sentences in wording.items() if any(each in text for each in sentences))


def test_a_model_that_counts_points_meets_every_check():
    found = checks(lambda text: base_points(text) + added_points(text))
    assert {name: outcome for name, (_, outcome) in found.items()} == dict.fromkeys(behaviour.CHECKS, "met")
    assert found["assay"][0] == pytest.approx(np.exp(4), rel=0.15)
    assert found["points"][0] == pytest.approx(1)


def test_a_model_that_reads_evidence_backwards_misses_every_check():
    found = checks(lambda text: (10 if "nine affected" in text else 4 - base_points(text)) - added_points(text))
    assert {outcome for _, outcome in found.values()} == {"missed"}
    assert [found[name][0] for name in ("more_probands", "controls", "common")] == [1, 0, 1]


def test_the_filter_keeps_every_added_sentence():
    sentences = [each for wordings in behaviour.added_sentences().values() for each in wordings]
    prepared = Preparer().prepare(f"{VUS} {each}" for each in sentences)
    assert [each for each, summary in zip(sentences, prepared, strict=True) if each not in summary.evidence] == []


def runs_of_six_words(text):
    words = re.findall(r"[a-z]+|\d+", re.sub(r"\(PMID.*?\)", "", text).lower())
    return {tuple(words[start : start + 6]) for start in range(len(words) - 5)}


def test_training_never_sees_the_wording_of_the_checks():
    random = Random(0)
    taught = [graded.sentence(random).text for _ in range(5000)] + [text for text, _ in made_up.sentences(3, random)]
    seen = set().union(*map(runs_of_six_words, taught))
    for wordings in behaviour.added_sentences().values():
        assert [each for each in wordings if runs_of_six_words(each) & seen] == []
