"""The bytes that one rank moved, and how long they were under way."""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import is_narrowed, starting_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

LARGE_PACKET_BYTES = 1_000_000
"""Below this, latency rather than the link sets the bandwidth."""


def traffic_of(scope: Scope, transfers: Frame) -> Frame:
    """Bytes and transit time by step, group, source_rank, target_rank and link.

    `timed_bytes` are those whose transit time is known. `large_bytes` and `large_ns` count only
    timed transfers of at least `LARGE_PACKET_BYTES`.
    """
    wanted = _moves_data(transfers) & (transfers["source_rank"] >= 0)
    wanted &= (transfers["target_rank"] >= 0) & (scope.model is None)
    if is_narrowed(scope):
        wanted &= starting_in(scope, transfers["start_ns"])
    if (wanted & transfers["is_total"]).any():
        wanted &= transfers["is_total"]
    transfers = transfers.take(wanted)
    keys = transfers.select("group", "source_rank", "target_rank").assign(
        link=transfers["link"].fill(transfers["transport"]),
        step=_steps_of_transfers(scope.rank, transfers),
    )
    transit_ns = _transit_ns(transfers)
    timed_bytes = transfers["bytes"] * (transit_ns > 0)
    is_large = timed_bytes >= LARGE_PACKET_BYTES
    amounts = Frame(
        bytes=transfers["bytes"],
        timed_bytes=timed_bytes,
        transit_ns=transit_ns,
        large_bytes=timed_bytes * is_large,
        large_ns=transit_ns * is_large,
    )
    return sums_by(keys, amounts)


def split_by_tasks(rank: Rank, collectives: Frame) -> Frame:
    """A collective is in transit while a task of its group moves data, and waits otherwise.

    Both are unknown for a group without tasks, or with a task whose transit time is unknown.
    """
    tasks = rank.table("transfers")
    tasks = tasks.take(_moves_data(tasks) & ~tasks["is_total"] & known(tasks["start_ns"]))
    is_untimed = ~known(tasks["transit_ns"]) & tasks["transport"].isin("RDMA")
    starts_ns, ends_ns = tasks["start_ns"], tasks["start_ns"] + _transit_ns(tasks)
    transit_ns = np.full(len(collectives), UNKNOWN)
    for group in collectives["group"].compact().labels:
        its_tasks, rows = tasks["group"].isin(group), collectives["group"].isin(group)
        if its_tasks.any() and not is_untimed[its_tasks].any():
            moving = Intervals.union_of(starts_ns[its_tasks], ends_ns[its_tasks])
            spans = collectives["start_ns"][rows], end_ns(collectives)[rows]
            transit_ns[rows] = moving.covered_ns(*spans)
    wait_ns = np.where(known(transit_ns), collectives["duration_ns"] - transit_ns, UNKNOWN)
    return Frame(wait_ns=wait_ns, transit_ns=transit_ns)


def sums_by(keys: Frame, amounts: Frame) -> Frame:
    """One row for each distinct row of `keys`, with the sums of the int64 `amounts`."""
    groups = group_rows(*keys.columns.values())
    sums = {name: np.zeros(groups.size, np.int64) for name in amounts}
    for name, total in sums.items():
        np.add.at(total, groups.ids, amounts[name])
    return keys.take(groups.first_rows).assign(**sums)


def _moves_data(transfers: Frame) -> np.ndarray:
    return (transfers["bytes"] > 0) & ~transfers["name"].contains("notify")


def _transit_ns(transfers: Frame) -> np.ndarray:
    """0 where unknown. A copy lasts as long as its task, but an RDMA task only posts the send."""
    copy_ns = np.where(transfers["transport"].isin("RDMA"), 0, transfers["duration_ns"])
    return np.where(known(transfers["transit_ns"]), transfers["transit_ns"], copy_ns).clip(0)


def _steps_of_transfers(rank: Rank, transfers: Frame) -> np.ndarray:
    steps = steps_of(rank)
    position = np.searchsorted(steps.start_ns, transfers["start_ns"], "right") - 1
    if len(steps) == 1:
        position[:] = 0
    by_time = take_or_unknown(steps.numbers, position)
    return np.where(known(transfers["step"]), transfers["step"], by_time)
