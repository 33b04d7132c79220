"""Matrix kernels that stay far below the chip's ceiling, and the shapes that explain it."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import NEEDS_CHIP, Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence, weights_of
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_

_LOW_EFFICIENCY = 0.5
_NOTABLE_SHARE = 0.01
_NOTABLE_BYTES = 100e6
_ALIGNMENT_ADVICE = {
    Family.MATMUL: N_(
        "Pad the dimension of {size:.0f} to a multiple of 512 bytes, which is 256 elements at 16 "
        "bits, or store the weights in the NZ format."
    ),
    Family.ATTENTION: N_(
        "Pad the head size or sequence length of {size:.0f} to a multiple of 128."
    ),
    Family.CONVOLUTION: N_("Pad the {size:.0f} channels to a multiple of 16."),
}


def _matrix_kernels(case: Case) -> Frame:
    """`Case.floors` with `count`, `total_ns`, `efficiency` and the `target` that it could reach."""
    case.require("type", "input_shapes")
    floors, ids = case.floors, case.kernel_ids
    count = np.bincount(ids, minlength=len(floors))
    on_cube = (floors["flop"] > 0) & (count > 0)
    if on_cube.any() and not (case.chip.peak_tflops and case.chip.memory_gbps):
        raise MissingData(NEEDS_CHIP)
    total_ns = np.bincount(ids, case.kernels["duration_ns"], len(floors))
    # Where the shapes leave a range of work, the kernel has the benefit of the doubt.
    efficiency = np.where(on_cube, floors["most_floor_ns"] * count, np.nan) / np.maximum(
        total_ns, 1
    )
    types = floors["type"].codes
    best = np.full(len(floors["type"].values) + 1, _LOW_EFFICIENCY)
    np.fmax.at(best, types, np.minimum(efficiency, 1))
    return floors.assign(count=count, total_ns=total_ns, efficiency=efficiency, target=best[types])


def _below_target(case: Case, kernels: Frame, flagged: np.ndarray) -> tuple[Frame, dict]:
    """The runs of the flagged distinct kernels, and the one of those that loses most."""
    chosen = flagged[case.kernel_ids]
    ids = case.kernel_ids[chosen]
    wasted = np.fmax(1 - kernels["efficiency"] / kernels["target"], 0)
    evidence = case.kernel_evidence(chosen, wasted[ids])
    return evidence, kernels.row(int(np.bincount(ids, weights_of(evidence)).argmax()))


def _describe(kernel: dict) -> Sentence:
    return Sentence(
        N_(
            "{type} with the shapes {shapes} reaches {efficiency:.0%} of its roofline. The saving "
            "assumes that it could reach {target:.0%}."
        ),
        type=kernel["type"],
        shapes=";".join(kernel["input_shapes"].split(";")[:2]),
        efficiency=kernel["efficiency"],
        target=kernel["target"],
    )


def _low_efficiency(case: Case) -> Problem | None:
    kernels = _matrix_kernels(case)
    flagged = np.isin(kernels["family"], (Family.MATMUL, Family.ATTENTION))
    flagged &= kernels["efficiency"] < _LOW_EFFICIENCY
    flagged &= kernels["total_ns"] >= _NOTABLE_SHARE * case.total_ns
    if not flagged.any():
        return None
    evidence, worst = _below_target(case, kernels, flagged)
    advice = N_("Pad or batch these shapes, change their layout, or quantise the weights.")
    return Problem([_describe(worst), *case.chip_caveat], Sentence(advice), evidence)


def _unaligned_shapes(case: Case) -> Problem | None:
    kernels = _matrix_kernels(case)
    moves_much = kernels["bytes"] * kernels["count"] >= _NOTABLE_BYTES
    flagged = (kernels["odd_size"] > 0) & (kernels["count"] > 0)
    flagged &= moves_much | (kernels["family"] != Family.MATMUL)
    if not flagged.any():
        return None
    evidence, worst = _below_target(case, kernels, flagged)
    advice = Sentence(_ALIGNMENT_ADVICE[worst["family"]], size=worst["odd_size"])
    has_ceiling = worst["efficiency"] is not None
    return Problem([_describe(worst), *case.chip_caveat] if has_ceiling else [], advice, evidence)


RULES = (
    Rule(
        "K6",
        N_("Matrix kernels far below the roofline"),
        N_(
            "A MatMul or attention shape takes at least 1% of the time and reaches under half of "
            "its roofline."
        ),
        _low_efficiency,
    ),
    Rule(
        "K7",
        N_("Unaligned shapes"),
        N_(
            "A dimension is not aligned to the hardware's tiles in an attention kernel, a "
            "convolution, or a MatMul that moves at least 100 MB in total."
        ),
        _unaligned_shapes,
    ),
)
