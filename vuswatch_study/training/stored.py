"""Labelled summaries from the store."""

import math

from vuswatch_core.clinvar.vocabulary import EXPERT_STARS, FLAGGED
from vuswatch_core.store.sql import Connection, queries
from vuswatch_core.text.prepared import MIN_CHARACTERS
from vuswatch_study.training.corpus import SHARES
from vuswatch_study.training.labelled import Labelled

_SQL = queries(__file__)


def sample_summaries(connection: Connection, most: int) -> list[Labelled]:
    """About `most` current summaries, in the paper's shares of the classes. A store always gives the same ones."""
    return [
        Labelled(label=label, **row)
        for label, share in SHARES.items()
        for row in connection.execute(
            _SQL["sample"],
            {
                "label": label,
                "most": math.ceil(most * share),
                "flagged": FLAGGED,
                "expert_stars": EXPERT_STARS,
                "shortest": MIN_CHARACTERS,
            },
        )
    ]
