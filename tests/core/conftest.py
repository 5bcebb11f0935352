import pytest

from tests.support.review import Weeks, add_panel


@pytest.fixture
def week(store, tmp_path):
    return Weeks(store, tmp_path)


@pytest.fixture
def panel(db):
    return add_panel(db)
