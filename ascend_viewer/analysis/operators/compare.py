"""Time per step of groups of operators, and how much it varies by chance."""

import numpy as np

from ascend_viewer.analysis.scoping import operators_in, steps_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

STANDARD_ERRORS = 2
"""A change stands out from noise beyond this many."""

_STEPS_FOR_SPREAD = 3
_SAME_WORK_RATIO = 1.25


def step_count(scope: Scope) -> int:
    """What to divide by for times per step. A time range is taken whole, as one step."""
    rank = scope.rank
    if scope.range_ns is not None:
        return 1
    if not scope.picks_rows or not rank.operators:
        return max(len(steps_in(scope)), 1)
    steps = steps_of(rank)
    return max(int(np.isin(steps.numbers, steps.of_operators[operators_in(scope)]).sum()), 1)


def step_counts(baseline: Scope, candidate: Scope) -> tuple[int, int]:
    """The `step_count` of each, unless only a guess at repetition sets like work apart.

    A few new operators can hide the repetition on one side, which would multiply its times.
    """
    scopes = baseline, candidate
    steps = step_count(baseline), step_count(candidate)
    if not all(scope.rank.operators and not scope.filters for scope in scopes):
        return steps
    sizes = [len(scope.rank.operators) for scope in scopes]
    is_marked = [steps_of(scope.rank).is_marked for scope in scopes]
    is_work_per_step_alike = are_alike(sizes[0] / steps[0], sizes[1] / steps[1])
    if all(is_marked) or is_work_per_step_alike or not are_alike(*sizes):
        return steps
    shared = steps[is_marked.index(True)] if any(is_marked) else max(steps)
    return shared, shared


def are_alike(calls: float, other_calls: float) -> bool:
    """Whether two numbers of operator runs suggest the same work."""
    return max(calls, other_calls) <= _SAME_WORK_RATIO * min(calls, other_calls)


def breakdown_per_step_ns(scope: Scope, steps: int) -> tuple[float, float, float] | None:
    """Computing, exposed communication and idle time; None without timed operators."""
    overlap = overlap_in(scope)
    if not overlap.window:
        return None
    return (
        overlap.computing.total_ns / steps,
        overlap.not_overlapped.total_ns / steps,
        overlap.free.total_ns / steps,
    )


def variance_per_step(
    rank: Rank, rows: np.ndarray, groups: np.ndarray, group_count: int, steps: int
) -> np.ndarray:
    """The squared standard error of each group's time per step; NaN where nothing repeats.

    `groups` holds the group of each of the operator `rows`. With enough steps, their totals show
    the spread. With fewer, runs of the same name and shape do.
    """
    timed = known(rank.operators["duration_ns"][rows])
    rows, groups = rows[timed], groups[timed]
    if _STEPS_FOR_SPREAD <= steps <= len(steps_of(rank)):
        return _between_steps(rank, rows, groups, group_count, steps)
    return _between_like_runs(rank, rows, groups, group_count) / steps**2


def noise_ns(baseline_variance: np.ndarray, candidate_variance: np.ndarray) -> np.ndarray:
    """The largest difference that chance would explain."""
    return STANDARD_ERRORS * np.sqrt(baseline_variance + candidate_variance)


def _between_steps(
    rank: Rank, rows: np.ndarray, groups: np.ndarray, group_count: int, steps: int
) -> np.ndarray:
    step = steps_of(rank).of_operators[rows]
    rows, groups, step = (values[known(step)] for values in (rows, groups, step))
    cells = group_rows(groups, step)
    totals_ns = cells.sum(rank.operators["duration_ns"][rows])
    owners = Groups.numbered(cells.first(groups), group_count)
    mean_ns, absent_steps = owners.sum(totals_ns) / steps, steps - owners.counts
    squares = owners.sum((totals_ns - mean_ns[owners.ids]) ** 2)
    return (squares + absent_steps * mean_ns**2) / (steps - 1) / steps


def _between_like_runs(
    rank: Rank, rows: np.ndarray, groups: np.ndarray, group_count: int
) -> np.ndarray:
    runs = rank.operators.select("name", "input_shapes", "duration_ns").take(rows)
    alike = group_rows(groups, runs["name"], runs["input_shapes"])
    count, mean_ns = alike.counts, alike.mean(runs["duration_ns"])
    squares = alike.sum((runs["duration_ns"] - mean_ns[alike.ids]) ** 2)
    owners = Groups.numbered(alike.first(groups), group_count)
    variance = owners.sum(squares * count / np.maximum(count - 1, 1))
    return np.where(owners.sum(count > 1) > 0, variance, np.nan)
