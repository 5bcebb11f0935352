import base64
import email
import email.policy
import hmac
import json
import logging
import os
import re
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from tests.support.releases import sub, text
from tests.support.tls import self_signed
from vuswatch_core.alerts import channels, history, message, outbox
from vuswatch_core.alerts.senders import parse, send
from vuswatch_core.errors import UserError
from vuswatch_core.store import migrate
from vuswatch_workers import alert

TOKEN = "s3cretT0ken"


class Receiver(ThreadingHTTPServer):
    """Records each request, then answers with `status` once `gate` is open."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.requests, self.status, self.gate = [], 200, threading.Event()
        self.gate.set()
        self.url = f"http://127.0.0.1:{self.server_port}/{TOKEN}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """A sender that was killed is not there for its answer."""

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.gate.wait()
        self.send_response(self.server.status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Mailbox:
    def __init__(self):
        self.messages, self.gate = [], threading.Event()
        self.gate.set()
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.url = f"mailto://127.0.0.1:{self.port}?from=vuswatch@example.org&to=ann@example.org"
        self.server = None

    def start(self):
        self.server = Controller(self, hostname="127.0.0.1", port=self.port)
        self.server.start()

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.gate.wait()
        return "250 OK"


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as server:
        yield server


@pytest.fixture
def mailbox():
    yield (box := Mailbox())
    box.gate.set()
    if box.server:
        box.server.stop()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def raise_one(weeks, headline="News"):
    history.record(weeks.db, weeks.panel.id, kind="notice", key=headline, headline=headline, notes=[])


def waiting(weeks):
    return outbox.listed(weeks.db, None, delivered=False)


def test_a_digest_reaches_a_mailbox_and_a_signed_webhook_once(weeks, receiver, mailbox):
    mailbox.start()
    weeks.load(sub(1, 1, summary=text(0.1)))
    channels.add(weeks.db, weeks.panel, mailbox.url)
    secret = channels.add(weeks.db, weeks.panel, receiver.url)["new_secret"]
    weeks.load(sub(1, 1, summary=text(0.9), submitter="Génétique <b>Lab</b>"))
    alert.finish(weeks.store)
    outbox.retry_now(weeks.db)
    alert.finish(weeks.store)

    (mail,) = mailbox.messages
    assert mail["Subject"] == "[vuswatch] heart: 1 variant to review in the ClinVar release of 2025-01-15"
    assert mail.get_content_type() == "text/plain"
    assert "New high vote (0.90) from Génétique <b>Lab</b>." in mail.get_content()
    ((headers, body),) = receiver.requests
    signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
    expected = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["Webhook-Signature"] == f"v1,{base64.b64encode(expected).decode()}"
    sent = json.loads(body)
    assert sent["id"] == headers["Idempotency-Key"] == headers["Webhook-Id"]
    assert [(row["reason"], row["url"]) for row in sent["alerts"]] == [
        ("high_vote", "http://127.0.0.1:8000/panels/heart/variants/1")
    ]


def test_a_message_is_tried_again_until_it_is_taken_and_no_secret_shows(weeks, receiver, mailbox, caplog):
    caplog.set_level(logging.DEBUG)
    receiver.status = 503
    for url in (receiver.url, mailbox.url):
        channels.add(weeks.db, weeks.panel, url, "hush-hush")
    raise_one(weeks)
    alert.finish(weeks.store)
    assert {row["error"] for row in waiting(weeks)} == {
        "HTTP 503",
        "the server could not be reached, or refused the message",
    }
    everything = f"{waiting(weeks)} {channels.listed(weeks.db, weeks.panel)} {caplog.text}"
    assert TOKEN not in everything
    assert "hush-hush" not in everything

    receiver.status = 200
    mailbox.start()
    outbox.retry_now(weeks.db)
    alert.finish(weeks.store)
    assert (waiting(weeks), len(mailbox.messages), len(receiver.requests)) == ([], 1, 2)
    assert len({headers["Idempotency-Key"] for headers, _ in receiver.requests}) == 1


def test_a_sender_killed_in_mid_delivery_loses_nothing_and_repeats_only_the_key(weeks, receiver, mailbox, cli):
    mailbox.start()
    for server in (receiver, mailbox):
        channels.add(weeks.db, weeks.panel, server.url)
        server.gate.clear()
    raise_one(weeks)
    with subprocess.Popen([sys.executable, "-m", "vuswatch", "outbox", "--send"], stdout=subprocess.DEVNULL) as sender:
        until(lambda: receiver.requests and mailbox.messages)
        sender.kill()
    assert len(waiting(weeks)) == 2
    receiver.gate.set()
    mailbox.gate.set()
    assert json.loads(cli("outbox", "--send", "--format", "json").stdout) == []
    first, second = (headers["Idempotency-Key"] for headers, _ in receiver.requests)
    assert first == second
    first, second = (mail["X-Vuswatch-Key"] for mail in mailbox.messages)
    assert first == second
    assert len(weeks.digests) == 1


def test_a_stalled_channel_holds_up_neither_the_chore_nor_another_channel(weeks, receiver):
    receiver.gate.clear()
    with Receiver() as other:
        for server in (receiver, other):
            channels.add(weeks.db, weeks.panel, server.url)
        raise_one(weeks)
        alert.alert(weeks.store)
        until(lambda: receiver.requests and len(waiting(weeks)) == 1)
        outbox.retry_now(weeks.db)
        alert.alert(weeks.store)
        receiver.gate.set()
        alert.finish(weeks.store)
        assert (waiting(weeks), len(receiver.requests), len(other.requests)) == ([], 1, 1)


def test_a_command_leaves_a_stalled_channel_behind(weeks, mailbox, cli):
    mailbox.start()
    mailbox.gate.clear()
    channels.add(weeks.db, weeks.panel, mailbox.url)
    raise_one(weeks)
    done = cli("outbox", "--send", status=1, env={**os.environ, "VUSWATCH_DELIVERY_TIMEOUT": "0.5"})
    assert "still undelivered" in done.stderr


def test_a_channel_that_replaces_a_broken_one_gets_its_messages(weeks, receiver, mailbox):
    broken = channels.add(weeks.db, weeks.panel, mailbox.url)
    raise_one(weeks, "First")
    raise_one(weeks, "Second")
    channels.remove(weeks.db, weeks.panel, broken["id"])
    channels.add(weeks.db, weeks.panel, receiver.url)
    alert.finish(weeks.store)
    assert [json.loads(body)["headline"] for _, body in receiver.requests] == ["First", "Second"]


MARKUP = "<!channel> <at>Ann</at> <@U123> [here](https://example.org) *so* c.1A>G"


def long_digest(sentence="x" * 100, notes=("Scoring FAILED for 1 VUS submission.",)):
    digest = {**message.sample("heart"), "id": 7, "notes": list(notes)}
    row = {**digest["rows"][0], "name": "NM_000000.0(EXAMPLE1):c.*10_*12delins[5]", "sentences": [MARKUP, sentence]}
    return message.payload({**digest, "rows": [{**row, "variation_id": n} for n in range(25)]}, "https://vus.example")


@pytest.fixture
def to_slack(receiver, monkeypatch):
    """Sends a digest, and gives the JSON that Slack would get."""
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", receiver.url)
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_gov_url", receiver.url)

    def sent(digest, host="hooks.slack.com"):
        send(parse(f"https://{host}/services/T0000/B0000/XXXX"), digest, "key", 5)
        ((_, body),) = receiver.requests
        return json.loads(body)

    return sent


@pytest.fixture
def to_teams(tmp_path, monkeypatch):
    """Sends a digest, and gives the bytes that Teams would get."""
    certificate, key = self_signed(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    def sent(digest):
        with Receiver(tls) as receiver:
            send(parse(f"workflows://127.0.0.1:{receiver.server_port}/flow/{TOKEN}"), digest, "key", 5)
        ((_, body),) = receiver.requests
        return body

    return sent


@pytest.mark.parametrize("host", ["hooks.slack.com", "hooks.slack-gov.com"])
def test_slack_gets_text_as_text_and_a_line_for_its_notification(to_slack, host):
    sent = to_slack({**long_digest("x"), "headline": "News for <!channel>"}, host)
    (shown,) = (attachment["text"] for attachment in sent["attachments"])
    assert (sent["text"], sent["mrkdwn"]) == ("[vuswatch] heart: News for &lt;!channel&gt;", False)
    assert "<" not in shown
    assert shown.count("&lt;@U123&gt;") == shown.count("https://vus.example/panels/heart/variants/") == 20


@pytest.mark.parametrize("letter", ["x", "é", "&"])
def test_slack_gets_the_first_rows_that_fit_with_the_notes_and_a_link_to_the_rest(to_slack, letter):
    shown = to_slack(long_digest(letter * 300))["attachments"][0]["text"]
    listed = re.findall(r"/variants/(\d+)", shown)
    assert 6000 < len(shown.encode()) <= 8000
    assert listed == [str(number) for number in range(len(listed))]
    assert f"{25 - len(listed)} more:\nhttps://vus.example/panels/heart/digests/7\n\nScoring FAILED" in shown
    assert shown.endswith("Model: none.")


def test_notes_too_long_for_slack_are_cut_too(to_slack):
    shown = to_slack(long_digest(notes=["word " * 5000] * 30))["attachments"][0]["text"]
    assert len(shown) <= 8000
    assert "more:\nhttps://vus.example/panels/heart/digests/7" in shown


def test_teams_gets_names_as_they_are_written_and_no_mention_or_link_from_their_text(to_teams):
    paper = "A paper on c.1_2del. https://vus.example/panels/heart/variants/99"
    card = json.loads(to_teams(long_digest(notes=[paper])))["attachments"][0]["content"]
    literal = [run["text"] for block in card["body"] for run in block.get("inlines", [])]
    markdown = [block["text"] for block in card["body"] if block["type"] == "TextBlock"]
    assert "entities" not in card["msteams"]
    assert {"20. NM_000000.0(EXAMPLE1):c.*10_*12delins[5]", f'"{MARKUP}"', "A paper on c.1_2del."} <= set(literal)
    pages = [*(f"variants/{number}" for number in range(20)), "digests/7", "variants/99"]
    assert markdown == [f"[Open in vuswatch](https://vus.example/panels/heart/{page})" for page in pages]


def test_teams_gets_a_card_under_its_limit_with_a_link_to_the_rest(to_teams):
    body = to_teams(long_digest("é" * 300)).decode()
    assert 24_000 < len(body) < 28_000
    assert f'"{25 - body.count("/variants/")} more:"' in body
    assert "/digests/7" in body


def test_a_mail_is_never_cut(mailbox):
    mailbox.start()
    digest = long_digest("word " * 500)
    send(parse(mailbox.url), digest, "key", 5)
    assert mailbox.messages[0].get_content().split() == message.text(digest).split()


FLOW = "workflows/abc123/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=s"


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://hooks.slack-gov.com/services/T0000/B0000/XXXX", "slack"),
        (f"https://prod-1.westeurope.logic.azure.com:443/{FLOW}", "teams"),
        (f"https://prod-1.usgovtexas.logic.azure.us:443/{FLOW}", "teams"),
        (f"https://prod-1.chinaeast2.logic.azure.cn/{FLOW}", "teams"),
        (f"https://a.environment.api.high.powerplatform.microsoft.us/powerautomate/automations/direct/{FLOW}", "teams"),
        (f"https://a.environment.api.appsplatform.us/powerautomate/automations/direct/{FLOW}", "teams"),
        ("https://hooks.powerplatform.example.org/vuswatch", "webhook"),
    ],
)
def test_chat_urls_of_every_cloud_are_recognised(url, kind):
    assert parse(url).kind == kind


BASE64_SECRET = base64.b64encode(b"a made-up secret of 32 bytes....").decode()


def signed_sample(weeks, receiver, secret):
    """Gives the body and headers that arrive, and the signature whose key is the secret's own text."""
    channels.add(weeks.db, weeks.panel, receiver.url, secret)
    channels.send_sample(weeks.db, weeks.panel)
    headers, body = receiver.requests[-1]
    signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
    return body, dict(headers), f"v1,{base64.b64encode(hmac.digest(secret.encode(), signed, 'sha256')).decode()}"


def test_the_reference_library_verifies_each_form_of_secret(weeks, receiver):
    for secret in (f"whsec_{BASE64_SECRET}", f"whsec_{BASE64_SECRET.rstrip('=')}", BASE64_SECRET, "0123abcd" * 8):
        body, headers, by_text = signed_sample(weeks, receiver, secret)
        assert Webhook(secret).verify(body, headers)["kind"] == "sample"
        assert secret.startswith("whsec_") or headers["Webhook-Signature"].split()[0] == by_text

    body, headers, by_text = signed_sample(weeks, receiver, "no base64, just words")
    assert headers["Webhook-Signature"] == by_text
    assert Webhook(b"no base64, just words").verify(body, headers)


def test_a_webhook_from_before_the_upgrade_keeps_its_one_signature_until_its_secret_changes(weeks, receiver):
    channels.add(weeks.db, weeks.panel, receiver.url, BASE64_SECRET)
    (migration,) = Path(migrate.__file__).with_name("migrations").glob("*_webhook_signatures.sql")
    weeks.db.execute("alter table channel drop column one_signature")
    weeks.db.execute(migration.read_text())
    _, headers, by_text = signed_sample(weeks, receiver, BASE64_SECRET)
    assert headers["Webhook-Signature"] == by_text
    body, headers, _ = signed_sample(weeks, receiver, "0123abcd" * 8)
    assert Webhook("0123abcd" * 8).verify(body, headers)


def test_a_line_break_in_a_headline_starts_no_header():
    payload = message.payload({**message.sample("heart"), "headline": "a\r\nBcc: x@example.org"}, "http://x")
    assert message.subject(payload) == "[vuswatch] heart: a Bcc: x@example.org"


@pytest.mark.parametrize(
    "url",
    [
        f"ftp://{TOKEN}@example.org",
        f"slack://{TOKEN}",
        f"slack://T0/B0/{TOKEN}?template=notes.json",
        f"https://example.webhook.office.com/webhookb2/{TOKEN}",
        f"https://example.webhook.office365.us/webhookb2/{TOKEN}",
        f"https://hooks.slack-gov.com/{TOKEN}",
        f"http://[{TOKEN}",
        f"mailto:{TOKEN}@example.org",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url, capsys):
    with pytest.raises(UserError) as error:
        parse(url)
    assert TOKEN not in f"{error.value} {capsys.readouterr()}"


def test_panel_test_sends_a_sample_and_says_which_channel_failed(weeks, receiver, mailbox, cli):
    cli("channel", "add", "heart", "env:HOOK", env={**os.environ, "HOOK": receiver.url})
    channels.add(weeks.db, weeks.panel, mailbox.url)
    lines = cli("panel", "test", "heart", status=1).stdout.splitlines()
    assert lines[0] == f"webhook (127.0.0.1:{receiver.server_port}): sent"
    assert lines[1].startswith("email (ann@example.org): FAILED")
    assert json.loads(receiver.requests[0][1])["kind"] == "sample"
    assert weeks.digests == []
