"""How close kernels come to what the chip can do."""

import numpy as np

from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.distinct import Kernels, kernels_of
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.profile import Rank


def floors(rank: Rank, chip: Chip) -> Frame:
    """`Kernels.distinct`, with the time below which one run cannot go on this chip.

    arithmetic_ns, memory_ns   at the peak, and at the memory's bandwidth
    floor_ns, most_floor_ns    the larger of the two, for the least and the most work
    """
    kernels = kernels_of(rank)
    distinct = kernels.distinct
    flop_per_ns = (chip.peak_tflops or np.nan) * 1000 * distinct["peak_factor"]
    bytes_per_ns = chip.memory_gbps or np.nan
    flop, most_flop = _settle_masks(rank, kernels, flop_per_ns)
    only_moves = distinct["family"] == Family.MEMORY

    def floor_ns(flop: np.ndarray, size: np.ndarray) -> np.ndarray:
        return np.maximum(np.where(only_moves, 0, flop / flop_per_ns), size / bytes_per_ns)

    return distinct.assign(
        flop=flop,
        most_flop=most_flop,
        arithmetic_ns=flop / flop_per_ns,
        memory_ns=distinct["bytes"] / bytes_per_ns,
        floor_ns=floor_ns(flop, distinct["bytes"]),
        most_floor_ns=floor_ns(most_flop, distinct["most_bytes"]),
    )


def rates(work: Frame, duration_ns: np.ndarray) -> Frame:
    """What runs of these rows of `floors` achieve. Shares are in percent, and may pass 100."""
    duration_ns = np.where(duration_ns > 0, duration_ns, np.nan)
    return Frame(
        tflops=work["flop"] / duration_ns / 1000,
        gbps=work["bytes"] / duration_ns,
        peak_share=100 * work["arithmetic_ns"] / duration_ns,
        ceiling_share=100 * work["floor_ns"] / duration_ns,
        most_ceiling_share=100 * work["most_floor_ns"] / duration_ns,
    )


def _settle_masks(
    rank: Rank, kernels: Kernels, flop_per_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where attention may be causal or dense, believe what the cube unit's busy time suggests."""
    least, most = kernels.distinct["flop"], kernels.distinct["most_flop"]
    operators = rank.operators
    counters = ("aic_mac_ratio", "cube_utilization(%)")
    if not (most > least).any() or not all(name in operators for name in counters):
        return least, most
    is_counted = (operators["duration_ns"] > 0) & ~operators["has_bad_counters"]
    rows = np.flatnonzero((most > least)[kernels.ids] & is_counted)
    ids, runs = kernels.ids[rows], operators.select("duration_ns", *counters).take(rows)
    busy_ns = runs["duration_ns"] * runs[counters[0]] * runs[counters[1]] / 100
    run_counts = np.maximum(np.bincount(ids, minlength=len(kernels)), 1)
    counted = np.bincount(ids, busy_ns, len(kernels)) / run_counts * flop_per_ns
    settled = np.where(counted > (least + most) / 2, most, least)
    return np.where(counted > 0, settled, least), np.where(counted > 0, settled, most)
