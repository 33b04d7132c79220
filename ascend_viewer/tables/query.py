"""Filtering and sorting a table. Only row numbers move; the values stay where they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.sorting import is_sorted, sorted_by
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.table import Column, Table

_CHUNK_ROWS = 65_536


@dataclass(frozen=True)
class GroupedBy:
    """How the window groups a table's rows, and how it sorts the groups."""

    key: str
    figure: str | None = None
    """The key of the column that the statistics are of. None chooses one."""
    sort: str | None = None
    descending: bool = False


@dataclass(frozen=True)
class Query:
    sort: str | None = None
    """None keeps the table's own order."""
    descending: bool = False
    filters: Sequence[Filter] = ()
    search: str = ""
    """Text that any one text column must hold."""
    top: int | None = None
    columns: Sequence[str] | None = None
    grouped_by: GroupedBy | None = None
    """How `tables.groups` groups the result. `view_of` itself ignores it."""


@dataclass(frozen=True, eq=False)
class View:
    """What is shown: these columns of these rows of `table.data`, in this order."""

    table: Table
    columns: Sequence[Column]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, key: str) -> Values:
        return self.table.data[key][self.rows]

    def chunks(self) -> Iterator["View"]:
        """Its rows a few at a time, so that writing a large table takes little memory."""
        for first in range(0, len(self), _CHUNK_ROWS):
            yield View(self.table, self.columns, self.rows[first : first + _CHUNK_ROWS])


def view_of(table: Table, query: Query | None = None) -> View:
    """Filter, then sort, then keep the top. Raises `UsageError` for an unknown column."""
    query = query or Query()
    columns = table.columns if query.columns is None else [*map(table.column, query.columns)]
    rows = _matching_rows(table, query)
    if query.sort is not None:
        rows = _sorted(table.data[table.column(query.sort).key], rows, query.descending)
    elif table.sort is not None:
        rows = _sorted(table.data[table.sort], rows, table.descending or query.descending)
    return View(table, columns, rows[: query.top])


def _matching_rows(table: Table, query: Query) -> np.ndarray:
    masks = []
    for condition in query.filters:
        column = table.column(condition.key)
        masks.append(condition.matches(column, table.data[column.key]))
    if query.search and not table.is_searched:
        found = np.zeros(len(table.data), bool)
        for column in table.columns:
            if isinstance(values := table.data[column.key], Text):
                found |= Filter(column.key, query.search).matches(column, values)
        masks.append(found)
    rows = np.arange(len(table.data)) if table.rows is None else table.rows
    return rows[np.logical_and.reduce(masks)[rows]] if masks else rows


def _sorted(values: Values, rows: np.ndarray, descending: bool) -> np.ndarray:
    """Stable in both directions, with unknown values last in both."""
    has_value = known(values)
    unknown_rows = rows[:0]
    if not has_value.all():
        has_value = has_value[rows]
        rows, unknown_rows = rows[has_value], rows[~has_value]
    keys = _sort_keys(values[rows])
    if descending:
        (np.negative if keys.dtype.kind == "f" else np.invert)(keys, out=keys)
    if not is_sorted(keys):
        rows = sorted_by(rows, keys)
    return np.concatenate([rows, unknown_rows]) if len(unknown_rows) else rows


def _sort_keys(values: Values) -> np.ndarray:
    """Returns keys that sort like the values, and may overwrite `values`."""
    if isinstance(values, Text):
        return values.spread(arrow.to_numpy(pc.rank(values.values)).astype(np.int32), 0)
    if values.dtype != np.float64 or not len(values) or max(values.max(), -values.min()) > 1e12:
        return values
    # No cell shows more than six decimals, and integers sort much faster.
    values *= 1e6
    return np.rint(values, out=values).astype(np.int64)
