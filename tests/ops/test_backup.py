import json
import random
import zipfile

import pytest

from vuswatch_core.errors import UserError
from vuswatch_core.jobs import ledger
from vuswatch_core.review import accounts
from vuswatch_core.review.terms import Secret
from vuswatch_core.settings import Settings
from vuswatch_core.store import backup as backups
from vuswatch_core.store.backup_file import DamagedBackupError, open_backup
from vuswatch_core.store.database import Store, open_store
from vuswatch_core.store.migrate import MIGRATIONS, migrate
from vuswatch_producer.ingest import ingest
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_vcv

PLAN = Plan(40, weekly_change=0.2)
# What a later version might add: a cycle of foreign keys, a trigger, generated columns, and awkward values.
LATER = r"""
create type mood as enum ('calm', 'cross');
create table "Odd name" (
    id bigint generated always as identity primary key, other integer, note text, exact real, doubled real
    generated always as (exact * 2) stored, raw bytea, due interval, day date, feeling mood
);
create table another (id serial primary key, odd bigint references "Odd name");
alter table "Odd name" add foreign key (other) references another;
create function mark() returns trigger language plpgsql as $$ begin new.note = new.note || '!'; return new; end $$;
create trigger mark before insert on "Odd name" for each row execute function mark();
"""
LATER_ROWS = r"""
insert into another default values;
insert into "Odd name" (other, note, exact, raw, due, day, feeling)
values (1, E'tab\t\\N \r\n\\. é😀', 0.1234567891, '\x00ff', '-1 day 2 s', '2026-03-04', 'cross');
update another set odd = 1;
"""
STRUCTURE = """
select indexdef as text from pg_indexes where schemaname = 'public'
union all select pg_get_constraintdef(oid) from pg_constraint
          where connamespace = 'public'::regnamespace and contype <> 'n'
union all select tgname || tgenabled::text from pg_trigger where not tgisinternal
union all select sequencename || ' ' || coalesce(last_value, 0) from pg_sequences
"""


def everything(store):
    with store.connect() as connection:
        connection.execute("set datestyle = 'ISO'; set timezone = 'UTC'")
        tables = connection.execute("select quote_ident(tablename) as name from pg_tables where schemaname = 'public'")
        queries = {row["name"]: f"select t::text as text from {row['name']} t" for row in tables.fetchall()}
        return {
            name: sorted(row["text"] for row in connection.execute(query))
            for name, query in {**queries, "structure": STRUCTURE}.items()
        }


def restore(store, path, **options):
    with store.connect() as connection:
        backups.restore(connection, path, **options)


def fill(store, folder):
    for week in (0, 1):
        ingest(store, write_vcv(folder / f"{week}.xml", PLAN, week))
    with store.connect() as connection:
        connection.execute("insert into panel (name) values ('Heart')")
        connection.execute("insert into channel (panel_id, kind, label, url) values (1, 'slack', 'a', 'slack://a/b/c')")


@pytest.fixture(scope="module")
def saved(new_database, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("backup"), Store(new_database())
    fill(source, folder)
    with source.connect() as connection:
        backups.backup(connection, folder / "store.zip")
    return folder / "store.zip", everything(source)


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_the_embedded_store_moves_to_a_server_and_goes_on_there(cli, home, tmp_path, new_database, monkeypatch):
    with open_store(Settings()) as embedded:
        fill(embedded, tmp_path)
        cli("backup", tmp_path / "store.zip")
        before = everything(embedded)
    assert all(before[table] for table in ("submission", "change", "job", "record_index", "channel"))
    assert (tmp_path / "store.zip").stat().st_mode & 0o777 == 0o600

    server = Store(new_database())
    monkeypatch.setenv("VUSWATCH_DATABASE_URL", server.conninfo)
    cli("restore", tmp_path / "store.zip")
    assert everything(server) == before
    assert ingest(server, tmp_path / "1.xml").added == 0
    assert ingest(server, write_vcv(tmp_path / "2.xml", PLAN, 2)).added > 0


def test_tables_of_a_later_version_round_trip(store, db, new_database, tmp_path, monkeypatch):
    (tmp_path / "later.sql").write_text(LATER)
    monkeypatch.setitem(MIGRATIONS, 9999, tmp_path / "later.sql")
    migrate(db)
    db.execute(LATER_ROWS)
    db.execute("set datestyle = 'SQL, DMY'; set extra_float_digits = -3; set intervalstyle = 'sql_standard'")
    backups.backup(db, tmp_path / "store.zip")
    restore(target := Store(new_database()), tmp_path / "store.zip")
    assert everything(target) == everything(store)


def test_an_older_backup_is_upgraded(saved, store, tmp_path, monkeypatch):
    (tmp_path / "later.sql").write_text("alter table panel add shout text; update panel set shout = upper(name)")
    monkeypatch.setitem(MIGRATIONS, 9999, tmp_path / "later.sql")
    restore(store, saved[0])
    with store.connect() as connection:
        assert connection.execute("select shout from panel").fetchall() == [{"shout": "HEART"}]


def test_a_newer_backup_or_store_is_refused(saved, db, tmp_path):
    def newer(name, data):
        return json.dumps({**json.loads(data), "migrations": [1, 9999]}) if name.endswith(".json") else data

    with pytest.raises(UserError, match="newer vuswatch"):
        backups.restore(db, rewritten(saved[0], tmp_path / "newer.zip", newer))
    db.execute("insert into migration values (9999)")
    with pytest.raises(UserError, match="newer vuswatch"):
        backups.backup(db, tmp_path / "store.zip")
    with pytest.raises(UserError, match="newer vuswatch"):
        backups.restore(db, saved[0], replace=True)


def test_restore_overwrites_only_when_told_to(saved, store, db):
    db.execute("insert into panel (name) values ('Mine')")
    before = everything(store)
    with pytest.raises(UserError, match=r"already holds data \(panel\).*--replace"):
        restore(store, saved[0])
    assert everything(store) == before
    restore(store, saved[0], replace=True)
    assert everything(store) == saved[1]


def test_restore_leaves_running_workers_and_strangers_tables_alone(saved, store, db):
    db.execute("create table payroll as select 1 as salary")
    with pytest.raises(UserError, match=r"not vuswatch's \(public.payroll\)"):
        restore(store, saved[0], replace=True)
    db.execute("drop table payroll")
    ledger.worker_alive(db, "busy")
    with pytest.raises(UserError, match="running workers"):
        restore(store, saved[0], replace=True)


def test_a_damaged_backup_changes_nothing(saved, store, db, tmp_path):
    db.execute("insert into panel (name) values ('Mine')")
    before, whole = everything(store), saved[0].read_bytes()
    with zipfile.ZipFile(saved[0]) as archive:
        middle = archive.getinfo("submission.tsv").header_offset + 500
    (tmp_path / "cut.zip").write_bytes(whole[:-100])
    (tmp_path / "flipped.zip").write_bytes(whole[:middle] + b"????" + whole[middle + 4 :])
    (tmp_path / "text.zip").write_text("hello")
    rewritten(saved[0], tmp_path / "short.zip", lambda name, data: b"" if name == "variant.tsv" else data)
    zipfile.ZipFile(tmp_path / "other.zip", "w").close()
    for name in ("cut", "flipped", "text", "short", "other", "absent"):
        with pytest.raises(UserError, match=r"damaged|not a vuswatch backup|No such file"):
            restore(store, tmp_path / f"{name}.zip", replace=True)
    assert everything(store) == before


def test_any_wrong_byte_in_a_backups_headers_is_named_or_harmless(saved, tmp_path):
    whole, chance = saved[0].read_bytes(), random.Random(0)

    def content(path):
        with open_backup(path) as file:
            return file.manifest, [b"".join(file.chunks(table)) for table in file.manifest.tables]

    with zipfile.ZipFile(saved[0]) as archive:
        places = [member.header_offset + offset for member in archive.infolist() for offset in range(50)]
        places += range(archive.start_dir, len(whole))
    expected, causes = content(saved[0]), set()
    for place in chance.sample(places, 400):
        (tmp_path / "flipped.zip").write_bytes(whole[:place] + chance.randbytes(1) + whole[place + 1 :])
        try:
            assert content(tmp_path / "flipped.zip") == expected
        except DamagedBackupError as error:
            causes.add(type(error.__cause__))
    assert len(causes) >= 3, "the sample should meet several of zipfile's kinds of error"


@pytest.mark.parametrize(
    "wrong",
    [{"migrations": [1]}, {"migrations": [0]}, {"sequences": {"panel": 1}}, {"sequences": {"job_id_seq": 2**70}}],
    ids=str,
)
def test_a_manifest_that_does_not_fit_the_tables_is_refused(saved, store, tmp_path, wrong):
    def changed(name, data):
        return json.dumps({**json.loads(data), **wrong}) if name.endswith(".json") else data

    with pytest.raises(DamagedBackupError):
        restore(store, rewritten(saved[0], tmp_path / "wrong.zip", changed))


def test_a_restore_revives_no_revoked_token(store, db, new_database, tmp_path):
    users = {name: accounts.add(db, name) for name in ("stays", "revoked", "removed")}
    secrets = {(name, kind): accounts.issue(db, user, kind) for name, user in users.items() for kind in Secret}
    backups.backup(db, tmp_path / "store.zip")
    accounts.revoke(db, users["revoked"])
    accounts.remove(db, users["removed"])

    def signed_in_after_restore(target, **options):
        restore(target, tmp_path / "store.zip", **options)
        with target.connect() as connection:
            return {name for (name, kind), secret in secrets.items() if accounts.holder(connection, secret, kind)}

    assert signed_in_after_restore(store, replace=True) == {"stays"}
    assert signed_in_after_restore(Store(new_database())) == set()
    assert signed_in_after_restore(Store(new_database()), keep_tokens=True) == set(users)


def test_an_empty_store_is_never_saved_over_a_backup(saved, db, tmp_path):
    (path := tmp_path / "good.zip").write_bytes(saved[0].read_bytes())
    db.execute("insert into panel (name) values ('Added to a mistyped home')")
    with pytest.raises(UserError, match="this store has no releases"):
        backups.backup(db, path, replace=True)
    assert path.read_bytes() == saved[0].read_bytes() and list(tmp_path.iterdir()) == [path]

    for _ in range(2):
        backups.backup(db, tmp_path / "panels.zip", replace=True)
    db.execute("delete from panel")
    with pytest.raises(UserError, match="this store has no panels"):
        backups.backup(db, tmp_path / "panels.zip", replace=True)


def test_backup_overwrites_only_when_told_to(db, tmp_path):
    (path := tmp_path / "store.zip").write_text("last week's")
    with pytest.raises(UserError, match="--replace"):
        backups.backup(db, path)
    assert path.read_text() == "last week's"
    backups.backup(db, path, replace=True)
    assert zipfile.is_zipfile(path) and list(tmp_path.iterdir()) == [path]
    with pytest.raises(UserError, match="cannot write"):
        backups.backup(db, tmp_path / "absent" / "store.zip")


def test_a_release_loaded_during_a_backup_is_not_half_in_it(store, db, new_database, tmp_path, monkeypatch):
    fill(store, tmp_path)
    before, dump = everything(store), backups._dump

    def interrupted(connection, archive, table, columns):
        if table == "release":
            ingest(store, write_vcv(tmp_path / "2.xml", PLAN, 2))
        return dump(connection, archive, table, columns)

    monkeypatch.setattr(backups, "_dump", interrupted)
    backups.backup(db, tmp_path / "store.zip")
    restore(target := Store(new_database()), tmp_path / "store.zip")
    # Sequences know no snapshot, and may be ahead.
    assert {**everything(target), "structure": None} == {**before, "structure": None}
    assert everything(store)["release"] != before["release"]
