"""The host's side: the moments at which it issues work, launches it and waits for it.

The threads that issue work form one sequence, since the main thread waits while autograd runs.
Each thread that empties torch_npu's task queue has a sequence of its own.
"""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.critical.tasks import NEVER, least_from_here_on
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.joins import AsOfIndex, find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank

ISSUING = 0
"""The sequence of the threads that issue work."""

_SYNCHRONIZES = (
    "(?i)synchronize(stream|device|event)|(stream|device|event|ctx)synchronize|^aclmdlExecute(V2)?$"
)


class Moment(IntEnum):
    """What the host does at a moment. At equal times, they come in this order."""

    SYNC_END = 0
    DEQUEUE_END = 1
    ENQUEUE = 2
    DEQUEUE_START = 3
    LAUNCH = 4
    SYNC_START = 5


@per_rank
def records_synchronization(rank: Rank) -> bool:
    """Whether a synchronizing call would be in the capture. A level 0 trace has no CANN calls."""
    calls = rank.table("calls")
    return bool(
        calls["level"].isin("acl", "runtime").any() or calls["name"].matches(_SYNCHRONIZES).any()
    )


def host_moments(rank: Rank, tasks: Frame) -> Frame:
    """Returns the host's moments around these tasks, sorted by sequence and time.

    time_ns, sequence, moment
    task             of a launch
    correlation      of an enqueue and the start of its dequeue
    call_start_ns    of the end of a synchronizing call
    drains_device    that call waits for every stream
    drains_stream    it waits for all that was launched on one stream
    """
    launched = np.flatnonzero(known(tasks["launch_ns"]))
    launches = _moments(
        Moment.LAUNCH, tasks["launch_ns"][launched], tasks["launch_thread"][launched], task=launched
    )
    first_ns = min(launches["time_ns"].min(initial=NEVER), tasks["start_ns"].min())
    span = first_ns, tasks["start_ns"].max() if launches else first_ns
    enqueues, dequeues = _queue_items(rank, *span)
    queue_threads = np.unique(dequeues["thread"])
    issues = Frame.concat([enqueues, launches.take(~np.isin(launches["thread"], queue_threads))])
    moments = Frame.concat(
        [launches, enqueues, dequeues, *_synchronizations(rank, span, issues, queue_threads)]
    )
    moments = moments.assign(sequence=find(queue_threads, moments["thread"]) + 1)
    moments = moments.take(stable_order(moments["sequence"], moments["time_ns"], moments["moment"]))
    return _before_their_effects(moments, tasks)


def enqueues_of(moments: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the enqueues, and those at which their dequeues start."""
    enqueues, dequeues = (
        np.flatnonzero((moments["moment"] == moment) & known(moments["correlation"]))
        for moment in (Moment.ENQUEUE, Moment.DEQUEUE_START)
    )
    found = find(moments["correlation"][enqueues], moments["correlation"][dequeues])
    return enqueues[found[found >= 0]], dequeues[found >= 0]


def _moments(moment: Moment, time_ns: np.ndarray, thread: np.ndarray, **more: np.ndarray) -> Frame:
    return Frame(more, moment=np.full(len(time_ns), moment), time_ns=time_ns, thread=thread)


def _queue_items(rank: Rank, first_ns: int, last_ns: int) -> tuple[Frame, Frame]:
    calls = rank.table("framework_calls").select(
        "level", "start_ns", "duration_ns", "thread", "correlation"
    )
    is_early = known(calls["start_ns"]) & (calls["start_ns"] <= last_ns)
    out = calls.take(is_early & calls["level"].isin("dequeue") & (end_ns(calls) >= first_ns))
    is_wanted = is_early & calls["level"].isin("enqueue")
    is_wanted &= calls["correlation"] >= out["correlation"].min(initial=NEVER)
    into = calls.take(is_wanted)
    starts, ends = (
        _moments(
            Moment.DEQUEUE_START, out["start_ns"], out["thread"], correlation=out["correlation"]
        ),
        _moments(Moment.DEQUEUE_END, end_ns(out), out["thread"]),
    )
    return (
        _moments(Moment.ENQUEUE, into["start_ns"], into["thread"], correlation=into["correlation"]),
        Frame.concat([starts, ends]),
    )


def _synchronizations(
    rank: Rank, span: tuple[int, int], issues: Frame, queue_threads: np.ndarray
) -> tuple[Frame, Frame]:
    """The starts and the ends of the calls that hold up a sequence."""
    calls = rank.table("calls").select("name", "start_ns", "duration_ns", "thread")
    calls = calls.take(calls["name"].matches(_SYNCHRONIZES))
    first_ns = min(span[0], issues["time_ns"].min(initial=NEVER))
    is_wanted = (end_ns(calls) >= first_ns) & (calls["start_ns"] <= span[1])
    calls = calls.take(is_wanted & (calls["duration_ns"] > 0))
    calls = calls.take(stable_order(calls["thread"], calls["start_ns"], -calls["duration_ns"]))
    # The runtime's call lies inside that of ACL.
    calls = calls.take(changes(calls["thread"]) | (calls["start_ns"] >= np.roll(end_ns(calls), 1)))
    if calls and issues:
        # A thread that waits while another goes on issuing work, as for a result, holds up nothing.
        one_key = np.zeros(len(issues), np.int64)
        last = AsOfIndex(one_key, issues["time_ns"]).latest(
            np.zeros(len(calls), np.int64), end_ns(calls), strictly=True
        )
        goes_on = issues["time_ns"][last] > calls["start_ns"] + calls["duration_ns"] // 2
        goes_on &= (last >= 0) & (issues["thread"][last] != calls["thread"])
        calls = calls.take(~goes_on | np.isin(calls["thread"], queue_threads))
    return (
        _moments(Moment.SYNC_START, calls["start_ns"], calls["thread"]),
        _moments(
            Moment.SYNC_END,
            end_ns(calls),
            calls["thread"],
            call_start_ns=calls["start_ns"],
            drains_device=calls["name"].matches("(?i)device|ctx"),
            drains_stream=calls["name"].matches("(?i)stream"),
        ),
    )


def _before_their_effects(moments: Frame, tasks: Frame) -> Frame:
    """Moves moments back so that none follows its effect, since the clocks differ by some µs."""
    time_ns, launches = moments["time_ns"].copy(), moments["task"] != UNKNOWN
    time_ns[launches] = np.minimum(time_ns[launches], tasks["start_ns"][moments["task"][launches]])
    time_ns = least_from_here_on(time_ns, moments["sequence"])
    enqueues, dequeues = enqueues_of(moments)
    time_ns[enqueues] = np.minimum(time_ns[enqueues], time_ns[dequeues])
    return moments.assign(time_ns=least_from_here_on(time_ns, moments["sequence"]))
