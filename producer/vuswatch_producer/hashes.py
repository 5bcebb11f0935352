"""The hashes of the store's current raw records, which tell what a release leaves unchanged without parsing it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from vuswatch_core.store.sql import Connection
from vuswatch_producer.readers.source import READER_VERSION, RawRecords

# An entry that is not valid matches no record: the next full release finds it gone, and parses that record anew.
_ENTRY = np.dtype([("hash", "<i8"), ("variation_id", "<i4"), ("valid", "?")])
MOST_AMENDED = 0.1
"""Past this share of its entries, the index is written anew."""


def hash_records(records: RawRecords, seed: int) -> NDArray[np.int64]:
    return np.fromiter(map(xxh3_64_intdigest, records, repeat(seed)), np.uint64, len(records)).view(np.int64)


class RecordIndex:
    def __init__(self, connection: Connection, name: str, *, trusted: bool) -> None:
        self._connection = connection
        self._name = name
        row = connection.execute("select * from record_index where name = %s", [name], binary=True).fetchone()
        written, dropped, added = (row[column] if row else b"" for column in ("entries", "dropped", "added"))
        self._kept = np.ones(len(written) // _ENTRY.itemsize, bool)
        self._kept[np.frombuffer(dropped, "<i4")] = False
        kept = _packed(np.frombuffer(written, _ENTRY))[self._kept]
        self._entries, self._amended = _merged(kept, np.frombuffer(added, _ENTRY))
        self._reader_version = row["reader_version"] if row else READER_VERSION
        self.outdated = self._reader_version != READER_VERSION
        """Another version of the readers read these records, so all of them are parsed again."""
        self._valid = self._entries["valid"] & (trusted and not self.outdated)
        self._known = self._entries["hash"][self._valid]
        self._seen = np.zeros(len(self._known), bool)
        self._added = [np.empty(0, _ENTRY)]

    def unknown(self, hashes: NDArray[np.int64]) -> NDArray[np.intp]:
        """Which of these records have to be parsed. The others are noted as still present."""
        if not len(self._known):
            return np.arange(len(hashes))
        order = hashes.argsort()  # searching in order spares the CPU's cache
        wanted = hashes[order]
        places = self._known.searchsorted(wanted).clip(max=len(self._known) - 1)
        found = self._known[places] == wanted
        self._seen[places[found]] = True
        return np.sort(order[~found])

    def add(self, hashes: Sequence[int], variation_ids: Sequence[int]) -> None:
        entries = np.ones(len(hashes), _ENTRY)
        entries["hash"], entries["variation_id"] = hashes, variation_ids
        self._added.append(entries)

    def found_any(self) -> bool:
        """Whether the file had a record. A blank line counts as one of variant 0."""
        known = self._entries["variation_id"].any(where=self._present)
        return bool(known) or any(added["variation_id"].any() for added in self._added)

    @cached_property
    def _present(self) -> NDArray[np.bool_]:
        """Known only once the whole file has been read."""
        present: NDArray[np.bool_] = self._valid.copy()
        present[self._valid] = self._seen
        return present

    def gone(self) -> list[list[int]]:
        """The hashes and the VariationIDs of the records that the release no longer has."""
        entries = self._entries[~self._present]
        return [entries["hash"].tolist(), entries["variation_id"].tolist()]

    def moved_variants(self) -> list[int]:
        """The variants that have lost a record or gained one, judged by the bytes alone, whichever reader read them."""
        read, before = np.concatenate(self._added), self._entries
        new = ~np.isin(read["hash"], before["hash"][before["valid"]])
        lost = ~self._present & ~(before["valid"] & np.isin(before["hash"], read["hash"]))
        moved: list[int] = np.union1d(read["variation_id"][new], before["variation_id"][lost]).tolist()
        return moved

    def save_release(self) -> None:
        present = self._present
        added = np.concatenate(self._added)
        if not len(added) and present.all() and not self.outdated:
            return
        added = added[np.unique(added["hash"], return_index=True)[1]]
        kept = self._kept.copy()
        kept[self._kept] = np.delete(present, self._amended)
        dropped = np.flatnonzero(~kept).astype("<i4")
        amended, _ = _merged(_packed(self._entries[self._amended[present[self._amended]]]), added)
        if self.outdated or len(dropped) + len(amended) > MOST_AMENDED * len(kept):
            self._write(_packed(self._entries)[present], added, READER_VERSION)
        else:
            amend = "update record_index set dropped = %b, added = %b where name = %s"
            self._connection.execute(amend, [dropped.tobytes(), amended.tobytes(), self._name])

    def save_excerpt(self, touched: Sequence[int]) -> None:
        kept, added = _packed(self._entries).copy().view(_ENTRY), np.concatenate(self._added)
        kept["valid"] &= ~np.isin(kept["variation_id"], touched)
        added["valid"] = False
        self._write(_packed(kept), added[added["hash"].argsort()], self._reader_version)

    def _write(self, kept: NDArray[np.void], added: NDArray[np.void], reader_version: int) -> None:
        entries, _ = _merged(kept, added)
        self._connection.execute("delete from record_index where name = %s", [self._name])
        self._connection.execute(
            "insert into record_index values (%s, %s, %b)", [self._name, reader_version, entries.view(np.uint8).data]
        )


def _merged(kept: NDArray[np.void], added: NDArray[np.void]) -> tuple[NDArray[np.void], NDArray[np.intp]]:
    """Two sorted arrays as one, and where in it the added entries are."""
    places = kept.view(_ENTRY)["hash"].searchsorted(added["hash"])
    return np.insert(kept, places, _packed(added)).view(_ENTRY), places + np.arange(len(added))


def _packed(entries: NDArray[np.void]) -> NDArray[np.void]:
    """numpy copies opaque items several times faster than it copies fields."""
    return entries.view(f"V{_ENTRY.itemsize}")
