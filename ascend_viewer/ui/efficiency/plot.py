"""A roofline plot whose points can be clicked."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from ascend_viewer.tables.roofline_plot import Place, Plot, Point
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import tooltip

_SMALLEST_PX, _LARGEST_PX = 3, 11
_REACH_PX = 4
_Align = Qt.AlignmentFlag


class RooflinePlot(QWidget):
    clicked = Signal(int)
    """A row of the roofline table's data."""

    def __init__(self) -> None:
        super().__init__(minimumHeight=150, mouseTracking=True)
        self.plot: Plot | None = None
        self._marked: int | None = None

    def set_plot(self, plot: Plot | None) -> None:
        self.plot, self._marked = plot, None
        self.update()

    def mark(self, row: int | None) -> None:
        self._marked = row
        self.update()

    def position(self, place: Place) -> QPointF:
        area = self._area
        return QPointF(
            area.left() + place[0] * area.width(), area.bottom() - place[1] * area.height()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.plot is None:
            return
        with QPainter(self) as painter:
            self._draw_axes(painter, self.plot)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_ceilings(painter, self.plot)
            self._draw_legend(painter, self.plot)
            for point in sorted(self.plot.points, key=lambda point: point.row == self._marked):
                self._draw_point(painter, point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._point_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        text = tooltip(point.description) if point else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if point := self._point_at(event.position()):
            self.clicked.emit(point.row)

    @property
    def _area(self) -> QRectF:
        line_px = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(3.5 * line_px, line_px + 6, -6, -2 * line_px - 4)

    def _point_at(self, position: QPointF) -> Point | None:
        def distance_px(point: Point) -> float:
            return QLineF(position, self.position(point.place)).length()

        points = self.plot.points if self.plot else []
        near = (point for point in points if distance_px(point) <= _radius_px(point) + _REACH_PX)
        return min(near, key=distance_px, default=None)

    def _draw_axes(self, painter: QPainter, plot: Plot) -> None:
        colours, area, line_px = theme.current(), self._area, self.fontMetrics().height()
        grid = QColor(colours.hover)
        painter.setPen(QColor(colours.muted))
        for across, text in plot.x.ticks:
            x_px = self.position((across, 0)).x()
            painter.fillRect(QRectF(x_px, area.top(), 1, area.height()), grid)
            below = QRectF(x_px - 40, area.bottom() + 3, 80, line_px)
            painter.drawText(below, _Align.AlignCenter, text)
        for up, text in plot.y.ticks:
            y_px = self.position((0, up)).y()
            painter.fillRect(QRectF(area.left(), y_px, area.width(), 1), grid)
            beside = QRectF(0, y_px - line_px / 2, area.left() - 5, line_px)
            painter.drawText(beside, _Align.AlignRight, text)
        titles = QRectF(area.left(), self.height() - line_px, area.width(), line_px)
        painter.drawText(titles, _Align.AlignCenter, plot.x.title)
        painter.save()
        painter.rotate(-90)
        titles = QRectF(-area.bottom(), 0, area.height(), line_px)
        painter.drawText(titles, _Align.AlignCenter, plot.y.title)
        painter.restore()
        painter.setPen(QColor(colours.border))
        painter.drawRect(area)

    def _draw_ceilings(self, painter: QPainter, plot: Plot) -> None:
        painter.setPen(QPen(QColor(theme.current().muted), 1.5))
        for text, line in plot.ceilings:
            painter.drawPolyline([self.position(place) for place in line])
            # Large copies crowd the right of a flat ceiling.
            is_flat = len(line) == 2
            top_px = self.position(line[-1]).y() - self.fontMetrics().height() - 1
            box = QRectF(self._area.left() + 6, top_px, self._area.width() - 12, 30)
            painter.drawText(box, _Align.AlignLeft if is_flat else _Align.AlignRight, text)

    def _draw_legend(self, painter: QPainter, plot: Plot) -> None:
        """The types that take the most time, as many as fit above the plot."""
        metrics = self.fontMetrics()
        rest = QRectF(0, 0, self.width(), metrics.height())
        painter.setPen(QColor(theme.current().muted))
        for name in dict.fromkeys(point.type for point in plot.points):
            if metrics.horizontalAdvance(name) + 12 > rest.width():
                break
            swatch = QRectF(rest.left(), rest.center().y() - 4, 8, 8)
            painter.fillRect(swatch, QColor(theme.type_colour(name)))
            drawn = painter.drawText(rest.adjusted(12, 0, 0, 0), _Align.AlignVCenter, name)
            rest.setLeft(drawn.right() + 10)

    def _draw_point(self, painter: QPainter, point: Point) -> None:
        colours, fill = theme.current(), QColor(theme.type_colour(point.type))
        is_marked = point.row == self._marked
        fill.setAlphaF(1 if is_marked else 0.8)
        painter.setBrush(fill)
        painter.setPen(QPen(QColor(colours.text if is_marked else colours.panel), 1 + is_marked))
        painter.drawEllipse(self.position(point.place), _radius_px(point), _radius_px(point))


def _radius_px(point: Point) -> float:
    return _SMALLEST_PX + (_LARGEST_PX - _SMALLEST_PX) * point.weight
