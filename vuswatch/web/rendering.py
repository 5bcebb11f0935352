"""Templates, and the names that they can use."""

import math
import secrets
from datetime import UTC, date, datetime
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from vuswatch.web import forms, reading
from vuswatch.web.access import form_token
from vuswatch_core.alerts import outbox
from vuswatch_core.files.export import NOTICE
from vuswatch_core.jobs import background
from vuswatch_core.panels.panel import Panel, panel_path
from vuswatch_core.priority import status
from vuswatch_core.ranking.explanations import NOT_SCORED
from vuswatch_core.ranking.lof import DOUBTS
from vuswatch_core.ranking.outlook_reasons import as_percent
from vuswatch_core.ranking.rules import HIGH, REASONS
from vuswatch_core.review import accounts, decisions
from vuswatch_core.review.terms import DONE
from vuswatch_core.store.sql import Connection, Row
from vuswatch_core.wording import as_sentence, counted

CLASSES = {"P/LP": "pathogenic", "VUS": "uncertain", "B/LB": "benign", "conflicting": "conflicting"}


def with_query(path: str, query: str, **changes: object) -> str:
    """The address with some parameters replaced; None removes one."""
    kept = [(name, value) for name, value in parse_qsl(query) if name not in changes]
    encoded = urlencode([*kept, *((name, value) for name, value in changes.items() if value is not None)])
    return f"{path}?{encoded}" if encoded else path


def _score(value: float, threshold: float = 0) -> str:
    """Two decimals, unless rounding would make 0.796 read as a high vote."""
    return f"{math.floor(value * 1000) / 1000:.3f}" if value < threshold <= round(value, 2) else f"{value:.2f}"


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


_templates = Environment(
    loader=PackageLoader("vuswatch.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "moment": _moment,
    "number": "{:,}".format,
    "score": _score,
    "percent": as_percent,
    "counted": counted,
    "sentence": as_sentence,
    "consequence": lambda term: as_sentence(term.replace("_", " ").removesuffix(" variant")),
    "pairs": lambda values, labels=None: list(zip(values, labels or values, strict=True)),
}
_templates.globals |= {
    "CLASSES": CLASSES,
    "DONE": DONE,
    "DOUBTS": DOUBTS,
    "NOTICE": NOTICE,
    "NOT_SCORED": NOT_SCORED,
    "REASONS": REASONS,
    "reading": reading,
    "panel_path": panel_path,
    "with_query": with_query,
}


def page(
    request: Request,
    template: str,
    values: Row,
    *,
    code: int = 200,
    db: Connection | None = None,
    panel: Panel | None = None,
) -> HTMLResponse:
    """Without `db`, it says nothing of the store: for a visitor who is not signed in, or after a failure."""
    user = getattr(request.state, "account", None)
    html = _templates.get_template(template).render(
        request=request,
        user=user,
        form_fields={"csrf": form_token(request), "once": secrets.token_hex(8), **getattr(request.state, "seen", {})},
        told=forms.take_told(request) if code == 200 else {},
        about=db and status.provenance(db),
        work=background.state(db) if db and request.app.state.runs_jobs else None,
        undelivered=outbox.undelivered(db, panel.id) if db and panel else [],
        panel=panel,
        base=panel_path(panel.name) if panel else "",
        threshold=panel.threshold if panel else HIGH,
        curates=bool(panel and user and user.may(panel.name, "curator")),
        curators=lambda: accounts.curators(db, panel.name) if db and panel else [],
        snooze_until=date.today() + decisions.SNOOZE,
        here=lambda **changes: with_query(quote(request.scope["path"]), request.url.query, **changes),
        **values,
    )
    return HTMLResponse(html, code)
