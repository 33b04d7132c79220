"""Which rows a scope takes in."""

import numpy as np

from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope


def operators_in(scope: Scope) -> np.ndarray:
    """A mask over the rank's operators."""
    operators = scope.rank.operators
    inside = of_model(scope, operators)
    if scope.step is not None:
        inside &= steps_of(scope.rank).of_operators == scope.step
    if span := range_ns(scope):
        inside &= (operators["start_ns"] >= span[0]) & (operators["start_ns"] < span[1])
    return inside


def starting_in(scope: Scope, start_ns: np.ndarray) -> np.ndarray:
    """A mask over any other table: the rows that start within the scope's step and range."""
    if span := window_ns(scope):
        return (start_ns >= span[0]) & (start_ns < span[1])
    return np.ones(len(start_ns), bool)


def of_model(scope: Scope, table: Frame) -> np.ndarray:
    """A mask over a table with `model` and `model_name` columns."""
    if scope.model is None:
        return np.ones(len(table), bool)
    if isinstance(scope.model, str):
        return table["model_name"].isin(scope.model)
    return table["model"] == scope.model


def window_ns(scope: Scope) -> tuple[int, int] | None:
    """The wall-clock span of the scope's step and range, or None for the whole run."""
    spans = [span for span in (_step_ns(scope), range_ns(scope)) if span]
    if not spans:
        return None
    start_ns = max(span[0] for span in spans)
    return start_ns, max(start_ns, min(span[1] for span in spans))


def time_in_range_ns(scope: Scope, start_ns: np.ndarray, duration_ns: np.ndarray) -> np.ndarray:
    """For rows that start in the scope's range, their durations up to its end."""
    if (span := range_ns(scope)) is None:
        return duration_ns
    return np.minimum(duration_ns, np.maximum(span[1] - start_ns, 0))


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


def _step_ns(scope: Scope) -> tuple[int, int] | None:
    if scope.step is None:
        return None
    steps = steps_of(scope.rank)
    found = np.flatnonzero((steps.numbers == scope.step) & (steps.start_ns != UNKNOWN))
    return (int(steps.start_ns[found[0]]), int(steps.end_ns[found[0]])) if len(found) else (0, 0)
