import json
from dataclasses import replace

import pytest

from tests.support.releases import sub, text, vcv
from tests.support.scoring import drain, load
from vuswatch import panel_files
from vuswatch_core.alerts import channels
from vuswatch_core.errors import UserError
from vuswatch_core.panels.editing import Edit, remove
from vuswatch_core.panels.entries import entry
from vuswatch_core.panels.panel import describe, every, get
from vuswatch_core.review.panel_edits import save
from vuswatch_producer.ingest import ingest

SUBS = [
    sub(1, 1, summary=text(0.9), genes=("BRCA1",)),
    sub(2, 2, summary=text(0.5), genes=("C9orf72", "NEIGHBOUR-AS1")),
    sub(3, 3, genes=("SEPTIN9",)),
    sub(4, 4, genes=("AARS1",)),
]


def add(db, *listed, name="p", **settings):
    return save(db, name, Edit([entry(text) for text in listed], **settings), create=True)


def watched(db):
    return [row["variation_id"] for row in db.execute("select variation_id from watched_variant order by 1")]


def test_what_matched_and_what_did_not(store, db, tmp_path):
    ingest(store, vcv(tmp_path / "1.xml", "2025-01-01", SUBS))
    shown = describe(db, add(db, "brca1", "C9ORF72", "neighbour-as1", "BRAC1", "AARS", "SEPT9", "9-Sep", "77"))
    assert shown["genes"] == ["AARS1", "BRCA1", "C9orf72", "NEIGHBOUR-AS1", "SEPTIN9"]
    suggested = {problem["entry"]: problem["suggestions"] for problem in shown["problems"]}
    assert suggested == {"BRAC1": ["BRCA1"], "9-Sep": ["SEPTIN9"], "77": []}
    assert shown["translated"][0] == {"entry": "AARS", "note": "AARS is a former symbol of AARS1"}
    assert (shown["rows"], list(shown["outcomes"].values())) == (8, [5, 2, 0, 1])
    assert "turned this symbol into a date" in shown["problems"][2]["cause"]


def test_a_panel_made_before_any_release_matches_as_releases_come(store, db, tmp_path):
    names = ["1", "NM_000001.9:c.6A>G", "SEPTIN9 p.K3R", "GRCh38:1-1004-A-G", "GRCh37:1-1005-A-G", "VCV000000006"]
    panel = add(db, "c9orf72", "LATER1", *names)
    assert (describe(db, panel)["genes"], describe(db, panel)["unmatched"]) == (["C9orf72", "LATER1"], [])
    ingest(store, vcv(tmp_path / "1.xml", "2025-01-01", SUBS))
    assert watched(db) == [1, 2, 3, 4]
    assert describe(db, panel)["unmatched"] == ["LATER1", "GRCh37:1-1005-A-G", "VCV000000006"]
    merged = [replace(SUBS[0], variant=10, merged_variants=(1,)), SUBS[1], SUBS[2], replace(SUBS[3], variant=40)]
    ingest(store, vcv(tmp_path / "2.xml", "2025-01-08", [*merged, sub(6, 6, genes=("LATER1",))]))
    assert watched(db) == [2, 3, 6, 10, 40]
    assert describe(db, panel)["unmatched"] == ["GRCh37:1-1005-A-G"]
    remove(db, "P")
    assert (watched(db), db.execute("select * from watched_gene").fetchall()) == ([], [])


def test_a_gene_that_its_candidates_leave_is_lost_with_that_very_release(store, db, tmp_path):
    ingest(store, vcv(tmp_path / "1.xml", "2025-01-01", SUBS))
    panel = add(db, "AARS1", "BRCA1")
    ingest(store, vcv(tmp_path / "2.xml", "2025-01-08", [*SUBS[:3], replace(SUBS[3], genes=("OTHER1",))]))
    assert (describe(db, panel)["genes"], describe(db, panel)["unmatched"]) == (["BRCA1"], ["AARS1"])


def test_what_a_panel_watches_comes_into_scope(store, db, tmp_path):
    load(store, vcv(tmp_path / "1.xml", "2025-01-01", SUBS), genes=frozenset({"AARS1"}))
    add(db, "BRCA1")
    drain(store)
    assert {row["variation_id"] for row in db.execute("select * from priority where score is not null")} == {1}


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("P", Edit(), "already a panel named 'p'"),
        ("a~b", Edit(), "a panel's name is"),
        ("q", Edit(threshold=80), "from 0.01 to 1"),
        ("q", Edit(threshold=float("nan")), "from 0.01 to 1"),
        ("q", Edit(drop=[entry("TTN")]), "not on the panel's list"),
    ],
)
def test_a_bad_edit_changes_nothing(db, name, edit, message):
    panel = add(db, "BRCA1")
    with pytest.raises(UserError, match=message):
        save(db, name, edit, create=True)
    assert every(db) == [panel]


def test_panels_in_a_toml_file(db, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK", "http://127.0.0.1:1/s3cret")
    (tmp_path / "genes.csv").write_text("Gene\nTTN\nMYH7\n")
    (path := tmp_path / "panels.toml").write_text(
        '[panels.heart]\ngenes = "genes.csv"\nvariants = [12, "TTN:c.1A>G"]\nthreshold = 0.7\norganisation = 500031\n'
        'channels = [{url = "env:HOOK", secret = "hush"}]\n[panels."Breast cancer"]\ngenes = ["BRCA1"]\n'
    )
    panel_files.apply(db, path)
    heart = get(db, "heart")
    before = describe(db, heart), channels.listed(db, heart)
    assert (heart.threshold, heart.org_id, before[0]["genes"], len(before[1])) == (0.7, 500031, ["MYH7", "TTN"], 1)
    panel_files.apply(db, path)
    path.write_text(exported := panel_files.export(db, every(db)))
    panel_files.apply(db, path)
    assert (describe(db, get(db, "heart")), channels.listed(db, heart)) == before
    assert "s3cret" not in exported

    for broken, message in (
        ('[panels.new]\n[panels.heart]\ngenes = "gone.csv"', "no file"),
        ("[panels.new]\ngens = 1", "gens"),
    ):
        path.write_text(broken)
        with pytest.raises(UserError, match=message):
            panel_files.apply(db, path)
    assert [panel.name for panel in every(db)] == ["Breast cancer", "heart"]


def test_the_commands(store, cli, tmp_path):
    load(store, vcv(tmp_path / "1.xml", "2025-01-01", SUBS))
    added = cli("panel", "add", "p", "--genes", "-", "--variants", "3", input="aars1\nBRAC1\n1-Mar")
    assert added.stdout.splitlines()[:3] == [
        "p: genes 1, variants 1, unmatched 2",
        "Rows 4: 2 matched, 1 not in ClinVar yet, 0 ambiguous, 1 not understood",
        "  BRAC1 (line 2): ClinVar, as loaded, has no gene with this symbol; it stays on watch. Did you mean BRCA1?",
    ]
    cli("panel", "edit", "p", "--add", "C9ORF72", "--drop", "1-Mar,BRAC1", "--variants", "4")
    shown = json.loads(cli("panel", "show", "p", "--json").stdout)
    assert (shown["genes"], shown["unmatched"], shown["variants"][0]["entry"]) == (["AARS1", "C9orf72"], [], "4")
    load(store, vcv(tmp_path / "2.xml", "2025-01-08", [*SUBS, sub(9, 2, "Pathogenic", lab=2, genes=SUBS[1].genes)]))
    (row,) = json.loads(cli("alerts", "--panel", "p", "--format", "json").stdout)
    assert (row["variation_id"], row["release_date"], row["reason"]) == (2, "2025-01-08", "pathogenic_call")
    assert "Example Lab 2 now calls it pathogenic." in cli("digests", row["digest_id"]).stdout
    assert "no panel named 'q'" in cli("alerts", "--panel", "q", status=2).stderr
