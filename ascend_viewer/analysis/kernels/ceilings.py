"""How close kernels come to what the chip can do."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.kernels.catalog import FLOP_PER_CUBE_CYCLE, Chip
from ascend_viewer.analysis.kernels.cube_cycles import cube_cycles
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.typed_work import with_typed_work
from ascend_viewer.analysis.kernels.work import Basis, Family
from ascend_viewer.analysis.kernels.work.tiles import TILE_ROWS
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.typed_work import TypedWorks

_NOTABLY_LESS = 0.98
"""Counters that allow less than this share of the shapes' work contradict them."""


class CeilingNote(IntEnum):
    """Why a kernel with an estimate has no share of the ceiling, or one above 100%."""

    NONE = -1
    NO_CHIP = 0
    NO_PEAK = 1
    NO_BANDWIDTH = 2
    ABOVE_PEAK = 3
    IN_L2 = 4
    ABOVE_BANDWIDTH = 5


CEILING_NOTES = (
    N_("the chip's variant is not known"),
    N_("the chip has no known peak for this data type"),
    N_("the chip's memory bandwidth is not known"),
    N_("above the peak: the chip is faster than assumed, or the shapes include padding"),
    N_("above the memory's bandwidth: the data can come from the L2 cache"),
    N_("above the memory's bandwidth: the chip is faster than assumed, or not all is read"),
)


def floors(rank: Rank, chip: Chip, rows: np.ndarray | None = None, typed: TypedWorks = ()) -> Frame:
    """Returns `Kernels.distinct`, with the least time that one execution needs on this chip.

    The work is held to what the counters of these rows of the operators allow, by default of all.
    Typed work takes the place of an estimate.

    peak_factor                the cube unit's speed on the kernel's type, against FLOAT16
    arithmetic_ns, memory_ns   at the peak, and at the memory's bandwidth
    floor_ns, most_floor_ns    the larger of the two, for the least and the most work
    """
    kernels, operators = kernels_of(rank), rank.operators
    distinct, types = kernels.distinct, kernels.distinct["cube_type"]
    factor = types.spread(np.array([*map(chip.peak_factor, types.labels)], float), np.nan)
    is_used = (distinct["most_flop"] > 0)[kernels.ids] & (operators["duration_ns"] > 0)
    rows = np.flatnonzero(is_used) if rows is None else rows[is_used[rows]]
    ids = kernels.ids[rows]

    def mean(values: np.ndarray) -> np.ndarray:
        is_known = ~np.isnan(values)
        count = np.bincount(ids, is_known, len(kernels))
        total = np.bincount(ids[is_known], values[is_known], len(kernels))
        return total / np.where(count > 0, count, np.nan)

    # Only a grouped product can have nothing to do. Otherwise no cycles means no count.
    cycles = cube_cycles(operators, rows, chip)
    cycles = mean(np.where((cycles > 0) | (distinct["basis"] == Basis.GROUPS)[ids], cycles, np.nan))
    cycles[cycles == 0] = np.nan
    duration_ns = mean(operators["duration_ns"][rows].astype(float))
    # A FLOAT kernel that was too fast for its type ran in HF32, which not every profile says.
    most_flop = np.fmin(
        cycles * FLOP_PER_CUBE_CYCLE, duration_ns * 1000 * (chip.peak_tflops or np.nan)
    )
    is_hf32 = types.isin("FLOAT") & ~distinct["hf32"].known & (chip.peak_factor("HF32") > factor)
    is_hf32 &= _NOTABLY_LESS * distinct["flop"] > most_flop * factor
    is_hf32 &= distinct["basis"] == Basis.SHAPES
    factor = np.where(is_hf32, chip.peak_factor("HF32"), factor)
    work = distinct.assign(peak_factor=factor, cube_type=types.replaced(is_hf32, "HF32"))
    work = _with_floors(_within_counters(work, cycles), chip, duration_ns)
    if not typed:
        return work
    is_busy = cube_cycles(operators, slice(None)) > 0
    return with_typed_work(work, typed, chip, np.bincount(kernels.ids, is_busy, len(kernels)) > 0)


def floors_of_executions(
    rank: Rank, chip: Chip, typed: TypedWorks = ()
) -> tuple[Frame, np.ndarray]:
    """Returns rows like those of `floors`, and each operator's row among them.

    An execution has a row of its own if its counters show that its work varies with its data.
    """
    kernels, shared = kernels_of(rank), floors(rank, chip, typed=typed)
    varies = np.isin(shared["basis"], (Basis.GROUPS, Basis.COUNTERS, Basis.TOO_FAST))
    rows = np.flatnonzero(varies[kernels.ids])
    ids = kernels.ids[rows]
    own = kernels.distinct.assign(peak_factor=shared["peak_factor"]).take(ids)
    cycles = cube_cycles(rank.operators, rows, chip)
    is_counted = (cycles > 0) | (shared["basis"] == Basis.COUNTERS)[ids]
    own = _within_counters(own, np.where(is_counted, cycles, np.nan))
    own = _with_floors(own, chip, rank.operators["duration_ns"][rows])
    places = kernels.ids.copy()
    places[rows] = len(shared) + np.arange(len(rows))
    figures = ("flop", "bytes", "arithmetic_ns", "floor_ns", "most_floor_ns")
    return Frame({name: np.concatenate([shared[name], own[name]]) for name in figures}), places


def rates(work: Frame, duration_ns: np.ndarray) -> Frame:
    """Returns what these rows of `floors` achieve in these durations.

    Shares are in percent, and may pass 100.
    """
    duration_ns = np.where(duration_ns > 0, duration_ns, np.nan)
    share, most = (100 * work[name] / duration_ns for name in ("floor_ns", "most_floor_ns"))
    # An upper bound above 100% only shows that the most work was not done, so it is capped.
    most = np.where(most > 100, np.maximum(share, 100), most)
    return Frame(
        tflops=work["flop"] / duration_ns / 1000,
        gbps=work["bytes"] / duration_ns,
        peak_share=100 * work["arithmetic_ns"] / duration_ns,
        ceiling_share=share,
        most_ceiling_share=most,
    )


def ceiling_notes(work: Frame, chip: Chip, duration_ns: np.ndarray) -> np.ndarray:
    """Returns a `CeilingNote` for each of these rows of `floors` and its duration."""
    on_cube, size = work["most_flop"] > 0, work["bytes"]
    cached = np.minimum(size, chip.l2_bytes or 0)
    cached_ns = np.maximum(
        (size - cached) / (chip.memory_gbps or np.nan), size / (chip.l2_gbps or np.inf)
    )
    is_too_fast = work["memory_ns"] > duration_ns
    conditions = {
        CeilingNote.NONE: (work["family"] == Family.UNKNOWN) & (work["basis"] != Basis.TYPED),
        CeilingNote.ABOVE_PEAK: work["arithmetic_ns"] > duration_ns,
        CeilingNote.IN_L2: is_too_fast & (cached_ns <= duration_ns),
        CeilingNote.ABOVE_BANDWIDTH: is_too_fast,
        CeilingNote.NO_CHIP: (on_cube | (not chip.memory_gbps)) & (not chip.peak_tflops),
        CeilingNote.NO_PEAK: on_cube & np.isnan(work["peak_factor"]),
        CeilingNote.NO_BANDWIDTH: np.full(len(work), not chip.memory_gbps),
    }
    return np.select(list(conditions.values()), list(conditions), CeilingNote.NONE)


def _within_counters(work: Frame, cycles: np.ndarray) -> Frame:
    """Caps the work at what the cube units can do in the cycles for which they were busy."""
    least, most, basis = work["flop"], work["most_flop"], work["basis"]
    allowed = cycles * FLOP_PER_CUBE_CYCLE * work["peak_factor"]
    # A full-size mask is causal or dense, and the busy time lies nearer to one of the two.
    is_settled = (basis == Basis.MASK) & (allowed > 0)
    settled = np.where(allowed > (least + most) / 2, most, least)
    least, most = np.where(is_settled, settled, least), np.where(is_settled, settled, most)
    is_contradicted = allowed < _NOTABLY_LESS * least
    is_confirmed = np.isin(basis, (Basis.MASK, Basis.CAUSAL)) & (allowed > 0)
    flop = np.where(allowed < least, allowed, least)
    unused_bytes = np.nan_to_num(work["row_bytes"] * (1 - flop / least))
    size = work["bytes"] - unused_bytes
    # Each element that is read from a cache or an expert is multiplied with a whole tile of rows.
    pool_bytes = allowed / (2 * TILE_ROWS) * work["pool_bits"] / 8
    return work.assign(
        flop=flop,
        most_flop=np.where(allowed < most, allowed, most),
        bytes=size,
        most_bytes=np.fmin(work["most_bytes"] - unused_bytes, size + pool_bytes),
        basis=np.select([is_contradicted, is_confirmed], [Basis.COUNTERS, Basis.SHAPES], basis),
    )


def _with_floors(work: Frame, chip: Chip, duration_ns: np.ndarray) -> Frame:
    flop_per_ns = (chip.peak_tflops or np.nan) * 1000 * work["peak_factor"]
    bytes_per_ns = chip.memory_gbps or np.nan
    only_moves = work["family"] == Family.MEMORY
    is_assumed = np.isin(work["basis"], (Basis.GROUPS, Basis.CAUSAL, Basis.MASK))
    is_refuted = is_assumed & (work["flop"] / flop_per_ns > duration_ns)
    flop = np.where(is_refuted, np.nan, work["flop"])
    size = np.where(np.isnan(flop) & ~only_moves, np.nan, work["bytes"])

    def floor_ns(flop: np.ndarray, size: np.ndarray) -> np.ndarray:
        return np.maximum(np.where(only_moves, 0, flop / flop_per_ns), size / bytes_per_ns)

    return work.assign(
        flop=flop,
        bytes=size,
        basis=np.where(is_refuted, Basis.TOO_FAST, work["basis"]),
        arithmetic_ns=flop / flop_per_ns,
        memory_ns=size / bytes_per_ns,
        floor_ns=floor_ns(flop, size),
        most_floor_ns=floor_ns(work["most_flop"], work["most_bytes"]),
    )
