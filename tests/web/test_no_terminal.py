"""With only `vuswatch serve` running, in Chromium: from an empty store to a delivered digest."""

import json

import pytest
from playwright.sync_api import expect

from tests.core.alerts.test_delivery import Receiver
from tests.support.europepmc import article, hit
from tests.support.europepmc import page as hits
from tests.support.ncbi import WEEKLY
from tests.support.releases import sub, text
from tests.support.review import add_panel
from vuswatch_core.alerts import channels
from vuswatch_core.jobs import background
from vuswatch_core.panels.panel import get
from vuswatch_producer.ingest import Options, ingest

ASSAY = "In a cell-based assay, the K1R mutant showed severely reduced enzyme activity compared with wild type."
WORK_MILLISECONDS = 180_000


@pytest.fixture
def serve_options(ncbi, epmc):
    """It runs the jobs, and starts after the stand-ins that its settings name."""
    return []


def once_it_shows(page, locator):
    """Reload until the work in the background has got that far."""
    for _ in range(WORK_MILLISECONDS // 500):
        if locator.count():
            return
        page.wait_for_timeout(500)
        page.reload()
    pytest.fail(f"never shown: {locator}")


def test_from_an_empty_store_to_a_delivered_digest(page, link, db, week, ncbi, epmc):
    epmc.searches["K1R"] = {"*": hits(hit(1, "A cited paper."), hit(2, "An uncited paper."))}
    epmc.texts = dict.fromkeys(("PMC1", "PMC2"), article(ASSAY))
    subs = [sub(1, 1, summary=text(0.9), pmids=("90000001",)), sub(2, 2, summary=text(0.5), genes=("GENE2",))]
    site = link.split("/sign-in")[0]

    page.goto(link)
    page.get_by_role("link", name="Make a panel").click()
    page.get_by_label("Name", exact=True).fill("heart")
    page.get_by_label("Paste genes or variants").fill("GENE1")
    page.get_by_label("Search for papers").check()
    page.get_by_role("button", name="Create the panel").click()
    page.get_by_role("link", name="Load a release").click()

    # NCBI has nothing to give at first.
    page.get_by_label("Model").select_option("starter")
    page.get_by_role("button", name="Load the newest release").click()
    expect(page.get_by_role("alert")).to_contain_text("That failed", timeout=WORK_MILLISECONDS)
    ncbi.publish(WEEKLY, week.file(subs))
    page.get_by_label("Model").select_option("starter")
    page.get_by_role("button", name="Load the newest release").click()
    expect(page.get_by_text("You can leave this page meanwhile")).to_be_visible()
    expect(page.get_by_text("Done", exact=True)).to_have_count(3, timeout=WORK_MILLISECONDS)
    page.get_by_role("link", name="Open the queue of heart").click()
    expect(page.locator("tbody .score")).to_have_count(1)

    # A gene that is added in the app gets its scores.
    statuses = "select status from scored_submission order by scv"
    assert [row["status"] for row in db.execute(statuses)] == ["scored", "out_of_scope"]
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Paste genes or variants").fill("GENE2")
    page.get_by_role("button", name="Add these").click()
    expect(page.get_by_role("heading", name="2 genes matched")).to_be_visible()
    page.goto(f"{site}/panels/heart?gene=GENE2")
    once_it_shows(page, page.locator("tbody .score"))

    page.goto(f"{site}/panels/heart/variants/1")
    papers = page.locator("section", has_text="Papers that may report an assay").get_by_role("listitem")
    once_it_shows(page, papers)
    expect(papers.nth(0)).to_contain_text("An uncited paper")
    expect(papers.nth(0)).to_contain_text("No submission cites it")
    expect(papers.nth(0).locator("blockquote")).to_have_text(ASSAY)
    expect(papers.nth(1)).to_contain_text("cited by SCV000000001")
    expect(papers.nth(1).get_by_role("link", name="A cited paper")).to_have_attribute(
        "href", "https://europepmc.org/article/PMC/PMC1"
    )

    with Receiver() as hook:
        hook.status = 503
        channels.add(db, get(db, "heart"), hook.url)
        ncbi.publish(WEEKLY, week.file([sub(1, 1, "Pathogenic"), subs[1]]))
        page.get_by_role("link", name="Releases").click()
        page.get_by_role("link", name="Load the newest release").click()
        page.get_by_role("button", name="Load the newest release").click()
        expect(page.get_by_text(f"stands at the release of {week.day}")).to_be_visible(timeout=WORK_MILLISECONDS)
        page.goto(f"{site}/panels/heart")
        # It is tried again unasked.
        once_it_shows(page, page.locator("#undelivered", has_text="HTTP 503"))
        for _ in range(WORK_MILLISECONDS // 200):
            if len(hook.requests) < 2:
                page.wait_for_timeout(200)
        assert len(hook.requests) >= 2
        once_it_shows(page, page.locator("#undelivered", has_text="HTTP 503"))
        db.execute("update outbox set next_attempt_at = now() + interval '1 hour'")
        hook.status = 200
        page.get_by_role("button", name="Retry").click()
        expect(page).to_have_url(f"{site}/panels/heart/digests")
        once_it_shows(page, page.locator("main:not(:has(#undelivered))"))
        assert db.execute("select from outbox where delivered_at is null").rowcount == 0
        assert f"{site}/panels/heart/variants/1" in json.dumps(json.loads(hook.requests[-1][1]))


def test_pages_say_how_far_the_scoring_is_or_what_it_waits_for(client, store, db, week):
    add_panel(db)
    ingest(store, week.file([sub(1, 1, summary=text(0.9))]), Options())
    client.sign_in(db)
    assert "This app runs no jobs itself" in client.get("/start").text
    assert client.submit("/start/load").status_code == 400

    client.app.state.runs_jobs = True
    background.start(db)
    assert "wait for an administrator to choose a model" in client.get("/start").text
    background.report_step(db, "Scoring", 0.425)
    assert "Scoring: 42%" in client.get("/panels/heart").text
    background.report_scoring_problem(db, "the model is away")
    assert "tried again each minute: the model is away" in client.get("/start").text

    client.sign_in(db, "bea", "manager", get(db, "heart"))
    assert client.submit("/start/load").status_code == 403
