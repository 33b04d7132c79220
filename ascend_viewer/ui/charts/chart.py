"""What a hand-drawn chart does with the pointer and the keys.

Charts that do not zoom are drawn by hand: importing pyqtgraph and building its widgets would add
about a quarter of a second to the Overview's first paint.
"""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.ui.widgets.basics import tooltip

CLICKING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
_MOVES: dict[int, int] = {
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_Right: 1,
}


def item_after_key(items: Sequence[int], current: int | None, key: int) -> int | None:
    """The item that an arrow key moves to; None for any other key."""
    if not items or key not in _MOVES:
        return None
    return items[(items.index(current) + _MOVES[key]) % len(items) if current in items else 0]


class Chart(QWidget):
    """A chart of numbered items. The pointer or an arrow key points at one; Enter clicks it."""

    clicked = Signal(int)
    double_clicked = Signal(int)

    def __init__(self, accessible_name: str = "") -> None:
        super().__init__(mouseTracking=True, accessibleName=accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.marked: int | None = None
        self.pointed: int | None = None

    def items(self) -> Sequence[int]:
        """The items in the order of the arrow keys. Without any, nothing is painted."""
        raise NotImplementedError

    def item_at(self, point: QPointF) -> int | None:
        raise NotImplementedError

    def describe(self, item: int) -> str:
        """The item's tooltip, as plain text."""
        raise NotImplementedError

    def is_clickable(self, item: int) -> bool:
        return True

    def paint(self, painter: QPainter) -> None:
        raise NotImplementedError

    def mark(self, item: int | None) -> None:
        self.marked = item
        self.update()

    def items_changed(self) -> None:
        if self.pointed not in self.items():
            self._point_at(None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.items():
            with QPainter(self) as painter:
                self.paint(painter)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.item_at(event.position()) if self.items() else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.pointed is not None and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.pointed)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.pointed is not None:
            self.double_clicked.emit(self.pointed)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        items = self.items()
        self._point_at(self.marked if self.marked in items else next(iter(items), None))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (item := item_after_key(self.items(), self.pointed, event.key())) is not None:
            self._point_at(item)
        elif event.key() in CLICKING_KEYS and self.pointed is not None:
            self.clicked.emit(self.pointed)
        else:
            super().keyPressEvent(event)

    def _point_at(self, item: int | None) -> None:
        if item != self.pointed:
            self.pointed = item
            self.update()
        self.setToolTip("" if item is None else tooltip(self.describe(item)))
        shapes, is_clickable = Qt.CursorShape, item is not None and self.is_clickable(item)
        self.setCursor(shapes.PointingHandCursor if is_clickable else shapes.ArrowCursor)
