"""Who waited for whom. A capture names no event and no stream, so this goes by the times.

A wait that blocked ends just after what it waited for, so that pair is sure. One that did not
block may have been for anything that was over by then, so its pairs are guesses.
"""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.critical.host import ISSUING, Moment
from ascend_viewer.analysis.critical.tasks import LONG_GAP_NS, NEVER, Work
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.joins import AsOfIndex
from ascend_viewer.columns.sorting import stable_order

_MOST_LANES = 8
_BLOCKING_CALL_NS = 20_000
_CLOCKS_APART_NS = 10_000
_LONG_UNSEEN_WAIT_NS = 1_000_000


class Pairs(NamedTuple):
    """Each `waiter` goes on after the end of the task `awaited`."""

    awaited: np.ndarray
    waiter: np.ndarray
    is_sure: np.ndarray


def stream_order(tasks: Frame) -> Pairs:
    """Pairs each task with the next on its lane. Tasks may overlap where no streams are named."""
    lanes, rows = tasks["lane"], np.arange(len(tasks))
    has_next = ~np.roll(changes(lanes), -1)
    in_turn = has_next & (tasks["end_ns"] <= np.roll(tasks["start_ns"], -1))
    overlapping = rows[has_next & ~in_turn]
    awaited, waiter = rows[in_turn], rows[in_turn] + 1
    if len(overlapping):
        overlapped = overlapping + 1
        before = AsOfIndex(lanes, tasks["end_ns"]).latest(
            lanes[overlapped], tasks["start_ns"][overlapped], strictly=True
        )
        after = 1 + AsOfIndex(lanes, tasks["start_ns"]).latest(
            lanes[overlapping], tasks["end_ns"][overlapping], strictly=True
        )
        has_after = np.append(lanes, -1)[after] == lanes[overlapping]
        awaited = np.concatenate([awaited, before[before >= 0], overlapping[has_after]])
        waiter = np.concatenate([waiter, overlapped[before >= 0], after[has_after]])
    return Pairs(awaited, waiter, np.ones(len(waiter), bool))


def waiting_tasks(tasks: Frame) -> Pairs:
    """Pairs the end of each waiting task with the event record or the operator that it awaited."""
    work, start_ns, end_ns = tasks["work"], tasks["start_ns"], tasks["end_ns"]
    is_event = work == Work.EVENT_WAIT
    records, waits = _on_other_lanes(tasks, work == Work.RECORD, is_event, end_ns)
    is_paired = _is_latest(end_ns[records], waits) & (end_ns[records] > start_ns[waits])
    # Old captures may date a record after the wait that it ends.
    is_open = is_event & (end_ns - start_ns > LONG_GAP_NS)
    is_open[waits[is_paired]] = False
    is_open |= np.isin(work, (Work.OTHER_WAIT, Work.GRAPH_START)) | tasks["expands"]
    sources = (tasks["operator"] >= 0) & ~tasks["expands"]
    awaited, waiter = _on_other_lanes(tasks, sources, is_open, end_ns)
    blocked = _is_latest(end_ns[awaited], waiter)
    blocked &= end_ns[waiter] - end_ns[awaited] < end_ns[awaited] - start_ns[waiter]
    kept = blocked | (work[waiter] == Work.OTHER_WAIT)
    return Pairs(
        np.append(records, awaited[kept]),
        np.append(waits, waiter[kept]),
        np.append(is_paired, blocked[kept]),
    )


def unrecorded_order(tasks: Frame, ready_ns: np.ndarray) -> Pairs:
    """Pairs tasks with the starts of those on other streams, where no event tells the order.

    `ready_ns` is when each task's stream was free and its launch done; unknown without either.
    """
    work = tasks["work"]
    is_unrecorded = tasks["is_replayed"] | np.roll(work == Work.GRAPH_START, 1)
    if not (work == Work.EVENT_WAIT).any() or not known(tasks["stream"]).all():
        is_unrecorded = np.ones(len(tasks), bool)
    sources = (work != Work.CONTROL) | tasks["is_replayed"]
    waiters = is_unrecorded | (tasks["launched_by_ns"] > ready_ns) & ~known(tasks["launch_ns"])
    awaited, waiter = _on_other_lanes(tasks, sources, waiters, tasks["start_ns"])
    ended_ns, start_ns = tasks["end_ns"][awaited], tasks["start_ns"][waiter]
    has_ready = known(ready_ns)
    stood_ns = tasks["start_ns"] - np.where(has_ready, ready_ns, 0)
    is_explained = has_ready & known(tasks["launch_ns"])
    usual_ns = np.median(stood_ns[is_explained]) if is_explained.any() else 0
    blocked = _is_latest(ended_ns, waiter) & (stood_ns[waiter] > max(LONG_GAP_NS, 3 * usual_ns))
    blocked &= 2 * (start_ns - ended_ns) <= stood_ns[waiter]
    # The stream's order passes on what the task before it waited for.
    kept = blocked | (is_unrecorded[waiter] & changes(awaited, tasks["lane"][waiter]))
    return Pairs(awaited[kept], waiter[kept], blocked[kept])


def synchronizing_calls(tasks: Frame, moments: Frame) -> tuple[Pairs, np.ndarray]:
    """Pairs the end of each synchronizing call with the tasks that it waited for.

    It also returns the moments' times, moved so that no call ends before those tasks.
    """
    calls = np.flatnonzero(moments["moment"] == Moment.SYNC_END)
    time_ns, began_ns = moments["time_ns"].copy(), moments["call_start_ns"]
    next_ns = np.where(np.roll(changes(moments["sequence"]), -1), NEVER, np.roll(time_ns, -1))
    is_long = time_ns[calls] - began_ns[calls] >= _BLOCKING_CALL_NS
    until_ns = np.minimum(time_ns[calls] + is_long * _CLOCKS_APART_NS, next_ns[calls] - 1)
    sources = (tasks["work"] != Work.CONTROL) | tasks["is_replayed"]
    awaited, asked = _latest_of_each_lane(
        tasks, sources, np.maximum(until_ns, time_ns[calls]), time_ns[calls] - 1
    )
    waiter, ended_ns = calls[asked], tasks["end_ns"][awaited]
    is_sure = _is_latest(ended_ns, waiter) & (ended_ns > began_ns[waiter]) & is_long[asked]
    is_only_lane = np.bincount(asked, minlength=len(calls))[asked] == 1
    is_sure |= moments["drains_device"][waiter] | (moments["drains_stream"][waiter] & is_only_lane)
    np.maximum.at(time_ns, waiter, ended_ns)
    return Pairs(awaited, waiter, is_sure), time_ns


def unseen_waits(tasks: Frame, moments: Frame, calls_are_recorded: bool) -> Pairs:
    """Pairs a stream's last task with the host's next moment, if the host was silent until then.

    That is what a synchronizing call looks like in a capture that does not record it.
    """
    time_ns = moments["time_ns"][moments["sequence"] == ISSUING]  # which comes first
    after = np.searchsorted(time_ns, tasks["end_ns"])
    awaited = np.flatnonzero((after > 0) & (after < len(time_ns)))
    next_ns = np.roll(np.minimum(tasks["start_ns"], tasks["launched_by_ns"]), -1)
    next_ns[np.roll(changes(tasks["lane"]), -1)] = NEVER
    awaited = awaited[next_ns[awaited] >= time_ns[after[awaited]]]
    awaited = awaited[moments["moment"][after[awaited]] != Moment.SYNC_END]
    awaited = awaited[_is_latest(tasks["end_ns"][awaited], after[awaited])]
    waiter = after[awaited]
    waited_ns = tasks["end_ns"][awaited] - time_ns[waiter - 1]
    rest_ns = time_ns[waiter] - tasks["end_ns"][awaited]
    is_long = waited_ns >= _LONG_UNSEEN_WAIT_NS
    if calls_are_recorded:  # then it is more often chance
        may_be, is_sure = is_long & (waited_ns >= 4 * rest_ns), waited_ns >= 50 * rest_ns
    else:
        may_be, is_sure = waited_ns >= _BLOCKING_CALL_NS, waited_ns >= 4 * rest_ns
    return Pairs(awaited[may_be], waiter[may_be], (is_sure & is_long)[may_be])


def _on_other_lanes(
    tasks: Frame, sources: np.ndarray, waits: np.ndarray, until_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    waiters = np.flatnonzero(waits)
    awaited, asked = _latest_of_each_lane(
        tasks, sources, until_ns[waiters], tasks["launched_by_ns"][waiters]
    )
    is_other = tasks["lane"][awaited] != tasks["lane"][waiters[asked]]
    return awaited[is_other], waiters[asked[is_other]]


def _latest_of_each_lane(
    tasks: Frame, sources: np.ndarray, ended_by_ns: np.ndarray, launched_by_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of times and each lane, the last source that meets both; and that pair's row.

    All but the busiest lanes count as one, which bounds the work.
    """
    rows = np.flatnonzero(sources)
    rows = rows[stable_order(tasks["end_ns"][rows])]
    places = np.argsort(stable_order(-np.bincount(tasks["lane"][rows], minlength=1)))
    lanes = np.minimum(places[tasks["lane"][rows]], _MOST_LANES - 1)
    awaited, asked = [rows[:0]], [rows[:0]]
    for members in group_rows(lanes).rows() if len(rows) else ():
        members = rows[members]
        launched_ns = np.minimum.accumulate(tasks["launched_after_ns"][members][::-1])[::-1]
        count = np.minimum(
            np.searchsorted(tasks["end_ns"][members], ended_by_ns, "right"),
            np.searchsorted(launched_ns, launched_by_ns, "right"),
        )
        awaited.append(members[count[count > 0] - 1])
        asked.append(np.flatnonzero(count))
    return np.concatenate(awaited), np.concatenate(asked)


def _is_latest(ended_ns: np.ndarray, waiter: np.ndarray) -> np.ndarray:
    latest_ns = np.full(waiter.max(initial=0) + 1, UNKNOWN)
    np.maximum.at(latest_ns, waiter, ended_ns)
    return ended_ns == latest_ns[waiter]
