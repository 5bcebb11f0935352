import csv
import io
import json
from dataclasses import replace
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

import vuswatch
from tests.support.lab_list import HEADER, reconciled, upload
from tests.support.releases import EXPERT, FLAGGED, sub, text
from vuswatch_core.errors import UserError
from vuswatch_core.panels.entries import Holds
from vuswatch_core.review import decisions, reconcile
from vuswatch_core.review.differences import compare
from vuswatch_core.review.terms import MarkVerb, Verb

PATHOGENIC = sub(1, 1, "Pathogenic")
OTHERS = [sub(100 + n, 100 + n, "Benign") for n in range(3)]


def mark(db, panel, *cases, verb=MarkVerb.MARK, **more):
    rows = [row["row_id"] for row in reconciled(db) if row["Case"] in cases]
    return reconcile.mark(db, panel, "ada", reconcile.Marking(verb=verb, rows=rows, **more))


def states(db, by="Case"):
    return {row[by]: row["state"] for row in reconciled(db)}


@pytest.mark.parametrize(
    ("own", "status", "pathogenic_call", "expected"),
    [
        ("VUS", "P/LP", True, ("pathogenic_in_clinvar", True, "pathogenic")),
        ("B/LB", "P/LP", True, ("pathogenic_in_clinvar", True, "pathogenic")),
        ("P/LP", "VUS", True, ("not_pathogenic_in_clinvar", True, "benign")),
        ("P/LP", "B/LB", False, ("not_pathogenic_in_clinvar", True, "benign")),
        ("P/LP", "conflicting", False, ("not_pathogenic_in_clinvar", True, "benign")),
        ("P/LP", "other", False, ("not_pathogenic_in_clinvar", True, "benign")),
        ("P/LP", "conflicting", True, ("pathogenicity_disputed", True, "benign")),
        ("VUS", "conflicting", True, ("pathogenicity_disputed", True, "pathogenic")),
        ("VUS", "conflicting", False, ("other_difference", True, "benign")),
        ("VUS", "B/LB", False, ("other_difference", True, "benign")),
        ("B/LB", "VUS", False, ("other_difference", True, "pathogenic")),
        ("VUS", "other", False, ("other_difference", True, None)),
        ("VUS", "VUS", True, ("agrees", False, None)),
        ("P/LP", "withdrawn", False, ("not_compared", None, None)),
        (None, "P/LP", True, ("not_compared", None, None)),
    ],
)
def test_which_way_they_differ(own, status, pathogenic_call, expected):
    assert compare(own, status, has_pathogenic_call=pathogenic_call) == expected


def test_every_row_is_there_on_the_first_day_the_most_urgent_first(db, week):
    week(
        PATHOGENIC,
        sub(2, 2, "Likely benign"),
        sub(3, 3, summary=text(0.2)),
        sub(4, 4, summary=text(0.9)),
        *(sub(5, 5), sub(6, 5, "Likely pathogenic", lab=2)),
        *(sub(7, 6, "Likely pathogenic", review=EXPERT), sub(8, 6, "Benign", lab=2, review=FLAGGED)),
    )
    panel = upload(
        db,
        "absent,999,VUS,",
        "low,3,3,",
        "high,4,Class 3,",
        "unread,1,pending,",
        "nameless,,VUS,",
        "same,1,LP,",
        "benign,2,VUS,",
        "disputed,5,VUS,",
        "down,2,likely path,",
        "up,1,VUS,",
        "expert,6,VUS,",
        holds=Holds.EITHER,
    )
    decisions.decide(db, panel.id, "ada", decisions.Decision(Verb.TAKE, [4]))
    rows = {row["Case"]: row for row in reconciled(db)}
    assert " ".join(rows) == "expert up down disputed benign unread nameless high low same absent"
    fields = ("variation_id", "own_class", "status", "stars", "differs", "direction", "cases", "Classification")
    assert [rows["up"][field] for field in fields] == [1, "VUS", "P/LP", 1, True, "pathogenic", 3, "VUS"]
    assert [rows["absent"][field] for field in fields] == [None, "VUS", None, None, None, None, 1, "VUS"]
    assert [rows["expert"][f"{kind}_calls"] for kind in ("pathogenic", "uncertain", "benign")] == [1, 0, 0]
    assert (rows["high"]["score"], rows["high"]["decision"]) == (pytest.approx(0.9), "taken")
    assert (rows["same"]["differs"], rows["nameless"]["outcome"]) == (False, "not_understood")
    assert "'pending' is not one class" in rows["unread"]["notes"][0]


def test_what_was_submitted_since_the_report(db, week):
    earlier = [sub(1, 1, day="2020-01-01"), sub(2, 1, "Likely pathogenic", lab=2, day="2023-05-01")]
    week(*earlier)
    upload(db, "old,1,VUS,2022-03-04", "new,1,VUS,2025-01-12", "undated,1,VUS,")
    week(*earlier, sub(3, 1, "Pathogenic", lab=3, day="2019-01-01"))
    rows = {row["Case"]: row for row in reconciled(db)}
    late = "Example Lab 3: pathogenic (2025-01-18, SCV000000003)"
    assert rows["old"]["submitted_since"] == [late, "Example Lab 2: likely pathogenic (2023-05-01, SCV000000002)"]
    assert (rows["new"]["submitted_since"], rows["undated"]["submitted_since"]) == ([late], None)
    assert rows["old"]["report_date"] == date(2022, 3, 4)


def test_a_marked_row_returns_at_the_next_change(db, week):
    week(PATHOGENIC, *OTHERS)
    panel = upload(db, "A1,1,VUS,", "A2,1,VUS,", "A3,2,VUS,")
    mark(db, panel, "A1", "A3", note="Amended")
    assert list(states(db).items()) == [("A2", "open"), ("A1", "dealt_with"), ("A3", "dealt_with")]
    loaded = decisions.latest_release(db)
    week(replace(PATHOGENIC, version=2), *OTHERS)
    assert states(db)["A1"] == "dealt_with"

    week(sub(1, 1, "Likely benign"), sub(2, 2), *OTHERS)
    assert {row["Case"]: row["returned_for"] for row in reconciled(db)} == {
        "A1": "it was P/LP in ClinVar, and is now B/LB",
        "A2": None,
        "A3": "it was unmatched in ClinVar, and is now VUS",
    }
    with pytest.raises(UserError, match="since you loaded the page"):
        mark(db, panel, "A1", as_of=loaded)
    week(PATHOGENIC, sub(2, 2), *OTHERS)
    assert states(db)["A1"] == "returned"
    mark(db, panel, "A1")
    assert states(db)["A1"] == "dealt_with"
    week(PATHOGENIC, sub(3, 1, "Pathogenic", lab=2), sub(2, 2), *OTHERS)
    assert states(db)["A1"] == "returned"


def test_a_withdrawn_variant_keeps_its_row_and_a_merged_one_its_mark(db, week):
    many = [sub(n, n, "Benign") for n in range(200, 320)]
    week(PATHOGENIC, sub(2, 2, "Pathogenic"), *many)
    panel = upload(db, "A1,1,LP,", "A2,2,VUS,")
    mark(db, panel, "A2")
    week(sub(2, 7, "Pathogenic", merged_variants=(2,)), *many)
    rows = {row["Case"]: row for row in reconciled(db)}
    assert (rows["A1"]["status"], rows["A1"]["gene"], rows["A1"]["differs"]) == ("withdrawn", "GENE1", None)
    assert (rows["A2"]["variation_id"], rows["A2"]["marked_by"]) == (7, "ada")


def test_next_months_export_keeps_the_marks(db, week):
    week(PATHOGENIC)
    panel = upload(db, *(f"00{n},1,VUS,2024-01-2{n}" for n in range(1, 5)))
    mark(db, panel, "001", "002", "003")
    name = "GENE1 c.3A>G"
    upload(
        db,
        *(f"{name},5,VUS,21/01/2024,x", f"{name},4,3,24/01/2024,x", f"{name},3,LB,23/01/2024,x"),
        *(f"{name},2,LP,30/01/2025,x", f"{name},1,3,21/01/2024,x"),
        header="Variant,Case ID,Class,Reported,Site",
    )
    assert states(db, "Case ID") == {"1": "dealt_with", "2": "dealt_with", "3": "returned", "4": "open", "5": "open"}


def test_a_new_case_never_takes_the_mark_of_one_that_left(db, week):
    week(PATHOGENIC)
    for header in (HEADER, HEADER.replace("Case", "Who")):
        panel = upload(db, "A1,1,VUS,2024-01-20", "A2,1,VUS,2024-01-20", header=header)
        reconcile.mark(db, panel, "ada", reconcile.Marking(verb=MarkVerb.MARK, rows=["1"]))
        upload(db, "A3,1,VUS,2024-01-20", "A2,1,VUS,20 Jan 2024", header=header)
        assert states(db, header.split(",")[0]) == {"A2": "dealt_with", "A3": "open"}


def test_identical_rows_are_marked_one_by_one(db, week):
    week(PATHOGENIC)
    panel = upload(db, "A1,1,VUS,", "A1,1,VUS,")
    first, second = (row["row_id"] for row in reconciled(db))
    reconcile.mark(db, panel, "ada", reconcile.Marking(verb=MarkVerb.MARK, rows=[second]))
    assert states(db, "row_id") == {first: "open", second: "dealt_with"}


def test_marks_are_in_the_trail_and_can_be_undone(db, week):
    week(PATHOGENIC)
    panel = upload(db, "A1,1,VUS,")
    taken = decisions.decide(db, panel.id, "ada", decisions.Decision(Verb.TAKE, [1]))
    marked = mark(db, panel, "A1", note="Amended")
    mark(db, panel, "A1", verb=MarkVerb.UNMARK)
    assert states(db) == {"A1": "open"}
    with pytest.raises(UserError, match="can't be undone"):
        decisions.undo(db, panel.id, "ada", marked)
    decisions.undo(db, panel.id, "ada")
    decisions.undo(db, panel.id, "ada", taken)
    assert [(row["state"], row["mark_note"], row["decision"]) for row in reconciled(db)] == [
        ("dealt_with", "Amended", "open")
    ]
    decisions.undo(db, panel.id, "ada", marked)
    assert states(db) == {"A1": "open"}
    verbs = [action["verb"] for action in decisions.trail(db, panel.id, variation_id=1)]
    assert verbs == ["undo", "undo", "undo", "unmark", "mark", "take"]


def test_the_command_and_python(cli, db, week, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    week(PATHOGENIC, sub(2, 2))
    upload(db, "=B2,2,3,01/02/2024,sent", "Zoë,1,VUS,2023-05-06,sent", header=f"{HEADER},status")
    command = ("reconcile", "--panel", "lab")
    table = cli(*command)
    assert "Zoë" in table.stdout.splitlines()[1]
    assert "Rows 2: pathogenic in ClinVar 1, agrees 1" in table.stderr and "not read: 1 (line 2)" in table.stderr
    rows = json.loads(cli(*command, "--format", "json").stdout)
    assert [(row["status"], row["status (own)"]) for row in rows] == [("P/LP", "sent"), ("VUS", "sent")]
    assert json.loads(json.dumps(vuswatch.reconcile("lab"), default=str)) == rows
    exported = list(csv.DictReader(io.StringIO(cli(*command, "--format", "csv").stdout)))
    assert [row["Case"] for row in exported] == ["Zoë", "'=B2"]
    workbook = io.BytesIO(cli(*command, "--format", "xlsx", text=False).stdout)
    assert CalamineWorkbook.from_filelike(workbook).get_sheet_by_index(0, load_merged_cells=False).to_python()[
        0
    ] == list(rows[0])

    row_id = rows[0]["row_id"]
    assert cli(*command, "--mark", row_id, "--note", "Amended").stdout == f"Action 1: dealt with 1 (row {row_id})\n"
    assert json.loads(cli(*command, "--show", "differing", "--format", "json").stdout) == []
    assert "not on the list" in cli(*command, "--mark", "Zoë", status=2).stderr
    assert "--yes" in cli("panel", "remove", "lab", status=2).stderr
