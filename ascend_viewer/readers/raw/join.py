"""Which launch each run on a device comes from.

The key is (stream, task, batch), and a graph's launch runs many times. Where lost slices have put
the two sides' batches out of step, or a key is not unique, time decides instead.
"""

import numpy as np

from ascend_viewer.model.frame import Frame
from ascend_viewer.model.sorting import group_rows, stable_order
from ascend_viewer.readers.raw.matching import NO_ROW, History, task_key, turns

_CLOCK_SLACK_NS = 1_000_000
"""The clocks drift apart, so a task may seem to start a little before its launch."""
_STREAM_COUNT = 2**16


def launch_of_runs(launches: Frame, runs: Frame, *, logs_flips: bool) -> np.ndarray:
    """Each run's row of `launches`. Both have the key's columns; runs are in time order.

    Launches have `ticks` and, if the clocks are known, `time_ns`; runs then have `start_ns`.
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
    has_clocks = "time_ns" in launches
    found[rows] = _by_time(launches, doubtful) if has_clocks else NO_ROW
    by_turn = _by_turn(launches, doubtful, launch_counts)
    trusts_turns = is_in_step[doubtful["stream"]] | (not logs_flips) | (not has_clocks)
    found[rows] = np.where(trusts_turns & (by_turn != NO_ROW), by_turn, found[rows])
    return found


def _last_batches(tasks: Frame) -> np.ndarray:
    last = np.zeros(_STREAM_COUNT, np.int32)
    np.maximum.at(last, tasks["stream"], tasks["batch"])
    return last


def _shared_keys(launches: Frame, runs: Frame, uses_batch: np.ndarray) -> list[np.ndarray]:
    stream, task, batch = (
        np.concatenate([launches[name], runs[name]]) for name in ("stream", "task", "batch")
    )
    keys = group_rows(group_rows(stream, batch * uses_batch[stream]).ids, task).ids
    return np.split(keys, [len(launches)])


def _by_turn(launches: Frame, runs: Frame, launch_counts: np.ndarray) -> np.ndarray:
    """The k-th run of a key is its k-th launch, provided that neither side lacks any."""
    series = group_rows(runs["key"], runs["context"]).ids
    is_complete = np.bincount(series)[series] == launch_counts[runs["key"]]
    first = (np.cumsum(launch_counts) - launch_counts)[runs["key"]]
    order = stable_order(launches["key"], launches["ticks"])
    return np.where(is_complete, order.take(first + turns(series), mode="clip"), NO_ROW)


def _by_time(launches: Frame, runs: Frame) -> np.ndarray:
    """The last launch before each run, unless its stream has flipped since that launch ran."""
    history = History(task_key(launches["stream"], launches["task"]), launches["time_ns"])
    keys = task_key(runs["stream"], runs["task"])
    found = history.latest(keys, runs["start_ns"] + _CLOCK_SLACK_NS)
    first_batch = np.full(len(launches) + 1, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(first_batch, found, runs["batch"])
    return np.where(runs["batch"] == first_batch[found], found, NO_ROW)
