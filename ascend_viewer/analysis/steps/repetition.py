"""Finding steps in a sequence of operators that has no marks; see docs/methods/steps.md.

An operator that runs once a step cuts the sequence into stretches that resemble each other.
Stretches are compared as bags of operators, so the order in which streams interleave is free.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.sorting import stable_order

# What counts as a loop of steps.
_LEAST_COVERAGE = 0.5
_LEAST_COVERAGE_OF_TWO = 0.8
_LEAST_LIKENESS = 0.85
_LEAST_SHARE_ALIKE = 0.75
_MOST_UNIQUE_NAMES = 0.3
_LENGTH_TOLERANCE = 0.15
_NEGLIGIBLE_EXTRAS = 0.02
_LEAST_REGULARITY = 0.95
# Limits on the search, which keep it fast.
_ANCHORS_PER_COUNT = 3
_MOST_ANCHORS = 256
_MOST_EXECUTIONS_PER_STEP = 16
_MOST_CANDIDATES = 64
_COMPARED_STEPS = 16
# What tells layers, micro-batches and a benchmark's bursts from steps.
_LAYER_OPERATORS = range(8, 200)
_FEWEST_LAYERS = 12
_LEAST_OPTIMIZER_SHARE = 0.1
_BURST_OPERATORS = range(2, 9)
_PAUSE_FACTOR = 3


class _Loop(NamedTuple):
    bounds: np.ndarray
    """The first row of each step, then the row after the last step."""
    period: int
    """The usual number of operators in a step."""

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def covered(self) -> int:
        """How many operators lie in steps of the usual length."""
        return int(self.lengths[self.is_usual()].sum())

    def is_usual(self, tolerance: float = _LENGTH_TOLERANCE) -> np.ndarray:
        return np.abs(self.lengths - self.period) <= tolerance * self.period


def find_repeats(codes: np.ndarray, start_ns: np.ndarray) -> np.ndarray:
    """The first row of each step, or just 0 if nothing repeats. A warm-up precedes them all."""
    one_step = np.zeros(1, np.int64)
    if len(codes) < 2:
        return one_step
    codes = group_rows(codes).ids
    counts = np.bincount(codes)
    bagged = codes
    if np.count_nonzero(counts == 1) < _MOST_UNIQUE_NAMES * len(codes):
        # A few names that never recur, such as those with a running number, count as one.
        bagged = np.where(counts == 1, len(counts), np.arange(len(counts)))[codes]
    candidates = itertools.islice(_candidates(codes, counts, bagged), _MOST_CANDIDATES)
    loop = _best(loop for loop in candidates if _steps_resemble(loop, bagged))
    if loop is None or _lies_inside_one_step(loop, codes, start_ns):
        return one_step
    if loop.period == 1:
        return _bursts(loop.bounds[:-1], start_ns)
    return _from_pause(loop, start_ns)


def _candidates(codes: np.ndarray, counts: np.ndarray, bagged: np.ndarray) -> Iterator[_Loop]:
    """Cuts at operators that recur at even distances, the rarest operators first."""
    order = stable_order(codes)
    firsts = np.cumsum(counts) - counts
    by_count = stable_order(counts, order[firsts])
    is_early = cumulative_count(counts[by_count]) < _ANCHORS_PER_COUNT
    anchors = by_count[is_early & (counts[by_count] > 1)]
    for code in anchors[:_MOST_ANCHORS]:
        rows = order[firsts[code] : firsts[code] + counts[code]]
        for stride in {1, _executions_per_step(rows)}:
            if loop := _cut_at(rows[::stride], bagged):
                yield loop


def _executions_per_step(rows: np.ndarray) -> int:
    """How often an operator runs in a step: the stride at which its distances become even."""
    rows = rows[:1000]
    for stride in range(1, min(len(rows) // 2, _MOST_EXECUTIONS_PER_STEP, len(rows) - 2) + 1):
        periods = rows[stride:] - rows[:-stride]
        if (
            np.mean(np.abs(np.diff(periods)) <= _NEGLIGIBLE_EXTRAS * periods[1:])
            > _LEAST_REGULARITY
        ):
            return stride
    return 1


def _cut_at(anchors: np.ndarray, codes: np.ndarray) -> _Loop | None:
    """The steps around these rows, if those of the usual length cover most of the sequence."""
    gaps = np.diff(anchors)
    period = int(np.sort(gaps)[len(gaps) // 2])
    is_usual = _Loop(anchors, period).is_usual()
    coverage = _LEAST_COVERAGE if len(anchors) > 2 else _LEAST_COVERAGE_OF_TWO
    if gaps[is_usual].sum() + period < coverage * len(codes):
        return None
    # Short stretches before the first usual one are warm-up; a long one, like a prefill, is a step.
    first_usual = int(np.argmax(is_usual))
    lead = _lead(codes, *anchors[first_usual : first_usual + 2])
    firsts = anchors[np.argmax(gaps >= period / 2) :]
    firsts = firsts - min(lead, firsts[0])
    firsts = firsts[np.diff(firsts, append=len(codes)) > _NEGLIGIBLE_EXTRAS * period]
    loop = _Loop(np.append(firsts, min(firsts[-1] + period, len(codes))), period)
    return loop if loop.covered >= coverage * len(codes) else None


def _lead(codes: np.ndarray, anchor: int, next_anchor: int) -> int:
    """How many rows before an anchor already belong to its step."""
    reach = min(anchor, next_anchor - anchor - 1)
    before, before_next = codes[anchor - reach : anchor], codes[next_anchor - reach : next_anchor]
    if reach == anchor and _likeness(before, before_next) >= _LEAST_LIKENESS:
        return reach
    return int(np.argmin(np.append((before == before_next)[::-1], False)))


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The share of operators that two stretches have in common, in any order."""
    if not len(first) or not len(second):
        return float(len(first) == len(second))
    size = int(max(first.max(), second.max())) + 1
    shared = np.minimum(np.bincount(first, minlength=size), np.bincount(second, minlength=size))
    return shared.sum() / max(len(first), len(second))


def _steps_resemble(loop: _Loop, codes: np.ndarray) -> bool:
    usual = np.flatnonzero(loop.is_usual())
    sampled = usual[np.unique(np.linspace(0, len(usual) - 1, _COMPARED_STEPS).astype(int))]
    steps = [codes[loop.bounds[step] : loop.bounds[step + 1]] for step in sampled]
    # Comparing with the middle step shows a drift from forward to backward layers.
    middle = steps.pop(len(steps) // 2)
    alike = [_likeness(step, middle) >= _LEAST_LIKENESS for step in steps]
    return bool(alike) and sum(alike) >= _LEAST_SHARE_ALIKE * len(alike)


def _best(loops: Iterator[_Loop]) -> _Loop | None:
    best = None
    for loop in sorted(loops, key=lambda loop: -loop.period):
        if best is None or _divides(loop, best):
            best = loop
    return best


def _divides(shorter: _Loop, longer: _Loop) -> bool:
    """Whether each longer step is just several of the shorter ones, with almost nothing else.

    The layers of a model fail this: once a step, what lies between two of them is different.
    """
    if 1.5 * shorter.period > longer.period:
        return False
    if shorter.covered < (1 - _NEGLIGIBLE_EXTRAS) * longer.covered:
        return False
    odd_count = int(np.sum(~shorter.is_usual(_NEGLIGIBLE_EXTRAS)[1:-1]))
    return shorter.period < _LAYER_OPERATORS.start or 4 * odd_count < len(longer.lengths) - 1


def _lies_inside_one_step(loop: _Loop, codes: np.ndarray, start_ns: np.ndarray) -> bool:
    """Whether the repeats are the micro-batches of one step, or the layers of one pass."""
    usual = np.flatnonzero(loop.is_usual())
    first, last = loop.bounds[usual[0]], loop.bounds[usual[-1] + 1]
    in_loop = np.bincount(codes[first:last], minlength=codes.max() + 1) >= len(usual) / 2
    others_before = np.count_nonzero(~in_loop[codes[:first]])
    others_after = int(np.sum(~in_loop[codes[last:]]))
    if loop.period >= _LAYER_OPERATORS.stop:
        return others_after >= _LEAST_OPTIMIZER_SHARE * loop.period  # an optimizer, run once
    is_deep = len(usual) >= _FEWEST_LAYERS or first > 2 * loop.period
    if loop.period not in _LAYER_OPERATORS or not (is_deep and others_before and others_after):
        return False
    intervals_ns = _usual_intervals_ns(loop, start_ns)
    entry_ns = np.diff(start_ns[first - 1 : first + loop.period]).max()
    has_pause = intervals_ns[-1] > _PAUSE_FACTOR * intervals_ns[:-1].max()
    return not has_pause and entry_ns <= _PAUSE_FACTOR * intervals_ns.sum()


def _usual_intervals_ns(loop: _Loop, start_ns: np.ndarray) -> np.ndarray:
    """For each place in a step, the median time from its operator's start to the next one's."""
    firsts = loop.bounds[:-2][loop.lengths[:-1] == loop.period][:_COMPARED_STEPS]
    if not len(firsts):
        return np.zeros(loop.period)
    return np.median(np.diff(start_ns[firsts[:, None] + np.arange(loop.period + 1)]), axis=0)


def _from_pause(loop: _Loop, start_ns: np.ndarray) -> np.ndarray:
    """Returns the steps' first rows.

    A capture that began in mid-step is cut at each step's pause.
    """
    firsts = loop.bounds[:-1]
    intervals_ns = _usual_intervals_ns(loop, start_ns)
    second_ns, longest_ns = np.partition(intervals_ns, -2)[-2:]
    shift = int(np.argmax(intervals_ns)) + 1
    is_whole = loop.is_usual(_NEGLIGIBLE_EXTRAS)[-1] and loop.bounds[-1] == len(start_ns)
    if firsts[0] > 0 or is_whole or shift == loop.period or longest_ns <= _PAUSE_FACTOR * second_ns:
        return firsts
    return np.append(0, firsts[firsts + shift < len(start_ns)] + shift)


def _bursts(rows: np.ndarray, start_ns: np.ndarray) -> np.ndarray:
    """Groups kernels of one name into steps, if they start in bursts of one size."""
    intervals_ns = np.diff(start_ns[rows])
    mean_ns = np.minimum(intervals_ns, np.quantile(intervals_ns, 0.95)).mean()
    firsts = np.flatnonzero(np.append(True, intervals_ns > mean_ns))
    sizes = np.diff(firsts, append=len(rows))
    size = int(np.median(sizes))
    if size not in _BURST_OPERATORS or len(sizes) < 4 or np.mean(sizes == size) < _LEAST_LIKENESS:
        return rows
    return rows[::size] if len(rows) % size == 0 else rows[firsts]
