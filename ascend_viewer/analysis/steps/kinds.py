"""What each step does, and to how many tokens."""

import numpy as np

from ascend_viewer.analysis.steps.boundaries import host_marks, step_numbers
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.model.profile import Rank, per_rank


@per_rank
def kinds_of(rank: Rank) -> Frame:
    """For each of `step_numbers`: `step`, `kind` (one of `STEP_KINDS`, or unknown) and `tokens`."""
    numbers, marks = step_numbers(rank), host_marks(rank)
    rows = find(marks["step"], numbers) if marks else np.full(len(numbers), -1)
    stated = {name: take_or_unknown(marks[name], rows) for name in ("kind", "tokens")}
    return Frame(stated, step=numbers)
