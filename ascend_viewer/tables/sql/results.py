"""A query's result as a table."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN, Frame, Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.stopping import stop_if_cancelled, stop_if_superseded
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.sql import connection
from ascend_viewer.tables.table import Column, Kind, Table

_BATCH_ROWS = 2**16
_READ_AS = {
    "(u?(tiny|small)int|u?integer|bigint)": "BIGINT",
    "(ubigint|u?hugeint)": "DECIMAL(38, 0)",
    "(float|double|decimal)": "DOUBLE",
    "boolean": "BOOLEAN",
    ".*": "VARCHAR",
}


def table_from(result: duckdb.DuckDBPyRelation, originals: Mapping[str, Column]) -> Table:
    """Fetches a result as a table. `originals` are the columns that it may have kept unchanged."""
    casts = (
        next(cast for pattern, cast in _READ_AS.items() if re.fullmatch(pattern, kind.id))
        for kind in result.types
    )
    rows = _fetched(result.project(", ".join(f"#{n}::{c} c{n}" for n, c in enumerate(casts, 1))))
    columns, data = [], {}
    for key, array in zip(_distinct(result.columns), rows.columns, strict=True):
        column, data[key] = _column(key, _values(array), originals.get(key))
        columns.append(column)
    return Table(columns, Frame(data), why_empty=_("The query gave no rows."))


def _fetched(result: duckdb.DuckDBPyRelation) -> pa.Table:
    reader, batches, size = result.to_arrow_reader(_BATCH_ROWS), [], 0
    for batch in reader:
        stop_if_cancelled()
        stop_if_superseded()
        batches.append(batch)
        if (size := size + batch.nbytes) > connection.MEMORY_LIMIT_BYTES:
            message = _("The result is larger than {size}. Select fewer columns, or add a LIMIT.")
            raise UsageError(message.format(size=bytes_text(connection.MEMORY_LIMIT_BYTES)))
    return pa.Table.from_batches(batches, reader.schema)


def _distinct(keys: list[str]) -> list[str]:
    """Numbers keys that repeat, so that a second `name` becomes `name_2`."""
    taken, counts, distinct = set(keys), Counter[str](), []
    for key in keys:
        counts[key] += 1
        while counts[key] > 1 and f"{key}_{counts[key]}" in taken:
            counts[key] += 1
        distinct.append(key if counts[key] == 1 else f"{key}_{counts[key]}")
    return distinct


def _values(array: pa.ChunkedArray) -> Values:
    if pa.types.is_decimal(array.type):  # a sum of integers, or an unsigned id
        array = _as_integers(array)
    if pa.types.is_boolean(array.type) and array.null_count:  # a flag cannot be unknown
        array = array.cast(pa.large_string())
    if pa.types.is_boolean(array.type) or pa.types.is_unsigned_integer(array.type):
        return arrow.to_numpy(array)
    if pa.types.is_integer(array.type):
        return arrow.to_numpy(array, null=UNKNOWN)
    if pa.types.is_floating(array.type):
        return arrow.to_numpy(array, null=np.nan)
    return Text.from_arrow(array.cast(pa.large_string()))


def _as_integers(array: pa.ChunkedArray) -> pa.ChunkedArray:
    """Converts decimals to integers or, where 64 bits cannot hold them, to text."""
    lowest, highest = (int(end or 0) for end in pc.min_max(array).as_py().values())
    if lowest > UNKNOWN and highest < 2**63:
        return array.cast(pa.int64())
    is_unsigned = lowest >= 0 and highest < 2**64 and not array.null_count
    return array.cast(pa.uint64() if is_unsigned else pa.large_string())


def _column(key: str, values: Values, original: Column | None) -> tuple[Column, Values]:
    if isinstance(values, Text):
        return Column(key, key, is_shape=bool(original and original.is_shape)), values
    if values.dtype == bool:
        return Column(key, key, Kind.FLAG), values
    is_float = values.dtype.kind == "f"
    if original is None or not original.is_numeric or (original.time_decimals and not is_float):
        return Column(key, key, Kind.NUMBER if is_float else Kind.COUNT, decimals=None), values
    if original.time_decimals:
        values = (values * 10**original.time_decimals).round(3)
        has_value = known(values)
        if (values[has_value] % 1 == 0).all() and (np.abs(values[has_value]) < 2**62).all():
            values = np.where(has_value, values, UNKNOWN).astype(np.int64)
    return replace(original, title=key, hidden=False), values
