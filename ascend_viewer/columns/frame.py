"""Named columns of one length: the shape of every table in the model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ascend_viewer.columns import arrow, paging
from ascend_viewer.columns.text import NO_TEXT, Text

Values: TypeAlias = np.ndarray | Text
Rows: TypeAlias = np.ndarray | slice

UNKNOWN = int(np.iinfo(np.int64).min)
"""An unknown int64. Narrower integers use their own minimum, floats NaN and `Text` code -1."""
UNKNOWN_32 = int(np.iinfo(np.int32).min)


def unknown_value(dtype: np.dtype) -> Any:
    return {"f": np.nan, "b": False}[dtype.kind] if dtype.kind in "fb" else np.iinfo(dtype).min


def known(values: Values) -> np.ndarray:
    """Returns which rows hold a value. Flags and unsigned integers always do."""
    if isinstance(values, Text):
        return values.known
    if values.dtype.kind == "f":
        return ~np.isnan(values)
    if values.dtype.kind == "i":
        return values != unknown_value(values.dtype)
    return np.ones(len(values), bool)


def unknown_like(values: Values, count: int) -> Values:
    """`count` unknown cells of the same type, taking no memory."""
    if isinstance(values, Text):
        return Text.repeat(None, count)
    return np.broadcast_to(np.array(unknown_value(values.dtype), values.dtype), count)


def integers_of(values: Iterable[int | None]) -> np.ndarray:
    """Makes an int64 column, with None as unknown. It loops in Python, so is for short columns."""
    return np.array([UNKNOWN if value is None else value for value in values], np.int64)


def take_or_unknown(values: Any, rows: np.ndarray) -> Any:
    """`values[rows]`, unknown where the row is negative: the result of a join that may miss."""
    if len(values) == 0:
        return unknown_like(values, len(rows))
    missing = rows < 0
    if isinstance(values, Text):
        return Text(np.where(missing, NO_TEXT, values.codes.take(rows, mode="clip")), values.values)
    taken = values.take(rows, mode="clip")
    taken[missing] = unknown_value(values.dtype)
    return taken


def where_known(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The same values where the mask is true, and unknown elsewhere."""
    return np.where(valid, values, values.dtype.type(unknown_value(values.dtype)))


def cell(values: Values, row: int) -> Any:
    """One Python value, or None where it is unknown."""
    if isinstance(values, Text):
        return values[row]
    value = values.item(row)
    is_unknown = values.dtype.kind == "i" and value == -(1 << 8 * values.itemsize - 1)
    return None if is_unknown or value != value else value


def _paged(values: Values) -> Values:
    if not isinstance(values, Text):
        return paging.paged(values)
    codes = paging.paged(values.codes)
    return values if codes is values.codes else Text(codes, values.values)


class Frame:
    """A table.

    Its columns are NumPy arrays or `Text`, often views of a file: never write to one.
    """

    def __init__(self, columns: Mapping[str, Values] | None = None, **named: Values) -> None:
        self.columns: dict[str, Values] = {**(columns or {}), **named}
        lengths = {name: len(values) for name, values in self.columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"columns differ in length: {lengths}")
        if len(self) >= paging.LONG_ROWS:
            self.columns = {name: _paged(values) for name, values in self.columns.items()}

    @classmethod
    def concat(cls, frames: Sequence[Frame]) -> Frame:
        """Stack frames; a column that one of them lacks is unknown there."""
        if len(frames) == 1:
            return frames[0]
        samples = {name: values for frame in frames for name, values in frame.columns.items()}
        stacked: dict[str, Values] = {}
        for name, sample in samples.items():
            parts: list[Any] = [
                f[name] if name in f else unknown_like(sample, len(f)) for f in frames
            ]
            whole = Text.concat(parts) if isinstance(sample, Text) else np.concatenate(parts)
            stacked[name] = _paged(whole)
        return cls(stacked)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def __repr__(self) -> str:
        return f"Frame({len(self)} rows: {', '.join(self.columns)})"

    def take(self, rows: Rows) -> Frame:
        """The rows named by indices, a mask or a slice. Only a slice avoids a copy."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = slice(None) if rows.all() else np.flatnonzero(rows)
        return Frame({name: _paged(values[rows]) for name, values in self.columns.items()})

    def select(self, *names: str) -> Frame:
        return Frame({name: self.columns[name] for name in names})

    def without(self, *names: str) -> Frame:
        return self.select(*(name for name in self.columns if name not in names))

    def assign(self, **columns: Values) -> Frame:
        return Frame(self.columns, **columns)

    def row(self, index: int) -> dict[str, Any]:
        """One row as Python values, None for unknown."""
        return {name: cell(values, index) for name, values in self.columns.items()}

    def to_arrow(self) -> pa.RecordBatch:
        """The same columns with unknown values as nulls. Contiguous columns are not copied."""
        arrays = [
            values.to_arrow() if isinstance(values, Text) else arrow.to_arrow(values, known(values))
            for values in self.columns.values()
        ]
        return pa.RecordBatch.from_arrays(arrays, names=list(self))
