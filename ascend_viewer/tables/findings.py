"""What to fix first."""

from ascend_viewer.tables.table import TableSpec

TABLES: tuple[TableSpec, ...] = ()
