"""Where ClinVar keeps each release, under the base URL."""

import re
from dataclasses import dataclass
from datetime import date

from vuswatch_core.errors import UserError

_VCV = "ClinVarVCVRelease_{}.xml.gz"
_TABLES = ("submission_summary", "variant_summary")


@dataclass(frozen=True)
class Location:
    paths: tuple[str, ...]
    """The release's file, and then variant_summary if it is a table."""
    has_checksums: bool = True


def parse_month(text: str) -> date:
    if not (found := re.fullmatch(r"(20\d\d)-(0?[1-9]|1[0-2])", text.strip())):
        raise UserError(f"--release takes a month, such as 2026-03, not {text!r}")
    return date(int(found[1]), int(found[2]), 1)


def locations(release_format: str, month: date | None) -> list[Location]:
    """Where to look, in order, for the newest release or for a month's."""
    if month is None and release_format == "vcv":
        # The weekly files are deleted when a monthly one comes out.
        weekly, monthly = _VCV.format("00-latest_weekly"), _VCV.format("00-latest")
        return [Location((f"xml/weekly_release/{weekly}",)), Location((f"xml/{monthly}",))]
    if month is None:
        return [Location(tuple(f"tab_delimited/{table}.txt.gz" for table in _TABLES))]
    if release_format == "vcv":
        name = _VCV.format(f"{month:%Y-%m}")
        return [Location((f"{folder}/{name}",)) for folder in ("xml", f"xml/archive/{month.year}")]
    return [
        Location(tuple(f"{folder}/{table}_{month:%Y-%m}.txt.gz" for table in _TABLES), has_checksums=False)
        for folder in ("tab_delimited/archive", f"tab_delimited/archive/{month.year}")
    ]
