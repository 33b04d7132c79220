"""What kind of work a rank does. The same symptom calls for other advice in each."""

from enum import Enum, auto

import numpy as np

from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.replay import REPLAYED, launch_modes
from ascend_viewer.columns.frame import known
from ascend_viewer.model.profile import Rank, per_rank

_MOST_BENCHMARK_TYPES = 12
_FEWEST_ROUNDS = 3


class Workload(Enum):
    MEGATRON = auto()
    """Training, with the layout that Megatron and MindSpeed record."""
    TRAINING = auto()
    SERVING = auto()
    UNKNOWN = auto()


@per_rank
def workload_of(rank: Rank) -> Workload:
    marks, facts = landmarks_of(rank), rank.facts
    trains = marks.is_gradient.any() or marks.are(Landmark.OPTIMIZER).any()
    if not trains and not facts.parallel_sizes:
        return Workload.SERVING if marks.are(Landmark.ATTENTION).any() else Workload.UNKNOWN
    return (
        Workload.MEGATRON if facts.parallel_sizes and not is_mindspore(rank) else Workload.TRAINING
    )


@per_rank
def in_graph(rank: Rank) -> np.ndarray:
    """For each operator: whether it ran from a graph, so that the host did not launch it."""
    modes, operators = launch_modes(rank), rank.operators
    if modes.known.any():
        return modes.isin(REPLAYED)
    has_model = known(operators["model"]) | operators["model_name"].known
    return np.full(len(operators), 2 * has_model.sum() > len(operators))


@per_rank
def costly_options(rank: Rank) -> list[str] | None:
    """The profiler's options that were on and that slow the host. None if that is not known."""
    options = rank.facts.host_options
    if options is None:
        has_frames = rank.table("framework_calls")["level"].isin("python").any()
        return ["with_stack"] if has_frames else None
    return [*options.split(), *(["Level2"] if rank.facts.level == 2 else [])]


def is_mindspore(rank: Rank) -> bool:
    return (rank.facts.framework or "").startswith("MindSpore")


@per_rank
def is_benchmark(rank: Rank) -> bool:
    """Whether the rank runs a few kinds of kernel with no model around them.

    Then the kernels matter, and the pauses between them do not.
    """
    operators = rank.operators
    if not operators or operators["is_communication"].any():
        return False
    return _type_count(rank) <= _MOST_BENCHMARK_TYPES and not structure_of(rank).has_phases


def is_benchmark_loop(rank: Rank) -> bool:
    """Whether the rank is a benchmark that repeats its kernels.

    A short list that repeats nothing may instead be an excerpt from a model.
    """
    return is_benchmark(rank) and len(rank.operators) >= _FEWEST_ROUNDS * _type_count(rank)


@per_rank
def _type_count(rank: Rank) -> int:
    return int(np.count_nonzero(np.bincount(types_or_names(rank).codes + 1)))
