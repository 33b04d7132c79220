"""Values as users read them: whole columns for files, single cells for the window."""

import math
import re
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, Values, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.demangling import demangled
from ascend_viewer.tables.table import Column, Kind

DASH = "–"
BINARY_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
_MOST_DECIMALS = 6
_LARGEST_EXACT = 2.0**62
_SAMPLED_ROWS = 1000
# A unit, its nanoseconds, and the least time shown in it. `1.0 s` would hide too much of a step.
_TIME_STEPS = (("s", 1e9, 9_999_950_000), ("ms", 1e6, 999_950), ("µs", 1e3, 999.5))
_SHAPE_REWRITES = ((r"^[; ]+|[; ]+$", ""), (r";[; ]*", "; "), (r", *", "×"))
_SYMBOLIC = r"[(*\[]| [-+] "


def in_shown_unit(column: Column, values: np.ndarray) -> np.ndarray:
    """Floats in the column's `exact_unit`, NaN where unknown."""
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
    text, unit = display_parts(column, value)
    return f"{text} {unit}" if unit else text


def display_parts(column: Column, value: Any) -> tuple[str, str]:
    """The cell without its unit, and the unit."""
    if value is None:
        return DASH, ""
    if column.kind is Kind.FLAG:
        return _("yes") if value else _("no"), ""
    if column.is_shape:
        return shape_text(value), ""
    if column.is_address:
        return f"{value % 2**64:#x}", ""
    if column.kind in (Kind.TEXT, Kind.ID):
        return _(value) if column.is_coded else demangled(str(value)), ""
    number, decimals, unit = _scaled(column, value)
    is_signed = column.lower_is_better is not None
    if number and not round(number, decimals):
        if number > 0 and not is_signed:
            return f"<{10**-decimals:.{decimals}f}", unit
        number = 0
    return _number_text(number, decimals, is_signed), unit


def exact_text(column: Column, value: Any) -> str:
    """One cell with all its digits, in the unit that files have."""
    if value is None or not column.is_numeric or column.kind is Kind.ID:
        is_users_text = isinstance(value, str) and not column.is_coded
        return value if is_users_text else display(column, value)
    if (decimals := column.time_decimals) and math.isfinite(value):
        whole, fraction = divmod(math.floor(abs(value) + 0.5), 10**decimals)
        text = f"{'-' if value < 0 else ''}{whole:,}.{fraction:0{decimals}}"
    elif isinstance(value, float):
        text = f"{value:,.{_MOST_DECIMALS}f}".rstrip("0").rstrip(".")
    else:
        text = f"{value:,}"
    sign = "+" if column.lower_is_better is not None and value > 0 else ""
    return f"{sign}{text} {column.exact_unit or ''}".rstrip()


def for_screen(column: Column, data: Frame) -> Column:
    """Returns the column with as many decimals as show three digits of a typical cell."""
    if column.kind is not Kind.NUMBER or column.is_percentage:
        return column
    values = data[column.key]
    if values.dtype.kind != "f":
        return replace(column, decimals=0)
    sample = np.abs(values[:: len(values) // _SAMPLED_ROWS + 1])
    sample = np.sort(sample[(sample > 0) & (sample < np.inf)])
    if not len(sample):
        return replace(column, decimals=1 if len(values) < _SAMPLED_ROWS else 3)
    if column.decimals is None and len(values) < _SAMPLED_ROWS and not (sample % 1).any():
        return replace(column, decimals=0)
    wanted = max(2 - math.floor(math.log10(sample[len(sample) // 2])), 1)
    most = _MOST_DECIMALS if column.decimals is None else column.decimals
    return replace(column, decimals=min(wanted, most))


def shape_text(shapes: str) -> str:
    """Formats `4,656;;32` as `4×656; 32`, and `n + 1,min(n, 8)` as `(n + 1) × min(n, 8)`."""
    if re.search(_SYMBOLIC, shapes):
        return "; ".join(map(_symbolic_shape_text, filter(None, shapes.split(";"))))
    for pattern, replacement in _SHAPE_REWRITES:
        shapes = re.sub(pattern, replacement, shapes)
    return shapes


def shown_text(column: Column, values: Text) -> Text:
    """`display` for a whole column of text."""
    if column.is_shape and values.matches(_SYMBOLIC).any():
        return values.map(shape_text)
    if column.is_shape:
        for pattern, replacement in _SHAPE_REWRITES:
            values = values.rewritten(pattern, replacement)
    if column.is_coded:
        return values.map(_)
    return values.map(demangled) if values.matches("^_Z").any() else values


def duration_text(duration_ns: float | None) -> str:
    """A duration in the unit that suits it, such as 171.4 µs."""
    if duration_ns is None:
        return DASH
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(duration_ns) >= scale:
            value = duration_ns / scale
            return f"{value:,.{1 if abs(value) >= 100 else 2}f} {unit}"
    return f"{duration_ns:.0f} ns" if duration_ns else "0"


def bytes_text(size: float | None) -> str:
    if size is None:
        return DASH
    for unit, scale in reversed(BINARY_UNITS.items()):
        if abs(size) >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} B"


def _symbolic_shape_text(shape: str) -> str:
    """Formats one symbolic shape. A comma with no space after it separates two dimensions."""

    def is_sum(dim: str) -> bool:
        depths = accumulate((character == "(") - (character == ")") for character in dim)
        return (" ", 0) in zip(dim, depths, strict=True)

    dims = re.split(r",(?! )", shape)
    return " × ".join(f"({dim})" if len(dims) > 1 and is_sum(dim) else dim for dim in dims)


def _scaled(column: Column, value: float) -> tuple[float, int, str]:
    """The number to show, its decimals and its unit."""
    if column.kind is Kind.MILLISECONDS:
        return value / 1e6, 3, "ms"
    if column.kind is Kind.MICROSECONDS:
        if not value:
            return 0, 0, ""
        for unit, scale, least in _TIME_STEPS:
            if abs(value) >= least:
                return value / scale, 2 if abs(value) < 9.995 * scale else 1, unit
        return value, 0, "ns"
    if column.kind is Kind.BYTES:
        for unit, scale in reversed(BINARY_UNITS.items()):
            if abs(value) >= scale:
                return value / scale, 1, unit
        return value, 0, "B"
    if column.is_percentage:
        return value, 1, "%"
    if column.kind is Kind.COUNT:
        return value, 0, ""
    return value, 3 if column.decimals is None else column.decimals, ""


def _number_text(number: float, decimals: int, is_signed: bool) -> str:
    sign = "+" if is_signed and number > 0 else ""
    if isinstance(number, int) and not decimals:  # a float would lose the last digits
        return f"{sign}{number:,}"
    return f"{sign}{number + 0.0:,.{decimals}f}"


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
