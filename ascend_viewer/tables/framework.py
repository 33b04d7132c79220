"""Framework operators."""

from ascend_viewer.tables.table import TableSpec

TABLES: tuple[TableSpec, ...] = ()
