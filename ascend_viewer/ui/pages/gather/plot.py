"""The buffer's size against the tile length or a symbol, between its floor and ceiling."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.analysis.gather.buffer import CEILING_BYTES, FLOOR_BYTES
from ascend_viewer.analysis.gather.limits import Curve
from ascend_viewer.i18n import _
from ascend_viewer.tables.names import shortened
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts import painting

_TOP_BYTES = 1.12 * CEILING_BYTES
_LONGEST_NAME = 24


class SizePlot(QWidget):
    """The curve of the size. It is drawn by hand, to save the time to import pyqtgraph."""

    def __init__(self) -> None:
        super().__init__(minimumHeight=150, minimumWidth=200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName(_("Buffer size"))
        self.setToolTip(_("The dot is this estimate. The shaded values are the possible ones."))
        self.curve: Curve | None = None
        self._why_none = ""

    def set_curve(self, curve: Curve | None, why_none: str = "") -> None:
        self.curve, self._why_none = curve, why_none
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.curve is None:
                painting.draw_message(painter, self._why_none)
                return
            metrics = self.fontMetrics()
            margin_px = metrics.horizontalAdvance("133 KiB") + 8
            area = QRectF(self.rect()).adjusted(margin_px, 2, -6, -metrics.height() - 4)
            self._paint_axes(painter, area, self.curve)
            self._paint_curve(painter, area, self.curve)

    def _paint_axes(self, painter: QPainter, area: QRectF, curve: Curve) -> None:
        end, (least, greatest) = curve.corners[-1][0], curve.possible
        start = _place(area, curve, min(least, end), _TOP_BYTES)
        corner = _place(area, curve, end if greatest is None else min(greatest, end), 0)
        painter.fillRect(QRectF(start, corner + QPointF(1, 0)), QColor(theme.current().hover))
        for size in (0, FLOOR_BYTES, CEILING_BYTES):
            text = f"{size // 1024} KiB" if size else "0"
            painting.draw_level(painter, area, _place(area, curve, 0, size).y(), text)
        painting.draw_below(painter, area, area.left(), "0")
        painting.draw_below(painter, area, area.center().x(), _name(curve))
        painting.draw_below(painter, area, area.right(), f"{curve.corners[-1][0]:,.0f}")

    def _paint_curve(self, painter: QPainter, area: QRectF, curve: Curve) -> None:
        colours = theme.current()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.computing), 2))
        painter.drawPolyline(QPolygonF([_place(area, curve, *corner) for corner in curve.corners]))
        if curve.chosen is None:
            return
        dot = _place(area, curve, *curve.chosen)
        painter.setBrush(QColor(colours.computing))
        painter.drawEllipse(dot, 3.5, 3.5)
        text, metrics = f"{curve.chosen[0]:,}", self.fontMetrics()
        x = min(dot.x() + 4, area.right() - metrics.horizontalAdvance(text))
        painter.setPen(QColor(colours.text))
        painter.drawText(QPointF(x, dot.y() + metrics.height() + 2), text)


def _name(curve: Curve) -> str:
    return shortened([curve.symbol], _LONGEST_NAME)[0] if curve.symbol else _("tile length")


def _place(area: QRectF, curve: Curve, value: float, size: float) -> QPointF:
    return QPointF(
        area.left() + area.width() * value / curve.corners[-1][0],
        area.bottom() - area.height() * size / _TOP_BYTES,
    )
