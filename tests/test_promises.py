"""What users stored with the first release opens whole today, and the upgrade itself is no news.

The store is built by the released commit's own code, taken from the git history. It is then read through the command
line and plain SQL, so that moving a module doesn't touch this test.
"""

import gzip
import io
import json
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from datetime import date
from itertools import product
from pathlib import Path

import pytest

from tests.support.ncbi import WEEKLY, Ncbi
from vuswatch_core.settings import Settings
from vuswatch_core.store.database import open_store

RELEASED = "a012939"
LAST_WEEK, NEXT_WEEK = date(2026, 1, 10), date(2026, 1, 17)
SCOPE, LATE_GENE = "DEMO1", "DEMO4"
SCORE_TOLERANCE = 0.03

# Summaries mix these, so that some scores lie near a threshold, where another model or filter tips them over.
EVIDENCE = [
    ["This variant is absent from gnomAD.", "This variant is present in gnomAD at 0.004%."],
    [
        "It was seen in nine unrelated patients, and segregated with disease in two families.",
        "It was reported in two affected individuals.",
        "It has not been reported in affected individuals.",
    ],
    ["In vitro studies show that it abolishes the protein's function.", "No functional study has been published."],
    ["Computational tools predict a damaging effect.", "Computational tools predict that it is tolerated."],
]

# Run by the released code, in one process so that the model loads once.
BUILD = f"""
import contextlib, io, json, os, pathlib, sys
import vuswatch.cli
from vuswatch_core.store.database import connected

assert pathlib.Path(vuswatch.cli.__file__).is_relative_to(os.getcwd()), "this is not the released code"

def run(*arguments):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), write_through=True)) as printed:
        assert not vuswatch.cli.app([str(argument) for argument in arguments], standalone_mode=False)
    return printed.buffer.getvalue().decode()

def ranked(*options):
    return json.loads(run("rank", "--format", "json", *options))

webhook, rows_query = sys.argv[1:]
with connected() as db:
    plan = ["--variants", 120, "--weekly-change", 1, "--seed", 1, "--texts", "texts.jsonl"]
    first, second = run("synth", ".", *plan).split()
    run("panel", "add", "heart", "--genes", "{SCOPE}", "--threshold", 0.5, "--channel", webhook)
    run("ingest", first, "--model", "starter", "--genes", "{SCOPE}")
    listed = [row["variation_id"] for row in ranked()][:4]
    entries = ",".join(map(str, [*listed, ranked()[-1]["name"].split()[0], 999999999]))
    run("panel", "add", "cases", "--variants", entries)
    run("ingest", second, "--genes", "{SCOPE}", "--allow-removals")

    run("user", "add", "curator", "--panel", "heart")
    run("user", "add", "reader", "--panel", "cases", "--role", "viewer")
    run("user", "token", "curator")
    # Every other variant is dismissed. The rest can still be alerted.
    taken, snoozed, *others = [row["variation_id"] for row in ranked("--panel", "heart")]
    decide = ["--panel", "heart", "--user", "curator"]
    run("decide", "take", taken, *decide)
    run("decide", "snooze", snoozed, *decide)
    run("decide", "dismiss", *others[::2], "--reason", "Too common", *decide)
    run("decide", "dismiss", listed[0], "--reason", "Reported already", "--panel", "cases")
    run("panel", "add", "late", "--genes", "{LATE_GENE}", "--no-score")

    run("backup", "store.zip")
    tables = [row["tablename"] for row in db.execute("select * from pg_tables where schemaname = 'public'")]
    rows = {{table: [found["row"] for found in db.execute(rows_query.format(table))] for table in tables}}
    pathlib.Path("stored.json").write_text(json.dumps({{"rows": rows, "ranked": ranked()}}))
"""
ROWS = "select to_jsonb(stored) as row from {} stored"

# A migration may rebuild these, as vuswatch can work them out again. `rank` shows that it has.
DERIVED = {"ranking", "pooled", "record_index", "queue_round", "template", "template_band", "worker"}
# A migration that renames a column says so here: {(table, its released name): its name today}.
RENAMED_COLUMNS = {}
# These say when or from which record a row came, so a store with a history differs in them from a new one.
HISTORY_COLUMNS = {"added_in", "changed_in", "record"}


@dataclass(frozen=True)
class Released:
    home: Path
    backup: Path
    rows: dict
    ranked: list
    unchanged_release: Path


def clean_environment(**settings):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("VUSWATCH_")}
    return {**kept, "VUSWATCH_EUROPEPMC_URL": "none", "no_proxy": "127.0.0.1", **settings}


def run(*command, **options):
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def vuswatch(home, *arguments, **settings):
    return run("-m", "vuswatch", "--home", home, *arguments, env=clean_environment(**settings))


def rank(home):
    return {row["variation_id"]: row for row in json.loads(vuswatch(home, "rank", "--format", "json"))}


def rows(db, table):
    return [found["row"] for found in db.execute(ROWS.format(table))]


def clinvar_rows(db):
    return {
        (table, row[key]): {column: value for column, value in row.items() if column not in HISTORY_COLUMNS}
        for table, key in (("variant", "variation_id"), ("submission", "scv"))
        for row in rows(db, table)
    }


@pytest.fixture(scope="module")
def ncbi():
    """It also stands in for a webhook that is out of order, so that a message is left undelivered."""
    with Ncbi() as server:
        yield server


@pytest.fixture(scope="module")
def released(tmp_path_factory, ncbi):
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASED], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this checkout's history lacks commit {RELEASED}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    with (folder / "texts.jsonl").open("w") as texts:
        for label, *sentences in product(["P/LP", "VUS", "B/LB"], *EVIDENCE):
            print(json.dumps({"text": " ".join(sentences), "label": label}), file=texts)
    environment = clean_environment(VUSWATCH_HOME=str(folder / "home"), PYTHONPATH=str(folder))
    run("-c", BUILD, f"{ncbi.url}hook", ROWS, cwd=folder, env=environment)

    last = gzip.decompress((folder / f"synthetic_{LAST_WEEK}.xml.gz").read_bytes()).decode()
    unchanged = last.replace(f'ReleaseDate="{LAST_WEEK}"', f'ReleaseDate="{NEXT_WEEK}"', 1)
    assert unchanged != last
    (next_release := folder / "next.xml").write_text(unchanged, "utf-8")
    stored = json.loads((folder / "stored.json").read_text())
    return Released(home=folder / "home", backup=folder / "store.zip", unchanged_release=next_release, **stored)


@pytest.fixture(scope="module")
def new_store(released, tmp_path_factory):
    """What today's code makes of the same release, with no past: its ClinVar rows, and its table."""
    home = tmp_path_factory.mktemp("new")
    with open_store(Settings(home=home, database_url=None)) as store, store.connect() as db:
        vuswatch(home, "ingest", released.unchanged_release, "--model", "starter", "--genes", f"{SCOPE},{LATE_GENE}")
        return clinvar_rows(db), rank(home)


def test_the_released_store_holds_what_the_promise_is_about(released):
    for table in ("account_role", "credential", "action", "alert", "digest", "channel", "change", "score"):
        assert released.rows[table], table
    assert {row["kind"] for row in released.rows["panel_entry"]} == {"gene", "variation_id", "hgvs"}
    assert {row["state"] for row in released.rows["decision"]} == {"taken", "snoozed", "dismissed"}
    assert ("score", "pending") in {(row["kind"], row["state"]) for row in released.rows["job"]}
    assert sum(0.2 < (row["score"] or 0) < 0.95 for row in released.ranked) >= 3
    assert any(row["delivered_at"] is None for row in released.rows["outbox"])


def assert_every_row_is_there(db, released):
    for table in released.rows.keys() - DERIVED:
        today = rows(db, table)
        for row in released.rows[table]:
            expected = {RENAMED_COLUMNS.get((table, column), column): value for column, value in row.items()}
            assert any(expected.items() <= found.items() for found in today), f"{table} has lost {row}"


def decisions(stored):
    return {(row["panel_id"], row["variation_id"]): (row["state"], row["returned_for"]) for row in stored}


@pytest.mark.parametrize("kept_as", ["home", "backup"])
def test_a_released_store_opens_whole_and_an_unchanged_release_is_no_news(kept_as, released, new_store, ncbi, home):
    if kept_as == "home":
        home = released.home
    else:
        vuswatch(home, "restore", released.backup, "--keep-tokens")

    with open_store(Settings(home=home), migrated=False) as store, store.connect() as db:
        scores = {variation_id: row["score"] for variation_id, row in rank(home).items()}
        assert_every_row_is_there(db, released)
        assert scores.items() >= {row["variation_id"]: row["score"] for row in released.ranked}.items()

        ncbi.publish(WEEKLY, released.unchanged_release, modified=NEXT_WEEK)
        report = json.loads(vuswatch(home, "update", "--json", "--genes", SCOPE, VUSWATCH_CLINVAR_URL=ncbi.url))
        counts = {name: report[name] for name in ("release_date", "added", "changed", "removed", "unchanged")}
        unchanged = len(released.rows["submission"])
        assert counts == {
            "release_date": str(NEXT_WEEK),
            "added": 0,
            "changed": 0,
            "removed": 0,
            "unchanged": unchanged,
        }
        assert len(rows(db, "change")) == len(released.rows["change"])

        vuswatch(home, "audit", "--panel", "heart")  # checks the decisions against the release, if nothing has yet
        last_digest = max(row["id"] for row in released.rows["digest"])
        assert [alert for alert in rows(db, "alert") if alert["digest_id"] > last_digest] == []
        assert {panel["reported_release"] for panel in rows(db, "panel")} == {len(rows(db, "release"))}
        assert decisions(rows(db, "decision")) == decisions(released.rows["decision"])
        assert [job for job in rows(db, "job") if job["kind"] == "score" or job["state"] == "failed"] == []

        # That one update has also brought the store level with a new one.
        new_rows, new_table = new_store
        assert clinvar_rows(db) == new_rows
        table = rank(home)
        for variation_id, new_row in new_table.items():
            row = table[variation_id]
            assert row["score"] == pytest.approx(new_row["score"], abs=SCORE_TOLERANCE), variation_id
            assert [name for name, value in new_row.items() if value is not None and row[name] is None] == []
