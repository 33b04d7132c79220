"""How a group's durations are spread."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.i18n import ngettext
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import Chart

_MOST_BINS = 28
_FEWEST_DURATIONS = 10  # fewer have no shape, and their minimum and maximum say enough
_LOGARITHMIC_FROM = 30  # the ratio of longest to shortest past which linear bins hide most rows


def histogram_of(duration_ns: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The counts and their edges, or None for few known durations."""
    duration_ns = duration_ns[duration_ns >= 0]
    if len(duration_ns) < _FEWEST_DURATIONS:
        return None
    low, high = int(duration_ns.min()), int(duration_ns.max())
    spacing = np.geomspace if low and high > _LOGARITHMIC_FROM * low else np.linspace
    bins = min(2 * math.ceil(math.sqrt(len(duration_ns)) * 0.6), _MOST_BINS)
    return np.histogram(duration_ns, spacing(low, max(high, low + 1), bins + 1))


class Histogram(Chart):
    """A histogram of durations. Its items are the bins."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(96)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.counts = self._edges_ns = np.zeros(0)

    def set_bins(self, counts: np.ndarray, edges_ns: np.ndarray) -> None:
        self.counts, self._edges_ns = counts, edges_ns
        self.items_changed()

    def items(self) -> range:
        return range(len(self.counts))

    def item_at(self, point: QPointF) -> int | None:
        index = int(point.x() * len(self.counts) / self.width())
        return index if index in self.items() else None

    def describe(self, item: int) -> str:
        count = int(self.counts[item])
        text = ngettext(
            "{count:,} execution took {low} to {high}",
            "{count:,} executions took {low} to {high}",
            count,
        )
        low, high = map(duration_text, self._edges_ns[item : item + 2])
        return text.format(count=count, low=low, high=high)

    def is_clickable(self, item: int) -> bool:
        return False

    def paint(self, painter: QPainter) -> None:
        colours, align = theme.current(), Qt.AlignmentFlag
        base_px = self.height() - self.fontMetrics().height() - 4
        bin_px = self.width() / len(self.counts)
        for index in np.flatnonzero(self.counts):
            height_px = max(2, base_px * self.counts[index] / self.counts.max())
            bar = QRectF(index * bin_px, base_px - height_px, bin_px - 1, height_px)
            painter.fillRect(bar, QColor(colours.computing))
        painter.fillRect(0, base_px, self.width(), 1, QColor(colours.faint))
        painter.setPen(QColor(colours.muted))
        sides = align.AlignLeft, align.AlignHCenter, align.AlignRight
        for side, edge_ns in zip(sides, self._edges_ns[:: len(self.counts) // 2], strict=True):
            painter.drawText(self.rect(), side | align.AlignBottom, duration_text(edge_ns))
