"""Whatever came before, the table is that of the last release."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.support.releases import EXPERT, FLAGGED, NO_CRITERIA, SINGLE, VUS, rcv, sub, table, text, variant_table, vcv
from tests.support.scoring import load
from vuswatch_core.priority import submissions
from vuswatch_core.priority.listing import ranked
from vuswatch_core.priority.row import TABLE_COLUMNS
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.store.database import Store
from vuswatch_producer import hashes

CHOICES = {
    "variant": range(1, 7),
    "classification": [VUS] * 5 + ["VUS-high", "Likely pathogenic", "Benign", "not provided", "risk factor"],
    "summary": [None, "Too short.", text(0.95), text(0.85), text(0.3), text(0.05, 0.9)],
    "lab": [1, 2, 3],
    "day": [None, "2019-01-01", "2023-06-01", "2024-06-01"],
    "review": [SINGLE] * 6 + [EXPERT, NO_CRITERIA, FLAGGED],
    "genes": [("GENE1",), ("GENE2", "GENE1")],
    "condition": ["One", "Two"],
    "version": [1, 1, 2],
}


def edit(rng, row):
    field = rng.choice(list(CHOICES))
    return replace(row, **{field: rng.choice(CHOICES[field])})


def weeks(rng):
    """Rows are edited, repeated with a difference, dropped and shuffled, and a week can return to an earlier one."""
    past = [[sub(number, **{name: rng.choice(values) for name, values in CHOICES.items()}) for number in range(1, 16)]]
    for _ in range(5):
        rows = [edit(rng, row) if rng.random() < 0.25 else row for row in rng.choice([*past, past[-1]])]
        rows += [edit(rng, row) for row in rng.sample(rows, 4)]
        past.append(rng.sample(rows, len(rows) - 3))
    return past


def put(store, folder, form, week, rows, *, partial=False):
    day = date(2025, 5, 20) + timedelta(weeks=week)
    if form in (vcv, rcv):
        return load(store, form(folder / "release", day, rows), partial=partial)
    described = variant_table(folder / "variants", rows[2:]) if form is variant_table else None
    return load(store, table(folder / "release", rows), release_date=day, variants=described, partial=partial)


def state(store):
    with store.connect() as db:
        variant = "select to_jsonb(v) - 'record' as row from variant v order by variation_id"
        return {
            "tables": [
                [[row[name] for name in TABLE_COLUMNS] for row in ranked(db, direction)] for direction in Direction
            ],
            "submissions": [
                {name: row[name] for name in submissions.COLUMNS if name != "template_id"}
                for row in submissions.current(db)
            ],
            "variants": db.execute(variant).fetchall(),
        }


@pytest.mark.parametrize("form", [vcv, rcv, table, variant_table])
@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_releases_leaves_the_table_of_the_last(new_database, tmp_path, monkeypatch, form, seed):
    monkeypatch.setattr(hashes, "MOST_AMENDED", 100 if seed < 2 else 1)
    rng = random.Random(f"{form.__name__}{seed}")
    followed, fresh = Store(new_database()), Store(new_database())
    releases = weeks(rng)
    stored = set()
    for week, rows in enumerate(releases):
        if week and seed % 2:
            excerpt = [edit(rng, row) for row in rng.sample(rng.choice(releases), 4)]
            put(followed, tmp_path, form, week, excerpt, partial=True)
            stored |= {row.scv for row in excerpt}
        report = put(followed, tmp_path, form, week, rows)
        present = {row.scv for row in rows}
        assert (report.added, report.removed) == (len(present - stored), len(stored - present))
        stored = present
    put(fresh, tmp_path, form, week, rows[::-1] if form in (rcv, table) else rows)
    assert state(followed) == state(fresh)
    assert state(fresh)["tables"][0]
