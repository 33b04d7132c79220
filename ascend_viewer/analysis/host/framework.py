"""The device time behind each framework operator."""

import numpy as np

from ascend_viewer.analysis.host.launches import launches_of, operator_launches
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Nesting
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import Role

_ROUNDING_NS = 20


@per_rank
def framework_operators(rank: Rank) -> Frame:
    """A row per call of an operator: name, thread, start_ns, and times with and without children.

    Those are host_ns, self_host_ns, device_ns and self_device_ns. The device's are unknown if the
    profile links no device work to any operator.
    """
    calls = rank.table("framework_calls").select(
        "level", "name", "thread", "start_ns", "duration_ns", "is_step"
    )
    calls = calls.take(calls["level"].isin("operator") & ~calls["is_step"] & known(end_ns(calls)))
    nesting = Nesting(calls["thread"], calls["start_ns"], end_ns(calls))
    work = _device_work(rank) if calls else Frame()
    if work:
        owners = nesting.innermost(work["origin_thread"], work["origin_ns"])
        self_device_ns = _sums_by(owners, work["duration_ns"], len(calls))
        device_ns = _with_descendants(self_device_ns, nesting.parents)
    else:
        self_device_ns = device_ns = np.full(len(calls), UNKNOWN)
    host_ns = calls["duration_ns"]
    return calls.select("name", "thread", "start_ns").assign(
        host_ns=host_ns,
        self_host_ns=host_ns - _sums_by(nesting.parents, host_ns, len(calls)),
        device_ns=device_ns,
        self_device_ns=self_device_ns,
    )


def is_reentrant(calls: Frame) -> np.ndarray:
    """Which calls lie within one of the same name, whose totals already hold theirs.

    The vendor's list has no start times, but a call's first child is on the line after it.
    """
    if "start_ns" in calls:
        alike = group_rows(calls["thread"], calls["name"]).ids
        return Nesting(alike, calls["start_ns"], calls["start_ns"] + calls["host_ns"]).parents >= 0
    names, host_ns, own_ns = calls["name"].codes, calls["host_ns"], calls["self_host_ns"]
    children_ns = np.where(known(host_ns) & known(own_ns), host_ns - own_ns, 0)
    fits = (children_ns[:-1] > 0) & (host_ns[1:] <= children_ns[:-1] + _ROUNDING_NS)
    return np.append(False, fits & (names[1:] == names[:-1]))


def _device_work(rank: Rank) -> Frame:
    """Kernels, copies and events, and each collective as a whole instead of its tasks."""
    operators, tasks = rank.operators, rank.table("tasks")
    work = operator_launches(rank).assign(duration_ns=operators["duration_ns"])
    if tasks:
        collectives = work.take(operators["role"].isin(Role.COLLECTIVE))
        launched = launches_of(rank, tasks).assign(duration_ns=tasks["duration_ns"])
        in_collective = np.isin(launched["framework_call"], collectives["framework_call"])
        work = Frame.concat([collectives, launched.take(~in_collective)])
    return work.take((work["framework_call"] >= 0) & known(work["duration_ns"]))


def _sums_by(rows: np.ndarray, values: np.ndarray, row_count: int) -> np.ndarray:
    sums = np.zeros(row_count + 1, np.int64)  # the spare entry takes what has row -1
    np.add.at(sums, rows, values)
    return sums[:-1]


def _with_descendants(own: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Adds each call's descendants to its own value. Each round reaches twice as far up."""
    totals, ancestors = own, parents
    while (ancestors >= 0).any():
        totals = totals + _sums_by(ancestors, totals, len(own))
        ancestors = np.append(ancestors, -1)[ancestors]
    return totals
