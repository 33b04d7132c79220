"""Which of a core's pipes limits a kernel, judged by how busy each was."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_


class Bound(IntEnum):
    UNKNOWN = -1
    CUBE = 0
    VECTOR = 1
    SCALAR = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIXPIPE = 6
    LATENCY = 7
    """No pipe is busy enough to be the limit."""


PIPES = (
    N_("cube"), N_("vector"), N_("scalar"), N_("mte1"), N_("mte2"), N_("mte3"), N_("fixpipe"),
)  # fmt: skip
BOUND_NAMES = (*PIPES, N_("latency"))
"""The name of each `Bound`, in order."""

BUSY_SHARE = 0.8
_BUSY_BESIDE_CUBE = 0.75
"""The threshold for the vector unit and the stores, in a kernel that also uses the cube."""
_BUSY_WITHOUT_CUBE = 0.7
_TAKING_TURNS = 0.9
_DECIMALS = 6  # a mean of shares that all equal a threshold must reach it


def bounds_of(shares: Mapping[str, np.ndarray]) -> Frame:
    """Returns these columns from the busy shares (0 to 1, or NaN) of any of `PIPES`.

    bound        a `Bound`
    busiest      the `Bound` of the limiting pipe or, if none limits, of the busiest
    busy         that pipe's share
    takes_turns  no pipe limits, but loads, vector work and stores add up to the whole time
    """
    size = len(next(iter(shares.values())))
    busy = np.array([shares.get(pipe, np.zeros(size)) for pipe in PIPES], float)
    has_transfers = ~np.isnan(busy[Bound.MTE2])
    busy = np.nan_to_num(busy).round(_DECIMALS)
    on_cube = busy[Bound.CUBE] > 0
    needed = np.full(busy.shape, BUSY_SHARE)
    needed[[Bound.VECTOR, Bound.MTE3, Bound.FIXPIPE]] = _BUSY_BESIDE_CUBE
    needed[:, ~on_cube] = _BUSY_WITHOUT_CUBE
    needed[Bound.SCALAR] = BUSY_SHARE
    # The scalar unit issues the other pipes' work, so it is the limit only if none of them is.
    # A busy cube unit is the limit even if loads are busier: they keep up with it.
    priorities = busy.copy()
    priorities[Bound.SCALAR], priorities[Bound.CUBE] = np.finfo(float).tiny, np.inf
    priorities[busy < needed] = 0
    is_limited = priorities.any(axis=0)
    # With counters of the arithmetic alone, an uncounted pipe may be the limit.
    is_counted = is_limited | (busy.any(axis=0) & has_transfers)
    busiest = np.where(is_limited, priorities.argmax(axis=0), busy.argmax(axis=0))
    in_turn = busy[[Bound.VECTOR, Bound.MTE2, Bound.MTE3]].sum(axis=0).round(_DECIMALS)
    return Frame(
        bound=np.select([is_limited, is_counted], [busiest, Bound.LATENCY], Bound.UNKNOWN),
        busiest=np.where(is_counted, busiest, Bound.UNKNOWN),
        busy=np.where(is_counted, busy[busiest, np.arange(size)], np.nan),
        takes_turns=is_counted & ~is_limited & ~on_cube & (in_turn >= _TAKING_TURNS),
    )
