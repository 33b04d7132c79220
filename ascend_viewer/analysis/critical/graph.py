"""The graph of dependencies: moments of the host and the device, and what each had to follow."""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np

from ascend_viewer.analysis.critical import waits
from ascend_viewer.analysis.critical.host import (
    Moment,
    enqueues_of,
    host_moments,
    records_synchronization,
)
from ascend_viewer.analysis.critical.tasks import LONG_GAP_NS, Work, device_tasks, knows_launches
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import Groups, changes
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank

_LAG_LIMITS_NS = 100_000, 500_000
"""A lag is unexplained above ten times the usual one, kept within these limits."""
_FULL_STREAM = 1000
"""With this many tasks launched and not yet run, the host may be waiting for room."""
_UNSEEN_LAG_NS = 1_000
"""Stands in for the usual lag of a kind of link that never held anything up."""
_LONGEST_TIE = 64


class Link(IntEnum):
    """Why one point follows another."""

    RUN = 0  # a task's start and its end
    WAIT = 1  # the same, of a task that waits
    AFTER_KERNEL = 2  # the next task of a stream
    AFTER_TASK = 3
    EVENT = 4  # a task, and the end of a wait for it
    OTHER_STREAM = 5  # a task, and the start of one on another stream
    LAUNCH = 6
    HOST = 7  # the host works from one moment to the next
    SYNC_CALL = 8  # the start and the end of a synchronizing call
    IDLE_QUEUE = 9  # one dequeue and the next
    QUEUE = 10  # an enqueue and its dequeue
    SYNC = 11  # a task, and the end of a call that waits for it
    UNSEEN_WAIT = 12  # the same, where no call is recorded


HOST_WORK = (Link.HOST, Link.SYNC_CALL, Link.IDLE_QUEUE, Link.QUEUE)


@dataclass(frozen=True)
class Graph:
    """The points in time of one rank's tasks and host moments, and the edges between them.

    Task i starts at point i and ends at point `len(tasks)` + i. The host's moments follow.
    """

    tasks: Frame
    time_ns: np.ndarray
    """The time of each point."""
    threads: np.ndarray
    """The thread of each moment of the host."""
    edges: Frame
    """Sorted so that all edges into a point come before any out of it.

    source, target, link
    is_binding     the source is the one that the target did wait for
    is_unexplained the target came much later than that usually takes
    cautious_ns    the least time between the two, with every guess against a saving
    hopeful_ns     the same, with every guess in its favour. Either is NaN to omit the edge
    """
    is_pinned: np.ndarray
    """The points that, to be cautious, cannot come earlier: what they waited for is unknown."""
    knows_launches: bool
    knows_synchronization: bool


@partial(per_rank, keep=2)
def graph_of(rank: Rank, rows: range) -> Graph:
    """Builds the graph of these operators, at least one of which must have a start time."""
    tasks = device_tasks(rank, rows)
    moments = host_moments(rank, tasks)
    calls, moment_ns = waits.synchronizing_calls(tasks, moments)
    moments = moments.assign(time_ns=moment_ns)
    time_ns = np.concatenate([tasks["start_ns"], tasks["end_ns"], moment_ns])
    knows_synchronization = records_synchronization(rank)
    edges = Frame.concat(
        [
            *_device_edges(tasks),
            *_host_edges(tasks, moments),
            _after_tasks(tasks, calls, Link.SYNC, 2),
            _after_tasks(
                tasks,
                waits.unseen_waits(tasks, moments, knows_synchronization),
                Link.UNSEEN_WAIT,
                2,
            ),
        ]
    )
    ready_ns = np.full(len(time_ns), UNKNOWN)
    np.maximum.at(ready_ns, edges["target"], time_ns[edges["source"]])
    order = waits.unrecorded_order(tasks, ready_ns[: len(tasks)])
    edges = Frame.concat([edges, _after_tasks(tasks, order, Link.OTHER_STREAM, 0)])
    edges, is_pinned = _with_lags(_in_order(edges, time_ns), time_ns, tasks)
    return Graph(
        tasks,
        time_ns,
        moments["thread"],
        edges,
        is_pinned,
        knows_launches(tasks),
        knows_synchronization,
    )


def _edges(
    source: np.ndarray,
    target: np.ndarray,
    link: Link | np.ndarray,
    is_sure: bool | np.ndarray = True,
) -> Frame:
    count = len(source)
    link, is_sure = np.broadcast_to(link, count), np.broadcast_to(is_sure, count)
    return Frame(source=source, target=target, link=link, is_sure=is_sure)


def _after_tasks(tasks: Frame, pairs: waits.Pairs, link: Link | np.ndarray, block: int) -> Frame:
    """Returns edges from the ends of the awaited tasks to the waiters.

    The waiters are starts of tasks (`block` 0), their ends (1) or moments of the host (2).
    """
    count = len(tasks)
    return _edges(count + pairs.awaited, block * count + pairs.waiter, link, pairs.is_sure)


def _device_edges(tasks: Frame) -> list[Frame]:
    rows, work = np.arange(len(tasks)), tasks["work"]
    order, waiting = waits.stream_order(tasks), waits.waiting_tasks(tasks)
    is_wait = np.isin(work, (Work.EVENT_WAIT, Work.OTHER_WAIT))
    is_wait[waiting.waiter] = True
    after = np.where(work[order.awaited] == Work.COMPUTE, Link.AFTER_KERNEL, Link.AFTER_TASK)
    return [
        _edges(rows, len(tasks) + rows, np.where(is_wait, Link.WAIT, Link.RUN)),
        _after_tasks(tasks, order, after, 0),
        _after_tasks(tasks, waiting, Link.EVENT, 1),
    ]


def _host_edges(tasks: Frame, moments: Frame) -> list[Frame]:
    first, moment = 2 * len(tasks), moments["moment"]
    later = np.flatnonzero(~changes(moments["sequence"]))
    launches = np.flatnonzero(moment == Moment.LAUNCH)
    enqueues, dequeues = enqueues_of(moments)
    link = np.where(moment == Moment.SYNC_END, Link.SYNC_CALL, Link.HOST)
    link[dequeues] = Link.IDLE_QUEUE
    return [
        _edges(first + later - 1, first + later, link[later]),
        _edges(first + enqueues, first + dequeues, Link.QUEUE),
        _edges(first + launches, moments["task"][launches], Link.LAUNCH),
    ]


def _in_order(edges: Frame, time_ns: np.ndarray) -> Frame:
    """Sorts edges by their target's time, and drops those that point backwards.

    Among points of one instant, each follows what it depends on.
    """
    source, target = edges["source"], edges["target"]
    is_tie = (time_ns[source] == time_ns[target]) & edges["is_sure"]
    early, late, depth = source[is_tie], target[is_tie], np.zeros(len(time_ns), np.int64)
    for _round in range(_LONGEST_TIE):
        if (depth[late] > depth[early]).all():
            break
        np.maximum.at(depth, late, depth[early] + 1)
    place = np.empty(len(time_ns), np.int64)
    place[stable_order(time_ns, depth)] = np.arange(len(time_ns))
    forward = np.flatnonzero(place[source] < place[target])
    return edges.take(forward[stable_order(place[target[forward]])])


def _with_lags(edges: Frame, time_ns: np.ndarray, tasks: Frame) -> tuple[Frame, np.ndarray]:
    """Adds the edges' lags. Also returns which points are pinned.

    The source that came last keeps its measured lag; the others get the usual one, if that is less.
    """
    source, target, link, is_sure = (edges[key] for key in ("source", "target", "link", "is_sure"))
    gap_ns = time_ns[target] - time_ns[source]
    last = Groups.numbered(target, len(time_ns)).argmax(np.where(is_sure, -gap_ns, UNKNOWN))
    is_binding = np.zeros(len(edges), bool)
    is_binding[last[last >= 0]] = True

    # The host may have been late with a task whose launch is unknown.
    to_start = np.flatnonzero(is_binding & (target < len(tasks)))
    started = tasks.select("launch_ns", "launched_by_ns", "is_replayed").take(target[to_start])
    may_be_late = ~known(started["launch_ns"]) & ~started["is_replayed"]
    may_be_late &= started["launched_by_ns"] > time_ns[source[to_start]]
    is_late = np.zeros(len(edges), bool)
    is_late[to_start] = may_be_late & (gap_ns[to_start] > LONG_GAP_NS)
    is_pinned = np.zeros(len(time_ns), bool)
    is_pinned[target[is_late]] = True

    is_typical = is_binding & ~is_late
    usual_ns = Groups.numbered(link[is_typical], len(Link)).median(gap_ns[is_typical])
    usual_ns[Link.WAIT] = 0
    usual_ns = np.floor(np.nan_to_num(usual_ns, nan=_UNSEEN_LAG_NS))[link]
    lag_ns = np.where(is_binding, gap_ns, np.minimum(gap_ns, usual_ns))
    # An unseen wait is the one guess in favour of a saving: the host would go on sooner.
    is_hope = (link == Link.UNSEEN_WAIT) & ~is_sure
    hopeful_ns = np.where(is_sure, lag_ns, np.where(is_hope, gap_ns, np.nan))
    may_wait = np.isin(target, target[is_hope]) | _is_far_ahead(tasks, time_ns[target])
    hopeful_ns[may_wait & (link == Link.HOST)] = 0
    is_long = gap_ns > np.clip(10 * usual_ns, *_LAG_LIMITS_NS)
    is_lag = ~np.isin(link, (Link.RUN, Link.UNSEEN_WAIT, *HOST_WORK))
    return edges.without("is_sure").assign(
        is_binding=is_binding,
        is_unexplained=is_late | (is_long & is_lag),
        cautious_ns=np.where(is_hope, np.nan, lag_ns),
        hopeful_ns=hopeful_ns,
    ), is_pinned


def _is_far_ahead(tasks: Frame, time_ns: np.ndarray) -> np.ndarray:
    launched = tasks.select("launch_ns", "end_ns").take(known(tasks["launch_ns"]))
    counts = [np.searchsorted(np.sort(launched[key]), time_ns, "right") for key in launched]
    return counts[0] - counts[1] >= _FULL_STREAM
