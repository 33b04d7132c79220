"""Matrix kernels that stay far below the chip's ceiling, and the shapes that explain it."""

import re

import numpy as np

from ascend_viewer.analysis.diagnosis.case import NEEDS_CHIP, Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence, weights_of
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.workload import Workload, is_mindspore, workload_of
from ascend_viewer.analysis.kernels.bounds import Bound
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.judging import SHORTEST_WORTHWHILE_NS, START_UP_NS
from ascend_viewer.analysis.kernels.work import Basis, Family
from ascend_viewer.analysis.kernels.work.tiles import padded
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_

_LOW_EFFICIENCY = 0.5
_NOTABLE_SHARE = 0.01
_NOTABLE_BYTES = 100e6
_SMALLEST_VOCABULARY = 30_000
_PAD_VOCABULARY = N_("Pad the vocabulary from {size:.0f} to {padded}, a multiple of {multiple}.")
_MEGATRON_VOCABULARY = N_(
    "Megatron does so with --make-vocab-size-divisible-by {multiple}, unless --padded-vocab-size "
    "is set."
)
_PAD = {
    Family.MATMUL: N_(
        "Pad the dimension of {size:.0f} to {padded}, a multiple of 512 bytes, or store that "
        "matrix in the NZ format."
    ),
    Family.ATTENTION: N_("Pad the head size or sequence length of {size:.0f} to {padded}."),
    Family.CONVOLUTION: N_("Pad the {size:.0f} channels to {padded}."),
}
_RETILE = N_("Give {type} larger tiles, so that it reuses more of what it loads.")
_MORE_SEQUENCES = N_("Give each call of {type} more heads or sequences, or try a newer CANN.")
_CHECK_MASK = N_(
    "If the mask of {type} is causal, say so with sparse_mode, so that it skips the masked half."
)
_QUANTISE = N_("Batch more tokens or quantise the weights, since {type} mostly loads them.")
_CHANGE_SHAPE = N_("Try {type} in other sizes, such as two halves of its output, or a newer CANN.")
_ENLARGE = N_("Give {type} larger matrices, with a larger batch or less tensor parallelism.")
_CHANGE_LAYOUT = N_(
    "Give {type} its operands in another layout, transposed or NZ, or try a newer CANN."
)


def explained_by_alignment(case: Case) -> np.ndarray:
    """Returns a mask of the distinct kernels that K7 explains, so that other rules skip them."""
    kernels = _with_efficiency(case)
    return _is_unaligned(kernels) & (kernels["efficiency"] < _LOW_EFFICIENCY)


def _matrix_kernels(case: Case) -> Frame:
    """Returns `_with_efficiency`, or raises `MissingData` without the shapes or the chip."""
    case.require("type", "input_shapes")
    kernels = _with_efficiency(case)
    on_cube = (kernels["most_flop"] > 0) & (kernels["count"] > 0)
    if on_cube.any() and not (case.chip.peak_tflops and case.chip.memory_gbps):
        raise MissingData(NEEDS_CHIP)
    return kernels


def _with_efficiency(case: Case) -> Frame:
    """`Case.floors` with `count`, `total_ns`, `efficiency` and the `target` that it could reach."""
    floors, ids = case.floors, case.kernel_ids
    count = np.bincount(ids, minlength=len(floors))
    total_ns = np.bincount(ids, case.kernels["duration_ns"], len(floors))
    # Where the shapes leave a range of work, the kernel has the benefit of the doubt.
    efficiency = floors["most_floor_ns"] * count / np.maximum(total_ns, 1)
    efficiency[~(floors["most_flop"] > 0) | (count == 0)] = np.nan
    # But only a kernel of known work shows what its type can reach.
    is_exact = floors["most_floor_ns"] <= floors["floor_ns"]
    # Memory-bound and compute-bound kernels of one type get separate targets.
    types = 2 * (floors["type"].codes + 1) + (floors["arithmetic_ns"] > floors["memory_ns"])
    best = np.full(2 * len(floors["type"].values) + 2, _LOW_EFFICIENCY)
    np.fmax.at(best, types[is_exact], np.minimum(efficiency[is_exact], 1))
    return floors.assign(
        count=count, total_ns=total_ns, efficiency=efficiency, target=best[types], is_exact=is_exact
    )


def _is_unaligned(kernels: Frame) -> np.ndarray:
    moves_much = kernels["bytes"] * kernels["count"] >= _NOTABLE_BYTES
    is_odd = (kernels["odd_size"] > 0) & (kernels["count"] > 0)
    return is_odd & (moves_much | (kernels["family"] != Family.MATMUL))


def _below_target(case: Case, kernels: Frame, flagged: np.ndarray) -> tuple[Frame, dict]:
    """Returns evidence for the flagged distinct kernels, and the kernel that loses most."""
    chosen = flagged[case.kernel_ids]
    ids = case.kernel_ids[chosen]
    wasted = np.fmax(1 - kernels["efficiency"] / kernels["target"], 0)
    evidence = case.kernel_evidence(chosen, wasted[ids])
    return evidence, kernels.row(int(np.bincount(ids, weights_of(evidence)).argmax()))


def _describe(kernel: dict) -> list[Sentence]:
    exact = N_("{type} with the shapes {shapes} reaches {percent:g}% of its roofline.")
    bounded = N_("{type} with the shapes {shapes} reaches at most {percent:g}% of its roofline.")
    percent = 100 * kernel["efficiency"]
    reached = Sentence(
        exact if kernel["is_exact"] else bounded,
        type=kernel["type"],
        shapes=";".join(kernel["input_shapes"].split(";")[:2]),
        percent=round(percent, 0 if percent >= 1 else 2),
    )
    assumed = N_("The saving assumes that it could reach {target:.0%}.")
    if kernel["target"] <= kernel["efficiency"]:
        assumed = N_("No kernel of its type here does better, so the saving is not known.")
    return [reached, Sentence(assumed, target=kernel["target"])]


def _low_efficiency(case: Case) -> Problem | None:
    kernels, shapes = _matrix_kernels(case), kernels_of(case.rank).distinct
    is_attention = kernels["family"] == Family.ATTENTION
    ignores_mask = (shapes["basis"] == Basis.MASK) & (kernels["most_flop"] > shapes["flop"])
    # The roofline leaves out attention's softmax and its traffic. So unless it can skip more of
    # the mask, attention gets no faster than its busiest pipe, and a bound one is left alone.
    is_held_by_pipes = is_attention & ~ignores_mask
    reachable = np.where(is_held_by_pipes, kernels["efficiency"] / case.pipes["busy"], np.nan)
    kernels = kernels.assign(
        target=np.fmin(kernels["target"], reachable), ignores_mask=ignores_mask
    )
    flagged = is_attention | (kernels["family"] == Family.MATMUL)
    flagged &= ~is_held_by_pipes | np.isin(case.pipes["bound"], (Bound.UNKNOWN, Bound.LATENCY))
    flagged &= (kernels["efficiency"] < _LOW_EFFICIENCY) & ~_is_unaligned(kernels)
    flagged &= kernels["total_ns"] > kernels["count"] * START_UP_NS
    flagged &= kernels["total_ns"] >= _NOTABLE_SHARE * case.total_ns
    if not flagged.any():
        return None
    evidence, worst = _below_target(case, kernels, flagged)
    advice = Sentence(_efficiency_advice(case, worst), type=worst["type"])
    return Problem([*_describe(worst), *case.chip_caveat], advice, evidence)


def _efficiency_advice(case: Case, kernel: dict) -> str:
    if kernel["is_own"] and not kernel["type"][0].isupper():
        return _RETILE
    if kernel["family"] == Family.ATTENTION:
        return _CHECK_MASK if kernel["ignores_mask"] else _MORE_SEQUENCES
    arithmetic_ns, kind = kernel["arithmetic_ns"] or 0, kernel["type"].lower()
    if arithmetic_ns >= (kernel["memory_ns"] or 0):
        if arithmetic_ns <= SHORTEST_WORTHWHILE_NS:
            return _ENLARGE
        return _CHANGE_SHAPE if "NZ" in (kernel["input_formats"] or "") else _CHANGE_LAYOUT
    has_wide_weights = kernel["peak_factor"] <= 1 and not re.search("quant|batchmatmul", kind)
    is_training = workload_of(case.rank) in (Workload.MEGATRON, Workload.TRAINING)
    return _QUANTISE if has_wide_weights and not is_training else _ENLARGE


def _unaligned_shapes(case: Case) -> Problem | None:
    kernels = _matrix_kernels(case)
    flagged = _is_unaligned(kernels)
    if not flagged.any():
        return None
    evidence, worst = _below_target(case, kernels, flagged)
    size, multiple = int(worst["odd_size"]), int(worst["odd_multiple"])
    is_vocabulary = worst["family"] == Family.MATMUL and size >= _SMALLEST_VOCABULARY
    is_vocabulary = is_vocabulary and _is_in_head(case, evidence)
    fields = {"size": size, "padded": padded(size, multiple), "multiple": multiple}
    advice = Sentence(_PAD[worst["family"]], **fields)
    if is_vocabulary:
        advice = Sentence(_PAD_VOCABULARY, **fields)
        if workload_of(case.rank) in (Workload.MEGATRON, Workload.TRAINING) and not is_mindspore(
            case.rank
        ):
            advice = advice.then(Sentence(_MEGATRON_VOCABULARY, multiple=multiple))
    template = N_("{type} has a dimension of {size:.0f}, which is no multiple of {multiple}.")
    observed = [Sentence(template, type=worst["type"], **fields)]
    if worst["efficiency"] is not None:
        observed += [*_describe(worst), *case.chip_caveat]
    return Problem(observed, advice, evidence)


def _is_in_head(case: Case, evidence: Frame) -> bool:
    """Whether the costliest execution lies in the model's head, or in no known block."""
    row = int(evidence["operator"][weights_of(evidence).argmax()])
    return structure_of(case.rank).operators["block"][row] in ("head", None)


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
