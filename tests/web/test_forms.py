"""In Chromium: a curator keeps her place and her work, and a form takes effect once, on what she saw."""

import select
import socket
import socketserver
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import uvicorn
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from tests.support.lab_list import reconciled, upload
from tests.support.releases import sub, text
from tests.support.review import add_panel, ids
from tests.support.tls import self_signed
from vuswatch.web.app import create_app
from vuswatch.web.routes import places, queues
from vuswatch.web.settings import WebSettings
from vuswatch_core.alerts import channels, history
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.panel import entries, get
from vuswatch_core.review import accounts, decisions, panel_edits, reconcile
from vuswatch_core.review.decisions import Decision
from vuswatch_core.review.terms import MarkVerb, Secret, Verb

SUBS = [sub(n, n, summary=text(1 - n / 20)) for n in range(1, 9)]


@contextmanager
def served(store, **settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(store, WebSettings(**settings)), log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def heart(db, week):
    """Its queue is the variants 1 to 8, which are named c.3A>G, c.6A>G and so on."""
    added = add_panel(db)
    week(*SUBS)
    return added


@pytest.fixture
def link(store, db):
    """To an app in this process, so that a test can change its settings."""
    with served(store) as port:
        yield f"http://127.0.0.1:{port}/sign-in?key={accounts.issue(db, accounts.owner(db), Secret.LINK)}"


@pytest.fixture
def page(page, link):
    page.goto(link)
    return page


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def go(page, *pressed):
    """The last key loads a page."""
    with page.expect_navigation():
        keys(page, *pressed)
    page.wait_for_function("() => document.body.ariaBusy === 'false'")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def click(page, target, **options):
    with page.expect_navigation():
        target.click(**options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_she_goes_on_from_where_she_was(heart, page, db, monkeypatch):
    page.goto("/panels/heart")
    go(page, *"jjjjjt")
    expect(page.get_by_role("status")).to_contain_text("admin took up GENE1 c.15A>G.")
    go(page, *"js")
    assert (ids(db, heart, state="taken"), ids(db, heart, state="snoozed")) == ([5], [6])
    go(page, "u")
    keys(page, *"jd", *"Abandoned", "Escape")
    expect(page.locator("[data-row] :checked")).to_have_count(0)
    go(page, *"js")
    snoozed = decisions.trail(db, heart.id)[0]
    assert (snoozed["variation_ids"], snoozed["note"]) == ([7], None)

    # The queue is now 1, 2, 3, 4, 6, 8, and with three rows to a page, `n` has to turn one.
    for module in (places, queues):
        monkeypatch.setattr(module, "PAGE_ROWS", 3)
    page.goto("/panels/heart")
    go(page, *"jj", "Enter")
    for following in ("c.9A>G", "c.12A>G"):
        go(page, "s")
        go(page, "n")
        expect(page.get_by_role("heading", level=1)).to_contain_text(following)
    go(page, "n")
    go(page, "n")
    go(page, "b")
    assert page.url.endswith("/panels/heart?page=2")
    expect(page.get_by_role("link", name="c.24A>G")).to_be_focused()

    page.goto("/panels/heart?direction=benign")
    go(page, "j", "Enter")
    expect(page.locator(".figures dt").nth(1)).to_have_text("Benign score")


def test_a_digest_is_followed_and_gives_its_reason(heart, page, db, week):
    week(*(replace(each, classification="Pathogenic") if each.variant in (4, 7) else each for each in SUBS))
    digest = history.digests(db, heart.id)[0]["id"]
    first, second = history.digest(db, heart.id, digest)["rows"]
    page.goto(f"/panels/heart/digests/{digest}")
    go(page, "j", "Enter")
    expect(page.locator("#alert")).to_contain_text(f"towards pathogenic: {first['detail']}")
    go(page, "t")
    go(page, "n")
    assert f"/variants/{second['variation_id']}?" in page.url
    go(page, "b")
    assert page.url.endswith(f"/digests/{digest}")
    expect(page.locator("[data-open]").last).to_be_focused()


def test_a_form_takes_effect_once(heart, page, db):
    page.goto("/panels/heart/variants/1")
    click(page, button(page, "Snooze"), click_count=2)
    expect(page.locator("[data-key=u]")).to_be_visible()
    assert [row["verb"] for row in decisions.trail(db, heart.id)] == ["snooze"]
    page.goto(page.url)
    expect(page.locator("[data-key=u]")).to_have_count(0)

    page.goto("/account")
    click(page, button(page, "Make a token"))
    token = page.locator("#secret").inner_text()
    page.reload()
    assert accounts.holder(db, token, Secret.TOKEN) and token not in page.content()

    for name in ("Ben", "Cleo"):
        accounts.add(db, name)
    page.goto("/users")
    button(page, "Remove").first.dblclick()
    expect(page.get_by_role("dialog")).to_contain_text("Remove Ben?")
    button(page, "Cancel").click()
    assert len(accounts.accounts(db)) == 3
    button(page, "Remove").first.click()
    click(page, button(page.get_by_role("dialog"), "Remove"), click_count=2)
    assert [account.name for account in accounts.accounts(db)] == ["admin", "Cleo"]


def test_with_no_script_a_form_still_takes_effect_once_and_asks_first(client, db, panel):
    client.sign_in(db)

    def comment(_):
        return client.submit("/panels/heart/decide", verb="comment", variation_ids=1, note="Hm", once="same")

    with ThreadPoolExecutor(4) as pool:
        assert {reply.status_code for reply in pool.map(comment, range(4))} == {200}
    assert decisions.count(db, panel.id) == 1
    asked = client.submit("/panels/heart/list", pasted="GENE2", change="entries")
    assert asked.status_code == 428 and "Removed 1 row: GENE1" in asked.text and 'value="GENE2"' in asked.text


def test_a_stale_page_is_refused_and_keeps_what_she_typed(heart, page, db):
    page.goto("/panels/heart")
    decisions.decide(db, heart.id, "ben", Decision(Verb.TAKE, [2]))
    keys(page, *"jxjxd", *"Common", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("ben took up NM_000001.1(GENE1):c.6A>G")
    expect(page.get_by_label("Reason or comment")).to_have_value("Common")
    assert ids(db, heart, state="dismissed") == []
    click(page, button(page, "Dismiss"))
    assert (ids(db, heart, state="dismissed"), ids(db, heart, state="taken")) == ([1], [2])

    decisions.decide(db, heart.id, "ben", Decision(Verb.TAKE, [3]))
    page.wait_for_function("() => document.body.ariaBusy === 'false'")
    keys(page, *"jd", *"Benign", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("You had typed: Benign")
    go(page, *"js")
    snoozed = decisions.trail(db, heart.id)[0]
    assert (snoozed["variation_ids"], snoozed["note"]) == ([4], None)

    page.goto("/panels/heart/settings")
    panel_edits.save(db, "heart", Edit(threshold=0.9), actor="ben")
    page.get_by_label("Name", exact=True).fill("Children's heart/lung")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("ben changed the threshold from 0.8 to 0.9")
    click(page, button(page, "Save"))
    assert get(db, "Children's heart/lung").threshold == 0.9
    page.goto("/panels/heart/variants/3")
    go(page, "t")
    go(page, "b")
    expect(page.get_by_role("heading", level=1)).to_have_text("Children's heart/lung")


def test_a_list_is_corrected_replaced_and_put_back(heart, page, db):
    page.goto("/new-panel")
    page.get_by_label("Name", exact=True).fill("lab")
    listed = b"Chrom,Pos,Ref,Alt,Case\n1,1001,A,G,A1\n"
    page.get_by_label("Or choose a file").set_input_files({"name": "l.csv", "mimeType": "text/csv", "buffer": listed})
    button(page, "Create the panel").click()
    expect(page.get_by_role("alert")).to_contain_text("“Build of positions”")
    page.get_by_text("How to read it", exact=True).click()
    page.get_by_label("Build of positions").select_option("GRCh38")
    click(page, button(page, "Create the panel"))
    page.reload()
    expect(page.get_by_role("heading", name="1 variant matched")).to_be_visible()

    page.get_by_label("Paste genes").fill("GENE11\nNOSUCH9")
    click(page, button(page, "Add these"))
    click(page, button(page, "Use GENE1"))
    click(page, button(page, "Remove NOSUCH9"))
    before = entries(db, get(db, "lab"))
    assert [(row.text, row.cells) for row in before] == [(before[0].text, {"Case": "A1"}), ("GENE1", {})]

    page.get_by_label("Paste genes").fill("GENE2")
    button(page, "Replace the whole list").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Removed 2 rows: {before[0].text}, GENE1")
    click(page, button(page.get_by_role("dialog"), "Replace the whole list"))
    page.goto("/panels/lab/audit")
    expect(page.locator("tbody tr").first).to_contain_text("Added 1 row: GENE2")
    click(page, page.get_by_role("button", name="Undo action").first)
    assert entries(db, get(db, "lab")) == before


def test_the_trail_names_every_variant_and_a_return_blocks_no_undo(heart, page, db, week):
    decisions.decide(db, heart.id, "ben", Decision(Verb.DISMISS, range(1, 9), "Seen"))
    week(*SUBS, sub(20, 2, lab=2))
    page.goto("/panels/heart/audit")
    click(page, page.get_by_role("link", name="3 more"))
    expect(page.locator("tbody a")).to_have_text([f"GENE1 c.{3 * n}A>G" for n in range(1, 9)])
    click(page, page.get_by_role("button", name="Undo action"))
    assert (sorted(ids(db, heart)), ids(db, heart, state="returned")) == (list(range(1, 9)), [2])


def test_a_sample_goes_through_a_mail_server_or_looks_like_a_failure(page, db):
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope.rcpt_tos)
            return "250 OK"

    panel, inbox, port = add_panel(db), Inbox(), free_port()
    page.goto("/panels/heart/settings")
    page.get_by_label("URL of an email").fill(f"mailto://127.0.0.1:{port}?from=app@example.org&to=lab@example.org")
    click(page, button(page, "Add the channel"))
    mail = Controller(inbox, hostname="127.0.0.1", port=port)
    mail.start()
    try:
        click(page, button(page, "Send a sample"))
        expect(page.get_by_role("status")).to_contain_text("sample sent")
        page.reload()
    finally:
        mail.stop()
    assert inbox == [["lab@example.org"]]
    click(page, button(page, "Send a sample"))
    expect(page.locator(".bad[role=alert]")).to_contain_text("The sample was not sent")

    button(page, "Remove").click()
    expect(page.get_by_role("dialog")).to_contain_text(channels.listed(db, panel)[0]["label"])
    click(page, button(page.get_by_role("dialog"), "Remove"))
    assert channels.listed(db, panel) == []


def test_the_lab_list_is_followed_and_a_colleagues_mark_is_not_overridden(heart, page, db):
    lab = upload(db, "A1,3,VUS,2023-01-20", "A2,6,VUS,2023-01-20")
    first, _ = reconciled(db)
    page.goto("/panels/lab/reconcile")
    reconcile.mark(db, lab, "ben", reconcile.Marking(verb=MarkVerb.MARK, rows=[first["row_id"]], note="Amended"))
    keys(page, *"jm")
    expect(page.get_by_role("alert")).to_contain_text(f"ben dealt with (row {first['row_id']}): Amended")
    assert decisions.count(db, lab.id) == 1
    _, second = reconciled(db)
    click(page, page.locator("[data-open]").first)
    go(page, "n")
    assert f"/variants/{second['variation_id']}?show=all" in page.url


def test_a_snooze_ends_at_midnight(heart, browser, store, db):
    """The database's clock can't be set, so its time zone is: to just before midnight, and then to just after."""
    now = datetime.now(UTC)
    midnight = (now + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
    decisions.decide(db, heart.id, "ben", Decision(Verb.SNOOZE, [2]))
    db.execute("update decision set snoozed_until = %s", [midnight.date()])
    key = accounts.issue(db, accounts.owner(db), Secret.LINK)
    for minutes, tab, words in [(-5, "snoozed", "until"), (1, "returned", "Its snooze ended on")]:
        ahead = (midnight - now) // timedelta(minutes=1) + minutes
        zone = f"LAB{'-' if ahead > 0 else '+'}{abs(ahead) // 60}:{abs(ahead) % 60:02}"
        db.execute(f"alter database {db.info.dbname} set timezone = '{zone}'")
        with served(store) as port, browser.new_context() as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{port}/sign-in?key={key}&next=/panels/heart?state={tab}")
            expect(page.locator("[data-row]")).to_contain_text([f"{words} {midnight.date()}"])


class Relay(socketserver.BaseRequestHandler):
    """A proxy that ends TLS and adds no header, which tells the app the least."""

    def handle(self):
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", self.server.app_port)) as inner,
        ):
            while data := (source := select.select([outer, inner], [], [])[0][0]).recv(2**16):
                (inner if source is outer else outer).sendall(data)


def test_signing_in_behind_a_tls_proxy(heart, browser, store, db, tmp_path):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        proxy.tls.load_cert_chain(*self_signed(tmp_path))
        public = f"https://localhost:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever).start()
        try:
            with (
                served(store, public_url=public) as proxy.app_port,
                browser.new_context(ignore_https_errors=True) as context,
            ):
                page = context.new_page()
                page.goto(f"{public}/panels/heart/variants/2")
                key = accounts.issue(db, accounts.owner(db), Secret.LINK)
                page.get_by_label("Sign-in link").fill(f"{public}/sign-in?key={key}")
                go(page, "Enter")
                go(page, "t")
                assert (page.url, ids(db, heart, state="taken")) == (f"{public}/panels/heart/variants/2", [2])
                assert [cookie["secure"] for cookie in context.cookies()] == [True]
                page.goto(f"{public}/users")
                click(page, button(page, "New sign-in link"))
                expect(page.locator("#secret")).to_contain_text(f"{public}/sign-in?key=")
        finally:
            proxy.shutdown()
