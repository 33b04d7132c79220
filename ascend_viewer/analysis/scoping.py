"""Which rows a scope takes in."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.choice import are_chosen, chosen_steps
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.stretches import time_held_by
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope


def operators_in(scope: Scope) -> np.ndarray:
    """Returns a mask of the rank's operators that are in the scope."""
    operators = scope.rank.operators
    inside = of_model(scope, operators)
    if scope.step is not None:
        inside &= in_steps(scope, steps_of(scope.rank).of_operators)
    if scope.parts:
        inside &= _of_parts(scope.rank, *scope.parts.items())
    if span := range_ns(scope):
        inside &= (operators["start_ns"] >= span[0]) & (operators["start_ns"] < span[1])
    return inside


def starting_in(scope: Scope, start_ns: np.ndarray) -> np.ndarray:
    """A mask over any other table: the rows that start within the scope's step and range."""
    window = window_of(scope)
    return np.ones(len(start_ns), bool) if window is None else window.holds(start_ns)


def steps_in(scope: Scope) -> np.ndarray:
    """The numbers of the steps that the scope's `step` chooses, in time order."""
    return chosen_steps(scope.rank, scope.step)


def in_steps(scope: Scope, numbers: np.ndarray) -> np.ndarray:
    """A mask over step numbers: those that the scope's `step` chooses."""
    if scope.step is None:
        return np.ones(len(numbers), bool)
    return are_chosen(scope.rank, scope.step, numbers)


def within_steps(scope: Scope) -> Scope:
    """The same scope without what lies in no step, such as a benchmark's set-up."""
    steps = steps_of(scope.rank)
    if scope.step is not None or not len(steps) or known(steps.of_operators).all():
        return scope
    return replace(scope, step=(int(steps.numbers.min()), int(steps.numbers.max())))


def of_model(scope: Scope, table: Frame) -> np.ndarray:
    """Returns which rows are of the scope's model. The table has `model` and `model_name`."""
    if scope.model is None:
        return np.ones(len(table), bool)
    if isinstance(scope.model, str):
        return table["model_name"].isin(scope.model)
    return table["model"] == scope.model


def window_of(scope: Scope) -> Intervals | None:
    """The wall-clock time of the scope's steps, parts and range, or None for the whole run."""
    window = Intervals.between(*span) if (span := range_ns(scope)) else None
    if scope.parts:
        held = _held_by_parts(scope.rank, *scope.parts.items())
        window = held if window is None else held & window
    if scope.step is None:
        return window
    steps = steps_of(scope.rank)
    chosen = in_steps(scope, steps.numbers)
    spans = Intervals.union_of(steps.start_ns[chosen], steps.end_ns[chosen])
    return spans if window is None else spans & window


@per_rank
def kept_time(rank: Rank) -> Intervals | None:
    """The time that an extract was cut to, or None for a whole capture."""
    spans = rank.table("kept_time")
    spans = spans.take(known(spans["start_ns"]) & known(spans["end_ns"]))
    return Intervals.union_of(spans["start_ns"], spans["end_ns"]) if spans else None


def window_ns(scope: Scope) -> tuple[int, int] | None:
    """The extent of `window_of`, for framing a picture. Steps that are not chosen may lie in it."""
    window = window_of(scope)
    return None if window is None else window.extent_ns


def time_in_range_ns(scope: Scope, start_ns: np.ndarray, duration_ns: np.ndarray) -> np.ndarray:
    """For rows that start in the scope's range, their durations up to its end."""
    if (span := range_ns(scope)) is None:
        return duration_ns
    return np.minimum(duration_ns, np.maximum(span[1] - start_ns, 0))


def _of_parts(rank: Rank, *parts: tuple[str, str | int]) -> np.ndarray:
    labels, inside = structure_of(rank).operators, np.ones(len(rank.operators), bool)
    for name, value in parts:
        inside &= labels[name].isin(value) if isinstance(value, str) else labels[name] == value
    return inside


@per_rank
def _held_by_parts(rank: Rank, *parts: tuple[str, str | int]) -> Intervals:
    return time_held_by(rank, _of_parts(rank, *parts))


@per_rank
def parts_of(rank: Rank) -> dict[str, list]:
    """The values that each of `PART_FILTERS` can take on this rank."""
    labels = structure_of(rank).operators
    return {
        "phase": labels["phase"].compact().labels,
        "layer": np.unique(structure_of(rank).layers["layer"]).tolist(),
        "block": labels["block"].compact().labels,
    }


@per_rank
def models_of(rank: Rank) -> dict[int | str, str | None]:
    """The graph-mode models: each one's id, or its name where it has no id, and its name."""
    models = rank.operators.select("model", "model_name")
    models = models.take(known(models["model"]) | models["model_name"].known)
    distinct = models.take(group_rows(models["model"], models["model_name"]).first_rows)
    rows = map(distinct.row, range(len(distinct)))
    return {
        row["model_name"] if row["model"] is None else row["model"]: row["model_name"]
        for row in rows
    }


def range_ns(scope: Scope) -> tuple[int, int] | None:
    """The scope's range on the wall clock."""
    if scope.range_ns is None:
        return None
    return scope.rank.origin_ns + scope.range_ns[0], scope.rank.origin_ns + scope.range_ns[1]
