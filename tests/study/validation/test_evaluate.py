import json
from random import Random

import pytest

from vuswatch_core.clinvar.vocabulary import Label
from vuswatch_core.model.checkpoint import STARTER_FOLDER, resolve
from vuswatch_core.model.clear_cut import CLEAR_CUT
from vuswatch_core.progress import SILENT
from vuswatch_core.text.prepare import Preparer
from vuswatch_study.training.labelled import Labelled
from vuswatch_study.training.split import read_seen_genes
from vuswatch_study.validation import classification, embeddings, functional, plots

LAB = "<script>alert(1)</script> $Lab$"
ASSAY = "Functional studies in yeast show that it abolishes the protein's activity."
VERDICT = "For these reasons, this variant has been classified as Pathogenic."


@pytest.fixture
def files(tmp_path):
    """36 summaries of new genes, 12 of genes that `starter` knows, and 20 VUS of which every fifth is damaging."""
    clear = [(label, text) for label, texts in CLEAR_CUT.items() for text in texts]
    genes = [f"MADEUP{n // 2}" for n in range(36)] + sorted(read_seen_genes(STARTER_FOLDER).trained)[:12]
    rows = [
        {"text": text, "label": label, "gene": gene, "submitter": LAB}
        for gene, (label, text) in zip(genes, clear * 4, strict=True)
    ]
    scores = ["hgvs_pro,score"]
    for n in range(20):
        damaging, change = n % 5 == 0, f"p.Ala{n + 1}Gly"
        text = CLEAR_CUT[Label.PATHOGENIC if damaging else Label.BENIGN][0] + f" {ASSAY}" * (n == 0)
        rows.append({"text": text, "label": "VUS", "gene": "SCREENED", "protein_change": change, "source": "clingen"})
        scores.append(f"{change},{Random(n).random() - 2 * damaging:.4f}")
    (tmp_path / "labelled.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "screen.csv").write_text("\n".join(scores))
    return tmp_path


def test_a_whole_report_with_a_known_answer(cli, files):
    assay = ["--functional", "screen.csv", "--gene", "screened", "--damaging-is", "low"]
    done = cli("evaluate", "labelled.jsonl", "--model", "starter", *assay, "--json", cwd=files)
    report = json.loads(done.stdout)
    assert report == json.loads((files / "evaluation.json").read_text())
    assert (report["sample"]["tested"], report["sample"]["genes"]) == (36, 18)

    table = {(row["model"], row["trained_on"], row["tested_on"]): row for row in report["classification"]}
    assert len(table) == 3 + 3 + 5  # starter and its base on each filter; TF-IDF on its own filter and on raw text
    ours = table["starter", "evidence-only", "evidence-only"]
    assert [sum(row) for row in ours["confusion"]] == [12, 12, 12]
    assert ours["accuracy"]["value"] > 0.8
    assert all(row["accuracy"]["value"] < 0.6 for key, row in table.items() if "untuned" in key[0])
    assert {row["lab"] for row in report["by_lab"]} == {LAB}

    pooled = [row for row in report["functional"]["results"] if (row["model"], row["assay"]) == ("starter", "pooled")]
    assert [row["variants"] for row in pooled] == [20, 19]
    assert pooled[0]["auc_p_b"]["value"] == 1
    assert pooled[0]["mann_whitney_p"] < 0.001

    common = [row for row in report["behaviour"] if row["check"] == "common"]
    assert common[0]["model"] == "starter" and common[0]["n"] > 5
    assert any("lack the summaries" in note and "points" in note for note in report["notes"])

    page = (files / "evaluation.html").read_text()
    assert "Weighing evidence" in page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert page.count("data:image/svg+xml") == 2
    assert f"{ours['f1']['value']:.3f}" in page


def test_the_report_never_overwrites_an_input(cli, files):
    data = (files / "labelled.jsonl").rename(files / "evaluation.json")
    assert "overwrite" in cli("evaluate", data, "--model", "starter", cwd=files, status=2).stderr


def test_role_shares_by_class_and_year():
    one = CLEAR_CUT[Label.PATHOGENIC][0]  # Three sentences of evidence.
    rows = [Labelled(text, Label.PATHOGENIC, year=y) for text, y in [(f"{one} {VERDICT}", 2015), (one, 2021), ("A", 1)]]
    shares = classification.role_shares(rows, Preparer().prepare(row.text for row in rows))
    assert [(row["group"], row["conclusion"]) for row in shares["by_class"]] == [("P/LP", pytest.approx(1 / 7))]
    assert [(row["group"], row["conclusion"]) for row in shares["by_year"]] == [("before 2019", 0.25), ("2021", 0)]


def test_only_a_study_that_was_done_is_circular():
    texts = [ASSAY, "It meets PS3_Moderate and PM2.", "To our knowledge, functional studies have not been reported."]
    assert [functional.cites_functional_study(summary) for summary in Preparer().prepare(texts)] == [True, True, False]


def test_fine_tuned_embeddings_group_by_class():
    texts = [text for group in CLEAR_CUT.values() for text in group]
    states = embeddings.embed(resolve("starter"), texts, SILENT).reshape(3, 4, -1)
    centres = states.mean(axis=1)
    nearest = ((states[:, :, None] - centres) ** 2).sum(axis=-1).argmin(axis=-1)
    assert (nearest == [[0], [1], [2]]).mean() > 0.8
    points = [{"x": n, "y": n, "lab": lab, "label": "VUS"} for n, lab in enumerate([LAB, None])]
    assert plots.embeddings([{"model": "starter", "points": points}]).startswith("data:image/svg+xml")
