import csv
import io
import json
from collections import Counter
from random import Random

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from tests.support.europepmc import article, hit, page
from vuswatch_core.errors import UserError
from vuswatch_core.literature import classifier
from vuswatch_core.literature.classifier import Features
from vuswatch_core.literature.europepmc import Hit
from vuswatch_core.literature.words import stems
from vuswatch_study.literature import curation, dataset, evaluation, training
from vuswatch_study.literature.dataset import Parts, PassageExample

ASSAY = ["assay", "activity", "mutant", "cells", "expression", "reduced", "binding", "transfected"]
COHORT = ["patients", "cohort", "family", "frequency", "screened", "carriers", "population", "diagnosed"]


def example(text, positive, paper="1", article_positive=None):
    return PassageExample("v", "q", paper, positive if article_positive is None else article_positive, text, positive)


@pytest.fixture
def labelled(tmp_path):
    random, path = Random(0), tmp_path / "passages.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(dataset.COLUMNS)
        for paper in range(120):
            for positive in (paper % 2, 0):
                words = [*random.sample(ASSAY if positive else COHORT, 5), *(f"w{random.randrange(150)}" for _ in "ab")]
                writer.writerow([f"c.{paper % 9}A>G", "q", f"PMC{paper}", paper % 2, " ".join(words), positive])
    return path


def test_negation_is_kept_and_joined():
    text = "The variants did not significantly affect it, and don't bind (PS3; PMID: 1). It did not. Assays"
    assert stems(text) == ["variant", "not_signific", "affect", "not_bind", "assay"]


def test_the_frequency_cut():
    assert training.frequent_words([[f"w{n}"] * n for n in range(1, 21)]) == {"w19", "w20"}


def test_short_and_duplicate_passages():
    same, disputed = "assay cell mutant", "assay cell cohort"
    train = [example(same, True), example(f"the {same}s", True), example(disputed, True), example("assay cell x", True)]
    validation = [example(same, True), example(disputed, False), example("cohort cell cohort", False)]
    test = [example(same, True), example(same, False), example("assay", True)]
    thinned = training.thin(Parts(train, validation, test), {"assay", "cell", "mutant", "cohort"})
    assert thinned == Parts(train[:1], validation[2:], test[:2])


def test_the_threshold_has_the_best_geometric_mean():
    # At 0.4 the rates are 3/3 and 3/4. At 0.7 they are 2/3 and 4/4.
    assert training.best_threshold([0, 0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.9]) == 0.4


def test_the_split_is_balanced_and_keeps_an_article_whole(labelled):
    parts, gap = dataset.split(dataset.read_examples(labelled))
    assert gap <= 0.01
    assert [len({e.article for e in part}) for part in parts] == [84, 18, 18]
    assert {sum(e.positive for e in part) / len(part) for part in parts} == {0.25}


def test_features_agree_with_scikit_learn(labelled):
    trained = training.train(dataset.split(dataset.read_examples(labelled))[0], [Features.TFIDF])
    idf = trained.models[Features.TFIDF].classifier.evidence.idf
    reference = TfidfVectorizer(analyzer=stems, vocabulary=list(idf)).fit([e.text for e in trained.parts.train])
    text = "mutant mutant cells of patients"
    ours = classifier.vector(stems(text), Features.TFIDF, idf)
    assert [ours.get(word, 0) for word in idf] == pytest.approx(reference.transform([text]).toarray()[0], abs=1e-3)
    idf = {"mutant": 3, "cell": 3, "patient": 3}
    assert classifier.vector(stems(text), Features.COUNT, idf) == {"mutant": 2, "cell": 1, "patient": 1}
    assert classifier.vector(stems(text), Features.BINARY, idf) == {"mutant": 1, "cell": 1, "patient": 1}


def test_an_article_is_positive_if_any_passage_is():
    found, missed = "Functional assays showed reduced activity in cells.", "Population frequency in gnomAD individuals."
    examples = [
        example(found, True, "1"),
        example(missed, False, "1", True),
        example(missed, True, "2"),
        example(found, False, "3"),
        example(missed, False, "4"),
    ]
    sentence, paper = evaluation.table(classifier.load(), examples)
    assert [sentence[name] for name in ("tp", "tn", "fp", "fn", "f1")] == [1, 2, 1, 1, 0.5]
    assert [paper[name] for name in ("tp", "tn", "fp", "fn", "auroc")] == [1, 1, 1, 1, None]


def test_train_then_evaluate(labelled, tmp_path, cli):
    out = tmp_path / "model.json"
    rows = json.loads(cli("literature", "train", labelled, "--out", out, "--format", "json").stdout)
    assert [(row["perspective"], row["model"]) for row in rows] == [
        (perspective, model) for perspective in ("by sentence", "by article") for model in Features
    ]
    assert min(row["f1"] for row in rows) > 0.8
    again = json.loads(cli("literature", "evaluate", labelled, "--model", out, "--format", "json").stdout)
    assert again == [row for row in rows if row["model"] == classifier.load(out).evidence.features]


def test_bad_files_are_named(labelled):
    with pytest.raises(UserError, match="not a classifier"):
        classifier.load(labelled)
    lines = labelled.read_text().splitlines()
    labelled.write_text("\n".join(lines[:5]))
    with pytest.raises(UserError, match="too few"):
        dataset.split(dataset.read_examples(labelled))
    labelled.write_text("\n".join([*lines[:2], lines[2][:-1]]))
    with pytest.raises(UserError, match=r"line 3.*needs 0 or 1"):
        dataset.read_examples(labelled)


@pytest.mark.parametrize(
    ("retrieved", "drawn"),
    [
        ([20, 10, 0], [20, 10, 0]),
        ([20, 20, 0], [15, 15, 0]),
        ([25, 25], [25, 25]),
        ([100, 100, 100, 1], [17, 17, 16, 0]),
    ],
)
def test_the_sampling_rule(retrieved, drawn):
    assert curation.quotas(retrieved) == drawn


def test_clingens_articles_are_always_drawn():
    lists = [[Hit(**hit(n)) for n in range(150)], [Hit(**hit(n)) for n in range(200, 250)]]
    drawn = curation.sample(lists, ["90000007"], Random(0))
    assert drawn[0].pmcid == "PMC7"
    assert Counter(each in lists[0] for each in drawn[1:]) == {True: 38, False: 12}
    assert curation.sample(lists, ["1"], Random(0)) == []


def test_curate_writes_a_file_that_train_reads_once_labelled(epmc, store, cli, real_data, tmp_path):
    cited = {**hit(1), "pmid": "9450897"}
    epmc.searches["M1V"] = {"*": page(cited, hit(2), hit(3))}
    epmc.texts = {
        "PMC1": article("Before it. The M1V protein was inactive. After it."),
        "PMC2": article("We saw c.1A>G."),
        "PMC3": (500, b"", {}),
    }
    sheet = cli(
        "literature", "curate", real_data / "clingen_erepo_2024-04.tsv.gz", "--gene", "pah", "--limit", 1
    ).stdout
    assert [row[1:] for row in csv.reader(io.StringIO(sheet))][1:] == [
        ["M1V", "9450897", "", "Before it. The M1V protein was inactive. After it.", "", "", "yes"],
        ["c.1A>G", "90000002", "", "We saw c.1A>G.", "", "", "no"],
    ]
    (tmp_path / "sheet.csv").write_text(sheet.replace(",,,yes", ",1,PS3,yes").replace(",,,no", ",0,,no"))
    assert [(e.article_positive, e.code) for e in dataset.read_examples(tmp_path / "sheet.csv")] == [
        (True, "PS3"),
        (False, None),
    ]


def test_corpus_writes_a_file_that_train_reads(cli, tmp_path):
    assay = {"role": "evidence", "types": ["functional"], "direction": "benign"}
    sentences = [
        {"sentence": "The EXAMPLE1 mutant kept its activity.", **assay},
        {"sentence": "It changes a serine.", "role": "description"},
        {"sentence": "It is benign.", "role": "conclusion"},
    ]
    files = {
        "sentences.jsonl": "".join(json.dumps({"gene": "EXAMPLE1", **each}) + "\n" for each in sentences),
        "export.tsv": "Variation\tApplied Evidence Codes (Met)\tHGNC Gene Symbol\tPubMed Articles\n"
        "c.1A>G\tPS3\tEXAMPLE1\t1\n",
        "abstracts.csv": "pmid,abstract,functional_experiment\n90000001,We assayed ten mutants.,1\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "passages.csv").write_text(cli("literature", "corpus", *files, cwd=tmp_path).stdout)
    assert {
        " ".join(e.text.split()): (e.positive, e.code) for e in dataset.read_examples(tmp_path / "passages.csv")
    } == {
        "The mutant kept its activity.": (True, "BS3"),
        "It changes a serine.": (False, None),
        "It is benign.": (False, None),
        "We assayed ten mutants.": (True, None),
    }
