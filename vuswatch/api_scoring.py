"""The Python API's `score`. It is apart from api.py, so that reading a store loads no text or model library."""

from collections.abc import Iterable
from typing import Any

from vuswatch_core.errors import UserError, one_of
from vuswatch_core.model.checkpoint import DEFAULT_MODEL
from vuswatch_core.model.summaries import load_scorer, score_summaries
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter


def score(texts: Iterable[str | None], model: str | None = None, filter: str = "evidence-only") -> list[dict[str, Any]]:
    """Score summaries, with no database. One row for each, in order."""
    if isinstance(texts, str):
        raise UserError("score() takes several texts: give [text] for one")
    # pandas has NaN for a missing text.
    summaries = (text if isinstance(text, str) else None for text in texts)
    results = score_summaries(summaries, Preparer(one_of(Filter, filter)), load_scorer(model or DEFAULT_MODEL))
    return [result.as_json() for result in results]
