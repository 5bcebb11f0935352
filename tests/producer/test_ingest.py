import gzip
from dataclasses import replace
from datetime import date, timedelta

import pytest

from tests.support.releases import FLAGGED, rcv, sub, table, text, variant_table, vcv
from tests.support.scoring import load
from vuswatch_core.errors import UserError
from vuswatch_core.panels.resolver import find_id
from vuswatch_core.priority import submissions, variants
from vuswatch_core.priority.listing import ranked
from vuswatch_core.store.database import Store
from vuswatch_producer import diff, guards, hashes, parallel, releases, rendering, staging
from vuswatch_producer import ingest as ingesting
from vuswatch_producer.ingest import Options, ingest
from vuswatch_producer.readers import xml

A, B = sub(1, 10, summary=text(0.9)), sub(2, 20, "Pathogenic")
JAN, FEB, MAR = "2025-01-06", "2025-02-03", "2025-03-03"


def counts(report):
    return report.added, report.changed, report.removed, report.unchanged


def everything(db):
    names = [row["tablename"] for row in db.execute("select tablename from pg_tables where schemaname = 'public'")]
    return {name: sorted(row["t"] for row in db.execute(f"select t::text from {name} t")) for name in names}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "release"


@pytest.fixture
def parsed(monkeypatch):
    seen, parse = [], xml._parse
    monkeypatch.setattr(xml, "_parse", lambda root, raws: seen.extend(raws) or parse(root, raws))
    return seen


@pytest.mark.parametrize(
    ("edit", "fields"),
    [
        ({"classification": "Likely pathogenic"}, ["classification"]),
        ({"classification": "VUS-high"}, ["classification"]),
        ({"element": "OncogenicityClassification"}, ["classification"]),
        ({"summary": text(0.2)}, ["summary"]),
        ({"review": FLAGGED}, ["review_status"]),
        ({"variant": 30}, ["variation_id"]),
        ({"classification": "variant of UNKNOWN significance"}, None),
        ({"version": 2, "day": "2025-01-01", "submitter": "Renamed Lab", "condition": "Another"}, None),
    ],
)
def test_what_counts_as_a_change(store, db, file, edit, fields):
    load(store, vcv(file, JAN, [A, B]))
    report = load(store, vcv(file, FEB, [edited := replace(A, **edit), B]))
    assert counts(report) == ((0, 1, 0, 1) if fields else (0, 0, 0, 2))
    assert [row["fields"] for row in submissions.changes(db)] == ([fields] if fields else [])
    stored, _ = submissions.current(db)
    assert (stored["classification"], stored["submitter"]) == (edited.classification, edited.lab_name)


def test_only_new_records_are_parsed_and_a_record_can_flip_back(store, db, file, parsed):
    for day, subs in ((JAN, [A, B]), (FEB, [replace(A, summary=text(0.1)), B]), (MAR, [A, B])):
        load(store, vcv(file, day, subs))
    assert len(parsed) == 4
    assert [row["score"] for row in ranked(db)] == [0.9]
    history = variants.describe(db, 10)["history"]
    assert [(row["change"], row["former_summary"], row["summary"]) for row in history] == [
        ("added", None, text(0.9)),
        ("changed", text(0.9), text(0.1)),
        ("changed", text(0.1), text(0.9)),
    ]


def test_a_new_reader_parses_everything_and_reports_nothing(store, file, parsed, monkeypatch):
    ingest(store, vcv(file, JAN, [A, B]))
    monkeypatch.setattr(hashes, "READER_VERSION", 0)
    assert counts(ingest(store, vcv(file, FEB, [A, B]))) == (0, 0, 0, 2)
    assert len(parsed) == 4


def test_the_same_release_again_and_a_dry_run_change_nothing(store, db, file):
    load(store, vcv(file, JAN, [A, B]))
    before = everything(db)
    assert counts(ingest(store, file)) == (0, 0, 0, 2)
    assert counts(ingest(store, vcv(file, FEB, [A]), Options(dry_run=True))) == (0, 0, 1, 1)
    assert everything(db) == before


MANY = [sub(number, number) for number in range(1, 61)]
BOMB = '<!DOCTYPE r [<!ENTITY x SYSTEM "file:///made/up">]><ClinVarVariationRelease ReleaseDate="2025-03-03">&x;'


def edited(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


@pytest.mark.parametrize(
    ("cause", "write"),
    [
        ("truncated", lambda f: edited(vcv(f, MAR, MANY), lambda data: data[:-30])),
        ("truncated", lambda f: edited(vcv(f, MAR, MANY), lambda data: data[:-900])),
        ("truncated", lambda f: edited(vcv(f, MAR, MANY), lambda data: gzip.compress(data)[:-5])),
        ("damaged", lambda f: edited(vcv(f, MAR, MANY), lambda data: gzip.compress(data)[:-8] + bytes(8))),
        ("well-formed", lambda f: edited(vcv(f, MAR, MANY), lambda data: data.replace(b"</Name>", b"", 1))),
        ("well-formed", lambda f: edited(vcv(f, MAR, MANY), lambda data: data * 2)),
        ("UTF-8", lambda f: edited(vcv(f, MAR, MANY), lambda data: data.replace(b"Example", b"\xe9", 1))),
        ("empty", lambda f: edited(vcv(f, MAR, []), lambda data: b"")),
        ("empty", lambda f: vcv(f, MAR, [])),
        ("empty", lambda f: vcv(f, None, [])),
        ("older", lambda f: vcv(f, JAN, MANY)),
        ("in the future", lambda f: vcv(f, date.today() + timedelta(days=2), MANY)),
        ("undated", lambda f: vcv(f, "x", MANY)),
        ("format", lambda f: rcv(f, MAR, MANY)),
        ("remove 51 of the 60", lambda f: vcv(f, MAR, MANY[:9])),
        ("DOCTYPE", lambda f: edited(vcv(f, MAR, []), lambda data: BOMB.encode())),
        ("root element is <html>", lambda f: edited(vcv(f, MAR, []), lambda data: b"<html>Not found</html>")),
        ("not ClinVar's", lambda f: edited(vcv(f, MAR, []), lambda data: b"gene\nGENE1\n")),
    ],
)
def test_a_refused_release_leaves_the_store_as_it_was(store, db, file, cause, write):
    ingest(store, vcv(file, FEB, MANY))
    before = everything(db)
    with pytest.raises(UserError, match=cause):
        ingest(store, write(file), Options(genes=frozenset({"OTHER"})))
    assert everything(db) == before


def test_removals_and_another_format_can_be_allowed(store, file):
    ingest(store, vcv(file, JAN, MANY))
    assert counts(ingest(store, vcv(file, FEB, MANY[:10]), Options(dry_run=True))) == (0, 0, 50, 10)
    assert counts(ingest(store, vcv(file, FEB, MANY[:2]), Options(allow_removals=True))) == (0, 0, 58, 2)
    assert counts(ingest(store, table(file, MANY[1:3]), Options(date(2025, 1, 1), rebaseline=True))) == (1, 0, 1, 1)


def test_an_excerpt_removes_nothing_and_the_next_release_overrides_it(store, db, file):
    sibling = sub(3, 10, lab=2)
    load(store, vcv(file, JAN, [A, B, sibling]))
    excerpt = [replace(A, summary=text(0.1)), replace(B, variant=10, lab=3), sub(4, 40)]
    assert counts(load(store, vcv(file, None, excerpt))) == (1, 2, 0, 0)
    assert {(row["score"], row["release_date"]) for row in ranked(db)} == {
        (score, date(2025, 1, 6)) for score in (0.1, None)
    }
    assert counts(load(store, vcv(file, FEB, [A, B, sibling]))) == (0, 2, 1, 1)
    assert [(row["variation_id"], row["score"], row["reasons"]) for row in ranked(db)] == [(10, 0.9, [])]


def test_unknown_terms_are_stored_and_reported(store, db, file):
    report = ingest(store, vcv(file, JAN, [sub(1, 1, "Not pathogenic at all"), sub(2, 2, review="two thumbs up")]))
    assert report.unknown_terms == {"Not pathogenic at all": 1, "two thumbs up": 1}
    assert [row["label"] for row in submissions.current(db)] == [None, "VUS"]


def test_an_scv_in_several_rows_goes_with_the_last_of_them(store, db, file):
    rows = [replace(A, condition="One"), replace(A, classification="not provided", summary=None, condition="Two")]
    assert counts(ingest(store, table(file, [*rows, B]), Options(date(2025, 1, 1)))) == (2, 0, 0, 0)
    stored, _ = submissions.current(db)
    assert (stored["label"], stored["summary"], stored["conditions"]) == ("VUS", A.summary, ["One", "Two"])
    assert counts(ingest(store, table(file, [rows[1], B]), Options(date(2025, 1, 2)))) == (0, 1, 0, 1)
    assert counts(ingest(store, table(file, [B]), Options(date(2025, 1, 3)))) == (0, 0, 1, 1)


def test_variant_summary_describes_variants_and_is_kept_when_left_out(store, db, file, tmp_path):
    described = variant_table(tmp_path / "variants.gz", [replace(A, genes=("GENE2", "GENE1-AS1"))])
    load(store, table(file, [A, B]), release_date=date(2025, 1, 1), variants=described)
    load(store, table(file, [replace(A, summary=text(0.95)), B]), release_date=date(2025, 1, 8))
    (row,) = ranked(db, genes=["gene1-as1"])
    assert (row["gene"], row["grch38"], row["grch37"], row["score"]) == ("GENE2", "1-1010-A-G", "1-510-A-G", 0.95)
    assert variants.describe(db, 20)["gene"] == "GENE1"


def test_text_is_stored_as_submitted(store, db, file):
    odd = sub(1, 1, summary='"Cast&eacute;ra"\t\\N \x1a{a,b} 100%s é\n', condition='a "b" \\ {c}, NULL')
    ingest(store, vcv(file, JAN, [odd]))
    (stored,) = submissions.current(db)
    assert (stored["summary"], stored["conditions"]) == (odd.summary, [odd.condition])


def test_the_word_for_null_stays_text(store, db, file):
    ingest(store, vcv(file, JAN, [sub(1, 1, summary="None", condition="None"), sub(2, 2)]))
    assert [row["summary"] for row in submissions.current(db)] == ["None", None]
    assert next(submissions.current(db))["conditions"] == ["None"]


@pytest.mark.parametrize("form", [vcv, rcv])
def test_a_first_load_stores_what_a_staged_one_would(new_database, file, monkeypatch, form):
    """With few places, keys collide. With small batches, repeats come in later ones, and some overflow their slot."""
    rows = [sub(n % 23 + 1, n % 23 % 7 + 1, summary=text(n / 100) * (40 if n == 30 else 1)) for n in range(60)]
    rows += [sub(5, 7, "Pathogenic", version=2), sub(99, 99, "Odd term")]
    direct, staged = Store(new_database()), Store(new_database())
    form(file, JAN, rows)
    stager, derive, apply = staging.Stager, diff.derive, diff.apply
    with monkeypatch.context() as patch:
        for module, name, original in ((ingesting, "Stager", stager), (diff, "derive", derive), (diff, "apply", apply)):
            patch.setattr(module, name, lambda *a, f=original, **k: f(*a, **{**k, "empty_store": False}))
        expected = ingest(staged, file)
    for module, name, value in (
        (staging, "_KEY_PLACES", 16),
        (staging, "BATCH_BYTES", 1),
        (releases, "CHUNK_BYTES", 2000),
        (rendering, "BATCHES_BEFORE_POOL", 1),
        (parallel, "_SLOT_BYTES", 6000),
    ):
        monkeypatch.setattr(module, name, value)
    assert ingest(direct, file) == expected
    assert (expected.added, expected.unknown_terms) == (24, {"Odd term": 1})
    with direct.connect() as one, staged.connect() as other:
        for name in ("submission", "submission_part", "variant", "variant_part", "change", "outcome", "ranking"):
            query = f"select t::text from {name} t order by 1"
            assert one.execute(query).fetchall() == other.execute(query).fetchall(), name


def test_a_first_load_that_fails_leaves_no_dead_rows_to_the_next(store, db, file):
    def interrupt(connection):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(store, vcv(file, JAN, [sub(n, n, summary=text(0.5)) for n in range(1, 200)]), on_accept=interrupt)
    assert counts(ingest(store, vcv(file, JAN, [A]))) == (1, 0, 0, 0)
    assert db.execute("select pg_relation_size('submission') as bytes").fetchone() == {"bytes": 8192}


def test_a_pool_of_parsers_gives_the_same_and_refuses_the_same(store, db, file, monkeypatch):
    monkeypatch.setattr(rendering, "BATCHES_BEFORE_POOL", 0)
    ingest(store, table(file, [replace(A, summary="A \0 byte"), B]), Options(date(2025, 1, 1)))
    assert [row["summary"] for row in submissions.current(db)] == ["A \ufffd byte", None]
    with pytest.raises(UserError, match="is not an SCV accession"):
        ingest(store, edited(vcv(file, FEB, [A]), lambda data: data.replace(b"SCV", b"X")), Options(rebaseline=True))


def test_merges_are_followed(store, db, file):
    ingest(store, vcv(file, JAN, [A, B, sub(3, 30)]))
    ingest(store, vcv(file, FEB, [replace(A, variant=20, replaces=(2,), merged_variants=(10,))]))
    asked = ("10", "VCV000000010.2", "scv000000002", "NM_000001.7:c.60A>G", "GENE1 p.Lys20Arg", "SCV000000003")
    assert [find_id(db, identifier) for identifier in asked] == [20, 20, 20, 20, 20, 30]
    assert "no current submission" in variants.describe(db, 30)["why"]


def flagged_on(db):
    return [str(row["first_flagged"]) for row in db.execute("select * from ranking where first_flagged is not null")]


def test_nothing_is_first_flagged_after_the_release_that_the_store_stands_at(store, db, file):
    load(store, vcv(file, MAR, [A]))
    load(store, vcv(file, JAN, [A, sub(3, 30, summary=text(0.9))]), rebaseline=True)
    assert flagged_on(db) == [JAN, JAN]


def test_a_store_recovers_from_a_release_that_was_dated_in_the_future(store, db, file):
    load(store, vcv(file, FEB, [B]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(guards, "is_in_the_future", lambda day: False)
        load(store, vcv(file, "2205-03-03", [A, B]))
    with pytest.raises(UserError, match=f"older than the last release's, {FEB}"):
        ingest(store, vcv(file, JAN, [A, B]))
    assert counts(load(store, vcv(file, MAR, [A, B]))) == (0, 0, 0, 2)
    assert [str(row["release_date"]) for row in db.execute("select * from release order by id")] == [FEB, MAR, MAR]
    assert flagged_on(db) == [MAR]
    assert {str(row["evidence_changed"]) for row in db.execute("select * from ranking")} == {MAR}


def test_the_store_remembers_its_scope_until_all_widens_it(store, db, file, cli):
    def queued():
        return [row["scv"] for row in db.execute("select scv from outcome order by scv")]

    elsewhere = sub(3, 30, summary=text(0.9), genes=("GENE2",))
    ingest(store, vcv(file, JAN, [A, elsewhere]), Options(genes=frozenset({"GENE1"})))
    assert "--genes all" in cli("ingest", vcv(file, None, [elsewhere]), "--no-score").stderr
    assert queued() == [A.scv]
    cli("ingest", vcv(file, FEB, [A, elsewhere]), "--no-score", "--genes", "ALL")
    assert queued() == [A.scv, elsewhere.scv]
