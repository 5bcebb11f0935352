"""Named queries, kept in a .sql file beside the module that runs them."""

import re
from collections.abc import Generator, Iterable
from itertools import count
from pathlib import Path
from typing import Any

import psycopg

Row = dict[str, Any]
Connection = psycopg.Connection[Row]

_cursor_numbers = count()


def queries(module_file: str) -> dict[str, str]:
    """The queries of the module's .sql file, each of which follows a `-- name: ...` line."""
    _, *parts = re.split(r"^-- name: (\w+)\n", Path(module_file).with_suffix(".sql").read_text("utf-8"), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def one(connection: Connection, query: str, parameters: Any = None) -> Row:
    """The row of a query that always gives one."""
    (row,) = connection.execute(query, parameters).fetchall()
    return row


def as_array(numbers: Iterable[int]) -> str:
    """As one text, a long array costs a fraction of what the driver takes to send it as a list."""
    return "{" + ",".join(map(str, numbers)) + "}"


def script(connection: Connection, statements: str, parameters: Row | None = None) -> None:
    """Run several statements. PostgreSQL binds parameters to one statement only, so these are bound by the client."""
    psycopg.ClientCursor(connection).execute(statements, parameters)


def stream(connection: Connection, query: str, parameters: Any = None) -> Generator[Row, None, None]:
    """The rows of a query that can give millions, a few thousand at a time."""
    with connection.transaction(), connection.cursor(f"stream_{next(_cursor_numbers)}") as cursor:
        cursor.itersize = 5_000
        yield from cursor.execute(query, parameters)
