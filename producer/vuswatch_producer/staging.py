"""Finds the records whose hashes are new, and copies what they say into PostgreSQL."""

from collections.abc import Iterator

import numpy as np

from vuswatch_core.progress import Progress
from vuswatch_core.store.sql import Connection
from vuswatch_producer.hashes import RecordIndex, hash_records
from vuswatch_producer.parallel import BATCH_BYTES, Batch
from vuswatch_producer.readers.source import ReleaseFormat
from vuswatch_producer.releases import ReleaseFile
from vuswatch_producer.rendering import NULL, SUBMISSION_COLUMNS, Rows, render

_COPY_BYTES = 1 << 19
_KEY_PLACES = 1 << 30


class _Table:
    """Gathers rows, since each COPY has a cost of its own."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name
        self._text = bytearray()

    def write(self, text: bytes) -> None:
        self._text += text
        if len(self._text) >= _COPY_BYTES:
            self.flush()

    def flush(self) -> None:
        if text := self._text:
            self._text = bytearray()
            with self._connection.cursor().copy(f"copy {self._name} from stdin (null '{NULL}')") as copy:
                copy.write(text)


class _Target:
    """Rows are staged. In an empty store nothing needs comparing, so the first row of each key goes straight in."""

    def __init__(
        self, connection: Connection, staged: str, stored: str, *, empty_store: bool, ending: str = "\n"
    ) -> None:
        self._staged, self._stored = _Table(connection, staged), _Table(connection, stored)
        self._ending = ending.encode()
        # A bit for each key. Two can share one: the second is then staged, which is slower and no less right.
        self._taken = np.zeros(_KEY_PLACES // 8, np.uint8) if empty_store else None

    def write(self, rows: Rows) -> None:
        if self._taken is None:
            return self._staged.write(rows.text)
        places = np.array(rows.keys, np.int64) % _KEY_PLACES
        first = np.zeros(len(places), bool)
        first[np.unique(places, return_index=True)[1]] = True
        cells, bits = places // 8, (1 << places % 8).astype(np.uint8)
        first &= self._taken[cells] & bits == 0
        np.bitwise_or.at(self._taken, cells, bits)
        text = rows.text
        if not first.all():
            lines = np.array(text.splitlines(keepends=True), object)
            self._staged.write(b"".join(lines[~first]))
            text = b"".join(lines[first])
        return self._stored.write(text.replace(b"\n", self._ending))

    def flush(self) -> None:
        self._staged.flush()
        self._stored.flush()


def _new_records(file: ReleaseFile, index: RecordIndex, progress: Progress) -> Iterator[Batch]:
    batch, size = Batch([], []), 0
    for records in file.batches():
        hashes = hash_records(records, file.source.seed)
        unknown = index.unknown(hashes)
        new = [bytes(records[place]) for place in unknown.tolist()]
        batch.hashes.extend(hashes[unknown].tolist())
        batch.records.extend(new)
        if (size := size + sum(map(len, new))) >= BATCH_BYTES:
            yield batch
            batch, size = Batch([], []), 0
        progress(file.position(), file.size)
    yield batch


class Stager:
    def __init__(self, connection: Connection, release_id: int, form: ReleaseFormat, *, empty_store: bool) -> None:
        # The other formats describe most variants more than once, and merging would rewrite them all.
        self._variants = _Target(connection, "staged_variant", "variant", empty_store=empty_store and form == "vcv")
        columns = ", ".join(SUBMISSION_COLUMNS)
        self._submissions = _Target(
            connection,
            f"staged_submission ({columns})",
            f"submission ({columns}, added_in, changed_in)",
            empty_store=empty_store,
            ending=f"\t{release_id}\t{release_id}\n",
        )

    def stage(self, file: ReleaseFile, index: RecordIndex, progress: Progress) -> None:
        for rendered in render(file.parse, _new_records(file, index, progress)):
            index.add(rendered.hashes, rendered.variation_ids)
            self._variants.write(rendered.variants)
            self._submissions.write(rendered.submissions)
        self._variants.flush()
        self._submissions.flush()
