"""Opens the store: the server in `VUSWATCH_DATABASE_URL`, or else the embedded one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import dict_row

from vuswatch_core.errors import UserError
from vuswatch_core.settings import Settings
from vuswatch_core.store.embedded import Embedded, embedded_server
from vuswatch_core.store.heartbeat import keep_alive
from vuswatch_core.store.migrate import migrate
from vuswatch_core.store.sql import Connection

# A server that vanishes without closing its sockets is noticed within half a minute.
_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "10", "keepalives_interval": "5", "keepalives_count": "3"}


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
        # Compiling costs our queries more than it saves. Cursors are read to their end. A plan that was made for
        # an empty table must not be kept while a backfill fills it.
        "set jit = off; set cursor_tuple_fraction = 1; set plan_cache_mode = force_custom_plan;"
        # A killed client must not go on holding its locks.
        "set client_connection_check_interval = '2s'; set tcp_keepalives_idle = 10"
    )
    keep_alive(connection)


def _conninfo(url: str) -> str:
    try:
        return make_conninfo("", **{**_DEFAULTS, **conninfo_to_dict(url)})
    except psycopg.ProgrammingError:
        # psycopg's message would quote the password.
        raise UserError("VUSWATCH_DATABASE_URL is not a PostgreSQL URL, such as postgresql://user@host/name") from None


@contextmanager
def open_store(settings: Settings | None = None, *, migrated: bool = True) -> Iterator[Store]:
    settings = settings or Settings()
    with ExitStack() as stack:
        if settings.database_url:
            store = Store(_conninfo(settings.database_url.get_secret_value()))
        else:
            server = stack.enter_context(embedded_server(settings.home, settings.postgres_bin))
            store = Store(server.conninfo, server)
        if migrated:
            with store.connect() as connection:
                migrate(connection)
        yield store


@contextmanager
def connected(settings: Settings | None = None) -> Iterator[Connection]:
    """For a command that needs just one connection."""
    with open_store(settings) as store, store.connect() as connection:
        yield connection
