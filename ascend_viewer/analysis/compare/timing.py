"""The times that a verdict rests on: one for each steady step, or for each call of a benchmark."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.compare.counts import step_count
from ascend_viewer.analysis.compare.noise import Estimate, mean_of, median_of
from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.analysis.scoping import operators_in, steps_in
from ascend_viewer.analysis.steps.boundaries import step_numbers, steps_of
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.overlap import overlap_in, step_times
from ascend_viewer.analysis.steps.steady import steady_of, steady_of_kind
from ascend_viewer.analysis.structure.times import PARTS
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.model.scope import Scope


class Measure(Enum):
    STEP = "step"
    """The median step, from end to end."""
    CALL = "call"
    """The mean time that a call keeps the device busy. The pauses are the benchmark's own."""


@dataclass(frozen=True, eq=False)
class Timing:
    """The samples of one side's time, from which a verdict is drawn."""

    scope: Scope
    measure: Measure
    samples: Frame
    """`time_ns`, and the `PARTS` that add up to it."""
    numbers: np.ndarray
    """The steps behind the samples, equally many for each. Empty for a lone average."""
    count: int
    """The steps or calls that it stands for: more than the samples if they cannot be told apart."""
    is_steady: bool = False

    @cached_property
    def estimate(self) -> Estimate:
        return self.estimate_of(self.samples["time_ns"])

    def estimate_of(self, values: np.ndarray) -> Estimate:
        """Estimates any figure that has a value for each sample, in the way of `measure`."""
        return (median_of if self.measure is Measure.STEP else mean_of)(values)

    @cached_property
    def middle(self) -> np.ndarray:
        """The samples whose mean is the estimate."""
        order = np.argsort(self.samples["time_ns"], kind="stable")
        is_median = self.measure is Measure.STEP
        return order[(len(order) - 1) // 2 : len(order) // 2 + 1] if is_median else order

    @property
    def typical_step(self) -> int | None:
        """The number of the step in the middle."""
        if not len(self.numbers):
            return None
        order = np.argsort(self.samples["time_ns"], kind="stable")
        return int(self.numbers[order[(len(order) - 1) // 2] * self._steps_per_sample])

    @property
    def tokens(self) -> float | None:
        """The number of tokens in a sample, if it is known."""
        kinds = kinds_of(self.scope.rank)
        tokens = kinds["tokens"][np.isin(kinds["step"], self.numbers)]
        if not len(tokens) or not known(tokens).all():
            return None
        return float(np.median(tokens)) * self._steps_per_sample

    @cached_property
    def of_operators(self) -> np.ndarray:
        """The sample that each of the rank's operators belongs to, or -1."""
        inside = operators_in(self.scope)
        if not len(self.numbers):
            return inside - 1
        places = find(self.numbers, steps_of(self.scope.rank).of_operators)
        return np.where(inside, places // self._steps_per_sample, -1)

    @property
    def steps_in_a_sample(self) -> float:
        """What the sum over a sample's operators is divided by."""
        return self.count / len(self.samples)

    @property
    def _steps_per_sample(self) -> int:
        return max(len(self.numbers) // len(self.samples), 1)


def timing_of(scope: Scope, measure: Measure, count: int, kind: str | None = None) -> Timing | None:
    """Returns the scope's timing, or None if the profile does not say when operators ran.

    `count` is how many steps the scope holds. `kind` chooses a kind of step other than the
    commonest.
    """
    own = step_count(scope)
    has_steps = bool(known(step_numbers(scope.rank)).any())
    if measure is Measure.CALL and not known(scope.rank.operators["start_ns"]).any():
        has_steps = False
    if scope.range_ns is not None or own % count or not has_steps:
        return _averaged(scope, measure, count)
    is_steady = scope.step is None and measure is Measure.STEP and own == count
    numbers = steps_in(scope)
    if is_steady:
        numbers = (steady_of_kind(scope.rank, kind) if kind else steady_of(scope.rank)).numbers
    times = _step_times(scope, measure, is_steady)
    times = times.take(np.isin(times["step"], numbers)) or (times if scope.picks_rows else Frame())
    if not times or not times["time_ns"].any():
        return None
    merged = own // count
    if len(times) % merged:
        return _averaged(scope, measure, count)
    samples = Frame({name: times[name].reshape(-1, merged).sum(1) for name in ("time_ns", *PARTS)})
    return Timing(scope, measure, samples, times["step"], len(samples), is_steady)


def shared_kinds(baseline: Scope, candidate: Scope) -> list[str]:
    """The kinds of step that both ran, the baseline's commonest first."""
    before, after = (kinds_of(scope.rank)["kind"] for scope in (baseline, candidate))
    shared = set(before.compact().labels) & set(after.compact().labels)
    commonest = steady_of(baseline.rank).kind
    return sorted(shared, key=lambda kind: (kind != commonest, -before.isin(kind).sum(), kind))


def _step_times(scope: Scope, measure: Measure, is_steady: bool) -> Frame:
    rows = step_times(scope).rows
    rows = rows.take(known(rows["computing_ns"]) & known(rows["not_overlapped_ns"]))
    busy_ns = rows["computing_ns"] + rows["not_overlapped_ns"]
    if measure is Measure.CALL:
        time_ns = busy_ns
    elif scope.picks_rows:
        time_ns = busy_ns + rows["free_ns"].clip(0)
    else:
        # The steady steps leave out a last one that was cut short; a choice may include it.
        durations_ns = durations_of(scope.rank)["end_to_end_ns" if is_steady else "comparable_ns"]
        time_ns = take_or_unknown(durations_ns, find(step_numbers(scope.rank), rows["step"]))
    rows = rows.assign(time_ns=time_ns).take(known(time_ns))
    return rows.assign(free_ns=rows["time_ns"] - busy_ns[known(time_ns)])


def _averaged(scope: Scope, measure: Measure, count: int) -> Timing | None:
    overlap = overlap_in(scope)
    parts_ns = np.array([overlap.parts[name].total_ns for name in PARTS]) / count
    parts_ns[-1] *= measure is Measure.STEP
    if measure is Measure.CALL and not overlap.window:  # as in a capture of msprof op
        parts_ns[0] = total_of(scope.rank.operators["duration_ns"][operators_in(scope)]) / count
    if not parts_ns[:-1].any():
        return None
    samples = Frame(dict(zip(PARTS, parts_ns[:, None], strict=True)))
    samples = samples.assign(time_ns=parts_ns.sum(keepdims=True))
    return Timing(scope, measure, samples, np.zeros(0, np.int32), count)
