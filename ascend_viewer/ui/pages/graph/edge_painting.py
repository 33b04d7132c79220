"""Painting edges: curves with arrows close up, and straight lines where there are many."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from ascend_viewer.ui.pages.graph.array_painting import draw_lines
from ascend_viewer.ui.pages.graph.scene import BOX_PX, Scene

_LABEL_PX = 12
"""An edge leaves its box straight down, between the two halves of its label."""
_ARROW_PX = 6
_STUB_PX = 12
_ALONG = np.linspace(0, 1, 11)
_ACROSS = 3 * _ALONG**2 - 2 * _ALONG**3
_DOWN = 1.5 * _ALONG - 1.5 * _ALONG**2 + _ALONG**3


def pen(colour: str, width_px: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen whose width stays the same at any zoom."""
    made = QPen(QColor(colour), width_px, style)
    made.setCosmetic(True)
    return made


def paint_edges(
    painter: QPainter, scene: Scene, shown: np.ndarray, colour: str, is_curved: bool
) -> None:
    if not is_curved:
        painter.setPen(pen(colour, 1))
        draw_lines(painter, scene.lines[shown])
        return
    is_upright = np.abs(scene.lines[:, 0] - scene.lines[:, 2]) < 1
    styles = (~scene.is_control, Qt.PenStyle.SolidLine), (scene.is_control, Qt.PenStyle.DotLine)
    for kind, style in styles:
        painter.setPen(pen(colour, 1, style))
        draw_lines(painter, scene.lines[shown & kind & is_upright])
        bent = shown & kind & ~is_upright
        draw_lines(painter, _curves(scene.lines[bent], scene.line_at_box[bent]))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    for _x, start_y, x, y in scene.lines[shown & scene.line_at_box[:, 1]].tolist():
        base = y - _ARROW_PX if y > start_y else y + _ARROW_PX
        painter.drawPolygon(QPolygonF([QPointF(x, y), QPointF(x - 3, base), QPointF(x + 3, base)]))


def paint_stubs(painter: QPainter, scene: Scene, boxes: np.ndarray, colour: str) -> None:
    """Dotted ends show where edges lead out of a neighbourhood."""
    painter.setPen(pen(colour, 2, Qt.PenStyle.DotLine))
    for side, sign in enumerate((-1, 1)):
        corners = scene.centres[boxes & scene.boxes.is_cut[:, side]] + BOX_PX / 2 * (0.9, sign)
        draw_lines(painter, np.hstack([corners, corners + np.array([0, sign * _STUB_PX])]))


def _curves(lines: np.ndarray, at_box: np.ndarray) -> np.ndarray:
    """Each line as short ones along a cubic curve that starts and ends vertically."""
    x0, y0, x1, y1 = lines.T[:, :, None]
    sign = np.sign(y1 - y0)
    top, bottom = y0 + sign * _LABEL_PX * at_box[:, :1], y1 - sign * _ARROW_PX * at_box[:, 1:]
    xs = np.hstack([x0, x0 + (x1 - x0) * _ACROSS, x1])
    ys = np.hstack([y0, top + (bottom - top) * _DOWN, y1])
    return np.stack([xs[:, :-1], ys[:, :-1], xs[:, 1:], ys[:, 1:]], axis=2)
