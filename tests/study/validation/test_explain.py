import json

import numpy as np
import pytest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.model.checkpoint import resolve
from vuswatch_core.model.clear_cut import CLEAR_CUT
from vuswatch_core.model.scorer import open_scorer
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv
from vuswatch_study.validation.explanation import explain
from vuswatch_study.validation.pages import explanation_page


def test_the_deciding_sentence_and_every_word_are_shown():
    stop = "It creates a premature stop codon, and loss of function is a known mechanism of disease in this gene."
    text = f"It is absent from gnomAD (<1 & rare). {stop} In summary, we classify it as <b>pathogenic</b>."
    checkpoint = resolve("starter")
    result = explain(text, Preparer(), checkpoint, open_scorer(checkpoint), factors=3)

    rare, deciding, verdict = (sentence["effect_pathogenic"] for sentence in result["sentences"])
    assert deciding > max(rare, 0.2)
    assert verdict is None
    assert "".join(token["before"] + token["text"] for token in result["tokens"]) == result["evidence"]
    assert sum(token["weight"] for token in result["tokens"]) == pytest.approx(1)
    strengths = np.array([token["factors"] for token in result["tokens"]])
    assert strengths.min() >= 0
    assert strengths.max(axis=0).tolist() == [1, 1, 1]
    assert "<b>" not in explanation_page({"scv": None, **result})


def test_a_stored_submission_is_explained_with_the_stores_model(cli, tmp_path):
    write_vcv(release := tmp_path / "release.xml", Plan(12), 0)
    home = ["--home", tmp_path / "home"]
    cli(*home, "ingest", release, "--model", "starter")
    stored = next(row for row in json.loads(cli(*home, "submissions", "--format=json").stdout) if row["p_pathogenic"])
    result = json.loads(cli(*home, "explain", f"{stored['scv'].lower()}.1", "--factors=0", "--json").stdout)
    assert (result["scv"], result["model"]) == (stored["scv"], "starter")
    assert result["p_pathogenic"] == pytest.approx(stored["p_pathogenic"], abs=0.01)
    assert stored["scv"] in cli(*home, "explain", stored["variation_id"], status=2).stderr


def test_it_takes_a_submission_or_a_text(cli):
    assert "either" in cli("explain", "SCV1", "--text", CLEAR_CUT[Label.BENIGN][0], status=2).stderr
