import ftfy
import pytest

from vuswatch_core.text import fingerprint, split
from vuswatch_core.text.prepare import Preparer
from vuswatch_core.text.prepared import Filter


@pytest.fixture
def upgraded(monkeypatch):
    """The fingerprint from before ftfy and NLTK got new version numbers."""
    before = Preparer().fingerprint
    monkeypatch.setattr(fingerprint, "version", lambda name: "9.9.0")
    split._breaks.cache_clear()
    yield before
    split._breaks.cache_clear()


def test_an_upgrade_that_changes_nothing_keeps_the_fingerprint(upgraded):
    """If a change to cleaning or splitting fails this, raise `REVISION` and record the new `behaviour()`."""
    assert Preparer().fingerprint == upgraded


def test_an_upgrade_that_cleans_differently_changes_it(upgraded, monkeypatch):
    monkeypatch.setattr(ftfy, "fix_and_explain", lambda text, config: (text, None))
    assert Preparer().fingerprint != upgraded


def test_an_upgrade_that_splits_differently_changes_it(upgraded, monkeypatch):
    monkeypatch.setattr(type(split.punkt()), "text_contains_sentbreak", lambda self, text: True)
    assert Preparer().fingerprint != upgraded


def test_the_same_revision_and_weights_give_the_fingerprint_that_released_stores_hold(upgraded, tmp_path):
    (weights := tmp_path / "weights").write_bytes(b"weights")
    assert fingerprint.fingerprint(Filter.EVIDENCE_ONLY, 2, [weights]) == "evidence-only-ccdde396c35598d7"
