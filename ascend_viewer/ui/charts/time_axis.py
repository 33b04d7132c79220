"""A time axis whose labels stay short and exact at every zoom. Its values are nanoseconds."""

import math

import pyqtgraph as pg
from PySide6.QtGui import QColor, QFont, QPainter

from ascend_viewer.reports.ticks import multiples, round_numbers
from ascend_viewer.ui import theme

_UNITS = (("s", 9), ("ms", 6), ("µs", 3), ("ns", 0))
_CHARACTER_PX = 7
_GAP_PX = 16


def tick_step_ns(start_ns: float, end_ns: float, width_px: float) -> int:
    """The smallest of 1, 2, 5, 10, ... ns at which the labels do not touch."""
    largest_ns, px_per_ns = max(abs(start_ns), abs(end_ns)), max(width_px, 1) / (end_ns - start_ns)

    def has_room(step_ns: int) -> bool:
        label = time_text(-int(largest_ns), step_ns, largest_ns)
        return step_ns * px_per_ns >= _GAP_PX + _CHARACTER_PX * len(label)

    return next(filter(has_room, map(int, round_numbers(max(_GAP_PX / px_per_ns, 1)))))


def ticks_ns(start_ns: float, end_ns: float, step_ns: int) -> list[int]:
    return multiples(step_ns, math.ceil(start_ns), math.floor(end_ns))


def time_text(time_ns: int, step_ns: int = 1, largest_ns: float = 1e6) -> str:
    """Formats a time with the decimals that `step_ns` needs, in ms wherever that suits."""
    step_digits = len(str(step_ns)) - 1
    units = _UNITS if step_digits >= 9 else _UNITS[1:]
    unit, digits = next((pair for pair in units if largest_ns >= 10 ** pair[1]), _UNITS[-1])
    whole, fraction = divmod(abs(time_ns), 10**digits)
    decimals = f"{fraction:0{digits}}"[: max(digits - step_digits, 0)]
    return f"{'-' * (time_ns < 0)}{whole:,}{'.' * bool(decimals)}{decimals} {unit}"


class TimeAxis(pg.AxisItem):
    """The axis above a plot. It paints itself, as pyqtgraph's takes 2 ms a frame."""

    def __init__(self) -> None:
        super().__init__("top")
        self.enableAutoSIPrefix(False)

    def labels(self) -> list[tuple[int, str]]:
        """The position in pixels and the text of each tick."""
        (start_ns, end_ns), width_px = self.range, self.size().width()
        if end_ns <= start_ns:
            return []
        step_ns, largest_ns = tick_step_ns(start_ns, end_ns, width_px), max(-start_ns, end_ns)
        return [
            (
                int((ns - start_ns) / (end_ns - start_ns) * width_px),
                time_text(ns, step_ns, largest_ns),
            )
            for ns in ticks_ns(start_ns, end_ns, step_ns)
        ]

    def paint(self, painter: QPainter, *_options: object) -> None:
        colours, (width_px, height_px) = theme.current(), map(round, self.size().toTuple())
        font = QFont(self.font())
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted))
        painter.fillRect(0, height_px - 1, width_px, 1, QColor(colours.border))
        for x_px, text in self.labels():
            painter.fillRect(x_px, height_px - 13, 1, 12, QColor(colours.faint))
            if x_px + 4 + painter.fontMetrics().horizontalAdvance(text) <= width_px:
                painter.drawText(x_px + 4, height_px - 7, text)
