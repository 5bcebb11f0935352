from tests.support.releases import sub
from tests.support.review import add_panel
from vuswatch_core.priority import submissions


def numbers(rows):
    return [int(row["scv"][3:]) for row in rows]


def test_a_panel_chooses_submissions_and_changes(db, week):
    other = ("GENE2",)
    staying = [sub(1, 1), sub(3, 3, genes=other), sub(4, 4, genes=other), sub(7, 3, genes=other, lab=3)]
    week(*staying, sub(2, 2), sub(5, 3, genes=other, lab=2))
    panel = add_panel(db, listed=["GENE1", "VCV000000003"])
    assert numbers(submissions.current(db, panel=panel)) == [1, 2, 3, 5, 7]
    assert numbers(submissions.current(db, panel=panel, genes=["gene2"])) == [3, 5, 7]
    assert numbers(submissions.current(db, panel=add_panel(db, "absent", ["GENE9"]))) == []

    # Variant 2 is withdrawn, submission 5 leaves a watched variant, and 6 is of no concern to the panel.
    week(*staying, sub(5, 4, genes=other, lab=2), sub(6, 4, genes=other, lab=3))
    assert numbers(submissions.changes(db)) == [2, 5, 6]
    assert [(row["change"], row["variation_id"], row["gene"]) for row in submissions.changes(db, panel=panel)] == [
        ("removed", 2, "GENE1"),
        ("changed", 4, "GENE2"),
    ]
    assert numbers(submissions.changes(db, genes=["gene1"])) == [2]
    assert numbers(submissions.changes(db, panel=panel, limit=1)) == [2]


def test_the_first_releases_changes_stay_as_they_were_whatever_follows(db, week):
    def first(**more):
        day = db.execute("select release_date from release where id = 1").fetchone()["release_date"]
        return list(submissions.changes(db, release_date=day, **more))

    week(*(sub(number, number) for number in range(1, 6)))
    before = first()
    assert [(row["change"], row["variation_id"]) for row in before] == [("added", number) for number in range(1, 6)]

    # 2 moves twice, 3 goes and comes back, 4 goes, and 6 is new.
    week(sub(1, 1), sub(2, 7), sub(5, 5), sub(6, 6))
    week(sub(1, 1), sub(2, 8), sub(3, 3), sub(5, 5), sub(6, 6))
    assert first() == before
    assert first(limit=2, offset=1) == before[1:3]
    assert first(genes=["GENE1"]) == before
