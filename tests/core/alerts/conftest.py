from datetime import date, timedelta

import pytest

from tests.support.releases import sub, table, vcv
from tests.support.scoring import drain
from vuswatch_core.alerts import history
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import entry
from vuswatch_core.review.panel_edits import save
from vuswatch_producer.ingest import Options, ingest


class Weeks:
    """A store with the panel `heart`, which watches GENE1, and one release after another."""

    def __init__(self, store, db, folder):
        self.store, self.db, self.folder = store, db, folder
        self.day = date(2025, 1, 1)
        self.panel = save(db, "heart", Edit([entry("GENE1")]), create=True)
        self._seen = 0

    def load(self, *subs, score=True, days=7, tabular=False, **options):
        """Gives the alerts raised since the last call, as {variant: reason}."""
        self.day += timedelta(0 if options.get("partial") else days)
        subs = [*subs, sub(9999, 9999, "Benign", genes=("BYSTANDER",))]
        path = table(self.folder / "r.txt", subs) if tabular else vcv(self.folder / "r.xml", self.day, subs)
        ingest(self.store, path, Options(release_date=self.day if tabular else None, **options))
        if score:
            drain(self.store)
        return self.news()

    def news(self):
        rows = [row for row in history.alerts(self.db, self.panel.id) if row["digest_id"] > self._seen]
        self._seen = max([self._seen, *(row["digest_id"] for row in rows)])
        return {row["variation_id"]: row["reason"] for row in rows}

    def edit(self, *listed, **changes):
        save(self.db, "heart", Edit([entry(text) for text in listed] or None, **changes))

    @property
    def digests(self):
        return history.digests(self.db, self.panel.id)[::-1]

    @property
    def last(self):
        return history.digest(self.db, self.panel.id, self.digests[-1]["id"])


@pytest.fixture
def weeks(store, db, tmp_path):
    return Weeks(store, db, tmp_path)
