"""Labelled horizontal bars that can be clicked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import LEFT, RIGHT, fill_rounded
from ascend_viewer.ui.widgets.basics import tooltip

_GAP_PX = 8


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    text: str
    colour: str | None = None
    """None is the theme's accent."""
    key: Any = None
    """What `clicked` passes on; a bar without one cannot be clicked."""


class BarChart(QWidget):
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self._full: float | None = None
        self._marked: Any = None
        self._pointed = -1
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def set_bars(self, bars: Sequence[Bar], full: float | None = None, marked: Any = None) -> None:
        """`full` is the value of a whole bar, by default the largest; `marked` is a key."""
        self.bars, self._full, self._marked = bars, full, marked
        is_clickable = any(bar.key is not None for bar in bars)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if is_clickable else Qt.FocusPolicy.NoFocus)
        self.updateGeometry()
        self.update()

    @property
    def line_px(self) -> int:
        return self.fontMetrics().height() + 4

    def sizeHint(self) -> QSize:
        return QSize(240, self.line_px * len(self.bars))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        colours, metrics = theme.current(), self.fontMetrics()
        text_px = max(metrics.horizontalAdvance(bar.text) for bar in self.bars) + _GAP_PX
        name_px = max(metrics.horizontalAdvance(bar.name) for bar in self.bars) + 2 * _GAP_PX
        name_px = min(name_px, (self.width() - text_px) * 3 // 5)
        track_px = self.width() - name_px - text_px
        full = self._full or max(bar.value for bar in self.bars) or 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, bar in enumerate(self.bars):
                line = QRectF(0, index * self.line_px, self.width(), self.line_px)
                is_marked = bar.key is not None and bar.key == self._marked
                if is_marked or (bar.key is not None and index == self._pointed):
                    painter.fillRect(
                        line, QColor(colours.selection if is_marked else colours.hover)
                    )
                track = QRectF(name_px, line.center().y() - 4, track_px, 8)
                if self._full:
                    fill_rounded(painter, track, colours.hover)
                track.setWidth(max(track_px * min(bar.value / full, 1), 2 if bar.value > 0 else 0))
                fill_rounded(painter, track, bar.colour or colours.accent)
                name = metrics.elidedText(bar.name, Qt.TextElideMode.ElideMiddle, name_px - _GAP_PX)
                painter.setPen(QColor(colours.text))
                painter.drawText(line, LEFT, name)
                painter.setPen(QColor(colours.muted))
                painter.drawText(line, RIGHT, bar.text)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(int(event.position().y()) // self.line_px)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(-1)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._point_at(0)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._point_at(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._point_at(int(event.position().y()) // self.line_px)
        self._click()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up) and self.bars:
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._point_at((self._pointed + step) % len(self.bars))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self._click()
        else:
            super().keyPressEvent(event)

    def _pointed_bar(self) -> Bar | None:
        return self.bars[self._pointed] if 0 <= self._pointed < len(self.bars) else None

    def _point_at(self, index: int) -> None:
        self._pointed = index
        bar = self._pointed_bar()
        self.setToolTip(tooltip(f"{bar.name}\n{bar.text}") if bar else "")
        is_clickable = bar and bar.key is not None
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if is_clickable else Qt.CursorShape.ArrowCursor
        )
        self.update()

    def _click(self) -> None:
        if (bar := self._pointed_bar()) and bar.key is not None:
            self.clicked.emit(bar.key)
