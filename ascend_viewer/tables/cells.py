"""Values as users read them: whole columns for files, single cells for the window."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.tables.table import Column, Kind

DASH = "–"
_MOST_DECIMALS = 6
_LARGEST_EXACT = 2.0**62


def in_shown_unit(column: Column, values: np.ndarray) -> np.ndarray:
    """Floats in the unit of the column's heading, NaN where unknown."""
    shown = np.where(known(values), values, np.nan)
    return shown / 10**decimals if (decimals := column.time_decimals) else shown


def plain_strings(column: Column, values: Values) -> pa.Array:
    """Cells for a file: no separators, a fixed number of decimals, null where unknown."""
    if isinstance(values, Text):
        return values.to_arrow().dictionary_decode()
    valid = np.isfinite(values) if values.dtype.kind == "f" else known(values)
    if column.time_decimals:
        return _fixed_point(values, valid, column.time_decimals)
    if values.dtype.kind == "f":
        values = values.astype(np.float64, copy=False)
        decimals = column.decimals if column.kind in (Kind.PERCENT, Kind.NUMBER) else 0
        if decimals is None and (values[valid] % 1 == 0).all():
            decimals = 0
        if decimals is not None and (np.abs(values[valid]) < _LARGEST_EXACT / 10**decimals).all():
            return _fixed_point(values * 10**decimals, valid, decimals)
        is_small = np.abs(values) < _LARGEST_EXACT
        values = np.where(is_small, np.where(is_small, values, 0).round(_MOST_DECIMALS), values)
    return pc.cast(arrow.to_arrow(values, valid), pa.large_string())


def display(column: Column, value: Any) -> str:
    """One cell for the screen. `value` comes from `columns.frame.cell`."""
    if value is None:
        return DASH
    if column.kind is Kind.FLAG:
        return _("yes") if value else _("no")
    if column.kind in (Kind.TEXT, Kind.ID):
        return _(value) if column.is_coded else str(value)
    sign = "+" if column.lower_is_better is not None and value > 0 else ""
    if decimals := column.time_decimals:
        whole, fraction = divmod(math.floor(abs(value) + 0.5), 10**decimals)
        return f"{'-' if value < 0 else sign}{whole:,}.{fraction:0{decimals}}"
    if column.kind in (Kind.COUNT, Kind.BYTES):
        return f"{sign}{value:,.0f}" if isinstance(value, float) else f"{sign}{value:,}"
    if column.kind is Kind.PERCENT:
        return f"{sign}{value:,.1f}"
    if column.decimals is None:
        return sign + f"{value:,.{_MOST_DECIMALS}f}".rstrip("0").rstrip(".")
    return f"{sign}{value:,.{column.decimals}f}"


def duration_text(duration_ns: float | None) -> str:
    """A duration in the unit that suits it, such as 171.4 µs."""
    if duration_ns is None:
        return DASH
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(duration_ns) >= scale:
            value = duration_ns / scale
            return f"{value:,.{1 if abs(value) >= 100 else 2}f} {unit}"
    return f"{duration_ns:.0f} ns"


def bytes_text(size: float | None) -> str:
    if size is None:
        return DASH
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if abs(size) >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} B"


def _fixed_point(scaled: np.ndarray, valid: np.ndarray, decimals: int) -> pa.Array:
    """Print integers as if divided by 10**decimals: exact, since no float takes part."""
    if scaled.dtype.kind == "f":
        valid = valid & (np.abs(scaled) < 2 * _LARGEST_EXACT)
        scaled = np.where(valid, np.trunc(scaled + np.copysign(0.5, scaled)), 0)
    words = np.empty((len(scaled), 2), np.int64)
    words[:, 0] = scaled
    words[:, 1] = words[:, 0] >> 63
    buffers = [arrow.bitmap(valid), pa.py_buffer(words)]
    numbers = pa.Array.from_buffers(pa.decimal128(38, decimals), len(scaled), buffers)
    return pc.cast(numbers, pa.large_string())
