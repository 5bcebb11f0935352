import random

from tests.support.releases import EXPERT, sub, text
from tests.support.review import add_panel, ids, rows
from vuswatch_core.priority import listing
from vuswatch_core.priority.filters import Filters, Sort, View


def test_each_filter_and_order(db, week):
    first = [
        sub(1, 1, summary=text(0.95), consequence="nonsense"),
        sub(2, 2, summary=text(0.85), genes=("GENE2", "GENE1")),
        sub(3, 2, summary=text(0.82), genes=("GENE2", "GENE1"), lab=2),
        sub(4, 3, summary=text(0.1, 0.85), genes=("AAA1",)),
        sub(5, 4, review=EXPERT, day="2019-01-01"),
        sub(6, 5, summary=text(0.5)),
    ]
    week(*first)
    week(*first, sub(7, 5, "Likely pathogenic", lab=2))
    db.execute("update pooled set pooled_score = 0.99, pooled_reason = 'A has this, B has that'")
    for filters, expected in [
        ({}, [2, 1, 5, 4, 3]),
        ({"gene": ["gene2, aaa1"]}, [2, 3]),
        ({"consequence": "Nonsense"}, [1]),
        ({"status": "Conflicting"}, [5]),
        ({"stars": 2}, [2, 4]),
        ({"score": 0.85}, [2, 1]),
        ({"labs": 1}, [2, 1]),
        ({"labs": 2}, [2]),
        ({"pooled": 0.9}, [2]),
        ({"reason": "pathogenic_call"}, [5]),
        ({"reason": "expert_call_old"}, [4]),
        ({"lof": "only"}, [1]),
        ({"lof": "hide"}, [2, 5, 4, 3]),
        ({"flagged_since": week.day}, [5]),
        ({"changed_since": week.day}, [5]),
        ({"direction": "benign", "labs": 1}, [3]),
        ({"sort": "score"}, [1, 2, 5, 3, 4]),
        ({"sort": "pooled"}, [2, 1, 5, 3, 4]),
        ({"sort": "gene"}, [3, 1, 5, 4, 2]),
        ({"sort": "stars"}, [4, 2, 1, 5, 3]),
        ({"sort": "newest"}, [5, 1, 2, 3, 4]),
        ({"sort": "oldest"}, [1, 2, 5, 3, 4]),
        ({"sort": "changed"}, [5, 1, 2, 3, 4]),
    ]:
        assert ids(db, None, **filters) == expected, filters
    assert ids(db, strict := add_panel(db, "strict", ["GENE1", "3"], threshold=0.9)) == [1, 5, 4, 3, 2]
    assert rows(db, None)[0]["reasons"] == []
    assert rows(db, strict)[4]["reasons"] == ["pooled: A has this, B has that"]
    assert ids(db, add_panel(db, "absent", ["GENE9"])) == []
    counts, sampled = listing.histogram(db, Filters(), View(), 20)
    assert ({place: count for place, count in enumerate(counts) if count}, sampled) == (
        {2: 1, 10: 1, 17: 1, 19: 1},
        False,
    )


def test_the_queries_for_a_large_table_give_the_rows_of_those_for_a_small_one(db, week, monkeypatch):
    chance = random.Random(4)
    subs = []
    for variant in range(1, 80):
        genes = tuple(chance.sample([f"GENE{n}" for n in range(8)], chance.choice([1, 1, 2, 5, 6])))
        for lab in range(1, chance.randint(2, 4)):
            call = chance.choices(["Uncertain significance", "Pathogenic", "Benign"], [8, 1, 1])[0]
            score, day = chance.choice([0.1, 0.6, 0.8, 0.9, 0.95]), f"202{chance.randint(0, 4)}-01-01"
            subs.append(sub(len(subs) + 1, variant, call, text(score) if variant % 3 else None, lab, day, genes=genes))
    week(*subs[:-30])
    week(*subs)
    panel = add_panel(db, listed=["GENE1", "GENE2", "GENE3", "5", "6"])
    cases = [
        (Filters(sort=sort, direction=chance.choice(["pathogenic", "benign"]) if sort != "priority" else None), view)
        for sort in Sort
        for view in (View(), View(panel_id=panel.id), View(panel_id=panel.id, threshold=0.6), View(threshold=0.95))
    ]
    db.execute("update pooled set pooled_score = variation_id % 7 / 7.0, pooled_benign = variation_id % 5 / 5.0")
    cases.append((Filters(pooled=0.5), View()))
    expected = [list(listing.listed(db, *case)) for case in cases]
    monkeypatch.setattr(listing, "FEW_ROWS", 0)
    for case, whole in zip(cases, expected, strict=True):
        assert len(whole) > 5
        pages = [listing.page(db, *case, 40, offset) for offset in (0, 40)]
        assert [row for page in pages for row in page.rows] == whole
        assert not pages[-1].more and pages[0].total in (len(whole), None)
    monkeypatch.setattr(listing, "_BATCH", 7)
    for most_by_index in (0, 100):
        monkeypatch.setattr(listing, "_MOST_BY_INDEX", most_by_index)
        for case, whole in zip(cases, expected, strict=True):
            assert list(listing.listed(db, *case, 17)) == whole[:17]
