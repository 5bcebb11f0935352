"""Writes files that take their names only once they are whole."""

import gzip
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from vuswatch_core.errors import UserError

COMPRESSED = (".gz", ".bgz")


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write in a folder that only its owner can enter. It replaces `path` unless the writing fails."""
    with TemporaryDirectory(prefix=".vuswatch-", dir=path.resolve().parent) as folder:
        yield (draft := Path(folder, "draft"))
        draft.replace(path.resolve())


@contextmanager
def open_output(path: Path, *, is_vcf: bool = False) -> Iterator[IO[bytes]]:
    """For an export. A name that ends in .gz is compressed: a VCF with bgzip, and with a tabix index beside it."""
    path = path.expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
        with path.open("wb") as out:
            yield out
        return
    compressed = path.suffix.lower() in COMPRESSED
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(draft_of(path))
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
        if compressed and is_vcf:
            import pysam  # slow to load, and only this needs it

            with pysam.BGZFile(str(draft), "wb", index=None) as bgzipped:
                yield cast(IO[bytes], bgzipped)
            pysam.tabix_index(str(draft), preset="vcf", index=f"{draft}.tbi")
            Path(f"{draft}.tbi").replace(Path(f"{path}.tbi").resolve())
        else:
            with gzip.open(draft, "wb", compresslevel=6) if compressed else draft.open("wb") as file:
                yield cast(IO[bytes], file)
