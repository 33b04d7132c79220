"""The tasks that kernels on the AI CPU queue, each tied to the kernel that queued it.

Such a task is in the device's log but has no launch on the host. Its kernel may end long before
it, and may run while the previous collective is still going.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups, changes, cumulative_count, group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device.aicpu import AicpuRecords
from ascend_viewer.readers.raw.format.batches import stored_batches_of
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT, task_key
from ascend_viewer.readers.raw.host.aicpu_streams import AicpuStreams, groups_on

_FIRST, _LAST = 0, 1
_WAIT_FOR_AI_CORE = "C_CORE_SQE"
"""The kind of task by which an MC2 kernel's main stream waits for the next tile."""


@dataclass(frozen=True)
class Expansion:
    kernels: Frame
    """`frames.EXPANDING_KERNELS`."""
    tasks: Frame
    """`frames.EXPANDED_TASKS`."""

    @classmethod
    def join(
        cls,
        executions: Frame,
        kernel_rows: np.ndarray,
        records: AicpuRecords,
        streams: AicpuStreams,
        flips: Frame,
    ) -> Expansion:
        """Ties tasks to the kernels whose executions are `kernel_rows`.

        `flips` are the device's.
        """
        tasks = _tasks_among(executions, records, streams, flips)
        kernels = executions.select("stream", "ticks", "end", "launch").take(kernel_rows)
        kernels = _with_groups(kernels.assign(execution=kernel_rows), records, streams)
        first, last = (_marked(edge, kernels, tasks, records) for edge in (_FIRST, _LAST))
        tasks = tasks.assign(kernel=_owners(tasks, kernels, first, last, records.tasks))
        main_streams = pick(tasks["stream"].astype(np.int32), np.maximum(first, last), NO_ROW)
        is_unmarked = main_streams == NO_ROW
        main_streams[is_unmarked] = _streams_that_wait_for_tiles(tasks, kernels)[is_unmarked]
        tasks = tasks.assign(is_main=pick(main_streams, tasks["kernel"], NO_ROW) == tasks["stream"])
        kernels = kernels.assign(occurrence=cumulative_count(kernels["launch"]) + 1)
        return cls(kernels.select(*frames.EXPANDING_KERNELS), tasks.select(*frames.EXPANDED_TASKS))


def _tasks_among(
    executions: Frame, records: AicpuRecords, streams: AicpuStreams, flips: Frame
) -> Frame:
    """The executions without a launch on the streams that either side's records name."""
    entries = records.tasks
    named = entries.select("stream", "group").take(group_rows(entries["stream"]).first_rows)
    groups = groups_on(executions["stream"], Frame.concat([named, streams.of_tasks]))
    is_bare = (executions["launch"] == NO_ROW) & (executions["context"] == NO_CONTEXT)
    rows = np.flatnonzero(is_bare & (groups != 0))
    tasks = executions.select(
        *("stream", "task", "kind", "ticks", "end", "start_ns", "duration_ns", "is_captured")
    ).take(rows)
    tasks = tasks.assign(execution=rows, batch=stored_batches_of(tasks, flips))
    entry = _entries_of(tasks, entries.assign(batch=stored_batches_of(entries, records.flips)))
    group = np.where(entry == NO_ROW, groups[rows], pick(entries["group"], entry, 0))
    return tasks.assign(entry=entry, group=group)


def _entries_of(tasks: Frame, entries: Frame) -> np.ndarray:
    """Each task's row of `entries`: the last one with its ids and batch before it ended.

    A lost flip puts the two sides' batches out of step, so the rest are matched without them.
    """
    found = np.full(len(tasks), NO_ROW)
    for names in (("stream", "task", "batch"), ("stream", "task")):
        is_free = np.ones(len(entries) + 1, bool)
        is_free[found] = False
        rows, free = np.flatnonzero(found == NO_ROW), np.flatnonzero(is_free[:-1])
        own = task_key(*(tasks[name][rows] for name in names))
        theirs = task_key(*(entries[name][free] for name in names))
        latest = AsOfIndex(theirs, entries["ticks"][free]).latest(own, tasks["end"][rows])
        # An entry describes one task: the first that ran after it.
        firsts = Groups.numbered(latest + 1, len(free) + 1).first_rows[1:]
        found[rows[firsts[firsts != NO_ROW]]] = free[firsts != NO_ROW]
    return found


def _with_groups(kernels: Frame, records: AicpuRecords, streams: AicpuStreams) -> Frame:
    """Adds each kernel's group: that of its record, else of its stream, else of its tasks."""
    begun = records.collectives
    owners = _kernels_running(begun["stream"], begun["ticks"], kernels["stream"], kernels)
    stated = np.zeros(len(kernels) + 1, np.uint64)
    stated[owners] = begun["group"]
    groups = np.where(stated[:-1], stated[:-1], groups_on(kernels["stream"], streams.of_kernels))
    if not groups.all():
        groups = np.where(groups, groups, _sole_groups_queued(kernels, records.tasks))
    return kernels.assign(group=groups, is_ordinary=stated[:-1] != 0)


def _sole_groups_queued(kernels: Frame, entries: Frame) -> np.ndarray:
    """The group of the tasks that were queued while each kernel ran; 0 unless there is just one."""
    entries = entries.select("ticks", "group").take(stable_order(entries["ticks"]))
    first = np.searchsorted(entries["ticks"], kernels["ticks"], "left")
    last = np.searchsorted(entries["ticks"], kernels["end"], "right") - 1
    stretches = np.append(np.cumsum(changes(entries["group"])), 0)
    is_sole = (first <= last) & (stretches[first] == stretches[last])
    return pick(entries["group"], np.where(is_sole, first, NO_ROW), 0)


def _marked(edge: int, kernels: Frame, tasks: Frame, records: AicpuRecords) -> np.ndarray:
    """Each kernel's row of `tasks` that is marked as this edge of its collective."""
    marks = records.marks.take(records.marks["edge"] == edge)
    owners = _kernels_running(marks["kernel_stream"], marks["ticks"], kernels["stream"], kernels)
    marks = marks.assign(batch=stored_batches_of(marks, records.flips), kernel=owners)
    marks = marks.take(owners != NO_ROW)
    # A mark may be written after its task has run, but no task runs before its kernel.
    found = _entries_of(tasks, marks.assign(ticks=kernels["ticks"][marks["kernel"]]))
    marked = np.full(len(kernels), NO_ROW)
    marked[marks["kernel"][found[found != NO_ROW]]] = np.flatnonzero(found != NO_ROW)
    return marked


def _owners(
    tasks: Frame, kernels: Frame, first: np.ndarray, last: np.ndarray, entries: Frame
) -> np.ndarray:
    """Returns each task's row of `kernels`: the kernel of its group in whose window it ends.

    The start would mislead: a side stream's first wait often begins during the previous collective.
    A window reaches from the task marked first to the one marked last. Without marks it is the
    kernel's own span, which may miss tasks, so there the time at which a task was queued decides.
    """
    groups = group_rows(np.concatenate([kernels["group"], tasks["group"]])).ids
    kernel_groups, task_groups = np.split(groups, [len(kernels)])
    start = np.where(first == NO_ROW, kernels["ticks"], pick(tasks["ticks"], first, 0))
    end = np.where(last == NO_ROW, kernels["end"], pick(tasks["end"], last, 0))
    ending_in = AsOfIndex(kernel_groups, -end).latest(task_groups, -tasks["end"])
    ending_in[pick(start, ending_in, 0) > tasks["end"]] = NO_ROW
    queued_ticks = pick(entries["ticks"], tasks["entry"], -1)
    queued_in = _kernels_running(task_groups, queued_ticks, kernel_groups, kernels)
    lacks_mark = pick((first == NO_ROW) | (last == NO_ROW), queued_in, False)
    return np.where((ending_in == NO_ROW) | lacks_mark, queued_in, ending_in)


def _streams_that_wait_for_tiles(tasks: Frame, kernels: Frame) -> np.ndarray:
    """For each kernel, the stream of its group's latest wait for the AI Core, or -1."""
    waits = tasks.select("group", "end", "stream").take(tasks["kind"].isin(_WAIT_FOR_AI_CORE))
    groups = group_rows(np.concatenate([waits["group"], kernels["group"]])).ids
    latest = AsOfIndex(groups[: len(waits)], waits["end"]).latest(
        groups[len(waits) :], kernels["end"]
    )
    return pick(waits["stream"].astype(np.int32), latest, NO_ROW)


def _kernels_running(
    keys: np.ndarray, ticks: np.ndarray, kernel_keys: np.ndarray, kernels: Frame
) -> np.ndarray:
    """The row of the kernel with each key that was running at each time."""
    found = AsOfIndex(kernel_keys, kernels["ticks"]).latest(keys, ticks)
    return np.where(ticks <= pick(kernels["end"], found, 0), found, NO_ROW)
