"""Opens the file that an export goes to. It takes its name only once it is whole."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

import pysam

from vuswatch_core.errors import UserError

COMPRESSED = (".gz", ".bgz")


@contextmanager
def open_output(path: Path, *, is_vcf: bool = False) -> Iterator[IO[bytes]]:
    """A name that ends in .gz is compressed: a VCF with bgzip, and with a tabix index beside it."""
    path = path.expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
        with path.open("wb") as out:
            yield out
        return
    compressed = path.suffix.lower() in COMPRESSED
    try:
        drafts = TemporaryDirectory(prefix=".vuswatch-", dir=path.resolve().parent)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    with drafts as folder:
        draft = Path(folder, "draft")
        if compressed and is_vcf:
            with pysam.BGZFile(str(draft), "wb", index=None) as bgzipped:
                yield cast(IO[bytes], bgzipped)
            pysam.tabix_index(str(draft), preset="vcf", index=f"{draft}.tbi")
            Path(f"{draft}.tbi").replace(Path(f"{path}.tbi").resolve())
        else:
            with gzip.open(draft, "wb", compresslevel=6) if compressed else draft.open("wb") as file:
                yield cast(IO[bytes], file)
        draft.replace(path.resolve())
