"""A roofline plot whose points can be clicked."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from ascend_viewer.reports.roofline_plot import Place, Plot, Point
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts import painting
from ascend_viewer.ui.charts.chart import Chart

_SMALLEST_PX, _LARGEST_PX = 3, 11
_REACH_PX = 4


class RooflinePlot(Chart):
    """Its items are rows of the roofline table's data."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(150)
        self.plot: Plot | None = None
        self._points: dict[int, Point] = {}

    def set_plot(self, plot: Plot | None) -> None:
        self.plot, self.marked = plot, None
        self._points = {point.row: point for point in plot.points} if plot else {}
        self.setAccessibleName(plot.title if plot else "")
        self.items_changed()

    def position(self, place: Place) -> QPointF:
        area = self._area
        return QPointF(
            area.left() + place[0] * area.width(), area.bottom() - place[1] * area.height()
        )

    def items(self) -> list[int]:
        return list(self._points)

    def item_at(self, point: QPointF) -> int | None:
        distances_px = {
            row: distance_px
            for row, kernel in self._points.items()
            if (distance_px := QLineF(point, self.position(kernel.place)).length())
            <= _radius_px(kernel) + _REACH_PX
        }
        return min(distances_px, key=distances_px.__getitem__, default=None)

    def describe(self, item: int) -> str:
        return self._points[item].description

    def paint(self, painter: QPainter) -> None:
        assert self.plot is not None
        self._draw_axes(painter, self.plot)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_ceilings(painter, self.plot)
        types = dict.fromkeys(point.type for point in self.plot.points)  # most time first
        painting.draw_legend(painter, ((name, theme.type_colour(name)) for name in types))
        for point in sorted(self.plot.points, key=self._stands_out):
            self._draw_point(painter, point)

    @property
    def _area(self) -> QRectF:
        line_px = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(3.5 * line_px, line_px + 6, -6, -2 * line_px - 4)

    def _stands_out(self, point: Point) -> bool:
        return point.row in (self.marked, self.pointed)

    def _draw_axes(self, painter: QPainter, plot: Plot) -> None:
        colours, area, line_px = theme.current(), self._area, self.fontMetrics().height()
        for across, text in plot.x.ticks:
            x_px = self.position((across, 0)).x()
            painter.fillRect(QRectF(x_px, area.top(), 1, area.height()), QColor(colours.border))
            painting.draw_below(painter, area, x_px, text)
        for up, text in plot.y.ticks:
            painting.draw_level(painter, area, self.position((0, up)).y(), text)
        titles = QRectF(area.left(), self.height() - line_px, area.width(), line_px)
        painting.draw_text(painter, titles, painting.CENTRE, plot.x.title)
        painter.save()
        painter.rotate(-90)
        titles = QRectF(-area.bottom(), 0, area.height(), line_px)
        painting.draw_text(painter, titles, painting.CENTRE, plot.y.title)
        painter.restore()
        painter.setPen(QColor(colours.border))
        painter.drawRect(area)

    def _draw_ceilings(self, painter: QPainter, plot: Plot) -> None:
        area, line_px = self._area, self.fontMetrics().height()
        painter.setPen(QPen(QColor(theme.current().muted), 1.5))
        for text, line in plot.ceilings:
            painter.drawPolyline([self.position(place) for place in line])
            # Large copies crowd the right of a flat ceiling.
            is_flat = len(line) == 2
            top_px = self.position(line[-1]).y() - line_px - 1
            box = QRectF(area.left() + 6, top_px, area.width() - 12, line_px)
            painter.drawText(box, painting.LEFT if is_flat else painting.RIGHT, text)

    def _draw_point(self, painter: QPainter, point: Point) -> None:
        colours, fill = theme.current(), QColor(theme.type_colour(point.type))
        is_marked = self._stands_out(point)
        fill.setAlphaF(1 if is_marked else 0.8)
        painter.setBrush(fill)
        painter.setPen(QPen(QColor(colours.text if is_marked else colours.panel), 1 + is_marked))
        painter.drawEllipse(self.position(point.place), _radius_px(point), _radius_px(point))


def _radius_px(point: Point) -> float:
    return _SMALLEST_PX + (_LARGEST_PX - _SMALLEST_PX) * point.weight
