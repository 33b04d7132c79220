"""Tables across the ranks of a job."""

from ascend_viewer.tables.table import TableSpec

TABLES: tuple[TableSpec, ...] = ()
