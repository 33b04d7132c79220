"""Kernels on the wrong kind of core, or spread badly over the right kind."""

import re

import numpy as np

from ascend_viewer.analysis.diagnosis.advice.kernels import tiling_advice
from ascend_viewer.analysis.diagnosis.case import NEEDS_CHIP, NEEDS_LEVEL_1, Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    heaviest,
    weights_of,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.totals import FROM_TOTALS, totals_evidence, type_totals
from ascend_viewer.analysis.kernels.distinct import AI_CPU_CORES
from ascend_viewer.analysis.kernels.judging import SHORTEST_WORTHWHILE_NS
from ascend_viewer.analysis.kernels.occupancy import LOW_OCCUPANCY, core_counts, occupancy
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural
from ascend_viewer.model.tensors import plain_type

_AI_CPU_SHARE = 0.05
_PREPARING_SHARE = 0.02
_PREPARES = N_(
    "The AI Core waits while the AI CPU prepares {type}, so call it less often, with more work "
    "each time."
)
_CAST = N_(
    "Cast the {wide} input of {type} to {narrow} where the values stay exact, so that it can run "
    "on the AI Core."
)
_BY_TYPE = {
    "Cast": N_(
        "See which data types {type} converts, and choose a pair that the AI Core supports."
    ),
    "ViewCopy": N_(
        "Avoid assigning to strided slices, which runs {type}: build the tensor with cat or where."
    ),
    "Index|NonZero|MaskedS": N_(
        "Replace {type} by operators that run on the AI Core, such as mask arithmetic instead of "
        "indexing."
    ),
}
_REWRITE = N_(
    "Try another data type for {type}, or replace it by operators that run on the AI Core."
)
_AS_FLOAT16 = N_("Run {type} in float16, since the cube unit of this chip has no float32.")


def _ai_cpu(case: Case) -> Problem | None:
    if not case.has("operators"):
        return _ai_cpu_in_totals(case)
    case.require("core")
    duration_ns = case.kernels["duration_ns"]
    chosen = case.column("core").isin(*AI_CPU_CORES)
    is_ai_cpu_part = case.pipes["serves_core"][case.kernel_ids]
    chosen &= ~is_ai_cpu_part
    if duration_ns[chosen].sum() <= _AI_CPU_SHARE * duration_ns.sum():
        chosen &= duration_ns > SHORTEST_WORTHWHILE_NS
    # The AI CPU part of a library kernel should run ahead and stay hidden. That of the user's own
    # kernel is its scheduler, which is expected to take time.
    prepares = is_ai_cpu_part & ~case.pipes["is_own"][case.kernel_ids]
    if prepares.any() and case.share(case.exposed_ns(prepares).sum()) > _PREPARING_SHARE:
        chosen |= prepares
    evidence = case.kernel_evidence(chosen, detail=case.column("input_types")[chosen])
    types = landmarks_of(case.rank).type[evidence["operator"]]
    kind = heaviest(types, weights_of(evidence))[0]
    if kind is None:
        return None
    is_kind = types.isin(kind)
    observed = _on_the_ai_cpu(kind, is_kind.sum(), evidence["duration_ns"][is_kind].sum())
    if prepares[chosen][is_kind].all():
        return Problem([observed], Sentence(_PREPARES, type=kind), evidence)
    data_types = heaviest(evidence["detail"], weights_of(evidence) * is_kind)[0]
    return Problem([observed], _ai_cpu_advice(kind, data_types or ""), evidence)


def _ai_cpu_in_totals(case: Case) -> Problem | None:
    totals = type_totals(case)
    if not totals["core"].known.any():
        raise MissingData(NEEDS_LEVEL_1)
    chosen = totals["core"].isin(*AI_CPU_CORES)
    chosen &= ~totals["type"].isin(
        *totals["type"][~chosen & _may_have_ai_cpu_part(totals)].compact().labels
    )
    if totals["total_ns"][chosen].sum() <= _AI_CPU_SHARE * totals["total_ns"].sum():
        mean_ns = totals["total_ns"] / totals["count"].clip(1)
        chosen &= np.maximum(totals["max_ns"], mean_ns) > SHORTEST_WORTHWHILE_NS
    if not (totals := totals.take(chosen)):
        return None
    worst = totals.row(int(totals["total_ns"].argmax()))
    observed = _on_the_ai_cpu(worst["type"], worst["count"] or 1, worst["total_ns"])
    advice = _ai_cpu_advice(worst["type"] or "", "")
    return Problem([observed, FROM_TOTALS], advice, totals_evidence(totals))


def _may_have_ai_cpu_part(totals: Frame) -> np.ndarray:
    """Attention and PyPTO kernels can have a part on the AI CPU that prepares their work."""
    return totals["type"].matches("(?i)attention|^PYPTO_")


def _on_the_ai_cpu(kind: str, count: int, time_ns: int) -> Sentence:
    template = plural(
        "{type} runs on the AI CPU {count:,} time, for {time_ns}.",
        "{type} runs on the AI CPU {count:,} times, for {time_ns} in all.",
    )
    return Sentence(template, type=kind, count=count, time_ns=time_ns)


def _ai_cpu_advice(kind: str, data_types: str) -> Sentence:
    data_type = plain_type(data_types.partition(";")[0])
    sorts = any(word in kind.lower() for word in ("sort", "topk"))
    if kind != "Cast" and (data_type == "DOUBLE" or (sorts and "INT" in data_type)):
        return Sentence(_CAST, wide=data_type, type=kind, narrow="float32")
    if kind != "Cast" and data_type == "INT64":
        return Sentence(_CAST, wide=data_type, type=kind, narrow="int32")
    advice = (words for pattern, words in _BY_TYPE.items() if re.match(pattern, kind))
    return Sentence(next(advice, _REWRITE), type=kind)


def _block_count(case: Case) -> Problem | None:
    case.require("core")
    if not (case.operators["blocks"] > 0).any():
        raise MissingData(NEEDS_LEVEL_1)
    if not case.chip.cube_cores:
        raise MissingData(NEEDS_CHIP)
    blocks, cores = case.column("blocks"), core_counts(case.column("core"), case.chip)
    used, duration_ns = occupancy(blocks, cores), case.kernels["duration_ns"]
    chosen = (used < LOW_OCCUPANCY) & (duration_ns > SHORTEST_WORTHWHILE_NS) & (case.pattern < 0)
    if not chosen.any():
        return None
    counts, codes = np.unique(blocks[chosen], return_inverse=True)
    detail = Text.coded(codes, [f"blockNum {count}" for count in counts])
    evidence = case.kernel_evidence(chosen, 1 - used[chosen], detail=detail)
    worst = np.flatnonzero(chosen)[weights_of(evidence).argmax()]
    kernel = case.pipes.row(int(case.kernel_ids[worst]))
    observed = Sentence(
        N_("{type} leaves cores unused, with a block count of {blocks} on {cores:.0f} cores."),
        type=kernel["type"],
        blocks=blocks[worst],
        cores=cores[worst],
    )
    advice = tiling_advice(kernel)
    is_float = plain_type((kernel["input_types"] or "").partition(";")[0]) == "FLOAT"
    if is_float and kernel["family"] == Family.MATMUL and not case.chip.peak_factor("FLOAT") > 0:
        advice = Sentence(_AS_FLOAT16, type=kernel["type"])
    return Problem([observed, *case.chip_caveat], advice, evidence)


RULES = (
    Rule(
        "K1",
        N_("Kernels on the AI CPU"),
        N_(
            "An AI CPU kernel runs for over 20 µs, or AI CPU kernels together take over 5% of all "
            "kernel time."
        ),
        _ai_cpu,
        (),
    ),
    Rule(
        "K2",
        N_("Block counts leave cores unused"),
        N_("A kernel that runs for over 20 µs uses under 80% of the cores of its kind."),
        _block_count,
    ),
)
