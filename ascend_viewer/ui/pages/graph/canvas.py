"""The drawing's surface: panning, zooming and pointing at boxes."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import draw_message
from ascend_viewer.ui.pages.graph.annotations import LEGEND_LINE_PX, Annotations
from ascend_viewer.ui.pages.graph.far_view import FarView
from ascend_viewer.ui.pages.graph.minimap import Minimap
from ascend_viewer.ui.pages.graph.painting import CAPTION_ZOOM, TITLE_ZOOM, Artist
from ascend_viewer.ui.widgets.basics import tooltip

ZOOM_STEP = 1.25
_READING_ZOOM = 0.9
_SMALLEST_OPENING_ZOOM = 0.7
_LARGEST_ZOOM = 3.0
_KEY_PAN_PX = 80
_BESIDE_MINIMAP_PX = 12
_KEPT_CLEAR_PX = 36
"""Below a box that is brought into view, for its edge's label and the legend."""
_PANS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class Canvas(QWidget):
    clicked = Signal(object, bool)
    """A box or None, and whether Ctrl was held."""
    double_clicked = Signal(int)
    menu_requested = Signal(object, QPoint)

    def __init__(self) -> None:
        super().__init__(minimumWidth=200, minimumHeight=120)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(_("Graph drawing"))
        self.artist: Artist | None = None
        self.message = ""
        self.zoom = 1.0
        self.centre = QPointF()
        """The point of the scene in the middle of the widget."""
        self._pressed_at: QPointF | None = None
        self._is_dragging = False
        self._opening_view: tuple[float, QPointF] | None = None
        self._annotations, self._far_view = Annotations(), FarView()
        self.minimap = Minimap(self)
        self.minimap.pointed_at.connect(self.centre_on)

    def show_artist(self, artist: Artist | None, message: str = "") -> None:
        self.artist, self.message, self._far_view = artist, message, FarView()
        self._show_view()

    def show_start(self) -> None:
        """Shows the whole graph if it stays legible or has collapsed scopes, and else its top."""
        self.fit()
        scene = self.artist.scene if self.artist else None
        if scene and self.zoom < _SMALLEST_OPENING_ZOOM and not any(scene.boxes.scopes):
            self.zoom = _READING_ZOOM
            x, y = scene.centres[scene.centres[:, 1].argmin()]
            spare = (scene.bounds.width() - self.width() / self.zoom) / 2
            middle = scene.bounds.center().x()
            x = min(max(x, middle - spare), middle + spare) if spare > 0 else middle
            self.centre_on(QPointF(x, y + (self.height() / 2 - 24) / self.zoom))
        self._opening_view = self.zoom, self.centre

    def fit(self) -> None:
        if self.artist:
            self.zoom = self._fitting_zoom()
            below = QPointF(0, LEGEND_LINE_PX / 2 / self.zoom)
            self.centre_on(self.artist.scene.bounds.center() + below)

    def bring_into_view(self, box: int) -> None:
        if self.artist:
            rectangle = self.artist.scene.rectangle(box)
            if not self._visible_area().adjusted(0, 0, 0, -_KEPT_CLEAR_PX).contains(rectangle):
                self.centre_on(self._filling_the_view(rectangle.center()))
                shown, covered = self.transform().mapRect(rectangle), self.minimap.geometry()
                if self.minimap.isVisible() and shown.intersects(covered):
                    self.pan_by(QPointF(covered.left() - shown.right() - _BESIDE_MINIMAP_PX, 0))
            self._opening_view = None

    def middle_box(self) -> int | None:
        if self.artist is None:
            return None
        offsets = self.artist.scene.centres - (self.centre.x(), self.centre.y())
        return int(np.hypot(*offsets.T).argmin())

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        if self.artist is None:
            return
        fixed = self.centre if around is None else self._to_scene(around)
        zoom = min(max(self.zoom * factor, self._fitting_zoom() / 2), _LARGEST_ZOOM)
        self.centre = fixed + (self.centre - fixed) * (self.zoom / zoom)
        self.zoom = zoom
        self._show_view()

    def pan_by(self, shift_px: QPointF) -> None:
        self.centre_on(self.centre - shift_px / self.zoom)

    def centre_on(self, centre: QPointF) -> None:
        """Centres the view on a point, kept within the graph's bounds."""
        if self.artist:
            bounds = self.artist.scene.bounds
            self.centre = QPointF(
                min(max(centre.x(), bounds.left()), bounds.right()),
                min(max(centre.y(), bounds.top()), bounds.bottom()),
            )
            self._show_view()

    def transform(self) -> QTransform:
        """From the scene to the widget."""
        middle = QTransform.fromTranslate(self.width() / 2, self.height() / 2)
        return middle.scale(self.zoom, self.zoom).translate(-self.centre.x(), -self.centre.y())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().panel))
            if self.artist is None:
                draw_message(painter, self.message)
                return
            if self.zoom < TITLE_ZOOM:
                ratio = self.devicePixelRatioF()
                frame = self._far_view.frame(self.artist, self.transform(), self.size(), ratio)
                painter.drawPixmap(self.rect(), frame)
            else:
                painter.setTransform(self.transform())
                self.artist.paint(painter, self._visible_area(), self.zoom)
                painter.resetTransform()
            if self.zoom < CAPTION_ZOOM:
                area = self._visible_area()
                self._annotations.paint_scope_tags(painter, self.artist, area, self.transform())
            self._annotations.paint_legend(painter, self.artist.colouring, QRectF(self.rect()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keeps the drawing in place, so that opening the inspector does not move a node."""
        if self._opening_view == (self.zoom, self.centre):
            self.show_start()
        elif self.artist and event.oldSize().isValid():
            grown = event.size() - event.oldSize()
            self.centre += QPointF(grown.width(), grown.height()) / (2 * self.zoom)
            if (box := self._selected_box) is not None:
                self.bring_into_view(box)
        self._show_view()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._pressed_at, self._is_dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            return
        shift = event.position() - self._pressed_at
        if self._is_dragging or shift.manhattanLength() >= QApplication.startDragDistance():
            self._pressed_at, self._is_dragging = event.position(), True
            self.pan_by(shift)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pressed_at is not None and not self._is_dragging
        self._pressed_at = None
        if is_click:
            box = self._box_at(event.position())
            self.clicked.emit(box, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (box := self._box_at(event.position())) is not None:
            self.double_clicked.emit(box)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_keyed = event.reason() == QContextMenuEvent.Reason.Keyboard
        box = self._selected_box if is_keyed else self._box_at(QPointF(event.pos()))
        self.menu_requested.emit(box, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PANS:
            self.pan_by(QPointF(*_PANS[event.key()]) * _KEY_PAN_PX)
        elif event.text() in ("+", "=", "-"):
            self.zoom_by(1 / ZOOM_STEP if event.text() == "-" else ZOOM_STEP)
        elif event.text() == "0":
            self.fit()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and self.artist):
            return super().event(event)
        box, lines = self._box_at(QPointF(event.pos())), []
        if box is not None:
            caption, labels = self.artist.caption(box), self.artist.labels(box)
            lines = [" ".join((caption.title, caption.number, *caption.details)), caption.name]
            lines.append(self.artist.colouring.badges.get(box, caption.badge))
            lines += [" · ".join(filter(None, label[1:])) for label in labels]
        QToolTip.showText(event.globalPos(), tooltip("\n".join(filter(None, lines))), self)
        return True

    @property
    def _selected_box(self) -> int | None:
        return self.artist.scene.box_of(self.artist.marks.selected) if self.artist else None

    def _show_view(self) -> None:
        self.minimap.follow(self.artist, self._visible_area(), self.size())
        self.update()

    def _filling_the_view(self, centre: QPointF) -> QPointF:
        """The nearest centre at which the view shows as much of the graph as it can."""
        assert self.artist is not None
        bounds = self.artist.scene.bounds.adjusted(0, 0, 0, _KEPT_CLEAR_PX)
        middle, spare = bounds.center(), (bounds.size() - self._visible_area().size()) / 2
        across, down = max(spare.width(), 0), max(spare.height(), 0)
        return QPointF(
            min(max(centre.x(), middle.x() - across), middle.x() + across),
            min(max(centre.y(), middle.y() - down), middle.y() + down),
        )

    def _fitting_zoom(self) -> float:
        assert self.artist is not None
        bounds = self.artist.scene.bounds
        return min(
            self.width() / bounds.width(), (self.height() - LEGEND_LINE_PX) / bounds.height(), 1.0
        )

    def _to_scene(self, point: QPointF) -> QPointF:
        return self.centre + (point - QRectF(self.rect()).center()) / self.zoom

    def _visible_area(self) -> QRectF:
        corner = QPointF(self.width(), self.height())
        return QRectF(self._to_scene(QPointF()), self._to_scene(corner))

    def _box_at(self, point: QPointF) -> int | None:
        return self.artist.scene.box_at(self._to_scene(point)) if self.artist else None
