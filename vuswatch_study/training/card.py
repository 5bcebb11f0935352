"""The model card of a trained folder."""

import json
from collections.abc import Mapping
from typing import Any

_COLUMNS = {
    "accuracy": "Accuracy",
    "f1": "Macro-F1",
    "auroc": "AUROC",
    "vus_high": "VUS at 0.8 or more",
    "pathogenic_high": "P/LP at 0.8 or more",
}
_CARD = """\
---
library_name: {library}
pipeline_tag: text-classification
---

# ClinVar summary classifier

`{recipe[base]}`, {made_by} to read the evidence in a ClinVar submission summary and give the
probabilities of P/LP, VUS and B/LB, in that order. It expects text from the `{recipe[filter]}` filter.

## Data

Of {summaries:,} labelled summaries, {unscored:,} were too short or gave no evidence. The rest were split by gene:

| Side | P/LP | VUS | B/LB |
|---|---|---|---|
{sides}

Held out: {held_out}. After exact and near-duplicates were removed, {distinct:,} summaries were left to train on.
`training.json` lists their genes. The labels are the submitters' own classes. Credit for ClinVar text belongs to
ClinVar (PMID 29165669) and its submitters.

## Training

{settings}

A temperature and a bias for each class were fitted on {calibration[n]:,} summaries of the calibration genes, and
are folded into the head.

## Figures

On summaries by {tested_on}, in the test and held-out genes. Laboratories reuse templates across genes, so *new wording*
keeps only the summaries with no near-duplicate in training. TF-IDF is logistic regression on the same split.

{figures}

## Limits

- A score says how much a summary reads like those that laboratories call pathogenic. It orders a review queue, and is
  neither ACMG evidence nor a diagnosis.
- It knows only what the summary says, in English, up to 512 tokens. It does not check a claim or read a citation.
- It learns the habits of the laboratories in its data. Check it with `vuswatch evaluate` on text from others.
"""


def figures_table(record: Mapping[str, Any]) -> str:
    lines = [f"| Summaries | Model | n | {' | '.join(_COLUMNS.values())} |", "|---" * (3 + len(_COLUMNS)) + "|"]
    for subset, models in record["test"].items():
        for name, found in models.items():
            cells = ("-" if found.get(key) is None else f"{found[key]:.3f}" for key in _COLUMNS)
            lines.append(f"| {subset} | {name} | {found['n']:,} | {' | '.join(cells)} |")
    return "\n".join(lines)


def model_card(record: Mapping[str, Any]) -> str:
    recipe = record["recipe"]
    sides = (
        f"| {name} | {' | '.join(format(counts.get(label, 0), ',') for label in ('P/LP', 'VUS', 'B/LB'))} |"
        for name, counts in record["sides"].items()
    )
    shown = {key: value for key, value in recipe.items() if key not in ("base", "filter", "held_out", "epochs")}
    return _CARD.format_map(
        {
            **record,
            "made_by": "given a head by `vuswatch fit-head`"
            if recipe.get("head_only")
            else "fine-tuned by `vuswatch train`",
            "library": "peft" if recipe["adapter_only"] else "transformers",
            "unscored": sum(record["unscored"].values()),
            "sides": "\n".join(sides),
            "held_out": ", ".join(recipe["held_out"]) or "no gene",
            "settings": ", ".join(f"`{key}` {json.dumps(value, default=str)}" for key, value in shown.items() if value)
            + ".",
            "figures": figures_table(record),
        }
    )
