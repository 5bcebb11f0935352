import pytest

from tests.support.review import add_panel


@pytest.fixture
def panel(db):
    return add_panel(db)
