"""The heat map of layers by pass. Outliers have a dot."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QResizeEvent

from ascend_viewer.i18n import _
from ascend_viewer.tables.definitions.structure.layer_map import LayerMap
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.boxes import draw_outline
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import (
    CENTRE,
    RIGHT,
    draw_below,
    draw_text,
    labelled_places,
    tinted,
)

_HOTTEST = 0.5
"""The excess, as a share of a usual layer's duration, that gets the full colour."""
_TALLEST_LINE_PX = 36
_GAP_PX = 6


class HeatChart(Chart):
    """The heat map. Its items are the cells."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__(_("Layers by pass"))
        self.setMinimumHeight(80)
        self.map: LayerMap | None = None
        self._layer: int | None = None

    def set_map(self, layer_map: LayerMap | None) -> None:
        self.map, self.marked = layer_map, None
        self.items_changed()

    def mark_layer(self, layer: int | None) -> None:
        self._layer = layer
        self.mark(None if layer is None else self.marked)

    @property
    def shown_unit(self) -> str:
        """The unit of the figures in the cells, or empty if there is no room for them."""
        return self._unit[0] if self.map and self._figures(self._plot()) else ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def items(self) -> range:
        return range(len(self.map.cells) if self.map else 0)

    def item_at(self, point: QPointF) -> int | None:
        assert self.map is not None
        plot, cells = self._plot(), self.map.cells
        layer = (point.x() - plot.left()) * self.map.layer_count // plot.width()
        line = point.y() * len(self.map.lines) // plot.height()
        found = np.flatnonzero((cells["layer"] == layer) & (cells["line"] == line))
        return int(found[0]) if len(found) else None

    def describe(self, item: int) -> str:
        assert self.map is not None
        return self.map.describe(item)

    def area(self, item: int) -> QRectF:
        assert self.map is not None
        return self._area(self._plot(), self.map.cells["layer"][item], self.map.cells["line"][item])

    def paint(self, painter: QPainter) -> None:
        assert self.map is not None
        colours, plot, cells = theme.current(), self._plot(), self.map.cells
        figures = self._figures(plot)
        keys = ("layer", "line", "heat", "outlier")
        for item, (layer, line, heat, is_outlier) in enumerate(
            zip(*(cells[key].tolist() for key in keys), strict=True)
        ):
            area = self._area(plot, layer, line)
            area.adjust(0, 0, -(area.width() > 4), -(area.height() > 4))
            painter.fillRect(area, QColor(colours.hover))
            colour = colours.worse if heat > 0 else colours.better
            painter.fillRect(area, tinted(colour, int(170 * min(abs(heat) / _HOTTEST, 1))))
            if figures:
                draw_text(painter, area, CENTRE, figures[item], colours.text)
            if is_outlier:
                self._draw_dot(painter, area, in_corner=bool(figures))
        self._draw_axes(painter, plot)
        if self.marked is not None:
            draw_outline(painter, self.area(self.marked), is_marked=True)
        elif self._layer is not None:
            column = self._area(plot, self._layer, 0)
            column.setHeight(plot.height())
            draw_outline(painter, column, is_marked=True)
        if self.pointed is not None:
            draw_outline(painter, self.area(self.pointed), is_marked=False)

    def _plot(self) -> QRectF:
        assert self.map is not None
        metrics = self.fontMetrics()
        left_px = max(map(metrics.horizontalAdvance, (*self.map.lines, _("Layer")))) + _GAP_PX
        height_px = self.height() - metrics.height() - 3
        height_px = min(height_px, _TALLEST_LINE_PX * len(self.map.lines))
        return QRectF(left_px, 0, max(self.width() - left_px, 1), height_px)

    def _area(self, plot: QRectF, layer: int, line: int) -> QRectF:
        assert self.map is not None
        across, down = plot.width() / self.map.layer_count, plot.height() / len(self.map.lines)
        left, right = (round(plot.left() + place * across) for place in (layer, layer + 1))
        top, bottom = (round(place * down) for place in (line, line + 1))
        return QRectF(left, top, max(right - left, 1), max(bottom - top, 1))

    @property
    def _unit(self) -> tuple[str, float]:
        """The unit of the figures: its name and its length in nanoseconds."""
        assert self.map is not None
        return ("ms", 1e6) if self.map.cells["usual_ns"].max() >= 1e6 else ("µs", 1e3)

    def _figures(self, plot: QRectF) -> list[str]:
        """Each cell's time, if there is room for all."""
        assert self.map is not None
        metrics, area = self.fontMetrics(), self._area(plot, 0, 0)
        if area.height() < metrics.height() + 2 or area.width() < metrics.horizontalAdvance("8.8"):
            return []
        values = (self.map.cells["time_ns"] / self._unit[1]).tolist()
        for most in (2, 1):  # decimals, of which a figure under 1 needs two to show a difference
            places = [min(most, (0 < value < 9.95) + (0 < value < 0.995)) for value in values]
            texts = [f"{value:.{count}f}" for value, count in zip(values, places, strict=True)]
            if max(map(metrics.horizontalAdvance, texts)) + 3 <= area.width():
                return texts
        return []

    def _draw_dot(self, painter: QPainter, area: QRectF, *, in_corner: bool) -> None:
        centre = area.topRight() + QPointF(-4, 4) if in_corner else area.center()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current().text))
        painter.drawEllipse(centre, 2.2, 2.2)
        painter.restore()

    def _draw_axes(self, painter: QPainter, plot: QRectF) -> None:
        assert self.map is not None
        metrics, count = self.fontMetrics(), self.map.layer_count
        titles = QRectF(0, plot.bottom() + 3, plot.left() - _GAP_PX, metrics.height())
        draw_text(painter, titles, RIGHT, _("Layer"))
        for layer in labelled_places(count, plot.width(), metrics.horizontalAdvance(f"{count}  ")):
            draw_below(painter, plot, self._area(plot, layer, 0).center().x(), str(layer))
        for line in labelled_places(len(self.map.lines), plot.height(), metrics.height()):
            titles.moveTop(max(self._area(plot, 0, line).center().y() - titles.height() / 2, 0))
            draw_text(painter, titles, RIGHT, self.map.lines[line])
