"""The few ways in which records are matched: by key and time, by turn, and by counted lists."""

import numpy as np

from ascend_viewer.model.sorting import stable_order

NO_ROW = -1
NO_CONTEXT = -1


class History:
    """Things that happened to non-negative keys, to be asked what last happened to a key."""

    def __init__(self, keys: np.ndarray, times: np.ndarray) -> None:
        by_time = stable_order(times)
        self._times = times[by_time]
        self._turn_bits = len(keys).bit_length()
        self._unused_key = int(keys.max(initial=0)) + 1
        fits = self._unused_key.bit_length() + self._turn_bits < 63
        self._distinct = None if fits else np.unique(keys)
        # One sorted word holds both the key and the turn in time, so that one search finds both.
        words = self._shifted(keys[by_time]) | np.arange(len(keys))
        words.sort()
        self._words = np.append(-1, words)
        self._rows = np.append(NO_ROW, by_time[words & ((1 << self._turn_bits) - 1)])

    def latest(self, keys: np.ndarray, times: np.ndarray, *, strictly: bool = False) -> np.ndarray:
        """The last row with each key at that time or before; `strictly` before it."""
        if len(self._times) == 0:
            return np.full(len(keys), NO_ROW)
        shifted = self._shifted(keys)
        turns = np.searchsorted(self._times, times, "left" if strictly else "right")
        positions = np.searchsorted(self._words[1:], shifted | turns)
        return np.where(self._words[positions] >= shifted, self._rows[positions], NO_ROW)

    def _shifted(self, keys: np.ndarray) -> np.ndarray:
        keys = np.minimum(keys, self._unused_key, dtype=np.int64)
        if self._distinct is not None:
            ranks = np.searchsorted(self._distinct, keys)
            is_known = self._distinct.take(ranks, mode="clip") == keys
            keys = np.where(is_known, ranks, len(self._distinct))
        return keys << self._turn_bits


def task_key(stream: np.ndarray, task: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
    """One int64 for a task's ids. A chip with 32-bit task ids has stream 0 and no contexts."""
    key = (stream.astype(np.int64) << 16) | task
    return key if context is None else key | ((context.astype(np.int64) - NO_CONTEXT) << 32)


def pick(values: np.ndarray, rows: np.ndarray, missing: float) -> np.ndarray:
    """`values[rows]`, with `missing` for `NO_ROW`."""
    return np.append(values, np.array(missing, values.dtype))[rows]


def latest_per_owner(owners: np.ndarray, times: np.ndarray, owner_count: int) -> np.ndarray:
    """For each owner, the latest of the rows that name it."""
    rows = np.full(owner_count + 1, NO_ROW)
    by_time = stable_order(times)
    rows[owners[by_time]] = by_time
    return rows[:-1]


def turns(groups: np.ndarray) -> np.ndarray:
    """For each row, how many rows before it are of its group."""
    order = stable_order(groups)
    positions = np.arange(len(groups))
    result = np.empty_like(positions)
    result[order] = positions - np.maximum.accumulate(positions * changes(groups[order]))
    return result


def changes(*columns: np.ndarray) -> np.ndarray:
    """The rows that differ from the one before in any column, and the first."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def in_use(counts: np.ndarray, capacity: int) -> np.ndarray:
    """Which slots of each record's array hold entries. A count above the capacity is clamped."""
    return np.arange(capacity) < counts[:, None]
