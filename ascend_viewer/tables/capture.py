"""What a capture holds. Besides TABLES, the catalog needs records_table(kind) -> TableSpec."""

from ascend_viewer.tables.table import TableSpec

TABLES: tuple[TableSpec, ...] = ()
