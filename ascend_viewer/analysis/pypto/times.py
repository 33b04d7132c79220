"""The time of a scope's tasks, added up by what they run."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.pypto.schedule import path_steps
from ascend_viewer.analysis.scoping import starting_in
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups, group_by
from ascend_viewer.columns.joins import find, pick
from ascend_viewer.model.pypto_schema import SEQUENCE_SHIFT
from ascend_viewer.model.scope import Scope


def tasks_in(scope: Scope) -> np.ndarray:
    """The rows of the tasks that start in the scope."""
    start_ns = scope.rank.table("pypto_tasks")["start_ns"]
    return np.flatnonzero(starting_in(scope, start_ns)) if len(start_ns) else np.zeros(0, np.int64)


def task_times(scope: Scope, groups: Groups) -> Frame:
    """Returns the times of each group of tasks. `longest` is its longest task's row, or -1."""
    rows, steps = tasks_in(scope), path_steps(scope.rank)
    all_ns = scope.rank.table("pypto_tasks")["exact_ns"]
    path_ns = np.full(len(all_ns), 0 if steps else np.nan, np.float64)
    path_ns[steps["row"]] = steps["run_ns"]
    inside, duration_ns = Groups.numbered(groups.ids[rows], groups.size), all_ns[rows]
    return Frame(
        count=inside.counts,
        total_ns=inside.sum(duration_ns),
        mean_ns=inside.mean(duration_ns),
        max_ns=inside.max(duration_ns),
        path_ns=inside.sum(path_ns[rows]),
        longest=pick(rows, inside.argmax(duration_ns), -1),
    )


def operation_times(scope: Scope) -> Frame:
    """Returns the times of each leaf's operations.

    It is empty for a run of several sequences, since the log does not tell those apart.
    """
    tasks, operations = scope.rank.table("pypto_tasks"), scope.rank.table("pypto_operations")
    sequences = np.unique(tasks["key"] >> SEQUENCE_SHIFT)
    tasks = tasks.take(tasks_in(scope) if len(sequences) == 1 else slice(0))
    rows = find(tasks["key"] % 2**SEQUENCE_SHIFT, operations["key"])
    operations = operations.take(rows >= 0).assign(leaf=tasks["leaf"][rows[rows >= 0]])
    return group_by(operations, "leaf", "id", "type", "pipe").agg(
        count="count",
        total_ns=("exact_ns", "sum"),
        mean_ns=("exact_ns", "mean"),
        max_ns=("exact_ns", "max"),
    )


def pooled(times: Frame, members: Sequence[Sequence[int]]) -> Frame:
    """Combines rows of `task_times` into one row for each list in `members`. Lists may overlap."""
    rows = np.array([row for listed in members for row in listed], np.int64)
    owners = np.repeat(np.arange(len(members)), np.array([*map(len, members)], np.int64))
    pools, times = Groups.numbered(owners, len(members)), times.take(rows)
    sums = {key: pools.sum(times[key]) for key in ("count", "total_ns", "path_ns")}
    return Frame(
        sums,
        mean_ns=sums["total_ns"] / np.where(sums["count"] > 0, sums["count"], np.nan),
        max_ns=pools.max(times["max_ns"]),
        longest=pick(times["longest"], pools.argmax(times["max_ns"]), -1),
    )
