"""Opens the store: the server in `VUSWATCH_DATABASE_URL`, or else the embedded one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import dict_row

from vuswatch_core.errors import UserError
from vuswatch_core.settings import Settings
from vuswatch_core.store.embedded import Embedded, embedded_server
from vuswatch_core.store.heartbeat import keep_alive
from vuswatch_core.store.migrate import applied_versions, migrate
from vuswatch_core.store.sql import Connection

# A server that vanishes without closing its sockets is noticed within half a minute.
_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "10", "keepalives_interval": "5", "keepalives_count": "3"}
_HOW_TO_START = "or start one with `vuswatch panel add`, `update` or `restore`"

IfMissing = Literal["create", "refuse", "temporary"]
"""What to do where there is no store. "temporary" lends an empty embedded one to a command that can do without."""


@dataclass(frozen=True)
class Store:
    conninfo: str = field(repr=False)
    embedded: Embedded | None = None

    def connect(self) -> Connection:
        """A new connection in autocommit mode, whose rows are dicts. It revives an embedded server that died."""
        if self.embedded:
            self.embedded.ensure_running()
        connection = psycopg.connect(self.conninfo, autocommit=True, row_factory=dict_row, client_encoding="utf8")
        configure(connection)
        return connection


def configure(connection: Connection) -> None:
    connection.execute(
        # Compiling, or starting more processes, costs our queries more than it saves. Cursors are read to their end.
        "set jit = off; set max_parallel_workers_per_gather = 0; set cursor_tuple_fraction = 1;"
        # A plan that was made for an empty table must not be kept while a backfill fills it.
        "set plan_cache_mode = force_custom_plan;"
        # With the default of 4 MB, a bitmap of a large table forgets its rows and keeps only their pages.
        "set work_mem = '32MB';"
        # A killed client must not go on holding its locks.
        "set client_connection_check_interval = '2s'; set tcp_keepalives_idle = 10"
    )
    keep_alive(connection)


def store_is_away(error: Exception) -> bool:
    """Tells a PostgreSQL that is away from one that refused a statement, as for a full disk."""
    # A failed connection has no SQLSTATE. Class 08 is a broken one, and 57P a server that stops or starts.
    return isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08").startswith(("08", "57P"))


def _conninfo(url: str) -> str:
    try:
        return make_conninfo("", **{**_DEFAULTS, **conninfo_to_dict(url)})
    except psycopg.ProgrammingError:
        # psycopg's message would quote the password.
        raise UserError("VUSWATCH_DATABASE_URL is not a PostgreSQL URL, such as postgresql://user@host/name") from None


def _embedded_home(home: Path, if_missing: IfMissing, stack: ExitStack) -> Path:
    home = home.expanduser().resolve()
    if if_missing == "create" or Embedded(home, None).data.exists():
        return home
    if if_missing == "temporary":
        return Path(stack.enter_context(TemporaryDirectory(prefix="vuswatch-")))
    raise UserError(f"there is no store in {home}: check --home or VUSWATCH_HOME, {_HOW_TO_START}")


@contextmanager
def open_store(
    settings: Settings | None = None, *, migrated: bool = True, if_missing: IfMissing = "create"
) -> Iterator[Store]:
    settings = settings or Settings()
    with ExitStack() as stack:
        if settings.database_url:
            store = Store(conninfo=_conninfo(settings.database_url.get_secret_value()))
        else:
            home = _embedded_home(settings.home, if_missing, stack)
            server = stack.enter_context(embedded_server(home, settings.postgres_bin))
            store = Store(conninfo=server.conninfo, embedded=server)
        with store.connect() as connection:
            if if_missing == "refuse" and not applied_versions(connection):
                raise UserError(f"the database holds no store: check --home or VUSWATCH_DATABASE_URL, {_HOW_TO_START}")
            if migrated:
                migrate(connection)
        yield store


@contextmanager
def connected(settings: Settings | None = None, *, if_missing: IfMissing = "refuse") -> Iterator[Connection]:
    """For a command that needs just one connection. Most of those only read, so it makes no store unless told to."""
    with open_store(settings, if_missing=if_missing) as store, store.connect() as connection:
        yield connection
