"""One collective, or one send and its receive, on every rank that takes part in it."""

import re
from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication.clocks import offsets_from
from ascend_viewer.analysis.communication.exchanges import match_exchanges
from ascend_viewer.analysis.communication.matching import (
    UNEQUAL_PARTS,
    groups_in,
    match_collectives,
)
from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.schema import POINT_TO_POINT


def peers_of(summaries: Sequence[Summary], rank: int, start_ns: int, name: str) -> Frame:
    """A row of `Summary.collectives` and its counterparts, each with its position as `rank`.

    There are no rows if it has no counterpart among these summaries.
    """
    executions, groups = match_collectives(summaries)
    if not executions:
        return Frame()
    is_then = (executions["rank"] == rank) & (executions["start_ns"] == start_ns)
    if not len(found := np.flatnonzero(is_then & executions["name"].isin(name))):
        return Frame()
    own = int(found[0])
    kind, candidates = executions["kind"][own] or "", [group.rows for group in groups]
    if re.search(POINT_TO_POINT, kind):
        candidates = [
            match_exchanges(executions, summaries, offsets_from(executions, groups, len(summaries)))
        ]
    elif re.search(UNEQUAL_PARTS, kind) and not executions["is_fused"][own]:
        candidates = _by_order(executions, summaries, kind)
    columns = (matched[:, (matched == own).any(axis=0)] for matched in candidates)
    return next((executions.take(rows[rows >= 0]) for rows in columns if rows.size), Frame())


def _by_order(executions: Frame, summaries: Sequence[Summary], kind: str) -> list[np.ndarray]:
    """Matches collectives by order alone, in the groups where every rank ran equally many."""
    rows = np.flatnonzero(executions["kind"].isin(kind))
    groups = (
        [rows[one.rows] for one in group] for group in groups_in(executions.take(rows), summaries)
    )
    return [np.array(lists) for lists in groups if len(lists) > 1 == len(set(map(len, lists)))]
