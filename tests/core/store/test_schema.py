"""schema.sql is only read by people, so this test is what keeps it true."""

import difflib
import subprocess
from pathlib import Path

import pytest

import vuswatch_core.store
from vuswatch_core.settings import Settings
from vuswatch_core.store.binaries import find_binaries
from vuswatch_core.store.database import Store

SCHEMA = Path(vuswatch_core.store.__file__).with_name("schema.sql")


def described(store):
    """PostgreSQL's own account of the schema, and how many rows each table starts with."""
    pg_dump = find_binaries(Settings().postgres_bin) / "pg_dump"
    dump = subprocess.check_output([pg_dump, "--schema-only", "--no-owner", "--no-acl", store.conninfo], text=True)
    lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\", "COMMENT ON SCHEMA"))]
    with store.connect() as db:
        tables = db.execute("select tablename from pg_tables where schemaname = 'public' and tablename <> 'migration'")
        for table in sorted(row["tablename"] for row in tables):
            lines.append(f"{table} starts with {db.execute(f'select from {table}').rowcount} rows")
    return lines


def test_the_migrations_build_what_schema_sql_says(store, new_database):
    with (written := Store(new_database())).connect() as db:
        db.execute("drop schema public cascade; create schema public")
        db.execute(SCHEMA.read_text("utf-8"))
    lines = difflib.unified_diff(described(written), described(store), "schema.sql", "the migrations", lineterm="", n=4)
    if difference := "\n".join(lines):
        pytest.fail(f"Add the + lines to {SCHEMA}, and take the - lines out:\n{difference}", pytrace=False)
