"""Many lists of numbers, held end to end in one array."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.text import Text


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each list begins, and where the last one ends."""
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def ranges_of(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers of many ranges, one range after another."""
    numbers = np.repeat(firsts - offsets_of(lengths)[:-1], lengths)
    numbers += np.arange(len(numbers))
    return numbers


def taken_lists(
    members: np.ndarray, lengths: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The members and offsets of the chosen lists."""
    rows = ranges_of(offsets_of(lengths)[chosen], lengths[chosen])
    return members[rows], offsets_of(lengths[chosen])


def distinct_lists(
    members: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each list's number among the distinct ones, and their members and lengths."""
    # As strings of bytes, lists of any length are told apart by one pass through a hash table.
    buffers = [None, pa.py_buffer(offsets * members.itemsize), pa.py_buffer(members)]
    as_bytes = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
    encoded = pc.dictionary_encode(as_bytes)
    lengths = arrow.to_numpy(pc.binary_length(encoded.dictionary)) // members.itemsize
    distinct = np.frombuffer(encoded.dictionary.buffers()[2] or b"", members.dtype, lengths.sum())
    return arrow.to_numpy(encoded.indices), distinct, lengths


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number among the distinct rows of a contiguous matrix, and those rows."""
    width = matrix.shape[1]
    buffers = [None, pa.py_buffer(matrix.reshape(-1))]
    as_bytes = pa.Array.from_buffers(pa.binary(width * matrix.itemsize), len(matrix), buffers)
    encoded = pc.dictionary_encode(as_bytes)
    count = len(encoded.dictionary) * width
    distinct = np.frombuffer(encoded.dictionary.buffers()[1] or b"", matrix.dtype, count)
    return arrow.to_numpy(encoded.indices), distinct.reshape(-1, width)


def joined_numbers(numbers: np.ndarray, used: np.ndarray) -> Text:
    """The used numbers of each row of a matrix, joined by commas."""
    digits = arrow.to_arrow(numbers[used]).cast(pa.large_string())
    return joined_strings(digits, used.sum(axis=1), ",")


def joined_strings(parts: pa.Array, lengths: np.ndarray, separator: str) -> Text:
    """Joins strings into rows: row i is made of the next `lengths[i]` of `parts`."""
    lists = pa.LargeListArray.from_arrays(arrow.to_arrow(offsets_of(lengths)), parts)
    return Text.from_arrow(pc.binary_join(lists, arrow.string_scalar(separator)))
