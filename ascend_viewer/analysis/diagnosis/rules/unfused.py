"""The rules on known patterns of kernels. Each names the fused operator or the switch to use."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, evidence_of
from ascend_viewer.analysis.diagnosis.false_idle import LONG_GAP_NS
from ascend_viewer.analysis.diagnosis.patterns import SAFE_SOFTMAX, Pattern, patterns_of
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.workload import Workload, is_mindspore, workload_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_

_COMPUTING_SHARE = 0.005
_TOTAL_SHARE = 0.0025
_MOST_TYPES_NAMED = 10
_OLDER_CHIPS = ("310", "910A")
_THRESHOLD = N_(
    "Its kernels and their launches take over 0.5% of the computing time and 0.25% of all time."
)


class _Words(NamedTuple):
    title: str
    observed: str
    advice: str
    operator: str | None = None
    megatron: str | None = None
    """The MindSpeed option that turns the fused operator on, if there is one."""


_WORDS = {
    Pattern.CROSS_ENTROPY: _Words(
        N_("The cross-entropy loss is not fused"),
        N_("The unfused cross-entropy loss takes {time_ns}, {share:.0%} of the computing time."),
        N_("Fuse the cross-entropy with {operator}."),
        "torch_npu.npu_cross_entropy_loss",
    ),
    Pattern.RMS_NORM: _Words(
        N_("RMSNorm is not fused"),
        N_("Unfused RMSNorm takes {time_ns}, {share:.1%} of the computing time."),
        N_("Fuse RMSNorm with {operator}."),
        "torch_npu.npu_rms_norm",
        "--use-fused-rmsnorm",
    ),
    Pattern.ROTARY: _Words(
        N_("The rotary embedding is not fused"),
        N_("The unfused rotary embedding takes {time_ns}, {share:.1%} of the computing time."),
        N_("Fuse the rotary embedding with {operator}."),
        "torch_npu.npu_rotary_mul",
        "--use-fused-rotary-pos-emb",
    ),
    Pattern.SWIGLU: _Words(
        N_("SwiGLU is not fused"),
        N_("Unfused SwiGLU takes {time_ns}, {share:.1%} of the computing time."),
        N_("Fuse SwiGLU with {operator}, on the joined gate and up projections."),
        "torch_npu.npu_swiglu",
        "--use-fused-swiglu",
    ),
    Pattern.ATTENTION: _Words(
        N_("Attention is not fused"),
        N_(
            "Unfused attention spends {time_ns} on its score matrix, {share:.1%} of the computing "
            "time."
        ),
        N_("Use flash attention, with {operator}."),
        "torch_npu.npu_fusion_attention",
        "--use-flash-attn",
    ),
    Pattern.ADAM: _Words(
        N_("The Adam optimizer is not fused"),
        N_("The unfused Adam update takes {time_ns}, {share:.1%} of the computing time."),
        N_("Fuse the Adam update with {operator}."),
        "torch.optim.AdamW(fused=True)",
        "--optimizer-selection fused_adamw",
    ),
    Pattern.LAYER_TABLE: _Words(
        N_("Every layer rebuilds the same table"),
        N_(
            "Every layer seems to rebuild the same table, which takes {time_ns}, {share:.1%} of "
            "the computing time."
        ),
        N_("Compute the rotary cosines and sines, or the mask, once and pass them to every layer."),
    ),
}
_KERNELS = N_("That is {count:,} kernels in all, which run as {pattern}.")
_LAUNCHES = N_(
    "The device also waits {time_ns} for their launches, which counts as idle time and not here."
)
_FUSED_ESTIMATE = N_(
    "The saving is an estimate: the fused operator reads and writes each tensor once, at the speed "
    "of these kernels."
)
_ESTIMATES = {
    Pattern.ATTENTION: N_(
        "The saving is an estimate: the fused operator hides this work behind its matrix products."
    ),
    Pattern.LAYER_TABLE: N_(
        "The saving is an estimate: the shapes are equal in every layer, but the capture does not "
        "show the values."
    ),
}
_BOOLEAN_MASK = N_(
    "Give scaled_dot_product_attention a boolean mask or is_causal=True, since it runs unfused "
    "with a float mask; or call torch_npu.npu_fusion_attention."
)
_SPLIT_VOCABULARY = N_(
    "If tensor parallelism splits the vocabulary, use torch_npu.npu_fused_linear_online_max_sum "
    "and npu_fused_cross_entropy_loss_with_max_sum instead."
)


def _problem(pattern: Pattern, case: Case) -> Problem | None:
    members = patterns_of(case.rank)
    members = members.take(members["pattern"] == pattern)
    chosen = case.pattern == pattern
    executions = case.kernels.take(chosen)
    time_ns = int((executions["end_ns"] - executions["start_ns"]).sum())
    if not executions:
        return None
    gaps_ns = case.gaps["duration_ns"][np.isin(case.gaps["after"], executions["row"])]
    waits_ns, computing_ns = gaps_ns[gaps_ns < LONG_GAP_NS].sum(), case.overlap.computing.total_ns
    if time_ns + waits_ns <= max(_COMPUTING_SHARE * computing_ns, _TOTAL_SHARE * case.total_ns):
        return None
    own = members.take(find(members["row"], executions["row"]))
    matches = group_rows(own["anchor"])
    costliest = own["anchor"][matches.first_rows[matches.sum(executions["duration_ns"]).argmax()]]
    label = _label(case, members, pattern, costliest)
    evidence = evidence_of(
        executions,
        case.exposed_ns(chosen) * own["wasted"],
        landmarks_of(case.rank).type[executions["row"]],
        operator=executions["row"],
        remark=Text.repeat(N_("estimate"), len(executions)),
    )
    observed = [
        Sentence(_WORDS[pattern].observed, time_ns=time_ns, share=min(time_ns / computing_ns, 1)),
        Sentence(_KERNELS, count=len(executions), pattern=label),
        Sentence(_ESTIMATES.get(pattern, _FUSED_ESTIMATE)),
    ]
    if 2 * waits_ns > time_ns:
        observed.append(Sentence(_LAUNCHES, time_ns=waits_ns))
    is_fallback = evidence["name"].isin(SAFE_SOFTMAX).any()
    advice = Sentence(_BOOLEAN_MASK) if is_fallback else _advice(case, pattern)
    return Problem(observed, advice, evidence)


def _label(case: Case, members: Frame, pattern: Pattern, anchor: int) -> str:
    types = landmarks_of(case.rank).type
    anchors = np.array([anchor])
    if pattern is Pattern.LAYER_TABLE:  # one of each table
        anchors = members["anchor"][group_rows(types[members["anchor"]]).first_rows]
    names = types[members["row"][np.isin(members["anchor"], anchors)]].tolist()
    shown = [*names[:_MOST_TYPES_NAMED], *(["…"] if len(names) > _MOST_TYPES_NAMED else [])]
    return " → ".join(map(str, shown))


def _advice(case: Case, pattern: Pattern) -> Sentence:
    words, workload = _WORDS[pattern], workload_of(case.rank)
    if words.operator is None:
        return Sentence(words.advice)
    if is_mindspore(case.rank):
        return Sentence(N_("Replace these kernels by MindSpore's fused operator for them."))
    if workload is Workload.MEGATRON and words.megatron:
        return Sentence(N_("Turn on MindSpeed's fused operator: {switch}."), switch=words.megatron)
    operator = words.operator
    if pattern is Pattern.ATTENTION and workload is Workload.SERVING:
        operator = "torch_npu.npu_fused_infer_attention_score"
    advice = Sentence(words.advice, operator=operator)
    sizes = case.rank.facts.parallel_sizes or {}
    if pattern is Pattern.CROSS_ENTROPY and sizes.get("tp", 2 if case.collectives else 1) > 1:
        advice = advice.then(Sentence(_SPLIT_VOCABULARY))
    if (case.chip.name or "").startswith(_OLDER_CHIPS):
        check = N_("Check that your torch_npu has it for the {chip}.")
        advice = advice.then(Sentence(check, chip=case.chip.name))
    return advice


RULES = tuple(
    Rule(f"F{pattern + 1}", words.title, _THRESHOLD, partial(_problem, pattern))
    for pattern, words in _WORDS.items()
)
