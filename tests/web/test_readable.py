"""In Chromium: that the pages hide nothing, and can be read on a phone, on a laptop and with a screen reader."""

from dataclasses import replace

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.releases import sub, text
from tests.support.review import add_panel, ids
from vuswatch.web import reading
from vuswatch_core.alerts import history
from vuswatch_core.priority import listing
from vuswatch_core.review import decisions
from vuswatch_core.review.terms import Verb

SEGREGATED = "It segregated with disease in six affected relatives (PMID: 2222222)."
PHONE, LAPTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("figure text")]
    .filter((text) => getComputedStyle(text).display !== "none")
    .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""


def test_nothing_is_hidden(page, link, db, week, monkeypatch):
    panel = add_panel(db, threshold=0.6)
    settled = [sub(100 + n, 100 + n, "Benign", genes=("GENE2",)) for n in range(120)]
    kept = [sub(1, 1, summary=text(0.987)), sub(2, 2, summary=text(0.7)), sub(3, 3, summary=text(0.597))]
    week(*kept, sub(4, 4), sub(5, 5), sub(6, 6), *settled[:10])
    decisions.decide(db, panel.id, "ada", decisions.Decision(Verb.TAKE, [1, 2, 4]))
    news = [sub(4, 4, "Pathogenic"), sub(6, 3), sub(7, 7, summary=text(0.65)), sub(8, 2, lab=2)]
    week(*kept, *news, *settled)
    site, names = link.split("/sign-in")[0], page.locator("tbody [data-open]")
    page.goto(link)

    page.goto(f"{site}/panels/heart?state=all")
    expect(names.last).to_have_text("c.12A>G")
    assert "VCV000000004" in page.request.get(f"{site}/panels/heart/export?state=all").text()
    assert 4 not in [row["variation_id"] for row in listing.ranked(db, panel=panel)]
    expect(page.get_by_role("link", name="Taken up")).to_have_text("Taken up 3")
    page.goto(f"{site}/panels/heart?state=all&status=P/LP")
    expect(names).to_have_text(["c.12A>G"])

    page.goto(f"{site}/panels/heart?state=all&score=0.99")
    expect(page.locator("tbody .score")).to_have_text(["0.99"])
    expect(page.get_by_role("link", name="Taken up")).to_have_text("Taken up 1")
    assert "VCV000000001" in page.request.get(f"{site}/panels/heart/export?state=all&score=0.99").text()
    page.goto(f"{site}/panels/heart?score=0.6")
    expect(page.locator("tbody .score")).to_have_text(["0.65"])

    # Variant 2 changed this week, but has been over the panel's threshold since the week before.
    page.goto(f"{site}/panels/heart?state=all&flagged_since={week.day}")
    expect(names).to_have_text(["c.21A>G"])
    assert ids(db, add_panel(db, "strict", threshold=0.99), flagged_since="2025-01-01") == []

    page.goto(f"{site}/panels/heart/variants/6")
    expect(page.get_by_role("status")).to_contain_text("ClinVar has merged 6 into 3, or moved its submissions there")
    page.goto(f"{site}/genes/GENE2")
    expect(page.get_by_text("ClinVar has 120 variants in GENE2. None is uncertain")).to_be_visible()
    expect(names.first).to_have_text("c.300A>G")

    page.goto(f"{site}/releases/{week.day}?gene=GENE1")
    expect(page.locator("tbody tr", has_text="removed")).to_contain_text("c.15A>G")
    page.goto(f"{site}/releases/{week.day}")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("101\N{EN DASH}115 of 115")).to_be_visible()
    expect(names.last).to_have_text("c.657A>G")

    monkeypatch.setattr(listing, "FEW_ROWS", 0)
    assert ids(db, panel, state="all", sort="newest") == [7, 1, 2, 3, 4]


def test_the_pages_can_be_read(page, link, db, week):
    panel = add_panel(db, listed=["GENE1", "1"])
    calls = ["Uncertain significance"] * 46 + ["Likely pathogenic"] * 3 + ["Benign"]
    subs = [sub(n, 1, call, text(0.5 + n / 200), lab=n) for n, call in enumerate(calls, 1)]
    subs[9] = replace(subs[9], summary=text(0.5, extra=f"{SEGREGATED} Sj\xc3\xb6gren saw &gt;3 cases."))
    others = [sub(100 + n, n, summary=text(0.9), consequence="splice acceptor variant") for n in range(2, 8)]
    week(*subs, *others)
    decisions.decide(db, panel.id, "ada", decisions.Decision(Verb.SNOOZE, [3]))
    week(*subs, *others, sub(200, 2, "Pathogenic", text(0.9, extra=SEGREGATED), lab=2))
    site = link.split("/sign-in")[0]
    digest = f"/panels/heart/digests/{history.digests(db, panel.id)[0]['id']}"
    page.set_viewport_size(LAPTOP)
    page.goto(link)

    page.goto(f"{site}/panels/heart?state=all")
    assert page.locator(".scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")

    page.goto(f"{site}/panels/heart/variants/1")
    expect(page.locator("#calls a")).to_have_text(["3 P/LP", "46 VUS", "1 B/LB"])
    expect(page.get_by_role("link", name="Decision", exact=True)).to_be_hidden()
    expect(page.locator(".submission[open]")).to_have_count(1)
    held = page.locator("section", has_text="What each lab holds")
    expect(held).to_contain_text("A model read this")
    held.locator("a[title*=segregated]").first.press("Enter")
    expect(page.locator(".sentence:target")).to_contain_text("It segregated with disease")
    expect(page.locator(".sentence:target")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Take up")).to_be_in_viewport()
    expect(page.locator(".submission:has(:target)")).to_contain_text("Sjögren saw >3 cases.")

    page.set_viewport_size(PHONE)
    held.locator("thead th").last.scroll_into_view_if_needed()
    expect(held.locator("thead th").first).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Decision", exact=True).click()
    expect(page.get_by_role("button", name="Take up")).to_be_in_viewport()
    page.goto(site + digest)
    happened = page.locator("td.wide").first.bounding_box()
    assert happened["x"] + happened["width"] <= PHONE["width"]
    for path in ("/scores", "/genes/GENE1", "/releases"):
        page.goto(site + path)
        assert page.evaluate(SMALLEST_TEXT) >= 10, path

    own = ("", "/variants/1", "/variants/2", "/genes/GENE1", "/scores", "/reconcile", "/digests", "/audit", "/settings")
    shared = ("/start", "/panels", "/releases", f"/releases/{week.day}", "/new-panel", "/users", "/account", "/docs")
    axe, findings = Axe(), []
    for path in (*(f"/panels/heart{path}" for path in own), digest, *shared, "/sign-in"):
        page.goto(site + path)
        for size in (PHONE, LAPTOP):
            page.set_viewport_size(size)
            if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                findings.append((path, size["width"], "wider than the screen"))
            for found in axe.run(page).response["violations"]:
                if found["impact"] in ("serious", "critical"):
                    findings.append((path, size["width"], found["id"], found["nodes"][0]["html"][:120]))
    assert not findings, "\n".join(map(str, findings))


def test_gnomad_has_mitochondrial_variants_under_m_and_on_grch38_alone():
    site = "https://gnomad.broadinstitute.org/variant"
    assert reading.gnomad_url("GRCh38", "MT-3243-A-G") == f"{site}/M-3243-A-G?dataset=gnomad_r4"
    assert reading.gnomad_url("GRCh37", "MT-3243-A-G") is None
    assert reading.gnomad_url("GRCh37", "1-500-A-G") == f"{site}/1-500-A-G?dataset=gnomad_r2_1"
