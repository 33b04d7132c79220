"""A kernel's bound in the coarser words of the `roofline` table."""

from enum import IntEnum

import numpy as np

from ascend_viewer.analysis.kernels.bounds import Bound
from ascend_viewer.analysis.kernels.pipes import kernel_pipes
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank


class Bottleneck(IntEnum):
    UNKNOWN = -1
    COMPUTE = 0
    VECTOR = 1
    LOAD = 2
    STORE = 3
    SCALAR = 4
    TURNS = 5
    LATENCY = 6


BOTTLENECK_NAMES = (
    N_("compute-bound"),
    N_("vector-bound"),
    N_("load-bound"),
    N_("store-bound"),
    N_("scalar-bound"),
    N_("pipes take turns"),
    N_("latency-bound"),
)

_OF_BOUNDS = {
    Bound.UNKNOWN: Bottleneck.UNKNOWN,
    Bound.CUBE: Bottleneck.COMPUTE,
    Bound.VECTOR: Bottleneck.VECTOR,
    Bound.SCALAR: Bottleneck.SCALAR,
    Bound.MTE1: Bottleneck.LOAD,
    Bound.MTE2: Bottleneck.LOAD,
    Bound.MTE3: Bottleneck.STORE,
    Bound.FIXPIPE: Bottleneck.STORE,
}


def bottlenecks_of(bounds: Frame) -> np.ndarray:
    """Returns a `Bottleneck` for each row of `bounds_of`."""
    conditions = [*(bounds["bound"] == bound for bound in _OF_BOUNDS), bounds["takes_turns"]]
    return np.select(conditions, [*_OF_BOUNDS.values(), Bottleneck.TURNS], Bottleneck.LATENCY)


def pipe_bottlenecks(rank: Rank, rows: np.ndarray) -> Frame:
    """`kernel_pipes`, with each kernel's `limit`."""
    pipes = kernel_pipes(rank, rows)
    return pipes.assign(limit=bottlenecks_of(pipes))
