"""Which launch each execution on a device comes from.

The key is (stream, task, batch), and a graph's launch is executed many times. Where lost slices
have put the two sides' batches out of step, or a key is not unique, time decides instead.
"""

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.ids import task_key

_CLOCK_SLACK_NS = 1_000_000
"""The clocks drift apart, so a task may seem to start a little before its launch."""
_STREAM_COUNT = 2**16
_MOST_PLACES_PER_TASK = 2


def launch_of_executions(
    launches: Frame, executions: Frame, host_clock: Clock | None, *, logs_flips: bool
) -> np.ndarray:
    """Each execution's row of `launches`. Executions are in time order.

    Without `host_clock`, the launches' `ticks` cannot be compared with the executions' `start_ns`.
    """
    if len(launches) == 0 or len(executions) == 0:
        return np.full(len(executions), NO_ROW)
    last_batches = _last_batches(launches)
    is_in_step = last_batches == _last_batches(executions)
    batch_counts = np.where(is_in_step & logs_flips, last_batches + 1, 1)
    launch_keys, execution_keys = _shared_keys(launches, executions, batch_counts)
    key_count = max(launch_keys.max(), execution_keys.max()) + 1
    launch_counts = np.bincount(launch_keys, minlength=key_count)
    only_launch = np.full(key_count, NO_ROW)
    only_launch[launch_keys] = np.arange(len(launches))
    found = only_launch[execution_keys]
    is_doubtful = (launch_counts[execution_keys] > 1) | ~is_in_step[executions["stream"]]
    rows = np.flatnonzero(is_doubtful & (found != NO_ROW))
    if len(rows) == 0:
        return found
    doubtful = executions.take(rows).assign(key=execution_keys[rows])
    launches = launches.assign(key=launch_keys)
    found[rows] = _by_time(launches, doubtful, host_clock) if host_clock else NO_ROW
    in_order = _in_order(launches, doubtful, launch_counts)
    trusts_order = is_in_step[doubtful["stream"]] | (not logs_flips) | (host_clock is None)
    found[rows] = np.where(trusts_order & (in_order != NO_ROW), in_order, found[rows])
    return found


def _last_batches(tasks: Frame) -> np.ndarray:
    last = np.zeros(_STREAM_COUNT, np.int32)
    np.maximum.at(last, tasks["stream"], tasks["batch"])
    return last


def _shared_keys(launches: Frame, executions: Frame, batch_counts: np.ndarray) -> list[np.ndarray]:
    """Number the keys of both sides alike, with numbers small enough to index an array.

    Task ids mostly count up from 0, so each (stream, batch) gets a range as long as its highest id.
    The batch is ignored on a stream whose count is 1.
    """
    first_range = np.cumsum(batch_counts) - batch_counts
    stream, task, batch = (
        np.concatenate([launches[name], executions[name]]) for name in ("stream", "task", "batch")
    )
    ranges = first_range[stream] + batch * (batch_counts > 1)[stream]
    spans = np.zeros(batch_counts.sum(), np.int64)
    np.maximum.at(spans, ranges, task + 1)
    keys = (np.cumsum(spans) - spans)[ranges] + task
    is_sparse = spans.sum() > _MOST_PLACES_PER_TASK * len(keys)
    return np.split(group_rows(keys).ids if is_sparse else keys, [len(launches)])


def _in_order(launches: Frame, executions: Frame, launch_counts: np.ndarray) -> np.ndarray:
    """Pair a key's k-th execution with its k-th launch, if both sides have equally many."""
    alike = group_rows(executions["key"], executions["context"]).ids
    is_complete = np.bincount(alike)[alike] == launch_counts[executions["key"]]
    first = (np.cumsum(launch_counts) - launch_counts)[executions["key"]]
    order = stable_order(launches["key"], launches["ticks"])
    return np.where(is_complete, order.take(first + cumulative_count(alike), mode="clip"), NO_ROW)


def _by_time(launches: Frame, executions: Frame, host_clock: Clock) -> np.ndarray:
    """The last launch before each execution, unless its stream has flipped since that ran."""
    launched_ns = host_clock.wall_ns(launches["ticks"])
    launch_times = AsOfIndex(task_key(launches["stream"], launches["task"]), launched_ns)
    keys = task_key(executions["stream"], executions["task"])
    found = launch_times.latest(keys, executions["start_ns"] + _CLOCK_SLACK_NS)
    first_batch = np.full(len(launches) + 1, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first_batch, found, executions["batch"])
    return np.where(executions["batch"] == first_batch[found], found, NO_ROW)
