"""Keeps decisions in step with ClinVar: they follow merged variants, and new evidence reopens a dismissal or snooze."""

from vuswatch_core.evidence import novelty
from vuswatch_core.review.accounts import SYSTEM
from vuswatch_core.review.decisions import lock_panel, record
from vuswatch_core.store.database import Store
from vuswatch_core.store.sql import Connection, Row, queries, script

SQL = queries(__file__)
_UNREAD = ("pending", "failed", "out_of_scope")


def recheck_decisions(connection: Connection) -> None:
    """Check each decision against the releases since it was last checked. One indexed query when there are none."""
    for due in connection.execute(SQL["due"]).fetchall():
        values = {"panel": due["panel_id"], "release": due["release_id"]}
        with connection.transaction():
            lock_panel(connection, due["panel_id"])
            for merge in connection.execute(SQL["merged"], values).fetchall():
                script(connection, SQL["move_to_merged_variant"], {**values, **merge})
                record(connection, due["panel_id"], SYSTEM, "merge", [merge["heir"]], f"from {merge['former']}")
            changed = connection.execute(SQL["changed_since_decided"], values).fetchall()
            waiting = [row["variation_id"] for row in changed if not _reopen_if_news(connection, due["panel_id"], row)]
            connection.execute(SQL["mark_checked"], {**values, "waiting": waiting})


def _reopen_if_news(connection: Connection, panel_id: int, row: Row) -> bool:
    """Whether the check is finished. It is not while a changed summary, which may hold news, is yet to be read."""
    if news := novelty.news(row["seen"], row["current"]):
        record(connection, panel_id, SYSTEM, "return", [row["variation_id"]], None, "\n".join(news))
        connection.execute(SQL["reopen"], {"panel": panel_id, "variant": row["variation_id"], "news": news})
        return True
    return not any(submission["status"] in _UNREAD for submission in row["current"])


def chore(store: Store) -> None:
    with store.connect() as connection:
        recheck_decisions(connection)
