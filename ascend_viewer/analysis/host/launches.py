"""Who asked for a piece of device work: the CANN call, and the framework operator behind it."""

import numpy as np

from ascend_viewer.analysis.operators.columns import SAME_START_NS, end_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.intervals import Nesting
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import USER_LEVEL

_NEIGHBOURS = (0, -1, 1, -2, 2)


@per_rank
def operator_launches(rank: Rank) -> Frame:
    """`launches_of` the rank's operators."""
    return launches_of(rank, rank.operators)


@per_rank
def launch_moments(rank: Rank) -> Frame:
    """Just `launch_ns` and `launch_thread` of `operator_launches`, which need no nesting."""
    return launch_moments_of(rank, rank.operators)


def launch_moments_of(rank: Rank, work: Frame) -> Frame:
    """`launch_ns` and `launch_thread` of each row of `work`, which has a start and a stream."""
    thread, time_ns = _flow_starts(rank, "launch", work)
    return Frame(launch_ns=time_ns, launch_thread=thread)


def has_origins(rank: Rank) -> bool:
    """Whether anything says when the framework asked for the operators."""
    return bool(known(operator_launches(rank)["origin_ns"]).any())


def next_asked(asked_ns: np.ndarray, time_ns: np.ndarray) -> np.ndarray:
    """The row of `asked_ns` that comes first at or after each moment; else the last, or -1."""
    rows = np.flatnonzero(known(asked_ns))
    if len(rows) == 0:
        return np.full(len(time_ns), -1)
    rows = rows[stable_order(asked_ns[rows])]
    return rows.take(np.searchsorted(asked_ns[rows], time_ns), mode="clip")


def launches_of(rank: Rank, work: Frame) -> Frame:
    """For each row of `work`, which has a start and a stream:

    launch_ns, launch_thread   when and where CANN launched it
    call                       that row of `calls`, or -1
    origin_ns, origin_thread   when and where the framework asked for it
    framework_call             the innermost operator there, a row of `framework_calls`, or -1
    """
    launch_thread, launch_ns = _flow_starts(rank, "launch", work)
    origin_thread, origin_ns = _flow_starts(rank, "origin", work)
    if (unstated := (origin_ns == UNKNOWN) & (launch_ns != UNKNOWN)).any():
        origin_thread[unstated], origin_ns[unstated] = before_the_queue(
            rank, launch_thread[unstated], launch_ns[unstated]
        )
    return Frame(
        launch_ns=launch_ns,
        launch_thread=launch_thread,
        call=_launching_calls(rank, launch_thread, launch_ns),
        origin_ns=origin_ns,
        origin_thread=origin_thread,
        framework_call=framework_call_at(rank, "operator", origin_thread, origin_ns),
    )


def framework_call_at(
    rank: Rank, level: str, thread: np.ndarray, time_ns: np.ndarray
) -> np.ndarray:
    """The innermost row of `framework_calls` of that level around each moment, or -1."""
    calls = rank.table("framework_calls")
    return _innermost(rank, "framework_calls", level, calls["level"].isin(level), thread, time_ns)


def before_the_queue(
    rank: Rank, thread: np.ndarray, time_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Follow moments inside a dequeue back to the thread and time of its enqueue.

    torch_npu launches from a thread of its own, later, so time alone would name a wrong operator.
    Moments outside any dequeue stay as they are.
    """
    calls = rank.table("framework_calls")
    dequeue = framework_call_at(rank, "dequeue", thread, time_ns)
    enqueues = np.flatnonzero(calls["level"].isin("enqueue") & known(calls["correlation"]))
    match = find(calls["correlation"][enqueues], take_or_unknown(calls["correlation"], dequeue))
    enqueue = np.append(enqueues, -1)[match]
    queued = dequeue >= 0
    return (
        np.where(queued, take_or_unknown(calls["thread"], enqueue), thread),
        np.where(queued, take_or_unknown(calls["start_ns"], enqueue), time_ns),
    )


def _launching_calls(rank: Rank, thread: np.ndarray, time_ns: np.ndarray) -> np.ndarray:
    calls = rank.table("calls")
    return _innermost(rank, "calls", "cann", ~calls["level"].isin(USER_LEVEL), thread, time_ns)


def _innermost(
    rank: Rank, table: str, key: str, chosen: np.ndarray, thread: np.ndarray, time_ns: np.ndarray
) -> np.ndarray:
    def nest() -> tuple[np.ndarray, Nesting]:
        calls = rank.table(table).select("thread", "start_ns", "duration_ns")
        rows = np.flatnonzero(chosen & (end_ns(calls) != UNKNOWN))
        calls = calls.take(rows)
        return np.append(rows, -1), Nesting(calls["thread"], calls["start_ns"], end_ns(calls))

    rows, nesting = rank.memo(Nesting, keep=8).get((table, key), nest)
    return rows[nesting.innermost(thread, time_ns)]


def _flow_starts(rank: Rank, kind: str, work: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The thread and time at which the arrow of `kind` that ends on each row begins."""
    flows = rank.table("flows")
    if not (is_kind := flows["kind"].isin(kind)).all():
        flows = flows.take(is_kind)
    best = np.full(len(work), -1)
    if len(flows):
        start_ns, stream = np.maximum(work["start_ns"], 0), work["stream"]
        nearest = np.searchsorted(flows["to_ns"], start_ns)
        best_cost = np.full(len(work), 2 * SAME_START_NS + 2)
        open_rows = np.arange(len(work))
        for offset in _NEIGHBOURS:
            rows = np.clip(nearest[open_rows] + offset, 0, len(flows) - 1)
            to_stream, from_work = flows["to_stream"][rows], stream[open_rows]
            differs = to_stream != from_work
            cost = 2 * np.abs(flows["to_ns"][rows] - start_ns[open_rows]) + differs
            better = cost < best_cost[open_rows]
            better &= ~(differs & known(to_stream) & known(from_work))
            best[open_rows[better]], best_cost[open_rows[better]] = rows[better], cost[better]
            open_rows = np.flatnonzero(best_cost)  # an exact match cannot be bettered
    return (
        np.array(take_or_unknown(flows["from_thread"], best)),
        np.array(take_or_unknown(flows["from_ns"], best)),
    )
