"""Kernels that keep no pipe or only the scalar unit busy, and ones whose clock has dropped."""

import numpy as np

from ascend_viewer.analysis.diagnosis.advice.kernels import (
    NEEDS_PIPES,
    Kernel,
    percent,
    pipe_advice,
)
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    heaviest,
    weights_of,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.efficiency import explained_by_alignment
from ascend_viewer.analysis.kernels.bounds import BUSY_SHARE, PIPES, Bound
from ascend_viewer.analysis.kernels.chips import chip_of
from ascend_viewer.analysis.kernels.judging import SHORTEST_WORTHWHILE_NS, Remark
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_

SLOW_CLOCK = 0.95
"""A clock at or below this share of the rated one counts as slow."""
_BAD_COUNTERS = N_("The pipe counters of this capture cannot be true. Capture it again.")
_NEEDS_FREQUENCY = N_(
    "Needs AI Core frequency samples. Capture with msprof --ai-core=on on a chip that reports "
    "them, and open the folder with its trace, database or raw data."
)
_IDLE_REMARKS = (N_("no pipe is fully used"), N_("pipes do not overlap"))


def _idle_pipes(case: Case) -> Problem | None:
    chosen = _worth_tuning(case, Bound.LATENCY) & ~explained_by_alignment(case)[case.kernel_ids]
    ids = case.kernel_ids[chosen]
    pipes = case.pipes.select("busy", "takes_turns", "mean_ns").take(ids)
    # Pipes that wait for a saturated memory gain nothing from overlapping.
    above_floor = np.fmax(1 - case.floors["floor_ns"][ids] / pipes["mean_ns"], 0)
    above_floor[np.isnan(case.floors["floor_ns"][ids])] = 1
    evidence = case.kernel_evidence(
        chosen,
        np.minimum(1 - pipes["busy"] / BUSY_SHARE, above_floor),
        remark=Text.coded(pipes["takes_turns"].astype(np.int32), _IDLE_REMARKS),
    )
    if not evidence:
        return None
    kernel = _worst(case, chosen, evidence)
    observed = Sentence(
        N_("{type} uses no pipe fully: the busiest works for {ratio:.0%} of the time."),
        type=kernel["type"],
        ratio=kernel["busy"],
    )
    return Problem([observed], pipe_advice(kernel), evidence)


def _scalar_bound(case: Case) -> Problem | None:
    chosen, pipes = _worth_tuning(case, Bound.SCALAR), case.pipes
    chosen &= (pipes["remark"] != Remark.POLLS)[case.kernel_ids]
    others = np.fmax.reduce([pipes[pipe] for pipe in PIPES if pipe != "scalar"])
    # With less scalar work, the next busiest pipe sets the cores' time. The launch stays.
    wasted = (1 - np.nan_to_num(others)) * np.fmin(pipes["core_share"], 1)
    evidence = case.kernel_evidence(chosen, wasted[case.kernel_ids[chosen]])
    if not evidence:
        return None
    kernel = _worst(case, chosen, evidence)
    observed = Sentence(
        N_(
            "{type} is scalar-bound: its scalar unit works for {busy:g}% of the cores' time, and "
            "no other pipe for more than {others:.1%}."
        ),
        type=kernel["type"],
        busy=percent(kernel["busy"]),
        others=max(0.001, *(kernel[pipe] or 0 for pipe in PIPES if pipe != "scalar")),
    )
    return Problem([observed], pipe_advice(kernel), evidence)


def _worth_tuning(case: Case, bound: Bound) -> np.ndarray:
    """Returns a mask of the kernels that have this bound and last long enough to tune."""
    pipes = case.pipes
    if case.kernels and (pipes["busiest"] == Bound.UNKNOWN).all():
        is_spoiled = (pipes["remark"] == Remark.BAD_COUNTERS).any()
        raise MissingData(_BAD_COUNTERS if is_spoiled else NEEDS_PIPES)
    is_long = case.kernels["duration_ns"] > SHORTEST_WORTHWHILE_NS
    # One slow execution does not make a short kernel worth tuning.
    is_worthwhile = (pipes["bound"] == bound) & (pipes["mean_ns"] > SHORTEST_WORTHWHILE_NS)
    return is_worthwhile[case.kernel_ids] & is_long & (case.pattern < 0)


def _worst(case: Case, chosen: np.ndarray, evidence: Frame) -> Kernel:
    return case.pipes.row(int(np.bincount(case.kernel_ids[chosen], weights_of(evidence)).argmax()))


def _frequency_drop(case: Case) -> Problem | None:
    samples = case.rank.table("samples")
    is_clock = samples["kind"].isin("frequency") & known(samples["time_ns"])
    samples = samples.select("time_ns", "value").take(is_clock & (samples["value"] > 0))
    if not samples:
        raise MissingData(_NEEDS_FREQUENCY)
    rated_mhz = chip_of(case.scope).core_mhz or samples["value"].max()
    if samples["value"].min() > SLOW_CLOCK * rated_mhz:
        return None
    latest = np.searchsorted(samples["time_ns"], case.kernels["start_ns"], "right") - 1
    mhz = np.where(latest >= 0, samples["value"][latest], rated_mhz)
    ids, size = case.kernel_ids, len(case.floors)
    mean_mhz = np.bincount(ids, mhz, size) / np.maximum(np.bincount(ids, minlength=size), 1)
    is_slowed = (mean_mhz <= SLOW_CLOCK * rated_mhz) & _is_compute_bound(case)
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
    """Judges each distinct kernel by its counters or, if it has none, by its shapes."""
    bound, floors = case.pipes["bound"], case.floors
    on_cube = ~np.isin(floors["family"], (Family.UNKNOWN, Family.MEMORY))
    by_shapes = on_cube & ~(floors["memory_ns"] > floors["arithmetic_ns"])
    return np.where(bound == Bound.UNKNOWN, by_shapes, np.isin(bound, (Bound.CUBE, Bound.VECTOR)))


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
    Rule(
        "K10",
        N_("Scalar-bound kernels"),
        N_(
            "In a kernel that runs for over 20 µs, the scalar unit is busy for 80% of the time and "
            "no other pipe is fully used."
        ),
        _scalar_bound,
    ),
)
