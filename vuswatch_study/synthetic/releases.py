"""Writes a synthetic release. A name that ends in .gz is gzipped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from itertools import islice
from pathlib import Path

from xopen import xopen

from vuswatch_core.errors import UserError
from vuswatch_core.progress import Progress
from vuswatch_study.synthetic import tables, vcv
from vuswatch_study.synthetic.calls import MadeUpRecord
from vuswatch_study.synthetic.history import entries
from vuswatch_study.synthetic.plan import Plan

_BATCH = 64


def write_vcv(path: Path, plan: Plan, week: int = 0, progress: Progress | None = None) -> Path:
    return write_entries(path, plan, _reported(entries(plan, week), plan.size(week), progress), plan.release_date(week))


def write_entries(path: Path, plan: Plan, variants: Iterable[MadeUpRecord], released: date) -> Path:
    with _output(path) as write:
        write(vcv.header(released))
        for batch in _batches(variants):
            write("".join([vcv.record(plan, entry) for entry in batch]))
        write(vcv.FOOTER)
    return path


def write_tables(
    submissions: Path, variants: Path | None, plan: Plan, week: int = 0, progress: Progress | None = None
) -> Path:
    """Like NCBI's, the tables hold no date: it is `plan.release_date(week)`."""
    release = _reported(entries(plan, week), plan.size(week), progress)
    with ExitStack() as stack:
        write = stack.enter_context(_output(submissions))
        write(tables.SUBMISSIONS_HEADER)
        write_variants = stack.enter_context(_output(variants)) if variants else None
        if write_variants:
            write_variants(tables.VARIANTS_HEADER)
        for batch in _batches(release):
            write("".join([tables.submission_rows(plan, entry) for entry in batch]))
            if write_variants:
                write_variants("".join(map(tables.variant_rows, batch)))
    return submissions


def _batches(variants: Iterable[MadeUpRecord]) -> Iterator[list[MadeUpRecord]]:
    remaining = iter(variants)
    return iter(lambda: list(islice(remaining, _BATCH)), [])


def _reported(variants: Iterator[MadeUpRecord], total: int, progress: Progress | None) -> Iterator[MadeUpRecord]:
    for done, entry in enumerate(variants):
        if progress and done % 4096 == 0:
            progress(done, total)
        yield entry


@contextmanager
def _output(path: Path) -> Iterator[Callable[[str], object]]:
    """An interrupted run leaves nothing under the final name, where it could pass for a whole table."""
    partial = path.with_name(f".partial-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with xopen(partial, "wb", compresslevel=1, threads=0) as file:
                yield lambda text: file.write(text.encode())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"can't write {path}: {error.strerror}") from None
