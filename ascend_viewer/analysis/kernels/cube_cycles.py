"""How many cycles the cube units worked in each execution, from whichever counters exist."""

import numpy as np

from ascend_viewer.analysis.kernels.catalog import FLOP_PER_CUBE_CYCLE, Chip
from ascend_viewer.columns.frame import Frame

_ROUNDING = 0.0005
"""Exports give ratios and pipe times with three decimals."""


def cube_cycles(operators: Frame, rows: np.ndarray | slice, chip: Chip | None = None) -> np.ndarray:
    """Returns the busy cycles, summed over the cores and rounded up, or NaN if not counted.

    The chip's cores and clock serve only a table from which the cycle counts were removed.
    """
    is_bad = operators["has_bad_counters"][rows]
    nothing = np.full(len(is_bad), np.nan)

    def counter(*names: str) -> np.ndarray:
        """The first of these that the capture has; NaN for zero."""
        for header in (prefix + name for name in names for prefix in ("aic_", "")):
            if header in operators:
                values = operators[header][rows]
                return np.where(values > 0, values, np.nan)
        return nothing

    cycles = counter("total_cycles")
    if chip and chip.cube_cores and chip.core_mhz and cycles is nothing:
        available = operators["duration_ns"][rows] * (chip.cube_cores * chip.core_mhz / 1000)
        cycles = available * counter("cube_utilization(%)") / 100
    by_time = (counter("mac_time(us)", "mac_exe_time(us)") + _ROUNDING) / counter("aicore_time(us)")
    by_ratio = counter("mac_ratio", "mac_exe_ratio") + _ROUNDING
    by_type = np.nan_to_num(counter("mac_fp16_ratio")) + np.nan_to_num(counter("mac_int8_ratio"))
    by_type = np.where(by_type > 0, by_type + 2 * _ROUNDING, np.nan)
    # The time is the finer figure, but old exports round it further than the ratio.
    is_finer = (by_time < by_ratio) & (by_time >= by_ratio - 2 * _ROUNDING) | np.isnan(by_ratio)
    ratio = np.fmin(np.where(is_finer, by_time, by_ratio), by_type)
    busy = np.fmin(cycles * ratio, counter("cube_fops") / FLOP_PER_CUBE_CYCLE)
    if "aic_mac_time(us)" in operators:
        busy[(operators["aic_mac_time(us)"][rows] == 0) & (cycles > 0) & np.isnan(busy)] = 0
    return np.where(is_bad, np.nan, busy)
