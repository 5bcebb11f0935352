from contextlib import closing

import pytest

from tests.support.releases import EXPERT, sub, text, vcv
from tests.support.scoring import StatedContext, StatedScorer, drain, load, run_jobs
from vuswatch_core.jobs import ledger
from vuswatch_core.priority.variants import describe
from vuswatch_core.store.database import Store
from vuswatch_producer.ingest import Options, ingest
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv
from vuswatch_workers.pool import pool, queue_pooling

RARE = "This variant is absent from large population databases such as gnomAD and ExAC."
FAMILY = f"{RARE} It segregated with disease in nine affected relatives from two families."
ASSAY = f"{RARE} Functional studies have shown that it abolishes the activity of the enzyme."
HALVES = [sub(1, 1, summary=FAMILY, lab=1), sub(2, 1, summary=ASSAY, lab=2)]


class AddsUp(StatedScorer):
    def _one(self, text):
        pathogenic = 0.1 + 0.3 * ("segregated" in text) + 0.5 * ("abolishes" in text)
        return pathogenic, 1 - pathogenic, 0


@pytest.fixture
def release(store, tmp_path):
    days = iter(range(1, 30))

    def ingested(*subs, score=True):
        ingest(store, vcv(tmp_path / "release.xml", f"2025-01-{next(days):02}", subs), Options())
        return drain(store, AddsUp()) if score else None

    return ingested


def pooled_rows(db):
    return db.execute("select * from active_pooled order by variation_id").fetchall()


def test_labs_that_hold_halves_score_higher_together(release, db, cli):
    one_lab = [sub(3, 2, summary=FAMILY), sub(4, 2, summary=ASSAY)]
    decided = [sub(5, 3, "Pathogenic", FAMILY), sub(6, 3, "Pathogenic", ASSAY, lab=2)]
    with_experts = [sub(7, 4, summary=FAMILY), sub(8, 4, summary=ASSAY, lab=2, review=EXPERT)]
    release(*HALVES, *one_lab, *decided, *with_experts)
    (row,) = pooled_rows(db)
    assert (row["variation_id"], row["pooled_score"], row["best_single"]) == (1, 0.9, 0.6)
    assert db.execute("select score from priority where variation_id = 1 and direction = 'pathogenic'").fetchone() == {
        "score": 0.6
    }
    shown = cli("show", 1).stdout
    assert "Example Lab 2 has a functional assay; Example Lab 1 has segregation" in shown
    assert "No lab has: computational" in shown


def test_a_change_takes_the_pooled_score_with_it(release, store, db):
    release(*HALVES)
    release(HALVES[0], sub(2, 1, summary=FAMILY, lab=2), score=False)
    assert pooled_rows(db) == []
    drain(store, AddsUp())
    assert [(row["pooled_score"], row["pooled_reason"]) for row in pooled_rows(db)] == [(0.4, None)]
    release(HALVES[0])
    assert not db.execute("table pooled").fetchall()


def test_a_job_that_a_release_overtakes_stores_nothing(release, store, db):
    release(*HALVES, score=False)
    run_jobs(store, AddsUp())
    queue_pooling(db)
    with closing(StatedContext(store, scorer=AddsUp())) as context:
        commit = pool(context, ledger.claim(db, 0))
    release(HALVES[0], sub(2, 1, summary=FAMILY, lab=2), score=False)
    run_jobs(store, AddsUp())
    queue_pooling(db)
    commit(db)
    assert pooled_rows(db) == []


def test_pooled_scores_do_not_depend_on_history(store, db, new_database, tmp_path):
    plan = Plan(150, weekly_change=0.3)
    for week in range(3):
        load(store, last := write_vcv(tmp_path / "release.xml", plan, week))
    load(fresh := Store(new_database()), last)
    with fresh.connect() as connection:
        assert len(pooled_rows(db)) > 5
        assert pooled_rows(db) == pooled_rows(connection)


def test_effects_are_stored_for_the_top_and_follow_the_text(release, db, monkeypatch):
    monkeypatch.setenv("VUSWATCH_EXPLAIN_TOP", "1")
    lower = sub(3, 2, summary=text(0.1), consequence="synonymous variant")
    release(*HALVES, lower)
    effects = describe(db, 1)["sentence_effects"]
    assert [(ASSAY[e["start"] : e["end"]], round(e["pathogenic"], 3)) for e in effects["SCV000000002"]] == [
        (RARE, 0),
        (ASSAY.removeprefix(f"{RARE} "), 0.5),
    ]
    assert describe(db, 2)["sentence_effects"] == {}
    assert release(*HALVES, lower).seen == []

    monkeypatch.setenv("VUSWATCH_EXPLAIN_SECONDS", "0")
    release(HALVES[0], sub(2, 1, summary=f"{ASSAY} It was seen twice.", lab=2), lower)
    assert list(describe(db, 1)["sentence_effects"]) == ["SCV000000001"]


def test_the_top_of_a_panel_is_explained_too(release, store, db, monkeypatch):
    monkeypatch.setenv("VUSWATCH_EXPLAIN_TOP", "1")
    release(*HALVES, sub(3, 2, summary=text(0.1), genes=("GENE2",), consequence="synonymous variant"))
    db.execute("insert into panel (name) values ('heart'); insert into watched_gene values (1, 'GENE2')")
    drain(store)
    assert list(describe(db, 2)["sentence_effects"]) == ["SCV000000003"]
