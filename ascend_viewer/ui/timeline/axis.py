"""A time axis whose labels stay short and exact at every zoom. Its values are nanoseconds."""

import math
from collections.abc import Sequence

import pyqtgraph as pg

_UNITS = (("s", 9), ("ms", 6), ("µs", 3), ("ns", 0))
_CHARACTER_PX = 7
_GAP_PX = 22


def tick_step_ns(start_ns: float, end_ns: float, width_px: float) -> int:
    """The smallest of 1, 2, 5, 10, ... ns at which the labels do not touch."""
    largest_ns, px_per_ns = max(abs(start_ns), abs(end_ns)), max(width_px, 1) / (end_ns - start_ns)
    for step_ns in (first * 10**power for power in range(19) for first in (1, 2, 5)):
        label = time_text(-round(largest_ns), step_ns, largest_ns)
        if step_ns * px_per_ns >= len(label) * _CHARACTER_PX + _GAP_PX:
            break
    return step_ns


def ticks_ns(start_ns: float, end_ns: float, step_ns: int) -> range:
    return range(math.ceil(start_ns / step_ns) * step_ns, math.floor(end_ns) + 1, step_ns)


def time_text(time_ns: int, step_ns: int = 1, largest_ns: float = 1e6) -> str:
    """With the decimals that `step_ns` needs. In ms, like the tables, wherever that suits."""
    step_digits = len(str(step_ns)) - 1
    units = _UNITS if step_digits >= 9 else _UNITS[1:]
    unit, digits = next((pair for pair in units if largest_ns >= 10 ** pair[1]), _UNITS[-1])
    whole, fraction = divmod(abs(time_ns), 10**digits)
    decimals = f"{fraction:0{digits}}"[: max(digits - step_digits, 0)]
    return f"{'-' * (time_ns < 0)}{whole:,}{'.' * bool(decimals)}{decimals} {unit}"


class TimeAxis(pg.AxisItem):
    def __init__(self, orientation: str = "top") -> None:
        super().__init__(orientation, maxTickLength=4)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickTextOffset=2, maxTextLevel=0, textFillLimits=[(0, 1.0)], tickAlpha=255)

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[int, list[int]]]:
        if maxVal <= minVal:
            return []
        step_ns = tick_step_ns(minVal, maxVal, size)
        return [(step_ns, list(ticks_ns(minVal, maxVal, step_ns)))]

    def tickStrings(self, values: Sequence[int], scale: float, spacing: int) -> list[str]:
        largest_ns = max(map(abs, self.range))
        return [time_text(int(value), spacing, largest_ns) for value in values]
