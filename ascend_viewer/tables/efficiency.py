"""Kernels against the chip's ceilings."""

from ascend_viewer.tables.table import TableSpec

TABLES: tuple[TableSpec, ...] = ()
