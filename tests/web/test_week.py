"""A curator's week in Chromium, against `vuswatch serve`."""

import csv
from dataclasses import replace

from playwright.sync_api import expect

from tests.support.releases import sub, text

GROWN = "It segregated with disease in six affected relatives (PMID: 2222222)."


def press(page, *keys):
    """The last key loads a page."""
    page.wait_for_load_state()
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def test_from_sign_in_to_export(page, link, week):
    subs = [sub(n, n, summary=text(score)) for n, score in enumerate((0.95, 0.9, 0.85, 0.3, 0.2), 1)]
    week(*subs)
    names = page.locator("tbody [data-open]")

    page.goto(link)
    page.get_by_role("link", name="Panels").click()
    page.get_by_role("link", name="New panel").click()
    page.get_by_label("Name", exact=True).fill("heart")
    page.get_by_label("Paste genes or variants").fill("gene1\nGENE11")
    page.get_by_role("button", name="Create the panel").click()
    expect(page.get_by_role("heading", name="1 gene matched")).to_be_visible()
    page.get_by_role("link", name="Queue").click()
    expect(names).to_have_text(["c.3A>G", "c.6A>G", "c.9A>G", "c.12A>G", "c.15A>G"])

    # The backlog, by keyboard: dismiss two, undo that, dismiss one, snooze another.
    press(page, *"jxjxd", *"Oops", "Enter")
    expect(page.get_by_role("status")).to_contain_text("admin dismissed 2 variants")
    press(page, "u")
    expect(names).to_have_count(5)
    press(page, *"jd", *"Common", "Enter")
    press(page, *"jjs")
    expect(names).to_have_text(["c.6A>G", "c.12A>G", "c.15A>G"])
    page.get_by_label("Select every row").check()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_label("Reason or comment")).to_be_focused()
    expect(names).to_have_count(3)

    week(*subs[:3], replace(subs[3], summary=text(0.99, extra=GROWN)), subs[4], sub(9, 1, lab=2))
    page.get_by_role("link", name="Digests").click()
    page.get_by_role("link", name="1 variant to review").click()
    press(page, "j", "Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("c.12A>G")
    expect(page.locator("mark", has_text="segregated")).to_contain_text("2222222 new")
    press(page, "t")
    press(page, "c", *"Asked", "Enter")
    expect(page.locator("aside")).to_contain_text("Taken up")
    expect(page.locator("aside blockquote")).to_have_text("Asked")
    press(page, "n")
    page.get_by_role("link", name="Open the queue").click()
    press(page, "j", "Enter")
    expect(page.get_by_text("New lab: Example Lab 2")).to_be_visible()
    page.get_by_role("link", name="GENE1").click()
    expect(page.locator("figure circle")).to_have_count(10)  # five outlooks and five scores
    press(page, "b")

    page.get_by_label("High labs").select_option("1")
    page.get_by_role("button", name="Filter").click()
    page.get_by_role("link", name="All", exact=True).click()
    page.get_by_role("link", name="Evidence changed").click()
    assert page.url.endswith("/panels/heart?labs=1&state=all&sort=changed")
    with page.expect_download() as download:
        page.get_by_role("link", name="TSV").click()
    with download.value.path().open(encoding="utf-8") as file:
        exported = [(row["variation_id"], row["state"]) for row in csv.DictReader(file, delimiter="\t")]
    assert exported == [("4", "taken"), ("1", "open"), ("2", "open"), ("3", "snoozed")]

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
