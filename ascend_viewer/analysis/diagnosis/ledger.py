"""The scope's time in pieces that do not overlap. Findings claim them, and none twice."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.kernels.launch import launches_in
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.overlap import step_times
from ascend_viewer.analysis.structure.times import own_times_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.intervals import Intervals


class Category(Enum):
    """What the device spent a piece of time on."""

    KERNELS = auto()
    WAIT_IN_KERNELS = auto()
    TRANSFER = auto()
    LATE_RANK = auto()
    PIPELINE = auto()
    UNEXPLAINED = auto()
    IDLE = auto()


COMPUTING_CATEGORIES = (Category.KERNELS, Category.WAIT_IN_KERNELS)
COMMUNICATION_CATEGORIES = (
    Category.TRANSFER,
    Category.UNEXPLAINED,
    Category.PIPELINE,
    Category.LATE_RANK,
)


class Claim(NamedTuple):
    """The time that one finding took from some pieces of one category."""

    category: Category
    pieces: np.ndarray
    time_ns: np.ndarray
    saving_ns: np.ndarray
    """For each piece, how much of the claimed time the finding could save."""


class Ledger:
    """Keeps track of how much of each piece of time is still unclaimed.

    `pieces[category]` has a row for each piece, with its `time_ns` and its `operator` row, or -1
    for time that belongs to no operator. A piece of idle time is a gap, with the columns of
    `Case.gaps`, and its operator is the one after it.
    """

    def __init__(self, case: Case) -> None:
        self._operators = case.operators
        self.pieces = _timed_pieces(case) if case.overlap.window else _reported_pieces(case)
        self.left_ns = {
            category: pieces["time_ns"].copy() for category, pieces in self.pieces.items()
        }

    def take_operators(
        self,
        categories: Sequence[Category],
        rows: np.ndarray,
        saving_ns: np.ndarray,
        *,
        whole: bool,
    ) -> list[Claim]:
        """Claims each operator's saving from its own pieces, trying the categories in order.

        With `whole`, all the time of such a piece is claimed, even if only part of it is saved.
        """
        wanted_ns = np.bincount(rows, saving_ns, len(self._operators) + 1).astype(np.int64)
        claims = []
        for category in categories:
            operators, left_ns = self.pieces[category]["operator"], self.left_ns[category]
            pieces = np.flatnonzero((wanted_ns[operators] > 0) & (left_ns > 0))
            got_ns = np.minimum(wanted_ns[operators[pieces]], left_ns[pieces])
            wanted_ns[operators[pieces]] -= got_ns
            claims.append(
                self._taken(category, pieces, left_ns[pieces] if whole else got_ns, got_ns)
            )
        return claims

    def take_evenly(
        self,
        categories: Sequence[Category],
        saving_ns: int,
        within: Intervals | None = None,
        among: np.ndarray | None = None,
    ) -> list[Claim]:
        """Claims a saving in equal proportion from all the pieces of these categories.

        `within` narrows the pieces to some intervals, and `among` to a mask of operators.
        """
        room = {category: self._room_ns(category, within, among) for category in categories}
        whole_ns = sum(int(room_ns.sum()) for room_ns in room.values())
        claims = []
        for category, room_ns in room.items():
            pieces = np.flatnonzero(room_ns)
            own_ns = int(room_ns.sum())
            part_ns = min(own_ns, saving_ns * own_ns // max(whole_ns, 1))
            got_ns = scaled_to(room_ns[pieces], part_ns)
            claims.append(self._taken(category, pieces, got_ns, got_ns))
            saving_ns, whole_ns = saving_ns - part_ns, whole_ns - own_ns
        return claims

    def give_back(self, claims: Sequence[Claim]) -> None:
        for claim in claims:
            self.left_ns[claim.category][claim.pieces] += claim.time_ns

    def _room_ns(
        self, category: Category, within: Intervals | None, among: np.ndarray | None
    ) -> np.ndarray:
        pieces, room_ns = self.pieces[category], self.left_ns[category]
        if among is not None:
            room_ns = room_ns * np.append(among, False)[pieces["operator"]]
        if within is None:
            return room_ns
        if category is Category.IDLE:
            return np.minimum(room_ns, within.covered_ns(pieces["start_ns"], end_ns(pieces)))
        return room_ns * within.holds(
            take_or_unknown(self._operators["start_ns"], pieces["operator"])
        )

    def _taken(
        self, category: Category, pieces: np.ndarray, time_ns: np.ndarray, saving_ns: np.ndarray
    ) -> Claim:
        self.left_ns[category][pieces] -= time_ns
        return Claim(category, pieces, time_ns, saving_ns)


def scaled_to(times_ns: np.ndarray, total_ns: int) -> np.ndarray:
    """Scales times down to whole numbers that add up to the total. It never scales them up."""
    sum_ns = int(times_ns.sum())
    if total_ns >= sum_ns:
        return times_ns.copy()
    scaled_ns = np.diff(np.rint(np.cumsum(times_ns) * (total_ns / sum_ns)), prepend=0)
    return np.minimum(scaled_ns.astype(np.int64), times_ns)


def _pieces(operators: np.ndarray, time_ns: np.ndarray, total_ns: int) -> Frame:
    """Returns pieces that add up to the total. The remainder goes to a piece without an operator.

    That remainder is, for example, work that began before the scope.
    """
    time_ns = scaled_to(time_ns, total_ns)
    return Frame(
        operator=np.append(operators, -1), time_ns=np.append(time_ns, total_ns - time_ns.sum())
    )


def _timed_pieces(case: Case) -> dict[Category, Frame]:
    rows = np.flatnonzero(operators_in(case.scope) & ~case.operators["is_communication"])
    kernels = _pieces(rows, own_times_ns(case.scope)[rows], case.overlap.computing.total_ns)
    waits = case.job.kernel_waits(case.job_position)
    waits = waits.take(known(waits["wait_ns"]) & np.isin(waits["row"], rows))
    places = np.searchsorted(rows, waits["row"])
    wait_ns = np.minimum(waits["wait_ns"], kernels["time_ns"][places])
    kernels["time_ns"][places] -= wait_ns
    return {
        Category.KERNELS: kernels,
        Category.WAIT_IN_KERNELS: Frame(operator=waits["row"], time_ns=wait_ns),
        **_communication_pieces(case, case.overlap.not_overlapped.total_ns),
        Category.IDLE: case.gaps.assign(
            operator=case.gaps["after"], time_ns=case.gaps["duration_ns"]
        ),
    }


def _communication_times_ns(executions: Frame) -> list[np.ndarray]:
    """Returns each execution's time in each of the `COMMUNICATION_CATEGORIES`.

    Waiting for a late rank of another stage counts as pipeline wait.
    """
    for_stage_ns = executions["late_ns"] * executions["crosses_stages"]
    pipeline_ns, late_ns = (
        executions["pipeline_ns"] + for_stage_ns,
        executions["late_ns"] - for_stage_ns,
    )
    return [executions["transfer_ns"], executions["unexplained_ns"], pipeline_ns, late_ns]


def _communication_pieces(case: Case, total_ns: int) -> dict[Category, Frame]:
    executions, none = case.job.split(case.job_position).executions, np.zeros(0, np.int64)
    rows = np.where(known(executions["row"]), executions["row"], -1) if executions else none
    all_ns = np.concatenate(_communication_times_ns(executions)) if executions else none
    times_ns = np.split(scaled_to(all_ns, total_ns), len(COMMUNICATION_CATEGORIES))
    pieces = {
        category: Frame(operator=rows, time_ns=time_ns)
        for category, time_ns in zip(COMMUNICATION_CATEGORIES, times_ns, strict=True)
    }
    rest_ns = total_ns - sum(int(time_ns.sum()) for time_ns in times_ns)
    unexplained_ns = pieces[Category.UNEXPLAINED]["time_ns"]
    pieces[Category.UNEXPLAINED] = _pieces(
        rows, unexplained_ns, int(unexplained_ns.sum()) + rest_ns
    )
    return pieces


def _untimed_kernels(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Returns the kernels' rows and durations.

    A simulated launch lasts as long as its slowest core.
    """
    durations_ns = case.operators["duration_ns"].clip(0)
    for launch in launches_in(case.scope):
        durations_ns[launch.operator] = launch.duration_ns or launch.cores.slowest_ns or 0
    rows = np.flatnonzero(operators_in(case.scope) & ~case.operators["is_communication"])
    return rows, durations_ns[rows]


def _reported_pieces(case: Case) -> dict[Category, Frame]:
    """Returns the pieces of a profile without start times, from durations and reported totals."""
    steps, none = step_times(case.scope).rows, np.zeros(0, np.int64)
    computing_ns, exposed_ns, idle_ns = (
        int(np.maximum(steps[name], 0).sum())
        for name in ("computing_ns", "not_overlapped_ns", "free_ns")
    )
    idle = _pieces(none, none, idle_ns)
    return {
        Category.KERNELS: _pieces(
            *_untimed_kernels(case), computing_ns if steps else case.total_ns
        ),
        Category.WAIT_IN_KERNELS: Frame(operator=none, time_ns=none),
        **_communication_pieces(case, exposed_ns),
        Category.IDLE: idle.assign(start_ns=np.array([UNKNOWN]), duration_ns=idle["time_ns"]),
    }
