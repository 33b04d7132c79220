"""How many steps each side ran, and whether the two did the same work."""

import numpy as np

from ascend_viewer.analysis.scoping import operators_in, steps_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

Iterations = tuple[int | None, int | None]
"""How many iterations the baseline and the candidate ran, if the user says so."""

_SAME_WORK_RATIO = 1.25
_FEWEST_SHARED_TYPES = 3


def step_count(scope: Scope) -> int:
    """What to divide by for times per step. A time range is taken whole, as one step."""
    rank = scope.rank
    if scope.range_ns is not None:
        return 1
    if not scope.picks_rows or not rank.operators:
        return max(len(steps_in(scope)), 1)
    steps = steps_of(rank)
    return max(int(np.isin(steps.numbers, steps.of_operators[operators_in(scope)]).sum()), 1)


def step_counts(baseline: Scope, candidate: Scope, stated: Iterations) -> tuple[int, int]:
    """Returns the number of steps to divide each side by.

    It is the `step_count`, with one exception. A few new operators can hide the repetition from
    which steps are inferred, which would multiply that side's times. So two sides with about as
    many operators get the same count, unless both have step marks.
    """
    scopes = baseline, candidate
    steps = stated[0] or step_count(baseline), stated[1] or step_count(candidate)
    if any(stated) or not all(scope.rank.operators and not scope.filters for scope in scopes):
        return steps
    sizes = [len(scope.rank.operators) for scope in scopes]
    is_marked = [steps_of(scope.rank).is_marked for scope in scopes]
    is_work_per_step_alike = are_alike(sizes[0] / steps[0], sizes[1] / steps[1])
    if all(is_marked) or is_work_per_step_alike or not are_alike(*sizes):
        return steps
    shared = steps[is_marked.index(True)] if any(is_marked) else max(steps)
    return shared, shared


def are_alike(calls: float, other_calls: float) -> bool:
    """Whether two numbers of executions suggest the same amount of work."""
    return max(calls, other_calls) <= _SAME_WORK_RATIO * min(calls, other_calls)


def work_ratio(calls: np.ndarray, other_calls: np.ndarray) -> float | None:
    """Returns the second side's work over the first's, from each type's number of executions.

    Returns None if they did about the same work.

    A fusion changes the counts of a few types. More work changes those of most.
    """
    shared = (calls > 0) & (other_calls > 0)
    if shared.sum() < _FEWEST_SHARED_TYPES or are_alike(np.nansum(calls), np.nansum(other_calls)):
        return None
    ratio = float(np.median(other_calls[shared] / calls[shared]))
    return None if are_alike(ratio, 1) else ratio


def are_benchmarks(*ranks: Rank) -> bool:
    """Whether these time calls of a few kernels, rather than steps of a model.

    One such side is enough, since the same call may take many kernels before it is fused.
    """
    if not all(rank.operators and not steps_of(rank).is_marked for rank in ranks):
        return False
    return any(
        steps_of(rank).are_launches or len(rank.operators) == 1 or rank.provides("kernel_launches")
        for rank in ranks
    )
