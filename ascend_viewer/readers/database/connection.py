"""Reading columns from a database without ever writing beside it."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN, Frame, Values, known, take_or_unknown, unknown_like
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.jobs.parts import in_threads

SQLITE_MAGIC = b"SQLite format 3\0"
_BATCH_ROWS = 65_536
_LEAST_ROW_BYTES = 8
_SAMPLED_ROWS = 1000


class Column(NamedTuple):
    """A column under the first of its names that a table has, ignoring case and underscores."""

    kind: type
    names: tuple[str, ...]


def integer(*names: str) -> Column:
    return Column(int, names)


def real(*names: str) -> Column:
    return Column(float, names)


def text(*names: str) -> Column:
    return Column(str, names)


TIME = integer("timestampNs", "timestamp")
DEVICE = integer("deviceId")

# The driver takes a column's type from its first rows, so each gets one type and no NULL.
_SELECT = {
    int: f"IFNULL(CAST({{}} AS INTEGER), {UNKNOWN})",
    float: "IFNULL(CAST({} AS REAL), 9e999)",
    str: "IFNULL(CAST({} AS TEXT), '')",
}


class Database:
    """A read-only database. A table or column that the file lacks reads as empty or unknown."""

    def __init__(self, file: Path) -> None:
        self.file = file
        # With its separators quoted too, a Windows path reaches the system as it is.
        path = quote(os.fsencode(file.absolute()), safe="")
        # Immutable: SQLite then takes no locks and makes no journal or shared-memory files.
        self._uri = f"file:{path}?mode=ro&immutable=1"
        self._connection = sqlite3.connect(self._uri, uri=True)
        self._connection.text_factory = lambda data: data.decode("utf-8", "replace")
        self.on_read: Callable[[str, int], None] = lambda table, row_count: None
        self.limits: dict[str, tuple[Column, int]] = {}
        """By table, an integer column and its largest value: rows with more are not read."""

    def close(self) -> None:
        self._connection.close()

    @cached_property
    def tables(self) -> set[str]:
        # With this, a file that was cut short still gives the tables that lie before the cut.
        self._connection.execute("PRAGMA writable_schema = ON")
        listed = self.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        return {name for (name,) in listed}

    def rows(self, query: str) -> list[Any]:
        """Runs a query with a small result, which is not worth loading the columnar driver for."""
        return self._connection.execute(query).fetchall()

    def has_rows(self, table: str) -> bool:
        """Whether a table has rows. A damaged one counts as having some."""
        quoted = table.replace('"', '""')
        try:
            return bool(self.rows(f'SELECT 1 FROM "{quoted}" LIMIT 1'))
        except sqlite3.Error:
            return True

    def read(self, table: str, **columns: Column) -> Frame:
        rows = GrowingFrame(len(self.row_ids(table)))
        rows.append(Frame({key: _nothing(column) for key, column in columns.items()}))
        for batch in self.batches(table, **columns):
            rows.append(batch)
        return rows.finished()

    def batches(self, table: str, **columns: Column) -> Iterator[Frame]:
        if table not in self.tables:
            return
        stated = self._column_names(table)
        fields = {key: _field(column, stated) for key, column in columns.items()}
        # Each cell costs the same, so a column that the table lacks is not asked for.
        present = [key for key, field in fields.items() if field] or [next(iter(fields))]
        selected = ", ".join(_SELECT[columns[k].kind].format(fields[k] or "NULL") for k in present)
        query = f"SELECT {selected} FROM {table} WHERE {self._within_limit(table)}"
        if ranges := self._row_ranges(table):
            parts = in_threads(lambda rows: list(self._execute(f"{query} AND {rows}")), ranges)
        for batch in chain.from_iterable(parts) if ranges else self._execute(query):
            self.on_read(table, batch.num_rows)
            if batch.num_rows:
                absent = {k: unknown_like(_nothing(c), batch.num_rows) for k, c in columns.items()}
                yield Frame(absent | dict(zip(present, map(_values, batch.columns), strict=True)))

    def sample(self, table: str, column: Column) -> list[int]:
        """The positive values of an integer column in evenly spread rows, sorted."""
        ids = self.row_ids(table)
        chosen = ", ".join(map(str, ids[:: len(ids) // _SAMPLED_ROWS + 1]))
        query = f"SELECT {self._integer(table, column)} FROM {table} WHERE rowid IN ({chosen})"
        return sorted(value for (value,) in self.rows(query) if value > 0)

    def row_ids(self, table: str) -> range:
        """Returns the range of a table's row ids: empty if it is damaged or its ids are sparse."""
        try:
            ends = [self.rows(f"SELECT {end}(rowid) FROM {table}")[0][0] for end in ("min", "max")]
        except sqlite3.Error:
            return range(0)
        if not all(isinstance(end, int) for end in ends):
            return range(0)
        is_dense = ends[1] - ends[0] <= self.file.stat().st_size // _LEAST_ROW_BYTES
        return range(ends[0], ends[1] + 1) if is_dense else range(0)

    def _column_names(self, table: str) -> dict[str, str]:
        return {_plain(row[1]): row[1] for row in self.rows(f"PRAGMA table_info({table})")}

    def _integer(self, table: str, column: Column) -> str:
        return _SELECT[int].format(_field(column, self._column_names(table)) or "NULL")

    def _within_limit(self, table: str) -> str:
        """A condition on the table's rows. An unknown value is within any limit."""
        if table not in self.limits:
            return "1"
        column, largest = self.limits[table]
        return f"{self._integer(table, column)} <= {largest}"

    def _row_ranges(self, table: str) -> list[str]:
        """Returns conditions that divide a table among the cores; none for a short or bad one."""
        if len(firsts := self.row_ids(table)[::_BATCH_ROWS]) < 3:
            return []
        return [f"rowid BETWEEN {first} AND {first + _BATCH_ROWS - 1}" for first in firsts]

    def strings(self, ids: np.ndarray) -> Text:
        """Looks up ids in `STRING_IDS`, where every table keeps its texts."""
        return _look_up(self._strings, ids).compact()

    def names(self, enumeration: str, ids: np.ndarray) -> Text:
        return _look_up(self.read(enumeration, id=integer("id"), value=text("name")), ids)

    @cached_property
    def _strings(self) -> Frame:
        return self.read("STRING_IDS", id=integer("id"), value=text("value"))

    def _execute(self, query: str) -> Iterator[pa.RecordBatch]:
        import adbc_driver_manager as adbc
        import adbc_driver_sqlite

        try:
            with (
                adbc_driver_sqlite.connect(self._uri) as database,
                adbc.AdbcConnection(database) as connection,
                adbc.AdbcStatement(connection) as statement,
            ):
                statement.set_sql_query("PRAGMA writable_schema = ON")
                statement.execute_update()
                statement.set_options(**{"adbc.sqlite.query.batch_rows": str(_BATCH_ROWS)})
                statement.set_sql_query(query)
                with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
                    yield from reader
        except (adbc.Error, OSError, pa.ArrowException) as error:
            # Older drivers put SQLite's number for some errors before its words.
            cause = re.sub(r"^\(\d+\) ", "", str(error).rpartition(": ")[2])
            raise sqlite3.DatabaseError(cause) from error


def find_known(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """As `find`, but an unknown key matches nothing."""
    return np.where(known(wanted), find(keys, wanted), -1)


def rows_for(frame: Frame, key: str, wanted: np.ndarray) -> Frame:
    """The row of `frame` for each wanted key; unknown where there is none."""
    rows = find_known(frame[key], wanted)
    return Frame({name: take_or_unknown(frame[name], rows) for name in frame})


def _look_up(table: Frame, ids: np.ndarray) -> Text:
    return take_or_unknown(table["value"], find_known(table["id"], ids))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _field(column: Column, stated: dict[str, str]) -> str | None:
    names = (stated[_plain(name)] for name in column.names if _plain(name) in stated)
    return next((f'"{name}"' for name in names), None)


def _nothing(column: Column) -> Values:
    return Text.of([]) if column.kind is str else np.zeros(0, np.dtype(column.kind))


def _values(array: pa.Array) -> Values:
    if pa.types.is_floating(array.type):
        numbers = arrow.to_numpy(array)
        return np.where(np.isinf(numbers), np.nan, numbers)
    if pa.types.is_integer(array.type):
        return arrow.to_numpy(array)
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        cells = array.view(pa.binary()).to_pylist()
        array = arrow.strings([cell.decode("utf-8", "replace") for cell in cells])
    return Text.from_arrow(array)
