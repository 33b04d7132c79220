"""From the host's and a device's counters to wall time."""

from dataclasses import dataclass

import numpy as np

_LONGEST_NS = 2.0**60
"""Keeps the time of a corrupt record, and any difference of two, inside int64."""


@dataclass(frozen=True)
class Clock:
    """A counter, and one moment at which both it and the time are known."""

    anchor_ticks: int = 0
    anchor_ns: int = 0
    mhz: float = 1000.0

    def wall_ns(self, ticks: np.ndarray) -> np.ndarray:
        """Nanoseconds since the epoch, as int64."""
        # Subtracting as integers first keeps every digit that a float64 could lose.
        elapsed = (ticks.astype(np.uint64) - np.uint64(self.anchor_ticks)).view(np.int64)
        if self.mhz == 1000:
            return np.clip(elapsed, -int(_LONGEST_NS), int(_LONGEST_NS)) + self.anchor_ns
        elapsed_ns = elapsed * 1000.0
        elapsed_ns /= self.mhz
        np.floor(np.clip(elapsed_ns, -_LONGEST_NS, _LONGEST_NS, out=elapsed_ns), out=elapsed_ns)
        return elapsed_ns.astype(np.int64) + self.anchor_ns
