from contextlib import closing

import pytest

from tests.support.europepmc import EuropePMC
from vuswatch_core.literature import europepmc


@pytest.fixture(autouse=True)
def epmc(home, monkeypatch):
    """Every test here has the stand-in, so that none can reach the real service."""
    with closing(EuropePMC()) as server:
        monkeypatch.setenv("VUSWATCH_EUROPEPMC_URL", server.url)
        monkeypatch.setattr(europepmc, "INTERVAL", 0.001)
        yield server
