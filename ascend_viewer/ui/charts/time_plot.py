"""A plot over time with zoom, pan and drag, shared by the Timeline and Memory pages."""

import time
from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.time_axis import TimeAxis
from ascend_viewer.ui.charts.time_range import TimeRange

AXIS_HEIGHT_PX = 22
WHEEL_NOTCH = 120
ZOOM_STEP = 1.35
_PAN_STEP = 0.12
_FRAME_MS = 16
_HOLD_AFTER_S = 0.15
_HELD_STEPS_PER_S = 11

Key, Modifier = Qt.Key, Qt.KeyboardModifier

# Steps of zoom and of pan.
_MOTIONS: dict[int, tuple[int, int]] = {
    Key.Key_W: (1, 0),
    Key.Key_Plus: (1, 0),
    Key.Key_Equal: (1, 0),
    Key.Key_S: (-1, 0),
    Key.Key_Minus: (-1, 0),
    Key.Key_A: (0, -1),
    Key.Key_Left: (0, -1),
    Key.Key_D: (0, 1),
    Key.Key_Right: (0, 1),
}


class Drag(NamedTuple):
    """A stretch that the pointer has swept, with its start and top first."""

    start_ns: float
    end_ns: float
    top_px: float
    bottom_px: float


class TimePlot(pg.PlotWidget):
    """A plot whose x is in nanoseconds. Change the view through `time_range` only."""

    clicked = Signal(QPointF)
    dragged = Signal(object)
    """A `Drag` that has ended."""

    def __init__(self, time_range: TimeRange | None = None, parent: QWidget | None = None) -> None:
        axis = TimeAxis()
        super().__init__(parent, axisItems={"top": axis}, enableMenu=False)
        self.axis = axis
        self.time_range = time_range or TimeRange(self)
        self.pointer: QPointF | None = None
        self.drag: Drag | None = None
        """The drag in progress, if any."""
        self._press: tuple[QPointF, float] | None = None
        self._is_panning = self._has_moved = False
        self._held: dict[int, float] = {}
        self._glide = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._glide.timeout.connect(self._continue_held_keys)
        plot = self.getPlotItem()
        plot.showAxes((False, True, False, False), showValues=(False, True, False, False))
        plot.layout.setContentsMargins(0, 0, 0, 0)
        plot.hideButtons()
        # Otherwise the axis relabels itself even while it is hidden.
        plot.getAxis("bottom").enableAutoSIPrefix(False)
        plot.disableAutoRange(axis="x")
        axis.setHeight(AXIS_HEIGHT_PX)
        self.time_range.changed.connect(self._follow_range)
        self._follow_range()
        self.apply_theme()

    def apply_theme(self) -> None:
        self.setBackground(theme.current().panel)

    def time_at(self, x_px: float) -> float:
        area, time_range = self.getViewBox().geometry(), self.time_range
        return (
            time_range.span[0] + (x_px - area.left()) / max(area.width(), 1) * time_range.width_ns
        )

    def x_of(self, time_ns: float) -> float:
        area, time_range = self.getViewBox().geometry(), self.time_range
        return area.left() + (time_ns - time_range.span[0]) / time_range.width_ns * area.width()

    @property
    def pixel_ns(self) -> float:
        return self.time_range.width_ns / max(self.getViewBox().width(), 1)

    def zoom_anchor_ns(self) -> float:
        """What stays in place when a key zooms."""
        return self.time_at(self.pointer.x()) if self.pointer else sum(self.time_range.span) / 2

    def pan_vertically(self, by_px: float) -> None:
        """Called as a drag pans. A plot that scrolls overrides it."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = QPointF(event.angleDelta()) / WHEEL_NOTCH
        if abs(notches.x()) > abs(notches.y()):
            self.time_range.pan(-notches.x() * _PAN_STEP * self.time_range.width_ns)
        else:
            self.time_range.zoom(ZOOM_STEP ** notches.y(), self.time_at(event.position().x()))

    def viewportEvent(self, event: QEvent) -> bool:
        pinch = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == pinch:
            self.time_range.zoom(max(1 + event.value(), 0.1), self.time_at(event.position().x()))
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_middle = event.button() == Qt.MouseButton.MiddleButton
        if is_middle or event.button() == Qt.MouseButton.LeftButton:
            self.pointer = event.position()
            self._press, self._has_moved = (self.pointer, self.time_at(self.pointer.x())), False
            self._is_panning = is_middle or bool(event.modifiers() & Modifier.ControlModifier)
            if self._is_panning:
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        now = event.position()
        before, self.pointer = self.pointer or now, now
        if self._press and self._is_panning:
            self.time_range.pan((before.x() - now.x()) * self.pixel_ns)
            self.pan_vertically(before.y() - now.y())
        elif self._press:
            origin, origin_ns = self._press
            self._has_moved |= abs(now.x() - origin.x()) >= QApplication.startDragDistance() / 2
            if self._has_moved:
                times_ns = sorted((origin_ns, self.time_at(min(max(now.x(), 0), self.width()))))
                self.drag = Drag(*times_ns, *sorted((origin.y(), now.y())))
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, drag, self._press, self.drag = self._press, self.drag, None, None
        self.viewport().unsetCursor()
        self.viewport().update()
        if drag and event.modifiers() & Modifier.AltModifier:
            self.time_range.show(drag.start_ns, drag.end_ns)
        elif drag:
            self.dragged.emit(drag)
        elif press and not self._is_panning:
            self.clicked.emit(press[0])

    def enterEvent(self, event: QEvent) -> None:
        """Takes the focus, so that the keys work without a click, unless the user is typing."""
        if not isinstance(QApplication.focusWidget(), QLineEdit):
            self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers()
        is_command = modifiers & (Modifier.ControlModifier | Modifier.AltModifier)
        if key in _MOTIONS and not is_command:
            if not event.isAutoRepeat():
                self._step(key, 1)
                self._held[key] = time.monotonic() + _HOLD_AFTER_S
                self._glide.start()
        elif key == Key.Key_Backspace:
            self.time_range.undo()
        elif key == Key.Key_Home or (key == Key.Key_0 and modifiers & Modifier.ControlModifier):
            self.time_range.reset()
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        # Letting go of Shift first turns the release of + into that of =.
        if not event.isAutoRepeat() and self._held.pop(event.key(), None) is None:
            self._held.clear()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._held.clear()
        super().focusOutEvent(event)

    def _continue_held_keys(self) -> None:
        """Glide by the clock, not by key repeats, so that the speed is the same everywhere."""
        now = time.monotonic()
        for key, since in self._held.items():
            if now > since:
                self._step(key, min(now - since, 0.1) * _HELD_STEPS_PER_S)
                self._held[key] = now
        if not self._held:
            self._glide.stop()

    def _step(self, key: int, steps: float) -> None:
        zoom, pan = _MOTIONS[key]
        if zoom:
            self.time_range.zoom(ZOOM_STEP ** (zoom * steps), self.zoom_anchor_ns())
        else:
            self.time_range.pan(pan * steps * _PAN_STEP * self.time_range.width_ns)

    def _follow_range(self) -> None:
        self.getViewBox().setXRange(*self.time_range.span, padding=0)
        self.viewport().update()
