"""Kernels that keep no pipe busy, and busy ones whose clock has dropped."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import SHORTEST_WORTHWHILE_NS, Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    heaviest,
    weights_of,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.kernels.bounds import BUSY_SHARE
from ascend_viewer.analysis.kernels.chips import chip_of
from ascend_viewer.analysis.kernels.limits import LIMIT_NAMES, Limit
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_SLOW_CLOCK = 0.95
_NEEDS_PIPES = N_(
    "Needs pipe ratios. Capture with msprof --aic-metrics=PipeUtilization, or in torch_npu with "
    "aic_metrics=AiCMetrics.PipeUtilization."
)
_NEEDS_FREQUENCY = N_(
    "Needs AI Core frequency samples. Capture with msprof --ai-core=on on a chip that reports "
    "them, and open the folder with its trace, database or raw data."
)
_ADVICE = {
    Limit.TURNS: N_(
        "In {type}, loading, arithmetic and storing run one after another. Use double buffering "
        "to overlap them."
    ),
    Limit.LATENCY: N_("No pipe is fully used in {type}. Try larger tiles and fewer barriers."),
}


def _idle_pipes(case: Case) -> Problem | None:
    if case.kernels and (case.pipes["limit"] == Limit.UNKNOWN).all():
        raise MissingData(_NEEDS_PIPES)
    is_unbound = np.isin(case.pipes["limit"], list(_ADVICE))
    chosen = is_unbound[case.kernel_ids] & (case.kernels["duration_ns"] > SHORTEST_WORTHWHILE_NS)
    pipes = case.pipes.take(case.kernel_ids[chosen])
    evidence = case.kernel_evidence(
        chosen, 1 - pipes["busy"] / BUSY_SHARE, remark=Text.coded(pipes["limit"], LIMIT_NAMES)
    )
    if not evidence:
        return None
    worst = int(np.bincount(case.kernel_ids[chosen], weights_of(evidence)).argmax())
    kind, pipe = case.floors["type"][worst], case.pipes.row(worst)
    observed = Sentence(
        plural(
            "{count:,} kernel uses none of the core's pipes fully: in {type}, the busiest pipe "
            "works for {ratio:.0%} of the time.",
            "{count:,} kernels use none of the core's pipes fully. {type} loses the most time: "
            "its busiest pipe works for {ratio:.0%} of the time.",
        ),
        count=len(evidence),
        type=kind,
        ratio=pipe["busy"],
    )
    return Problem([observed], Sentence(_ADVICE[pipe["limit"]], type=kind), evidence)


def _frequency_drop(case: Case) -> Problem | None:
    samples = case.rank.table("samples")
    is_clock = samples["kind"].isin("frequency") & known(samples["time_ns"])
    samples = samples.select("time_ns", "value").take(is_clock & (samples["value"] > 0))
    if not samples:
        raise MissingData(_NEEDS_FREQUENCY)
    rated_mhz = chip_of(case.scope).core_mhz or samples["value"].max()
    if samples["value"].min() > _SLOW_CLOCK * rated_mhz:
        return None
    latest = np.searchsorted(samples["time_ns"], case.kernels["start_ns"], "right") - 1
    mhz = np.where(latest >= 0, samples["value"][latest], rated_mhz)
    ids, size = case.kernel_ids, len(case.floors)
    mean_mhz = np.bincount(ids, mhz, size) / np.maximum(np.bincount(ids, minlength=size), 1)
    is_slowed = (mean_mhz <= _SLOW_CLOCK * rated_mhz) & _is_compute_bound(case)
    chosen = is_slowed[ids] & (mhz < rated_mhz)
    if not chosen.any():
        return None
    clocks, codes = np.unique(mhz[chosen], return_inverse=True)
    detail = Text.coded(codes, [f"{clock:.0f} MHz" for clock in clocks])
    evidence = case.kernel_evidence(chosen, 1 - mhz[chosen] / rated_mhz, detail=detail)
    observed = Sentence(
        N_(
            "Compute-bound kernels, mainly {type}, ran at {mhz:,.0f} MHz instead of the rated "
            "{rated:,.0f} MHz."
        ),
        type=heaviest(case.types_of(evidence["operator"]), evidence["duration_ns"])[0],
        mhz=np.average(mhz[chosen], weights=evidence["duration_ns"]),
        rated=rated_mhz,
    )
    advice = N_("Check this device's power limit and cooling, and compare it with other ranks.")
    return Problem([observed], Sentence(advice), evidence)


def _is_compute_bound(case: Case) -> np.ndarray:
    """For each distinct kernel: by its counters or, without any, by its shapes."""
    limit, floors = case.pipes["limit"], case.floors
    on_cube = ~np.isin(floors["family"], (Family.UNKNOWN, Family.MEMORY))
    by_shapes = on_cube & ~(floors["memory_ns"] > floors["arithmetic_ns"])
    return np.where(
        limit == Limit.UNKNOWN, by_shapes, np.isin(limit, (Limit.COMPUTE, Limit.VECTOR))
    )


RULES = (
    Rule(
        "K4",
        N_("Low pipe utilization"),
        N_(
            "In a kernel that runs for over 20 µs, no pipe is busy for 80% of the time (70% on "
            "the vector cores)."
        ),
        _idle_pipes,
    ),
    Rule(
        "K9",
        N_("The clock frequency has dropped"),
        N_("A compute-bound kernel runs 5% or more below the rated clock on average."),
        _frequency_drop,
    ),
)
