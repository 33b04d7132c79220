"""Cells as numbers: with decimal commas, grouped thousands, exponents or words among them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.readers.csv.sheets.layout import Field, Kind, parse_title

MISSING = ("", "N/A", "n/a", "NA", "#N/A", "None", "null", "NULL", "nan", "NaN", "-", "host")
"""`host` stands where a device's number would."""

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_PADDING = r"""[\s"'\x{a0}\x{202f}\x{2019}\x00]|^="""
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DECIMAL_COMMA = (
    r"^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?$|^[1-9]\d{0,2}(\.\d{3}){2,}$"
)
_DECIMAL_POINT = (
    r"^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)\.\d+([eE][-+]?\d+)?$|^[1-9]\d{0,2}(,\d{3}){2,}$"
)
SHORTENED = r"^\d([.,]\d{0,11})?[eE]\+?1[2-8]$"
"""A timestamp of which a spreadsheet kept only the first digits, such as 1.69512E+15."""

_LARGEST = 9e18


class AmbiguousNumberError(ValueError):
    """Nothing in the file tells a decimal comma from one between thousands."""


class Parsed(NamedTuple):
    values: np.ndarray
    is_unreadable: np.ndarray
    is_shortened: np.ndarray


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove, if any does."""
    telling = [cell for cell in cells if not re.match(_EITHER_WAY, cell)]
    for mark, pattern in ((",", _DECIMAL_COMMA), (".", _DECIMAL_POINT)):
        if any(re.match(pattern, cell) for cell in telling):
            return mark
    return None


def from_floats(values: np.ndarray, field: Field) -> np.ndarray:
    """In the field's own type and unit. What does not fit is unknown."""
    if field.kind is Kind.REAL:
        is_infinite = np.isinf(values)
        return np.where(is_infinite, np.nan, values) if is_infinite.any() else values
    with np.errstate(over="ignore"):
        return rounded(values * field.scale, 0 if field.kind is Kind.DURATION else -_LARGEST)


def rounded(values: np.ndarray, lowest: float = 0) -> np.ndarray:
    """As int64, and unknown where that is not a number from `lowest` up."""
    fits = (values >= lowest) & (values < _LARGEST)
    return np.rint(np.where(fits, values, UNKNOWN)).astype(np.int64)


def exact_type(field: Field) -> pa.DataType:
    """A decimal whose last digit is one ns. A float64 resolves only 256 ns of an epoch time."""
    return pa.decimal128(19, len(str(field.scale)) - 1)


def from_decimals(decimals: pa.Array) -> np.ndarray:
    words = np.frombuffer(decimals.buffers()[1], np.int64, 2 * (decimals.offset + len(decimals)))
    low, high = words[2 * decimals.offset :].reshape(-1, 2).T
    return np.where(arrow.to_numpy(decimals.is_valid()) & (high == low >> 63), low, UNKNOWN)


def parse(cells: pa.Array, field: Field, file_mark: str | None) -> Parsed:
    """`file_mark` decides cells such as 1,234 where their own column does not."""
    is_number = matches(cells, _PLAIN)
    if file_mark == "," or not (is_number | _is_missing(cells)).all():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), _PADDING, "")
        if unit := parse_title(field.title).unit:
            cells = pc.replace_substring_regex(cells, f"(?i){unit.replace('us', '[uμ]s')}$", "")
        cells = _with_decimal_points(cells, field, file_mark)
        is_number = matches(cells, _PLAIN)
    floats = np.full(len(cells), np.nan)
    floats[is_number] = arrow.to_numpy(cells.filter(arrow.to_arrow(is_number)).cast(pa.float64()))
    values = from_floats(floats, field)
    is_known = ~np.isnan(values) if field.kind is Kind.REAL else values != UNKNOWN
    is_shortened = np.zeros(len(cells), bool)
    if field.kind is Kind.INSTANT:
        is_exact = is_known & (np.abs(floats) >= 1)
        values[is_exact] = _exact_ns(cells.filter(arrow.to_arrow(is_exact)), field)
        is_shortened = matches(cells, SHORTENED)
        values[is_shortened] = UNKNOWN
    return Parsed(values, ~is_known & ~is_shortened & ~_is_missing(cells), is_shortened)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return arrow.to_numpy(pc.match_substring_regex(cells, pattern))


def _is_missing(cells: pa.Array) -> np.ndarray:
    return arrow.to_numpy(pc.is_in(cells, value_set=arrow.strings(MISSING).cast(cells.type)))


def _with_decimal_points(cells: pa.Array, field: Field, file_mark: str | None) -> pa.Array:
    is_open = matches(cells, _EITHER_WAY)
    has_comma = matches(cells, _DECIMAL_COMMA)
    has_point = matches(cells, _DECIMAL_POINT)
    if (has_comma & ~is_open).any():
        mark: str | None = ","
    else:
        mark = "." if (has_point & ~is_open).any() or field.kind is Kind.INTEGER else file_mark
    if field.kind is Kind.INTEGER and file_mark == "," and (is_open & has_point).any():
        mark = ","
    if mark is None and (is_open & has_comma).any():
        raise AmbiguousNumberError(field.title, cells[int(np.argmax(is_open & has_comma))].as_py())
    as_comma = np.where(is_open, mark == ",", has_comma)
    by_comma = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    by_point = pc.replace_substring(cells, ",", "")
    cells = pc.if_else(arrow.to_arrow(has_point | is_open), by_point, cells)
    return pc.if_else(arrow.to_arrow(as_comma), by_comma, cells)


def _exact_ns(cells: pa.Array, field: Field) -> np.ndarray:
    if not len(cells):
        return np.zeros(0, np.int64)
    target = exact_type(field)
    wide = pc.cast(cells, pa.decimal128(38, 18), safe=False)
    return from_decimals(pc.round(wide, target.scale).cast(target, safe=False))
