"""Drawing functions that the hand-drawn charts have in common."""

from collections.abc import Iterable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.ui import theme

CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

TICK_GAP_PX = 34
"""The least distance between the lines of a value axis."""

_SWATCH_PX = 9
_GAP_PX = 5


def tinted(colour: str, alpha: int) -> QColor:
    tint = QColor(colour)
    tint.setAlpha(alpha)
    return tint


def fill_rounded(painter: QPainter, area: QRectF, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, 2, 2)


def draw_text(
    painter: QPainter, area: QRectF, alignment: int, text: str, colour: str | None = None
) -> None:
    """Draws text in the given colour, or else in the muted one."""
    painter.setPen(QColor(colour or theme.current().muted))
    painter.drawText(area, alignment, text)


def draw_message(painter: QPainter, text: str) -> None:
    """Draws the reason why there is no chart."""
    area = QRectF(painter.window()).adjusted(16, 0, -16, 0)
    draw_text(painter, area, CENTRE | Qt.TextFlag.TextWordWrap, text)


def draw_legend(painter: QPainter, entries: Iterable[tuple[str, str]]) -> None:
    """Titles with their colours along the top, as many as fit."""
    metrics = painter.fontMetrics()
    rest = QRectF(0, 0, painter.window().width(), metrics.height())
    for title, colour in entries:
        width_px = _SWATCH_PX + _GAP_PX + metrics.horizontalAdvance(title)
        if width_px > rest.width():
            break
        top_px = rest.center().y() - _SWATCH_PX / 2
        fill_rounded(painter, QRectF(rest.left(), top_px, _SWATCH_PX, _SWATCH_PX), colour)
        draw_text(painter, rest.adjusted(_SWATCH_PX + _GAP_PX, 0, 0, 0), LEFT, title)
        rest.setLeft(rest.left() + width_px + 2 * _GAP_PX)


def draw_level(painter: QPainter, plot: QRectF, y_px: float, text: str) -> None:
    """A line across the plot, with its value to the left."""
    line = QRectF(plot.left(), round(y_px), plot.width(), 1)
    painter.fillRect(line, QColor(theme.current().border))
    draw_text(painter, QRectF(0, y_px - 20, plot.left() - _GAP_PX, 40), RIGHT, text)


def draw_below(painter: QPainter, plot: QRectF, x_px: float, text: str) -> None:
    """A label of the horizontal axis, kept inside the widget."""
    metrics = painter.fontMetrics()
    width_px = metrics.horizontalAdvance(text) + 2
    left_px = min(x_px - width_px / 2, painter.window().width() - width_px)
    draw_text(painter, QRectF(left_px, plot.bottom() + 3, width_px, metrics.height()), CENTRE, text)


def labelled_places(count: int, length_px: float, label_px: float) -> range:
    """Of `count` items along an axis, those that have room for a label: every 1st, 2nd, 4th…"""
    every = 1
    while every < count and every * length_px < count * label_px:
        every *= 2
    return range(0, count, every)
