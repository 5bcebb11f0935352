"""Which row of today's list a "dealt with" mark belongs to, and whether it still holds. No I/O.

A list is replaced by each month's export, with new rows, another order and edited cells. So a mark is not tied to a
stored row: it keeps the variant and digests of the row's cells, and finds its row again by those.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import product
from typing import Any

from vuswatch_core.review.listed import ListedRow

Mark = Mapping[str, Any]
"""A row of the `row_mark` table, with its action."""


def _digests(cells: Iterable[str]) -> set[str]:
    """A spreadsheet drops the zeros that lead a number. Digests leave no case number behind when its row is removed."""
    plain = (re.sub(r"^0+(?=\d+$)|(?<=\d)\.0$", "", cell.casefold()) for cell in cells if cell)
    return {blake2b(cell.encode(), digest_size=8).hexdigest() for cell in plain}


def case_digests(row: ListedRow) -> set[str]:
    return _digests(
        str(row.report_date) if header == row.layout.date_column and row.report_date else row.cells[header]
        for header in row.layout.case_columns
    )


def cell_digests(row: ListedRow) -> set[str]:
    return _digests(row.cells.values())


def assign(marks: Sequence[Mark], rows: Sequence[ListedRow]) -> dict[str, Mark]:
    """The mark of each row that has one, by row id. A mark goes to one row: that of its case which is most like it."""
    # By variant and then by cell, since a founder variant can have thousands of cases. "" stands for no cell.
    index: dict[str | int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, mark in enumerate(marks):
        for variant, digest in product({mark["key"], mark["variation_id"]} - {None}, mark["case_digests"] or [""]):
            index[variant][digest].append(number)
    marked = [(set(mark["case_digests"]), set(mark["cell_digests"])) for mark in marks]
    pairs = []
    for row in rows:
        if not (of_variant := [index[variant] for variant in (row.key, *row.variation_ids) if variant in index]):
            continue
        case = case_digests(row)
        for number in {number for by_cell in of_variant for digest in case or [""] for number in by_cell[digest]}:
            marked_case, marked_cells = marked[number]
            # An export can gain or lose a column.
            if marked_case <= case or case <= marked_case:
                same_row = marks[number]["row_id"] == row.id
                cells_alike = 0 if same_row else len(marked_cells & cell_digests(row))
                pairs.append(((same_row, marked_case == case, cells_alike), number, row.id))
    assigned: dict[str, Mark] = {}
    used = set()
    for _, number, row_id in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if number not in used and row_id not in assigned:
            assigned[row_id] = marks[number]
            used.add(number)
    return assigned


def what_changed(seen: Mapping[str, Any], now: Mapping[str, Any], *, agrees: bool) -> str | None:
    """Why a marked row is back, or None if it isn't. A report amended to agree with ClinVar stays dealt with."""
    if seen["status"] != now["status"]:
        return f"it was {seen['status'] or 'unmatched'} in ClinVar, and is now {now['status'] or 'unmatched'}"
    if seen["calls"] != now["calls"] or seen["stars"] != now["stars"]:
        return "ClinVar's calls have changed"
    if seen["changed_in"] != now["changed_in"]:
        return "a submission has changed"
    if seen["own_class"] != now["own_class"] and not agrees:
        return f"your class was {seen['own_class'] or 'not read'}, and is now {now['own_class'] or 'not read'}"
    return None
