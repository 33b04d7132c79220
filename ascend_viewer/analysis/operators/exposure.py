"""Exposed time: the time in which a set of operators ran and nothing else did.

It is the most that removing the set could save. Every moment counts once, for the member that
started first. Computing and communication both hide what runs beside them.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import Groups, changes
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import COMMUNICATION_CORE


class Exposure:
    """The exposed time of spans in order of start, beside other work that hides them."""

    def __init__(self, start_ns: np.ndarray, end_ns: np.ndarray, other_work: Intervals) -> None:
        self.alone_ns = _uncovered_ns(start_ns, end_ns, other_work)
        """The exposed time of each span by itself."""
        self.crowded = np.flatnonzero(_overlapping(start_ns, end_ns))
        """The spans that share time with another of them."""
        start_ns, end_ns = start_ns[self.crowded], end_ns[self.crowded]
        # Between two neighbouring edges, the same spans are running.
        self._end_order = stable_order(end_ns)
        edges_ns = np.concatenate([start_ns, end_ns[self._end_order]])
        order = np.argsort(edges_ns, kind="stable")
        edges_ns, started = edges_ns[order], np.cumsum(order < len(start_ns))[:-1]
        stretches = Frame(
            started=started,
            ended=np.arange(1, len(order)) - started,
            first=np.searchsorted(np.maximum.accumulate(end_ns), edges_ns[:-1], "right"),
            time_ns=np.diff(edges_ns) - other_work.covered_ns(edges_ns[:-1], edges_ns[1:]),
        )
        running = (stretches["started"] - stretches["ended"]) * (stretches["time_ns"] > 0)
        self.alone_ns[self.crowded] = self._by_first(stretches.take(running == 1))
        self._shared = stretches.take(running > 1)

    def in_sets_ns(self, sets: np.ndarray) -> np.ndarray:
        """Each span's part of its set's exposed time, given the number of each one's set."""
        exposed_ns = self.alone_ns.copy()
        exposed_ns[self.crowded] += self.together_ns(sets[self.crowded])
        return exposed_ns

    def together_ns(self, sets: np.ndarray) -> np.ndarray:
        """For the `crowded` spans and their sets: what `in_sets_ns` adds to `alone_ns`."""
        shared, numbers = self._shared, sets.astype(np.int64)
        total, squares = self._sum_of_running(numbers), self._sum_of_running(numbers**2)
        # Numbers are all equal exactly if their variance is zero.
        is_one_set = (shared["started"] - shared["ended"]) * squares == total**2
        return self._by_first(shared.take(is_one_set))

    def _sum_of_running(self, values: np.ndarray) -> np.ndarray:
        started, ended = (np.append(0, v.cumsum()) for v in (values, values[self._end_order]))
        return started[self._shared["started"]] - ended[self._shared["ended"]]

    def _by_first(self, stretches: Frame) -> np.ndarray:
        return Groups.numbered(stretches["first"], len(self.crowded)).sum(stretches["time_ns"])


def _overlapping(start_ns: np.ndarray, end_ns: np.ndarray) -> np.ndarray:
    found = np.zeros(len(start_ns), bool)
    found[1:] = start_ns[1:] < np.maximum.accumulate(end_ns)[:-1]
    found[:-1] |= end_ns[:-1] > start_ns[1:]
    return found


def _uncovered_ns(start_ns: np.ndarray, end_ns: np.ndarray, cover: Intervals) -> np.ndarray:
    """Returns each span's time outside `cover`.

    It is right only for spans that overlap no other.
    """
    if len(cover) > len(start_ns):
        return end_ns - start_ns - cover.covered_ns(start_ns, end_ns)
    places = np.searchsorted(start_ns, np.column_stack([cover.start_ns, cover.end_ns]).ravel())
    counts = np.diff(places, prepend=0, append=len(start_ns))
    free_ns = end_ns - start_ns
    free_ns *= np.repeat(np.arange(len(counts)) % 2 == 0, counts)
    cut = places[changes(places) & (places > 0)] - 1
    free_ns[cut] = end_ns[cut] - start_ns[cut] - cover.covered_ns(start_ns[cut], end_ns[cut])
    return free_ns


class _RankExposure(NamedTuple):
    alone_ns: np.ndarray
    crowds: list[tuple[np.ndarray, Exposure]]
    """Each exposure, with the operator rows of its crowded spans."""


def exposed_alone_ns(rank: Rank) -> np.ndarray:
    """Returns each operator's exposed time, which is unknown without a start and a duration."""
    return _of_rank(rank, None).alone_ns


def exposed_by_group_ns(
    rank: Rank, members: np.ndarray, groups: Groups, until_ns: int | None = None
) -> np.ndarray:
    """Returns the exposed time of each group of the ascending operator rows `members`.

    `until_ns` ends the count at a moment on the wall clock.
    """
    alone_ns, crowds = _of_rank(rank, until_ns)
    exposed_ns = groups.sum(alone_ns[members])
    for rows, exposure in crowds if groups.size else ():
        places = np.minimum(np.searchsorted(members, rows), len(members) - 1)
        is_member = members[places] == rows
        sets = np.where(is_member, groups.ids[places], -1)
        np.add.at(exposed_ns, sets[is_member], exposure.together_ns(sets)[is_member])
    return exposed_ns


@partial(per_rank, keep=2)
def _of_rank(rank: Rank, until_ns: int | None) -> _RankExposure:
    """Computes a rank's exposures. A communication kernel on the AI CPU hides nothing."""
    operators = rank.operators
    start_ns, duration_ns = operators["start_ns"], operators["duration_ns"]
    is_timed = (start_ns != UNKNOWN) & (duration_ns >= 0)
    if until_ns is not None:
        is_timed &= start_ns < until_ns

    def spans_of(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts_ns, ends_ns = start_ns[rows], duration_ns[rows]
        ends_ns += starts_ns
        return starts_ns, ends_ns if until_ns is None else np.minimum(ends_ns, until_ns)

    kernels = np.flatnonzero(is_timed & ~operators["is_communication"])
    others = np.flatnonzero(is_timed & operators["is_communication"])
    communicates = operators["core"][others].isin(COMMUNICATION_CORE)
    kinds = kernels, others[communicates], others[~communicates]
    spans = [spans_of(rows) for rows in kinds]
    communication = Intervals.union_of(*spans[1])
    exposures = [Exposure(*spans[0], communication)]
    if len(others):
        is_crowded = len(exposures[0].crowded) > 0
        computing = Intervals.union_of(*spans[0]) if is_crowded else Intervals(*spans[0])
        exposures.append(Exposure(*spans[1], computing))
        if not communicates.all():
            exposures.append(Exposure(*spans[2], computing | communication))
    found = _RankExposure(np.full(len(operators), UNKNOWN), [])
    for rows, exposure in zip(kinds, exposures, strict=False):
        found.alone_ns[rows] = exposure.alone_ns
        found.crowds.append((rows[exposure.crowded], exposure))
    return found
