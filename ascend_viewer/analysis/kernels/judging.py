"""What the counters and the launch say of each distinct kernel."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.communication.fused import fused_kernels, is_fused
from ascend_viewer.analysis.kernels.bounds import Bound
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.distinct import AI_CPU_CORES, VECTOR_CORES, kernels_of
from ascend_viewer.analysis.kernels.occupancy import LOW_OCCUPANCY, core_counts, occupancy
from ascend_viewer.analysis.kernels.pipes import kernel_pipes
from ascend_viewer.analysis.operators.columns import cores_of
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank

SHORTEST_WORTHWHILE_NS = 20_000
"""Tuning a kernel that is shorter than this gains too little to be worth a finding."""
START_UP_NS = 10_000
"""A kernel this short does little but start and end."""

_AI_CORES = ("AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "MIX_AIV")
_FEW_CORES = 0.5
"""The share of active cores that counts as few. It is low, as start-up lowers the cycles too."""
_SCHEDULED = "^PYPTO_"
"""Kernels whose cores poll for the tasks that the AI CPU hands out."""


class Remark(IntEnum):
    """What matters more than the bound, or why there is none. The first that applies counts."""

    NONE = -1
    WAITS = 0
    AI_CPU = 1
    OTHER_ENGINE = 2
    BAD_COUNTERS = 3
    POLLS = 4
    FEW_CORES = 5
    NO_COUNTERS = 6
    SHORT = 7
    NO_OVERLAP = 8


REMARK_NAMES = (
    N_("waits for other ranks"),
    N_("runs on the AI CPU"),
    N_("not on the AI Core"),
    N_("impossible counters"),
    N_("waits for tasks"),
    N_("leaves cores unused"),
    N_("no pipe counters"),
    N_("too short to fill a pipe"),
    N_("pipes do not overlap"),
)


def judged_kernels(rank: Rank, rows: np.ndarray, chip: Chip) -> Frame:
    """`Kernels.distinct` and `kernel_pipes` over these timed rows, with:

    count, total_ns, mean_ns
    wait_share    the estimated share of its time in which it waits for other ranks
    serves_core   it is the AI CPU's part of a kernel that runs on the AI Core
    blocks        of its longest execution
    cores         how many the chip has of its kind
    occupancy     the share of those that its blocks fill
    active_cores  how many were at work on average, estimated from the cycles
    remark        a `Remark`
    """
    operators, kernels = rank.operators, kernels_of(rank)
    distinct, ids = kernels.distinct, kernels.ids[rows].astype(np.intp)
    duration_ns = operators["duration_ns"][rows]
    count = np.bincount(ids, minlength=len(kernels))
    total_ns = np.bincount(ids, duration_ns, len(kernels))
    mean_ns = total_ns / np.maximum(count, 1)
    pipes = kernel_pipes(rank, rows)
    waits = np.bincount(ids, is_fused(rank)[rows], len(kernels)) > 0
    bound = np.where(waits, Bound.UNKNOWN, pipes["bound"])
    on_ai_cpu = distinct["core"].isin(*AI_CPU_CORES)

    longest_ns = np.zeros(len(kernels), np.int64)
    np.maximum.at(longest_ns, ids, duration_ns)
    is_longest = duration_ns == longest_ns[ids]
    blocks = np.zeros(len(kernels), np.int64)
    np.maximum.at(blocks, ids[is_longest], operators["blocks"][rows[is_longest]])
    core = distinct["core"].fill(_core_by_counters(pipes))
    cores = core_counts(core, chip)
    filled = occupancy(blocks, cores)
    on_vector = core.isin(*VECTOR_CORES)
    cycles_per_us = np.where(on_vector, pipes["aiv_cycles_per_us"], pipes["aic_cycles_per_us"])
    active_cores = cycles_per_us / (chip.core_mhz or np.nan)

    is_long = mean_ns > SHORTEST_WORTHWHILE_NS
    only_starts = (mean_ns < START_UP_NS) | (~is_long & (pipes["core_share"] < 0.5))
    has_few_cores = np.where(blocks > 0, filled < LOW_OCCUPANCY, active_cores < _FEW_CORES * cores)
    has_bad_counters = np.bincount(ids, operators["has_bad_counters"][rows], len(kernels)) > 0
    conditions = {
        Remark.WAITS: waits,
        Remark.AI_CPU: on_ai_cpu,
        Remark.OTHER_ENGINE: distinct["core"].known & ~distinct["core"].isin(*_AI_CORES),
        Remark.BAD_COUNTERS: (bound == Bound.UNKNOWN) & has_bad_counters,
        Remark.POLLS: (bound == Bound.SCALAR) & distinct["type"].matches(_SCHEDULED),
        Remark.FEW_CORES: has_few_cores & is_long,
        Remark.NO_COUNTERS: bound == Bound.UNKNOWN,
        Remark.SHORT: np.isin(bound, (Bound.LATENCY, Bound.SCALAR)) & only_starts,
        Remark.NO_OVERLAP: pipes["takes_turns"],
    }
    return distinct.assign(**pipes.columns).assign(
        count=count,
        total_ns=total_ns,
        mean_ns=mean_ns,
        bound=bound,
        busy=np.where(waits, np.nan, pipes["busy"]),
        wait_share=_wait_ns(rank, rows) / np.maximum(total_ns, 1),
        serves_core=np.bincount(ids, _serves_core(rank)[rows], len(kernels)) > count / 2,
        blocks=where_known(blocks, blocks > 0),
        cores=cores,
        occupancy=filled,
        active_cores=active_cores,
        remark=np.select(list(conditions.values()), list(conditions), Remark.NONE),
    )


def _wait_ns(rank: Rank, rows: np.ndarray) -> np.ndarray:
    kernels, executions = kernels_of(rank), fused_kernels(rank)
    executions = executions.take(known(executions["usual_ns"]) & np.isin(executions["row"], rows))
    excess_ns = executions["duration_ns"] - executions["usual_ns"]
    return np.bincount(kernels.ids[executions["row"]], excess_ns, len(kernels))


@per_rank
def _serves_core(rank: Rank) -> np.ndarray:
    """Returns a mask of the operators that are the AI CPU's part of an AI Core kernel.

    Such a part has its kernel's name, and runs on another stream.
    """
    operators, cores = rank.operators, cores_of(rank)
    serves, on_core = cores.isin(*AI_CPU_CORES), cores.isin(*_AI_CORES)
    if serves.any():
        names = operators["name"].codes
        places = names.astype(np.int64) << 32 | operators["stream"].astype(np.uint32)
        serves[serves] = np.isin(names[serves], names[on_core]) & ~np.isin(
            places[serves], places[on_core]
        )
    return serves


def _core_by_counters(pipes: Frame) -> Text:
    """Infers the kind of core, which level 0 does not state, from which kind counted cycles."""
    counted = [pipes["aic_cycles_per_us"] > 0, pipes["aiv_cycles_per_us"] > 0]
    return Text.coded(np.select(counted, [0, 1], -1), ["AI_CORE", "AI_VECTOR_CORE"])
