"""A roofline plot. The wheel zooms, a drag pans, and a click picks a point."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent

from ascend_viewer.model.demangling import demangled
from ascend_viewer.reports.roofline_plot import Place, Plot, Point
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts import painting
from ascend_viewer.ui.charts.chart import CLICKING_KEYS, item_after_key
from ascend_viewer.ui.widgets.basics import tooltip

_SMALLEST_PX, _LARGEST_PX = 7, 22
_NARROWEST_VIEW = 1e-3
_LABEL_PX = 220
_MOST_TRIED = 80
_ZOOM_KEYS: dict[int, float] = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1.4}


class RooflinePlot(pg.PlotWidget):
    """Draws a `Plot`, in coordinates from 0 to 1. Signals name a point by its `row`."""

    clicked = Signal(int)
    double_clicked = Signal(int)

    def __init__(self) -> None:
        self.shown: Plot | None = None
        self._points: dict[int, Point] = {}
        super().__init__(enableMenu=False)
        self.marked: int | None = None
        self.pointed: int | None = None
        self._ceiling_labels: list[tuple[pg.TextItem, Sequence[Place]]] = []
        self._dots = pg.ScatterPlotItem(hoverable=True, tip=None, antialias=True)
        self._rings = pg.ScatterPlotItem(brush=None, antialias=True)
        self._rings.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setMinimumHeight(150)
        self.hideButtons()
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)  # for the labels
        self.setLimits(xMin=0, xMax=1, yMin=0, yMax=1)
        self.setLimits(minXRange=_NARROWEST_VIEW, minYRange=_NARROWEST_VIEW)
        self.getPlotItem().layout.setContentsMargins(0, 2, 2, 0)
        self._dots.sigClicked.connect(self._on_click)
        self._dots.sigHovered.connect(self._on_hover)
        self.getViewBox().sigRangeChanged.connect(self._label_view)
        self.getViewBox().sigResized.connect(self._label_view)

    def set_plot(self, plot: Plot | None) -> None:
        self.shown, self.marked, self.pointed = plot, None, None
        self._points = {point.row: point for point in plot.points} if plot else {}
        self.setAccessibleName(plot.title if plot else "")
        self.redraw()
        self.show_all()

    def show_all(self) -> None:
        self.setRange(xRange=(0, 1), yRange=(0, 1), padding=0)

    def mark(self, row: int | None) -> None:
        self.marked = row
        self.viewport().update()
        self._draw_rings()

    def position(self, place: Place) -> QPoint:
        return self.mapFromScene(self.getViewBox().mapViewToScene(QPointF(*place)))

    def redraw(self) -> None:
        """Draw the plot in the current theme."""
        colours = theme.current()
        self.clear()
        self._ceiling_labels = []
        self.setBackground(colours.panel)
        if self.shown is None:
            return
        self.getViewBox().setBorder(colours.border)
        for side, axis in (("bottom", self.shown.x), ("left", self.shown.y)):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setPen(colours.border)
            self.getAxis(side).setTextPen(colours.muted)
            self.getAxis(side).setLabel(axis.title, color=colours.muted)
            self.getAxis(side).setGrid(255)
            self.getAxis(side).setZValue(-1000)  # the grid lies under the points
        pen = pg.mkPen(colours.muted, width=1.5)
        for text, line in self.shown.ceilings:
            across, up = map(list, zip(*line, strict=True))
            self.addItem(pg.PlotCurveItem(across, up, pen=pen, antialias=True))
            self._ceiling_labels.append((label := pg.TextItem(text, colours.muted), line))
            self.addItem(label)
        dotted = pg.mkPen(colours.muted, style=Qt.PenStyle.DotLine)
        for gap in self.shown.gaps:
            self.addItem(pg.PlotCurveItem(*map(list, zip(*gap, strict=True)), pen=dotted))
        fills = {p.type: painting.tinted(theme.type_colour(p.type), 204) for p in self.shown.points}
        self._dots.setData(
            [_spot(point) | {"brush": fills[point.type]} for point in self.shown.points],
            pen=colours.panel,
        )
        self.addItem(self._dots)
        self.addItem(self._rings)
        self._draw_rings()
        self._label_view()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for text, area in self.point_labels():
                painter.fillRect(area, painting.tinted(theme.current().panel, 200))
                painting.draw_text(painter, area, painting.LEFT, text, theme.current().text)

    def point_labels(self) -> list[tuple[str, QRectF]]:
        """A label for each type in view that has room: the marked point's first, then by time."""
        metrics, view = self.fontMetrics(), self.getViewBox().sceneBoundingRect()
        points = sorted(self._points.values(), key=lambda point: point.row != self.marked)
        dots = {point.row: _dot(QPointF(self.position(point.place)), point) for point in points}
        points = [point for point in points if view.contains(dots[point.row].center())]
        taken = [label.sceneBoundingRect() for label, _line in self._ceiling_labels]
        covered = [dots[point.row] for point in points[:_MOST_TRIED]]
        labels: dict[str, tuple[str, QRectF]] = {}
        for point in points[:_MOST_TRIED]:
            if point.type in labels:
                continue
            text = metrics.elidedText(demangled(point.type), Qt.TextElideMode.ElideRight, _LABEL_PX)
            size = QSizeF(metrics.horizontalAdvance(text) + 2, metrics.height())
            areas = [area for area in _around(dots[point.row], size) if view.contains(area)]
            areas = [area for area in areas if not any(map(area.intersects, taken))]
            free = [area for area in areas if not any(map(area.intersects, covered))]
            if choices := free or (areas if point.row == self.marked else []):
                labels[point.type] = text, choices[0]
                taken.append(choices[0])
        return list(labels.values())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current = event.key(), self.marked if self.pointed is None else self.pointed
        if (row := item_after_key(list(self._points), current, key)) is not None:
            self._point_at(row)
        elif key in CLICKING_KEYS and self.pointed is not None:
            self.clicked.emit(self.pointed)
        elif factor := _ZOOM_KEYS.get(key):
            around = self._points[current].place if current in self._points else None
            self.getViewBox().scaleBy((factor, factor), around)
        elif key == Qt.Key.Key_Home:
            self.show_all()
        else:
            event.ignore()

    def _label_view(self) -> None:
        """Give the part in view its ticks, and keep the ceilings' labels at its edge."""
        if self.shown is None:
            return
        (left, right), up = self.viewRange()
        self.getAxis("bottom").setTicks([self.shown.x.ticks_between(left, right)])
        self.getAxis("left").setTicks([self.shown.y.ticks_between(*up)])
        for label, line in self._ceiling_labels:
            end, height = line[-1]
            # Large copies crowd the right of a level ceiling.
            is_left = line[0] == (0, height) and all(
                len(one) == 2 for _t, one in self.shown.ceilings
            )
            room_px = (up[1] - height) / (up[1] - up[0]) * self.getViewBox().height()
            is_above = room_px >= label.boundingRect().height()
            label.setAnchor((0 if is_left else 1, 0.9 if is_above else 0.1))
            label.setPos(left if is_left else min(right, end), height)

    def _draw_rings(self) -> None:
        rows = self._points.keys() & {self.marked, self.pointed}
        pen = pg.mkPen(theme.current().text, width=2)
        self._rings.setData([_spot(self._points[row]) for row in rows], pen=pen)

    def _point_at(self, row: int | None) -> None:
        if row != self.pointed:
            self.pointed = row
            self._dots.setToolTip("" if row is None else tooltip(self._points[row].description))
            self._draw_rings()

    def _on_hover(self, _dots: object, spots: Sequence[pg.SpotItem], _event: object) -> None:
        self._point_at(spots[0].data() if len(spots) else None)

    def _on_click(self, _dots: object, spots: Sequence[pg.SpotItem], event: Any) -> None:
        (self.double_clicked if event.double() else self.clicked).emit(spots[0].data())


def _size_px(point: Point) -> int:
    return round(_SMALLEST_PX + (_LARGEST_PX - _SMALLEST_PX) * point.weight)


def _spot(point: Point) -> dict[str, Any]:
    return {"pos": point.place, "size": _size_px(point), "data": point.row}


def _dot(centre: QPointF, point: Point) -> QRectF:
    size_px = _size_px(point)
    return QRectF(centre.x() - size_px / 2, centre.y() - size_px / 2, size_px, size_px)


def _around(dot: QRectF, size: QSizeF) -> list[QRectF]:
    """Where its label may go: right, left, below or above."""
    across, up = dot.center().x() - size.width() / 2, dot.center().y() - size.height() / 2
    corners = (
        (dot.right() + 4, up),
        (dot.left() - 4 - size.width(), up),
        (across, dot.bottom() + 1),
        (across, dot.top() - 1 - size.height()),
    )
    return [QRectF(QPointF(*corner), size) for corner in corners]
