import itertools
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from psycopg.conninfo import make_conninfo

from tests.support.europepmc import EuropePMC
from tests.support.ncbi import Ncbi
from tests.support.offline import sitecustomize as offline
from vuswatch_core import logs
from vuswatch_core.literature import europepmc
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import Store, open_store
from vuswatch_core.store.migrate import migrate


def pytest_configure():
    logs.configure(quiet=True)


@pytest.fixture(scope="session", autouse=True)
def offline_children():
    """Importing `offline` guards this process's sockets, and this guards those of the processes that tests start.

    Set any earlier, it would reach pytest's own workers, which would then have two guards.
    """
    folders = [str(Path(offline.__file__).parent), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ClinVar data. Its tests skip where it is missing, except in CI."""
    folder = Path(os.environ.get("VUSWATCH_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data at {folder}: set VUSWATCH_REAL_DATA")
    return folder.resolve()


@pytest.fixture
def cli():
    """Run the command in a process of its own, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "vuswatch", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, **{"text": True, "timeout": 300, **options})
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own store or services."""
    for name in [name for name in os.environ if name.startswith("VUSWATCH_") and name != "VUSWATCH_REAL_DATA"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VUSWATCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VUSWATCH_EUROPEPMC_URL", "none")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """Makes migrated, empty databases on one real server, and gives each one's connection string."""
    with open_store(Settings(home=tmp_path_factory.mktemp("server"), database_url=None), migrated=False) as server:
        admin = server.connect()
        admin.execute("alter system set fsync = off")
        admin.execute("select pg_reload_conf()")
        admin.execute("create database migrated")
        with Store(make_conninfo(server.conninfo, dbname="migrated")).connect() as template:
            migrate(template)
        numbers = itertools.count()

        def create():
            name = f"test_{next(numbers)}"
            admin.execute(f"create database {name} template migrated")
            return make_conninfo(server.conninfo, dbname=name)

        yield create
        admin.close()


@pytest.fixture
def store(new_database, monkeypatch):
    """An empty store, which commands run by `cli` use too."""
    conninfo = new_database()
    monkeypatch.setenv("VUSWATCH_DATABASE_URL", conninfo)
    return Store(conninfo)


@pytest.fixture
def db(store):
    with store.connect() as connection:
        yield connection


@pytest.fixture
def week(store, tmp_path):
    """Loads and scores one release after another."""
    from tests.support.review import Weeks  # it loads the workers, which most tests can do without

    return Weeks(store, tmp_path)


@pytest.fixture
def ncbi(home, monkeypatch):
    """A stand-in for NCBI's file server, which the settings point at."""
    with Ncbi() as server:
        monkeypatch.setenv("VUSWATCH_CLINVAR_URL", server.url)
        monkeypatch.setenv("VUSWATCH_FETCH_WAIT_SECONDS", "0.001")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def epmc(home, monkeypatch):
    """A stand-in for Europe PMC, which the settings point at."""
    with closing(EuropePMC()) as server:
        monkeypatch.setenv("VUSWATCH_EUROPEPMC_URL", server.url)
        monkeypatch.setattr(europepmc, "INTERVAL", 0.001)
        yield server
