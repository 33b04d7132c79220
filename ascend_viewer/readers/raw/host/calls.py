"""Host API calls, and which call a record was written in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes, cumulative_count, group_rows
from ascend_viewer.columns.intervals import Nesting
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, pick
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from ascend_viewer.readers.raw.format.slices import Slices, fields_of, select

_LEVEL_COUNT = 2**16
_EVENT_END = -1  # all ones, as a signed number


def read_calls(slices: Slices, *levels: Level) -> Frame:
    """The calls of these levels, or of all. A pair of events becomes one call."""
    is_wanted = np.full(_LEVEL_COUNT, not levels)
    is_wanted[list(levels)] = True

    def decode(records: np.ndarray) -> Frame:
        return fields_of(
            select(records, is_wanted.take(records["level"])), *frames.CALLS, "request"
        )

    calls = _with_events_paired(slices.decode("api_event", layouts.API_EVENT, decode))
    # A call that began before profiling did has begin 0.
    return calls.select(*frames.CALLS).take((calls["begin"] > 0) & (calls["end"] >= calls["begin"]))


def _with_events_paired(calls: Frame) -> Frame:
    rows = np.flatnonzero(calls["end"] == _EVENT_END)
    if len(rows) == 0:
        return calls
    events = calls.take(rows)
    alike = group_rows(*(events[name] for name in ("level", "type", "thread", "request", "item")))
    order = stable_order(alike.ids)
    closing = np.flatnonzero(cumulative_count(alike.ids)[order] % 2 == 1)
    end = calls["end"].copy()
    end[rows[order[closing - 1]]] = events["begin"][order[closing]]
    return calls.assign(end=end)


class Calls:
    """The calls of one level. A record is inside a call of its thread if begin < time <= end."""

    def __init__(self, calls: Frame, level: Level) -> None:
        is_own = (calls["level"] == level) & (calls["end"] > calls["begin"])
        self.frame = calls.select("type", "thread", "begin", "end", "item").take(is_own)
        thread, begin, end = (self.frame[name] for name in ("thread", "begin", "end"))
        is_inner = _begins_inside_another(thread, begin, end)
        self._outer_rows = paged(np.flatnonzero(~is_inner))
        self._inner_rows = np.flatnonzero(is_inner)
        self._outer = AsOfIndex(thread[self._outer_rows], begin[self._outer_rows])
        self._outer_ends = paged(np.append(end[self._outer_rows], 0))

    def __len__(self) -> int:
        return len(self.frame)

    def outermost(self, thread: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        found = self._outer.latest(thread, ticks, strictly=True)
        found[self._outer_ends[found] < ticks] = NO_ROW
        return pick(self._outer_rows, found, NO_ROW) if len(self._inner_rows) else found

    def innermost(self, thread: np.ndarray, ticks: np.ndarray, outermost: np.ndarray) -> np.ndarray:
        """The innermost call around each time. Few calls nest, so it starts from `outermost`."""
        if len(self._inner_rows) == 0:
            return outermost
        inner = self.frame.take(self._inner_rows)
        nesting = Nesting(inner["thread"], inner["begin"], inner["end"])
        found = nesting.innermost(thread, ticks, at_start=False)
        return np.where(found == NO_ROW, outermost, self._inner_rows[found])

    def around(self, records: Frame) -> np.ndarray:
        """The outermost call that each record was written in."""
        return self.outermost(records["thread"], records["ticks"])


def _begins_inside_another(thread: np.ndarray, begin: np.ndarray, end: np.ndarray) -> np.ndarray:
    order = stable_order(thread, begin)
    is_inner = np.zeros(len(order), bool)
    for rows in np.split(order, np.flatnonzero(changes(thread[order]))[1:]):
        is_inner[rows[1:]] = begin[rows[1:]] < np.maximum.accumulate(end[rows[:-1]])
    return is_inner


@dataclass(frozen=True)
class CallTree:
    """The three levels that tie host records to each other."""

    models: Calls
    nodes: Calls
    communications: Calls

    @classmethod
    def read(cls, slices: Slices) -> CallTree:
        levels = (Level.MODEL, Level.NODE, Level.COMMUNICATION)
        calls = read_calls(slices, *levels)
        return cls(*(Calls(calls, level) for level in levels))
