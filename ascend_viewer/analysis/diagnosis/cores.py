"""Kernels on the wrong kind of core, or spread badly over the right kind."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import NEEDS_CHIP, NEEDS_LEVEL_1, Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    heaviest,
    weights_of,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.verdicts import tiling_advice
from ascend_viewer.analysis.kernels.distinct import AI_CPU_CORES
from ascend_viewer.analysis.kernels.judging import SHORTEST_WORTHWHILE_NS
from ascend_viewer.analysis.kernels.occupancy import LOW_OCCUPANCY, core_counts, occupancy
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural
from ascend_viewer.model.tensors import plain_type

_AI_CPU_SHARE = 0.05
_CAST = N_(
    "Cast the {wide} input of {type} to {narrow} where the values stay exact, so that it can run "
    "on the AI Core."
)
_REWRITE = N_(
    "Replace {type} by operators that run on the AI Core, such as mask arithmetic instead of "
    "indexing, or try another data type."
)


def _ai_cpu(case: Case) -> Problem | None:
    case.require("core")
    duration_ns = case.kernels["duration_ns"]
    chosen = case.column("core").isin(*AI_CPU_CORES)
    chosen &= ~case.pipes["serves_core"][case.kernel_ids]
    if duration_ns[chosen].sum() <= _AI_CPU_SHARE * duration_ns.sum():
        chosen &= duration_ns > SHORTEST_WORTHWHILE_NS
    evidence = case.kernel_evidence(chosen, detail=case.column("input_types")[chosen])
    types = case.types_of(evidence["operator"])
    kind, kind_ns = heaviest(types, weights_of(evidence))
    if kind is None:
        return None
    observed = Sentence(
        plural(
            "{count:,} kernel ran on the AI CPU: {type}, which costs {time_ns}.",
            "{count:,} kernels ran on the AI CPU. The costliest type is {type}, at {time_ns}.",
        ),
        count=len(evidence),
        type=kind,
        time_ns=kind_ns,
    )
    data_types = heaviest(evidence["detail"], weights_of(evidence) * types.isin(kind))[0]
    return Problem([observed], _ai_cpu_advice(kind, data_types or ""), evidence)


def _ai_cpu_advice(kind: str, data_types: str) -> Sentence:
    data_type = plain_type(data_types.partition(";")[0])
    sorts = any(word in kind.lower() for word in ("sort", "topk"))
    if data_type == "DOUBLE" or (sorts and "INT" in data_type):
        return Sentence(_CAST, wide=data_type, type=kind, narrow="float32")
    if data_type == "INT64":
        return Sentence(_CAST, wide=data_type, type=kind, narrow="int32")
    return Sentence(_REWRITE, type=kind)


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
        plural(
            "{count:,} kernel leaves cores unused: {type}, with a block count of {blocks} on "
            "{cores:.0f} cores.",
            "{count:,} kernels leave cores unused. The worst is {type}, with a block count of "
            "{blocks} on {cores:.0f} cores.",
        ),
        count=len(evidence),
        type=kernel["type"],
        blocks=blocks[worst],
        cores=cores[worst],
    )
    return Problem([observed, *case.chip_caveat], tiling_advice(kernel), evidence)


RULES = (
    Rule(
        "K1",
        N_("Kernels on the AI CPU"),
        N_(
            "An AI CPU kernel runs for over 20 µs, or AI CPU kernels together take over 5% of all "
            "kernel time."
        ),
        _ai_cpu,
    ),
    Rule(
        "K2",
        N_("Block counts leave cores unused"),
        N_("A kernel that runs for over 20 µs uses under 80% of the cores of its kind."),
        _block_count,
    ),
)
