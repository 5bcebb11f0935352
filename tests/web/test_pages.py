import re
from dataclasses import replace
from xml.etree import ElementTree

from psycopg.types.json import Jsonb

from tests.support.neighbours import missense
from tests.support.releases import sub, text
from tests.support.review import add_panel
from vuswatch.web import pictures, reading
from vuswatch_core.alerts import history

MARKUP = '<img src=x onerror="alert(1)">'
PAGES = ("", "/scores", "/digests", "/audit", "/settings", "/genes/GENE1", "?state=all")
SITE = ("/", "/panels", "/queue", "/scores", "/releases", "/genes/GENE1", "/new-panel", "/users", "/account", "/docs")


def test_every_page_works_before_any_release(client, db):
    add_panel(db)
    client.sign_in(db)
    for path in (*SITE, *(f"/panels/heart{page}" for page in PAGES)):
        assert client.get(path).status_code == 200, path
    assert "No release is loaded yet" in client.get("/panels/heart").text


def test_text_stays_text_on_every_page(client, db, week):
    panel = add_panel(db, "R&D (new)", ["GENE1", MARKUP], organisation=MARKUP)
    first = sub(1, 1, summary=text(0.2, extra=MARKUP), submitter=MARKUP, condition=MARKUP)
    week(first, sub(2, 1, MARKUP, MARKUP, lab=2))
    week(replace(first, summary=text(0.9, extra=f"It segregated with disease in {MARKUP} affected relatives.")))
    db.execute("update variant set name = %s || ' (p.Lys1Arg)', consequence = %s", [MARKUP] * 2)
    db.execute("insert into literature_search values (1, now(), now(), 1, true)")
    passages = Jsonb([{"text": f"K1R abolished {MARKUP} activity.", "synonym": "K1R"}])
    db.execute(
        "insert into literature_paper values (1, 'PMC1', '7', %s, %s, '2020', 'PS3', 1, %s)", [MARKUP] * 2 + [passages]
    )
    client.sign_in(db)
    base = "/panels/R%26D%20%28new%29"
    client.submit(f"{base}/decide", verb="dismiss", variation_ids=1, note=MARKUP)
    digest = history.digests(db, panel.id)[0]["id"]
    own = (*PAGES, "/variants/1", f"/digests/{digest}", f"?consequence={MARKUP}")
    for path in (*SITE, "/variants/1", f"/releases/{week.day}", *(base + page for page in own)):
        reply = client.get(path)
        assert reply.status_code == 200 and "<img src=x" not in reply.text.lower(), path
        assert not re.search(r' style=|<script>|src="http', reply.text), path
    mistyped = client.get(f"{base}?gene={MARKUP}")
    assert mistyped.status_code == 400 and "<img src=x" not in mistyped.text.lower()
    assert "Did you mean GENE1" in client.get("/search?q=GEEN1").text
    page = client.get(f"{base}/variants/1").text
    assert "&lt;img src=x" in page and "<b>K1R</b> abolished" in page and "No submission cites it" in page


def test_the_variant_page(client, db, week):
    verdict = "In summary, this variant is classified as a Variant of Uncertain Significance."
    first = sub(1, 1, summary=text(0.3, extra=verdict), pmids=(1111111,), consequence="nonsense")
    settled = sub(2, 2, "Benign")
    week(first, settled)
    assert ">new<" not in (client.sign_in(db) and client.get("/variants/1").text)
    added = "It segregated with disease in six affected relatives (PMID: 2222222)."
    week(replace(first, summary=text(0.3, extra=f"{added} {verdict}")), settled)
    page = client.get("/variants/1").text
    assert re.search(r"<mark[^>]*>This variant is absent", page)
    assert re.search(f'<span class="removed"[^>]*>{verdict}', page)
    assert f"<ins>{added}</ins>" in page
    assert set(re.findall(r'>(\d+)</a> <span class="tag new">', page)) == {"2222222"}
    assert 'href="https://pubmed.ncbi.nlm.nih.gov/1111111/"' in page
    assert "LoF in doubt" in page and "No lab gives evidence on" in page and 'class="effect" title' in page
    assert "Not ranked: its status is B/LB" in client.get("/variants/2").text
    for typed, path in [
        ("scv000000002.1", "/variants/2"),
        ("NM_000001.1:c.3A>G", "/variants/1"),
        ("GENE1 K2R", "/variants/2"),
        ("1-1001-A-G", "/variants/1"),
        ("gene1", "/genes/GENE1"),
    ]:
        assert client.get("/search", params={"q": typed}).url.path == path
    assert "another version of NM_000001.7" in client.get("/search", params={"q": "NM_000001.7:c.3A>G"}).text


def test_making_and_editing_a_panel(client, db, panel):
    client.sign_in(db)
    refused = client.submit("/new-panel", name="HEART", pasted="GENE1 GENE7")
    assert (
        refused.status_code == 400 and "already a panel" in refused.text and ">GENE1 GENE7</textarea>" in refused.text
    )
    sheet = "Our genes\nNote;Gene\nx;gene1\ny;GENE11\nz;2-Sep\n".encode("utf-16")
    made = client.submit("/new-panel", files={"file": ("genes.csv", sheet)}, name="lung", threshold="0.7").text
    assert "1 gene" in made and "2 didn't match" in made and "spreadsheet" in made and "Use GENE1" in made
    client.submit("/panels/lung/list", pasted="GENE11", change="drop")
    client.submit("/panels/lung/rules", name="chest", threshold="0.75")
    saved = client.get("/api/panels/chest").json()
    assert (saved["genes"], saved["unmatched"], saved["threshold"]) == (["GENE1"], ["2-Sep"], 0.75)

    added = client.submit("/panels/chest/channels", url="http://127.0.0.1:9/hook/hidden-part").text
    later = client.get("/panels/chest/settings").text
    assert "whsec_" in added and "whsec_" not in later and "hidden-part" not in added + later
    assert client.submit("/panels/chest/remove", confirm="lung").status_code == 400
    client.submit("/panels/chest/remove", confirm="chest")
    assert client.get("/panels/chest").status_code == 404


def test_mistakes_get_a_message(client, db, panel):
    client.sign_in(db)
    for path, code, cause in [
        ("/queue?score=80", 422, "Score: Input should be less than or equal to 1"),
        ("/queue?sort=sideways", 422, "Sort:"),
        ("/queue?gene=%00", 400, "can&#39;t be stored"),
        ("/panels/heart?page=9", 200, "ends before this page"),
        ("/panels/heart/audit?action=99999999999999999999", 400, "number"),
        ("/variants/404", 404, "not in the store"),
        ("/panels/heart/digests/99", 404, "no digest 99"),
        ("/releases/2001-01-01", 400, "was loaded"),
        ("/nothing", 404, "nothing at this address"),
    ]:
        reply = client.get(path)
        assert (reply.status_code, cause in reply.text) == (code, True), path
    assert "needs a reason" in client.submit("/panels/heart/decide", verb="dismiss", variation_ids=1).text


def test_the_app_outlives_its_connections(client, db, panel):
    client.sign_in(db)
    db.execute(
        "select pg_terminate_backend(pid, 2000) from pg_stat_activity"
        " where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'"
    )
    assert client.get("/panels/heart").status_code == 200


def test_a_rewording_is_shown_by_word_and_a_rewrite_whole():
    assert reading.difference("It was seen in cases. Same.", "It was not seen in cases. Same.") == (
        "It was <ins>not</ins> seen in cases. Same."
    )
    assert reading.difference("It is rare in gnomAD.", "An assay in yeast showed no activity.") == (
        "<del>It is rare in gnomAD.</del> <ins>An assay in yeast showed no activity.</ins>"
    )


def test_the_distribution_is_a_whole_svg_file():
    root = ElementTree.fromstring(pictures.score_distribution([0.01, 0.02, 0.8, 1.0, None]))
    titles = [title.text for title in root.iter("{http://www.w3.org/2000/svg}title")]
    assert titles[1:] == ["2 from 0.00 to 0.05", "1 from 0.80 to 0.85", "1 from 0.95 to 1.00"]


def test_the_variant_and_gene_pages_show_the_classified_neighbours(client, db, week):
    week(missense(30, protein="Lys12Arg"), missense(31, "Pathogenic", "Lys12Asn"), missense(90, "Benign"))
    client.sign_in(db)
    variant = client.get("/variants/30").text
    assert all(words in variant for words in ("Outlook for P/LP", "p.Lys12Asn", "PM5", 'href="/variants/31"'))
    gene = client.get("/genes/GENE1").text
    assert all(words in gene for words in ("P/LP missense or in-frame: 1", "B/LB: 1", "variant at this residue"))
