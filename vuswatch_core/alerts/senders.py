"""Sends one message to one channel: by apprise to people, and as signed JSON to a webhook.

Apprise and httpx are imported where they are used: they are slow to load, and most commands send nothing.
"""

import base64
import hashlib
import hmac
import html
import json
import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlsplit

from vuswatch_core.alerts import message
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.store.sql import Row

_KINDS = {"NotifyEmail": "email", "NotifySlack": "slack", "NotifyWorkflows": "teams"}
_SCHEMES = ("mailto", "mailtos", "slack", "workflow", "workflows", "http", "https")
# Apprise's other options can read files on this machine, or fetch other URLs.
_MAIL_OPTIONS = {"to", "cc", "bcc", "from", "name", "reply", "user", "pass", "smtp", "mode", "verify"}
_TEAMS_OPTIONS = {"api-version", "ver", "sp", "sv", "sig", "pa", "route"}
_OPTIONS = _MAIL_OPTIONS | _TEAMS_OPTIONS
# A URL on one of these hosts is meant for chat, so one that apprise can't read is a mistake and no webhook.
_CHAT_HOSTS = re.compile(r"(^|\.)(slack(-gov)?\.com|logic\.azure\.com|powerplatform\.com|office\.com|office365\.us)$")
# Slack cuts an attachment's text here, counted in UTF-8 with `<`, `>` and `&` escaped.
SLACK_BYTES = 8000
# Teams refuses a message over 28 kB, which includes the envelope around the card.
TEAMS_CARD_BYTES = 27_000
_FORMS = "mailtos://user:password@host?to=you@example.org, a Slack or Teams webhook's URL, or your own https:// URL"

# These would log a channel's URL, which is its secret.
for _library in ("apprise", "httpx", "httpcore", "urllib3"):
    logging.getLogger(_library).setLevel(logging.WARNING)
logging.getLogger("apprise").propagate = False


@dataclass(frozen=True)
class Channel:
    kind: str
    label: str
    url: str = field(repr=False)
    secret: str | None = field(default=None, repr=False)
    one_signature: bool = False
    """Its receiver was set up when there was only ever one signature, and may compare the header as a whole."""


def parse(url: str, secret: str | None = None) -> Channel:
    """Work out which kind of channel the URL names. The URL is a secret, so no error quotes it."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        web = parts.scheme in ("http", "https")
        host = f"{parts.hostname}:{parts.port}" if web and parts.port else parts.hostname
    except ValueError:
        raise UserError(f"a channel is {_FORMS}") from None
    if parts.scheme not in _SCHEMES or not host or len(url) > 2000 or not re.fullmatch(r"[!-~]+", url):
        raise UserError(f"a channel is {_FORMS}, with spaces and accents percent-encoded")
    if web and not (_CHAT_HOSTS.search(parts.hostname or "") or _is_teams_workflow(url)):
        if secret and not _signing_keys(secret)[0]:
            raise UserError("the secret has nothing after whsec_")
        return Channel(kind="webhook", label=host, url=url, secret=secret)
    if not {name.lower() for name in parse_qs(parts.query.replace(";", "&"))} <= _OPTIONS:
        raise UserError(f"a channel's URL takes only these options: {', '.join(sorted(_OPTIONS))}")
    service = _service(url)
    kind = _KINDS.get(type(service).__name__)
    if kind is None or (kind == "email" and not service.targets):
        raise UserError(f"the channel's URL is incomplete, or of a retired kind: a channel is {_FORMS}")
    label = ", ".join(address for _, address in service.targets) if kind == "email" else kind.title()
    return Channel(kind=kind, label=label, url=url)


def send(channel: Channel, payload: Row, key: str, timeout: float) -> None:
    """`key` is the same in every attempt at one message. An OutageError says why it failed, and holds no secret."""
    if channel.kind == "webhook":
        _post(channel, payload, key, timeout)
    else:
        _notify(channel, payload, key, timeout)


def _is_teams_workflow(url: str) -> bool:
    """Apprise knows the hosts of each of Microsoft's clouds."""
    from apprise.plugins.workflows import NotifyWorkflows

    return bool(NotifyWorkflows.parse_native_url(url))  # type: ignore[no-untyped-call]


def _service(url: str) -> Any:
    import apprise

    asset = apprise.AppriseAsset(app_id="vuswatch", app_desc="vuswatch", async_mode=False, http_redirects=False)
    return apprise.Apprise.instantiate(url, asset=asset)


def _notify(channel: Channel, payload: Row, key: str, timeout: float) -> None:
    import apprise

    service = _service(channel.url)
    service.socket_connect_timeout = service.socket_read_timeout = timeout
    service.include_image = service.include_footer = False
    title = ""
    if channel.kind == "email":
        title = message.subject(payload)
        service.notify_format = apprise.NotifyFormat.TEXT
        service.headers["X-Vuswatch-Key"] = key
    elif channel.kind == "slack":
        payload = message.cut_to_fit(payload, lambda cut: len(_slack_text(message.text(cut)).encode()) <= SLACK_BYTES)
        # Apprise sends only an attachment and has no option for more, but Slack's notifications show `text`.
        post, preview = service._send, _slack_text(message.subject(payload))
        service._send = lambda url, fields, **options: post(url, {"text": preview, **fields}, **options)
    else:
        payload = message.cut_to_fit(payload, lambda cut: len(json.dumps(message.card(cut))) <= TEAMS_CARD_BYTES)
        card = {"contentType": "application/vnd.microsoft.card.adaptive", "content": message.card(payload)}
        service.gen_payload = lambda **_: {"type": "message", "attachments": [{**card, "contentUrl": None}]}
    result = apprise.Apprise(service, asset=service.asset).notify(message.text(payload), title, body_format="text")
    if not result:
        status = re.search(r"error=(\d{3})", " ".join(entry.message for entry in result.logs()))
        raise OutageError(f"HTTP {status[1]}" if status else "the server could not be reached, or refused the message")


def _slack_text(text: str) -> str:
    return html.escape(text, quote=False)


def _signing_keys(secret: str) -> list[bytes]:
    """Without `whsec_`, the key is the secret's text. Standard Webhooks libraries decode it from base64 even so."""
    if not secret.isprintable():
        raise UserError("a secret cannot hold line breaks or other control characters")
    keys = [] if secret.startswith("whsec_") else [secret.encode()]
    encoded = secret.removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        keys.append(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    if not keys:
        raise UserError("a secret that begins with whsec_ goes on in base64")
    return keys


def _post(channel: Channel, payload: Row, key: str, timeout: float) -> None:
    """Signed as the Standard Webhooks specification says."""
    import httpx

    body = json.dumps({"id": key, **payload}).encode()
    now = str(int(time.time()))
    signed = f"{key}.{now}.".encode() + body
    signatures = [
        "v1," + base64.b64encode(hmac.digest(signing_key, signed, hashlib.sha256)).decode()
        for signing_key in _signing_keys(channel.secret or "")
    ]
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "vuswatch",
        "Idempotency-Key": key,
        "Webhook-Id": key,
        "Webhook-Timestamp": now,
        "Webhook-Signature": signatures[0] if channel.one_signature else " ".join(signatures),
    }
    try:
        with httpx.stream("POST", channel.url, content=body, headers=headers, timeout=timeout) as response:
            if not response.is_success:
                raise OutageError(f"HTTP {response.status_code}")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise OutageError(f"no answer ({type(error).__name__})") from None
