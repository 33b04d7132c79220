"""A zone map: the first and last time in each block of rows, so that a search can skip blocks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.intervals import Intervals

_FURTHEST = 2**61
"""Damaged times are clipped to this, so that adding to them cannot overflow."""


def spans_of(first: np.ndarray, last: np.ndarray) -> Intervals:
    """The time from each `first` to its `last`, both included."""
    return Intervals.union_of(_clipped(first), _clipped(last) + 1)


@dataclass(frozen=True)
class ZoneMap:
    first: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, last: np.ndarray, block_rows: int) -> ZoneMap:
        starts = np.arange(0, len(first), block_rows)
        return cls(np.minimum.reduceat(first, starts), np.maximum.reduceat(last, starts))

    def blocks_in(self, spans: Intervals) -> np.ndarray:
        """The blocks that overlap these spans."""
        return np.flatnonzero(spans.covered_ns(_clipped(self.first), _clipped(self.last) + 1) > 0)

    def spans(self, blocks: np.ndarray) -> Intervals:
        return spans_of(self.first[blocks], self.last[blocks])

    @property
    def widest_reach(self) -> int:
        """The most blocks that begin while one block lasts."""
        starts = np.sort(self.first)
        counts = np.searchsorted(starts, self.last, "right") - np.searchsorted(starts, self.first)
        return int(counts.max(initial=0))


def _clipped(times: np.ndarray) -> np.ndarray:
    return times.clip(-_FURTHEST, _FURTHEST)
