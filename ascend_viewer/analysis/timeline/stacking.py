"""Spreading the slices of tracks over lanes in which none overlap."""

from collections import defaultdict
from functools import partial

import numpy as np

from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.lists import offsets_of
from ascend_viewer.columns.paging import Growing, paged
from ascend_viewer.columns.sorting import stable_order

MAX_DEPTH = 256
CHUNK_SLICES = 65_536


def stack_tracks(
    tracks: np.ndarray, start_ns: np.ndarray, end_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows lane after lane, and the size of each lane. `tracks` numbers them from 0.

    A long track is stacked alone and short ones a chunk at a time, so their number costs nothing.
    """
    bounds = offsets_of(np.bincount(tracks))
    crossing = bounds.searchsorted(np.arange(CHUNK_SLICES, len(tracks), CHUNK_SLICES))
    chunks = np.split(
        paged(stable_order(tracks)), np.union1d(bounds[crossing - 1], bounds[crossing])
    )
    stacked = [_stack_chunk(rows, tracks, start_ns, end_ns) for rows in chunks if len(rows)]
    rows, sizes = map(np.concatenate, zip(*stacked, strict=True))
    return paged(rows), sizes


def stack(start_ns: np.ndarray, end_ns: np.ndarray) -> list[np.ndarray]:
    """The positions that go in each lane, from the top. Those deeper than `MAX_DEPTH` go in none.

    The slices are sorted by start, longest first. A slice lies below every slice that holds it,
    so properly nested calls get their depth; partly overlapping ones take the next free lane.
    """
    lanes: dict[int, Growing] = defaultdict(partial(Growing, np.int64))
    # For each lane, the earlier slices that decide about the next: its last, and the last to end.
    deciding: dict[int, np.ndarray] = {}
    for first in range(0, len(start_ns), CHUNK_SLICES):
        positions = np.arange(first, min(first + CHUNK_SLICES, len(start_ns)))
        for depth in range(MAX_DEPTH):
            both = np.append(deciding.get(depth, positions[:0]), positions)
            on_top = _top_lane(start_ns[both], ends_ns := end_ns[both])
            deciding[depth] = np.unique([both[on_top][-1], both[ends_ns.argmax()]])
            on_top = on_top[-len(positions) :]
            lanes[depth].append(positions[on_top])
            if not len(positions := positions[~on_top]):
                break
    return [lane.finished() for lane in lanes.values()]


def _stack_chunk(
    rows: np.ndarray, tracks: np.ndarray, start_ns: np.ndarray, end_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    start_ns, end_ns = paged(start_ns[rows]), paged(end_ns[rows])
    if has_several := tracks[rows[0]] != tracks[rows[-1]]:
        start_ns, end_ns = _end_to_end(tracks[rows], start_ns, end_ns)
    order = paged(_by_start_longest_first(start_ns, end_ns))
    start_ns, end_ns, rows = (paged(values[order]) for values in (start_ns, end_ns, rows))
    by_depth = stack(start_ns, end_ns)
    rows, sizes = paged(rows[np.concatenate(by_depth)]), np.array(list(map(len, by_depth)))
    if not has_several:
        return rows, sizes
    lanes = group_rows(tracks[rows], np.repeat(np.arange(len(sizes)), sizes))
    return rows[stable_order(lanes.ids)], lanes.counts


def _end_to_end(
    tracks: np.ndarray, start_ns: np.ndarray, end_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Times that keep their order within a track, and put each track after the one before."""
    first_ns = int(start_ns.min())
    width_ns = int(end_ns.max()) - first_ns + 1
    if width_ns * (int(tracks.max()) + 1) >= 2**62:  # too long for int64, but their ranks fit
        ranks = np.unique(np.append(start_ns, end_ns), return_inverse=True)[1]
        (start_ns, end_ns), first_ns, width_ns = np.split(ranks, 2), 0, len(ranks)
    shifts_ns = tracks * width_ns - first_ns
    return start_ns + shifts_ns, end_ns + shifts_ns


def _by_start_longest_first(start_ns: np.ndarray, end_ns: np.ndarray) -> np.ndarray:
    order = stable_order(start_ns)
    same_start = ~changes(start_ns[order])[1:]
    tied = np.flatnonzero(np.append(same_start, False) | np.append(False, same_start))
    rows = order[tied]
    order[tied] = rows[stable_order(start_ns[rows], -end_ns[rows])]
    return order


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
