"""An estimate of a kernel's work, and what it rests on."""

import math
from dataclasses import dataclass
from enum import IntEnum

from ascend_viewer.i18n import N_


class Family(IntEnum):
    UNKNOWN = 0
    MATMUL = 1
    ATTENTION = 2
    CONVOLUTION = 3
    MEMORY = 4


class Basis(IntEnum):
    """How far the shapes tell a kernel's work, or why they do not."""

    SHAPES = 0
    GROUPS = 1
    CAUSAL = 2
    MASK = 3
    SEQUENCES = 4
    CACHE = 5
    COUNTERS = 6
    LENGTHS = 7
    TOO_FAST = 8
    LEVEL_0 = 9
    NO_SHAPES = 10
    NO_OUTPUT = 11
    UNREADABLE = 12
    AI_CPU = 13
    COMMUNICATES = 14
    PARTIAL = 15
    NO_FORMULA = 16
    MISFIT = 17
    SCALARS = 18
    TYPED = 19


BASIS_NAMES = {
    Basis.SHAPES: N_("from shapes"),
    Basis.GROUPS: N_("from shapes; rows may be padding, and experts may be unused"),
    Basis.CAUSAL: N_("at most: assumes a causal mask, and a sliding window does less"),
    Basis.MASK: N_("a range: the mask may be causal or dense"),
    Basis.SEQUENCES: N_("a range: the layout or the packed sequences' lengths are not recorded"),
    Basis.CACHE: N_("a range: only part of a cache or table is touched"),
    Basis.COUNTERS: N_("at most: the cube unit's busy time allows less than the shapes give"),
    Basis.LENGTHS: N_("only an upper bound: the sequences' lengths are not recorded"),
    Basis.TOO_FAST: N_(
        "none: it ran faster than its shapes allow, so padding or a mask saved work"
    ),
    Basis.LEVEL_0: N_("none: the profile has no shapes, which need level 1"),
    Basis.NO_SHAPES: N_("none: no shapes were recorded for this kernel"),
    Basis.NO_OUTPUT: N_("none: no output shape was recorded"),
    Basis.UNREADABLE: N_("none: a tensor's size or data type is not known"),
    Basis.AI_CPU: N_("none: it runs on the AI CPU"),
    Basis.COMMUNICATES: N_("none: its time includes communication"),
    Basis.PARTIAL: N_("none: it touches a part of a tensor that the shapes do not give"),
    Basis.NO_FORMULA: N_("none: no formula is known for this cube kernel"),
    Basis.MISFIT: N_("none: the shapes do not fit this kind of kernel"),
    Basis.SCALARS: N_("none: its tensors are scalars"),
    Basis.TYPED: N_("entered by you"),
}
"""The wording of each `Basis`, in order."""


@dataclass(frozen=True)
class Work:
    """The least that one execution needs. `most_*` are set where the shapes leave a range.

    `flop` is NaN where they give only an upper bound.
    """

    flop: float
    bytes: float
    most_flop: float | None = None
    most_bytes: float | None = None
    basis: Basis = Basis.SHAPES
    unaligned: tuple[int, int] | None = None
    """A dimension that does not suit the cube unit's tiles, and the multiple that would."""
    row_bytes: float = 0
    """The part of `bytes` that shrinks with the arithmetic if rows are only padding."""
    pool_bits: float = math.nan
    """The element size of the experts or the cache that `most_bytes` adds."""
