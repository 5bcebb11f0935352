import logging
from dataclasses import replace

import pytest
from prometheus_client import generate_latest

from tests.support.lab_list import HEADER, reconciled, upload
from tests.support.releases import sub
from tests.web.test_access import ROUTES
from vuswatch.panel_files import export
from vuswatch_core.alerts import history, message
from vuswatch_core.review import accounts, decisions

CALLS = [sub(1, 1, "Pathogenic"), sub(2, 2)]


@pytest.fixture
def lab(db, week):
    week(*CALLS)
    return upload(db, "<b>A2</b>,2,3,2023-01-20", "A1,1,VUS,2023-01-20")


def test_the_tab(client, db, lab):
    client.sign_in(db, "vera", "viewer", lab)
    shown = client.get("/panels/lab/reconcile").text
    assert shown.index("A1") < shown.index("&lt;b&gt;A2") and 'value="mark"' not in shown
    client.sign_in(db, "ada", "curator", lab)
    row_id = reconciled(db)[0]["row_id"]
    marked = client.submit("/panels/lab/marks", verb="mark", rows=row_id, note="Amended", next="/panels/lab/reconcile")
    assert "ada dealt with" in marked.text and f"GENE1 c.3A&gt;G</a> (row {row_id})" in marked.text
    assert "No row is of this kind" in client.get("/panels/lab/reconcile?show=differing").text
    assert "Amended" in client.get("/panels/lab/audit").text
    header, row = client.get("/panels/lab/reconcile/export?show=dealt_with&format=csv").text.splitlines()
    assert header.startswith("\ufeffrank,")
    assert header.endswith("Case,Classification,Report date") and row.endswith("A1,VUS,2023-01-20")


def test_the_api(client, db, lab):
    client.headers["Authorization"] = f"Bearer {accounts.replace_token(db, accounts.owner(db))}"
    first = client.get("/api/panels/lab/reconcile?limit=1").json()
    (row,) = first["items"]
    assert (first["total"], row["Case"], row["own_class"], row["status"], row["differs"]) == (
        2,
        "A1",
        "VUS",
        "P/LP",
        True,
    )
    assert client.get(first["next"]).json()["items"][0]["variation_id"] == 2
    action = client.post("/api/panels/lab/marks", json={"rows": [row["row_id"]]}).json()
    assert (action["verb"], action["variation_ids"]) == ("mark", [1])
    exported = client.get("/api/panels/lab/reconcile/export?format=json").json()
    assert [row["state"] for row in exported] == ["open", "dealt_with"]
    assert client.post("/api/panels/lab/marks", json={"rows": ["r00000000"]}).status_code == 409
    assert "own_class" in client.get("/openapi.json").json()["components"]["schemas"]["ReconciledRow"]["properties"]
    assert client.get("/api/panels/lab/reconcile?shw=differing").status_code == 422


def test_own_columns_reach_no_message_log_metric_or_outsider(client, db, week, panel, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    private = ("CASE-7Q", "Ward-7Q", "2011-11-23", "unsure-7Q")
    rows = ["CASE-7Q1,1,VUS,2011-11-23,a", "CASE-7Q2,999,unsure-7Q,2011-11-23,b", "CASE-7Q3,,3,2011-11-23,c"]
    client.sign_in(db)
    listed = "\n".join([f"{HEADER},Ward-7Q", *rows]).encode()
    client.submit("/new-panel", files={"file": ("reported.csv", listed)}, name="lab")
    lab = upload(db, *rows, header=f"{HEADER},Ward-7Q")
    client.submit("/panels/lab/marks", verb="mark", rows=[row["row_id"] for row in reconciled(db)])
    week(*(replace(call, classification="Pathogenic") for call in [*CALLS, sub(3, 3)]))
    assert all(word in client.get("/panels/lab/reconcile").text for word in private)

    digests = [history.digest(db, lab.id, digest["id"]) for digest in history.digests(db, lab.id)]
    assert any(digest["rows"] for digest in digests)
    seen = [str(message.payload(digest, "http://127.0.0.1")) for digest in digests]
    seen += [export(db, [lab]), str(decisions.trail(db, lab.id)), generate_latest().decode()]
    client.sign_in(db, "outsider", "manager", panel)
    for path in [path for method, path in ROUTES if method == "GET"]:
        seen += [client.get(path).text, client.get(path.replace("heart", "lab")).text]
    assert client.get("/api/panels/lab/reconcile").status_code == 404
    seen += [caplog.text, *capfd.readouterr()]
    assert [word for word in private for text in seen if word in text] == []

    # Messages, outside queries and gauges are all made from the store, so no other table may hold these.
    tables = db.execute("select tablename from pg_tables where schemaname = current_schema()").fetchall()
    holding = [
        name
        for name in (table["tablename"] for table in tables)
        if db.execute(f"select 1 from {name} t where t::text ~ %s", ["|".join(private)]).fetchone()
    ]
    assert holding == ["panel_row"]
