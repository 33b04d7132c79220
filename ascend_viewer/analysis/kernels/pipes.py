"""How busy each pipe of the cores was."""

import numpy as np

from ascend_viewer.analysis.kernels.bounds import PIPES, bounds_of
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import counter_names

SIDES = ("aic_", "aiv_", "")
"""The prefixes of the counters of cube cores, of vector cores, and of cores that are both."""
_CORE_TIMES = {"aic_": "aicore_time(us)", "aiv_": "aiv_time(us)"}
_CYCLES = {"aic_": ("aic_total_cycles", "total_cycles"), "aiv_": ("aiv_total_cycles",)}
_BRIEF = 0.5
_COUNTER_STEMS = {"cube": "mac", "vector": "vec"}
_PARTS = {"cube": ("fp16", "int8"), "vector": ("fp32", "fp16", "int32", "misc")}
"""ArithmeticUtilization splits these pipes' cycles by data type, and counts no other pipe."""


def kernel_pipes(rank: Rank, rows: np.ndarray) -> Frame:
    """For each distinct kernel over these timed rows, weighted by duration:

    each of `PIPES`         its busy share of the cores' time, on the busier kind of core
    `SIDE + PIPE`           its busy share of the time of that kind of core, if that was counted
    `SIDE + core_share`     the time of an average core of that kind over the duration
    `SIDE + cycles_per_us`  the cycles of all cores of that kind over the duration
    `core_share`            the larger of the two
    and the columns of `bounds_of`. Without sound counters, a figure is NaN.
    """
    operators, kernels = rank.operators, kernels_of(rank)
    ids, count = kernels.ids[rows].astype(np.intp), len(kernels)
    duration_us = operators["duration_ns"][rows] / 1000
    weights = np.where(operators["has_bad_counters"][rows], 0, duration_us)
    nothing, whole_weight = np.full(count, np.nan), np.bincount(ids, weights, count)

    def mean(values: np.ndarray) -> np.ndarray:
        weighted, weight = values * weights, whole_weight
        if len(missing := np.flatnonzero(np.isnan(weighted))):
            weighted[missing] = 0
            counted = weights.copy()
            counted[missing] = 0
            weight = np.bincount(ids, counted, count)
        return np.bincount(ids, weighted, count) / np.where(weight > 0, weight, np.nan)

    def per_us(*headers: str) -> np.ndarray:
        header = next(filter(operators.__contains__, headers), None)
        return mean(operators[header][rows] / duration_us) if header else nothing

    figures = {f"{side}core_share": per_us(header) for side, header in _CORE_TIMES.items()}
    figures |= {f"{side}cycles_per_us": per_us(*headers) for side, headers in _CYCLES.items()}
    for side in SIDES:
        for pipe in PIPES:
            if headers := _ratio_headers(operators, side, pipe):
                share = np.sum([mean(operators[name][rows]) for name in headers], 0)
                # The parts by data type can count one cycle twice.
                figures[side + pipe] = np.minimum(share, 1) if len(headers) > 1 else share
    core_share = np.fmax(figures["aic_core_share"], figures["aiv_core_share"])
    figures["core_share"] = np.where(core_share > 0, core_share, np.nan)
    shares = shares_of_both_sides(figures)
    return Frame(figures | shares | bounds_of(shares).columns)


def shares_of_both_sides(figures: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Returns each pipe's busy share on whichever kind of core, cube or vector, is busier."""
    core_share = figures["core_share"]
    shares = dict.fromkeys(PIPES, np.full(len(core_share), np.nan))
    for side in SIDES:
        # A kind of core that finishes early cannot hold the kernel up, however busy it was.
        is_brief = figures[f"{side}core_share"] < _BRIEF * core_share
        for pipe in PIPES:
            if (share := figures.get(side + pipe)) is None:
                continue
            if side + pipe == "aic_scalar":
                # Beside vector cores, a cube core polls for their requests: it waits, but is busy.
                share = np.where(figures.get("aiv_scalar", 0) > 0, np.nan, share)
            shares[pipe] = np.fmax(shares[pipe], np.where(is_brief, np.nan, share))
    return shares


def _ratio_headers(operators: Frame, side: str, pipe: str) -> list[str]:
    """The counters that add up to a pipe's share."""
    stem = side + _COUNTER_STEMS.get(pipe, pipe)
    whole = [name for name in (f"{stem}_ratio", f"{stem}_exe_ratio") if name in operators]
    parts = (f"{stem}_{part}_ratio" for part in _PARTS.get(pipe, ()))
    return whole[:1] or [name for name in parts if name in operators]


def counter_means(operators: Frame, rows: np.ndarray) -> dict[str, float]:
    """Each sound counter over these rows, without a kind of core that was not used.

    Shares and rates are weighted by duration; times and counts are those of an average execution.
    """
    rows = rows[~operators["has_bad_counters"][rows]]
    weights = np.maximum(operators["duration_ns"][rows], 1)
    means = {}
    for name in counter_names(operators):
        values = operators[name][rows]
        if (counted := np.isfinite(values)).any():
            is_rate = name.endswith(("_ratio", "_rate", "(%)", "(GB/s)"))
            weighted = weights[counted] if is_rate else None
            means[name] = float(np.average(values[counted], weights=weighted))
    for side in ("aic_", "aiv_"):
        if not any(mean for name, mean in means.items() if name.startswith(side)):
            means = {name: mean for name, mean in means.items() if not name.startswith(side)}
    return means


def pipe_ratios(operators: Frame, rows: np.ndarray) -> dict[str, float]:
    """The `counter_means` that are ratios, by their names without that word."""
    means = counter_means(operators, rows)
    return {name.removesuffix("_ratio"): means[name] for name in means if name.endswith("_ratio")}
