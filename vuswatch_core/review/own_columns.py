"""Finds the classification, the report date and the case among a list's own columns. No I/O."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from vuswatch_core.files import fold
from vuswatch_core.files.values import MISSING, date_readings
from vuswatch_core.review.own_class import own_class

Cells = Mapping[str, str]

_SAMPLE = 200
# Headers, folded. Of several columns that fit, the one that fits the earliest pattern is read.
_CLASS = r"class|klass|clasif|pathogenicity|significance|clinsig|interpretation|verdict|call|bewertung"
_CLASS_HEADERS = (
    rf"(?:current|final|latest|amended|revised|new).*(?:{_CLASS})",
    rf"(?:report|our|own|lab|internal|inhouse).*(?:{_CLASS})",
    _CLASS,
    r"acmg|iarc|category|assessment|conclusion|result",
)
_DATE_HEADERS = (
    r"amended|amendment|reissue",
    r"report|signedout|signout|signoff|signed|issue|authori[sz]|befund|compterendu|informe",
    r"classif|evaluat|interpret|review|curat|result",
    r"^(?:date|datum|fecha)$",
)
_NOT_THE_LABS_CLASS = re.compile(r"clinvar|clnsig|hgmd|lovd|intervar|varsome|franklin|polyphen|sift|alphamis|predict")
_SUPERSEDED = re.compile(r"previous|prior|former|original|initial|^old")
_NOT_THE_REPORTS_DATE = re.compile(r"birth|dob|clinvar|due|next|export")
_NUMBER = r"(?:id|identifier|no|nr|num|number|nummer|code|name|ref|reference)"
_CASE_HEADER = re.compile(
    r"(?:lab|our|internal|lims)?(?:case|sample|specimen|patient|proband|subject|individual|accession|order|requisition"
    rf"|referral|episode|mrn|ref|reference|fall|probe|dossier){_NUMBER}?|(?:lab|report|dna|nhs|hospital|lims){_NUMBER}"
)
_CHANGES_BETWEEN_EXPORTS = re.compile(
    r"export|extract|printed|updated|modified|status|comment|note|^(?:age|row|index|n[or]?|)$"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class OwnColumns:
    """What the columns of one table hold, by their headers."""

    class_column: str | None
    date_column: str | None
    date_order: str | None
    """Day first or month first, if the column's dates settle that."""
    case_columns: tuple[str, ...]
    """Those that tell one case from another."""

    def classification(self, cells: Cells) -> tuple[str | None, str | None]:
        """The row's class, or else why its cell could not be read."""
        cell = cells[self.class_column] if self.class_column else ""
        if cell.lower() in MISSING:
            return None, None
        found = own_class(cell)
        return found, None if found else f"{cell[:60]!r} is not one class: write P, LP, VUS, LB, B or 1 to 5"

    def report_date(self, cells: Cells) -> tuple[date | None, str | None]:
        """The row's report date, or else why its cell could not be read."""
        cell = cells[self.date_column] if self.date_column else ""
        if cell.lower() in MISSING:
            return None, None
        readings = date_readings(cell)
        if self.date_order and self.date_order in readings:
            return readings[self.date_order], None
        days = sorted(set(readings.values()))
        if len(days) == 1:
            return days[0], None
        problem = f"could be {days[0]} or {days[1]}" if days else "is not a date"
        return None, f"{cell[:60]!r} {problem}: write dates as YYYY-MM-DD"

    def in_words(self) -> str:
        named = (("classification", self.class_column), ("report date", self.date_column))
        return ", and ".join(
            f"the {what} is read from {header!r}" if header else f"no column of {what}s was found"
            for what, header in named
        )


def layout_of(rows: Sequence[Cells]) -> OwnColumns:
    """The rows all have the same headers."""
    sampled = rows[:: max(len(rows) // _SAMPLE, 1)]
    samples = {header: [row[header] for row in sampled if row[header].lower() not in MISSING] for header in rows[0]}
    class_column, date_column = _class_column(samples), _date_column(samples)
    others = [header for header in samples if header != class_column]
    cases = [header for header in others if _CASE_HEADER.fullmatch(fold(header))]
    return OwnColumns(
        class_column=class_column,
        date_column=date_column,
        date_order=_date_order({row[date_column] for row in rows}) if date_column else None,
        case_columns=tuple(cases or (header for header in others if not _CHANGES_BETWEEN_EXPORTS.search(fold(header)))),
    )


def _most(cells: Sequence[str], check: Callable[[str], object]) -> bool:
    return sum(bool(check(cell)) for cell in cells) * 2 > len(cells)


def _by_header(headers: Sequence[str], patterns: Sequence[str]) -> str | None:
    fitting = [header for pattern in patterns for header in headers if re.search(pattern, fold(header))]
    return min(fitting, key=lambda header: bool(_SUPERSEDED.search(fold(header))), default=None)


def _class_column(samples: Mapping[str, list[str]]) -> str | None:
    """Under an unknown header only words count, since a digit or a letter could be anything."""
    own = [header for header in samples if not _NOT_THE_LABS_CLASS.search(fold(header))]
    readable = [header for header in own if _most(samples[header], own_class)]
    in_words = [header for header in readable if any(re.search(r"(?i)[a-z]{4}|vus|l[pb]", c) for c in samples[header])]
    partly_readable = [header for header in own if any(map(own_class, samples[header]))]
    return (
        _by_header(readable, _CLASS_HEADERS)
        or (in_words[0] if len(in_words) == 1 else None)
        or _by_header(partly_readable, _CLASS_HEADERS[:3])
    )


def _date_column(samples: Mapping[str, list[str]]) -> str | None:
    """Never by content alone: a column of dates could hold birthdays."""
    named = [header for header in samples if not _NOT_THE_REPORTS_DATE.search(fold(header))]
    named = [header for header in named if not _CASE_HEADER.fullmatch(fold(header))]
    return _by_header([header for header in named if any(map(date_readings, samples[header][:20]))], _DATE_HEADERS)


def _date_order(cells: set[str]) -> str | None:
    settled = {order for readings in map(date_readings, cells) if len(readings) == 1 for order in readings}
    return settled.pop() if len(settled) == 1 else None
