"""Which steps are analysed, and which operators their graph needs."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.scoping import operators_in, range_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.model.scope import Scope

PART_OPERATORS = 100_000
"""A long scope is analysed in parts of this size, which bounds the memory and a page's wait."""
MOST_OPERATORS = 1_000_000
"""The most operators of one step that are analysed. A step is never divided, only cut short."""


class Extent(NamedTuple):
    steps: Frame
    """`step`, `first_row` and `stop_row` of the operators, `start_ns` and `end_ns`."""
    rows: range
    """The operators of the graph: those of the steps, and of the ones around them."""
    is_whole: bool
    """Whether the steps are all those of the scope, and none is cut short."""


def step_rows_in(scope: Scope) -> Frame:
    """`Extent.steps` for the whole scope. A range keeps the operators that start in it."""
    steps, starts_ns = steps_of(scope.rank), scope.rank.operators["start_ns"]
    spans = Frame(step=steps.numbers, start_ns=steps.start_ns, end_ns=steps.end_ns)
    wanted = np.isin(steps.numbers, steps.of_operators[operators_in(scope)])
    spans = spans.take(wanted & known(steps.start_ns))
    first = np.searchsorted(starts_ns, spans["start_ns"])
    stop = np.searchsorted(starts_ns, spans["end_ns"])
    if span := range_ns(scope):
        first, stop = (np.clip(rows, *np.searchsorted(starts_ns, span)) for rows in (first, stop))
    return _between_rows(scope, spans.take(first < stop), first[first < stop], stop[first < stop])


def extent_of(scope: Scope, steps: Frame, most: int | None = None) -> Extent:
    """Takes as many of these steps, from the first, as hold `most` operators, but at least one."""
    if not steps:
        return Extent(steps, range(0), True)
    most = most or PART_OPERATORS
    first = int(steps["first_row"][0])
    kept = steps.take(slice(max(1, np.searchsorted(steps["stop_row"], first + most, "right"))))
    stops = np.minimum(kept["stop_row"], first + MOST_OPERATORS)
    stop, count = int(stops[-1]), len(scope.rank.operators)
    # How far the host is ahead at a step's start depends on the step before it.
    margin = count if count <= most else min(int(stops[0]) - first, most // 2) + 1
    return Extent(
        _between_rows(scope, kept, kept["first_row"], stops),
        range(max(first - margin, 0), min(stop + margin, count)),
        stop == steps["stop_row"][-1],
    )


def extents_of(scope: Scope, *, first_only: bool = False) -> list[Extent]:
    """Splits the scope's steps into parts. The last is whole unless steps are left out or cut."""
    steps, extents = step_rows_in(scope), []
    while steps:
        extents.append(extent := extent_of(scope, steps))
        if first_only or extent.steps["stop_row"][-1] < steps["stop_row"][len(extent.steps) - 1]:
            break
        steps = steps.take(slice(len(extent.steps), None))
    return extents


def _between_rows(scope: Scope, steps: Frame, first: np.ndarray, stop: np.ndarray) -> Frame:
    starts_ns = scope.rank.operators["start_ns"]
    next_ns = np.where(stop < len(starts_ns), starts_ns.take(stop, mode="clip"), steps["end_ns"])
    return steps.assign(
        first_row=first,
        stop_row=stop,
        start_ns=starts_ns[first],
        end_ns=np.minimum(next_ns, steps["end_ns"]),
    )
