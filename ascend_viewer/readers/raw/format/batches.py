"""Telling apart tasks that share their ids.

Task ids wrap and stream ids are reused. Host and device each write a flip when that happens, and a
task's batch is the number of flips that its stream has seen.
"""

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes, cumulative_count
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.readers.raw.format.layouts import ALL_ONES_16

_STREAM_DESTROYED = ALL_ONES_16


def batches_of(tasks: Frame, flips: Frame) -> np.ndarray:
    """Each task's batch. Both frames have stream, task and ticks; `flips` also has `flips`."""
    if len(flips) == 0:
        return np.zeros(len(tasks), np.int32)
    flips = flips.take(stable_order(flips["stream"], flips["ticks"]))
    stream, ticks = tasks["stream"], tasks["ticks"]
    previous = AsOfIndex(flips["stream"], flips["ticks"]).latest(stream, ticks, strictly=True)
    batches = pick((cumulative_count(flips["stream"]) + 1).astype(np.int32), previous, 0)
    flips = flips.assign(task=np.where(flips["flips"] == _STREAM_DESTROYED, 0, flips["task"]))
    if not flips["task"].any():
        return batches
    following = np.where(previous == NO_ROW, np.searchsorted(flips["stream"], stream), previous + 1)
    following[pick(flips["stream"].astype(np.int64), following, -1) != stream] = NO_ROW
    return batches + _overtook_flip(tasks, flips, following)


def stored_batches_of(tasks: Frame, flips: Frame) -> np.ndarray:
    """Returns each task's batch on the AI CPU's streams: the count in the latest flip, or 0.

    A destroyed stream stores no count; it raises its own batch and all later ones by one.
    """
    flips = flips.take(stable_order(flips["stream"], flips["ticks"]))
    is_destroyed = flips["flips"] == _STREAM_DESTROYED
    rows, is_first = np.arange(len(flips)), changes(flips["stream"])
    counted = np.maximum.accumulate(rows * (is_first | ~is_destroyed))
    destroyed = np.cumsum(is_destroyed)
    destroyed -= (destroyed - is_destroyed)[np.maximum.accumulate(rows * is_first)]
    batches = (flips["flips"] * ~is_destroyed)[counted] + destroyed
    latest = AsOfIndex(flips["stream"], flips["ticks"]).latest(tasks["stream"], tasks["ticks"])
    return pick(batches & ALL_ONES_16, latest, 0)


def _overtook_flip(tasks: Frame, flips: Frame, following: np.ndarray) -> np.ndarray:
    """Which tasks already belong to the next batch, although its flip was written after them."""
    has_low_id = tasks["task"] < pick(flips["task"], following, 0)
    last_high_ticks = np.full(len(flips) + 1, np.iinfo(np.int64).min)
    np.maximum.at(last_high_ticks, following[~has_low_id], tasks["ticks"][~has_low_id])
    return has_low_id & (tasks["ticks"] > last_high_ticks[following])
