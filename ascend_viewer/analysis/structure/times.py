"""The scope's time, shared out among its operators so that any grouping of them adds up."""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.intervals import Intervals, without_overlaps
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.model.scope import ROW_FILTERS, Scope

PARTS = ("computing_ns", "not_overlapped_ns", "free_ns")


def operator_times(scope: Scope, phases: np.ndarray | None = None) -> tuple[np.ndarray, Frame]:
    """Returns the operator rows in scope, and for each its `PARTS` and `kernel_ns`.

    A moment belongs to the kernel that started first, else to one on the AI CPU, else to a
    collective. Idle time belongs to the operator after it. If `phases` gives a code for each
    operator's phase, idle time between two phases stays with the earlier one, as in `stretches`.
    `kernel_ns` is a compute operator's whole duration, whatever ran beside it.
    """
    operators, unpicked = scope.rank.operators, scope.without(*ROW_FILTERS)
    starts_ns, ends_ns = operators["start_ns"], end_ns(operators)
    overlap, is_timed = overlap_in(unpicked), known(ends_ns)
    computes = ~operators["is_communication"]
    communicates = operators["core"].isin(COMMUNICATION_CORE)
    own_ns = own_times_ns(scope)
    kernel_ns = np.where(computes, operators["duration_ns"].clip(0), 0)
    workers = np.flatnonzero((computes | communicates) & is_timed & operators_in(unpicked))
    free_ns = np.zeros(len(operators), np.int64)
    if len(workers):
        idle = overlap.free
        after = np.searchsorted(starts_ns[workers], idle.end_ns).clip(max=len(workers) - 1)
        owners, before = workers[after], workers[(after - 1).clip(0)]
        if phases is not None:
            is_between = (phases[owners] != phases[before]) & (starts_ns[owners] >= idle.end_ns)
            owners = np.where(is_between, before, owners)
        np.add.at(free_ns, owners, idle.end_ns - idle.start_ns)
    rows = np.flatnonzero(operators_in(scope))
    return rows, Frame(
        computing_ns=np.where(is_timed, own_ns * computes, kernel_ns),
        not_overlapped_ns=own_ns * ~computes,
        free_ns=free_ns,
        kernel_ns=kernel_ns,
    ).take(rows)


def gap_phases(rank: Rank, gaps: Frame) -> Text:
    """The phase that each idle gap counts for. Between two phases, that is the earlier one."""
    phases = structure_of(rank).operators["phase"]
    return take_or_unknown(phases, np.where(gaps["before"] < 0, gaps["after"], gaps["before"]))


def own_times_ns(scope: Scope) -> np.ndarray:
    """For each of the rank's operators, the moments of the scope's time that belong to it."""
    operators, overlap = scope.rank.operators, overlap_in(scope.without(*ROW_FILTERS))
    starts_ns, ends_ns = operators["start_ns"], end_ns(operators)
    from_ns, to_ns = overlap.window.extent_ns
    is_inside = (ends_ns > from_ns) & (starts_ns < to_ns)
    computes, on_ai_cpu = ~operators["is_communication"], operators["core"].isin("AI_CPU")
    own_ns = np.zeros(len(operators), np.int64)

    def share_out(chosen: np.ndarray, time: Intervals) -> np.ndarray:
        rows = np.flatnonzero(chosen & is_inside)
        own_ns[rows] = _first_come_ns(starts_ns[rows], ends_ns[rows], time)
        return rows

    rows = share_out(computes & ~on_ai_cpu, overlap.window)
    if (computes & on_ai_cpu).any():
        on_cores = Intervals.union_of(starts_ns[rows], ends_ns[rows])
        share_out(computes & on_ai_cpu, overlap.window - on_cores)
    share_out(operators["core"].isin(COMMUNICATION_CORE), overlap.not_overlapped)
    return own_ns


def _first_come_ns(start_ns: np.ndarray, end_ns: np.ndarray, within: Intervals) -> np.ndarray:
    """Returns each span's time in `within` that no earlier span covers. Spans are by start."""
    from_ns = without_overlaps(start_ns, end_ns)[0]
    return within.covered_ns(from_ns, np.maximum(end_ns, from_ns))
