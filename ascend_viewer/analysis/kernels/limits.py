"""A kernel's bound in the coarser words of the `roofline` table."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.kernels.bounds import Bound
from ascend_viewer.analysis.kernels.pipes import kernel_pipes
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank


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

_OF_BOUNDS = {
    Bound.UNKNOWN: Limit.UNKNOWN,
    Bound.CUBE: Limit.COMPUTE,
    Bound.VECTOR: Limit.VECTOR,
    Bound.SCALAR: Limit.SCALAR,
    Bound.MTE1: Limit.LOAD,
    Bound.MTE2: Limit.LOAD,
    Bound.MTE3: Limit.STORE,
    Bound.FIXPIPE: Limit.STORE,
}


def limits_of(bounds: Frame) -> np.ndarray:
    """For rows of `bounds_of`."""
    conditions = [*(bounds["bound"] == bound for bound in _OF_BOUNDS), bounds["takes_turns"]]
    return np.select(conditions, [*_OF_BOUNDS.values(), Limit.TURNS], Limit.LATENCY)


def pipe_limits(rank: Rank, rows: np.ndarray) -> Frame:
    """`kernel_pipes`, with each kernel's `limit`."""
    pipes = kernel_pipes(rank, rows)
    return pipes.assign(limit=limits_of(pipes))
