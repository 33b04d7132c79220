"""Sorting, grouping and joining on integer keys."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.model.frame import Values
from ascend_viewer.model.text import Text

_KEY_BITS = 63


def is_sorted(keys: np.ndarray) -> bool:
    return bool((keys[1:] >= keys[:-1]).all())


def stable_order(*keys: np.ndarray) -> np.ndarray:
    """The rows in ascending order of the first key, then the next; ties keep their order."""
    order = _order_by(keys[-1])
    for key in reversed(keys[:-1]):
        order = order[_order_by(key[order])]
    return order


def _order_by(keys: np.ndarray) -> np.ndarray:
    rows = np.arange(len(keys))
    if is_sorted(keys):
        return rows
    row_bits = len(keys).bit_length()
    if keys.dtype.kind not in "iu" or _span(keys).bit_length() + row_bits > _KEY_BITS:
        return np.argsort(keys, kind="stable")
    # Sorting (key, row) packed in one word is several times faster than a stable argsort.
    packed = _from_zero(keys)
    packed <<= row_bits
    packed |= rows
    packed.sort()
    packed &= (1 << row_bits) - 1
    return packed


class Groups(NamedTuple):
    ids: np.ndarray
    """Each row's group, numbered in key order."""
    first_rows: np.ndarray
    """Each group's first row."""

    @property
    def size(self) -> int:
        return len(self.first_rows)


def group_rows(*columns: Values) -> Groups:
    """Group rows that agree in every column. Unknown is a key like any other."""
    row_count = len(columns[0])
    if row_count == 0:
        return Groups(np.zeros(0, np.int64), np.zeros(0, np.int64))
    combined, size = _small_keys(columns[0])
    for column in columns[1:]:
        keys, key_count = _small_keys(column)
        if (size * key_count).bit_length() > _KEY_BITS:
            combined, size = _renumber(combined, size)
        combined *= key_count
        combined += keys
        size *= key_count
    ids, size = _renumber(combined, size)
    first_rows = np.empty(size, np.int64)
    first_rows[ids[::-1]] = np.arange(row_count - 1, -1, -1)
    return Groups(ids, first_rows)


def find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted value, the last row of `keys` that equals it, or -1."""
    if len(keys) == 0:
        return np.full(len(wanted), -1)
    order = stable_order(keys)
    rows = order[np.searchsorted(keys[order], wanted, "right") - 1]
    return np.where(keys[rows] == wanted, rows, -1)


def _small_keys(column: Values) -> tuple[np.ndarray, int]:
    """Fresh int64 keys in the range 0 to size - 1, and that size, which is below 2**31."""
    keys = column.codes if isinstance(column, Text) else column
    if keys.dtype.kind in "iu" and (span := _span(keys)) < 2**31 - 1:
        return _from_zero(keys), span + 1
    distinct, inverse = np.unique(keys, return_inverse=True)
    return inverse, len(distinct)


def _renumber(keys: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    if size <= 4 * len(keys):
        used = np.zeros(size, bool)
        used[keys] = True
        numbers = np.cumsum(used) - 1
        return numbers[keys], int(numbers[-1]) + 1
    order = _order_by(keys)
    numbers = np.cumsum(np.diff(keys[order], prepend=-1) != 0) - 1
    ids = np.empty(len(keys), np.int64)
    ids[order] = numbers
    return ids, int(numbers[-1]) + 1


def _span(keys: np.ndarray) -> int:
    return int(keys.max()) - int(keys.min())


def _from_zero(keys: np.ndarray) -> np.ndarray:
    wide = np.uint64 if keys.dtype == np.uint64 else np.int64
    return np.subtract(keys, keys.min(), dtype=wide).view(np.int64)
