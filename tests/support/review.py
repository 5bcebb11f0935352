"""Weekly releases, panels and queues for the tests of the review."""

from datetime import date, timedelta

from tests.support.releases import vcv
from tests.support.scoring import load
from vuswatch_core.panels import editing, entries
from vuswatch_core.review import panel_edits, queue


class Weeks:
    """Each call loads and scores the next week's release."""

    def __init__(self, store, folder):
        self.store, self.folder, self.day = store, folder, date(2025, 1, 4)

    def file(self, subs):
        self.day += timedelta(days=7)
        return vcv(self.folder / f"{self.day}.xml", self.day, subs)

    def __call__(self, *subs):
        return load(self.store, self.file(subs))


def add_panel(db, name="heart", listed=("GENE1",), **settings):
    return panel_edits.save(db, name, editing.Edit([entries.entry(text) for text in listed], **settings), create=True)


def rows(db, panel, **filters):
    return queue.page(db, panel, queue.QueueFilters(**filters), 1000).rows


def ids(db, panel, **filters):
    return [row["variation_id"] for row in rows(db, panel, **filters)]
