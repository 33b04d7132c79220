"""What each column of pixels shows. Pixel i spans `edges_ns[i]` up to `edges_ns[i + 1]`."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Lane
from ascend_viewer.analysis.timeline.pyramid import longest_of_runs

NO_SLICE = -1


class Pixels(NamedTuple):
    slices: np.ndarray
    """The number of the slice that gives each pixel its colour, or `NO_SLICE`."""
    busy: np.ndarray
    """About what share of the pixel's time is covered, from 0 to 1."""


class Columns:
    """The pixel columns of one frame, on one rank's clock."""

    def __init__(self, zero_ns: int, start_ns: float, end_ns: float, width_px: int) -> None:
        """The span is counted from `zero_ns`, since a float cannot hold wall-clock nanoseconds."""
        self.width_px = width_px
        self.pixel_ns = (end_ns - start_ns) / width_px
        offsets_ns = start_ns + np.arange(width_px + 1) * self.pixel_ns
        # Rounded up, a whole nanosecond falls in the pixel that holds it at any zoom.
        self.edges_ns = np.ceil(offsets_ns).astype(np.int64) + zero_ns
        self._snapped: dict[int, np.ndarray] = {}

    def snapped_edges_ns(self, bucket_ns: int) -> np.ndarray:
        """Edges moved, by at most half a pixel, so that no bucket lies in two pixels."""
        if bucket_ns not in self._snapped:
            self._snapped[bucket_ns] = (self.edges_ns + bucket_ns // 2) & -bucket_ns
        return self._snapped[bucket_ns]


def sample_lane(lane: Lane, columns: Columns) -> Pixels:
    """Each pixel takes the longest slice that starts in it or enters it from the left.

    So a slice never vanishes, however short: it loses its pixel only to a longer one.
    """
    level = next((lv for lv in reversed(lane.levels) if lv.bucket_ns <= columns.pixel_ns), None)
    edges_ns = columns.snapped_edges_ns(level.bucket_ns) if level else columns.edges_ns
    source = level or lane
    first, last = source.start_ns.searchsorted(edges_ns[:: columns.width_px]).tolist()
    first = max(first - 1, 0)
    start_ns, end_ns = source.start_ns[first:last], source.end_ns[first:last]
    if first == last or (start_ns[-1] < edges_ns[0] and end_ns[-1] < edges_ns[0]):
        return Pixels(np.full(columns.width_px, NO_SLICE), np.zeros(columns.width_px))
    duration_ns = end_ns - start_ns
    bounds = start_ns.searchsorted(edges_ns)
    chosen, busy_ns = _entering(end_ns, bounds[:-1], edges_ns[:-1], columns.pixel_ns)

    begun = (bounds[1:] > bounds[:-1]).nonzero()[0]
    if len(begun):
        firsts, rival = bounds[begun], chosen[begun]
        longest = longest_of_runs(duration_ns, firsts)
        rival_wins = (rival != NO_SLICE) & (duration_ns[rival] > duration_ns[longest])
        chosen[begun] = np.where(rival_wins, rival, longest)
        summed_ns = level.busy_ns[first:last] if level else duration_ns
        busy_ns[begun] += np.add.reduceat(summed_ns, firsts)
    numbers = level.slices[first:last][chosen] if level else chosen + (lane.first + first)
    numbers[chosen == NO_SLICE] = NO_SLICE
    return Pixels(numbers, np.minimum(busy_ns / columns.pixel_ns, 1))


def _entering(
    end_ns: np.ndarray, next_start: np.ndarray, left_ns: np.ndarray, pixel_ns: float
) -> tuple[np.ndarray, np.ndarray]:
    """The slice that began before each pixel and is still running, and for how much longer."""
    before = next_start - 1
    remaining_ns = end_ns[before] - left_ns
    # Where a nanosecond is wider than a pixel, rounded edges lie up to 1 ns past the true ones.
    remaining_ns += pixel_ns < 1
    is_running = (before >= 0) & (remaining_ns > 0)
    return np.where(is_running, before, NO_SLICE), np.where(is_running, remaining_ns, 0.0)


def sample_curve(time_ns: np.ndarray, values: np.ndarray, columns: Columns) -> np.ndarray:
    """The highest value in each pixel. A value holds until the next; NaN before the first."""
    bounds = time_ns.searchsorted(columns.edges_ns)
    heights = np.where(bounds[:-1] > 0, values[bounds[:-1] - 1], np.nan)
    begun = (bounds[1:] > bounds[:-1]).nonzero()[0]
    if len(begun):
        peaks = np.maximum.reduceat(values[: bounds[-1]], bounds[begun])
        heights[begun] = np.fmax(heights[begun], peaks)
    return heights
