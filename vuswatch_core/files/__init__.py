"""The one reader for the files that users bring: lists and tables, as text or as a workbook."""

from vuswatch_core.files.source import Source, from_bytes, from_path
from vuswatch_core.files.table import Row, Table, find_table, fold, read_rows, read_table

__all__ = ["Row", "Source", "Table", "find_table", "fold", "from_bytes", "from_path", "read_rows", "read_table"]
