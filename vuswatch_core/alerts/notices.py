"""Tells panels that a release is late, or could not be loaded or scored: silence must never pass for a quiet week."""

from datetime import timedelta

from vuswatch_core.alerts import history
from vuswatch_core.store.sql import Connection, Row, queries

_SQL = queries(__file__)
FAILED_CHECKS = 3
"""In a row. Fewer are taken for a passing fault."""
LATE_DAYS = 12
UNSCORED_DAYS = 2
NO_MODEL_FOR = timedelta(hours=1)

_HEADLINES = {
    "failed": "FAILED: the ClinVar update has been failing since {day}",
    "no_model": "FAILED: no summary has been scored since {day}, as the model is not available",
    "late": "LATE: no ClinVar release has been loaded since that of {day}",
    "unscored": "LATE: the ClinVar release of {day} is loaded, but this panel's summaries are not yet scored",
}
_NO_ALERTS = "You get no alerts until this ends; the next digest will catch up. Tell whoever runs vuswatch."
_NO_VOTES = "Changes of class are still reported. Votes and new evidence wait. Tell whoever runs vuswatch."
_ALL_CLEAR = {
    "failed": "All clear: the ClinVar update works again",
    "no_model": "All clear: summaries are being scored again",
}


def raise_notices(connection: Connection) -> None:
    """Each is sent again every week for as long as it holds. A FAILED is followed by an all-clear."""
    limits = {"failed_checks": FAILED_CHECKS, "late": LATE_DAYS, "unscored": UNSCORED_DAYS, "no_model": NO_MODEL_FOR}
    connection.execute(_SQL["track_scoring_outage"])
    for due in connection.execute(_SQL["all_clear_due"], limits).fetchall():
        _record(connection, due, _ALL_CLEAR[due["trouble"]], ["Whatever came in the meantime is reported in a digest."])
    for due in connection.execute(_SQL["due"], limits).fetchall():
        notes = [f"The last error: {due['error']}"] if due["error"] else []
        notes.append(_NO_VOTES if due["kind"] in ("no_model", "unscored") else _NO_ALERTS)
        _record(connection, due, _HEADLINES[due["kind"]].format(day=due["day"]), notes)


def _record(connection: Connection, due: Row, headline: str, notes: list[str]) -> None:
    with connection.transaction():
        history.record(connection, due["panel_id"], kind="notice", key=due["key"], headline=headline, notes=notes)
