"""How busy each pipe of the cores was."""

import numpy as np

from ascend_viewer.analysis.kernels.bounds import PIPES, bounds_of
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import counter_names

SIDES = ("aic_", "aiv_", "")
"""The prefixes of the counters of cube cores, of vector cores, and of cores that are both."""
_CORE_TIMES = {"aic_": "aicore_time(us)", "aiv_": "aiv_time(us)", "": "aicore_time(us)"}
_COUNTER_STEMS = {"cube": "mac", "vector": "vec"}


def kernel_pipes(rank: Rank, rows: np.ndarray) -> Frame:
    """`pipes_by_group` for each distinct kernel, over these timed rows."""
    kernels = kernels_of(rank)
    return pipes_by_group(rank.operators, rows, kernels.ids[rows], len(kernels))


def pipes_by_group(operators: Frame, rows: np.ndarray, ids: np.ndarray, count: int) -> Frame:
    """For groups of timed rows, weighted by duration and NaN without sound counters:

    each of `PIPES`   its busy share of the cores' time, on the busier kind of core
    `SIDE + PIPE`     its busy share of the time of that kind of core, for those that were counted
    `core_share`      the time of an average core over the duration
    and the columns of `bounds_of`.
    """
    ids, is_sound = ids.astype(np.intp), ~operators["has_bad_counters"][rows]
    weight_ns = np.where(is_sound, operators["duration_ns"][rows], 0.0)
    nothing = np.full(count, np.nan)

    def mean(values: np.ndarray) -> np.ndarray:
        is_counted = ~np.isnan(values)
        total_ns = np.bincount(ids, weight_ns * is_counted, count)
        total = np.bincount(ids, np.where(is_counted, values, 0) * weight_ns, count)
        return total / np.where(total_ns > 0, total_ns, np.nan)

    duration_us = np.maximum(operators["duration_ns"][rows], 1) / 1000
    core_shares = {
        side: mean(operators[header][rows] / duration_us) if header in operators else nothing
        for side, header in _CORE_TIMES.items()
        if side
    }
    core_share = np.fmax(*core_shares.values())
    core_share[core_share == 0] = np.nan
    shares, of_sides = dict.fromkeys(PIPES, nothing), {}
    for side in SIDES:
        # A kind of core that finishes early cannot hold the kernel up, however busy it was.
        part = np.nan_to_num(core_shares.get(side, core_share) / core_share, nan=1)
        for pipe in PIPES:
            if header := _ratio_header(operators, side, pipe):
                of_sides[side + pipe] = mean(operators[header][rows])
                shares[pipe] = np.fmax(shares[pipe], of_sides[side + pipe] * part)
    return Frame(of_sides | shares, core_share=core_share, **bounds_of(shares).columns)


def _ratio_header(operators: Frame, side: str, pipe: str) -> str | None:
    stem = side + _COUNTER_STEMS.get(pipe, pipe)
    return next(
        (name for name in (f"{stem}_ratio", f"{stem}_exe_ratio") if name in operators), None
    )


def pipe_ratios(operators: Frame, rows: np.ndarray) -> dict[str, float]:
    """Each ratio counter over these rows, weighted by duration, without an unused kind of core."""
    rows = rows[~operators["has_bad_counters"][rows]]
    weights = np.maximum(operators["duration_ns"][rows], 1)
    ratios = {}
    for name in counter_names(operators):
        if name.endswith("_ratio"):
            values = operators[name][rows]
            if (counted := np.isfinite(values)).any():
                ratios[name.removesuffix("_ratio")] = float(
                    np.average(values[counted], weights=weights[counted])
                )
    for side in ("aic_", "aiv_"):
        if not any(ratio for name, ratio in ratios.items() if name.startswith(side)):
            ratios = {name: ratio for name, ratio in ratios.items() if not name.startswith(side)}
    return ratios
