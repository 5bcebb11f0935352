"""Why one summary scored as it did."""

from dataclasses import asdict
from typing import Any

from vuswatch_core.errors import UserError
from vuswatch_core.files.export import NOTICE
from vuswatch_core.model.checkpoint import Checkpoint
from vuswatch_core.model.effects import SentenceEffect, sentence_effects
from vuswatch_core.model.scorer import Scorer
from vuswatch_core.model.summaries import score_summaries
from vuswatch_core.text.prepare import Preparer

MOST_SENTENCES = 200
_UNSCORED = {
    "no_summary": "there is no summary",
    "too_short": "the summary is under 100 characters",
    "no_evidence": "no sentence of the summary gives evidence",
    "failed": "the model gave no number for the summary",
}


def explain(
    text: str | None, preparer: Preparer, checkpoint: Checkpoint, scorer: Scorer, factors: int = 8
) -> dict[str, Any]:
    """What `score` gives, with each sentence's effect. `tokens` and `factors` are empty if no factor is asked for."""
    (summary,) = score_summaries([text], preparer, scorer)
    if summary.status != "scored":
        raise UserError(f"there is no score to explain: {_UNSCORED[summary.status]}")
    kept = [sentence.evidence for sentence in summary.sentences if sentence.kept]
    if len(kept) > MOST_SENTENCES:
        raise UserError(f"the summary has {len(kept):,} sentences to leave out in turn: the limit is {MOST_SENTENCES}")
    effects = iter(sentence_effects(scorer, kept))
    result = summary.as_json()
    for sentence in result["sentences"]:
        effect = next(effects) if sentence["kept"] else SentenceEffect(sentence["text"])
        sentence |= {
            "effect_pathogenic": effect.pathogenic,
            "effect_uncertain": effect.uncertain,
            "effect_benign": effect.benign,
            "label_without": effect.label_without,
        }
    result |= {"tokens": [], "factors": []}
    if factors:
        from vuswatch_study.validation.words import top_words, weigh_words  # it loads torch

        words = weigh_words(checkpoint, summary.evidence, factors)
        result["tokens"] = [asdict(word) for word in words]
        result["factors"] = [{"words": top_words(words, factor)} for factor in range(len(words[0].factors))]
    return {"model": checkpoint.name, "filter": preparer.filter, **result, "notice": NOTICE}
