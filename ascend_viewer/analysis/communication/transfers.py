"""The bytes that one rank moved, and how long they were under way.

A collective is in transit while one of its tasks moves data, and waits for the rest of its time.
"""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import starting_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.joins import find_in_order
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import GROUP_COLUMNS
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.tensors import element_bits

TRANSPORTS = ("sdma", "rdma")
LARGE_PACKET_BYTES = 1_000_000
"""Below this, latency rather than the link sets the bandwidth."""

_SLACK = 1.01
_MOST_ELEMENTS = 2**48


def traffic_of(scope: Scope, transfers: Frame) -> Frame:
    """Bytes and transit time by step, group, source_rank, target_rank and link.

    `timed_bytes` are those whose transit time is known. `large_bytes` and `large_ns` count only
    timed transfers of at least `LARGE_PACKET_BYTES`.
    """
    wanted = transfers["moves_data"] & (transfers["source_rank"] >= 0)
    wanted &= (transfers["target_rank"] >= 0) & (not scope.picks_rows)
    if scope.filters:
        wanted &= starting_in(scope, transfers["start_ns"])
    if (wanted & transfers["is_total"]).any():
        wanted &= transfers["is_total"]
    transfers = transfers.take(wanted)
    keys = transfers.select(*GROUP_COLUMNS, "source_rank", "target_rank").assign(
        link=transfers["link"].fill(transfers["transport"]),
        step=_steps_of_transfers(scope.rank, transfers),
    )
    transit_ns = np.maximum(transfers["transit_ns"], 0)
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


def moving_tasks(rank: Rank) -> Frame:
    """The rank's timed tasks that move data. `transit_ns` may be unknown for RDMA."""
    tasks = rank.table("transfers")
    columns = ("collective", "group", "start_ns", "transit_ns", "bytes", "transport", "link")
    moves = tasks["moves_data"] & ~tasks["is_total"] & known(tasks["start_ns"])
    return tasks.select(*columns).take(moves)


def in_transit(tasks: Frame) -> Intervals:
    """The time in which any of these `moving_tasks` had data under way."""
    start_ns = tasks["start_ns"]
    return Intervals.union_of(start_ns, start_ns + np.maximum(tasks["transit_ns"], 0))


def wait_and_transit(rank: Rank, collectives: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Returns each collective's wait and transit time, from the export or else from its tasks.

    Both are unknown for a group without tasks, or with a task whose transit time is unknown.
    """
    if stated := rank.table("collective_times"):
        return _stated_times_ns(stated_for(collectives, stated))
    transit_ns = np.full(len(collectives), UNKNOWN)
    tasks = moving_tasks(rank) if collectives else Frame()
    for group in collectives["group"].compact().labels:
        its_tasks, rows = tasks.take(tasks["group"].isin(group)), collectives["group"].isin(group)
        if its_tasks and known(its_tasks["transit_ns"]).all():
            spans = collectives["start_ns"][rows], end_ns(collectives)[rows]
            transit_ns[rows] = in_transit(its_tasks).covered_ns(*spans)
    return where_known(collectives["duration_ns"] - transit_ns, known(transit_ns)), transit_ns


def sizes_of(rank: Rank, collectives: Frame) -> np.ndarray:
    """Returns each collective's bytes: as moved if the export says so, and otherwise as called."""
    if stated := rank.table("collective_times"):
        stated = stated_for(collectives, stated)
        moved = stated["sdma_bytes"].clip(0) + stated["rdma_bytes"].clip(0)
        return where_known(moved, moved > 0)
    if collectives and (calls := rank.table("collective_calls")):
        return called_bytes(stated_for(collectives, calls))
    return np.full(len(collectives), UNKNOWN)


def called_bytes(calls: Frame) -> np.ndarray:
    """For rows of `collective_calls`, the elements times their size."""
    types, elements = calls["data_type"], calls["elements"]
    bits = types.spread(np.array([element_bits(name) or 0 for name in types.labels], np.int64), 0)
    has_size = (bits > 0) & (elements > 0) & (elements < _MOST_ELEMENTS)
    return where_known(elements * bits // 8, has_size)


def stated_for(collectives: Frame, stated: Frame) -> Frame:
    """Returns the row of `stated` for each collective, matched by name and order, or unknowns."""
    # A name can recur in later steps.
    stated = stated.take(stable_order(stated["start_ns"]))
    names = Text.concat([stated["name"], collectives["name"]]).codes
    same = find_in_order(names[: len(stated)], names[len(stated) :])
    return Frame({name: take_or_unknown(stated[name], same) for name in stated})


def _stated_times_ns(stated: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Returns the wait and transit times that the export states.

    Where it could not split a collective it states zeros, and the time of the links is used
    instead. That time is summed over links, so it is dropped if it exceeds the collective's own.
    """
    links_ns = stated["sdma_ns"].clip(0) + stated["rdma_ns"].clip(0)
    room_ns = stated["duration_ns"].clip(0) - stated["wait_ns"].clip(0)
    fits = links_ns <= _SLACK * room_ns
    links_ns = np.minimum(links_ns, room_ns)
    is_unsplit = stated["transit_ns"] == 0
    rest_ns = where_known(stated["duration_ns"] - links_ns, fits & (links_ns > 0))
    return (
        np.where(is_unsplit & (stated["wait_ns"] == 0), rest_ns, stated["wait_ns"]),
        np.where(is_unsplit, where_known(links_ns, fits), stated["transit_ns"]),
    )


def traffic_by_collective(scope: Scope, names: Text) -> Frame:
    """For the scope's collectives, by name: `sdma_bytes`, `sdma_ns`, `rdma_bytes` and `rdma_ns`."""
    parts = _stated_in(scope)
    if not any((parts[f"{transport}_bytes"] > 0).any() for transport in TRANSPORTS):
        tasks = moving_tasks(scope.rank)
        parts = _by_transport(tasks.take(starting_in(scope, tasks["start_ns"])))
    codes = Text.concat([names, parts["name"]])
    own, theirs = np.split(codes.codes + 1, [len(names)])
    size = len(codes.values) + 1
    # A replayed graph repeats its collectives' names, and moves the same bytes each time.
    repeats = np.bincount(own, minlength=size)[own]
    columns = (f"{transport}_{unit}" for transport in TRANSPORTS for unit in ("bytes", "ns"))
    return Frame(
        {c: np.bincount(theirs, np.maximum(parts[c], 0), size)[own] / repeats for c in columns}
    )


def own_end(sources: np.ndarray, targets: np.ndarray) -> int:
    """Returns the number by which a rank's transfers in one group name the rank itself.

    It is the one that is an end of all of them.
    """
    return int(max(sources[0], targets[0], key=lambda n: ((sources == n) | (targets == n)).sum()))


def sums_by(keys: Frame, amounts: Frame) -> Frame:
    """One row for each distinct row of `keys`, with the sums of `amounts`."""
    both = keys.assign(**amounts.columns)
    return group_by(both, *keys).agg(**{name: (name, "sum") for name in amounts})


def _steps_of_transfers(rank: Rank, transfers: Frame) -> np.ndarray:
    steps = steps_of(rank)
    position = np.searchsorted(steps.start_ns, transfers["start_ns"], "right") - 1
    if len(steps) == 1:
        position[:] = 0
    by_time = take_or_unknown(steps.numbers, position)
    return np.where(known(transfers["step"]), transfers["step"], by_time)


def _stated_in(scope: Scope) -> Frame:
    times = scope.rank.table("collective_times")
    return times.take(starting_in(scope, times["start_ns"]))


def _by_transport(transfers: Frame) -> Frame:
    leaves_the_chip = ~transfers["link"].isin("LOCAL") & (transfers["transit_ns"] > 0)
    columns = {}
    for transport in TRANSPORTS:
        counts = leaves_the_chip & transfers["transport"].isin(transport.upper())
        columns[f"{transport}_bytes"] = transfers["bytes"] * counts
        columns[f"{transport}_ns"] = transfers["transit_ns"] * counts
    return Frame(columns, name=transfers["collective"])
