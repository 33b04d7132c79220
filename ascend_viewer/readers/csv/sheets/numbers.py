"""Cells as numbers: with decimal commas, grouped thousands, exponents or words among them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.readers.conventions import LARGEST, whole_numbers
from ascend_viewer.readers.csv.sheets.layout import Field, Kind, parse_title

MISSING = ("", "N/A", "n/a", "NA", "#N/A", "None", "null", "NULL", "nan", "NaN", "-", "host")
"""The cells that stand for no number. `host` stands where a device's number would."""

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_PADDING = r"""[\s"'\x{a0}\x{202f}\x{2019}\x00]|^="""
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_OTHER = {",": ".", ".": ","}
GROUPED = {
    mark: rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{mark}]\d{{3}}|[{other}]\d+)$"
    for mark, other in _OTHER.items()
}
"""Numbers in which this mark can only stand between thousands."""
_DECIMAL = {mark: rf"^[-+]?\d+[{mark}]\d+([eE][-+]?\d+)?$" for mark in ",."}
SHORTENED = r"^\d([.,]\d{0,11})?[eE]\+?1[2-8]$"
"""A timestamp of which a spreadsheet kept only the first digits, such as 1.69512E+15."""


class AmbiguousNumberError(ValueError):
    """Nothing in the file tells a decimal comma from one between thousands."""


class Parsed(NamedTuple):
    values: np.ndarray
    is_unreadable: np.ndarray
    is_shortened: np.ndarray


class Marks(NamedTuple):
    """The marks that some cells prove to be in use. An edited file can use one in both ways."""

    decimal: frozenset[str] = frozenset()
    grouping: frozenset[str] = frozenset()

    @classmethod
    def of(cls, cells: pa.Array) -> "Marks":
        telling = cells.filter(arrow.to_arrow(~matches(cells, _EITHER_WAY)))
        return cls(
            frozenset(mark for mark in ",." if matches(telling, _DECIMAL[mark]).any()),
            frozenset(mark for mark in ",." if matches(telling, GROUPED[mark]).any()),
        )

    def is_decimal(self, mark: str) -> bool | None:
        """Whether this mark is a decimal one. None if nothing tells, or it is used in both ways."""
        as_decimal = mark in self.decimal or _OTHER[mark] in self.grouping
        return None if as_decimal == (mark in self.grouping) else as_decimal


def from_floats(values: np.ndarray, field: Field) -> np.ndarray:
    """Converts to the field's type and unit. An absurd figure stays so, for `normalise`."""
    if field.kind is Kind.REAL:
        return values
    limit = np.inf if field.kind in (Kind.INSTANT, Kind.SIZE) else LARGEST / field.scale / 2
    return whole_numbers(np.clip(values, -limit, limit), field.scale)


def exact_type(field: Field) -> pa.DataType:
    """A decimal whose last digit is one ns. A float64 resolves only 256 ns of an epoch time."""
    return pa.decimal128(19, len(str(field.scale)) - 1)


def from_decimals(decimals: pa.Array) -> np.ndarray:
    words = np.frombuffer(decimals.buffers()[1], np.int64, 2 * (decimals.offset + len(decimals)))
    low, high = words[2 * decimals.offset :].reshape(-1, 2).T
    return np.where(arrow.to_numpy(decimals.is_valid()) & (high == low >> 63), low, UNKNOWN)


def parse(cells: pa.Array, field: Field, file_marks: Marks) -> Parsed:
    """Parses cells as numbers. `file_marks` decide those like 1,234 if their column cannot."""
    is_number = matches(cells, _PLAIN)
    if "." in file_marks.grouping or not (is_number | _is_missing(cells)).all():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), _PADDING, "")
        if unit := parse_title(field.title).unit:
            cells = pc.replace_substring_regex(cells, f"(?i){unit.replace('us', '[uμ]s')}$", "")
        cells = _with_decimal_points(cells, field, file_marks)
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


def _with_decimal_points(cells: pa.Array, field: Field, file_marks: Marks) -> pa.Array:
    is_open, own = matches(cells, _EITHER_WAY), Marks.of(cells)
    is_grouped = {mark: matches(cells, GROUPED[mark]) for mark in ",."}
    for mark in ",.":
        if (is_doubtful := is_open & matches(cells, f"[{mark}]")).any():
            is_decimal = _is_decimal(mark, field, own, file_marks)
            if is_decimal is None:
                raise AmbiguousNumberError(field.title, cells[int(is_doubtful.argmax())].as_py())
            is_grouped[mark] = is_grouped[mark] | (is_doubtful & (not is_decimal))
    for mark, rows in is_grouped.items():
        cells = pc.if_else(arrow.to_arrow(rows), pc.replace_substring(cells, mark, ""), cells)
    return pc.replace_substring(cells, ",", ".")


def _is_decimal(mark: str, field: Field, own: Marks, in_file: Marks) -> bool | None:
    """Whether a mark is a decimal one, judged by the column's cells and then by the file's.

    Without evidence, a point is decimal, as the profiler writes it, and a comma is undecided.
    """
    if (verdict := own.is_decimal(mark)) is not None:
        return verdict
    if field.kind is Kind.INTEGER or _OTHER[mark] in own.decimal:
        return False
    if (verdict := in_file.is_decimal(mark)) is not None:
        return verdict
    return True if mark == "." and mark not in in_file.grouping else None


def _exact_ns(cells: pa.Array, field: Field) -> np.ndarray:
    if not len(cells):
        return np.zeros(0, np.int64)
    target = exact_type(field)
    wide = pc.cast(cells, pa.decimal128(38, 18), safe=False)
    return from_decimals(pc.round(wide, target.scale).cast(target, safe=False))
