"""One collective, or one send and its receive, on every rank that takes part in it."""

import re
from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication.clocks import clock_offsets_ns
from ascend_viewer.analysis.communication.matching import groups_in, match_collectives, stacked
from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.model.schema import POINT_TO_POINT

_ENDS_APART_NS = 1_000_000
"""The most by which a send and its receive may end apart."""


def peers_of(summaries: Sequence[Summary], rank: int, start_ns: int, name: str) -> Frame:
    """A row of `Summary.collectives` and its counterparts, each with its position as `rank`.

    There are no rows if it has no counterpart among these summaries.
    """
    runs = stacked([summary.collectives for summary in summaries])
    if not runs or not len(own := _find(runs, rank, start_ns, name)):
        return Frame()
    kind = runs["kind"][int(own[0])] or ""
    members = next(
        [member.rows for member in members]
        for members in groups_in(runs, summaries)
        if any(own[0] in member.rows for member in members)
    )
    if re.search(POINT_TO_POINT, kind):
        offsets_ns = clock_offsets_ns(summaries)
        ends_ns = end_ns(runs) - np.where(known(offsets_ns), offsets_ns, 0)[runs["rank"]]
        return runs.take(_exchange(runs.assign(end_ns=ends_ns), np.concatenate(members), own[0]))
    even, groups = match_collectives(summaries)
    if even and len(place := _find(even, rank, start_ns, name)):
        columns = (group.rows[:, (group.rows == place[0]).any(axis=0)] for group in groups)
        return next((even.take(rows[rows >= 0]) for rows in columns if rows.size), Frame())
    # Its ranks need not end together, so only equally long lists can be paired.
    lists = [rows[runs["kind"][rows].isin(kind)] for rows in members]
    if len(lists) < 2 or len(set(map(len, lists))) > 1:
        return Frame()
    matched = np.array(lists)
    return runs.take(matched[:, (matched == own[0]).any(axis=0)].ravel())


def direction_of(kind: str) -> int:
    """1 for a send, -1 for a receive, and 0 for what does both."""
    return bool(re.search("(?i)send", kind)) - bool(re.search("(?i)recv|receive", kind))


def _find(runs: Frame, rank: int, start_ns: int, name: str) -> np.ndarray:
    is_then = (runs["rank"] == rank) & (runs["start_ns"] == start_ns)
    return np.flatnonzero(is_then & runs["name"].isin(name))


def _exchange(runs: Frame, rows: np.ndarray, own: int) -> np.ndarray:
    """No record names the other rank, so the pair are those that end closest to each other."""
    rows = rows[runs["kind"][rows].matches(POINT_TO_POINT)]
    kinds = runs["kind"][rows].compact()
    directions = kinds.spread(np.array([*map(direction_of, kinds.labels)]), 0)
    ranks, ends_ns = runs["rank"][rows], runs["end_ns"][rows]

    def closest(one: int) -> int | None:
        apart_ns = np.abs(ends_ns - ends_ns[one])
        fits = (ranks != ranks[one]) & (directions == -directions[one])
        found = np.flatnonzero(fits & (apart_ns <= _ENDS_APART_NS))
        return int(found[apart_ns[found].argmin()]) if len(found) else None

    first = int(np.flatnonzero(rows == own)[0])
    second = closest(first)
    return (
        rows[:0] if second is None or closest(second) != first else np.sort(rows[[first, second]])
    )
