"""Where the device's time went: computing, communicating, both or neither."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import (
    in_steps,
    kept_time,
    operators_in,
    window_of,
    within_steps,
)
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import COMMUNICATION_CORE, STEP_PARTS
from ascend_viewer.model.scope import Scope

_SCOPES_KEPT = 2


@dataclass(frozen=True)
class Overlap:
    """The time of each activity, as a union over all streams.

    The window is computing + not overlapped + free.
    """

    computing: Intervals
    communication: Intervals
    window: Intervals

    @cached_property
    def not_overlapped(self) -> Intervals:
        return self.communication - self.computing

    @cached_property
    def free(self) -> Intervals:
        return self.window - (self.computing | self.communication)

    @property
    def parts(self) -> dict[str, Intervals]:
        spans = self.computing, self.communication, self.not_overlapped, self.free
        return dict(zip(STEP_PARTS, spans, strict=True))

    def within(self, limit: Intervals) -> "Overlap":
        window = self.window & limit
        return Overlap(self.computing & window, self.communication & window, window)


def overlap_in(scope: Scope) -> Overlap:
    """Returns the overlap from the scope's first operator to its last, cut to its filters."""
    if not scope.filters:
        return _whole_overlap(scope.rank)
    memo = scope.rank.memo(overlap_in, _SCOPES_KEPT)
    return memo.get(tuple(scope.filters.items()), lambda: _filtered_overlap(scope))


def _filtered_overlap(scope: Scope) -> Overlap:
    if scope.model is not None:
        overlap = _overlap_of(scope.rank, operators_in(scope.without("range_ns")))
        # The operators of one step may outlast it, but the time between chosen steps is not theirs.
        if (chosen := window_of(scope.keeping("step"))) and len(chosen) > 1:
            window = overlap.window & (chosen | overlap.computing | overlap.communication)
            overlap = Overlap(overlap.computing, overlap.communication, window)
        if (kept := kept_time(scope.rank)) is not None:
            overlap = overlap.within(kept)
        limit = window_of(scope.without("step"))
    else:
        overlap, limit = _whole_overlap(scope.rank), window_of(scope)
    return overlap if limit is None else overlap.within(limit)


def outside_steps_ns(scope: Scope) -> int:
    """The scope's time before its first step."""
    if (inside := within_steps(scope)) is scope:
        return 0
    return overlap_in(scope).window.total_ns - overlap_in(inside).window.total_ns


class StepTimes(NamedTuple):
    rows: Frame
    """For each step in scope: `step`, `start_ns`, and its time under each of `STEP_PARTS`."""
    is_reported: bool
    """Whether these are the export's own figures, since no operator has a start time."""


def step_times(scope: Scope) -> StepTimes:
    """Returns where each step's time went. Work that crosses a step's or range's edge is split."""
    steps = steps_of(scope.rank)
    if not known(steps.start_ns).any():
        return _reported_times(scope)
    overlap = overlap_in(scope.without("step"))
    wanted = (steps.start_ns != UNKNOWN) & in_steps(scope, steps.numbers)
    if scope.picks_rows:
        wanted &= np.isin(steps.numbers, steps.of_operators[operators_in(scope)])
    elif scope.range_ns is not None:
        wanted &= overlap.window.covered_ns(steps.start_ns, steps.end_ns) > 0
    spans = steps.start_ns[wanted], steps.end_ns[wanted]
    times = {name: part.covered_ns(*spans) for name, part in overlap.parts.items()}
    return StepTimes(Frame(times, step=steps.numbers[wanted], start_ns=spans[0]), False)


def _reported_times(scope: Scope) -> StepTimes:
    reported = scope.rank.table("reported_steps")
    wanted = np.full(len(reported), not scope.without("step").filters)
    wanted &= in_steps(scope, reported["step"])
    rows = reported.assign(start_ns=np.full(len(reported), UNKNOWN)).take(wanted)
    return StepTimes(rows, bool(rows))


@per_rank
def _whole_overlap(rank: Rank) -> Overlap:
    overlap = _overlap_of(rank, np.ones(len(rank.operators), bool))
    kept = kept_time(rank)
    return overlap if kept is None else replace(overlap, window=kept).within(kept)


def _overlap_of(rank: Rank, chosen: np.ndarray) -> Overlap:
    starts_ns, ends_ns = rank.operators["start_ns"], end_ns(rank.operators)
    chosen = chosen & (ends_ns != UNKNOWN)
    computing, communication = (
        Intervals.union_of(starts_ns[rows], ends_ns[rows])
        for rows in (
            chosen & ~rank.operators["is_communication"],
            chosen & rank.operators["core"].isin(COMMUNICATION_CORE),
        )
    )
    span = (starts_ns[chosen].min(), ends_ns[chosen].max()) if chosen.any() else (0, 0)
    return Overlap(computing, communication, Intervals.between(*span))
