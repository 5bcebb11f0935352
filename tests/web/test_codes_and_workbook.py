import html
import io
import re

from python_calamine import CalamineWorkbook

from tests.support.releases import sub


def test_codes_on_the_page_and_a_workbook_of_the_queue(client, db, week):
    week(sub(1, 1, summary="PS3: <script>No activity</script> in an assay. PP3"), sub(2, 2, summary="PM2"), sub(3, 3))
    assert client.get("/api/workbook?variant=1").status_code == 401
    client.sign_in(db)
    page = client.get("/variants/1").text
    assert "5 points; one more reaches likely pathogenic." in page and "<script>No activity" not in page
    assert client.get("/api/variants/1").json()["acmg"]["pooled"]["PS3"]["labs"] == ["Example Lab 1"]
    assert [row["points"] for row in client.get("/api/queue?points=2&sort=points").json()["items"]] == [5, 2]

    link = re.search(r'href="(/api/workbook[^"]+)"', client.get("/queue?points=2&sort=points").text)[1]
    book = CalamineWorkbook.from_filelike(io.BytesIO(client.get(html.unescape(link)).content))
    _, *rows = book.get_sheet_by_name("Variants", load_merged_cells=False).to_python()
    assert [row[0] for row in rows] == [1, 2]
    assert client.get("/api/workbook?" + "&".join(["variant=1"] * 501)).status_code == 422
