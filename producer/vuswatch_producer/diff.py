"""Derives, from the staged and the gone records, what a release changes; then applies it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vuswatch_core.clinvar.records import Submission, Variant
from vuswatch_core.clinvar.vocabulary import Kind, review, term
from vuswatch_core.store.selection import Selection
from vuswatch_core.store.sql import Connection, one, queries, script
from vuswatch_producer.hashes import RecordIndex

_SQL = queries(__file__)
_STORE = _SQL["apply_submissions"] + _SQL["apply_variants"]
TOUCHED = Selection("select variation_id from touched")
"""The variants of which anything stored may have changed."""


@dataclass(frozen=True)
class Counts:
    added: int
    changed: int
    removed: int
    staged: int
    """Submissions that were derived anew, changed or not."""
    stored: int
    """Submissions before the release."""
    newly_read: int
    """Submissions that an earlier reader missed in records that are unchanged."""
    touched: bool
    """Whether any record was parsed or is gone."""
    moved: bool
    """Whether any of those is new or gone, and not only read again by a new reader."""
    unknown_terms: dict[str, int]
    """The terms that we can't interpret, and in how many of the derived submissions each is."""


def begin(connection: Connection) -> None:
    script(connection, _SQL["begin"])


def note_gone(connection: Connection, index: RecordIndex) -> None:
    connection.execute(_SQL["note_gone"], index.gone())


def note_reread(connection: Connection, indexes: Sequence[RecordIndex]) -> None:
    """Call once the gone records are noted, if a new reader has read the release."""
    connection.execute(_SQL["note_reread"], [[moved for index in indexes for moved in index.moved_variants()]])


def derive(connection: Connection, release_id: int, *, partial: bool, empty_store: bool) -> Counts:
    """A store that was empty holds the first row of each key already. The repeats are merged into it at once."""
    parameters = {"release": release_id, "partial": partial}
    script(connection, _SQL["find_affected"])
    for table, fields in (("submission", Submission._fields), ("variant", Variant._fields)):
        script(connection, _SQL["complete"].format(table=table, key=fields[0], columns=", ".join(fields)), parameters)
    script(connection, _SQL["merge_submissions"], parameters)
    script(connection, _STORE + _SQL["forget_former"] if empty_store else _SQL["record_changes"], parameters)
    new = "submission" if empty_store else "staged_submission"
    script(connection, _SQL["record_additions"].format(new=new), parameters)
    counted = one(connection, _SQL["count"].format(new=new), parameters)
    return Counts(**counted, unknown_terms=_unknown_terms(connection, new))


def _unknown_terms(connection: Connection, table: str) -> dict[str, int]:
    unknown: Counter[str] = Counter()
    for row in connection.execute(_SQL["terms"].format(new=table)):
        if row["kind"] == Kind.GERMLINE and not term(row["term"]).known:
            unknown[row["classification"]] += row["submissions"]
        if not review(row["review_status"]).known:
            unknown[row["review_status"]] += row["submissions"]
    return dict(unknown.most_common())


def apply(connection: Connection, release_id: int, *, empty_store: bool) -> None:
    if not empty_store:
        script(connection, _STORE, {"release": release_id})
    among = "submission" if empty_store else "(submission join touched using (variation_id))"
    script(connection, _SQL["describe_variants"].format(among=among))
    connection.execute(_SQL["note_late_genes"], {"release": release_id})


def keep_reading_quiet(connection: Connection, counts: Counts) -> None:
    """After `apply`: what a new reader found in unchanged records must not look like a change in ClinVar."""
    script(connection, _SQL["count_newly_read"] + _SQL["mark_as_seen"], {"newly_read": counts.newly_read})


def touched_ids(connection: Connection) -> list[int]:
    return list(one(connection, _SQL["touched"])["ids"])
