"""The one reader for the files that users bring: lists and tables, as text or as a workbook."""

from vuswatch_core.files.source import MAX_BYTES, Source, from_bytes, from_path
from vuswatch_core.files.table import Row, Table, find_table, fold, read_rows, read_table
from vuswatch_core.files.values import dates, numbers

__all__ = [
    "MAX_BYTES",
    "Row",
    "Source",
    "Table",
    "dates",
    "find_table",
    "fold",
    "from_bytes",
    "from_path",
    "numbers",
    "read_rows",
    "read_table",
]
