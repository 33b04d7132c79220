"""Stable sorting on numeric keys."""

import numpy as np

from ascend_viewer.columns.paging import paged

_KEY_BITS = 63
_SAMPLE_STRIDE = 251
_RADIX_SORTED = 2**16
"""NumPy sorts keys of up to 16 bits by counting."""


def is_sorted(keys: np.ndarray) -> bool:
    return bool((keys[1:] >= keys[:-1]).all())


def stable_order(*keys: np.ndarray) -> np.ndarray:
    """The rows in ascending order of the first key, then the next; ties keep their order."""
    order = _order_by(keys[-1])
    for key in reversed(keys[:-1]):
        order = paged(order)
        order = order[_order_by(paged(key[order]))]
    return order


def sorted_by(rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Returns `rows[stable_order(keys)]`, by a faster way where `rows` ascend."""
    if keys.dtype.kind == "i" and len(rows) and is_sorted(rows):
        row_bits = int(rows[-1]).bit_length()
        if _span(keys).bit_length() + row_bits <= _KEY_BITS:
            return _sorted_along(_from_zero(keys), rows, row_bits)
    return rows[stable_order(keys)]


def _sorted_along(keys: np.ndarray, rows: np.ndarray, row_bits: int) -> np.ndarray:
    """Sorts the rows by their keys. It packs both into the array `keys`, which it overwrites."""
    keys <<= row_bits
    keys |= rows
    # Records are written nearly in order, or in a few runs, and a merge sort makes use of that.
    sample = keys[::_SAMPLE_STRIDE]
    keys.sort(kind="stable" if 8 * np.sum(sample[1:] < sample[:-1]) < len(sample) else None)
    keys &= (1 << row_bits) - 1
    return keys


def _order_by(keys: np.ndarray) -> np.ndarray:
    """A stable argsort. It sorts (key, row) packed in one word, which is several times faster."""
    if is_sorted(keys):
        return np.arange(len(keys))
    if keys.dtype.kind not in "iuf":
        return np.argsort(keys, kind="stable")
    row_bits = len(keys).bit_length()
    integers = _ordered_bits(keys) if keys.dtype.kind == "f" else keys
    if (span := _span(integers)) < _RADIX_SORTED:
        small = (integers - integers.min()).astype(np.min_scalar_type(span))
        return np.argsort(small, kind="stable")
    dropped_bits = max(span.bit_length() + row_bits - _KEY_BITS, 0)
    order = _from_zero(integers)
    if dropped_bits:
        order.view(np.uint64)[:] >>= np.uint64(dropped_bits)
    order = _sorted_along(order, np.arange(len(keys), dtype=np.uint32), row_bits)
    if dropped_bits and not is_sorted(nearly := keys[order]):
        # Only keys that differ in the dropped bits alone are out of place, so this is quick.
        return order[np.argsort(nearly, kind="stable")]
    return order


def _ordered_bits(floats: np.ndarray) -> np.ndarray:
    """Integers in the same order as the floats."""
    bits = np.add(floats, 0.0, dtype=np.float64).view(np.int64)  # the sum turns -0 into 0
    bits ^= (bits >> 63) & np.iinfo(np.int64).max
    return bits


def _span(keys: np.ndarray) -> int:
    return int(keys.max()) - int(keys.min())


def _from_zero(keys: np.ndarray) -> np.ndarray:
    wide = np.uint64 if keys.dtype == np.uint64 else np.int64
    return np.subtract(keys, keys.min(), dtype=wide).view(np.int64)
