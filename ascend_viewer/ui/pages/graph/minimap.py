"""The whole graph in small, with the part that is on the screen."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.edge_painting import pen
from ascend_viewer.ui.pages.graph.painting import Artist

_WIDEST_PX = 160
_SHORTEST_SIDE_PX = 48
_MARGIN_PX = 8
_LEAST_FRAME_PX = 3


class Minimap(QWidget):
    pointed_at = Signal(QPointF)
    """A point of the scene."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setAccessibleName(_("Minimap"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._artist: Artist | None = None
        self._visible = QRectF()
        self._picture: tuple[object, QPixmap] | None = None
        self.hide()

    def follow(self, artist: Artist | None, visible: QRectF, room: QSize) -> None:
        """Follows the view. It shows only while part of the graph is out of sight."""
        if artist is not self._artist:
            self._picture = None
        self._artist, self._visible = artist, visible
        self.setVisible(
            bool(artist and not visible.adjusted(-1, -1, 1, 1).contains(artist.scene.bounds))
        )
        if artist:
            most = QSize(min(_WIDEST_PX, room.width() // 5), room.height() * 2 // 3)
            size = artist.scene.bounds.size().scaled(most, Qt.AspectRatioMode.KeepAspectRatio)
            self.resize(size.toSize().expandedTo(QSize(_SHORTEST_SIDE_PX, _SHORTEST_SIDE_PX)))
            self.move(room.width() - self.width() - _MARGIN_PX, _MARGIN_PX)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._artist is None:
            return
        colours = theme.current()
        key = self.size(), self.devicePixelRatioF(), colours
        if self._picture is None or self._picture[0] != key:
            self._picture = key, self._draw(self._artist)
        frame = self._transform().mapRect(self._visible)
        frame.setSize(frame.size().expandedTo(QSize(_LEAST_FRAME_PX, _LEAST_FRAME_PX)))
        inside = QRectF(self.rect()).adjusted(0, 0, -1, -1)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture[1])
            painter.setPen(pen(colours.border, 1))
            painter.drawRect(inside)
            shade = QColor(colours.accent)
            shade.setAlpha(36)
            painter.setPen(pen(colours.accent, 1))
            painter.setBrush(shade)
            painter.drawRect(frame & inside)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pointed_at.emit(self._transform().inverted()[0].map(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _transform(self) -> QTransform:
        assert self._artist is not None
        bounds = self._artist.scene.bounds
        scaled = QTransform.fromScale(
            self.width() / bounds.width(), self.height() / bounds.height()
        )
        return scaled.translate(-bounds.left(), -bounds.top())

    def _draw(self, artist: Artist) -> QPixmap:
        picture = QPixmap(self.size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(QColor(theme.current().stripe))
        with QPainter(picture) as painter:
            painter.setTransform(self._transform())
            artist.paint_plain(painter, np.ones(len(artist.scene.boxes), bool))
        return picture
