import re

from tests.support.releases import sub, text


def test_a_digest_shows_each_rows_statuses_and_leads_to_what_it_counted(client, db, panel, week):
    week(sub(1, 1, "Pathogenic"), sub(2, 2, "Benign"), sub(3, 3, summary=text(0.7)))
    client.sign_in(db)
    digest = client.get("/api/panels/heart/digests").json()["items"][0]["id"]
    page = client.get(f"/panels/heart/digests/{digest}").text
    assert re.search(r">VUS</span> →\s*<span[^>]*>P/LP</span>\s*<small>Towards pathogenic", page)
    assert "Example Lab 1 now calls it pathogenic" in page and "/variants/2" not in page

    counted = client.get(re.search(r'href="([^"]+)">List them', page)[1]).text
    assert "Was VUS, now B/LB" in counted and "/variants/2" in counted and "/variants/1" not in counted

    api = f"/api/panels/heart/digests/{digest}/alerts"
    fields = ("variation_id", "former_status", "status", "moved_by", "direction")
    assert [
        [row[name] for name in fields]
        for query in ("", "?counted=benign")
        for row in client.get(api + query).json()["items"]
    ] == [
        [1, "VUS", "P/LP", ["Example Lab 1"], "pathogenic"],
        [2, "VUS", "B/LB", ["Example Lab 1"], "benign"],
    ]


def test_a_row_for_a_withdrawn_variant_can_be_opened_and_decided(client, db, panel, week):
    others = [sub(n, n) for n in range(2, 40)]
    week(sub(1, 1, "Pathogenic"), *others)
    week(*others)
    client.sign_in(db)
    digest = client.get("/api/panels/heart/digests").json()["items"][0]["id"]
    assert "Was P/LP, now withdrawn" in client.get(f"/panels/heart/digests/{digest}").text
    assert client.get("/panels/heart/variants/1").status_code == 200
    assert client.submit("/panels/heart/decide", verb="take", variation_ids=1).status_code == 200
    assert [row["variation_id"] for row in client.get("/api/panels/heart/queue?state=taken").json()["items"]] == [1]
