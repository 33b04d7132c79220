"""Knowing when a click may still become a double click or a drag."""

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, Qt


class Clicks(QObject):
    """An event filter for a `QWindow`. Nothing may move under the pointer while it `is_busy`."""

    ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._end)

    @property
    def is_busy(self) -> bool:
        return self._timer.isActive()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self._timer.start(QGuiApplication.styleHints().mouseDoubleClickInterval())
        return False

    def _end(self) -> None:
        if QGuiApplication.mouseButtons() & Qt.MouseButton.LeftButton:
            self._timer.start()
        else:
            self.ended.emit()
