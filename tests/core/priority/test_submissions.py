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
