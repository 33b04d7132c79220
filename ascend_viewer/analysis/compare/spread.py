"""How much the time per step of groups of operators varies by chance."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ascend_viewer.analysis.compare.noise import Estimate
from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups, changes, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank

_STEPS_FOR_SPREAD = 3
_FEWEST_REPEATING_KERNELS = 3
_UNDERSTATEMENT = 1.5
"""A median of spreads that each rest on two executions is too small by about this factor."""
_USUAL_FREEDOM = 10
_NEIGHBOURS = 9
_OTHER_SHAPE_RATIO = 1.5


def time_per_step(
    rank: Rank, rows: np.ndarray, groups: np.ndarray, group_count: int, steps: int, by_step: bool
) -> Estimate:
    """Estimates each group's time per step. `groups` has the group of each of `rows`.

    With enough steps, and `by_step` to say that they are the rank's own, the spread comes from the
    steps' totals. Otherwise, and for what lies in no step, it comes from executions of the same
    name and shape.
    """
    timed = known(rank.operators["duration_ns"][rows])
    rows, groups = rows[timed], groups[timed]
    total_ns = np.bincount(groups, rank.operators["duration_ns"][rows], group_count)
    in_step = known(steps_of(rank).of_operators[rows]) & (by_step and steps >= _STEPS_FOR_SPREAD)
    has_steps = np.bincount(groups[in_step], minlength=group_count) > 0
    variance, freedom = _between_executions(rank, rows[~in_step], groups[~in_step], group_count)
    variance /= steps**2
    if in_step.any():
        between = _between_steps(rank, rows[in_step], groups[in_step], group_count, steps)
        variance = np.where(has_steps, between + np.nan_to_num(variance), variance)
    freedom = np.where(has_steps, steps - 1, freedom)
    return Estimate(total_ns / steps, variance, freedom, steps)


def _between_steps(
    rank: Rank, rows: np.ndarray, groups: np.ndarray, group_count: int, steps: int
) -> np.ndarray:
    cells = group_rows(groups, steps_of(rank).of_operators[rows])
    totals_ns = cells.sum(rank.operators["duration_ns"][rows])
    owners = Groups.numbered(cells.first(groups), group_count)
    mean_ns, absent_steps = owners.sum(totals_ns) / steps, steps - owners.counts
    squares = owners.sum((totals_ns - mean_ns[owners.ids]) ** 2)
    return (squares + absent_steps * mean_ns**2) / (steps - 1) / steps


def _between_executions(
    rank: Rank, rows: np.ndarray, groups: np.ndarray, group_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The variance of each group's total, and its degrees of freedom."""
    if not len(rows):
        return np.full(group_count, np.nan), np.zeros(group_count)
    executions = rank.operators.select("name", "input_shapes", "duration_ns").take(rows)
    alike = _similar_executions(executions, groups)
    count, (mean_ns, own) = alike.counts, _moments(alike, executions["duration_ns"])
    usual = (_usual_spread(rank, mean_ns) * mean_ns) ** 2
    variance = count * np.where(count > 1, own, usual)
    freedom = np.where(count > 1, count - 1, _USUAL_FREEDOM)
    owners = Groups.numbered(alike.first(groups), group_count)
    total = np.where(owners.counts > 0, owners.sum(variance), np.nan)
    shares = owners.sum(variance**2 / freedom)
    return total, np.divide(total**2, shares, out=np.ones(group_count), where=shares > 0)


def _similar_executions(executions: Frame, groups: np.ndarray) -> Groups:
    """Groups executions by name and shape. Without shapes, a jump in duration splits a group."""
    alike = group_rows(groups, executions["name"], executions["input_shapes"])
    if (has_shapes := executions["input_shapes"].known).all():
        return alike
    order = stable_order(alike.ids, executions["duration_ns"])
    sorted_ns, starts = executions["duration_ns"][order], changes(alike.ids[order])
    starts[1:] |= (sorted_ns[1:] > _OTHER_SHAPE_RATIO * sorted_ns[:-1]) & ~has_shapes[order][1:]
    ids = np.empty(len(order), np.int64)
    ids[order] = np.cumsum(starts) - 1
    return Groups.numbered(ids, int(starts.sum()))


def _usual_spread(rank: Rank, time_ns: np.ndarray) -> np.ndarray:
    """Returns the relative spread to expect of kernels of these durations that ran only once.

    It is taken from kernels of about that duration that ran several times.
    """
    lengths_ns, shares = _spreads_by_length(rank)
    return np.interp(time_ns, lengths_ns, shares) if len(shares) else np.full(len(time_ns), np.nan)


@per_rank
def _spreads_by_length(rank: Rank) -> tuple[np.ndarray, np.ndarray]:
    operators = rank.operators
    rows = operators["input_shapes"].known & ~operators["is_communication"]
    rows = np.flatnonzero(rows & (operators["duration_ns"] > 0))
    executions = operators.select("input_shapes", "duration_ns").assign(name=types_or_names(rank))
    executions = executions.take(rows)
    alike = _similar_executions(executions, np.zeros(len(rows), int))
    mean_ns, variance = (
        values[alike.counts > 1] for values in _moments(alike, executions["duration_ns"])
    )
    if len(mean_ns) < _FEWEST_REPEATING_KERNELS:
        return np.zeros(0), np.zeros(0)
    order, size = np.argsort(mean_ns), min(len(mean_ns), _NEIGHBOURS)
    lengths_ns, shares = (
        sliding_window_view(values[order], size)
        for values in (mean_ns, np.sqrt(variance) / mean_ns)
    )
    return np.median(lengths_ns, axis=1), _UNDERSTATEMENT * np.median(shares, axis=1)


def _moments(groups: Groups, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = groups.mean(values)
    return mean, groups.sum((values - mean[groups.ids]) ** 2) / np.maximum(groups.counts - 1, 1)
