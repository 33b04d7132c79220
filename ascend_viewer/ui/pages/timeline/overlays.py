"""What is drawn over the lanes: outlines, arrows, the chosen range, markers and the hover card."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import tinted
from ascend_viewer.ui.charts.time_plot import AXIS_HEIGHT_PX

_HEAD_PX = 7
_CARD_WIDTH_PX = 460
_FLAG_WIDTH_PX = 160
_CENTRED = Qt.AlignmentFlag.AlignCenter


def paint_outline(painter: QPainter, area: QRectF, colour: str, width_px: float) -> None:
    painter.setPen(QPen(QColor(colour), width_px))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area, 1.5, 1.5)


def paint_arrow(painter: QPainter, start: QPointF, end: QPointF) -> None:
    """Paints a curved arrow: vertical at its ends between lanes, and arched along one lane."""
    rise_px = end.y() - start.y()
    bend = QPointF(0, rise_px / 2) if abs(rise_px) > 1 else QPointF(20, -16)
    path = QPainterPath(start)
    path.cubicTo(
        start + bend, arrival := end - QPointF(bend.x(), abs(bend.y()) * _sign(rise_px)), end
    )
    colours = theme.current()
    painter.strokePath(path, QPen(tinted(colours.panel, 170), 3.5))
    painter.strokePath(path, QPen(QColor(colours.text), 1.3))
    angle = math.atan2(end.y() - arrival.y(), end.x() - arrival.x())
    wings = (QPointF(math.cos(angle + turn), math.sin(angle + turn)) for turn in (0.5, -0.5))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.text))
    painter.drawPolygon([end, *(end - wing * _HEAD_PX for wing in wings)])
    painter.drawEllipse(start, 2.5, 2.5)


def paint_wait(painter: QPainter, area: QRectF, text: str) -> None:
    """Hatch the part of a collective in which its rank waits, and label it if there is room."""
    colours = theme.current()
    painter.fillRect(area, QBrush(tinted(colours.panel, 140), Qt.BrushStyle.BDiagPattern))
    area = area.intersected(QRectF(painter.window()))
    width_px = painter.fontMetrics().horizontalAdvance(text) + 10
    if area.width() > width_px + 2 * _HEAD_PX:
        pill = QRectF(
            area.right() - width_px - _HEAD_PX, area.top() + 1, width_px, area.height() - 2
        )
        _paint_pill(painter, pill, text, colours.text)


def paint_range(painter: QPainter, area: QRectF, lanes: Sequence[QRectF], text: str) -> None:
    """A band down the whole view, stronger over the lanes it counts, with its length on top."""
    accent = theme.current().accent
    painter.fillRect(area, tinted(accent, 14))
    for lane in lanes:
        painter.fillRect(lane, tinted(accent, 34))
    for x_px in (area.left(), area.right()):
        painter.fillRect(QRectF(round(x_px), 0, 1, area.bottom()), QColor(accent))
    visible = area.intersected(QRectF(painter.window()))
    if visible.width() > 0:
        pill = _pill(painter, text)
        pill.moveCenter(QPointF(visible.center().x(), pill.center().y()))
        _paint_pill(painter, pill, text, accent)


def flag_area(painter: QPainter, x_px: float, name: str) -> QRectF:
    return _pill(painter, _elided(painter, name, _FLAG_WIDTH_PX)).translated(x_px, 0)


def paint_marker(painter: QPainter, x_px: float, name: str) -> None:
    colour = theme.current().worse
    painter.fillRect(QRectF(round(x_px), 4, 1, painter.window().height()), QColor(colour))
    area = flag_area(painter, round(x_px), name)
    _paint_pill(painter, area, _elided(painter, name, _FLAG_WIDTH_PX), colour)


def paint_card(painter: QPainter, pointer: QPointF, title: str, detail: str) -> None:
    """Paints the hover card beside the pointer, and inside the view."""
    colours, metrics, view = theme.current(), QFontMetricsF(painter.font()), painter.window()
    lines = [_elided(painter, t, min(_CARD_WIDTH_PX, view.width() - 24)) for t in (title, detail)]
    line_px = metrics.height() + 2
    area = QRectF(0, 0, max(map(metrics.horizontalAdvance, lines)) + 18, 2 * line_px + 10)
    fits_below = pointer.y() + 18 + area.height() <= view.height()
    area.moveTo(
        round(max(min(pointer.x() + 12, view.width() - area.width() - 2), 0)) + 0.5,
        round(pointer.y() + 18 if fits_below else pointer.y() - 12 - area.height()) + 0.5,
    )
    painter.setPen(QColor(colours.faint))
    painter.setBrush(QColor(colours.panel))
    painter.drawRoundedRect(area, 5, 5)
    for index, (line, colour) in enumerate(zip(lines, (colours.text, colours.muted), strict=True)):
        painter.setPen(QColor(colour))
        painter.drawText(area.topLeft() + QPointF(9, 6 + index * line_px + metrics.ascent()), line)


def _sign(rise_px: float) -> int:
    return -1 if rise_px < -1 else 1


def _elided(painter: QPainter, text: str, width_px: int) -> str:
    line = " ".join(text[:2000].split())
    return painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideMiddle, width_px)


def _pill(painter: QPainter, text: str) -> QRectF:
    return QRectF(0, 2, painter.fontMetrics().horizontalAdvance(text) + 12, AXIS_HEIGHT_PX - 5)


def _paint_pill(painter: QPainter, area: QRectF, text: str, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, 3, 3)
    painter.setPen(QColor(theme.current().panel))
    painter.drawText(area, _CENTRED, text)
