"""Events that come in twos: the ends of a flow, and the halves of a slice."""

from collections.abc import Iterator

import msgspec
import numpy as np

from ascend_viewer.columns import paging
from ascend_viewer.columns.frame import Frame, where_known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.trace.cells import UNDECODABLE
from ascend_viewer.readers.trace.collect import FLOW
from ascend_viewer.readers.trace.kineto import without_placeholder_starts
from ascend_viewer.readers.trace.trace import ProcessKind, Trace, TraceProcess

KINETO_LAUNCHES = ("ac2g", "async_cpu_to_gpu", "async_gpu")
_FLOW_KINDS = {
    "HostToDevice": "launch",
    "async_npu": "origin",
    "async_task_queue": "queue",
    "fwdbwd": "backward",
    "forward_backward": "backward",
    **dict.fromkeys(KINETO_LAUNCHES, "launch"),
}
_STEP_GAP = "Data_aug Bound"  # drawn as a flow, but it only measures the time between two steps

_decode_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def flows_of(trace: Trace) -> tuple[list[tuple[TraceProcess, Frame]], int]:
    """The flows by the process in which they end, and how many ends have no partner."""
    parts = trace.of_shape(FLOW)
    if not parts:
        return [], 0
    every = Frame.concat([ends.select("track", "start_ns", "key") for _, ends in parts])
    tracks, time_ns = every["track"], every["start_ns"]
    is_start = trace.phases.isin("s")[tracks]
    starts = paging.zeros(len(every), np.int64)
    for rows in _by_share_of_keys(every["key"]):
        keys = group_rows(trace.categories[tracks[rows]], every["key"][rows]).ids
        starts[rows] = pick(rows, _starts_of(keys, is_start[rows], time_ns[rows]), NO_ROW)
    # Kineto also writes an end on each runtime call that launched nothing.
    is_idle_end = trace.categories.isin(*KINETO_LAUNCHES) & ~trace.is_on_kineto_stream
    is_wanted = ~trace.categories.isin(_STEP_GAP)[tracks] & (is_start | ~is_idle_end[tracks])
    is_arrow = (starts >= 0) & is_wanted
    is_paired = is_arrow.copy()
    is_paired[starts[is_arrow]] = True

    kinds = trace.categories.map(lambda category: _FLOW_KINDS.get(category, category))
    flows, first = [], 0
    for process, ends in parts:
        own = np.flatnonzero(is_arrow[first : first + len(ends)])
        rows, first = first + own, first + len(ends)
        on_stream = trace.is_on_kineto_stream[tracks[rows]] | (process.kind is ProcessKind.HARDWARE)
        on_host = ~on_stream & (process.kind is not ProcessKind.COMMUNICATION)
        arrows = Frame(
            to_ns=time_ns[rows],
            to_thread=where_known(trace.thread_ids[tracks[rows]], on_host),
            to_stream=where_known(trace.streams[tracks[rows]], on_stream),
            from_ns=time_ns[starts[rows]],
            from_thread=trace.thread_ids[tracks[starts[rows]]],
            kind=kinds[tracks[rows]],
        )
        if process.kind is ProcessKind.KINETO and on_stream.any():
            arrows = without_placeholder_starts(trace, arrows, ends["id"][own])
        flows.append((process, arrows))
    return flows, int(np.count_nonzero(is_wanted & ~is_paired))


def slices_from_halves(trace: Trace, halves: Frame) -> tuple[Frame, int]:
    """The slices that beginnings and ends enclose, and how many halves have no partner."""
    halves = halves.take(stable_order(halves["pair"], halves["start_ns"]))
    begins = trace.phases.isin("B", "b", "S")[halves["track"]]
    # A beginning and its end stand at the same depth, with nothing else of that depth between.
    depths = np.cumsum(np.where(begins, 1, -1)) + ~begins
    order = stable_order(halves["pair"], depths)
    first, second = order[:-1], order[1:]
    matches = begins[first] & ~begins[second] & (halves["pair"][first] == halves["pair"][second])
    slices, ends = halves.take(first[matches]), halves.take(second[matches])
    slices = slices.assign(
        duration_ns=ends["start_ns"] - slices["start_ns"],
        arguments=_merged(slices["arguments"], ends["arguments"]),
    )
    return slices, len(halves) - 2 * len(slices)


def _merged(beginnings: Text, ends: Text) -> Text:
    """The arguments of both halves. Where they share a key, the end's value holds."""
    if not ends.known.any():
        return beginnings
    distinct = group_rows(beginnings, ends)
    texts = (half[distinct.first_rows].tolist() for half in (beginnings, ends))
    return Text.coded(distinct.ids, list(map(_merged_object, *texts)))


def _merged_object(beginning: str | None, end: str | None) -> str | None:
    if beginning is None or end is None:
        return beginning or end
    try:
        return msgspec.json.encode(_decode_object(beginning) | _decode_object(end)).decode() + "\n"
    except UNDECODABLE:
        return beginning


def _by_share_of_keys(keys: np.ndarray) -> Iterator[np.ndarray]:
    """The rows in sets that are short enough to sort in memory. Equal keys are in one set."""
    count = min(len(keys) // (2 * paging.LONG_ROWS) + 1, 255)
    shares = (keys % count).astype(np.uint8)
    for share in range(count):
        yield np.flatnonzero(shares == share)


def _starts_of(keys: np.ndarray, is_start: np.ndarray, time_ns: np.ndarray) -> np.ndarray:
    """The row at which each end's flow starts, or -1.

    Where an id is used again, its n-th end goes with its n-th start, or else with the last. Time
    alone cannot decide: by the two clocks, a task may start before the call that launched it.
    """
    key_count = int(keys.max(initial=-1)) + 1
    starts, start_counts = _by_key(np.flatnonzero(is_start), keys, time_ns, key_count)
    ends, end_counts = _by_key(np.flatnonzero(~is_start), keys, time_ns, key_count)
    end_keys = keys[ends]
    ordinals = np.arange(len(ends)) - (np.cumsum(end_counts) - end_counts)[end_keys]
    available = start_counts[end_keys]
    positions = np.cumsum(start_counts)[end_keys] - available + np.minimum(ordinals, available - 1)
    found = np.full(len(keys), -1)
    found[ends[available > 0]] = starts[positions[available > 0]]
    return found


def _by_key(
    rows: np.ndarray, keys: np.ndarray, time_ns: np.ndarray, key_count: int
) -> tuple[np.ndarray, np.ndarray]:
    order = stable_order(keys[rows], time_ns[rows])
    return rows[order], np.bincount(keys[rows], minlength=key_count)
