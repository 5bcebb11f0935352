"""Keeps decisions in step with ClinVar: they follow merged variants, and news reopens a dismissal or snooze."""

from vuswatch_core.evidence import novelty
from vuswatch_core.review.accounts import SYSTEM
from vuswatch_core.review.decisions import lock_panel, record
from vuswatch_core.store.sql import Connection, Row, queries, script

SQL = queries(__file__)
_UNREAD = ("pending", "failed", "out_of_scope")


def recheck_decisions(connection: Connection) -> None:
    """Check each decision against the releases and digests since its last check. One query when there are none."""
    for due in connection.execute(SQL["due"]).fetchall():
        values = {"panel": due["panel_id"], "release": due["release_id"]}
        with connection.transaction():
            lock_panel(connection, due["panel_id"])
            connection.execute(SQL["recheck_alerted"], values)
            for merge in connection.execute(SQL["merged"], values).fetchall():
                script(connection, SQL["move_to_merged_variant"], {**values, **merge})
                record(connection, due["panel_id"], SYSTEM, "merge", [merge["heir"]], f"from {merge['former']}")
            changed = connection.execute(SQL["changed_since_decided"], values).fetchall()
            waiting = [row["variation_id"] for row in changed if not _reopen_if_news(connection, due["panel_id"], row)]
            connection.execute(SQL["mark_checked"], {**values, "waiting": waiting})


def _reopen_if_news(connection: Connection, panel_id: int, row: Row) -> bool:
    """Whether the check is finished. It is not while a changed summary, which may hold news, is yet to be read."""
    if news := [*row["alerts"], *novelty.news(row["seen"], row["current"])]:
        if row["returned_for"] is None:
            record(connection, panel_id, SYSTEM, "return", [row["variation_id"]], None, "\n".join(news))
        reasons = list(dict.fromkeys([*news, *(row["returned_for"] or ())]))
        connection.execute(SQL["reopen"], {"panel": panel_id, "variant": row["variation_id"], "news": reasons})
    return not any(submission["status"] in _UNREAD for submission in row["current"])
