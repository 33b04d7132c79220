"""Drawing the rows of an array in one call.

A Python object for each of a large graph's shapes would stall the garbage collector. A `QRectF`
or `QLineF` is four doubles, so Qt can read an array of them where it lies.
"""

from collections.abc import Callable

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter


def draw_rectangles(painter: QPainter, rectangles: np.ndarray) -> None:
    """Each row is left, top, width and height."""
    _draw(painter.drawRects, QRectF, rectangles)


def draw_lines(painter: QPainter, lines: np.ndarray) -> None:
    """Each row is x and y of the start, then of the end."""
    _draw(painter.drawLines, QLineF, lines)


def _draw(draw: Callable[..., None], shape: type, rows: np.ndarray) -> None:
    doubles = np.ascontiguousarray(rows, np.float64).reshape(-1, 4)
    if len(doubles):
        draw(shiboken6.wrapInstance(doubles.ctypes.data, shape), len(doubles))
