"""Columns from the undecoded JSON values of many events."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.model import arrow
from ascend_viewer.model.frame import UNKNOWN
from ascend_viewer.readers.traces.conventions import LARGEST, whole_numbers

_SEPARATOR = b"\0"  # valid JSON never holds one
_NUMBER = r"^-?\d+(\.\d*)?([eE][+-]?\d+)?$"
_EXACT_AS_FLOAT_US = 2**38


def numbering() -> dict[Any, int]:
    """Gives each new key the next number, without leaving C."""
    return defaultdict(itertools.count().__next__)


def string_array(data: Any, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def lines_of(values: Sequence[msgspec.Raw]) -> tuple[np.ndarray, np.ndarray]:
    """The values' bytes, each followed by a newline, and where each of them then ends."""
    data = np.frombuffer(bytearray(_SEPARATOR).join([*values, b""]), np.uint8)  # type: ignore[list-item]
    separators = np.flatnonzero(data == 0)
    data[separators] = ord("\n")
    return data, separators + 1


def nanoseconds_of(microseconds: Sequence[msgspec.Raw]) -> np.ndarray:
    """Exact times from numbers, quoted or bare. Anything else is unknown."""
    text = _SEPARATOR.join([*microseconds, b""]).translate(None, b'" ')  # type: ignore[list-item]
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data == 0)
    counts = np.arange(len(ends) + 1)
    offsets = np.append(0, ends + 1) - counts
    if np.diff(offsets).min(initial=5) > 4 and (data[ends - 4] == ord(".")).all():
        # With three decimals, as the vendor writes them, the digits alone are the nanoseconds.
        digits = string_array(text.translate(None, b"." + _SEPARATOR), offsets - counts)
        if text.count(b".") == len(ends) and (whole := _cast(digits, pa.int64())) is not None:
            time_ns = arrow.to_numpy(whole)
            return np.where(np.abs(time_ns) < LARGEST, time_ns, UNKNOWN)
    return _rounded_ns(string_array(text.replace(_SEPARATOR, b""), offsets))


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
