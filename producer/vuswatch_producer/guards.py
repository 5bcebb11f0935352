"""Why a release is refused."""

from dataclasses import dataclass
from datetime import date, timedelta

from vuswatch_core.errors import UserError
from vuswatch_producer.diff import Counts
from vuswatch_producer.releases import ReleaseFile

MAX_REMOVED_SHARE = 0.02
MAX_REMOVED_ANYWAY = 50
_FORMATS = {"vcv": "VCV XML", "rcv": "RCV XML", "table": "submission_summary"}


@dataclass(frozen=True)
class LastRelease:
    """The last full release that the store loaded."""

    id: int
    format: str
    submissions: int
    misdated: bool
    """It was dated in the future."""
    release_date: date | None
    """If it is misdated, the date of the release before it, if there is one."""


def is_in_the_future(day: date) -> bool:
    return day > date.today() + timedelta(days=1)  # it can be tomorrow already where the release was made


def _refused(file: ReleaseFile, cause: str) -> UserError:
    return UserError(f"{file.path} is refused: {cause}")


def release_date(file: ReleaseFile, given: date | None, *, partial: bool) -> date:
    own = file.source.release_date
    if own and given and own != given:
        raise _refused(file, f"it is dated {own}, not {given}; leave out --release-date")
    if not (dated := own or given) and not partial:
        raise _refused(file, "it is undated; give its date with --release-date YYYY-MM-DD")
    if dated and is_in_the_future(dated):
        fix = "check the file" if own else "check --release-date"
        raise _refused(file, f"its date, {dated}, is in the future; {fix}, and this machine's clock")
    return dated or date.today()


def check_succession(file: ReleaseFile, dated: date, last: LastRelease, *, partial: bool) -> None:
    formats = {file.source.format, last.format}
    # The two kinds of XML agree, so an excerpt of one can amend the other. The tables agree with neither.
    if len(formats) > 1 and (not partial or "table" in formats):
        raise _refused(
            file,
            f"its format is {_FORMATS[file.source.format]}, and the store's is {_FORMATS[last.format]}; "
            "to change format, load a full release with --rebaseline",
        )
    if last.release_date and dated < last.release_date:
        raise _refused(file, f"its date, {dated}, is older than the last release's, {last.release_date}")


def check_counts(file: ReleaseFile, counts: Counts, *, any_records: bool, allow_removals: bool) -> None:
    if not any_records or 0 < counts.stored == counts.removed - counts.added:
        raise _refused(file, "it is empty: it holds no submissions")
    if not allow_removals and counts.removed > max(MAX_REMOVED_ANYWAY, MAX_REMOVED_SHARE * counts.stored):
        raise _refused(
            file,
            f"it would remove {counts.removed:,} of the {counts.stored:,} stored submissions; "
            "give --partial if it is an excerpt, or --allow-removals if that is right",
        )
