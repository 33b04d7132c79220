"""Events that come in twos: the ends of a flow, and the halves of a slice."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.conventions import ids
from ascend_viewer.readers.trace.collect import FLOW
from ascend_viewer.readers.trace.trace import Role, Trace, TraceProcess

_FLOW_KINDS = {
    "HostToDevice": "launch",
    "async_npu": "origin",
    "async_task_queue": "queue",
    "fwdbwd": "backward",
}
_STEP_GAP = "Data_aug Bound"  # drawn as a flow, but it only measures the time between two steps


def flows_of(trace: Trace) -> tuple[list[tuple[TraceProcess, Frame]], int]:
    """The flows by the process in which they end, and how many ends have no partner."""
    parts = trace.of_shape(FLOW)
    if not parts:
        return [], 0
    tracks = np.concatenate([ends["track"] for _, ends in parts])
    time_ns = np.concatenate([ends["start_ns"] for _, ends in parts])
    categories = trace.categories[tracks]
    is_start = trace.phases.isin("s")[tracks]
    keys = group_rows(categories, _id_codes([ends["id"] for _, ends in parts])).ids
    starts = _starts_of(keys, is_start, time_ns)
    is_wanted = ~categories.isin(_STEP_GAP)
    is_arrow = (starts >= 0) & is_wanted
    is_paired = is_arrow.copy()
    is_paired[starts[is_arrow]] = True

    kinds = trace.categories.map(lambda category: _FLOW_KINDS.get(category, category))
    flows, first = [], 0
    for process, ends in parts:
        rows = first + np.flatnonzero(is_arrow[first : first + len(ends)])
        first += len(ends)
        threads, nowhere = trace.thread_ids[tracks[rows]], np.full(len(rows), UNKNOWN)
        on_device = process.role in (Role.HARDWARE, Role.COMMUNICATION)
        arrows = Frame(
            to_ns=time_ns[rows],
            to_thread=nowhere if on_device else threads,
            to_stream=ids(threads) if process.role is Role.HARDWARE else nowhere,
            from_ns=time_ns[starts[rows]],
            from_thread=trace.thread_ids[tracks[starts[rows]]],
            kind=kinds[tracks[rows]],
        )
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
    slices = halves.take(first[matches])
    duration_ns = halves["start_ns"][second[matches]] - slices["start_ns"]
    return slices.assign(duration_ns=duration_ns), len(halves) - 2 * len(slices)


def _id_codes(parts: list[Text]) -> np.ndarray:
    """Ids are compared as text, since they may pass 2**64; a quoted one equals a bare one."""
    bare = [pc.ascii_trim(part.values, '"\n') for part in parts]
    distinct = Text.from_arrow(pa.chunked_array(bare)).codes
    firsts = np.cumsum([0, *map(len, bare)])
    return np.concatenate(
        [distinct[f + part.codes] for f, part in zip(firsts, parts, strict=False)]
    )


def _starts_of(keys: np.ndarray, is_start: np.ndarray, time_ns: np.ndarray) -> np.ndarray:
    """The row at which each end's flow starts, or -1.

    Where an id is used again, its n-th end goes with its n-th start, or else with the last. Time
    alone cannot decide: by the two clocks, a task may start before the call that launched it.
    """
    key_count = int(keys.max(initial=-1)) + 1
    starts, start_counts = _by_key(np.flatnonzero(is_start), keys, time_ns, key_count)
    ends, end_counts = _by_key(np.flatnonzero(~is_start), keys, time_ns, key_count)
    end_keys = keys[ends]
    turns = np.arange(len(ends)) - (np.cumsum(end_counts) - end_counts)[end_keys]
    available = start_counts[end_keys]
    positions = np.cumsum(start_counts)[end_keys] - available + np.minimum(turns, available - 1)
    found = np.full(len(keys), -1)
    found[ends[available > 0]] = starts[positions[available > 0]]
    return found


def _by_key(
    rows: np.ndarray, keys: np.ndarray, time_ns: np.ndarray, key_count: int
) -> tuple[np.ndarray, np.ndarray]:
    order = stable_order(keys[rows], time_ns[rows])
    return rows[order], np.bincount(keys[rows], minlength=key_count)
