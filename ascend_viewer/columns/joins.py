"""Finding the rows of one table that go with those of another."""

from typing import Any

import numpy as np

from ascend_viewer.columns.grouping import changes, cumulative_count, group_rows
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text

NO_ROW = -1
CHUNK_ROWS = 32_768
"""Rows joined at a time: few enough for intermediate arrays to stay in the processor's cache."""
_WORD_BITS = 62


def find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted value, the last row of `keys` that equals it, or -1."""
    if len(keys) == 0:
        return np.full(len(wanted), -1)
    if keys.dtype == wanted.dtype == np.int64 and len(wanted) > CHUNK_ROWS:
        low, high = int(keys.min()), int(keys.max())
        if high - low < len(keys) + len(wanted) and max(-low, high) < 2**_WORD_BITS:
            # Ids that count up can index a table, with a place for those outside at each end.
            table = np.full(high - low + 3, NO_ROW)
            table[keys - (low - 1)] = np.arange(len(keys))
            places = wanted.clip(low - 1, high + 1)
            places -= low - 1
            return table.take(places)
    order = stable_order(keys)
    rows = order[np.searchsorted(keys[order], wanted, "right") - 1]
    return np.where(keys[rows] == wanted, rows, -1)


def find_in_order(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Pair the k-th occurrence of each wanted value with its k-th row of `keys`, or with -1."""
    ids = group_rows(np.concatenate([keys, wanted])).ids
    theirs, mine = (part << 32 | cumulative_count(part) for part in np.split(ids, [len(keys)]))
    return find(theirs, mine)


class AsOfIndex:
    """An as-of join: finds the latest row that has a given key, up to a given time.

    A key and a time share one sorted word, so that a single search finds both. Where they are too
    wide for that, their ranks stand in for them.
    """

    def __init__(self, keys: np.ndarray, times: np.ndarray) -> None:
        self._times = _Axis(times)
        self._keys = _Axis(keys)
        for axis in (self._times, self._keys):
            if self._keys.bits + self._times.bits > _WORD_BITS:
                axis.use_ranks()
        words = self._key_words(keys) | self._times.at_or_before(times)
        order = np.argsort(words, kind="stable")  # a few sorted runs, which this merges
        self._words = paged(np.append(-1, words[order]))
        self._rows = paged(np.append(NO_ROW, order))

    def latest(self, keys: np.ndarray, times: np.ndarray, *, strictly: bool = False) -> np.ndarray:
        """The last row with each key at that time or before; `strictly` before it."""
        rows = np.full(len(keys), NO_ROW)
        for first in range(0, len(keys) if len(self._rows) > 1 else 0, CHUNK_ROWS):
            chunk = slice(first, first + CHUNK_ROWS)
            rows[chunk] = self._latest(keys[chunk], times[chunk] - 1 if strictly else times[chunk])
        return rows

    def _latest(self, keys: np.ndarray, times: np.ndarray) -> np.ndarray:
        key_words = self._key_words(keys)
        words = self._times.at_or_before(times)
        words |= key_words
        positions = np.searchsorted(self._words[1:], words, "right")
        rows = self._rows.take(positions)
        rows[self._words.take(positions) < key_words] = NO_ROW
        return rows

    def _key_words(self, keys: np.ndarray) -> np.ndarray:
        return self._keys.exactly(keys) << self._times.bits


class _Axis:
    """Maps values to small numbers from 1, keeping their order. 0 comes before them all."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self._ranked: np.ndarray | None = None
        self._low, self._high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
        is_extreme = max(-self._low, self._high).bit_length() > _WORD_BITS
        self.bits = 64 if is_extreme else (self._high - self._low + 2).bit_length()

    def use_ranks(self) -> None:
        ordered = np.sort(self._values)
        self._ranked = ordered[changes(ordered)]
        self.bits = len(self._ranked).bit_length()

    def at_or_before(self, values: np.ndarray) -> np.ndarray:
        if self._ranked is not None:
            return np.searchsorted(self._ranked, values, "right")
        numbers = np.maximum(values.astype(np.int64, copy=False), self._low - 1)
        np.minimum(numbers, self._high + 1, out=numbers)
        numbers -= self._low - 1
        return numbers

    def exactly(self, values: np.ndarray) -> np.ndarray:
        """Returns each value's number. A value that is not on the axis gets an unused one."""
        numbers = self.at_or_before(values)
        return numbers if self._ranked is None else numbers * (self._ranked[numbers - 1] == values)


def pick(values: np.ndarray, rows: np.ndarray, missing: float) -> np.ndarray:
    """`values[rows]`, with `missing` for `NO_ROW`."""
    return np.append(values, np.array(missing, values.dtype)).take(rows)


def overwritten(many: Any, places: np.ndarray, few: Any) -> Any:
    """Returns the column `many` with `few` written into these places. It changes `many` itself."""
    if isinstance(many, Text):
        few = Text.concat([many[:0], few])  # the first part's values keep their codes
        many.codes[places] = few.codes
        return Text(many.codes, few.values)
    many[places] = few
    return many


def latest_per_owner(owners: np.ndarray, times: np.ndarray, owner_count: int) -> np.ndarray:
    """For each owner, the latest of the rows that name it."""
    rows = np.full(owner_count + 1, NO_ROW)
    by_time = stable_order(times)
    rows[owners[by_time]] = by_time
    return rows[:-1]
