"""A lab's list of reported variants, loaded as its export would be."""

from vuswatch_core import files
from vuswatch_core.panels.editing import Edit
from vuswatch_core.panels.entries import Holds
from vuswatch_core.panels.lists import HowToRead, read_list
from vuswatch_core.panels.panel import find
from vuswatch_core.review import panel_edits, reconcile

HEADER = "Case,VariationID,Classification,Report date"


def upload(db, *lines, header=HEADER, holds=Holds.VARIANTS):
    source = files.from_bytes("reported.csv", "\n".join([header, *lines]).encode())
    entries = read_list(source, HowToRead(holds=holds)).entries
    return panel_edits.save(db, "lab", Edit(entries), create=not find(db, "lab"))


def reconciled(db):
    found = reconcile.reconcile(db, find(db, "lab"))
    return list(found.rows(found.compared))
