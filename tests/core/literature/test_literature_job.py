import json

import pytest

from tests.support.europepmc import article, hit, page
from tests.support.releases import sub, text, vcv
from tests.support.scoring import drain, load
from vuswatch_core.literature import shelf
from vuswatch_workers import literature

pytestmark = pytest.mark.usefixtures("epmc")

ASSAY = "In a cell-based assay, the K5R mutant showed severely reduced enzyme activity compared with wild type."
SUBS = [
    sub(1, 5, summary=text(0.9), pmids=("90000001",)),
    sub(2, 5, "Likely pathogenic", text(0.9, extra="See Doe 2020, 90000003."), lab=2),
    sub(3, 6, summary=text(0.5)),
    sub(4, 7, summary=text(0.95), genes=("OTHER",)),
]


@pytest.fixture
def panel(store, db, tmp_path, epmc):
    epmc.searches["K5R"] = {"*": page(hit(1), hit(2, "An uncited paper."), hit(3))}
    epmc.texts = dict.fromkeys(("PMC1", "PMC2", "PMC3"), article(ASSAY))
    load(store, vcv(tmp_path / "first.xml", "2025-01-01", SUBS))
    panel_id = db.execute("insert into panel (name) values ('heart') returning id").fetchone()["id"]
    db.execute(
        "insert into panel_entry (panel_id, kind, key, text, since) values (%s, 'gene', 'GENE1', 'GENE1', 1)",
        [panel_id],
    )
    db.execute("insert into watched_gene values (%s, 'GENE1')", [panel_id])
    return panel_id


def opt_in(db):
    db.execute("update panel set literature = true")


def test_nothing_leaves_until_a_panel_opts_in(panel, store, db, epmc, monkeypatch):
    monkeypatch.setenv("VUSWATCH_LITERATURE_TOP", "1")
    drain(store)
    assert not epmc.requests
    opt_in(db)
    drain(store)
    assert [row["variation_id"] for row in db.execute("table literature_search")] == [5]
    assert not any("OTHER" in request.get("query", "") for request in epmc.requests)


def test_an_uncited_paper_is_marked_and_reported_once(panel, store, db, tmp_path, cli):
    opt_in(db)
    drain(store)
    papers = json.loads(cli("show", 5, "--json").stdout)["literature"]["papers"]
    assert [(p["pmcid"], p["code"], p["cited_by"]) for p in papers] == [
        ("PMC2", "PS3", []),
        ("PMC1", "PS3", ["SCV000000001"]),
        ("PMC3", "PS3", ["SCV000000002"]),
    ]
    (new,) = shelf.unreported(db, panel)
    assert "An uncited paper (PMID 90000002)" in new["line"]
    shelf.mark_reported(db, panel, [new])
    db.execute("update literature_search set due_at = now()")
    load(store, vcv(tmp_path / "second.xml", "2025-01-08", SUBS))
    assert not literature.due(db)
    assert shelf.unreported(db, panel) == []


def test_a_paper_is_cited_as_soon_as_a_release_cites_it(panel, store, db, tmp_path, cli):
    assert "PMC2  NOT CITED" in cli("literature", "search", "SCV000000001").stdout
    load(store, vcv(tmp_path / "second.xml", "2025-01-08", [*SUBS, sub(9, 5, lab=3, pmids=("90000002",))]))
    opt_in(db)
    assert all(paper["cited"] for paper in shelf.literature(db, 5)["papers"])
    assert shelf.unreported(db, panel) == []


@pytest.mark.parametrize("stalled", [False, True])
def test_an_outage_holds_nothing_up_and_loses_nothing(panel, store, db, epmc, tmp_path, monkeypatch, stalled):
    monkeypatch.setenv("VUSWATCH_LITERATURE_TIMEOUT_SECONDS", "0.2")
    opt_in(db)
    epmc.stalled, epmc.faults = stalled, [(503, b"", {})] * 99
    for week, day in enumerate(("2025-01-08", "2025-01-15")):
        load(store, vcv(tmp_path / "next.xml", day, [*SUBS, sub(9, 8 + week, summary=text(0.85))]))
        assert not db.execute("table job").fetchall()
        assert db.execute("select from digest where release_date = %s", [day]).rowcount == 1
    assert len(epmc.requests) == 1
    assert shelf.literature(db, 5) is None

    epmc.stalled, epmc.faults = False, []
    monkeypatch.delenv("VUSWATCH_LITERATURE_TIMEOUT_SECONDS")
    db.execute("update queue_round set paused_until = now()")
    drain(store)
    assert len(shelf.literature(db, 5)["papers"]) == 3


def test_a_command_gives_one_jobs_time_and_update_does_the_rest(panel, store, db, monkeypatch, cli):
    monkeypatch.setattr(literature, "JOB_SECONDS", -1)
    opt_in(db)
    drain(store)
    assert len(literature.due(db)) == 2
    assert "Variants searched: 2" in cli("literature", "update").stderr
    assert not literature.due(db)


def test_a_paper_that_a_summary_names_by_author_and_year_is_cited(panel, store, db, epmc):
    authors = {"authorString": "Doe JA, Roe B."}
    epmc.searches["K5R"] = {"*": page(hit(4) | authors | {"pubYear": "2020"}, hit(2) | authors)}
    epmc.texts["PMC4"] = article(ASSAY)
    opt_in(db)
    drain(store)
    papers = shelf.literature(db, 5)["papers"]
    assert [(paper["pmcid"], paper["cited_by"]) for paper in papers] == [("PMC2", []), ("PMC4", ["SCV000000002"])]
