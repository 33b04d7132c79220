"""Pairs sends with receives. No record names the other rank, but the two end together."""

import re
from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication.matching import groups_in
from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.columns.frame import Frame, integers_of, known
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.schema import POINT_TO_POINT

_ENDS_APART_NS = 1_000_000
"""The most by which a send and its receive may end apart."""
_NEIGHBOURS_TRIED = 8


def direction_of(kind: str) -> int:
    """1 for a send, -1 for a receive, and 0 for what does both."""
    return bool(re.search("(?i)send", kind)) - bool(re.search("(?i)recv|receive", kind))


def match_exchanges(
    executions: Frame, summaries: Sequence[Summary], offsets_ns: np.ndarray
) -> np.ndarray:
    """Pairs each send with the receive that ends nearest to it.

    Returns rows of `executions` in an array of shape (2, pairs).

    A rank whose clock offset is unknown is taken to be on the common clock.
    """
    rows = (
        np.flatnonzero(executions["kind"].matches(POINT_TO_POINT))
        if executions
        else np.zeros(0, np.int64)
    )
    if not len(rows):
        return np.zeros((2, 0), np.int64)
    sends = executions.select("rank", "kind", "group", "group_hash", "end_ns").take(rows)
    groups = np.zeros(len(rows), np.int64)
    for number, members in enumerate(groups_in(sends, summaries)):
        groups[np.concatenate([member.rows for member in members])] = number
    pipelines = integers_of(summary.placement.pipeline for summary in summaries)
    if known(pipelines[sends["rank"]]).all():  # several pipelines may share one group
        groups = groups << 32 | pipelines[sends["rank"]]
    ends_ns = sends["end_ns"] - np.where(known(offsets_ns), offsets_ns, 0)[sends["rank"]]
    kinds = sends["kind"].compact()
    directions = kinds.spread(np.array([*map(direction_of, kinds.labels)]), 0)
    order = stable_order(groups, ends_ns)
    closest = _closest(*(column[order] for column in (groups, sends["rank"], directions, ends_ns)))
    places = np.arange(len(order))
    first = places[(closest > places) & (closest[closest] == places)]
    return np.sort(rows[order][np.array([first, closest[first]])], axis=0)


def _closest(
    groups: np.ndarray, ranks: np.ndarray, directions: np.ndarray, ends_ns: np.ndarray
) -> np.ndarray:
    """For rows in order of group and end, the nearest one that could be its counterpart, or -1."""
    closest, least_ns = np.full(len(ranks), -1), np.full(len(ranks), _ENDS_APART_NS + 1)
    for distance in range(1, min(_NEIGHBOURS_TRIED + 1, len(ranks))):
        early, late = np.arange(len(ranks) - distance), np.arange(distance, len(ranks))
        apart_ns = ends_ns[late] - ends_ns[early]
        fits = (groups[early] == groups[late]) & (ranks[early] != ranks[late])
        fits &= directions[early] == -directions[late]
        for one, other in ((early, late), (late, early)):
            is_closer = fits & (apart_ns < least_ns[one])
            closest[one[is_closer]], least_ns[one[is_closer]] = (
                other[is_closer],
                apart_ns[is_closer],
            )
    return closest
