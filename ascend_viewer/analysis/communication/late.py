"""The rank that each collective waited for.

A collective ends on all its ranks at once, so the rank on which it is shortest arrived last. That
needs no common clock.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.communication.collectives import LEAD_UP
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text

CAUSES = ("computing", "communicating", "idle", "started later")
"""What a late rank did for longer than its peers. The first three are the parts of `LEAD_UP`. The
last applies to a group's first collective, if the capture shows no other cause.
"""


@dataclass(frozen=True, eq=False)
class LateRanks:
    """Which rank came last to each collective. Both frames are empty if none was matched.

    A rank is given by its position among the summaries.
    """

    collectives: Frame
    """One row per matched collective in scope: the late rank's row of `Job.executions`, and

    rank                    the late rank
    ranks                   how many took part
    delay_ns                how long the median other rank waited for it; 0 if none was last
    median_ns, longest_ns   of the durations on all ranks; `duration_ns` is the shortest
    cause, cause_ns         one of `CAUSES`, and how much of the delay it explains
    origin                  the rank that the delay goes back to: if the late rank was waiting in
                            another group, the one that it waited for there, and so on
    """
    arrivals: Frame
    """One row per rank of each: `collective`, `rank`, its operator `row` or -1, `name`,
    `start_ns`, `duration_ns`, `wait_ns` (its duration less the shortest) and `waited_ns` (the part
    of that within the scope's range)."""
    unmatched: int = 0
    """Runs in scope that have no counterpart, although their group has other ranks."""


def late_ranks(
    executions: Frame, matches: Sequence[np.ndarray], seen_from: int | None, unmatched: int
) -> LateRanks:
    """Finds the late rank of each matched collective.

    Each of `matches` has shape (members, collectives) and holds rows of `executions`, or -1.
    """
    by_size = defaultdict(list)
    for matched in matches:
        if matched.size:
            by_size[len(matched)].append(matched)
    if not (matches := [np.hstack(alike) for alike in by_size.values()]):
        return LateRanks(Frame(), Frame(), unmatched)
    verdicts = Frame.concat([_judge(executions, matched) for matched in matches])
    rows = np.concatenate([matched.T[matched.T >= 0] for matched in matches])
    collective = np.repeat(np.arange(len(verdicts)), verdicts["ranks"])
    verdicts = verdicts.assign(
        origin=executions["rank"][
            verdicts["late"][_origins(executions, verdicts, rows, collective)]
        ],
        cause=Text.coded(verdicts["cause"], CAUSES),
    )
    is_own = executions["rank"][rows] == seen_from
    decides = is_own | ~np.isin(collective, collective[is_own])
    in_scope = np.bincount(collective, decides & executions["in_scope"][rows]) > 0
    if not in_scope.any():
        return LateRanks(Frame(), Frame(), unmatched)
    verdicts, rows = verdicts.take(in_scope), rows[in_scope[collective]]
    collectives = executions.take(verdicts["late"]).assign(**verdicts.without("late").columns)
    return LateRanks(collectives, _arrivals(executions, rows, collectives), unmatched)


def _origins(
    executions: Frame, verdicts: Frame, rows: np.ndarray, collective: np.ndarray
) -> np.ndarray:
    """Returns, for each collective, the earlier one at which its delay began, or itself."""
    of_run = np.full(len(executions), -1)
    of_run[rows] = collective
    late, own = verdicts["late"], np.arange(len(verdicts))
    before = late - executions["longest_before"][late]
    earlier = of_run[before]
    has_waited = (earlier >= 0) & (verdicts["late"][earlier] != before)
    origins = np.where(
        has_waited & (verdicts["cause"] == CAUSES.index("communicating")), earlier, own
    )
    for _doubling in range(len(origins).bit_length()):
        origins = origins[origins]
    return origins


def _judge(executions: Frame, matched: np.ndarray) -> Frame:
    present = matched >= 0
    duration_ns = np.where(present, executions["duration_ns"][matched], np.nan)
    columns = np.arange(matched.shape[1])
    last = np.nanargmin(duration_ns, axis=0)
    late = matched[last, columns]
    peers = present.copy()
    peers[last, columns] = False
    delay_ns = _medians(np.where(peers, duration_ns, np.nan)) - executions["duration_ns"][late]
    cause, cause_ns = _causes(executions, np.where(peers, matched, -1), late, delay_ns)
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
    executions: Frame, peers: np.ndarray, late: np.ndarray, delay_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the index in `CAUSES` of each delay's cause, or -1, and the time that it explains."""
    usable = (peers >= 0) & known(executions[LEAD_UP[0]][peers])
    excess_ns = np.array(
        [
            executions[part][late] - _medians(np.where(usable, executions[part][peers], np.nan))
            for part in LEAD_UP
        ]
    )
    head_start_ns = np.where(executions["is_first"][late], delay_ns - excess_ns.sum(axis=0), 0)
    excess_ns = np.nan_to_num(np.vstack([excess_ns, head_start_ns]))
    cause_ns = np.minimum(excess_ns.max(axis=0), delay_ns).astype(np.int64)
    is_known = known(executions[LEAD_UP[0]][late]) & (cause_ns > 0)
    return np.where(is_known, excess_ns.argmax(axis=0), -1), np.where(is_known, cause_ns, UNKNOWN)


def _medians(values: np.ndarray) -> np.ndarray:
    """Returns each column's median without its NaNs. `np.nanmedian` would loop in Python."""
    ordered = np.sort(values, axis=0)
    count = (~np.isnan(values)).sum(axis=0)
    columns = np.arange(values.shape[1])
    return (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2


def _arrivals(executions: Frame, rows: np.ndarray, collectives: Frame) -> Frame:
    collective = np.repeat(np.arange(len(collectives)), collectives["ranks"])
    wait_ns = executions["duration_ns"][rows] - collectives["duration_ns"][collective]
    return (
        executions.select("rank", "row", "name", "start_ns", "duration_ns")
        .take(rows)
        .assign(
            collective=collective,
            wait_ns=wait_ns,
            waited_ns=np.minimum(wait_ns, executions["inside_ns"][rows]),
        )
    )
