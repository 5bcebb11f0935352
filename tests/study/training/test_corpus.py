import gzip
from collections import Counter
from random import Random

import numpy as np
import pytest
from scipy.special import softmax

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError
from vuswatch_study.training import corpus
from vuswatch_study.training.calibrate import calibrate
from vuswatch_study.training.labelled import Labelled, read_labelled
from vuswatch_study.training.metrics import measure
from vuswatch_study.training.split import Side, side

P, VUS, B = Label


def example(*sentences, label=VUS, gene="A", lab="x"):
    return corpus.Example(Labelled("", label, gene, lab), sentences)


def test_labelled_lines_are_read_as_people_save_them(tmp_path):
    lines = (
        '\ufeff{"text": "a", "label": "p/lp", "gene": "ABC1", "date_last_evaluated": "2019-05-01"}\r\n\r\n'
        '{"text": "b", "classification": "Likely benign", "variation_id": 7}\r\n'
        '{"text": "c", "label": "risk factor"}\r\n{"text": null, "label": "VUS"}\r\n'
        '{"text": "somatic", "label": null, "classification": "Benign"}'
    )
    (path := tmp_path / "rows").write_bytes(gzip.compress(lines.encode()))
    assert read_labelled(path) == [Labelled("a", P, "ABC1", year=2019), Labelled("b", B, variation_id="7")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"text": "a", "label": "bad"}', "line 1: the label 'bad'"),
        (b'{"text": "a", "label": "VUS"}\n{"text"', "line 2 is not JSON"),
        (b'{"summary": "a"}', "needs the keys"),
        (b"[1]", "not a JSON object"),
        (b"", "has no line"),
        (gzip.compress(b'{"text": "a", "label": "VUS"}\n' * 99)[:-12], "cannot read"),
    ],
)
def test_bad_lines_are_named(tmp_path, content, cause):
    (path := tmp_path / "rows").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_labelled(path)


def test_genes_decide_the_side():
    sides = Counter(side(Labelled("", VUS, f"G{number}")) for number in range(5000))
    assert [round(sides[name] / 5000, 1) for name in Side] == [0.7, 0.1, 0.2, 0]
    assert side(Labelled("", VUS, "tp53")) is Side.HELD_OUT
    assert len({side(Labelled(str(n), label, "ABC1", str(n))) for n in range(9) for label in Label}) == 1


def test_duplicates_go_at_each_level_but_never_across_classes():
    first, twin = "It changes glycine 120 and is rare.", "It changes serine 345 and is rare."
    found = [
        example(first),
        example(first, gene="B"),
        example(twin),
        example("It changes proline 678 and is rare.", lab="y"),
        example(first, label=P),
        example("Seen in a patient (PMID 12345678).", "It is new.", "Seen in a patient (PMID 23456789)."),
    ]
    distinct = corpus.without_duplicates(found)
    assert [(found.index(e) if e.copies == 1 else e.copies) for e in distinct[:3]] == [3, 3, 4]
    assert distinct[3].sentences == found[5].sentences[:2]
    assert corpus.in_new_wording([example(twin, gene="C"), example("Wholly other words.")], distinct) == [False, True]


def test_sampling_is_one_two_two_and_spreads_over_labs():
    found = [example(str(n), lab="big") for n in range(400)] + [example(str(n), lab=str(n)) for n in range(20)]
    found += [example("p", label=P), example("b", label=B)]
    drawn = corpus.sample(found, 100, Random(0))
    assert Counter(e.row.label for e in drawn) == {B: 20, P: 40, VUS: 40}
    assert sum(e.row.lab == "big" for e in drawn) in range(15, 26)


def test_calibration_recovers_a_known_temperature():
    random = np.random.default_rng(0)
    logits = random.normal(size=(5000, 3)) * 2
    truth = (logits + random.gumbel(size=logits.shape)).argmax(1)
    fitted = calibrate(logits * 2 + [1, 0, 0], truth)
    assert fitted.scale == pytest.approx(0.5, abs=0.03)
    assert np.abs(fitted.probabilities(logits * 2 + [1, 0, 0]) - softmax(logits, axis=1)).max() < 0.06


def test_calibration_softens_until_few_vus_score_high():
    logits = np.repeat([[6.0, 0, 0], [5, 0, 0], [0, 5, 0], [0, 0, 5]], [900, 6, 94, 100], axis=0)
    truth = np.repeat([0, 1, 2], [900, 100, 100])
    figures = measure(truth, calibrate(logits, truth).probabilities(logits))
    assert (figures["vus_high"], figures["pathogenic_high"]) == (0, 1)


def test_figures_match_a_case_worked_by_hand():
    figures = measure(np.array([0, 1, 1, 2]), np.array([[0.9, 0.1, 0], [0.8, 0.2, 0], [0, 1, 0], [0, 0, 1]]))
    assert figures == pytest.approx(
        {"n": 4, "accuracy": 0.75, "precision": 5 / 6, "recall": 5 / 6, "f1": 7 / 9, "auroc": 1}
        | {"vus_high": 0.5, "pathogenic_high": 1}
    )
