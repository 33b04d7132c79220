"""Host API calls, and which call a record was written in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes, cumulative_count, group_rows
from ascend_viewer.columns.intervals import Intervals, Nesting
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, pick
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.zones import ZoneMap, spans_of
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from ascend_viewer.readers.raw.format.slices import Slices, fields_of, select

ZONE_ROWS = 2**11
_WIDEST_REACH_ROWS = 2**20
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


def calls_at(calls: Frame, level: Level) -> Frame:
    is_own = (calls["level"] == level) & (calls["end"] > calls["begin"])
    return calls.select("type", "thread", "begin", "end", "item").take(is_own)


class Calls:
    """The calls of one level. A record is inside a call of its thread if begin < time <= end."""

    def __init__(self, calls: Frame) -> None:
        self.frame = calls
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
    node_ids: np.ndarray
    """Each node's number in the whole capture, which is the same in every window."""
    spans: Intervals
    """Every record that was written in these nodes and communication calls lies in this time."""


class CallIndex:
    """A whole capture's calls of those levels. A window takes its `CallTree` from here."""

    def __init__(self, slices: Slices) -> None:
        calls = read_calls(slices, Level.MODEL, Level.NODE, Level.COMMUNICATION)
        self.models = Calls(calls_at(calls, Level.MODEL))
        self._levels = [calls_at(calls, level) for level in (Level.NODE, Level.COMMUNICATION)]
        self._zones = [ZoneMap.of(own["begin"], own["end"], ZONE_ROWS) for own in self._levels]

    @property
    def has_endless_call(self) -> bool:
        """Whether a call holds a million others, as one with a damaged end does."""
        return any(zones.widest_reach * ZONE_ROWS > _WIDEST_REACH_ROWS for zones in self._zones)

    def around(self, ticks: np.ndarray) -> CallTree:
        """The calls that hold these times, and all that overlap those calls."""
        moments = spans_of(ticks, ticks)
        first, second = (zones.spans(zones.blocks_in(moments)) for zones in self._zones)
        spans, levels, numbers = first | second, [], []
        for calls, zones in zip(self._levels, self._zones, strict=True):
            rows = (zones.blocks_in(spans)[:, None] * ZONE_ROWS + np.arange(ZONE_ROWS)).ravel()
            numbers.append(rows[rows < len(calls)])
            levels.append(Calls(calls.take(numbers[-1])))
        return CallTree(self.models, levels[0], levels[1], numbers[0], spans)
