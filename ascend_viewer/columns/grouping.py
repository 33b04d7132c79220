"""Grouping rows by their keys, and figures for each group."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import (
    Frame,
    Values,
    known,
    take_or_unknown,
    unknown_value,
    where_known,
)
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text

Aggregate = Literal["sum", "min", "max", "mean", "median", "first"]

_KEY_BITS = 63
_SAMPLE_SIZE = 4096


class Groups(NamedTuple):
    """Rows divided into groups, with methods that give one figure for each group.

    Each figure leaves out unknown values, and is unknown for a group that has no others.
    """

    ids: np.ndarray
    """Each row's group, numbered in key order."""
    first_rows: np.ndarray
    """Each group's first row."""

    @classmethod
    def numbered(cls, ids: np.ndarray, size: int) -> "Groups":
        """Groups 0 to `size` - 1. One without rows has the first row -1 and a sum of 0."""
        first_rows = np.full(size, -1)
        # Backwards, so that the first row of a group is the last one written.
        first_rows[ids[::-1]] = np.arange(len(ids), dtype=np.min_scalar_type(len(ids)))[::-1]
        return cls(paged(ids), first_rows)

    @property
    def size(self) -> int:
        return len(self.first_rows)

    @property
    def counts(self) -> np.ndarray:
        """The number of rows in each group."""
        return np.bincount(self.ids, minlength=self.size)

    def rows(self) -> list[np.ndarray]:
        """The rows of each group, in order. For few groups, since it makes an array for each."""
        return np.split(stable_order(self.ids), np.cumsum(self.counts)[:-1])[: self.size]

    def first(self, values: Any) -> Any:
        """The value in each group's first row, known or not."""
        return values[self.first_rows]

    def sole(self, values: Text) -> Text:
        """Returns each group's string, or unknown if its rows have several different ones."""
        codes = self.first(values).codes
        if (codes[self.ids] == values.codes).all():
            return Text(codes, values.values)
        known_codes = where_known(values.codes, values.known)
        lowest, highest = self.min(known_codes), self.max(known_codes)
        return Text(lowest, values.values).only((lowest == highest) & known(lowest))

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Returns each group's sum, which is exact for integers. Flags are counted."""
        wide = np.float64 if values.dtype.kind == "f" else np.int64
        return self._reduced(np.add, np.zeros(self.size, wide), values)

    def min(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.minimum, None, values)

    def max(self, values: np.ndarray) -> np.ndarray:
        return self._reduced(np.maximum, None, values)

    def argmax(self, values: np.ndarray) -> np.ndarray:
        """The first row with each group's largest value, or -1."""
        rows = np.flatnonzero((values == self.max(values)[self.ids]) & known(values))
        return np.append(rows, -1)[Groups.numbered(self.ids[rows], self.size).first_rows]

    def mean(self, values: np.ndarray) -> np.ndarray:
        counts = self.sum(known(values))
        return np.divide(self.sum(values), counts, out=np.full(self.size, np.nan), where=counts > 0)

    def median(self, values: np.ndarray) -> np.ndarray:
        return self.quantile(values, 0.5)

    def quantile(self, values: np.ndarray, share: float) -> np.ndarray:
        return self.quantiles(values, share)[0]

    def quantiles(self, values: np.ndarray, *shares: float) -> list[np.ndarray]:
        """Returns each group's quantiles, interpolated linearly as NumPy does by default."""
        ids, values = self._without_unknown(values)
        ordered, counts = sorted_within_groups(ids, values), np.bincount(ids, minlength=self.size)
        found = []
        for share in shares:
            position = np.cumsum(counts) - counts + (counts - 1) * share
            below, above = (
                take_or_unknown(ordered, np.where(counts > 0, near(position), -1).astype(np.int64))
                for near in (np.floor, np.ceil)
            )
            found.append(np.where(counts > 0, below + (above - below) * (position % 1), np.nan))
        return found

    def _without_unknown(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        has_value = known(values)
        return (self.ids, values) if has_value.all() else (self.ids[has_value], values[has_value])

    def _reduced(self, ufunc: np.ufunc, start: np.ndarray | None, values: np.ndarray) -> np.ndarray:
        ids, values = self._without_unknown(values)
        if start is None:  # any of a group's own values will do
            start = np.full(self.size, unknown_value(values.dtype), values.dtype)
            start[ids] = values
        elif len(ids) < len(self.ids):
            has_none = (self.counts > 0) & (np.bincount(ids, minlength=self.size) == 0)
            start[has_none] = unknown_value(start.dtype)
        ufunc.at(start, ids, values.astype(start.dtype, copy=False))
        return start


@dataclass(frozen=True)
class GroupBy:
    frame: Frame
    keys: tuple[str, ...]
    groups: Groups

    def agg(self, **figures: tuple[str, Aggregate] | Literal["count"]) -> Frame:
        """One row per group: its keys, then each figure, such as `total_ns=("time_ns", "sum")`."""
        return (
            self.frame.select(*self.keys)
            .take(self.groups.first_rows)
            .assign(
                **{
                    name: self.groups.counts
                    if figure == "count"
                    else getattr(self.groups, figure[1])(self.frame[figure[0]])
                    for name, figure in figures.items()
                }
            )
        )


def group_by(frame: Frame, *keys: str) -> GroupBy:
    return GroupBy(frame, keys, group_rows(*(frame[key] for key in keys)))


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
    return Groups.numbered(*_renumber(combined, size))


def sorted_within_groups(ids: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sorts values by group, and ascending within each group."""
    if len(ids) == 0 or values.dtype.kind != "i" or values.min() < 0:
        return values[stable_order(ids, values)]
    bits = int(values.max()).bit_length()
    if bits + int(ids.max()).bit_length() > _KEY_BITS:
        return values[stable_order(ids, values)]
    packed = ids.astype(np.int64, copy=False) << bits
    packed |= values
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def cumulative_count(groups: np.ndarray) -> np.ndarray:
    """For each row, how many rows before it are of its group."""
    order = stable_order(groups)
    positions = np.arange(len(groups))
    result = np.empty_like(positions)
    result[order] = positions - np.maximum.accumulate(positions * changes(groups[order]))
    return result


def changes(*columns: np.ndarray) -> np.ndarray:
    """Marks the first row, and each that differs from the one before in any column."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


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
    """Numbers the distinct keys from 0, in order. Returns each row's number, and their count."""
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
    order = stable_order(keys)
    numbers = np.cumsum(np.diff(keys[order], prepend=-1) != 0) - 1
    ids = np.empty(len(keys), np.int64)
    ids[order] = numbers
    return ids, int(numbers[-1]) + 1
