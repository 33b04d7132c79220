"""Which of a core's pipes limits a kernel, from the PipeUtilization counters."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.work import Family
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank

BUSY_RATIO = 0.8


class Limit(IntEnum):
    UNKNOWN = -1
    COMPUTE = 0
    VECTOR = 1
    LOAD = 2
    STORE = 3
    SCALAR = 4
    TURNS = 5
    LATENCY = 6


LIMIT_NAMES = (
    N_("compute-bound"),
    N_("vector-bound"),
    N_("load-bound"),
    N_("store-bound"),
    N_("scalar-bound"),
    N_("pipes take turns"),
    N_("latency-bound"),
)

_PIPES = ("mac", "vec", "scalar", "mte1", "mte2", "mte3", "fixpipe")
_HEADERS = ("aic_{}_ratio", "aiv_{}_ratio", "{}_ratio", "{}_exe_ratio")
_BUSY_VECTOR_RATIO = 0.7
_BUSY_ATTENTION_RATIO = 0.75
_TAKING_TURNS = 0.9
_DECIMALS = 6  # a mean of ratios that all equal a threshold must reach it


def pipe_limits(rank: Rank, rows: np.ndarray) -> Frame:
    """For each distinct kernel, over these timed rows: `limit`, `busiest` and `transfer` ratios."""
    ratios = _mean_ratios(rank, rows)
    mac, vec, scalar, mte1, mte2, mte3, fixpipe = (ratios[pipe] for pipe in _PIPES)
    busiest = np.max(list(ratios.values()), axis=0)
    is_attention = kernels_of(rank).distinct["family"] == Family.ATTENTION
    on_cube = mac > 0
    busy = np.where(on_cube, BUSY_RATIO, _BUSY_VECTOR_RATIO)
    busy_but_for_loads = np.where(is_attention, _BUSY_ATTENTION_RATIO, busy)
    conditions = {
        Limit.UNKNOWN: busiest == 0,
        Limit.COMPUTE: mac >= BUSY_RATIO,
        Limit.VECTOR: (vec >= busy_but_for_loads) & ((vec >= mte2) | (mte2 < busy)),
        Limit.LOAD: (np.maximum(mte1, mte2) >= busy) & (np.maximum(mte1, mte2) >= mte3),
        Limit.STORE: np.maximum(mte3, fixpipe) >= busy_but_for_loads,
        Limit.SCALAR: scalar > BUSY_RATIO,
        Limit.TURNS: ~on_cube & ((vec + mte2 + mte3).round(_DECIMALS) >= _TAKING_TURNS),
    }
    limit = np.select(list(conditions.values()), list(conditions), Limit.LATENCY)
    return Frame(limit=limit, busiest=busiest, transfer=np.maximum(mte2, mte3))


def _mean_ratios(rank: Rank, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Weighted by duration; of the busier side where a kernel uses cube and vector cores."""
    operators, kernels = rank.operators, kernels_of(rank)
    ids = kernels.ids[rows].astype(np.intp)
    headers = {
        pipe: [header.format(pipe) for header in _HEADERS if header.format(pipe) in operators]
        for pipe in _PIPES
    }
    is_counted = np.zeros(len(rows), bool)
    for header in headers["mte2"]:
        is_counted |= known(operators[header][rows])
    is_counted &= ~operators["has_bad_counters"][rows]
    weight_ns = np.where(is_counted, operators["duration_ns"][rows], 0.0)
    total_ns = np.maximum(np.bincount(ids, weight_ns, len(kernels)), 1)

    def mean(header: str) -> np.ndarray:
        weighted = np.fmax(operators[header][rows], 0) * weight_ns
        return (np.bincount(ids, weighted, len(kernels)) / total_ns).round(_DECIMALS)

    none = np.zeros(len(kernels))
    return {pipe: np.max([none, *map(mean, headers[pipe])], axis=0) for pipe in _PIPES}
