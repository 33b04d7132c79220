"""The durations of several runs, drawn over one another."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.compare.kernels import Distributions
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import LEFT, draw_text, fill_rounded, tinted

_MOST_NAMED = 6
_COLOURS = (0, 3, 1, 2, 7, 5, 6, 4)
"""Places among the series colours, so that neighbours differ most."""


def run_colour(place: int) -> str:
    return theme.series_colour(_COLOURS[place % len(_COLOURS)])


class DistributionChart(Chart):
    """Overlaid histograms, each scaled to its own highest bin. Its items are the bins."""

    def __init__(self) -> None:
        super().__init__(_("Distribution of durations"))
        self.setMinimumSize(180, 96)
        self.shown: Distributions | None = None

    def set_distributions(self, shown: Distributions | None) -> None:
        self.shown = shown
        self.items_changed()

    def items(self) -> range:
        return range(len(self.shown.edges_ns) - 1 if self.shown else 0)

    def item_at(self, point: QPointF) -> int | None:
        item = int(point.x() * len(self.items()) / self.width())
        return item if item in self.items() else None

    def describe(self, item: int) -> str:
        assert self.shown is not None
        counts = zip(self.shown.names, self.shown.counts[:, item].tolist(), strict=True)
        span = " – ".join(map(duration_text, self.shown.edges_ns[item : item + 2]))
        return "\n".join([span, *(f"{name}: {count:,}" for name, count in counts if count)])

    def is_clickable(self, item: int) -> bool:
        return False

    def paint(self, painter: QPainter) -> None:
        assert self.shown is not None
        line_px, bins = self.fontMetrics().height(), len(self.items())
        top_px, base_px = self._draw_legend(painter) + 4, self.height() - line_px - 3
        bin_px = self.width() / bins
        for place, counts in enumerate(self.shown.counts):
            for item in np.flatnonzero(counts).tolist():
                height_px = max(2, (base_px - top_px) * counts[item] / counts.max())
                bar = QRectF(item * bin_px, base_px - height_px, bin_px - 1, height_px)
                painter.fillRect(bar, tinted(run_colour(place), 170))
        painter.fillRect(0, base_px, self.width(), 1, QColor(theme.current().faint))
        align = Qt.AlignmentFlag
        for side, edge in ((align.AlignLeft, 0), (align.AlignHCenter, 0.5), (align.AlignRight, 1)):
            edge_ns = np.interp(edge * bins, range(bins + 1), self.shown.edges_ns)
            draw_text(
                painter, QRectF(self.rect()), side | align.AlignBottom, duration_text(edge_ns)
            )

    def _draw_legend(self, painter: QPainter) -> float:
        """Draws the legend, and returns its bottom edge."""
        assert self.shown is not None
        metrics, x_px, y_px = self.fontMetrics(), 0, 0
        named = list(enumerate(zip(self.shown.names, self.shown.medians_ns, strict=True)))
        for place, (name, median_ns) in named[-_MOST_NAMED:]:
            text = _("{name}, median {time}").format(name=name, time=duration_text(median_ns))
            text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 14)
            width_px = metrics.horizontalAdvance(text) + 14
            if x_px and x_px + width_px > self.width():
                x_px, y_px = 0, y_px + metrics.height()
            area = QRectF(x_px + 14, y_px, width_px, metrics.height())
            fill_rounded(painter, QRectF(x_px, area.center().y() - 4, 9, 9), run_colour(place))
            draw_text(painter, area, LEFT, text)
            x_px += width_px + 12
        return y_px + metrics.height()
