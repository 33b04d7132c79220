"""The steps that stand for the run: those of the commonest kind, without warm-up and tail."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import STEP_KINDS

SLOW_STEP = 1.2
"""A step is slow if it takes this many times the median of its like."""

_CUT_SHORT = 0.98
_OTHER_WORK = 0.15
_MOST_WARM_UP_STEPS = 32


@dataclass(frozen=True, eq=False)
class Steady:
    """The steady and the warm-up steps of one kind, by number and in time order."""

    kind: str | None
    numbers: np.ndarray
    """The steady steps. It is empty only if the rank has no steps."""
    warm_up: np.ndarray
    median_ns: int | None
    """The median end-to-end time of the steady steps."""


def steady_of(rank: Rank) -> Steady:
    """The steady steps of the commonest kind."""
    return steady_of_kind(rank, _commonest(kinds_of(rank)["kind"]))


@per_rank
def steady_of_kind(rank: Rank, kind: str | None) -> Steady:
    """Returns the steady steps of one kind. None stands for the steps of no known kind."""
    kinds, times = kinds_of(rank), durations_of(rank)
    rows = np.flatnonzero(kinds["kind"].isin(kind) if kind else ~kinds["kind"].known)
    timed = rows[known(times["end_to_end_ns"][rows])]
    if not len(timed):
        return Steady(kind, kinds["step"][rows], timed, None)
    whole = _without_partial_ends(rank, timed)
    is_alike = _take_alike_work(kind, kinds["tokens"][whole])
    warm = _warm_up_count(times["comparable_ns"][whole]) if is_alike else 0
    steady = whole[warm:]
    is_last = is_alike and len(steady) > 1 and steady[-1] == len(kinds) - 1
    times_ns = times["end_to_end_ns"][steady]
    # The capture ends with the last step's work, before the pause that the others have.
    if is_last and times_ns[-1] < _CUT_SHORT * np.median(times_ns[:-1]):
        steady, times_ns = steady[:-1], times_ns[:-1]
    numbers, median_ns = kinds["step"], round(float(np.median(times_ns)))
    return Steady(kind, numbers[steady], numbers[whole[:warm]], median_ns)


def _commonest(kinds: Text) -> str | None:
    """Of kinds that are equally common, the first in `STEP_KINDS`."""
    counts: dict[str | None, int] = {kind: int(kinds.isin(kind).sum()) for kind in STEP_KINDS}
    counts[None] = int((~kinds.known).sum())
    return max(counts, key=counts.__getitem__) if len(kinds) else None


def _take_alike_work(kind: str | None, tokens: np.ndarray) -> bool:
    """Whether the steps do like work. A first one with more tokens is slower without a warm-up."""
    if len(tokens) < 2 or not known(tokens).all():
        return kind not in ("prefill", "mixed")
    return bool(tokens[0] <= SLOW_STEP * np.median(tokens[1:]))


def _warm_up_count(times_ns: np.ndarray) -> int:
    """How many steps at the start are slow beside all that follow; at most half."""
    most = min(len(times_ns) // 2, _MOST_WARM_UP_STEPS)
    for count in range(most):
        if times_ns[count] <= SLOW_STEP * np.median(times_ns[count + 1 :]):
            return count
    return most


def _without_partial_ends(rank: Rank, rows: np.ndarray) -> np.ndarray:
    """Without a first or last step that the capture cut into, or added other work to."""
    steps = steps_of(rank)
    counts = steps.operator_counts
    if len(rows) > 1 and rows[-1] == len(counts) - 1:
        size = counts[-1] / np.median(counts[rows[:-1]])
        # Of two steps that differ, the first may be the one that was cut.
        if size < 1 - _OTHER_WORK or (size > 1 + _OTHER_WORK and len(rows) > 2):
            rows = rows[:-1]
    if len(rows) > 1 and rows[0] == 0 and steps.is_inferred:
        is_cut = counts[0] < (1 - _OTHER_WORK) * np.median(counts[rows[1:]])
        rows = rows[1:] if is_cut else rows
    return rows
