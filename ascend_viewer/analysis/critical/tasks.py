"""The device's side: operators, copies and control tasks as one list, stream by stream."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.analysis.host.launches import launch_moments_of
from ascend_viewer.analysis.operators.columns import SAME_START_NS, end_ns
from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.intervals import Intervals, Nesting
from ascend_viewer.columns.joins import AsOfIndex
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import Role

NEVER = int(np.iinfo(np.int64).max)
LONG_GAP_NS = 10_000
"""A stream that stands still for longer than this is waiting for something."""
CLOCK_ERROR_NS = 50_000
"""A task that starts longer than this before its launch is not that launch's."""


class Work(IntEnum):
    COMPUTE = 0
    COMMUNICATION = 1
    COPY = 2
    RECORD = 3
    EVENT_WAIT = 4
    OTHER_WAIT = 5
    GRAPH_START = 6
    CONTROL = 7


_PATTERNS = {
    Work.RECORD: "(?i)event.?record",
    Work.EVENT_WAIT: "(?i)event.?wait|wait.?event",
    Work.GRAPH_START: "(?i)model.?execute",
    Work.OTHER_WAIT: "(?i)wait",
    Work.COPY: "(?i)memcpy|memset|dma",
}
_CONTROL_CALLS = "Event|Execute"
_ROUNDING_NS = 1_000


def device_tasks(rank: Rank, rows: range) -> Frame:
    """These operators and the other tasks of their time. A collective is one task.

    start_ns, end_ns, name, stream
    work                       a `Work`
    operator                   its row of the operators, or -1
    lane                       its stream from 0; operators without one share a lane by group
    launch_ns, launch_thread   unknown too where it is replayed
    is_replayed                it belongs to a graph, which the host launches as a whole
    launched_after_ns, launched_by_ns   bounds of its launch, from its neighbours on the stream
    """
    operators = _operators(rank, rows)
    others = _tasks_around(rank, operators, rows)
    operators, others = _without_duplicates(operators, others)
    tasks = Frame.concat([operators, others])
    has_stream = known(tasks["stream"])
    is_computing = tasks["work"] == Work.COMPUTE
    lanes = group_rows(tasks["stream"], tasks["group"].only(~has_stream), is_computing | has_stream)
    tasks = tasks.assign(lane=lanes.ids.astype(np.int64))
    tasks = tasks.take(stable_order(tasks["lane"], tasks["order_ns"], tasks["end_ns"]))
    tasks = _with_launches(rank, _without_small_overlaps(tasks))
    return _with_missing_launches(tasks) if knows_launches(tasks) else tasks


def knows_launches(tasks: Frame) -> bool:
    """Whether the launches of nearly all operators, or of their graphs, are known."""
    is_launched = known(tasks["launch_ns"]) | tasks["is_replayed"]
    return bool(
        known(tasks["launch_ns"]).any() and is_launched[tasks["operator"] >= 0].mean() >= 0.9
    )


def least_from_here_on(values: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """For rows sorted by lane: the least of each value and the later ones of its lane."""
    distinct, ranks = np.unique(values, return_inverse=True)
    offsets = lanes * len(distinct)
    return distinct[np.minimum.accumulate((ranks + offsets)[::-1])[::-1] - offsets]


def _operators(rank: Rank, rows: range) -> Frame:
    operators = rank.operators.take(slice(rows.start, rows.stop))
    communicates = operators["is_communication"]
    return (
        operators.select("start_ns", "name", "stream", "model", "group")
        .assign(
            end_ns=operators["start_ns"] + np.maximum(operators["duration_ns"], 0),
            work=np.where(communicates, Work.COMMUNICATION, Work.COMPUTE),
            operator=np.arange(rows.start, rows.stop),
            is_collective=operators["role"].isin(Role.COLLECTIVE),
            # Such a kernel lasts as long as the collective that it expands into tasks.
            expands=communicates & operators["core"].isin("AI_CPU"),
        )
        .take(known(operators["start_ns"]))
    )


def _tasks_around(rank: Rank, operators: Frame, rows: range) -> Frame:
    tasks = rank.table("tasks").select(
        "start_ns", "duration_ns", "name", "kind", "stream", "model", "arguments"
    )
    first_ns = operators["start_ns"][0] - SAME_START_NS if rows.start else 0
    is_last = rows.stop == len(rank.operators)
    last_ns = operators["end_ns"].max() if is_last else operators["start_ns"][-1] + SAME_START_NS
    tasks = tasks.take(slice(*np.searchsorted(tasks["start_ns"], (first_ns, last_ns))))
    tasks = tasks.take((tasks["duration_ns"] >= 0) & known(tasks["stream"]))
    # A placeholder stands in for the task that it is named after.
    kinds = tasks["name"].only(tasks["kind"].contains("place_holder")).fill(tasks["kind"])
    work = np.select([kinds.matches(p) for p in _PATTERNS.values()], list(_PATTERNS), Work.CONTROL)
    return tasks.without("kind", "duration_ns").assign(
        end_ns=end_ns(tasks),
        order_ns=tasks["start_ns"],
        work=work,
        operator=np.full(len(tasks), -1),
    )


def _without_duplicates(operators: Frame, others: Frame) -> tuple[Frame, Frame]:
    """Drops the tasks that are operators or parts of them. The operators take their streams."""
    is_event = np.isin(others["work"], (Work.RECORD, Work.EVENT_WAIT))
    rest = others.take(~is_event)
    own = _own_tasks(operators, rest)
    operators = operators.assign(
        stream=np.where(own >= 0, take_or_unknown(rest["stream"], own), operators["stream"]),
        # Two sources may differ by more than an event's record lasts.
        order_ns=np.where(own >= 0, take_or_unknown(rest["start_ns"], own), operators["start_ns"]),
    )
    if not rest:
        return operators, others
    running = Nesting(operators["stream"], operators["start_ns"], operators["end_ns"])
    middle_ns = rest["start_ns"] + (rest["end_ns"] - rest["start_ns"]) // 2
    is_part = running.innermost(rest["stream"], middle_ns) >= 0
    is_part[own[own >= 0]] = True
    # A collective's further planes are streams of their own, with waits and without operators.
    collectives = operators.take(operators["is_collective"])
    busy = Intervals.union_of(collectives["start_ns"], collectives["end_ns"])
    is_plane = np.isin(rest["stream"], rest["stream"][rest["work"] == Work.OTHER_WAIT])
    is_plane &= ~np.isin(rest["stream"], operators["stream"])
    is_part |= is_plane & (busy.covered_ns(middle_ns, middle_ns + 1) > 0)
    kept = is_event.copy()
    kept[~is_event] = ~is_part
    return operators, others.take(kept)


def _own_tasks(operators: Frame, tasks: Frame) -> np.ndarray:
    """The task that each operator is, or that a collective begins with; or -1."""
    best, least = np.full(len(operators), -1), np.full(len(operators), NEVER)
    nearest = np.searchsorted(tasks["start_ns"], operators["start_ns"])
    for offset in (0, -1, 1, -2, 2) if tasks else ():
        rows = np.clip(nearest + offset, 0, len(tasks) - 1)
        apart_ns = np.abs(tasks["start_ns"][rows] - operators["start_ns"])
        longer_ns = tasks["end_ns"][rows] - operators["end_ns"]
        fits = (apart_ns <= SAME_START_NS) & (longer_ns <= _ROUNDING_NS)
        fits &= (tasks["stream"][rows] == operators["stream"]) | ~known(operators["stream"])
        # A collective does not begin with another operator's kernel, which is no copy or wait.
        is_kernel = tasks["work"][rows] == Work.CONTROL
        misfit_ns = np.where(operators["is_collective"], is_kernel, np.abs(longer_ns))
        better = fits & (apart_ns + misfit_ns < least)
        best[better], least[better] = rows[better], (apart_ns + misfit_ns)[better]
    return best


def _without_small_overlaps(tasks: Frame) -> Frame:
    start_ns = least_from_here_on(tasks["start_ns"], tasks["lane"])
    next_ns = np.where(np.roll(changes(tasks["lane"]), -1), NEVER, np.roll(start_ns, -1))
    is_slight = tasks["end_ns"] - _ROUNDING_NS <= next_ns
    ends_ns = np.where(is_slight, np.minimum(tasks["end_ns"], next_ns), tasks["end_ns"])
    return tasks.assign(start_ns=start_ns, end_ns=ends_ns)


def _with_launches(rank: Rank, tasks: Frame) -> Frame:
    moments = launch_moments_of(rank, tasks.select("stream").assign(start_ns=tasks["order_ns"]))
    launch_ns, thread = moments["launch_ns"], moments["launch_thread"]
    controls = np.flatnonzero(tasks["work"] >= Work.RECORD)
    # An arrow that ends close to a control task may be that of the operator beside it.
    borrowed = controls[np.isin(launch_ns[controls], launch_ns[tasks["operator"] >= 0])]
    launch_ns[borrowed] = UNKNOWN
    unlinked = controls[launch_ns[controls] == UNKNOWN]
    launch_ns[unlinked], thread[unlinked] = _connected_calls(rank, tasks.take(unlinked))
    starts_graph = tasks["work"] == Work.GRAPH_START
    is_replayed = known(tasks["model"]) & ~starts_graph & starts_graph.any()
    is_launched = known(launch_ns) & ~is_replayed
    is_launched &= launch_ns <= tasks["start_ns"] + CLOCK_ERROR_NS
    lanes = tasks["lane"]
    backwards = np.where(is_launched, -launch_ns, NEVER)[::-1], (lanes.max() - lanes)[::-1]
    return tasks.without("order_ns", "arguments", "model", "group").assign(
        launch_ns=where_known(launch_ns, is_launched),
        launch_thread=thread,
        is_replayed=is_replayed,
        launched_after_ns=-least_from_here_on(*backwards)[::-1],
        launched_by_ns=least_from_here_on(np.where(is_launched, launch_ns, NEVER), lanes),
    )


def _with_missing_launches(tasks: Frame) -> Frame:
    """Gives a task without a launch that follows a gap the latest launch that it can have had."""
    is_launched = known(tasks["launch_ns"])
    is_stray = ~is_launched & ~tasks["is_replayed"] & (tasks["launched_by_ns"] != NEVER)
    is_stray &= ~np.isin(tasks["work"], (Work.RECORD, Work.EVENT_WAIT, Work.OTHER_WAIT))
    is_stray &= tasks["start_ns"] - np.roll(tasks["end_ns"], 1) > LONG_GAP_NS
    strays, launched = np.flatnonzero(is_stray), np.flatnonzero(is_launched)
    launch_ns, thread = tasks["launch_ns"].copy(), tasks["launch_thread"].copy()
    launch_ns[strays] = np.minimum(tasks["start_ns"], tasks["launched_by_ns"])[strays]
    thread[strays] = thread[launched[np.searchsorted(launched, strays)]]
    return tasks.assign(launch_ns=launch_ns, launch_thread=thread)


def _connected_calls(rank: Rank, tasks: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The start and thread of the call with each task's `connection_id`."""
    calls = rank.table("calls").select("name", "start_ns", "thread", "arguments")
    calls = calls.take(calls["name"].matches(_CONTROL_CALLS) if tasks else slice(0))
    ids = _connection_ids(calls["arguments"])
    calls, ids = calls.take(ids >= 0), ids[ids >= 0]
    found = np.full(len(tasks), -1)
    if calls:
        found = AsOfIndex(ids, calls["start_ns"]).latest(
            _connection_ids(tasks["arguments"]), tasks["start_ns"] + CLOCK_ERROR_NS
        )
    return take_or_unknown(calls["start_ns"], found), take_or_unknown(calls["thread"], found)


def _connection_ids(arguments: Text) -> np.ndarray:
    """Returns the `connection_id` in each row's arguments, or -1."""
    texts = arguments.to_arrow().dictionary_decode()
    found = pc.extract_regex(texts, r'"connection_id":\s*"?(?P<id>\d{1,18})\b')
    return arrow.to_numpy(pc.struct_field(found, "id").cast(pa.int64()), null=-1)
