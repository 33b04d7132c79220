"""Labelled boxes, which the charts of steps and layers are made of."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import CENTRE, draw_text

INK = "#10151d"
"""A text colour that is legible on any type, phase or block, in both themes."""

_PADDING_PX = 6


def draw_box(painter: QPainter, area: QRectF, colour: str, texts: Sequence[str] = ()) -> bool:
    """Draws a box with the first of the texts that fits, and returns whether one did."""
    gap_px = 1 if area.width() > 3 else 0
    painter.fillRect(area.adjusted(0, 0, -gap_px, 0), QColor(colour))
    for text in texts if area.width() > _PADDING_PX else ():
        size = painter.fontMetrics().size(0, text)
        if size.width() + _PADDING_PX <= area.width() and size.height() <= area.height():
            draw_text(painter, area, CENTRE, text, INK)
            return True
    return False


def draw_outline(painter: QPainter, area: QRectF, *, is_marked: bool) -> None:
    colours = theme.current()
    painter.setPen(QPen(QColor(colours.accent if is_marked else colours.text), 1 + is_marked))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(area.adjusted(0, 0, -1, -1))
