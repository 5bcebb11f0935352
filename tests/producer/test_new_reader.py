"""What a new version of the readers finds in unchanged records is stored, and is no news."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.support.releases import rcv, sub, text, vcv
from tests.support.review import add_panel, ids
from tests.support.scoring import load
from vuswatch_core.priority.status import status
from vuswatch_core.review.decisions import Decision, Verb, decide
from vuswatch_producer import hashes
from vuswatch_producer.readers import xml

A = sub(1, 1, summary=text(0.9), pmids=(1234567,))
MISSED = sub(2, 1, "Pathogenic", lab=2)
B = sub(3, 3, summary=text(0.1))


@contextmanager
def older_reader():
    """It misses citations and one submission, and misreads a summary."""
    parse = xml._parse

    def misread(record):
        found = [s for s in record.submissions if s.scv != MISSED.scv]
        return record._replace(
            submissions=[s._replace(pmids=(), summary=text(0.2)) if s.scv == A.scv else s for s in found]
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hashes, "READER_VERSION", 0)
        patch.setattr(xml, "_parse", lambda element, raws: list(map(misread, parse(element, raws))))
        yield


def column(db, query):
    return [value for row in db.execute(query) for value in row.values()]


@pytest.mark.parametrize("form", [vcv, rcv])
@pytest.mark.parametrize("reads_the_same_release_first", [False, True])
def test_only_what_clinvar_changed_is_news(store, db, tmp_path, form, reads_the_same_release_first):
    subs = [A, replace(A, condition="Another"), MISSED] if form is rcv else [A, MISSED]
    panel = add_panel(db)
    with older_reader():
        load(store, first := form(tmp_path / "first", "2025-01-06", [*subs, B]))
    decide(db, panel.id, "ada", Decision(Verb.DISMISS, [1], note="Too common"))

    if reads_the_same_release_first:
        report = load(store, first)
        assert (report.added, report.changed, report.removed, report.unchanged) == (0, 0, 0, 3)
        assert column(db, "select id from release") == [1] and column(db, "select kind from digest") == ["backlog"]
    report = load(store, form(tmp_path / "next", "2025-01-13", [*subs, replace(B, summary=text(0.95))]))
    assert (report.added, report.changed, report.removed, report.unchanged) == (0, 1, 0, 2)
    assert column(db, "select variation_id from alert") == [3] and ids(db, panel, state="dismissed") == [1]
    assert column(db, "select p_pathogenic from scored_submission order by scv") == [0.9, None, 0.95]
    assert status(db)["submissions"] == 3
