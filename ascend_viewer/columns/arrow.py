"""NumPy and Arrow views of each other.

`pa.array` and `Array.to_numpy` import pandas on first use, which costs more than reading a small
profile. These conversions go through buffers instead.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def bitmap(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_arrow(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """View numbers or flags as an Arrow array, null where `valid` is false."""
    validity = None if valid is None or valid.all() else bitmap(valid)
    data = bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_numpy(array: pa.Array | pa.ChunkedArray, null: Any = None) -> np.ndarray:
    """View Arrow numbers or flags as NumPy. With `null`, nulls take that value, in a copy."""
    array = single_chunk(array)
    if pa.types.is_boolean(array.type):
        values = _flags(array, 1)
    else:
        dtype = np.dtype({"double": "f8", "float": "f4"}.get(str(array.type), str(array.type)))
        buffer = array.buffers()[1] or b""
        values = np.frombuffer(buffer, dtype, len(array), array.offset * dtype.itemsize)
    if null is None or not array.null_count:
        return values
    return np.where(_flags(array, 0), values, values.dtype.type(null))


def strings(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode("utf-8", "replace") for value in values]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def string_scalar(value: str) -> pa.Scalar:
    return strings([value])[0]


def string_bytes(array: pa.Array) -> pa.Buffer | bytes:
    """Returns the bytes of all strings, end to end. The array must not be a slice."""
    size = pc.sum(pc.binary_length(array)).as_py()
    return array.buffers()[2][:size] if size else b""


def single_chunk(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 0:
        return pa.nulls(0, array.type)
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _flags(array: pa.Array, buffer_index: int) -> np.ndarray:
    packed = np.frombuffer(array.buffers()[buffer_index] or b"", np.uint8)
    bits = np.unpackbits(packed, count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(bool)
