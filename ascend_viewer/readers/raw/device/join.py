"""Which launch each run on a device comes from.

The key is (stream, task, batch), and a graph's launch runs many times. Where lost slices have put
the two sides' batches out of step, or a key is not unique, time decides instead.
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


def launch_of_runs(
    launches: Frame, runs: Frame, host_clock: Clock | None, *, logs_flips: bool
) -> np.ndarray:
    """Each run's row of `launches`. Both have the key's columns; runs are in time order.

    Launches have `ticks` and runs `start_ns`. Without `host_clock` the two cannot be compared.
    """
    if len(launches) == 0 or len(runs) == 0:
        return np.full(len(runs), NO_ROW)
    is_in_step = _last_batches(launches) == _last_batches(runs)
    launch_keys, run_keys = _shared_keys(launches, runs, is_in_step & logs_flips)
    key_count = max(launch_keys.max(), run_keys.max()) + 1
    launch_counts = np.bincount(launch_keys, minlength=key_count)
    only_launch = np.full(key_count, NO_ROW)
    only_launch[launch_keys] = np.arange(len(launches))
    found = only_launch[run_keys]
    is_doubtful = (launch_counts[run_keys] > 1) | ~is_in_step[runs["stream"]]
    rows = np.flatnonzero(is_doubtful & (found != NO_ROW))
    if len(rows) == 0:
        return found
    doubtful = runs.take(rows).assign(key=run_keys[rows])
    launches = launches.assign(key=launch_keys)
    found[rows] = _by_time(launches, doubtful, host_clock) if host_clock else NO_ROW
    by_turn = _by_turn(launches, doubtful, launch_counts)
    trusts_turns = is_in_step[doubtful["stream"]] | (not logs_flips) | (host_clock is None)
    found[rows] = np.where(trusts_turns & (by_turn != NO_ROW), by_turn, found[rows])
    return found


def _last_batches(tasks: Frame) -> np.ndarray:
    last = np.zeros(_STREAM_COUNT, np.int32)
    np.maximum.at(last, tasks["stream"], tasks["batch"])
    return last


def _shared_keys(launches: Frame, runs: Frame, uses_batch: np.ndarray) -> list[np.ndarray]:
    """Small numbers for both sides' keys. Ids mostly count up, so their places in a table do."""
    batch_counts = np.where(uses_batch, _last_batches(launches) + 1, 1)
    first_series = np.cumsum(batch_counts) - batch_counts
    stream, task, batch = (
        np.concatenate([launches[name], runs[name]]) for name in ("stream", "task", "batch")
    )
    series = first_series[stream] + batch * uses_batch[stream]
    spans = np.zeros(batch_counts.sum(), np.int64)
    np.maximum.at(spans, series, task + 1)
    keys = (np.cumsum(spans) - spans)[series] + task
    is_sparse = spans.sum() > _MOST_PLACES_PER_TASK * len(keys)
    return np.split(group_rows(keys).ids if is_sparse else keys, [len(launches)])


def _by_turn(launches: Frame, runs: Frame, launch_counts: np.ndarray) -> np.ndarray:
    """The k-th run of a key is its k-th launch, provided that neither side lacks any."""
    series = group_rows(runs["key"], runs["context"]).ids
    is_complete = np.bincount(series)[series] == launch_counts[runs["key"]]
    first = (np.cumsum(launch_counts) - launch_counts)[runs["key"]]
    order = stable_order(launches["key"], launches["ticks"])
    return np.where(is_complete, order.take(first + cumulative_count(series), mode="clip"), NO_ROW)


def _by_time(launches: Frame, runs: Frame, host_clock: Clock) -> np.ndarray:
    """The last launch before each run, unless its stream has flipped since that launch ran."""
    launched_ns = host_clock.wall_ns(launches["ticks"])
    history = AsOfIndex(task_key(launches["stream"], launches["task"]), launched_ns)
    keys = task_key(runs["stream"], runs["task"])
    found = history.latest(keys, runs["start_ns"] + _CLOCK_SLACK_NS)
    first_batch = np.full(len(launches) + 1, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first_batch, found, runs["batch"])
    return np.where(runs["batch"] == first_batch[found], found, NO_ROW)
