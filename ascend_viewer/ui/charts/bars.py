"""Labelled horizontal bars that can be clicked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QSizePolicy

from ascend_viewer.model.demangling import demangled
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import LEFT, RIGHT, draw_text, fill_rounded

_GAP_PX = 8
_PALE = 0.3


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    text: str
    colour: str | None = None
    """None is the theme's accent."""
    key: Any = None
    """What `chosen` passes on; a bar without one cannot be clicked."""
    solid: float | None = None
    """The part of the value that is drawn in full colour. The rest is pale."""
    remark: str = ""
    """For the tooltip."""

    @property
    def label(self) -> str:
        return demangled(self.name)


class BarChart(Chart):
    chosen = Signal(object)
    """The key of the bar that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.clicked.connect(self._choose)
        self.set_bars(())

    def set_bars(
        self, bars: Sequence[Bar], full: float | None = None, aligned_with: Sequence[Bar] = ()
    ) -> None:
        """`full` is the value of a whole bar, by default the largest.

        `aligned_with` are the bars of charts above or below, whose names and texts need room too.
        """
        self.bars, self._full, self._measured = bars, full, [*bars, *aligned_with]
        takes_keys = any(map(self.is_clickable, self.items()))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if takes_keys else Qt.FocusPolicy.NoFocus)
        self.updateGeometry()
        self.items_changed()

    @property
    def line_px(self) -> int:
        return self.fontMetrics().height() + 4

    def sizeHint(self) -> QSize:
        return QSize(240, self.line_px * len(self.bars))

    def items(self) -> range:
        return range(len(self.bars))

    def item_at(self, point: QPointF) -> int | None:
        index = int(point.y()) // self.line_px
        return index if index in self.items() else None

    def describe(self, item: int) -> str:
        bar = self.bars[item]
        return "\n".join(filter(None, (bar.name, bar.text, bar.remark)))

    def is_clickable(self, item: int) -> bool:
        return self.bars[item].key is not None

    def paint(self, painter: QPainter) -> None:
        colours, metrics = theme.current(), self.fontMetrics()
        text_px = max(metrics.horizontalAdvance(bar.text) for bar in self._measured) + _GAP_PX
        name_px = max(metrics.horizontalAdvance(bar.label) for bar in self._measured) + 2 * _GAP_PX
        name_px = min(name_px, (self.width() - text_px) * 3 // 5)
        track_px = self.width() - name_px - text_px
        full = self._full or max(bar.value for bar in self.bars) or 1
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, bar in enumerate(self.bars):
            line = QRectF(0, index * self.line_px, self.width(), self.line_px)
            if index == self.pointed and self.is_clickable(index):
                painter.fillRect(line, QColor(colours.hover))
            track = QRectF(name_px, line.center().y() - 4, track_px, 8)
            if self._full:
                fill_rounded(painter, track, colours.hover)
            track.setWidth(max(track_px * min(bar.value / full, 1), 2 if bar.value > 0 else 0))
            if bar.solid is not None and bar.solid < bar.value:
                painter.setOpacity(_PALE)
                fill_rounded(painter, track, bar.colour or colours.accent)
                painter.setOpacity(1)
                track.setWidth(track.width() * bar.solid / bar.value)
            fill_rounded(painter, track, bar.colour or colours.accent)
            name = metrics.elidedText(bar.label, Qt.TextElideMode.ElideMiddle, name_px - _GAP_PX)
            draw_text(painter, line, LEFT, name, colours.text)
            draw_text(painter, line, RIGHT, bar.text)

    def _choose(self, item: int) -> None:
        if self.is_clickable(item):
            self.chosen.emit(self.bars[item].key)
