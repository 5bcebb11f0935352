import pytest

from tests.support.releases import sub, text
from vuswatch_core.panels.panel import entries
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import PanelRole

LIST = "/api/panels/heart/list"


@pytest.fixture
def act_as(client, db, panel):
    def sign_in(role):
        account = accounts.add(db, role)
        if role in tuple(PanelRole):
            accounts.grant(db, account, panel.id, PanelRole(role))
        client.headers["Authorization"] = f"Bearer {accounts.replace_token(db, account)}"

    return sign_in


def test_a_manager_replaces_the_list_or_a_part_of_it(client, db, panel, act_as):
    for role, refusal in [("outsider", 404), ("curator", 403)]:
        act_as(role)
        assert client.put(LIST, content="GENE2").status_code == refusal
    act_as("manager")
    sheet = "Case;Gene;cDNA\r\nMüller;GENE1;c.3A>G\r\nLee;GENE1;c.999A>G\r\n".encode("utf-8-sig")
    saved = client.put(LIST, params={"holds": "variants"}, content=sheet)
    assert (saved.json()["genes"], saved.json()["variants"][0]["variation_ids"]) == (["GENE1"], [1])
    assert saved.json()["outcomes"]["not_in_clinvar"] == 1
    assert [entry.cells for entry in entries(db, panel)] == [{}, {"Case": "Müller"}, {"Case": "Lee"}]

    assert client.put(LIST, json={"variants": [3, "GENE1 c.3A>G"]}).json()["outcomes"]["matched"] == 3
    assert client.put(LIST, json={"genes": []}).json()["rows"] == 2

    saved = client.put(LIST, content="VCV000000002").json()
    assert (saved["genes"], saved["variants"][0]["variation_ids"], saved["rows"]) == ([], [2], 1)
    assert client.get("/api/panels/heart/queue").json()["total"] == 1


@pytest.mark.parametrize(
    ("request_parts", "status"),
    [
        ({"content": b""}, 400),
        ({"json": []}, 400),
        ({"json": {}}, 400),
        ({"json": {"genes": ["GENE2"], "variant": ["VCV000000002"]}}, 400),
        ({"content": "GENE2", "params": {"hold": "variants"}}, 422),
        ({"content": "GENE2", "params": {"build": "T2T"}}, 400),
        ({"files": {"file": ("genes.txt", b"GENE2")}}, 415),
    ],
)
def test_a_bad_list_changes_nothing(client, act_as, request_parts, status):
    act_as("manager")
    assert client.put(LIST, **request_parts).status_code == status
    assert client.get("/api/panels/heart").json()["genes"] == ["GENE1"]


def test_every_name_gets_its_result_in_order(client, week, act_as):
    week(*(sub(n, n, summary=text(0.9, 0.05)) for n in (1, 2, 3)), sub(4, 4, "Pathogenic"))
    act_as("outsider")
    names = ["GENE1 c.6A>G", "4", "1-1002-A-G", "GENE1 c.999A>G", "what?", "", "a\0b"]
    found = client.post("/api/lookup", json={"names": names, "build": "hg38"}).json()["items"]
    assert [row["name"] for row in found] == names
    assert [row["outcome"] for row in found] == [*["matched"] * 3, "not_in_clinvar", *["not_understood"] * 3]
    assert [(row["variation_id"], row["variant"]["status"], row["variant"]["score"]) for row in found[:3]] == [
        (2, "VUS", 0.9),
        (4, "P/LP", None),
        (2, "VUS", 0.9),
    ]
    assert all(row["variant"] is None and row["note"] for row in found[3:])

    many = client.post("/api/lookup", json={"names": list(range(1, 1001)), "direction": "benign"}).json()["items"]
    assert (len(many), many[0]["variant"]["score"]) == (1000, 0.05)
    assert client.post("/api/lookup", json={"names": ["1"] * 1001}).status_code == 422
    assert client.post("/api/lookup", json={"names": ["1"], "build": "T2T"}).status_code == 400


def test_a_replacement_is_in_the_trail_and_can_be_undone(client, db, panel):
    client.headers["Authorization"] = f"Bearer {accounts.replace_token(db, accounts.owner(db))}"
    client.put("/api/panels/heart/list", json={"genes": ["GENE2"]})
    (action,) = client.get("/api/panels/heart/actions").json()["items"]
    assert (action["actor"], action["note"]) == ("admin", "Removed 1 row: GENE1\nAdded 1 row: GENE2")
    assert client.post(f"/api/panels/heart/actions/{action['id']}/undo").json()["verb"] == "undo"
    assert client.get("/api/panels/heart").json()["genes"] == ["GENE1"]
