"""One kernel's verdict and advice in words. The Kernels page and the rules share them."""

from typing import Any, NamedTuple

from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.analysis.kernels.bounds import PIPES, Bound
from ascend_viewer.analysis.kernels.judging import SHORTEST_WORTHWHILE_NS, Remark
from ascend_viewer.analysis.kernels.occupancy import LOW_OCCUPANCY
from ascend_viewer.analysis.kernels.work import Family, family_of
from ascend_viewer.i18n import N_

Kernel = dict[str, Any]
"""A row of `judging.judged_kernels`."""

NEEDS_PIPES = N_(
    "Needs pipe ratios. Capture with msprof --aic-metrics=PipeUtilization, or in torch_npu with "
    "aic_metrics=AiCMetrics.PipeUtilization."
)
_CAPTURE_PIPES = N_(
    "To find out, capture with msprof --aic-metrics=PipeUtilization, or in torch_npu with "
    "aic_metrics=AiCMetrics.PipeUtilization."
)
_NEAR_ROOFLINE = 0.8
_VECTORIZED = 0.2
_NOTABLE_WAIT = 0.2
_UNUSED = 0.005
_LOW_CORE_SHARE = 0.6
_WELL_FED_CUBE = 0.7

BOUND_SENTENCES = {
    Bound.CUBE: N_("Compute-bound: the cube unit is busy for {busy:g}% of the cores' time."),
    Bound.VECTOR: N_("Vector-bound: the vector unit is busy for {busy:g}% of the cores' time."),
    Bound.SCALAR: N_("Scalar-bound: the scalar unit is busy for {busy:g}% of the cores' time."),
    Bound.MTE1: N_("Load-bound: loads from L1 (MTE1) take {busy:g}% of the cores' time."),
    Bound.MTE2: N_("Load-bound: loads from memory (MTE2) take {busy:g}% of the cores' time."),
    Bound.MTE3: N_("Store-bound: stores to memory (MTE3) take {busy:g}% of the cores' time."),
    Bound.FIXPIPE: N_(
        "Store-bound: storing matrix results (fixpipe) takes {busy:g}% of the cores' time."
    ),
    Bound.LATENCY: N_(
        "No pipe is fully used: the busiest, {pipe}, works for {busy:g}% of the cores' time."
    ),
}
_REMARKS = {
    Remark.WAITS: N_(
        "It exchanges data with other ranks, so its time includes waiting for the slowest of them."
    ),
    Remark.AI_CPU: N_("It runs on the AI CPU, which is far slower than the AI Core."),
    Remark.OTHER_ENGINE: N_("It runs on {core}, an engine that has no pipe counters."),
    Remark.BAD_COUNTERS: N_("Its counters cannot be true, so they give no verdict."),
    Remark.POLLS: N_(
        "Its cores mostly wait for tasks from the AI CPU: the scalar unit polls for {busy:g}% of "
        "their time."
    ),
    Remark.SHORT: N_("At {mean_ns} it is too short to fill any pipe: starting up dominates."),
    Remark.NO_OVERLAP: N_(
        "Loading, arithmetic and storing do not overlap: their shares add up to {in_turn:.0%}."
    ),
}
_SERVES_CORE = N_("This is the AI CPU's part of a kernel of the same name: it prepares its work.")
_MOSTLY_WAITS = N_(
    "It waits for other ranks for an estimated {share:g}% of its time, judged by its shorter "
    "executions."
)
_FIND_LATE_RANK = N_("Find the rank that arrives last. Tuning this kernel will not help.")
_ONLY_IF_EXPOSED = N_("It runs beside other kernels, so only its exposed time delays the model.")
_NO_COUNTERS = N_("The capture has no pipe counters for it, so what limits it is not known.")

_OFF_THE_PIPES = {
    Remark.WAITS: N_("Compare the ranks: where it is shortest, it waited least."),
    Remark.AI_CPU: N_("Try another data type, or operators that run on the AI Core."),
    Remark.OTHER_ENGINE: None,
    Remark.POLLS: N_("Give each task more work, with larger tiles, or fuse more into one kernel."),
}
"""The advice for kernels whose time does not depend on their pipes."""
_LESS_DATA = N_("To speed it up, move less data: use a narrower type, or fuse it with a neighbour.")
_LESS_WORK = N_("There is little to tune: only less arithmetic or a narrower type would help.")
_FUSE = N_("If it runs often, fuse it with its neighbours or give it more work in each call.")
_OWN_ADVICE = {
    Bound.VECTOR: N_(
        "In {type}, use fewer vector instructions: remove casts, fill every repeat, or compute in "
        "a narrower type."
    ),
    Bound.SCALAR: N_(
        "In {type}, replace loops over single elements (GetValue, SetValue) by vector or cube "
        "instructions, move index arithmetic out of the inner loop, and use larger tiles."
    ),
    Bound.MTE1: N_("In {type}, use larger L0 tiles, so that each one loaded is used more often."),
    Bound.MTE2: N_(
        "In {type}, load larger, contiguous and aligned tiles, and keep on the core what is read "
        "more than once."
    ),
    Bound.MTE3: N_("In {type}, store larger, contiguous and aligned tiles, and each only once."),
    Bound.FIXPIPE: N_("In {type}, accumulate in L0C for longer, and write larger aligned tiles."),
    Bound.LATENCY: N_("In {type}, try larger tiles and fewer barriers."),
}
_SHORT_INSTRUCTIONS = N_(
    "In {type}, use larger tiles, so that each instruction does more, and move index arithmetic "
    "out of the inner loop."
)
_OVERLAP = N_("In {type}, use double buffering to overlap loading, arithmetic and storing.")
_RETILE = N_("Tile {type} so that its block count is a multiple of the core count.")
_LIBRARY = N_(
    "By its name {type} comes from a library, so change its inputs: try larger or aligned shapes, "
    "or another layout or data type."
)
_ATTENTION = N_(
    "By its name {type} comes from a library, so change its call: check the mask mode, layout and "
    "head size, or give it more sequences."
)
_FEWER_WEIGHTS = N_(
    "To load less for each result, use a larger batch or, in inference, quantized or NZ-format "
    "weights."
)


class Verdict(NamedTuple):
    """What limits a kernel, the figures behind that, and what to change."""

    answer: Sentence
    details: list[Sentence]
    advice: Sentence | None


def verdict_on(kernel: Kernel, ceiling_share: float | None = None) -> Verdict:
    """Returns a kernel's verdict.

    `ceiling_share` is how much of its roofline it reaches, 0 to 1.
    """
    remark = kernel["remark"]
    if kernel["serves_core"]:
        return Verdict(Sentence(_SERVES_CORE), [Sentence(_ONLY_IF_EXPOSED)], None)
    if remark == Remark.WAITS and kernel["wait_share"] >= _NOTABLE_WAIT:
        wait = Sentence(_MOSTLY_WAITS, share=percent(kernel["wait_share"]))
        return Verdict(wait, [], Sentence(_FIND_LATE_RANK))
    if remark in _OFF_THE_PIPES:
        advice = _OFF_THE_PIPES[remark]
        return Verdict(_answer(kernel), [], Sentence(advice) if advice else None)
    details = [] if remark == Remark.SHORT else [*_arithmetic(kernel), *_cores(kernel)]
    if ceiling_share is not None:
        template = N_("It reaches an estimated {share:g}% of its roofline.")
        share = 100 * ceiling_share
        share = round(share) if share > 10 else float(f"{share:.2g}")
        details.append(Sentence(template, share=share))
    # "The bound is unknown" says less than any detail, so it comes last.
    has_no_bound = kernel["bound"] == Bound.UNKNOWN and remark != Remark.BAD_COUNTERS
    answer, *details = [*details, _answer(kernel)] if has_no_bound else [_answer(kernel), *details]
    return Verdict(answer, details, _advice(kernel, ceiling_share or 0))


def _advice(kernel: Kernel, ceiling_share: float) -> Sentence | None:
    """Chooses the advice. Only the user's own kernels get advice that needs their source."""
    bound, remark, is_own = kernel["bound"], kernel["remark"], kernel["is_own"]
    if remark == Remark.FEW_CORES and bound != Bound.SCALAR and (is_own or bound != Bound.MTE2):
        return tiling_advice(kernel)
    if bound == Bound.UNKNOWN:
        return Sentence(_CAPTURE_PIPES) if remark == Remark.NO_COUNTERS else None
    if bound == Bound.CUBE or (kernel["cube"] or 0) >= _WELL_FED_CUBE:
        return Sentence(_LESS_WORK)
    if remark == Remark.SHORT or (kernel["mean_ns"] <= SHORTEST_WORTHWHILE_NS and not is_own):
        return Sentence(_FUSE)
    is_at_ceiling = ceiling_share >= _NEAR_ROOFLINE
    if is_own and not is_at_ceiling:
        return pipe_advice(kernel)
    if not kernel["cube"]:
        moves_data = is_at_ceiling or bound in (Bound.MTE2, Bound.MTE3)
        return Sentence(_LESS_DATA) if moves_data else pipe_advice(kernel)
    kind = kernel["type"] or ""
    has_weights = family_of(kind) == Family.MATMUL and not kind.startswith("BatchMatMul")
    loads_weights = bound == Bound.MTE2 and has_weights
    if loads_weights or is_at_ceiling:
        return Sentence(_FEWER_WEIGHTS if loads_weights else _LESS_DATA)
    return pipe_advice(kernel)


def pipe_advice(kernel: Kernel) -> Sentence:
    """Advice for a kernel with any known bound but the cube unit."""
    own = _OVERLAP if kernel["takes_turns"] else _OWN_ADVICE[kernel["bound"]]
    arithmetic = max(kernel.get("vector") or 0, kernel.get("cube") or 0)
    if kernel["bound"] == Bound.SCALAR and arithmetic > _VECTORIZED:
        own = _SHORT_INSTRUCTIONS
    return Sentence(own if kernel["is_own"] else _library_advice(kernel), type=kernel["type"])


def tiling_advice(kernel: Kernel) -> Sentence:
    """Advice for a kernel whose blocks leave cores unused."""
    return Sentence(_RETILE if kernel["is_own"] else _library_advice(kernel), type=kernel["type"])


def _library_advice(kernel: Kernel) -> str:
    return _ATTENTION if family_of(kernel["type"] or "") == Family.ATTENTION else _LIBRARY


def percent(share: float) -> float:
    """Returns a share in percent, with one decimal, or two if one would round it to 100."""
    return round(100 * share, 2 if share > 0.999 else 1)


def _answer(kernel: Kernel) -> Sentence:
    template = _REMARKS.get(kernel["remark"]) or BOUND_SENTENCES.get(kernel["bound"], _NO_COUNTERS)
    return Sentence(
        template,
        busy=percent(kernel["busy"] or 0),
        pipe=PIPES[kernel["busiest"]],
        core=kernel["core"],
        mean_ns=kernel["mean_ns"],
        in_turn=sum(kernel[pipe] or 0 for pipe in ("vector", "mte2", "mte3")),
    )


def _arithmetic(kernel: Kernel) -> list[Sentence]:
    """Says how busy the cube or vector unit is, for a kernel that another pipe limits."""
    if kernel["bound"] in (Bound.UNKNOWN, Bound.CUBE, Bound.VECTOR):
        return []
    if (kernel["cube"] or 0) >= _UNUSED:
        return [Sentence(N_("The cube unit works for {share:.0%}."), share=kernel["cube"])]
    if kernel["bound"] != Bound.SCALAR:
        return []
    if (kernel["vector"] or 0) < _UNUSED:
        return [Sentence(N_("The vector and cube units are idle."))]
    return [Sentence(N_("The vector unit works for {share:.0%}."), share=kernel["vector"])]


def unused_cores_sentence(blocks: int, cores: float, occupancy: float) -> Sentence:
    template = N_("It runs on only {blocks} of the {cores:.0f} cores.")
    if blocks > cores:
        template = N_("Its {blocks:,} blocks fill only {share:.0%} of the {cores:.0f} cores.")
    return Sentence(template, blocks=blocks, cores=cores, share=occupancy)


def _cores(kernel: Kernel) -> list[Sentence]:
    """Says whether the kernel leaves cores unused, or uses them for only part of its time."""
    sentences, blocks, cores = [], kernel["blocks"], kernel["cores"]
    is_long = kernel["mean_ns"] > SHORTEST_WORTHWHILE_NS
    if (is_long or kernel["is_own"]) and (kernel["occupancy"] or 1) < LOW_OCCUPANCY:
        sentences.append(unused_cores_sentence(blocks, cores, kernel["occupancy"]))
    elif kernel["remark"] == Remark.FEW_CORES:
        template = N_("By its cycles, about {active:.1f} of the {cores:.0f} cores work at a time.")
        sentences.append(Sentence(template, active=kernel["active_cores"], cores=cores))
    if is_long and (kernel["core_share"] or 1) < _LOW_CORE_SHARE:
        template = N_(
            "An average core works for only {core_ns} of the {mean_ns}; the rest is the launch, "
            "or waiting for the slowest block."
        )
        core_ns = kernel["core_share"] * kernel["mean_ns"]
        sentences.append(Sentence(template, core_ns=core_ns, mean_ns=kernel["mean_ns"]))
    return sentences
