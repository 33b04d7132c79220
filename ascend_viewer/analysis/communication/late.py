"""The rank that each collective waited for.

A collective ends on all its ranks at once, so the rank on which it is shortest arrived last. That
needs no common clock. Collectives are matched by their order in the group, because the counters in
their names differ between ranks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.communication.collectives import LEAD_UP
from ascend_viewer.analysis.communication.groups import Member, groups_in, stacked
from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text

CAUSES = ("computing", "communicating", "idle", "started later")
"""What a late rank did for longer than its peers: the parts of `LEAD_UP` or, before a group's
first collective, nothing that the capture shows."""

_UNEVEN_KINDS = ("send", "recv", "receive", "alltoallv")  # short for reasons other than lateness
_SHIFTS_TRIED = 64
_COMPARED = 256
_FEWEST_TO_DOUBT = 5
_ENDS_TOGETHER_NS = 10_000
_FAR_BETTER = 10


@dataclass(frozen=True, eq=False)
class LateRanks:
    """Ranks are positions among the summaries. Both frames are empty if nothing matched."""

    collectives: Frame
    """One row per matched collective in scope: the late rank's row of `Summary.collectives`, and

    rank                    the late rank
    ranks                   how many took part
    delay_ns                how long the median other rank waited for it; 0 if none was last
    median_ns, longest_ns   of the durations on all ranks; `duration_ns` is the shortest
    cause, cause_ns         one of `CAUSES`, and how much of the delay it explains
    """
    arrivals: Frame
    """One row per rank of each: collective, rank, row (in its operators, or -1), end_ns, and
    wait_ns (its duration less the shortest)."""
    unmatched: int = 0
    """Runs in scope that have no counterpart, although their group has other ranks."""


def late_ranks(summaries: Sequence[Summary], seen_from: int | None = None) -> LateRanks:
    """A collective is in scope if it is so on rank `seen_from` or, without that rank, on any."""
    runs = stacked([summary.collectives for summary in summaries])
    if runs:
        runs = runs.take(~runs["kind"].where(_is_uneven))
    if not runs:
        return LateRanks(Frame(), Frame())
    runs = runs.assign(end_ns=end_ns(runs))
    collectives, arrivals, unmatched, count = [], [], 0, 0
    for members in groups_in(runs, summaries):
        if len(members) < 2:
            continue
        matched = _matched_rows(runs, members)
        matched = matched[:, (matched >= 0).sum(axis=0) > 1]
        in_scope = runs["in_scope"][matched] & (matched >= 0)
        unmatched += sum(runs["in_scope"][m.rows].sum() for m in members) - in_scope.sum()
        judges = [index for index, member in enumerate(members) if member.rank == seen_from]
        matched = matched[:, in_scope[judges or slice(None)].any(axis=0)]
        if matched.size:
            collectives.append(_judge(runs, matched))
            arrivals.append(_arrivals(runs, matched, collectives[-1]["late"], count))
            count += matched.shape[1]
    if not collectives:
        return LateRanks(Frame(), Frame(), int(unmatched))
    verdicts = Frame.concat(collectives)
    figures = {name: verdicts[name] for name in verdicts if name != "late"}
    figures["cause"] = Text.coded(verdicts["cause"], CAUSES)
    return LateRanks(
        runs.take(verdicts["late"]).assign(**figures), Frame.concat(arrivals), int(unmatched)
    )


def clock_offsets_ns(late: LateRanks, rank_count: int) -> np.ndarray:
    """How far each rank's clock is ahead of the first matched rank's, from collective ends."""
    offsets_ns = np.full(rank_count, UNKNOWN)
    if not late.arrivals:
        return offsets_ns
    collective, rank, ends_ns = (late.arrivals[name] for name in ("collective", "rank", "end_ns"))
    offsets_ns[rank.min()] = 0
    while True:  # each round reaches the ranks that share a group with those already placed
        placed = offsets_ns[rank] != UNKNOWN
        true_end_ns = np.full(len(late.collectives), UNKNOWN)
        true_end_ns[collective[placed]] = ends_ns[placed] - offsets_ns[rank[placed]]
        reached = np.flatnonzero(~placed & (true_end_ns[collective] != UNKNOWN))
        if not len(reached):
            return offsets_ns
        ahead_ns = ends_ns[reached] - true_end_ns[collective[reached]]
        order = np.lexsort((ahead_ns, rank[reached]))
        ranks, first, count = np.unique(rank[reached][order], return_index=True, return_counts=True)
        offsets_ns[ranks] = ahead_ns[order[first + count // 2]]


def _is_uneven(kind: str) -> bool:
    return any(part in kind.lower() for part in _UNEVEN_KINDS)


def _matched_rows(runs: Frame, members: list[Member]) -> np.ndarray:
    """By member and collective, the row of `runs`, or -1."""
    kinds = runs["kind"].codes
    longest = max((member.rows for member in members), key=len)
    matched = np.full((len(members), len(longest)), -1)
    for line, member in zip(matched, members, strict=True):
        shift = _best_shift(runs, longest, member.rows)
        rows = member.rows[max(-shift, 0) :][: len(longest) - max(shift, 0)]
        places = np.arange(len(rows)) + max(shift, 0)
        line[places] = np.where(kinds[rows] == kinds[longest[places]], rows, -1)
    return matched


def _best_shift(runs: Frame, longest: np.ndarray, rows: np.ndarray) -> int:
    """Where `rows` begins within `longest`, for ranks whose captures began or ended apart.

    In the right place the kinds agree, and the ends differ by a constant: the clocks' offset.
    """
    kinds, ends_ns = runs["kind"].codes, runs["end_ns"]
    spare = len(longest) - len(rows)

    def misfit(shift: int) -> tuple[float, float, int]:
        mine = rows[max(-shift, 0) :][:_COMPARED]
        theirs = longest[max(shift, 0) :][: len(mine)]
        mine = mine[: len(theirs)]
        apart_ns = ends_ns[mine] - ends_ns[theirs]
        scatter_ns = np.abs(apart_ns - apart_ns[len(mine) // 2]).mean()
        return (kinds[mine] != kinds[theirs]).mean(), scatter_ns, abs(int(apart_ns[0]))

    # At least half of the shorter list must overlap, since a few ends fit anywhere.
    reach = min((len(rows) - 1) // 2, _SHIFTS_TRIED)
    if np.array_equal(kinds[longest], kinds[rows]):
        # Lists that look alike are alike, unless a small shift fits the ends far better.
        scatter_ns = misfit(0)[1]
        if len(rows) < _FEWEST_TO_DOUBT or scatter_ns < _ENDS_TOGETHER_NS:
            return 0
        best = min((-2, -1, 1, 2) if reach > 2 else (-1, 1), key=misfit)
        unlike_share, shifted_ns, _apart_ns = misfit(best)
        return best if unlike_share == 0 and shifted_ns < scatter_ns / _FAR_BETTER else 0
    shifts = {*range(-reach, min(spare, _SHIFTS_TRIED) + 1)}
    shifts |= {*range(max(spare - _SHIFTS_TRIED, 0), spare + reach + 1)}
    return min(sorted(shifts), key=misfit)


def _judge(runs: Frame, matched: np.ndarray) -> Frame:
    present = matched >= 0
    duration_ns = np.where(present, runs["duration_ns"][matched], np.nan)
    columns = np.arange(matched.shape[1])
    last = np.nanargmin(duration_ns, axis=0)
    late = matched[last, columns]
    peers = present.copy()
    peers[last, columns] = False
    delay_ns = _medians(np.where(peers, duration_ns, np.nan)) - runs["duration_ns"][late]
    cause, cause_ns = _causes(runs, np.where(peers, matched, -1), late, delay_ns)
    return Frame(
        late=late,
        ranks=present.sum(axis=0),
        delay_ns=np.rint(delay_ns).astype(np.int64),
        median_ns=np.rint(_medians(duration_ns)).astype(np.int64),
        longest_ns=np.nanmax(duration_ns, axis=0).astype(np.int64),
        cause=cause,
        cause_ns=cause_ns,
    )


def _causes(
    runs: Frame, peers: np.ndarray, late: np.ndarray, delay_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The part of its lead-up in which the late rank exceeds its peers most; -1 if unknown."""
    has_lead_up = runs[LEAD_UP[0]] != UNKNOWN
    usable = (peers >= 0) & has_lead_up[peers]
    excess_ns = np.array(
        [
            runs[part][late] - _medians(np.where(usable, runs[part][peers], np.nan))
            for part in LEAD_UP
        ]
    )
    head_start_ns = np.where(runs["is_first"][late], delay_ns - excess_ns.sum(axis=0), 0)
    excess_ns = np.nan_to_num(np.vstack([excess_ns, head_start_ns]))
    cause_ns = np.minimum(excess_ns.max(axis=0), delay_ns).astype(np.int64)
    is_known = has_lead_up[late] & (cause_ns > 0)
    return np.where(is_known, excess_ns.argmax(axis=0), -1), np.where(is_known, cause_ns, UNKNOWN)


def _medians(values: np.ndarray) -> np.ndarray:
    """Of each column, without its NaNs. Unlike `np.nanmedian`, this never loops in Python."""
    ordered = np.sort(values, axis=0)
    count = (~np.isnan(values)).sum(axis=0)
    columns = np.arange(values.shape[1])
    return (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2


def _arrivals(runs: Frame, matched: np.ndarray, late: np.ndarray, first: int) -> Frame:
    collective, member = np.nonzero(matched.T >= 0)
    rows = matched[member, collective]
    return (
        runs.select("rank", "row", "end_ns")
        .take(rows)
        .assign(
            collective=collective + first,
            wait_ns=runs["duration_ns"][rows] - runs["duration_ns"][late[collective]],
        )
    )
