"""Spreading the slices of one track over lanes in which none overlap."""

import numpy as np

MAX_DEPTH = 256


def stack(start_ns: np.ndarray, end_ns: np.ndarray) -> list[np.ndarray]:
    """The positions that go in each lane, from the top. Those deeper than `MAX_DEPTH` go in none.

    The slices are sorted by start, longest first. A slice lies below every slice that holds it,
    so properly nested calls get their depth; partly overlapping ones take the next free lane.
    """
    lanes: list[np.ndarray] = []
    positions = np.arange(len(start_ns))
    while len(positions) and len(lanes) < MAX_DEPTH:
        on_top = _top_lane(start_ns, end_ns)
        lanes.append(positions[on_top])
        below = np.flatnonzero(~on_top)
        positions, start_ns, end_ns = positions[below], start_ns[below], end_ns[below]
    return lanes


def _top_lane(start_ns: np.ndarray, end_ns: np.ndarray) -> np.ndarray:
    reach_ns = np.maximum.accumulate(end_ns)[:-1]
    is_clear = np.append(True, start_ns[1:] >= reach_ns)
    sticks_out = np.append(False, end_ns[1:] > reach_ns) & ~is_clear
    if sticks_out.any():
        outer = np.flatnonzero(is_clear | sticks_out)
        is_clear[outer] = _every_next_that_fits(start_ns[outer], end_ns[outer], is_clear[outer])
    return is_clear


def _every_next_that_fits(
    start_ns: np.ndarray, end_ns: np.ndarray, is_clear: np.ndarray
) -> np.ndarray:
    """From each clear slice, hop to the first that starts after it ends, and so on.

    Hops double in length each round, so a chain of a million overlaps takes twenty rounds.
    """
    count = len(start_ns)
    hop = np.append(np.maximum(start_ns.searchsorted(end_ns), np.arange(1, count + 1)), count)
    chosen = np.append(is_clear, True)
    while not chosen[reached := hop[chosen]].all():
        chosen[reached] = True
        hop = hop[hop]
    return chosen[:-1]
