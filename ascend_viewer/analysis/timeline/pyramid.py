"""Summaries of a lane at ever coarser buckets of time, so that a frame reads few slices."""

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Level
from ascend_viewer.columns.grouping import changes

_FEW_SLICES = 1024  # about a screen's width: cheap enough to draw as they are
_LARGEST_SHIFT = 60


def pyramid(first: int, start_ns: np.ndarray, end_ns: np.ndarray) -> list[Level]:
    """Levels with buckets of 4**k ns, each kept only if it at least halves the one before."""
    if len(start_ns) <= _FEW_SLICES:
        return []
    numbers = np.arange(first, first + len(start_ns), dtype=np.int32)
    levels = [Level(1, start_ns, end_ns, numbers, (end_ns - start_ns).astype(np.float32), end_ns)]
    # A bucket shorter than the median distance between starts cannot halve the lane.
    typical_ns = int(np.median(np.diff(start_ns)))
    for shift in range(typical_ns.bit_length() // 2 * 2, _LARGEST_SHIFT, 2):
        finer = levels[-1]
        if len(finer.start_ns) <= _FEW_SLICES:
            break
        firsts = np.flatnonzero(changes(finer.start_ns >> shift))
        if 2 * len(firsts) <= len(finer.start_ns):
            keys, bits = by_duration(finer.end_ns - finer.start_ns)
            kept = np.maximum.reduceat(keys, firsts) & ((1 << bits) - 1)
            columns = finer.start_ns[kept], finer.end_ns[kept], finer.slices[kept]
            busy_ns = np.add.reduceat(finer.busy_ns, firsts)
            reach_ns = np.maximum.reduceat(finer.reach_ns, firsts)
            levels.append(Level(1 << shift, *columns, busy_ns, reach_ns))
    return levels[1:]


def by_duration(duration_ns: np.ndarray) -> tuple[np.ndarray, int]:
    """Keys whose maximum is the longest slice, and how many of their low bits hold its position."""
    bits = len(duration_ns).bit_length()
    keys = np.minimum(duration_ns, (1 << (62 - bits)) - 1)
    keys <<= bits
    keys |= np.arange(len(keys))
    return keys, bits
