"""Sorting, grouping and joining on integer keys."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Values
from ascend_viewer.columns.text import Text

_KEY_BITS = 63
_SAMPLE_SIZE = 4096


def is_sorted(keys: np.ndarray) -> bool:
    return bool((keys[1:] >= keys[:-1]).all())


def stable_order(*keys: np.ndarray) -> np.ndarray:
    """The rows in ascending order of the first key, then the next; ties keep their order."""
    order = _order_by(keys[-1])
    for key in reversed(keys[:-1]):
        order = order[_order_by(key[order])]
    return order


def _order_by(keys: np.ndarray) -> np.ndarray:
    """Sorting (key, row) packed in one word is several times faster than a stable argsort."""
    if is_sorted(keys):
        return np.arange(len(keys))
    if keys.dtype.kind not in "iuf":
        return np.argsort(keys, kind="stable")
    row_bits = len(keys).bit_length()
    integers = _ordered_bits(keys) if keys.dtype.kind == "f" else keys
    dropped_bits = max(_span(integers).bit_length() + row_bits - _KEY_BITS, 0)
    order = _from_zero(integers)
    if dropped_bits:
        order.view(np.uint64)[:] >>= np.uint64(dropped_bits)
    order <<= row_bits
    order |= np.arange(len(keys), dtype=np.uint32)
    order.sort()
    order &= (1 << row_bits) - 1
    if dropped_bits and not is_sorted(nearly := keys[order]):
        # Only keys that differ in the dropped bits alone are out of place, so this is quick.
        return order[np.argsort(nearly, kind="stable")]
    return order


def _ordered_bits(floats: np.ndarray) -> np.ndarray:
    """Integers in the same order as the floats."""
    bits = np.add(floats, 0.0, dtype=np.float64).view(np.int64)  # the sum turns -0 into 0
    bits ^= (bits >> 63) & np.iinfo(np.int64).max
    return bits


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
    combined, size = np.zeros(row_count, np.int64), 1
    for column in columns:
        keys, lowest, key_count = _small_keys(column)
        if (size * key_count).bit_length() > _KEY_BITS:
            combined, size = _renumber(combined, size)
        if size > 1:
            combined *= key_count
        if key_count > 1:
            combined += keys
            combined -= lowest
        size *= key_count
    ids, size = _renumber(combined, size)
    first_rows = np.empty(size, np.int64)
    # Backwards, so that the first row of a group is the last one written.
    first_rows[ids[::-1]] = np.arange(row_count, dtype=np.min_scalar_type(row_count))[::-1]
    return Groups(ids, first_rows)


def find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted value, the last row of `keys` that equals it, or -1."""
    if len(keys) == 0:
        return np.full(len(wanted), -1)
    order = stable_order(keys)
    rows = order[np.searchsorted(keys[order], wanted, "right") - 1]
    return np.where(keys[rows] == wanted, rows, -1)


def _small_keys(column: Values) -> tuple[np.ndarray, int, int]:
    """Integer keys, the lowest of them, and how many values they span: fewer than 2**31."""
    keys = column.codes if isinstance(column, Text) else column
    if np.can_cast(keys.dtype, np.int64):
        lowest, highest = int(keys.min()), int(keys.max())
        if highest - lowest < 2**31 - 1:
            return keys, lowest, highest - lowest + 1
    distinct, inverse = np.unique(keys, return_inverse=True)
    return inverse, 0, len(distinct)


def _renumber(keys: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    if size <= 4 * len(keys):
        used = np.zeros(size, bool)
        used[keys] = True
        numbers = np.cumsum(used) - 1
        return numbers[keys], int(numbers[-1]) + 1
    sample = keys[:: len(keys) // _SAMPLE_SIZE + 1]
    if len(keys) > _SAMPLE_SIZE and len(np.unique(sample)) < 0.9 * len(sample):
        # With few distinct keys, hashing beats sorting.
        encoded = pc.dictionary_encode(arrow.to_arrow(keys))
        numbers = np.argsort(np.argsort(arrow.to_numpy(encoded.dictionary)))
        return numbers[arrow.to_numpy(encoded.indices)], len(numbers)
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
