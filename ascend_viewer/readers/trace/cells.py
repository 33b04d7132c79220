"""Columns from the undecoded JSON values of many events."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.readers.conventions import LARGEST, whole_numbers

UNDECODABLE = (msgspec.DecodeError, RecursionError)

_NUMBER = r"^-?\d+(\.\d*)?([eE][+-]?\d+)?$"
_EXACT_AS_FLOAT_US = 2**38
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_encode_lines = msgspec.json.Encoder().encode_lines


def numbering() -> dict[Any, int]:
    """A dict that gives each new key the next number, with no Python call."""
    return defaultdict(itertools.count().__next__)


def string_array(data: Any, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def lines_of(values: Sequence[msgspec.Raw]) -> tuple[bytes, np.ndarray]:
    """The values as one line each, and where each line ends."""
    text = _encode_lines(values)
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    if len(ends) > len(values):  # an indented file
        return lines_of([msgspec.Raw(msgspec.json.format(value, indent=0)) for value in values])
    return text, ends


def keys_of(text: bytes, ends: np.ndarray) -> np.ndarray:
    """Hashes each line, without its quotes, to 64 bits. Ids may pass 2**64, or not be numbers."""
    data = np.frombuffer(text, np.uint8)
    starts = np.append(0, ends[:-1])
    is_quoted = data[starts] == ord('"')
    starts, sizes = starts + is_quoted, ends - starts - 1 - 2 * is_quoted
    words = np.ndarray(len(text) + 1, "<u8", text + bytes(8), strides=(1,))
    keys, rows = sizes.astype(np.uint64), np.arange(len(ends))
    for done in range(0, int(sizes.max()), 8):
        rows = rows[sizes[rows] > done]
        unused_bits = 8 * np.maximum(done + 8 - sizes[rows], 0).astype(np.uint64)
        mixed = (keys[rows] ^ (words[starts[rows] + done] << unused_bits)) * _ODD_MULTIPLIER
        mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD_MULTIPLIER
        keys[rows] = mixed ^ (mixed >> np.uint64(32))
    return keys.view(np.int64)


def nanoseconds_of(microseconds: Sequence[msgspec.Raw]) -> np.ndarray:
    """Exact times from numbers, quoted or bare. Anything else is unknown."""
    text, ends = lines_of(microseconds)
    if (time_ns := _aligned_ns(text, ends)) is not None:
        return np.where(np.abs(time_ns) < LARGEST, time_ns, UNKNOWN)
    return _rounded_ns(pc.ascii_trim(string_array(text, np.append(0, ends)), '" \n'))


def from_base(time_ns: np.ndarray, base_ns: int) -> np.ndarray:
    """Adds the base to each time that lacks it. Some writers state one, yet already include it."""
    if not base_ns:
        return time_ns
    return time_ns + base_ns * ((time_ns != UNKNOWN) & (time_ns < base_ns // 2))


def _aligned_ns(text: bytes, ends: np.ndarray) -> np.ndarray | None:
    """Parses times of one width and three decimals, as the vendor writes them; else gives None."""
    width, quote = int(ends[0]), int(text.startswith(b'"'))
    point = width - 5 - quote
    if point < 1 or (np.diff(ends) != width).any():
        return None
    rows = np.frombuffer(text, np.uint8).reshape(-1, width)
    if (rows[:, point] != ord(".")).any():
        return None
    digits = np.hstack([rows[:, quote:point], rows[:, point + 1 : point + 4]])
    cells = string_array(digits, np.arange(len(rows) + 1) * digits.shape[1])
    whole = _cast(cells, pa.int64())
    return None if whole is None else arrow.to_numpy(whole)


def _rounded_ns(cells: pa.Array) -> np.ndarray:
    floats = _cast(cells, pa.float64())
    if floats is None:
        is_number = pc.match_substring_regex(cells, _NUMBER)
        floats = pc.if_else(is_number, cells, arrow.string_scalar("nan")).cast(pa.float64())
    time_us = arrow.to_numpy(floats)
    time_ns = whole_numbers(time_us, 1000)
    inexact = (time_ns != UNKNOWN) & (np.abs(time_us) >= _EXACT_AS_FLOAT_US)
    long_cells = cells.filter(arrow.to_arrow(inexact))
    decimals = _cast(long_cells, pa.decimal128(19, 3))
    if decimals is None and (fine := _cast(long_cells, pa.decimal128(38, 20))) is not None:
        decimals = pc.round(fine, 3).cast(pa.decimal128(19, 3))
    if decimals:
        low_words = np.frombuffer(decimals.buffers()[1], np.int64)[::2]
        time_ns[inexact] = low_words[: len(decimals)]
    return time_ns


def _cast(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
