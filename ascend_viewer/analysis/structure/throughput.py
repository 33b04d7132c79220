"""What each step achieves: tokens, the model's arithmetic, and the weights that a decode reads."""

import numpy as np

from ascend_viewer.analysis.kernels.ceilings import floors
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.serving import Tensors, from_tensors
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import find
from ascend_viewer.model.profile import Rank

_PRODUCT_TYPES = "(?i)matmul|gemm"
_MOST_UNKNOWN_SHARE = 0.1
_ATTENTION_PER_FORWARD = 3
"""Forward plus backward, as MFU counts them: without the scores that backward recomputes."""


def _by_step(rank: Rank, numbers: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, Groups]:
    """The chosen operators in these steps, grouped by the place of their step."""
    rows = np.flatnonzero(chosen)
    places = find(numbers, steps_of(rank).of_operators[rows])
    return rows[places >= 0], Groups.numbered(places[places >= 0], len(numbers))


def _are_products(rank: Rank) -> np.ndarray:
    marks = landmarks_of(rank)
    return marks.are(Landmark.PRODUCT, Landmark.PROLOG, Landmark.FFN) | marks.type.matches(
        _PRODUCT_TYPES
    )


def model_work(rank: Rank, chip: Chip, numbers: np.ndarray) -> Frame:
    """`flop` of each of these steps, and `arithmetic_ns`, its time at the chip's peak.

    NaN where kernels of unknown work take over a tenth of the matrix kernels' time.
    """
    marks, phase = landmarks_of(rank), structure_of(rank).operators["phase"]
    attends = marks.are(Landmark.ATTENTION)
    is_counted = (
        _are_products(rank) | marks.are(Landmark.CONVOLUTION) | attends & ~marks.is_gradient
    )
    is_counted &= ~phase.isin("recompute", "optimizer") & ~rank.operators["is_communication"]
    is_counted &= ~rank.operators["core"].matches("^AI_?CPU")
    rows, steps = _by_step(rank, numbers, is_counted)
    work = floors(rank, chip).select("flop", "arithmetic_ns").take(kernels_of(rank).ids[rows])
    trains = _by_step(rank, numbers, attends & marks.is_gradient)[1].counts > 0
    factor = np.where(attends[rows] & trains[steps.ids], _ATTENTION_PER_FORWARD, 1)
    duration_ns = np.maximum(rank.operators["duration_ns"][rows], 0)

    def total(values: np.ndarray) -> np.ndarray:
        unknown_ns = steps.sum(duration_ns * ~known(values))
        is_told = (unknown_ns <= _MOST_UNKNOWN_SHARE * steps.sum(duration_ns)) & (steps.counts > 0)
        return np.where(is_told, steps.sum(factor * values), np.nan)

    return Frame({name: total(work[name]) for name in work})


def weight_bytes(rank: Rank, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the bytes of weights that each step reads, with no expert and with all.

    They are NaN without shapes.
    """
    rows, steps = _by_step(rank, numbers, _are_products(rank))
    sizes = from_tensors(rank, rows, _weights)
    is_told = (steps.sum(~known(sizes)) == 0) & (steps.counts > 0)
    sizes = np.maximum(sizes, 0).astype(float)
    least = steps.sum(sizes * ~landmarks_of(rank).are(Landmark.MOE)[rows])
    return np.where(is_told, least, np.nan), np.where(is_told, steps.sum(sizes), np.nan)


def _weights(inputs: Tensors, outputs: Tensors) -> int | None:
    """Returns the bytes of the matrices after the first input, without caches.

    A cache is a matrix that is also an output.
    """
    written = {tensor.shape for tensor in outputs}
    matrices = [tensor for tensor in inputs[1:] if len(tensor.shape or ()) > 1]
    sizes = [t.bytes for t in matrices[:1] + [t for t in matrices[1:] if t.shape not in written]]
    total = sum(size or 0 for size in sizes)
    return total if sizes and None not in sizes and total < 2**62 else None
