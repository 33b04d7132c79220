"""Colours and badges that a panel lays over the drawing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Overlay:
    """Keys are positions of nodes. A colour is `#rrggbb`, or a field of `Theme` such as `worse`.

    Nodes without a colour turn grey.
    """

    colours: Mapping[int, str]
    badges: Mapping[int, str] = field(default_factory=dict)
    """A few characters in the node's corner."""
    legend: Sequence[tuple[str, str]] = ()
    """Pairs of a colour and what it means."""
    weights: np.ndarray | None = None
    """By position. A box of several nodes takes the colour of its heaviest, or else its first."""
