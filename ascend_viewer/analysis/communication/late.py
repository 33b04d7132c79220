"""The rank that each collective waited for.

A collective ends on all its ranks at once, so the rank on which it is shortest arrived last. That
needs no common clock.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.communication.collectives import LEAD_UP
from ascend_viewer.analysis.communication.matching import match_collectives
from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text

CAUSES = ("computing", "communicating", "idle", "started later")
"""What a late rank did for longer than its peers: the parts of `LEAD_UP` or, before a group's
first collective, nothing that the capture shows."""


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
    """One row per rank of each: `collective`, `rank`, its operator `row` or -1, `name`,
    `start_ns`, `duration_ns`, `wait_ns` (its duration less the shortest) and `waited_ns` (the part
    of that within the scope's range)."""
    unmatched: int = 0
    """Runs in scope that have no counterpart, although their group has other ranks."""


def late_ranks(summaries: Sequence[Summary], seen_from: int | None = None) -> LateRanks:
    """A collective is in scope if it is so on rank `seen_from` or, without that rank, on any."""
    runs, groups = match_collectives(summaries)
    collectives, arrivals, unmatched, count = [], [], 0, 0
    for members, matched in groups:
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
    wait_ns = runs["duration_ns"][rows] - runs["duration_ns"][late[collective]]
    return (
        runs.select("rank", "row", "name", "start_ns", "duration_ns")
        .take(rows)
        .assign(
            collective=collective + first,
            wait_ns=wait_ns,
            waited_ns=np.minimum(wait_ns, runs["inside_ns"][rows]),
        )
    )
