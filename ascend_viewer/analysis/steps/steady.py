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
    """Step numbers, in time order."""

    kind: str | None
    numbers: np.ndarray
    """Empty only if the rank has no steps."""
    warm_up: np.ndarray
    tail: np.ndarray
    median_ns: int | None
    """The median end-to-end time of the steady steps."""


def steady_of(rank: Rank) -> Steady:
    """The steady steps of the commonest kind."""
    return steady_of_kind(rank, _commonest(kinds_of(rank)["kind"]))


@per_rank
def steady_of_kind(rank: Rank, kind: str | None) -> Steady:
    """None stands for the steps of no known kind."""
    kinds, times = kinds_of(rank), durations_of(rank)
    rows = np.flatnonzero(kinds["kind"].isin(kind) if kind else ~kinds["kind"].known)
    timed = rows[known(times["end_to_end_ns"][rows])]
    if not len(timed):
        return Steady(kind, kinds["step"][rows], timed, timed, None)
    is_alike = _take_alike_work(kind, kinds["tokens"][timed])
    has_tail = timed[-1] == len(kinds) - 1 and _ends_with_tail(rank, timed, is_alike)
    # Only where nothing else is left does the last step have to show that the first is slow.
    judged = timed[:-1] if has_tail and len(timed) > 2 else timed
    warm = _warm_up_count(times["comparable_ns"][judged]) if is_alike else 0
    end = len(timed) - (has_tail and warm < len(timed) - 1)
    numbers = kinds["step"][timed]
    median_ns = round(float(np.median(times["end_to_end_ns"][timed[warm:end]])))
    return Steady(kind, numbers[warm:end], numbers[:warm], numbers[end:], median_ns)


def _commonest(kinds: Text) -> str | None:
    """Of kinds that are equally common, the first in `STEP_KINDS`."""
    counts: dict[str | None, int] = {kind: int(kinds.isin(kind).sum()) for kind in STEP_KINDS}
    counts[None] = int((~kinds.known).sum())
    return max(counts, key=counts.__getitem__) if len(kinds) else None


def _take_alike_work(kind: str | None, tokens: np.ndarray) -> bool:
    """A first step with more tokens than the later ones is slower without being a warm-up."""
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


def _ends_with_tail(rank: Rank, rows: np.ndarray, is_alike: bool) -> bool:
    """Whether the end of the capture cut the last step short, or added other work to it."""
    if len(rows) < 2:
        return False
    times_ns, counts = durations_of(rank)["end_to_end_ns"][rows], steps_of(rank).operator_counts
    if len(counts) and abs(counts[-1] / np.median(counts[rows[:-1]]) - 1) > _OTHER_WORK:
        return True
    # A long warm-up raises the median of all, and an outlier that of the later half.
    settled_ns = min(np.median(times_ns[first:-1]) for first in (0, (len(rows) - 1) // 2))
    return is_alike and bool(times_ns[-1] < _CUT_SHORT * settled_ns)
