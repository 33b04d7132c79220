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
        elapsed = np.subtract(ticks, self.anchor_ticks, dtype=np.int64, casting="unsafe")
        if self.mhz == 1000:
            np.clip(elapsed, -int(_LONGEST_NS), int(_LONGEST_NS), out=elapsed)
        else:
            elapsed_ns = elapsed * 1000.0
            elapsed_ns /= self.mhz
            np.clip(elapsed_ns, -_LONGEST_NS, _LONGEST_NS, out=elapsed_ns)
            np.floor(elapsed_ns, out=elapsed, casting="unsafe")
        elapsed += self.anchor_ns
        return elapsed
