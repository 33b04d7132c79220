"""What each column of pixels shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Lane, Level
from ascend_viewer.analysis.timeline.pyramid import by_duration

NO_SLICE = -1
_NEVER = np.array([np.iinfo(np.int64).min])
_BATCH_LANES = 8  # enough to spread NumPy's cost per call, few enough to stay in the CPU's cache


class Pixels(NamedTuple):
    """A row per lane and a column per pixel."""

    slices: np.ndarray
    """The number of the slice that gives the pixel its colour, or `NO_SLICE`."""
    busy: np.ndarray
    """What share of the pixel's time is covered, from 0 to 1."""


class Columns:
    """The pixel columns of one frame, on one rank's clock."""

    def __init__(self, zero_ns: int, start_ns: float, end_ns: float, width_px: int) -> None:
        """Takes a span that counts from `zero_ns`, since a float cannot hold wall-clock ns."""
        self.width_px = width_px
        self.pixel_ns = (end_ns - start_ns) / width_px
        self._left_ns, self._fraction_ns = zero_ns + math.floor(start_ns), start_ns % 1
        offsets_ns = self._fraction_ns + np.arange(width_px + 1) * self.pixel_ns
        self.edges_ns = np.ceil(offsets_ns).astype(np.int64) + self._left_ns
        """The first whole nanosecond of each pixel, and of the one after the last."""
        self.span_ns = self.edges_ns[::width_px].copy()

    def x_px(self, time_ns: np.ndarray) -> np.ndarray:
        x_px = (time_ns - self._left_ns).astype(np.float64)
        x_px -= self._fraction_ns
        x_px /= self.pixel_ns
        return x_px


def sample_lanes(lanes: Sequence[Lane], columns: Columns) -> Pixels:
    """Returns what each pixel of these lanes shows: the longest slice that touches it.

    So a slice never vanishes, however short: it loses its pixel only to a longer one. Zoomed out,
    a pyramid's bucket goes whole to the pixel of its middle, at most half a pixel off.
    """
    shape = len(lanes), columns.width_px
    pixels = Pixels(np.empty(shape, np.int32), np.empty(shape, np.float32))
    for first in range(0, len(lanes), _BATCH_LANES):
        batch = slice(first, first + _BATCH_LANES)
        in_view = [_in_view(lane, columns) for lane in lanes[batch]]
        pixels.slices[batch], pixels.busy[batch] = _rasterise(in_view, columns)
    return pixels


def _in_view(lane: Lane, columns: Columns) -> Level:
    """Returns the visible part of a lane, from the coarsest level whose buckets fit in a pixel."""
    level = next((lv for lv in reversed(lane.levels) if lv.bucket_ns <= columns.pixel_ns), None)
    first, last = (level or lane).start_ns.searchsorted(columns.span_ns).tolist()
    part = slice(max(first - 1, 0), last)
    if level:
        return Level(level.bucket_ns, *(column[part] for column in level[1:]))
    start_ns, end_ns = lane.start_ns[part], lane.end_ns[part]
    numbers = np.arange(lane.first + part.start, lane.first + last, dtype=np.int32)
    return Level(1, start_ns, end_ns, numbers, end_ns - start_ns, end_ns)


def _rasterise(lanes: list[Level], columns: Columns) -> Pixels:
    """All lanes end to end, each with a spare pixel on both sides for what lies outside."""
    width_px, row_px = columns.width_px, columns.width_px + 2
    offsets_px = np.repeat(np.arange(len(lanes)) * row_px, [len(lane.slices) for lane in lanes])
    middles_ns = np.concatenate([v.start_ns & -v.bucket_ns | v.bucket_ns >> 1 for v in lanes])
    end_ns = np.concatenate([lane.end_ns for lane in lanes])
    duration_ns = end_ns - np.concatenate([lane.start_ns for lane in lanes])
    lefts_px = (columns.x_px(middles_ns).clip(-1, width_px) + 1).astype(np.int64)
    lengths_px = np.ceil(columns.x_px(end_ns).clip(-1, width_px)).astype(np.int64) - lefts_px
    lefts_px += offsets_px

    keys, bits = by_duration(duration_ns)
    keys += 1  # so that 0 is an empty pixel
    best = np.zeros(len(lanes) * row_px, np.int64)
    wide = (lengths_px > 0).nonzero()[0]
    lengths_px = lengths_px[wide]
    further_px = np.repeat(lefts_px[wide] + 1 - (lengths_px.cumsum() - lengths_px), lengths_px)
    further_px += np.arange(len(further_px))
    best[further_px] = np.repeat(keys[wide], lengths_px)
    np.maximum.at(best, lefts_px, keys)

    numbers = np.concatenate([np.array([NO_SLICE], np.int32), *(lane.slices for lane in lanes)])
    slices = numbers.take(best & ((1 << bits) - 1))
    begun = np.bincount(lefts_px, minlength=len(best)).cumsum().reshape(-1, row_px)[:, :-1]
    return Pixels(slices.reshape(-1, row_px)[:, 1:-1], _busy(lanes, begun, columns))


def _busy(lanes: list[Level], begun: np.ndarray, columns: Columns) -> np.ndarray:
    """The share of each pixel's time that is covered.

    `begun` counts the buckets before each edge, through all the lanes. The edges move to the
    nearest bounds of buckets, where this is exact: from one edge to the next, the moment at which
    the lane is free again advances by the time of the slices that start there, and by the gaps.
    """
    buckets_ns = np.array([lane.bucket_ns for lane in lanes])[:, None]
    if (buckets_ns == buckets_ns[0]).all():
        buckets_ns = buckets_ns[:1]
    edges_ns = (columns.edges_ns + (buckets_ns - 1 >> 1)) & -buckets_ns
    totals_ns = np.concatenate([[0], *(lane.busy_ns for lane in lanes)], dtype=float).cumsum()
    reach_ns = np.concatenate([part for lane in lanes for part in (_NEVER, lane.reach_ns)])
    free_ns = np.maximum(reach_ns.take(begun + np.arange(len(lanes))[:, None]), edges_ns)
    gaps_ns = np.diff(free_ns) - np.diff(totals_ns.take(begun))
    gaps_ns /= np.maximum(np.diff(edges_ns), 1)
    return (1 - gaps_ns.astype(np.float32)).clip(0, 1)


def sample_curve(time_ns: np.ndarray, values: np.ndarray, columns: Columns) -> np.ndarray:
    """The highest value in each pixel. A value holds until the next; NaN before the first."""
    bounds = time_ns.searchsorted(columns.edges_ns)
    heights = np.where(bounds[:-1] > 0, values[bounds[:-1] - 1], np.nan)
    begun = (bounds[1:] > bounds[:-1]).nonzero()[0]
    if len(begun):
        peaks = np.maximum.reduceat(values[: bounds[-1]], bounds[begun])
        heights[begun] = np.fmax(heights[begun], peaks)
    return heights
