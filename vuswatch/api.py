"""The Python API. Every function gives dicts with the fields of the matching command's JSON, as pandas takes them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def score(texts: Iterable[str | None], model: str | None = None, filter: str = "evidence-only") -> list[Row]:
    """Score summaries, with no database. One row for each, in order."""
    from vuswatch_core.errors import UserError
    from vuswatch_core.model.checkpoint import DEFAULT_MODEL
    from vuswatch_core.model.summaries import load_scorer, score_summaries
    from vuswatch_core.text.prepare import Preparer
    from vuswatch_core.text.prepared import Filter

    if isinstance(texts, str):
        raise UserError("score() takes several texts: give [text] for one")
    # pandas has NaN for a missing text.
    summaries = (text if isinstance(text, str) else None for text in texts)
    results = score_summaries(summaries, Preparer(Filter(filter)), load_scorer(model or DEFAULT_MODEL))
    return [result.as_json() for result in results]


def read_release(path: str | Path, variants: str | Path | None = None) -> Iterator[Row]:
    """Stream a release's submissions, with their variants' fields. An SCV in several records comes once for each."""
    from vuswatch_producer import releases

    from vuswatch_core.clinvar.records import Variant

    for variant, submission in releases.read_release(Path(path), Path(variants) if variants else None):
        described = variant or Variant(submission.variation_id, gene=submission.submitted_gene)
        yield {**described._asdict(), **submission._asdict()}


def rank(
    *,
    genes: Sequence[str] = (),
    panel: str | None = None,
    direction: str = "pathogenic",
    sort: str = "priority",
    limit: int | None = None,
    home: str | Path | None = None,
) -> list[Row]:
    """The prioritization table of the store that the settings name, or of the embedded one in `home`."""
    from vuswatch_core.panels.panel import get
    from vuswatch_core.priority import listing
    from vuswatch_core.priority.filters import Sort
    from vuswatch_core.priority.row import TABLE_COLUMNS
    from vuswatch_core.ranking.rules import Direction
    from vuswatch_core.settings import Settings
    from vuswatch_core.store.database import connected

    with connected(Settings(home=Path(home), database_url=None) if home else None) as connection:
        chosen = get(connection, panel) if panel else None
        rows = listing.ranked(
            connection,
            Direction(direction),
            genes=[genes] if isinstance(genes, str) else genes,
            panel=chosen,
            sort=Sort(sort),
            limit=limit,
        )
        return [{column: value for column, value in row.items() if column in TABLE_COLUMNS} for row in rows]
