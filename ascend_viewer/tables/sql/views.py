"""A named table as a DuckDB view over its own columns, which are not copied.

The view does the rest as it is read: it picks the rows in scope, turns unknown values into NULL
and turns nanoseconds into the units of the CSV.
"""

import itertools
from collections.abc import Sequence

import duckdb
import numpy as np
import pyarrow as pa

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Values, cell, unknown_value
from ascend_viewer.columns.sorting import is_sorted
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.sql.names import RANK, quoted
from ascend_viewer.tables.table import Column, Table

_BATCH_ROWS = 2**20
"""DuckDB gives each batch to one thread."""
_SQL_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "u": "UBIGINT", "f": "DOUBLE"}
_numbers = itertools.count()


class _Batches:
    """Hides a `pa.Table` from DuckDB, which would import pandas and use Arrow's scanner."""

    def __init__(self, table: pa.Table) -> None:
        self._table = pa.Table.from_batches(table.to_batches(_BATCH_ROWS), table.schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__()


def add_view(connection: duckdb.DuckDBPyConnection, name: str, table: Table) -> None:
    _create(connection, name, _select(connection, table))


def add_view_of_ranks(
    connection: duckdb.DuckDBPyConnection, name: str, tables: Sequence[tuple[int | None, Table]]
) -> None:
    """Adds a view of several ranks' tables, with each one's number in a `rank` column.

    A table that goes across ranks has None for its number.
    """
    selects = []
    for number, table in tables:
        has_rank = any(column.key == RANK.key for column in table.columns)
        rank = "" if has_rank else f", {'NULL' if number is None else number}::BIGINT AS rank"
        selects.append(f"(SELECT *{rank} FROM ({_select(connection, table)}))")
    while len(selects) > 1:  # in pairs, as DuckDB limits the depth of a query
        pairs = (selects[first : first + 2] for first in range(0, len(selects), 2))
        selects = [f"({' UNION ALL BY NAME '.join(pair)})" for pair in pairs]
    _create(connection, name, selects[0])


def _create(connection: duckdb.DuckDBPyConnection, name: str, select: str) -> None:
    connection.sql(f"CREATE TEMP VIEW {quoted(name)} AS {select}")


def _select(connection: duckdb.DuckDBPyConnection, table: Table) -> str:
    is_in_scope = np.full(len(table.data), table.rows is None)
    if table.rows is not None:
        is_in_scope[table.rows] = True
    arrays = {"is_in_scope": arrow.to_arrow(is_in_scope)}
    cells = []
    for column in table.columns:
        values = table.data[column.key]
        if _is_all_unknown(values):
            expression = f"NULL::{_sql_type(column, values)}"
        else:
            arrays[field := f"column_{len(arrays)}"] = _as_held(values)
            expression = _as_shown(field, column, values)
        cells.append(f"{expression} AS {quoted(column.key)}")
    if order := _order(table):
        arrays["position"] = arrow.to_arrow(np.arange(len(table.data)))
    source = f"__columns_{next(_numbers)}"
    connection.register(source, _Batches(pa.Table.from_arrays([*arrays.values()], [*arrays])))
    return f"SELECT {', '.join(cells)} FROM {source} WHERE is_in_scope {order}"


def _is_all_unknown(values: Values) -> bool:
    """Whether this is the stand-in for a column that the source lacks, which takes no memory."""
    held = values.codes if isinstance(values, Text) else values
    return len(held) > 0 and held.strides == (0,) and cell(values, 0) is None


def _as_held(values: Values) -> pa.Array:
    return values.to_arrow() if isinstance(values, Text) else arrow.to_arrow(values)


def _as_shown(field: str, column: Column, values: Values) -> str:
    if isinstance(values, Text):
        return field
    expression = f"{field}::{_SQL_TYPES[values.dtype.kind]}"
    if values.dtype.kind in "if":
        expression = f"nullif({expression}, '{unknown_value(values.dtype)}')"
    return f"{expression} / {10**column.time_decimals}" if column.time_decimals else expression


def _sql_type(column: Column, values: Values) -> str:
    if isinstance(values, Text):
        return "VARCHAR"
    return "DOUBLE" if column.time_decimals else _SQL_TYPES[values.dtype.kind]


def _order(table: Table) -> str:
    """Returns the ORDER BY that gives a query without one the order of the `table` command."""
    if table.sort is None or all(column.key != table.sort for column in table.columns):
        return ""
    keys = table.data[table.sort]
    if not table.descending and not isinstance(keys, Text) and is_sorted(keys):
        return ""
    direction = "DESC" if table.descending else "ASC"
    return f"ORDER BY {quoted(table.sort)} {direction} NULLS LAST, position"
