"""Where the device's time went: computing, communicating, both or neither."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import operators_in, window_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.model.scope import Scope


@dataclass(frozen=True)
class Overlap:
    """Unions over all streams. The window is computing + not overlapped + free."""

    computing: Intervals
    communication: Intervals
    window: Intervals

    @cached_property
    def not_overlapped(self) -> Intervals:
        return self.communication - self.computing

    @cached_property
    def free(self) -> Intervals:
        return self.window - (self.computing | self.communication)


def overlap_in(scope: Scope) -> Overlap:
    """From the first operator of the scope to its last, or over its step."""
    rank = scope.rank
    if scope.model is not None or scope.range_ns is not None:
        return _overlap_of(rank, operators_in(scope))
    whole = _whole_overlap(rank)
    if (span := window_ns(scope)) is None:
        return whole
    step = Intervals.between(*span)
    return Overlap(whole.computing & step, whole.communication & step, step)


def step_breakdown(scope: Scope) -> Frame:
    """One row for each step in scope. Work that runs across a boundary is split there."""
    steps = steps_of(scope.rank)
    overlap = overlap_in(replace(scope, step=None))
    wanted = np.isin(steps.numbers, steps.of_operators[operators_in(scope)])
    wanted &= steps.start_ns != UNKNOWN
    spans = steps.start_ns[wanted], steps.end_ns[wanted]
    return Frame(
        step=steps.numbers[wanted],
        start_ns=spans[0],
        computing_ns=overlap.computing.covered_ns(*spans),
        communication_ns=overlap.communication.covered_ns(*spans),
        not_overlapped_ns=overlap.not_overlapped.covered_ns(*spans),
        free_ns=overlap.free.covered_ns(*spans),
    )


@per_rank
def _whole_overlap(rank: Rank) -> Overlap:
    return _overlap_of(rank, np.ones(len(rank.operators), bool))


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
