"""Cutting every table down to the rows that a scope needs, for an extract."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.host.launches import operator_launches
from ascend_viewer.analysis.operators.columns import SAME_START_NS, end_ns
from ascend_viewer.analysis.scoping import in_steps, operators_in, window_of
from ascend_viewer.analysis.steps.boundaries import host_marks, steps_of
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import STEP_DURATIONS
from ascend_viewer.model.scope import Scope

_TOTALS_OF_THE_CAPTURE = ("reported_operators", "reported_calls", "reported_framework")
_FOREVER_NS = np.iinfo(np.int64).max


class Cut:
    """One rank's part of a scope. Its steps are those that the scope chooses on its own rank."""

    def __init__(self, scope: Scope, rank: Rank) -> None:
        self._scope, self._rank = scope, rank
        self.is_whole = not scope.filters
        if self.is_whole:
            return
        own, steps = replace(scope, rank=rank).without("step"), steps_of(rank)
        self._operators = operators_in(own) & in_steps(scope, steps.of_operators)
        self._numbers = np.unique(steps.of_operators[self._operators])
        busy = overlap_in(own).window
        window = window_of(own) if scope.model is None else busy
        if scope.step is not None:
            chosen = in_steps(scope, steps.numbers)
            spans = Intervals.union_of(steps.start_ns[chosen], steps.end_ns[chosen])
            window = spans if window is None else spans & window
        assert window is not None
        self._kept_time = busy & window
        # An operator may start after the next step's first, and its arrows end beside its start.
        kept = rank.operators.select("start_ns", "duration_ns", "is_communication")
        kept = kept.take(self._operators & known(kept["start_ns"]))
        starts_ns = kept["start_ns"]
        self._on_device = window | Intervals.union_of(starts_ns, starts_ns + 1)
        self._arrow_ends = window | _around(starts_ns)
        collectives = kept.take(kept["is_communication"])
        self._in_collectives = Intervals.union_of(collectives["start_ns"], end_ns(collectives))
        self._on_host = window | self._asking(window)

    def table(self, name: str) -> Frame:
        rows = self._rank.table(name)
        if self.is_whole:
            return rows
        match name:
            case "operators":
                return rows.assign(step=self._stated_steps()).take(self._operators)
            case "kept_time":
                return Frame(start_ns=self._kept_time.start_ns, end_ns=self._kept_time.end_ns)
            case "kept_steps":
                return self._kept_steps()
        return rows.take(self._keeps(name, rows)) if rows else rows

    def _keeps(self, name: str, rows: Frame) -> np.ndarray:
        match name:
            case "tasks":
                return self._on_device.holds(rows["start_ns"])
            case "collective_calls":
                return (self._arrow_ends | self._on_host).holds(rows["start_ns"])
            case "transfers" | "collective_times":
                is_inside = (self._on_device | self._in_collectives).holds(rows["start_ns"])
                return np.where(known(rows["start_ns"]), is_inside, self._of_whole_steps(rows))
            case "calls" | "framework_calls" | "events":
                return _touching(self._on_host, rows["start_ns"], end_ns(rows))
            case "steps":
                is_inside = _touching(self._on_device, rows["start_ns"], end_ns(rows))
                return np.where(rows["on_host"], np.isin(rows["step"], self._numbers), is_inside)
            case "flows":
                on_host = self._on_host.holds(rows["to_ns"])
                on_device = self._arrow_ends.holds(rows["to_ns"])
                return np.where(known(rows["to_thread"]), on_host, on_device)
            case "samples":
                return _in_force(self._on_host, rows)
            case "allocations":
                released_ns = rows["released_ns"]
                until_ns = np.where(known(released_ns), released_ns, _FOREVER_NS)
                return _touching(self._on_host, rows["allocated_ns"], until_ns)
            case "reported_steps":
                return self._of_whole_steps(rows)
        return np.full(len(rows), name not in _TOTALS_OF_THE_CAPTURE)

    def _of_whole_steps(self, rows: Frame) -> np.ndarray:
        """Which rows of a table by step are of steps that are kept whole."""
        if self._scope.without("step").filters:
            return np.isin(rows["step"], steps_of(self._rank).numbers[self._are_whole()])
        return in_steps(self._scope, rows["step"])

    def _are_whole(self) -> np.ndarray:
        """Which of the rank's steps are kept whole."""
        steps = steps_of(self._rank)
        return ~np.isin(steps.numbers, steps.of_operators[~self._operators])

    def _stated_steps(self) -> np.ndarray:
        """Returns each operator's step, or unknown in a capture that merely counts as one step."""
        steps = steps_of(self._rank)
        has_steps = steps.is_marked or steps.is_inferred
        return steps.of_operators if has_steps else self._rank.operators["step"]

    def _kept_steps(self) -> Frame:
        """Returns the `kept_steps` table. A step that was cut into has no durations."""
        steps, durations = steps_of(self._rank), durations_of(self._rank)
        if not len(steps) or not (steps.is_marked or steps.is_inferred):
            return Frame()
        is_whole = self._are_whole()
        return Frame(
            {name: where_known(durations[name], is_whole) for name in STEP_DURATIONS},
            step=steps.numbers,
            is_marked=np.full(len(steps), steps.is_marked),
            end_ns=np.minimum(steps.end_ns, self._kept_time.extent_ns[1]),
        ).take(np.isin(steps.numbers, self._numbers))

    def _asking(self, window: Intervals) -> Intervals:
        """Returns the time before each span in which the host was already asking for its work."""
        launches = operator_launches(self._rank)
        starts_ns = self._rank.operators["start_ns"][self._operators]
        spans = np.maximum(np.searchsorted(window.start_ns, starts_ns, "right") - 1, 0)
        first_ns = window.start_ns
        for key in ("launch_ns", "origin_ns") if len(window) else ():
            asked_ns = Groups.numbered(spans, len(window)).min(launches[key][self._operators])
            first_ns = np.where(known(asked_ns), np.minimum(first_ns, asked_ns), first_ns)
        asking = Intervals.union_of(first_ns, window.start_ns)
        marks = host_marks(self._rank)
        marks = marks.take(self._of_whole_steps(marks) & known(marks["start_ns"]))
        return asking | Intervals.union_of(marks["start_ns"], end_ns(marks))


def _around(time_ns: np.ndarray) -> Intervals:
    return Intervals.union_of(time_ns - SAME_START_NS, time_ns + SAME_START_NS + 1)


def _touching(window: Intervals, start_ns: np.ndarray, stop_ns: np.ndarray) -> np.ndarray:
    return window.holds(start_ns) | (window.covered_ns(start_ns, stop_ns) > 0)


def _in_force(window: Intervals, samples: Frame) -> np.ndarray:
    """Which samples are in force in the window. Each holds until the next of its series."""
    series = group_rows(samples["kind"], samples["series"]).ids
    order = np.argsort(series, kind="stable")
    time_ns = samples["time_ns"][order]
    is_last = np.append(np.diff(series[order]) != 0, True)
    keeps = np.empty(len(samples), bool)
    keeps[order] = _touching(window, time_ns, np.where(is_last, _FOREVER_NS, np.roll(time_ns, -1)))
    return keeps
