import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from uuid import uuid4

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient

from tests.support.releases import sub, text
from tests.support.review import add_panel
from vuswatch.web.app import create_app
from vuswatch.web.settings import WebSettings
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import PanelRole, Secret

expect.set_options(timeout=30_000)


class Client(TestClient):
    def sign_in(self, db, name="ada", role=None, panel=None):
        """As an administrator, unless a role is given."""
        account = accounts.add(db, name, admin=role is None)
        if panel:
            accounts.grant(db, account, panel.id, PanelRole(role))
        self.get("/sign-in", params={"key": accounts.issue(db, account, Secret.LINK), "next": "/account"})
        self.csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/account").text)[1]
        return account

    def submit(self, path, files=None, **fields):
        return self.post(path, data={"csrf": self.csrf, "once": uuid4().hex, **fields}, files=files)


@pytest.fixture
def open_app(store):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            Client(create_app(store, WebSettings(**settings)), base_url="http://127.0.0.1")
        )


@pytest.fixture
def client(open_app):
    return open_app()


@pytest.fixture
def panel(db, week):
    """`heart`, whose queue is the variants 1, 2 and 3."""
    added = add_panel(db)
    week(*(sub(n, n, summary=text(1 - n / 10)) for n in (1, 2, 3)))
    return added


@pytest.fixture
def serve_options():
    """Most tests run the jobs themselves, with a scorer that gives the scores that they state."""
    return ["--no-jobs"]


@pytest.fixture
def link(store, serve_options):
    command = [sys.executable, "-m", "vuswatch", "serve", "--port", "0", *serve_options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, link):
    """The test fails on an error in the console, other than a form's refusal, and on a request to another site."""
    address, faults = link.split("/sign-in")[0], []
    with browser.new_context(base_url=address, viewport={"width": 1440, "height": 900}) as context:
        opened = context.new_page()
        opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
        opened.on("pageerror", faults.append)
        opened.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        yield opened
    assert [fault for fault in faults if not re.search("status of (400|409|428)", str(fault))] == []
