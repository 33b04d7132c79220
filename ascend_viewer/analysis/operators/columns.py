"""Columns that follow from a rank's operators, worked out once per rank."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank


def end_ns(spans: Frame) -> np.ndarray:
    """Where each row of a table with a start and a duration ends; unknown if either is."""
    start_ns, duration_ns = spans["start_ns"], spans["duration_ns"]
    return np.where(
        (start_ns == UNKNOWN) | (duration_ns == UNKNOWN), UNKNOWN, start_ns + duration_ns
    )


def since_origin_ns(rank: Rank, time_ns: np.ndarray) -> np.ndarray:
    """Wall-clock times on the `startTime` scale."""
    return np.where(time_ns == UNKNOWN, UNKNOWN, time_ns - rank.origin_ns)


@per_rank
def types_or_names(rank: Rank) -> Text:
    """Each operator's type or, where the capture has none, its name."""
    operators = rank.operators
    return operators["type"].fill(operators["name"])


def lacks_types(rank: Rank) -> bool:
    """Of the compute operators: a level 0 database does name the types of its collectives."""
    computes = ~rank.operators["is_communication"]
    return bool(computes.any()) and not (rank.operators["type"].known & computes).any()


def type_notices(rank: Rank) -> list[Notice]:
    """Why names stand in for types, if they do."""
    if not lacks_types(rank) or any(n.code == "untimed-list-passed-over" for n in rank.notices):
        return []
    return [Notice.of("no-types-in-trace" if rank.facts.omits_types else "no-operator-types")]


def largest_types(rank: Rank, count: int = 16) -> list[str]:
    """The compute operator types that take the most time, largest first."""
    operators, types = rank.operators, types_or_names(rank)
    counted = np.where(operators["is_communication"], 0, np.maximum(operators["duration_ns"], 0))
    totals = np.bincount(types.codes + 1, counted, len(types.values) + 1)[1:]
    largest = np.argsort(-totals, kind="stable")[:count]
    return [types.values[code].as_py() for code in largest if totals[code]]
