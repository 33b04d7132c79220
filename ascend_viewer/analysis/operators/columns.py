"""Columns that follow from a rank's operators, worked out once per rank."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import TASK_CORES

_CORES = frozenset(TASK_CORES.values())
SAME_START_NS = 300
"""Starts this close are the same. The vendor's two engines put one task up to 250 ns apart."""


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


@per_rank
def cores_of(rank: Rank) -> Text:
    """Each operator's core. Level 0 states none, which would blend the parts of one kernel.

    Such parts share a name and run at the same time, on the AI CPU and off it. The tasks tell them
    apart, and are read only if a name does overlap itself.
    """
    operators = rank.operators
    cores, names = operators["core"], operators["name"]
    if cores.known.all():
        return cores
    rows = np.flatnonzero(~cores.known & (operators["start_ns"] != UNKNOWN))
    spans, codes = operators.select("start_ns", "duration_ns").take(rows), names.codes[rows]
    overlaps = spans["start_ns"][1:] + SAME_START_NS < end_ns(spans)[:-1]
    if not (overlaps & (codes[1:] == codes[:-1])).any():
        return cores
    kinds = _task_cores(rank.table("tasks"), spans)
    on_ai_cpu = kinds.isin("AI_CPU")
    blended = np.intersect1d(codes[on_ai_cpu], codes[kinds.known & ~on_ai_cpu])
    places = np.full(len(operators), -1)
    places[rows] = np.where(np.isin(codes, blended), np.arange(len(rows)), -1)
    return cores.fill(take_or_unknown(kinds, places))


def _task_cores(tasks: Frame, spans: Frame) -> Text:
    """For each span, the core of the kernel task that starts with it."""
    cores = tasks["kind"].map(lambda kind: kind if kind in _CORES else TASK_CORES.get(kind))
    start_ns, cores = tasks["start_ns"][cores.known], cores[np.flatnonzero(cores.known)]
    if not len(start_ns):
        return Text.repeat(None, len(spans))
    nearest = np.searchsorted(start_ns[:-1] + np.diff(start_ns) // 2, spans["start_ns"])
    is_same = np.abs(start_ns[nearest] - spans["start_ns"]) <= SAME_START_NS
    return cores[nearest].only(is_same)


def lacks_types(rank: Rank) -> bool:
    """Whether no compute operator has a type. A level 0 database does type its collectives."""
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
