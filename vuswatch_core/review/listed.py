"""The rows of a panel's list of variants, with what the lab's own columns say of each."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from hashlib import blake2b

import orjson

from vuswatch_core.review.own_columns import OwnColumns, layout_of
from vuswatch_core.store.sql import Connection, Row, queries

_SQL = queries(__file__)


@dataclass(kw_only=True, slots=True)
class ListedRow:
    id: str
    """Made from the row's content, so that it can't come to mean another row when the list is edited."""
    key: str
    text: str
    line: int | None
    outcome: str
    variation_ids: list[int]
    cells: dict[str, str]
    layout: OwnColumns
    own_class: str | None
    report_date: date | None
    unread: bool
    """Whether its class or its date is written in a way that could not be read."""
    notes: list[str]


def listed_rows(connection: Connection, panel_id: int) -> list[ListedRow]:
    """In the list's order."""
    stored = connection.execute(_SQL["rows"], {"panel": panel_id}, binary=True).fetchall()
    # Rows that were added from another file can have other columns, and another way of writing dates.
    tables = defaultdict(list)
    for row in stored:
        row["cells"] = orjson.loads(row["cells_json"])
        row["table"] = (row["source"], *row["cells"])
        tables[row["table"]].append(row["cells"])
    layouts = {table: layout_of(cells) for table, cells in tables.items()}
    repeats: Counter[str] = Counter()
    rows = []
    for row in stored:
        # The letter keeps a spreadsheet from reading the id as a number.
        row_id = "r" + blake2b((row["key"] + row["cells_json"]).encode(), digest_size=4).hexdigest()
        repeats[row_id] += 1
        suffix = f"-{repeats[row_id]}" if repeats[row_id] > 1 else ""
        rows.append(_read(row, row_id + suffix, layouts[row["table"]]))
    return rows


def _read(row: Row, row_id: str, layout: OwnColumns) -> ListedRow:
    own_class, class_problem = layout.classification(row["cells"])
    report_date, date_problem = layout.report_date(row["cells"])
    return ListedRow(
        id=row_id,
        key=row["key"],
        text=row["text"],
        line=row["line"],
        outcome=row["outcome"],
        variation_ids=row["variation_ids"],
        cells=row["cells"],
        layout=layout,
        own_class=own_class,
        report_date=report_date,
        unread=bool(class_problem or date_problem),
        notes=[note for note in (row["note"], class_problem, date_problem) if note],
    )
