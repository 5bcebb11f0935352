"""A digest as it is sent: JSON for a webhook, a card for Teams, and plain text for the rest. No I/O."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import PurePath
from textwrap import shorten

from vuswatch_core.alerts.events import ALERT_FIELDS
from vuswatch_core.files.export import NOTICE, printable
from vuswatch_core.panels.panel import panel_path
from vuswatch_core.store.sql import Row
from vuswatch_core.wording import as_sentence

MOST_ROWS = 20
LONGEST_NOTE = 1000


def panel_url(public_url: str, panel: str) -> str:
    return f"{public_url}{panel_path(panel)}"


def payload(digest: Row, public_url: str, most: int | None = MOST_ROWS) -> Row:
    """The webhook's JSON for a digest from `history.digest`. The other forms are made from this one."""
    panel = panel_url(public_url, digest["panel"])
    rows = [
        {**{name: row[name] for name in ALERT_FIELDS}, "url": f"{panel}/variants/{row['variation_id']}"}
        for row in digest["rows"][:most]
    ]
    return {
        **{name: digest[name] for name in ("kind", "panel", "headline", "notes")},
        "release_date": digest["release_date"] and str(digest["release_date"]),
        # A model can be named by its folder, and the server's paths are nobody else's business.
        "model": model.name if (model := PurePath(digest["model"] or "")).is_absolute() else digest["model"],
        "alerts": rows,
        "more": len(digest["rows"]) - len(rows),
        "url": f"{panel}/digests/{digest['id']}" if digest["id"] and rows else panel,
        "notice": NOTICE,
    }


def subject(message: Row) -> str:
    return _line(f"[vuswatch] {message['panel']}: {message['headline']}")


def text(message: Row) -> str:
    return "\n\n".join("\n".join(filter(None, [*map(_line, lines), url])) for lines, url in _blocks(message)) + "\n"


def card(message: Row) -> Row:
    """An Adaptive Card, for Teams.

    The words go in TextRuns, which show Markdown as it is written. A TextBlock would read the `_` and `*` of a
    variant's name as emphasis, and on phones it shows the backslashes that would prevent that.
    """
    body: list[Row] = []
    for lines, url in _blocks(message):
        for number, line in enumerate(lines):
            run = {"type": "TextRun", "text": _line(line)}
            if number == 0 and len(lines) > 1:
                run["weight"] = "Bolder"
            body.append({"type": "RichTextBlock", "inlines": [run], "spacing": "None" if number else "Medium"})
        if url:
            body.append({"type": "TextBlock", "text": f"[Open in vuswatch]({url})", "spacing": "None"})
    return {"type": "AdaptiveCard", "version": "1.4", "body": body, "msteams": {"width": "full"}}


def cut_to_fit(message: Row, fits: Callable[[Row], bool]) -> Row:
    """Leave out the least urgent rows, and then the last notes, until it fits. The link to the rest counts them."""
    message = {**message, "notes": [shorten(note, LONGEST_NOTE, placeholder=" ..") for note in message["notes"]]}
    while not fits(message) and (part := next((part for part in ("alerts", "notes") if message[part]), None)):
        message = {**message, part: message[part][:-1], "more": message["more"] + 1}
    return message


def _blocks(message: Row) -> Iterator[tuple[list[str], str | None]]:
    """Lines, and the link that follows them."""
    yield [f"{message['panel']}: {message['headline']}."], message["url"] if message["kind"] == "backlog" else None
    for number, row in enumerate(message["alerts"], 1):
        name = row["name"] or f"{row['gene'] or ''} VariationID {row['variation_id']}"
        reason = shorten(as_sentence(row["detail"]), 400, placeholder=" ..")
        # Where the status has changed, the detail opens with that.
        still = f" Still {row['status']}." if row["status"] and row["status"] == row["former_status"] else ""
        quoted = [f'"{sentence}"' for sentence in row["sentences"]]
        title = f"{number}. {name[:150]}{' (on your list)' if row['listed'] else ''}"
        yield [title, f"{reason}.{still}", *quoted], row["url"]
    if message["more"]:
        yield [f"{message['more']:,} more:"], message["url"]
    panel = re.sub(r"/digests/\d+$", "", message["url"])
    for note in message["notes"]:
        words, page = split_link(note)
        yield ([words], panel + page) if page else ([note], None)
    if message["kind"] != "notice":
        yield [f"{message['notice']} Model: {message['model'] or 'none yet'}."], None


def split_link(note: str) -> tuple[str, str | None]:
    """A note's words and, if it ends with a link to one of the panel's pages, that page's path below the panel's."""
    linked = re.fullmatch(r"(.*) https?://\S+/panels/[^/\s]+(/variants/\d+|/digests/\d+\?counted=\w+)", note, re.DOTALL)
    return (linked[1], linked[2]) if linked else (note, None)


def _line(words: str) -> str:
    return " ".join(printable(words).split())


def sample(panel: str) -> Row:
    """A made-up digest, in the form of `history.digest`."""
    row = {
        "variation_id": 0,
        "gene": "EXAMPLE1",
        "name": "NM_000000.0(EXAMPLE1):c.100A>G (p.Lys34Glu)",
        "reason": "high_vote",
        "reasons": ["high_vote"],
        "detail": "new high vote (0.93) from Example Laboratory",
        "score": 0.93,
        "scv": None,
        "former_status": "VUS",
        "status": "VUS",
        "moved_by": ["Example Laboratory"],
        "direction": "pathogenic",
        "listed": False,
        "sentences": ["In this made-up summary, an assay showed that the variant abolishes the protein's activity."],
    }
    return {
        "id": None,
        "kind": "sample",
        "panel": panel,
        "release_date": date.today(),
        "model": "none",
        "headline": "TEST: this is how a digest looks",
        "notes": ["The variant above is made up."],
        "rows": [row],
    }
