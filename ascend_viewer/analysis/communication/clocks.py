"""Estimates the offsets between the ranks' clocks.

A collective ends on all its ranks at once, so any difference between its ends is an offset.
"""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication.matching import MatchedGroup, match_collectives
from ascend_viewer.analysis.communication.summary import Summary, timing_summary
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank


def clock_offsets_ns(summaries: Sequence[Summary]) -> np.ndarray:
    """How far each rank's clock is ahead of the first matched rank's, whatever the scope.

    A rank that shares no group with that one is placed through one that does, and is unknown if
    there is no such chain.
    """
    return offsets_from(*match_collectives(summaries), len(summaries))


def offsets_from(collectives: Frame, groups: Sequence[MatchedGroup], count: int) -> np.ndarray:
    """`clock_offsets_ns` of `count` ranks, from the result of `match_collectives`."""
    offsets_ns = np.full(count, UNKNOWN)
    if not any(group.rows.size for group in groups):
        return offsets_ns
    by_collective = [group.rows.T for group in groups]
    rows = np.concatenate([matched[matched >= 0] for matched in by_collective])
    sizes = np.concatenate([(matched >= 0).sum(axis=1) for matched in by_collective])
    collective = np.repeat(np.arange(len(sizes)), sizes)
    rank, ends_ns = collectives["rank"][rows], collectives["end_ns"][rows]
    offsets_ns[rank.min()] = 0
    while True:  # each round reaches the ranks that share a group with those already placed
        placed = offsets_ns[rank] != UNKNOWN
        true_end_ns = np.full(len(sizes), UNKNOWN)
        true_end_ns[collective[placed]] = ends_ns[placed] - offsets_ns[rank[placed]]
        reached = np.flatnonzero(~placed & (true_end_ns[collective] != UNKNOWN))
        if not len(reached):
            return offsets_ns
        ahead_ns = ends_ns[reached] - true_end_ns[collective[reached]]
        ranks = group_rows(rank[reached])
        # Take the middle element rather than `np.median`, whose floats would lose nanoseconds.
        middles = stable_order(ranks.ids, ahead_ns)[
            np.cumsum(ranks.counts) - (ranks.counts + 1) // 2
        ]
        offsets_ns[rank[reached][middles]] = ahead_ns[middles]


def clock_shifts_ns(ranks: Sequence[Rank]) -> list[int | None]:
    """What to add to each rank's times to have them on the first one's clock; None if unknown."""
    offsets_ns = clock_offsets_ns([*map(timing_summary, ranks)] if len(ranks) > 1 else [])
    if not len(offsets_ns) or offsets_ns[0] == UNKNOWN:
        return [0, *[None] * (len(ranks) - 1)]
    return [None if offset == UNKNOWN else -offset for offset in offsets_ns.tolist()]
