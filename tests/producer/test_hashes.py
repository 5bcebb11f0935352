import random

import numpy as np

from vuswatch_core.store.database import Store
from vuswatch_core.store.migrate import migrate
from vuswatch_producer import hashes
from vuswatch_producer.hashes import RecordIndex


def follow(db, last, records):
    index = RecordIndex(db, "release", trusted=True)
    listed = np.array(list(records))
    new = listed[index.unknown(listed)].tolist()
    index.add(new, [record % 1000 for record in new])
    assert set(new) == records - last
    assert set(zip(*index.gone(), strict=True)) == {(record, record % 1000) for record in last - records}
    index.save_release()


def test_an_index_that_is_amended_and_rewritten_knows_exactly_the_last_release(db):
    rng = random.Random(0)
    universe = [rng.randrange(-(2**63), 2**63) for _ in range(600)]
    last, records, amended = set(), set(universe[:400]), []
    for _ in range(60):
        follow(db, last, records)
        amended.append(db.execute("select added || dropped <> '' as is_ from record_index").fetchone()["is_"])
        last, records = records, records ^ set(rng.sample(universe[380:460], rng.randrange(20)))
    assert 1 < amended.count(False) < 30


def test_an_index_from_before_amendments_is_read_whole(new_database):
    with Store(new_database()).connect() as db:
        db.execute("drop schema public cascade; create schema public")
        migrate(db, up_to=5)
        entries = np.array([(-7, 993, True), (5, 5, True)], hashes._ENTRY).tobytes()
        db.execute("insert into record_index values ('release', %s, %b)", [hashes.READER_VERSION, entries])
        migrate(db)
        follow(db, {-7, 5}, {5, 6})
