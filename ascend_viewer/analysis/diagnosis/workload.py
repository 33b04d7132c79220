"""What kind of work a rank does. The same symptom calls for other advice in each."""

import numpy as np

from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.model.profile import Rank, per_rank

_MOST_BENCHMARK_TYPES = 12


@per_rank
def is_benchmark(rank: Rank) -> bool:
    """A few kernels with no model around them. Then the kernels matter, and the pauses do not."""
    operators = rank.operators
    if not operators or operators["is_communication"].any():
        return False
    types = np.count_nonzero(np.bincount(types_or_names(rank).codes + 1))
    return bool(types <= _MOST_BENCHMARK_TYPES) and not structure_of(rank).has_phases
