"""The stretches in which the device did nothing, and what it was waiting for."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.host.launches import launch_moments, operator_launches
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import kept_time
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.growing import in_blocks
from ascend_viewer.columns.intervals import Intervals, Nesting
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import USER_LEVEL
from ascend_viewer.model.scope import Scope


class Cause(IntEnum):
    UNKNOWN = -1
    HOST = 0
    DEVICE = 1
    LAUNCH = 2


CAUSE_NAMES = (N_("host was late"), N_("copy or wait on the device"), N_("launch overhead"))

_SHORTEST_EXPLAINED_NS = 5_000
_MOST_GAPS_OF_A_CALL = 8
_HOLDING_TASKS = ("memcpy", "dma", "wait")


def idle_in(scope: Scope) -> Intervals:
    """Free time, less what operators outside the scope's model fill."""
    free = overlap_in(scope).free
    if not scope.picks_rows:
        return free
    return free & overlap_in(scope.keeping()).free


def gaps_between(rank: Rank, idle: Intervals) -> Frame:
    """A row per gap, with the operator rows that started last `before` it and first `after` it."""
    starts_ns = rank.operators["start_ns"]
    after = np.searchsorted(starts_ns, idle.end_ns)
    follows = after < len(starts_ns)
    if (kept := kept_time(rank)) is not None:  # what followed the end of a span was left out
        follows &= kept.holds(idle.end_ns)
    return Frame(
        start_ns=idle.start_ns,
        duration_ns=idle.end_ns - idle.start_ns,
        before=after - 1,
        after=np.where(follows, after, -1),
    )


def with_causes(rank: Rank, gaps: Frame) -> Frame:
    """Add each gap's `cause`, and the host call behind it:

    call, call_start_ns    its name and start
    call_table, call_row   where it stands in the model
    call_ns                how much of the gap it takes
    """
    launch_ns = take_or_unknown(launch_moments(rank)["launch_ns"], gaps["after"])
    is_launched = launch_ns != UNKNOWN
    is_late = is_launched & (launch_ns > gaps["start_ns"])
    is_long = gaps["duration_ns"] >= _SHORTEST_EXPLAINED_NS
    is_held = np.zeros(len(gaps), bool)
    is_held[is_long & ~is_late] = _held_by_a_task(rank, gaps.take(is_long & ~is_late))
    cause = np.select(
        [is_late, is_held, is_launched], [Cause.HOST, Cause.DEVICE, Cause.LAUNCH], Cause.UNKNOWN
    )
    blames_host = is_long & np.isin(cause, (Cause.HOST, Cause.UNKNOWN))
    blamed = gaps.take(blames_host)
    calls = calls_behind(rank, blamed, _handed_over_ns(rank, blamed["after"]))
    rows = np.where(blames_host, np.cumsum(blames_host) - 1, -1)
    return gaps.assign(cause=cause, **{name: take_or_unknown(calls[name], rows) for name in calls})


def _held_by_a_task(rank: Rank, gaps: Frame) -> np.ndarray:
    """Whether the next operator's stream is in a copy or a wait halfway through the gap."""
    if not gaps:
        return np.zeros(0, bool)
    tasks = rank.table("tasks").select("kind", "stream", "start_ns", "duration_ns")
    holds = tasks["kind"].where(lambda kind: any(word in kind.lower() for word in _HOLDING_TASKS))
    tasks = tasks.take(holds & (end_ns(tasks) != UNKNOWN))
    streams = take_or_unknown(rank.operators["stream"], gaps["after"])
    running = Nesting(tasks["stream"], tasks["start_ns"], end_ns(tasks))
    return running.innermost(streams, gaps["start_ns"] + gaps["duration_ns"] // 2) >= 0


def _handed_over_ns(rank: Rank, operators: np.ndarray) -> np.ndarray | None:
    """When the framework's call for each of these operator rows returned."""
    if not (calls := rank.table("framework_calls")):
        return None
    rows = take_or_unknown(operator_launches(rank)["framework_call"], operators).clip(-1)
    return end_ns(
        Frame({name: take_or_unknown(calls[name], rows) for name in ("start_ns", "duration_ns")})
    )


def calls_behind(rank: Rank, gaps: Frame, handed_over_ns: np.ndarray | None = None) -> Frame:
    """Returns the host call behind each gap, in the columns that `with_causes` describes.

    It is the shortest call that fills half of the gap or more, or else the one that fills the most.
    A framework call that starts after the gap's `handed_over_ns` is not to blame: the next
    operator was already in the task queue.
    """
    idle = Intervals(gaps["start_ns"], end_ns(gaps))
    calls = Frame.concat([_meeting(rank, idle, *found) for found in _suspects(rank).items()])
    call = np.repeat(np.arange(len(calls)), calls["gap_count"])
    gap = ranges_of(calls["first_gap"], calls["gap_count"])
    if handed_over_ns is not None:
        is_later = known(handed_over_ns)[gap] & (calls["start_ns"][call] >= handed_over_ns[gap])
        is_suspect = ~(is_later & calls["table"].isin("framework_calls")[call])
        call, gap = call[is_suspect], gap[is_suspect]
    inside_ns = np.minimum(end_ns(calls)[call], idle.end_ns[gap])
    inside_ns -= np.maximum(calls["start_ns"][call], idle.start_ns[gap])
    fills = 2 * inside_ns >= gaps["duration_ns"][gap]
    merit = np.where(fills, np.iinfo(np.int64).max - calls["duration_ns"][call], inside_ns)
    best_merit = np.zeros(len(gaps), np.int64)
    np.maximum.at(best_merit, gap, merit)
    winners = np.flatnonzero(merit == best_merit[gap])
    pair = np.full(len(gaps), -1)
    pair[gap[winners]] = winners
    chosen = np.append(call, -1)[pair]
    return Frame(
        call=take_or_unknown(calls["name"], chosen),
        call_start_ns=take_or_unknown(calls["start_ns"], chosen),
        call_table=take_or_unknown(calls["table"], chosen),
        call_row=take_or_unknown(calls["row"], chosen),
        call_ns=take_or_unknown(inside_ns, pair),
    )


@per_rank
def _suspects(rank: Rank) -> dict[str, np.ndarray]:
    """For each host table, a mask of the calls that users would see as holding the device up."""
    calls, framework = rank.table("calls"), rank.table("framework_calls")
    has_acl = calls["level"].isin("acl").any()
    is_public = ~calls["level"].isin(USER_LEVEL, *(["runtime"] if has_acl else []))
    if known(launching := launch_moments(rank)["launch_thread"]).any():
        # Threads that never ask for device work, such as watchdogs, sleep through every gap.
        threads = np.concatenate([launching, framework["thread"]])
        threads = threads[np.append(True, threads[1:] != threads[:-1])]
        is_public &= np.isin(calls["thread"], threads) | (calls["thread"] == calls["process"])
    is_step = framework["is_step"]
    is_work = framework["level"].isin("operator", "gc") & ~is_step
    return {"calls": is_public, "framework_calls": is_work}


def _meeting(rank: Rank, idle: Intervals, table: str, chosen: np.ndarray) -> Frame:
    """The chosen calls that overlap a gap, each with the first such gap and their number."""
    calls = rank.table(table).select("name", "start_ns", "duration_ns")
    from_ns, to_ns = idle.extent_ns
    chosen = chosen & known(calls["start_ns"]) & (calls["duration_ns"] > 0)
    gap_starts_ns = np.append(idle.start_ns, np.iinfo(np.int64).max)

    def that_meet(some: Frame) -> Frame:
        start_ns, duration_ns = (calls[name][some["row"]] for name in ("start_ns", "duration_ns"))
        meets = (start_ns < to_ns) & (start_ns + duration_ns > from_ns)
        some, start_ns, duration_ns = some.take(meets), start_ns[meets], duration_ns[meets]
        first = np.searchsorted(idle.end_ns, start_ns, "right")
        return some.assign(first_gap=first).take(gap_starts_ns[first] < start_ns + duration_ns)

    meeting = in_blocks(that_meet, Frame(row=np.flatnonzero(chosen)))
    rows, first_gap = meeting["row"], meeting["first_gap"]
    calls = calls.take(rows).assign(row=rows, table=Text.repeat(table, len(rows)))
    stop_gap = np.searchsorted(idle.start_ns, end_ns(calls))
    # A call that many gaps pass through merely wraps others, and pairing it with all is costly.
    first_gap = np.maximum(first_gap, stop_gap - _MOST_GAPS_OF_A_CALL)
    return calls.assign(first_gap=first_gap, gap_count=stop_gap - first_gap)
