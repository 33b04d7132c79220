"""Sets of time, and nesting of calls."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import is_sorted, stable_order

_BLOCK_ROWS = 2**15
_MANY_CALLS = 1000
_LEVELS_PEELED = 8


@dataclass(frozen=True)
class Intervals:
    """Sorted spans of time that neither overlap nor touch."""

    start_ns: np.ndarray
    end_ns: np.ndarray

    def __post_init__(self) -> None:
        for name in ("start_ns", "end_ns"):
            object.__setattr__(self, name, paged(getattr(self, name)))

    @classmethod
    def union_of(cls, start_ns: np.ndarray, end_ns: np.ndarray) -> Intervals:
        """The time that any of these spans covers. Empty and backward spans cover none."""
        real = end_ns > start_ns
        start_ns, end_ns = start_ns[real], end_ns[real]
        if len(start_ns) == 0:
            return cls(start_ns, end_ns)
        if not is_sorted(start_ns):
            order = stable_order(start_ns)
            start_ns, end_ns = start_ns[order], end_ns[order]
        reach_ns = np.maximum.accumulate(end_ns)
        breaks = start_ns[1:] > reach_ns[:-1]
        return cls(start_ns[np.append(True, breaks)], reach_ns[np.append(breaks, True)])

    @classmethod
    def between(cls, start_ns: int, end_ns: int) -> Intervals:
        return cls.union_of(np.array([start_ns], np.int64), np.array([end_ns], np.int64))

    def __len__(self) -> int:
        return len(self.start_ns)

    @property
    def total_ns(self) -> int:
        return int((self.end_ns - self.start_ns).sum())

    def __or__(self, other: Intervals) -> Intervals:
        return Intervals.union_of(
            np.concatenate([self.start_ns, other.start_ns]),
            np.concatenate([self.end_ns, other.end_ns]),
        )

    def __and__(self, other: Intervals) -> Intervals:
        if len(other) < len(self):  # search the longer one
            return other & self
        first = np.searchsorted(other.end_ns, self.start_ns, "right")
        counts = np.searchsorted(other.start_ns, self.end_ns, "left") - first
        mine = np.repeat(np.arange(len(self)), counts)
        theirs = np.arange(len(mine)) + (first - (np.cumsum(counts) - counts))[mine]
        return Intervals(
            np.maximum(self.start_ns[mine], other.start_ns[theirs]),
            np.minimum(self.end_ns[mine], other.end_ns[theirs]),
        )

    def __sub__(self, other: Intervals) -> Intervals:
        limits = np.iinfo(np.int64)
        outside = Intervals(
            np.append(limits.min, other.end_ns), np.append(other.start_ns, limits.max)
        )
        return self & outside

    def holds(self, time_ns: np.ndarray) -> np.ndarray:
        """Whether each moment lies in this set. A span's end does not."""
        if len(self) == 1:
            return (time_ns >= self.start_ns[0]) & (time_ns < self.end_ns[0])
        begun = np.searchsorted(self.start_ns, time_ns, "right")
        return begun > np.searchsorted(self.end_ns, time_ns, "right")

    @property
    def extent_ns(self) -> tuple[int, int]:
        """From the first start to the last end; (0, 0) if it is empty."""
        return (int(self.start_ns[0]), int(self.end_ns[-1])) if len(self) else (0, 0)

    def covered_ns(self, start_ns: np.ndarray, end_ns: np.ndarray) -> np.ndarray:
        """How much of each given span lies in this set."""
        if len(self) <= 1:
            return np.clip(end_ns, *self.extent_ns) - np.clip(start_ns, *self.extent_ns)
        covered_ns = np.empty(len(start_ns), np.int64)
        for first in range(0, len(start_ns), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            covered_ns[rows] = self._total_before(end_ns[rows]) - self._total_before(start_ns[rows])
        return covered_ns

    @cached_property
    def _running_totals_ns(self) -> np.ndarray:
        return paged(np.cumsum(self.end_ns - self.start_ns))

    def _total_before(self, time_ns: np.ndarray) -> np.ndarray:
        time_ns = np.maximum(time_ns, self.start_ns[0])
        last = np.searchsorted(self.start_ns, time_ns, "right") - 1
        return self._running_totals_ns[last] - np.maximum(self.end_ns[last] - time_ns, 0)


def without_overlaps(start_ns: np.ndarray, stop_ns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Trim spans in order of start, so that a moment belongs to the first one that holds it."""
    reach_ns = np.maximum.accumulate(stop_ns)
    return np.maximum(start_ns, np.concatenate([start_ns[:1], reach_ns[:-1]])), reach_ns


class Nesting:
    """Finds which call lies in which, thread by thread. Results are rows of the input, or -1."""

    def __init__(self, thread: np.ndarray, start_ns: np.ndarray, end_ns: np.ndarray) -> None:
        threads = group_rows(thread)
        self._threads = thread[threads.first_rows]
        self._order = paged(stable_order(threads.ids, start_ns, -end_ns))
        self._start_ns, self._end_ns = paged(start_ns[self._order]), paged(end_ns[self._order])
        self._bounds = np.append(0, np.cumsum(np.bincount(threads.ids, minlength=threads.size)))
        self._outer = np.arange(len(thread)) - 1
        self._outer[self._bounds[:-1]] = -1
        for index in np.flatnonzero(np.diff(self._bounds) >= _MANY_CALLS):
            low, high = self._bounds[index : index + 2]
            guesses = _past_siblings(self._end_ns[low:high])
            self._outer[low:high] = np.where(guesses < 0, -1, low + guesses)
        # Every call starts as the child of an earlier one and climbs until it is contained.
        self._climb(self._outer, self._end_ns)
        self._outer = paged(self._outer)

    @property
    def parents(self) -> np.ndarray:
        """For each call, the innermost other call of its thread that holds it whole."""
        parents = np.empty_like(self._outer)
        parents[self._order] = self._rows(self._outer)
        return parents

    def innermost(
        self, thread: np.ndarray, time_ns: np.ndarray, *, at_start: bool = True
    ) -> np.ndarray:
        """The innermost call with start <= time <= end; start < time without `at_start`."""
        found = np.full(len(thread), -1)
        asked_order = stable_order(thread)
        asked_threads = thread[asked_order]
        firsts = np.searchsorted(asked_threads, self._threads, "left")
        lasts = np.searchsorted(asked_threads, self._threads, "right")
        for index in np.flatnonzero(lasts > firsts):
            asked = asked_order[firsts[index] : lasts[index]]
            low, high = self._bounds[index : index + 2]
            starts = self._start_ns[low:high]
            before = np.searchsorted(starts, time_ns[asked], "right" if at_start else "left")
            found[asked] = np.where(before > 0, low + before - 1, -1)
        self._climb(found, time_ns)
        return self._rows(found)

    def _climb(self, positions: np.ndarray, until_ns: np.ndarray) -> None:
        """Move each position outwards, in place, while its call ends before `until_ns`."""
        moving = np.flatnonzero(positions >= 0)
        while len(moving := moving[self._end_ns[positions[moving]] < until_ns[moving]]):
            positions[moving] = self._outer[positions[moving]]
            moving = moving[positions[moving] >= 0]

    def _rows(self, positions: np.ndarray) -> np.ndarray:
        return np.append(self._order, -1)[positions]


def _past_siblings(end_ns: np.ndarray) -> np.ndarray:
    """For one thread's calls by start: where each begins the search for its parent, or -1.

    The search walks back through earlier calls, which is slow after many siblings. So the outermost
    calls are removed level by level, and each starts at the last call of an outer level before it.
    """
    remaining = np.arange(len(end_ns))
    guesses = remaining - 1
    for _level in range(_LEVELS_PEELED):
        is_outermost = np.ones(len(remaining), bool)
        is_outermost[1:] = end_ns[1:] > np.maximum.accumulate(end_ns)[:-1]
        follows_peeled = np.diff(remaining, prepend=-1) > 1
        last_peeled = np.maximum.accumulate(remaining * follows_peeled) - 1
        peeled, held = np.flatnonzero(is_outermost), np.flatnonzero(~is_outermost)
        guesses[remaining[peeled]] = last_peeled[peeled]
        remaining, end_ns = remaining[held], end_ns[held]
    return guesses
