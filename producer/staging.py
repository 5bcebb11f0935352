"""Finds the records whose hashes are new, and copies what they say into temporary tables."""

from collections.abc import Iterator

from producer.hashes import RecordIndex, hash_records
from producer.releases import ReleaseFile
from producer.rendering import Batch, render
from vuswatch_core.progress import Progress
from vuswatch_core.store.sql import Connection

BATCH_BYTES = 1 << 20


def _new_records(file: ReleaseFile, index: RecordIndex, progress: Progress) -> Iterator[Batch]:
    batch, size = Batch([], []), 0
    for records in file.batches():
        hashes = hash_records(records, file.source.seed)
        unknown = index.unknown(hashes)
        new = [records[place] for place in unknown.tolist()]
        batch.hashes.extend(hashes[unknown].tolist())
        batch.records.extend(new)
        if (size := size + sum(map(len, new))) >= BATCH_BYTES:
            yield batch
            batch, size = Batch([], []), 0
        progress(file.position(), file.size)
    yield batch


def stage(connection: Connection, file: ReleaseFile, index: RecordIndex, progress: Progress) -> None:
    for rendered in render(file.parse, _new_records(file, index, progress)):
        index.add(rendered.hashes, rendered.variation_ids)
        for table, text in (("staged_variant", rendered.variants), ("staged_submission", rendered.submissions)):
            with connection.cursor().copy(f"copy {table} from stdin") as copy:
                copy.write(text)
