import codecs

import pytest

from tests.support.releases import sub, text

LAB = "Hôpital Génétique Zürich"


@pytest.mark.parametrize("path", ["/export", "/panels/heart/export", "/releases/2025-01-18"])
def test_a_csv_from_the_app_tells_excel_that_it_is_utf8(client, db, panel, week, path):
    week(*(sub(n, n, summary=text(0.9), submitter=LAB) for n in (1, 2, 3, 4)))
    client.sign_in(db)
    content = client.get(path, params={"format": "csv"}).content
    assert content.startswith(codecs.BOM_UTF8)
    assert LAB in content.decode()


def test_a_csv_from_the_api_begins_with_its_header(client, db, panel):
    client.sign_in(db)
    assert client.get("/api/export?format=csv").content.startswith(b"rank,")
