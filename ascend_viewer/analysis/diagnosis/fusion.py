"""Recurring chains of small kernels that one fused kernel could replace."""

import re

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, evidence_of, weights_of
from ascend_viewer.analysis.diagnosis.idle import LONG_GAP_NS
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.kernels.distinct import AI_CPU_CORES, VECTOR_CORES
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import without_overlaps
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_LONGEST_CHAIN = 10
_FEW_REPEATS = 5
_SPARSE_FILL = 0.4
_NOTABLE_SHARE = 0.01
_TRANSFER_RATIO = 0.8
_ARROW = " → "
_HASH_FACTORS = np.random.default_rng(0).integers(1, 2**62, _LONGEST_CHAIN)
_KNOWN_FUSIONS = {
    r"(Square|Pow).*ReduceMean.*Rsqrt.*Mul": "torch_npu.npu_rms_norm",
    r"Neg.*Concat.*Mul.*Add": "torch_npu.npu_rotary_mul",
    r"(Slice|Split).*(Swish|Silu).*Mul": "torch_npu.npu_swiglu",
    r"MatMul.*Softmax.*MatMul": "torch_npu.npu_fusion_attention",
    r"Add → LayerNorm": "torch_npu.npu_add_layer_norm",
    r"Lerp.*Addcmul|Addcmul.*Sqrt|Sqrt.*Addcdiv": "torch_npu.optim.NpuFusedAdamW",
}


def _fusable_chains(case: Case) -> Problem | None:
    case.require("type", "input_shapes")
    if not (members := case.kernels and _members(case)):
        return None
    chains = _chains(case, members)
    is_sparse = chains["busy_ns"] < _SPARSE_FILL * chains["duration_ns"]
    is_sparse &= case.share(chains["duration_ns"][is_sparse].sum()) > _NOTABLE_SHARE
    chains = chains.take(is_sparse | (chains["transfer_ns"] > _TRANSFER_RATIO * chains["busy_ns"]))
    if not chains:
        return None
    patterns = group_rows(chains["pattern"])
    types = case.types_of(members["row"])
    examples = chains.select("first", "length").take(patterns.first_rows)
    labels = [
        _ARROW.join(types.labels[code] for code in types.codes[first : first + length].tolist())
        for first, length in zip(examples["first"], examples["length"], strict=True)
    ]
    evidence = evidence_of(
        chains,
        chains["saving_ns"],
        Text.coded(patterns.ids, labels),
        operator=members["row"][chains["first"]],
    )
    worst = labels[patterns.sum(weights_of(evidence)).argmax()]
    observed = plural(
        "{count:,} chain of kernels spends most of its time waiting or moving data: {pattern}.",
        "{count:,} chains of kernels spend most of their time waiting or moving data. The "
        "costliest is {pattern}.",
    )
    return Problem([Sentence(observed, count=len(chains), pattern=worst)], _advice(worst), evidence)


def _members(case: Case) -> Frame:
    """The kernels that are part of a chain, each with its `place` there. None is in two."""
    kernels, ids = case.kernels, case.kernel_ids
    is_fusable = _is_fusable(case)
    follows = np.zeros(len(kernels), bool)
    follows[1:] = is_fusable[1:] & is_fusable[:-1] & (np.diff(kernels["row"]) == 1)
    follows[1:] &= kernels["start_ns"][1:] - kernels["end_ns"][:-1] < LONG_GAP_NS
    if (steps := steps_of(case.rank)).is_marked:
        follows[1:] &= np.diff(steps.of_operators[kernels["row"]]) == 0
    later = np.flatnonzero(follows)
    pairs = group_rows(ids[later - 1], ids[later])
    follows[later] = pairs.counts[pairs.ids] > _FEW_REPEATS
    positions = np.arange(len(kernels))
    place = (positions - np.maximum.accumulate(np.where(follows, 0, positions))) % _LONGEST_CHAIN
    is_member = (place > 0) | (np.roll(place, -1) > 0)
    members = kernels.assign(place=place, id=ids).take(is_member)
    return members.assign(exposed_ns=case.exposed_ns(is_member))


def _is_fusable(case: Case) -> np.ndarray:
    """Vector kernels, and others on the AI Core that are short against the gaps beside them."""
    kinds, kernels, ids = case.floors, case.kernels, case.kernel_ids
    is_vector = (kinds["family"] == Family.MEMORY) | kinds["core"].isin(*VECTOR_CORES)
    gaps_ns = np.pad(kernels["start_ns"][1:] - kernels["end_ns"][:-1], 1)
    span_ns = kernels["duration_ns"] + np.maximum(gaps_ns[1:], gaps_ns[:-1])
    is_sparse = kernels["duration_ns"] < _SPARSE_FILL * span_ns
    return (is_vector[ids] | is_sparse) & ~kinds["core"].isin(*AI_CPU_CORES)[ids]


def _chains(case: Case, members: Frame) -> Frame:
    first = np.flatnonzero(members["place"] == 0)
    length = np.diff(first, append=len(members))
    ids, last = members["id"], first + length - 1

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, first)

    # Fused, no result but the last is written to memory and read back.
    handover_ns = np.nan_to_num(2 * case.floors["output_bytes"] / (case.chip.memory_gbps or np.nan))
    handover_ns = handover_ns[ids]
    handover_ns[last] = 0
    start_ns, stop_ns = members["start_ns"][first], members["end_ns"][last]
    idle_ns = case.idle.covered_ns(*without_overlaps(start_ns, stop_ns))
    transfer_share = np.nan_to_num(np.fmax(case.pipes["mte2"], case.pipes["mte3"]))
    return Frame(
        first=first,
        length=length,
        start_ns=start_ns,
        duration_ns=stop_ns - start_ns,
        busy_ns=total(members["duration_ns"]),
        transfer_ns=total(transfer_share[ids] * members["duration_ns"]),
        saving_ns=idle_ns + total(np.minimum(handover_ns, members["exposed_ns"])),
        pattern=total((case.floors["type"].codes[ids] + 1) * _HASH_FACTORS[members["place"]]),
    )


def _advice(pattern: str) -> Sentence:
    for known, replacement in _KNOWN_FUSIONS.items():
        if re.search(known, pattern):
            return Sentence(N_("Replace the chain by {replacement}."), replacement=replacement)
    return Sentence(N_("Fuse these chains with torch.compile, graph mode or a custom kernel."))


RULES = (
    Rule(
        "K8",
        N_("Chains of kernels that could be fused"),
        N_(
            "A sequence of kernels repeats more than 5 times, and either runs for under 40% of "
            "the time from its start to its end, or spends over 80% of its time moving data."
        ),
        _fusable_chains,
    ),
)
