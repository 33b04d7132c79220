"""The last frame of a zoomed-out drawing, so that panning paints only what comes into view."""

from PySide6.QtCore import QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPixmap, QTransform

from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.painting import Artist


class FarView:
    """Keeps the last frame. Its sizes and offsets are in the screen's own pixels."""

    def __init__(self) -> None:
        self._key: object = None
        self._frame = QPixmap()
        self._origin = QPoint()

    def frame(self, artist: Artist, transform: QTransform, size: QSize, ratio: float) -> QPixmap:
        """`transform` leads from the scene to a widget of `size`; `ratio` is its pixel ratio."""
        zoom, whole = transform.m11(), QRect(QPoint(), size * ratio)
        origin = QPoint(round(transform.dx() * ratio), round(transform.dy() * ratio))
        key, strips = (artist, zoom, whole, ratio, theme.current()), [whole]
        if key == self._key:
            (width, height), shift = (whole.width(), whole.height()), origin - self._origin
            self._frame.scroll(shift.x(), shift.y(), whole)
            side = QRect(0 if shift.x() > 0 else width + shift.x(), 0, abs(shift.x()), height)
            end = QRect(0, 0 if shift.y() > 0 else height + shift.y(), width, abs(shift.y()))
            strips = [strip & whole for strip in (side, end) if not strip.isEmpty()]
        else:
            self._frame = QPixmap(whole.size())
        self._key, self._origin = key, origin
        with QPainter(self._frame) as painter:
            for strip in strips:
                painter.drawPixmap(strip.topLeft(), self._paint(artist, strip, zoom, ratio))
        return self._frame

    def _paint(self, artist: Artist, strip: QRect, zoom: float, ratio: float) -> QPixmap:
        """Paints a strip on its own pixmap, as Qt traces each line's full length under a clip."""
        picture = QPixmap(strip.size())
        picture.fill(QColor(theme.current().panel))
        corner = self._origin - strip.topLeft()
        transform = QTransform(zoom * ratio, 0, 0, zoom * ratio, corner.x(), corner.y())
        area = transform.inverted()[0].mapRect(QRectF(picture.rect()).adjusted(-2, -2, 2, 2))
        with QPainter(picture) as painter:
            painter.setTransform(transform)
            artist.paint(painter, area, zoom)
        return picture
