import csv
import io
import re
from pathlib import Path

from python_calamine import CalamineWorkbook

from vuswatch_core.files.export import NOTICE
from vuswatch_core.priority.row import QUEUE_COLUMNS
from vuswatch_core.review import accounts, queue


def authorise(client, db):
    client.headers["Authorization"] = f"Bearer {accounts.replace_token(db, accounts.owner(db))}"


def test_paging_deciding_and_undoing(client, db, panel):
    authorise(client, db)
    first = client.get("/api/panels/heart/queue?limit=2&gene=gene1").json()
    last = client.get(first["next"]).json()
    assert [(row["rank"], row["variation_id"]) for row in first["items"] + last["items"]] == [(1, 1), (2, 2), (3, 3)]
    assert (first["total"], last["total"], last["next"]) == (3, 3, None)
    assert client.get("/api/queue?min_score=0.9").status_code == client.get("/api/queue?limit=1001").status_code == 422

    refused = client.post("/api/panels/heart/decisions", json={"verb": "dismiss", "variation_ids": [1]})
    assert (refused.status_code, refused.json()) == (400, {"detail": "a dismissal needs a reason"})
    action = client.post("/api/panels/heart/decisions", json={"verb": "take", "variation_ids": [1, 2]}).json()
    variant = client.get("/api/panels/heart/variants/VCV000000002").json()
    assert (variant["decision"]["state"], variant["audit"][0]["id"]) == ("taken", action["id"])
    assert variant["evidence_map"]["gaps"] and variant["submissions"][0]["sentences"]
    client.post(f"/api/panels/heart/actions/{action['id']}/undo")
    assert [row["verb"] for row in client.get("/api/panels/heart/actions").json()["items"]] == ["undo", "take"]
    assert client.get("/api/panels/heart/queue").json()["total"] == 3
    (digest,) = client.get("/api/panels/heart/digests").json()["items"]
    assert client.get(f"/api/panels/heart/digests/{digest['id']}/alerts").json()["total"] == digest["alerts"]
    assert client.get("/api/releases").json()["items"][0]["added"] == 3
    assert client.get("/account").status_code == 401


def test_exports_hold_the_filtered_rows_in_every_format(client, db, panel):
    authorise(client, db)
    db.execute("update submission set submitter = '=1+1'")
    files = {form: client.get(f"/api/panels/heart/export?labs=1&format={form}") for form in ("tsv", "csv", "xlsx")}
    assert files["csv"].headers["content-disposition"] == 'attachment; filename="vuswatch-heart-2025-01-11.csv"'
    rows = list(csv.DictReader(io.StringIO(files["csv"].text)))
    assert rows == list(csv.DictReader(io.StringIO(files["tsv"].text), delimiter="\t"))
    assert [(row["vcv"], row["grch38"], row["release_date"], row["set_by_submitter"]) for row in rows] == [
        ("VCV000000001", "1-1001-A-G", "2025-01-11", "'=1+1"),
        ("VCV000000002", "1-1002-A-G", "2025-01-11", "'=1+1"),
    ]
    book = CalamineWorkbook.from_filelike(io.BytesIO(files["xlsx"].content))
    header, *cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[header.index("set_by_submitter")] for row in cells] == ["=1+1", "=1+1"]
    about = [line for (line,) in book.get_sheet_by_name("about", load_merged_cells=False).to_python()]
    assert NOTICE in about and "Filter labs: 1" in about


def test_the_manual_names_every_call_and_filter(client, db):
    authorise(client, db)
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")
    paths = client.get("/openapi.json").json()["paths"]
    calls = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert calls == set(re.findall(r"`((?:GET|POST|PUT) /api/\S+)`", manual))
    assert all(f"`{name}`" in manual for name in queue.QueueFilters.model_fields)
    assert set(client.get("/openapi.json").json()["components"]["schemas"]["QueueRow"]["properties"]) == set(
        QUEUE_COLUMNS
    )


def test_a_variant_by_any_name(client, db, panel):
    authorise(client, db)
    found = client.get("/api/variants/NM_000001.7:c.3A>G").json()
    assert found["variation_id"] == client.get("/api/panels/heart/variants/GENE1 K1R").json()["variation_id"] == 1
    assert "another version" in found["translated"]
    assert "Did you mean GENE1" in client.get("/api/queue?gene=GEEN1").text
