"""The examples of one run, with their targets: real, made up, composed and in minimal pairs, at the recipe's shares."""

from collections.abc import Sequence
from random import Random

import numpy as np

from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus, made_up, points
from vuswatch_study.training.baseline import fit_baseline
from vuswatch_study.training.composed import Composer, Weighed
from vuswatch_study.training.corpus import Example
from vuswatch_study.training.finetune import Group, Item
from vuswatch_study.training.labelled import LABELS
from vuswatch_study.training.metrics import classes
from vuswatch_study.training.recipe import Recipe

_MOST_FOR_TEACHER = 100_000
_MOST_TO_COMPOSE_FROM = 50_000


def draw_examples(
    training: Sequence[Example], size: int, recipe: Recipe, preparer: Preparer
) -> tuple[list[Item], list[Group]]:
    """`size` examples in all: the lone texts, and the groups of minimal pairs."""
    random = Random(recipe.tuning.seed)
    composed, pairs, invented = (int(size * share) for share in (recipe.composed, recipe.pairs, recipe.made_up))
    items = _labelled_by_class(training, size - composed - pairs - invented, invented, recipe, random)
    if not composed and not pairs:
        return items, []
    composer = Composer(random.sample(training, min(len(training), _MOST_TO_COMPOSE_FROM)), preparer, random)
    items += [_labelled_by_points(composer.summary()) for _ in range(composed)]
    return items, [list(map(_labelled_by_points, composer.minimal_pairs())) for _ in range(pairs)]


def _labelled_by_points(summary: Weighed) -> Item:
    return summary.text, points.probabilities(summary.points)


def _labelled_by_class(
    training: Sequence[Example], real: int, invented: int, recipe: Recipe, random: Random
) -> list[Item]:
    drawn = corpus.sample(training, real, random)
    invented_labels = random.choices(list(corpus.SHARES), list(corpus.SHARES.values()), k=invented)
    texts = [corpus.with_random_edits(example.sentences, recipe.drop_sentences, random) for example in drawn]
    texts += [" ".join(made_up.evidence(label, random)) for label in invented_labels]
    truth = classes([example.row.label for example in drawn] + invented_labels)
    targets = np.eye(len(LABELS))[truth]
    if recipe.composed or recipe.pairs:
        # A bare class would say that all VUS are equally far from pathogenic, against the examples labelled by points.
        worth = [points.within_class(example.points, example.row.label) for example in drawn]
        worth += [points.TYPICAL[label] for label in invented_labels]
        targets = np.array([points.probabilities(each) for each in worth])
    if recipe.distil:
        some = random.sample(range(len(texts)), min(len(texts), _MOST_FOR_TEACHER))
        # Draws repeat, so their weights are brought down to those of one pass over the distinct summaries.
        teacher = fit_baseline([texts[n] for n in some], truth[some], [min(len(training) / len(some), 1)] * len(some))
        targets = (1 - recipe.distil) * targets + recipe.distil * teacher(texts)
    return list(zip(texts, targets.tolist(), strict=True))
