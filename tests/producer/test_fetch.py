import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from datetime import date, timedelta
from functools import partial
from types import SimpleNamespace

import psycopg
import pytest

from tests.support.ncbi import MONTHLY, SUBMISSIONS, VARIANTS, WEEKLY
from tests.support.releases import sub, vcv
from vuswatch_core.errors import OutageError, UserError
from vuswatch_producer import hashes
from vuswatch_producer.fetch.layout import parse_month
from vuswatch_producer.fetch.update import Wanted, update
from vuswatch_producer.ingest import Options, ingest
from vuswatch_study.synthetic.history import expected
from vuswatch_study.synthetic.plan import Plan
from vuswatch_study.synthetic.releases import write_tables, write_vcv

pytestmark = pytest.mark.usefixtures("ncbi")

PLAN = Plan(60, weekly_change=0.1)


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weeks")
    return [write_vcv(folder / f"{week}.xml.gz", PLAN, week).read_bytes() for week in range(4)]


@pytest.fixture
def check(store, home):
    def run(wanted=Wanted(), **options):  # noqa: B008
        return update(store, home, wanted, Options(**options), lambda: partial(ingest, store), lambda done, total: None)

    return run


def downloads(home):
    return sorted(path.name for path in home.glob("downloads/*/*") if path.name != "last-modified")


def health(db):
    return db.execute("select * from update_health").fetchone()


def publish_tables(ncbi, folder, week, paths=(SUBMISSIONS, VARIANTS), **options):
    write_tables(*(files := (folder / "s.txt", folder / "v.txt")), PLAN, week)
    for path, file in zip(paths, files, strict=True):
        ncbi.publish(path, file, **options)


def test_a_release_is_fetched_once_and_missed_weeks_are_one_catch_up(ncbi, check, weeks, home, db, monkeypatch):
    monkeypatch.setenv("VUSWATCH_CONTACT", "me@lab.example")
    ncbi.publish(WEEKLY, weeks[0])
    first = check()
    assert first.is_new and first.report.release_date == PLAN.release_date(0)
    assert len({address for _, _, address in ncbi.requests}) == 1
    assert ncbi.requests[0][1]["user-agent"].endswith("(me@lab.example)")
    assert ncbi.asked() == [f"{WEEKLY}.md5", WEEKLY, f"{WEEKLY}.md5"]
    assert downloads(home) == []

    again = check()
    assert not again.is_new and (again.report.added, again.report.unchanged) == (0, first.report.added)
    assert ncbi.asked() == [f"{WEEKLY}.md5"]

    ncbi.publish(WEEKLY, weeks[3])
    assert astuple(check().report)[3:7] == astuple(expected(PLAN, 3, since=0))
    results = [row["result"] for row in db.execute("select result from update_check order by id")]
    assert results == ["loaded", "nothing_new", "loaded"]


@pytest.mark.parametrize("fault", [503, 429, 404, "corrupt"])
def test_a_passing_fault_is_outlasted(ncbi, check, weeks, fault):
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.faults[WEEKLY], ncbi.faults[f"{WEEKLY}.md5"] = [fault], [503]
    assert check().report.added == expected(PLAN, 0).added
    assert ncbi.asked().count(WEEKLY) == 2


def test_a_download_resumes_for_as_long_as_it_advances(ncbi, check, weeks, monkeypatch):
    monkeypatch.setenv("VUSWATCH_FETCH_TRIES", "2")
    monkeypatch.setenv("VUSWATCH_FETCH_TIMEOUT_SECONDS", "0.5")
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.faults[WEEKLY] = ["stall", "cut", "cut", "cut"]
    assert check().is_new
    first, *resumed = ncbi.ranges_asked(WEEKLY)
    starts = [int(text.removeprefix("bytes=").rstrip("-")) for text in resumed]
    assert first is None and len(set(starts)) >= 4 and starts == sorted(starts) and starts[0] == len(weeks[0]) // 2 - 1


def test_a_server_without_ranges_is_not_tried_for_ever(ncbi, check, weeks):
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.ranges, ncbi.faults[WEEKLY] = "ignored", ["cut"] * 8
    with pytest.raises(OutageError, match="in 8 tries"):
        check()
    assert check().report.added == expected(PLAN, 0).added


def test_waits_double_and_a_failure_is_recorded_without_the_password(ncbi, check, weeks, db, monkeypatch):
    monkeypatch.setenv("VUSWATCH_CLINVAR_URL", ncbi.url.replace("//", "//me:HUSH@").rstrip("/"))
    monkeypatch.setenv("VUSWATCH_FETCH_WAIT_SECONDS", "10")
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=(waits := []).append))
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.faults[WEEKLY] = [503] * 8
    with pytest.raises(OutageError, match="HTTP 503") as raised:
        check()
    assert waits == [10, 20, 40, 80, 160, 300, 300]
    assert (health(db)["failures"], health(db)["last_success_at"]) == (1, None)
    assert "HTTP 503" in health(db)["last_error"] and "HUSH" not in health(db)["last_error"] + str(raised.value)
    check()
    assert health(db)["failures"] == 0 and health(db)["last_success_at"]


@pytest.mark.parametrize("newer", [False, True])
def test_the_next_run_resumes_a_partial_file_only_of_the_same_release(ncbi, check, weeks, home, db, newer):
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.faults[WEEKLY] = ["cut", 403]
    with pytest.raises(OutageError, match="HTTP 403"):
        check()
    assert downloads(home) == ["partial"] and not db.execute("select id from release").fetchall()
    ncbi.asked()
    ncbi.publish(WEEKLY, weeks[newer])
    assert check().report.release_date == PLAN.release_date(newer)
    assert ncbi.ranges_asked(WEEKLY) == [None if newer else f"bytes={len(weeks[0]) // 2 - 1}-"]
    assert downloads(home) == []


@pytest.mark.parametrize("ranges", ["honoured", "unconditional", "ignored"])
@pytest.mark.parametrize("day", [1, 2])
def test_a_refresh_in_mid_download_gives_the_new_release(ncbi, check, weeks, ranges, day):
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.ranges, ncbi.faults[WEEKLY] = ranges, [lambda: ncbi.publish(WEEKLY, weeks[1], date(2099, 1, day))]
    assert check().report.release_date == PLAN.release_date(1)


def test_a_wrong_checksum_loads_nothing(ncbi, check, weeks, home, db):
    ncbi.publish(WEEKLY, weeks[0], checksum="0" * 32)
    with pytest.raises(OutageError, match=r"has MD5 \w{32}, but .* lists 0{32}"):
        check()
    assert ncbi.asked().count(WEEKLY) == 2
    assert downloads(home) == [] and not db.execute("select id from release").fetchall()
    ncbi.files[f"{WEEKLY}.md5"] = b"<html>Maintenance</html>", None
    with pytest.raises(OutageError, match="no MD5 checksum"):
        check()


def test_too_little_disk_is_found_before_the_download(ncbi, check, weeks, home, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=len(weeks[0])))
    ncbi.publish(WEEKLY, weeks[0])
    with pytest.raises(OutageError, match="not enough disk space"):
        check()
    assert downloads(home) == []


def test_the_monthly_stands_in_for_a_missing_weekly_unless_it_is_older(ncbi, check, weeks):
    with pytest.raises(OutageError, match=r"latest_weekly.xml.gz.md5 is not on .*latest.xml.gz.md5 is not on"):
        check()
    ncbi.publish(MONTHLY, weeks[2])
    assert check().report.release_date == PLAN.release_date(2)
    for week, modified in ((0, PLAN.release_date(0)), (1, PLAN.release_date(3))):
        ncbi.publish(MONTHLY, weeks[week], modified)
        assert not check().is_new
        ncbi.asked()
        assert not check().is_new and MONTHLY not in ncbi.asked()


def test_a_refused_release_is_not_downloaded_again(ncbi, check, tmp_path, db):
    ncbi.publish(WEEKLY, write_vcv(tmp_path / "large.xml", Plan(150), 0))
    check()
    ncbi.publish(WEEKLY, write_vcv(tmp_path / "small.xml", Plan(10), 1))
    with pytest.raises(UserError, match="--allow-removals"):
        check()
    assert "would remove" in health(db)["last_error"]
    ncbi.asked()
    assert check(allow_removals=True).report.removed > 50 and WEEKLY not in ncbi.asked()


def test_a_dry_run_is_not_remembered(ncbi, check, weeks, db):
    ncbi.publish(WEEKLY, weeks[0])
    assert check(dry_run=True).report.added and health(db)["last_check_at"] is None
    assert check().is_new


def test_the_tables_are_dated_by_the_server_and_fetched_as_a_pair(ncbi, check, tmp_path, db):
    publish_tables(ncbi, tmp_path, 0, modified=date(2026, 3, 2))
    ncbi.faults[VARIANTS] = [lambda: publish_tables(ncbi, tmp_path, 1, modified=date(2026, 3, 9))]
    report = check(Wanted("table")).report
    assert (report.format, report.release_date) == ("table", date(2026, 3, 9))
    assert not db.execute("select name from variant where name is null").fetchall()
    ncbi.asked()
    assert not check().is_new and ncbi.asked() == [f"{SUBMISSIONS}.md5", f"{VARIANTS}.md5"]
    with pytest.raises(UserError, match="--rebaseline"):
        check(Wanted("vcv"))
    assert ncbi.asked() == []
    publish_tables(ncbi, tmp_path, 2, modified=None)
    with pytest.raises(OutageError, match="no Last-Modified"):
        check()


@pytest.mark.parametrize("year", ["", "2026/"])
def test_a_month_comes_from_the_archive(ncbi, check, weeks, tmp_path, db, year):
    ncbi.publish(f"xml/{year and 'archive/'}{year}ClinVarVCVRelease_2026-03.xml.gz", weeks[0])
    assert check(Wanted(month=parse_month("2026-03"))).report.release_date == PLAN.release_date(0)
    with pytest.raises(UserError, match="no release of 2026-04"):
        check(Wanted(month=date(2026, 4, 1)))
    assert health(db)["failures"] == 0

    paths = [f"tab_delimited/archive/{year}{table}_summary_2026-05.txt.gz" for table in ("submission", "variant")]
    publish_tables(ncbi, tmp_path, 0, paths, modified=date(2028, 1, 1) if year else date(2026, 5, 7), checksum=False)
    ncbi.faults[paths[0]] = ["cut"]
    report = check(Wanted("table", date(2026, 5, 1)), rebaseline=True).report
    assert report.release_date == date(2026, 5, 1 if year else 7)


def test_an_older_month_is_refused_before_its_download(ncbi, check, weeks, home):
    ncbi.publish(WEEKLY, weeks[1])
    check()
    ncbi.publish("xml/ClinVarVCVRelease_2001-01.xml.gz", weeks[0], date(2001, 1, 4))
    with pytest.raises(UserError, match="older than the store's"):
        check(Wanted(month=date(2001, 1, 1)))
    assert downloads(home) == []


@pytest.mark.parametrize("text", ["2026-13", "26-03", "2026-03-01", "../2026-03", ""])
def test_a_month_is_a_month(text):
    with pytest.raises(UserError, match="takes a month"):
        parse_month(text)


def test_two_producers_download_and_load_once(ncbi, check, weeks, db):
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.faults[WEEKLY] = [lambda: time.sleep(0.2)]
    with ThreadPoolExecutor() as pool:
        results = [task.result().is_new for task in [pool.submit(check), pool.submit(check)]]
    assert sorted(results) == [False, True] and ncbi.ranges_asked(WEEKLY).count(None) == 1
    assert len(db.execute("select id from release").fetchall()) == 1


@pytest.mark.parametrize("path", [WEEKLY, f"{WEEKLY}.md5"])
def test_a_trickle_is_a_stall(ncbi, check, weeks, monkeypatch, path):
    monkeypatch.setenv("VUSWATCH_FETCH_TRIES", "2")
    monkeypatch.setenv("VUSWATCH_FETCH_TIMEOUT_SECONDS", "0.5")
    ncbi.publish(WEEKLY, weeks[0])
    ncbi.faults[path] = ["trickle"] * 3
    with pytest.raises(OutageError, match="in 2 tries"):
        check()
    assert check().report.added == expected(PLAN, 0).added


def test_tables_dated_in_the_future_are_refused_until_the_server_corrects_the_date(ncbi, check, tmp_path, db):
    publish_tables(ncbi, tmp_path, 0, modified=date.today() + timedelta(days=30))
    with pytest.raises(OutageError, match="in the future"):
        check(Wanted("table"))
    assert health(db)["failures"] == 1 and not db.execute("select id from release").fetchall()
    publish_tables(ncbi, tmp_path, 0, modified=date(2026, 3, 2))
    assert check(Wanted("table")).report.release_date == date(2026, 3, 2)


def test_a_store_with_a_release_of_the_future_takes_the_next_real_one(ncbi, check, weeks, db):
    ncbi.publish(WEEKLY, weeks[0])
    check()
    db.execute("update release set release_date = '2099-01-01'")
    ncbi.publish(WEEKLY, weeks[1], PLAN.release_date(1))
    assert astuple(check().report)[3:7] == astuple(expected(PLAN, 1))
    assert db.execute("select max(release_date) from release").fetchone()["max"] == PLAN.release_date(1)


def test_a_new_reader_fetches_the_current_release_once_more(ncbi, check, weeks, db):
    ncbi.publish(WEEKLY, weeks[0])
    check()
    variants = db.execute("select * from variant order by 1").fetchall()
    db.execute("update record_index set reader_version = 1; update update_check set reader_version = 1")
    db.execute("update variant set grch38 = null")
    ncbi.asked()
    assert not check().is_new and WEEKLY in ncbi.asked()
    assert db.execute("select * from variant order by 1").fetchall() == variants
    assert db.execute("select reader_version from record_index").fetchone()["reader_version"] == hashes.READER_VERSION
    assert not check().is_new and WEEKLY not in ncbi.asked()


def test_a_drivers_error_is_recorded_in_plain_words(store, home, db):
    def loader():
        raise psycopg.OperationalError("consuming input failed: server closed the connection unexpectedly")

    with pytest.raises(psycopg.OperationalError):
        update(store, home, Wanted(), Options(), loader, lambda done, total: None)
    assert health(db)["last_error"] == "the database was not available"


def test_a_new_reader_does_not_undo_a_later_excerpt(ncbi, check, weeks, store, db, tmp_path):
    ncbi.publish(WEEKLY, weeks[0])
    check()
    db.execute("update record_index set reader_version = 1; update update_check set reader_version = 1")
    ingest(store, vcv(tmp_path / "excerpt", None, [sub(1, 1)]))
    ncbi.asked()
    assert not check().is_new and not check().is_new and WEEKLY not in ncbi.asked()
    assert (
        db.execute("select reader_version from record_index where name = 'release'").fetchone()["reader_version"] == 1
    )
