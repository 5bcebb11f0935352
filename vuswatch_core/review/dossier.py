"""Everything that a curator reads about one variant."""

from vuswatch_core.evidence import novelty
from vuswatch_core.panels.panel import Panel
from vuswatch_core.priority import variants
from vuswatch_core.ranking.lof import lof_doubt
from vuswatch_core.ranking.rules import HIGH
from vuswatch_core.review import decisions
from vuswatch_core.review.recheck import recheck_decisions
from vuswatch_core.store.sql import Connection, Row, queries

SQL = queries(__file__)


def dossier(connection: Connection, variation_id: int, panel: Panel | None = None) -> Row:
    """What `show` gives, with the PMIDs that its last change brought and, in a panel, the decision and its trail."""
    threshold = panel.threshold if panel else HIGH
    variant = variants.describe(connection, variation_id, threshold)
    parameters = {"variant": variation_id, "threshold": threshold}
    earlier = {pmid for row in connection.execute(SQL["earlier"], parameters) for pmid in novelty.pmids(row)}
    cited = {pmid for submission in variant["submissions"] for pmid in novelty.pmids(submission)}
    summaries = (submission["summary"] for submission in variant["submissions"])
    dates = connection.execute(SQL["flagged"], parameters).fetchone()
    variant |= {
        **(dates or {"first_flagged": None, "evidence_changed": None}),
        "new_submissions": [row["scv"] for row in connection.execute(SQL["added"], parameters)],
        "new_pmids": sorted(cited - earlier),
        "lof_doubt": lof_doubt(
            variant["consequence"],
            variant["name"],
            variant["haploinsufficiency"],
            summaries,
            loss_established=variant["loss_established"],
        ),
    }
    if panel:
        recheck_decisions(connection)
        variant["decision"] = decisions.current(connection, panel.id, variation_id)
        variant["audit"] = decisions.trail(connection, panel.id, variation_id=variation_id)
    return variant


def watching(connection: Connection, variation_id: int) -> list[str]:
    """The names of the panels that watch the variant, or have decided on it."""
    return [row["name"] for row in connection.execute(SQL["watching"], {"variant": variation_id})]
