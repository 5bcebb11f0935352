import re
from itertools import pairwise
from random import Random

import pytest
import torch

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.errors import UserError
from vuswatch_core.text.acmg import Code, Strength
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus, finetune, graded, points
from vuswatch_study.training.composed import Composer
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.mixture import draw_examples
from vuswatch_study.training.recipe import Recipe

WORTH = {
    "This variant is absent from gnomAD": 1,
    "Functional studies show that it reduces enzyme activity": 2,
    "It segregated with disease in eight affected relatives": 4,
}
SUMMARY = " ".join(
    f"{sentence} ({code})."
    for sentence, code in zip(WORTH, ["PM2_Supporting", "PS3_Moderate", "PP1_Strong"], strict=True)
)


@pytest.fixture
def composer():
    examples, _ = corpus.examples([Labelled(SUMMARY, Label.PATHOGENIC, "A")], Preparer())
    return Composer(examples, Preparer(), Random(0))


def test_more_points_always_score_higher_and_six_reach_pathogenic():
    found = [points.probabilities(each) for each in range(-30, 31)]
    assert all(lower[0] < higher[0] for lower, higher in pairwise(found))
    assert all(min(each) > 0 and sum(each) == pytest.approx(1) for each in found)
    assert points.probabilities(5)[0] < 0.5 < points.probabilities(6)[0]


@pytest.mark.parametrize("stated", [-20, 0, 5, 20])
def test_points_never_overrule_the_submitters_class(stated):
    for place, label in enumerate(Label):
        assert points.probabilities(points.within_class(stated, label))[place] > 0.5


@pytest.mark.parametrize(("code", "worth"), [("PS4", 2), ("PM2", 1), ("PP3", 1), ("BP4", -1)])
def test_only_inferred_evidence_beyond_rarity_and_predictions_counts_double(code, worth):
    assert points.of_codes([Code(code, Strength.SUPPORTING, stated=False)]) == worth
    assert abs(points.of_codes([Code(code, Strength.SUPPORTING, stated=True)])) == 1


def test_a_composed_summary_is_worth_the_sum_of_its_sentences(composer):
    totals = set()
    for summary in (composer.summary() for _ in range(300)):
        sentences = corpus.without_codes(summary.text).removesuffix(".").split(". ")
        if set(sentences) <= WORTH.keys():
            assert len(set(sentences)) == len(sentences)
            assert summary.points == sum(WORTH[sentence] for sentence in sentences)
            totals.add(summary.points)
    assert totals == set(range(1, 8))


def test_minimal_pairs_differ_by_one_added_sentence(composer):
    for base, *others in (composer.minimal_pairs() for _ in range(100)):
        for other in others:
            shared = next(
                (n for n, (a, b) in enumerate(zip(base.text, other.text, strict=False)) if a != b), len(base.text)
            )
            assert len(other.text) > len(base.text) and other.text.endswith(base.text[shared:])


def test_made_up_sentences_are_whole_and_more_patients_are_worth_more():
    random, compared = Random(0), 0
    for pair in (graded.pair(random) for _ in range(2000)):
        assert not any(re.search(r"[<>{}|]", re.sub("[ACGT]>[ACGT]", "", each.text)) for each in pair)
        changed = [(a, b) for a, b in zip(*(each.text.split() for each in pair), strict=False) if a != b]
        if pair[0].type == "observation" and pair[0].points > 1 and len(changed) == 1 and "".join(changed[0]).isdigit():
            assert (int(changed[0][0]) < int(changed[0][1])) == (pair[0].points < pair[1].points)
            compared += 1
    assert compared > 30


def test_examples_come_at_the_recipes_shares(rows):
    training, _ = corpus.examples(rows, Preparer())
    items, pairs = draw_examples(training, 200, Recipe(composed=0.2, pairs=0.3, made_up=0.1), Preparer())
    assert (len(items), len(pairs)) == (140, 60)
    with pytest.raises(UserError, match="add up to at most"):
        Recipe(composed=0.5, pairs=0.5)


def test_a_pair_in_the_wrong_order_is_penalised_however_low_both_score():
    fewer, more = points.probabilities(0), points.probabilities(1)
    swapped = torch.tensor([more, fewer]).log()
    apart, together = [[("a", fewer)], [("b", more)]], [[("a", fewer), ("b", more)]]
    assert finetune._loss(swapped, together) > finetune._loss(swapped, apart) + 0.2
    assert finetune._loss(swapped.flip(0), together) == pytest.approx(finetune._loss(swapped.flip(0), apart))


def test_a_batch_in_parts_has_the_loss_of_the_whole():
    random = Random(0)
    batch = [[("x" * random.randint(5, 50), points.probabilities(n + k)) for k in range(1 + n % 3)] for n in range(12)]
    logits, parts = torch.randn(sum(map(len, batch)), 3), list(finetune._parts(batch, 100))
    assert len(parts) > 2 and [group for part in parts for group in part] == batch
    shares = logits.split([sum(map(len, part)) for part in parts])
    assert sum(map(finetune._loss, shares, parts)) == pytest.approx(finetune._loss(logits, batch))
