"""One rank's collectives and the bytes they moved, cut down for its summary."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.operators import communicates, end_ns, since_origin_ns
from ascend_viewer.analysis.overlap import overlap_in
from ascend_viewer.analysis.scoping import is_narrowed, operators_in, starting_in
from ascend_viewer.analysis.steps import steps_of
from ascend_viewer.model.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sorting import find, group_rows, stable_order
from ascend_viewer.model.text import Text

LARGE_PACKET_BYTES = 1_000_000
"""Below this, latency rather than the link sets the bandwidth."""

LEAD_UP = ("computing_before_ns", "communication_before_ns", "free_before_ns")

_COUNTERS = r"(_+\d+)+$"
_COLUMNS = ("name", "group", "start_ns", "duration_ns")


def collectives_of(scope: Scope) -> Frame:
    """Every collective of the rank in time order, since matching by order needs them all.

    name, kind, group, step, start_ns, duration_ns
    offset_ns            the start on the `startTime` scale
    row                  in the rank's operators; -1 where only the vendor's figures are left
    in_scope
    wait_ns, transit_ns  as the profile states them
    *_before_ns          `LEAD_UP`: the rank's time since the group's previous collective ended
    is_first             of its group, so that time counts from the rank's first operator
    kernel, kernel_row   the longest compute kernel that started in that time
    """
    rank = scope.rank
    operators = rank.operators
    rows = np.flatnonzero(operators["is_communication"] & (end_ns(operators) != UNKNOWN))
    stated = rank.table("collective_times")
    if len(rows):
        found = operators.select(*_COLUMNS).take(rows)
        same = _same_collectives(found, stated)
        found = found.assign(
            row=rows,
            step=steps_of(rank).of_operators[rows],
            in_scope=operators_in(scope)[rows],
            offset_ns=since_origin_ns(rank, found["start_ns"]),
            wait_ns=take_or_unknown(stated["wait_ns"], same),
            transit_ns=take_or_unknown(stated["transit_ns"], same),
        )
        found = found.assign(**_lead_ups(scope, found).columns)
    else:
        found = _stated_only(scope, stated)
    found = found.assign(kind=found["name"].without(_COUNTERS))
    return _detached(found)


def traffic_of(scope: Scope) -> Frame:
    """Bytes and transit time by step, group, source_rank, target_rank and link.

    `timed_bytes` are those whose transit time is known. `large_bytes` and `large_ns` count only
    timed transfers of at least `LARGE_PACKET_BYTES`.
    """
    transfers = scope.rank.table("transfers")
    moved = (transfers["bytes"] > 0) & ~transfers["name"].contains("notify")
    moved &= (transfers["source_rank"] >= 0) & (transfers["target_rank"] >= 0)
    if (moved & transfers["is_total"]).any() and not is_narrowed(scope):
        moved &= transfers["is_total"]
    else:
        moved &= known(transfers["start_ns"]) & starting_in(scope, transfers["start_ns"])
        moved &= (scope.model is None) & (transfers["is_total"] == transfers["is_total"].all())
    transfers = transfers.take(moved)
    keys = transfers.select("group", "source_rank", "target_rank").assign(
        link=transfers["link"].fill(transfers["transport"]),
        step=_steps_of_transfers(scope.rank, transfers),
    )
    # A copy lasts as long as its task. An RDMA task only posts the send, and ends long before it.
    copy_ns = np.where(transfers["transport"].isin("RDMA"), 0, transfers["duration_ns"])
    transit_ns = np.where(known(transfers["transit_ns"]), transfers["transit_ns"], copy_ns).clip(0)
    timed_bytes = transfers["bytes"] * (transit_ns > 0)
    is_large = timed_bytes >= LARGE_PACKET_BYTES
    amounts = Frame(
        bytes=transfers["bytes"],
        timed_bytes=timed_bytes,
        transit_ns=transit_ns,
        large_bytes=timed_bytes * is_large,
        large_ns=transit_ns * is_large,
    )
    return _detached(sums_by(keys, amounts))


def sums_by(keys: Frame, amounts: Frame) -> Frame:
    """One row for each distinct row of `keys`, with the sums of the int64 `amounts`."""
    groups = group_rows(*keys.columns.values())
    sums = {name: np.zeros(groups.size, np.int64) for name in amounts}
    for name, total in sums.items():
        np.add.at(total, groups.ids, amounts[name])
    return keys.take(groups.first_rows).assign(**sums)


def _same_collectives(found: Frame, stated: Frame) -> np.ndarray:
    """For each collective, its row of `stated`, or -1. A name can recur in later steps."""
    if not stated:
        return np.full(len(found), -1)
    names = Text.concat([found["name"], stated["name"]]).codes.astype(np.int64)
    mine, theirs = names[: len(found)], names[len(found) :]
    return find(_numbered(theirs, stated["start_ns"]), _numbered(mine, found["start_ns"]))


def _numbered(codes: np.ndarray, start_ns: np.ndarray) -> np.ndarray:
    """A key from each code and the number of times that it came before."""
    order = stable_order(codes, start_ns)
    ordered = codes[order]
    keys = np.empty_like(codes)
    keys[order] = (ordered << 32) + np.arange(len(codes)) - np.searchsorted(ordered, ordered)
    return keys


def _stated_only(scope: Scope, stated: Frame) -> Frame:
    stated = stated.take(end_ns(stated) != UNKNOWN)
    stated = stated.take(stable_order(stated["start_ns"]))
    count = len(stated)
    return stated.select(*_COLUMNS, "step", "wait_ns", "transit_ns").assign(
        **dict.fromkeys(("offset_ns", *LEAD_UP), np.full(count, UNKNOWN)),
        **dict.fromkeys(("row", "kernel_row"), np.full(count, -1)),
        in_scope=np.full(count, not is_narrowed(scope)),
        is_first=np.zeros(count, bool),
        kernel=Text.repeat(None, count),
    )


def _lead_ups(scope: Scope, found: Frame) -> Frame:
    """A group's members leave a collective together, so their times since then are comparable."""
    rank = scope.rank
    since_ns = np.full(len(found), rank.origin_ns)
    groups = found["group"].codes
    order = stable_order(groups)
    follows = groups[order[1:]] == groups[order[:-1]]
    since_ns[order[1:][follows]] = end_ns(found)[order[:-1][follows]]
    spans = np.minimum(since_ns, found["start_ns"]), found["start_ns"]
    overlap = overlap_in(replace(scope, model=None, range_ns=None))
    parts = overlap.computing, overlap.not_overlapped, overlap.free
    kernel_row = np.empty(len(found), np.int64)
    kernel_row[order] = _longest_kernels(rank, spans[0][order], spans[1][order])
    return Frame(
        {name: part.covered_ns(*spans) for name, part in zip(LEAD_UP, parts, strict=True)},
        is_first=since_ns == rank.origin_ns,
        kernel_row=kernel_row,
        kernel=take_or_unknown(rank.operators["name"], kernel_row),
    )


def _longest_kernels(rank: Rank, since_ns: np.ndarray, until_ns: np.ndarray) -> np.ndarray:
    """The row of the longest compute kernel that starts in each span, or -1."""
    operators = rank.operators
    row_bits = len(operators).bit_length()
    duration_ns = np.clip(operators["duration_ns"], 0, 2 ** (62 - row_bits))
    packed = np.where(communicates(rank), -1, duration_ns << row_bits | np.arange(len(operators)))
    edges = np.searchsorted(operators["start_ns"], np.column_stack([since_ns, until_ns]))
    longest = np.maximum.reduceat(packed, edges.ravel())[::2]
    is_found = (edges[:, 1] > edges[:, 0]) & (longest >= 0)
    return np.where(is_found, longest & ((1 << row_bits) - 1), -1)


def _steps_of_transfers(rank: Rank, transfers: Frame) -> np.ndarray:
    steps = steps_of(rank)
    position = np.searchsorted(steps.start_ns, transfers["start_ns"], "right") - 1
    if len(steps) == 1:
        position[:] = 0
    by_time = take_or_unknown(steps.numbers, position)
    return np.where(known(transfers["step"]), transfers["step"], by_time)


def _detached(frame: Frame) -> Frame:
    """Without the strings of the rank's other rows, which would travel with it."""
    return Frame(
        {
            name: values.compact() if isinstance(values, Text) else values
            for name, values in frame.columns.items()
        }
    )
