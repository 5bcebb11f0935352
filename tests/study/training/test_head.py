import json
import re
import shlex

import pytest

from tests.support.ncbi import WEEKLY, Ncbi
from tests.support.releases import sub, vcv
from vuswatch_core.model.clear_cut import CLEAR_CUT
from vuswatch_core.model.summaries import load_scorer
from vuswatch_core.progress import SILENT
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training import corpus
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.metrics import classes, measure
from vuswatch_study.training.recipe import Recipe, Tuning
from vuswatch_study.training.split import Side, read_seen_genes, side
from vuswatch_study.training.train import train

ENCODER = "google-bert/bert-base-cased"
TERMS = {"P/LP": "Pathogenic", "VUS": "Uncertain significance", "B/LB": "Benign"}


def advice(done):
    """The first whole command in a message."""
    return shlex.split(re.search("`vuswatch (.+?)`", done.stderr)[1])


@pytest.fixture
def ncbi(rows, tmp_path, monkeypatch):
    """So few summaries teach too little to pass the model check, unless the check's own are among them."""
    gene = next(row.gene for row in rows if side(row) is Side.TRAIN)
    clear = [Labelled(text=text, label=label, gene=gene) for label, texts in CLEAR_CUT.items() for text in texts]
    subs = [sub(n, n, TERMS[row.label], row.text, genes=(row.gene,)) for n, row in enumerate(rows[:72:3] + clear, 1)]
    with Ncbi() as server:
        monkeypatch.setenv("VUSWATCH_CLINVAR_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1", prepend=",")
        server.publish(WEEKLY, vcv(tmp_path / "release.xml", "2025-01-06", subs))
        yield server


def test_the_advice_leads_from_a_first_run_to_a_table(cli, ncbi):
    update = ["update", "--model", ENCODER, "--genes", "G1,G2"]
    refused = cli(*update, status=2)
    assert advice(refused) == ["fit-head", ENCODER] and "--no-score" in refused.stderr
    assert "--no-score" in cli(*advice(refused), status=2).stderr

    cli(*update, "--no-score")
    fitted = cli(*advice(refused))
    assert "tf-idf" in fitted.stdout
    cli(*advice(fitted))
    assert json.loads(cli("model", "--json").stdout)["model"]["name"].endswith("models/bert-base-cased-head")
    assert {row["gene"] for row in json.loads(cli("rank", "--format", "json").stdout) if row["score"]} == {"G1", "G2"}


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_serving_a_fitted_head_gives_its_figures(rows, tiny_bases, tmp_path, monkeypatch, family):
    monkeypatch.setenv("VUSWATCH_PRECISION", "fp32")
    record = train(rows, Recipe(tuning=Tuning(base=str(tiny_bases[family])), head_only=True), tmp_path, SILENT)
    tests, _ = corpus.examples([row for row in rows if row not in read_seen_genes(tmp_path)], Preparer())
    served = load_scorer(str(tmp_path), check=False).score([example.evidence for example in tests]).probabilities
    figures = measure(classes(example.row.label for example in tests), served)
    assert figures == pytest.approx(record["test"]["all"]["model"], abs=0.02)
    assert figures["auroc"] > 0.6
