"""The main commands, as a user runs them."""

import csv
import io
import json
import shutil
from contextlib import closing
from dataclasses import replace
from time import monotonic

import pytest

import vuswatch
from tests.support.releases import sub, table, text, vcv
from tests.support.scoring import load
from vuswatch_core.files import from_bytes
from vuswatch_core.model.checkpoint import STARTER_FOLDER
from vuswatch_core.model.clear_cut import CLEAR_CUT
from vuswatch_core.progress import SILENT
from vuswatch_core.settings import Settings
from vuswatch_producer.ingest import ingest
from vuswatch_study.synthetic.demo import GROWING, TWO_HIGH_LABS
from vuswatch_workers.context import Context
from vuswatch_workers.drain import drain

STRONG, WEAK = CLEAR_CUT["P/LP"][1], CLEAR_CUT["VUS"][0]


def rows(done):
    return json.loads(done.stdout)


def test_the_demo_ends_with_an_alert_and_keeps_to_its_own_home(cli, home, db, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    printed = cli("demo").stdout
    assert f"/variants/{GROWING}" in printed
    assert [row["differs"] for row in vuswatch.reconcile("demo-lab", home=home / "demo")] == [True, *[False] * 3, None]
    assert printed.count("pathogenic_in_clinvar") == 1
    assert "serve" in printed.splitlines()[-1]
    assert (home / "demo/scores.svg").read_text().startswith("<")
    assert vuswatch.rank(home=home / "demo", limit=1)[0]["variation_id"] == TWO_HIGH_LABS
    assert db.execute("select * from release").fetchall() == []


def test_reading_commands(cli, store, tmp_path):
    subs = [sub(1, 1, summary=text(0.9), submitter="=cmd()\x1b[2J"), sub(2, 2, summary=text(0.2), genes=("GENE2",))]
    load(store, vcv(tmp_path / "release", "2025-01-06", subs))
    table_rows = rows(cli("rank", "--format", "json"))
    assert [(r["rank"], r["gene"], r["score"], r["labs_high"]) for r in table_rows] == [
        (1, "GENE1", 0.9, 1),
        (2, "GENE2", 0.2, 0),
    ]
    assert json.loads(json.dumps(vuswatch.rank(), default=str)) == table_rows
    (row,) = csv.DictReader(io.StringIO(cli("submissions", "--gene", "gene1", "--format", "csv").stdout))
    assert row["submitter"].startswith("'=cmd()")
    (sheet, about) = from_bytes("table", cli("rank", "--format", "xlsx", text=False).stdout).sheets
    assert sheet[1][:3] == ["1", "1", "GENE1"]
    assert "not ACMG evidence" in about[0][0]
    shown = cli("show", "SCV000000001.1").stdout
    assert "Ranked: the summary of SCV000000001 scores 0.90; its outlook is" in shown
    assert "\x1b" not in shown
    assert [r["change"] for r in rows(cli("changes", "--format", "json"))] == ["added", "added"]
    assert {"release_date": "2025-01-06", "submissions": 2, "high": 1}.items() <= rows(cli("status", "--json")).items()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "missing.xml", "--no-score"], "no such file"),
        (["ingest", ".", "--no-score"], "directory"),
        (["ingest", "x", "--release-date", "1/2/25"], "--release-date"),
        (["show", "99999999999999"], "not a VariationID"),
        (["rank", "--panel", "nobody"], "nobody"),
        (["rank", "--panel", ""], "no panel named ''"),
        (["alerts", "--panel", ""], "no panel named ''"),
        (["worker"], "VUSWATCH_BROKER_URL"),
    ],
)
def test_a_mistake_gets_one_line(cli, store, arguments, cause):
    (line,) = cli(*arguments, status=2).stderr.splitlines()
    assert cause in line


def test_the_store_remembers_its_model_and_never_mixes_two(cli, store, db, tmp_path):
    release = table(tmp_path / "release", [sub(1, 1, summary=STRONG), sub(2, 2, summary=WEAK)])
    dated = ("ingest", release, "--release-date", "2025-01-06")
    assert "--model starter" in cli(*dated, "--model", tmp_path / "nothing", status=2).stderr
    assert db.execute("select * from release").fetchall() == []
    assert rows(cli(*dated, "--model", "starter", "--no-score", "--json"))["added"] == 2
    assert [row["score"] for row in vuswatch.rank()] == [None, None]
    cli(*dated)
    high, low = before = vuswatch.rank()
    assert high["score"] > 0.8 > 0.2 > low["score"]
    assert [row["p_pathogenic"] for row in vuswatch.score([STRONG, float("nan")], "starter")] == [
        pytest.approx(high["score"], abs=0.02),
        None,
    ]
    assert "model use" in cli(*dated, "--filter", "raw", status=2).stderr

    moved = shutil.copytree(STARTER_FOLDER, tmp_path / "the same model")
    cli(*dated, "--model", moved)
    assert rows(cli("model", "--json"))["model"]["name"] == str(moved)

    # As after an upgrade that changes the sentence filter, with a release arriving at the same time.
    db.execute("update model set filter_fingerprint = 'an earlier one'")
    table(release, [sub(1, 1, summary=STRONG), sub(2, 2, summary=WEAK), sub(3, 3, summary=WEAK)])
    assert "scored anew" in cli(*dated).stderr
    assert [row["score"] for row in vuswatch.rank()][:2] == pytest.approx([row["score"] for row in before], abs=0.02)
    assert len(vuswatch.rank()) == 3

    assert "starter, filter raw" in cli("model", "use", "starter", "--filter", "raw").stdout
    assert db.execute("select distinct model_id from ranking").fetchall() == [{"model_id": 3}]

    # Other weights are refused in a folder, but an upgrade may bring them for starter.
    db.execute("update model set name = %s, checkpoint_fingerprint = 'earlier weights'", [str(moved)])
    assert "are not those" in cli(*dated, status=2).stderr
    assert "never mixes" in cli(*dated, "--model", "starter", status=2).stderr
    db.execute("update model set name = 'starter'")
    assert "scored anew" in cli(*dated).stderr
    assert db.execute("select distinct model_id from ranking").fetchall() == [{"model_id": 4}]


def test_with_a_broker_ingest_says_that_no_worker_runs(store, tmp_path):
    ingest(store, vcv(tmp_path / "release", "2025-01-06", [sub(1, 1, summary=STRONG)]))
    notes = []
    with closing(Context(store, Settings(broker_url="redis://127.0.0.1:1"))) as context:
        drain(context, replace(SILENT, note=notes.append), until=monotonic() + 0.5)
    (note,) = notes
    assert "No worker is running" in note


def test_the_api_reads_a_release(tmp_path):
    (row,) = vuswatch.read_release(str(vcv(tmp_path / "release", "2025-01-06", [sub(1, 7, summary=WEAK)])))
    assert (row["scv"], row["variation_id"], row["gene"], row["label"], row["summary"]) == (
        "SCV000000001",
        7,
        "GENE1",
        "VUS",
        WEAK,
    )
