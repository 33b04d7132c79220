"""One stacked column per rank, for four ranks or four thousand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.frame import cell
from ascend_viewer.model.sorting import stable_order
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import tooltip
from ascend_viewer.ui.widgets.round_values import round_values

_WIDEST_SLOT_PX = 260
_AXIS_PX = 72
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Part(NamedTuple):
    title: str
    colour: str
    """The name of a field of `theme.Theme`."""
    values_ns: np.ndarray


class RankColumns(QWidget):
    """Signals carry a rank's place among those shown."""

    clicked = Signal(int)
    activated = Signal(int)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True, minimumHeight=130)
        self.parts: Sequence[Part] = ()
        self._ids = np.zeros(0, np.int64)
        self._marked: int | None = None

    def set_parts(self, ids: np.ndarray, parts: Sequence[Part]) -> None:
        self._ids, self.parts = ids, parts
        self.update()

    def mark(self, place: int | None) -> None:
        self._marked = place
        self.update()

    def column_area(self, place: int) -> QRectF:
        plot = self._plot_area()
        slot_px = plot.width() / len(self._ids)
        return QRectF(plot.left() + place * slot_px, plot.top(), slot_px, plot.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.parts:
            return
        heights_ns = np.array([part.values_ns.clip(0) for part in self.parts])
        top_ns = heights_ns.sum(axis=0).max()
        with QPainter(self) as painter:
            if top_ns == 0:
                painter.setPen(QColor(theme.current().muted))
                text = _("The profile has no such times in scope.")
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
                return
            if self._marked is not None:
                area = self.column_area(self._marked).adjusted(-1, -4, 1, 0)
                painter.fillRect(area, QColor(theme.current().selection))
            self._paint_axes(painter, top_ns)
            self._paint_columns(painter, heights_ns, top_ns)
            self._paint_legend(painter)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        lines = []
        if (place := self._place_at(event)) is not None:
            lines = [_("rank {0}").format(self._name(place))]
            lines += [f"{p.title}: {duration_text(cell(p.values_ns, place))}" for p in self.parts]
        self.setToolTip(tooltip("\n".join(lines)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event)) is not None:
            self.clicked.emit(place)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event)) is not None:
            self.activated.emit(place)

    def _plot_area(self) -> QRectF:
        line_px = self.fontMetrics().height()
        width_px = min(self.width() - _AXIS_PX - 8, _WIDEST_SLOT_PX * len(self._ids))
        return QRectF(_AXIS_PX, line_px + 14, width_px, self.height() - 2 * line_px - 18)

    def _drawn_places(self) -> np.ndarray:
        """Where ranks share a pixel, the one that differs most from the median stands for them."""
        count, width_px = len(self._ids), max(int(self._plot_area().width()), 1)
        if count <= width_px:
            return np.arange(count)
        values = np.array([part.values_ns.clip(0) for part in self.parts])
        oddness = np.abs(values - np.median(values, axis=1, keepdims=True)).sum(axis=0)
        pixels = np.arange(count) * width_px // count
        return stable_order(pixels, -oddness)[np.searchsorted(pixels, np.arange(width_px))]

    def _place_at(self, event: QMouseEvent) -> int | None:
        plot = self._plot_area()
        if not self.parts or not plot.left() <= event.position().x() < plot.right():
            return None
        places = self._drawn_places()
        return int(places[int((event.position().x() - plot.left()) / plot.width() * len(places))])

    def _name(self, place: int) -> str:
        rank_id = cell(self._ids, place)
        return DASH if rank_id is None else str(rank_id)

    def _paint_axes(self, painter: QPainter, top_ns: int) -> None:
        plot, colours = self._plot_area(), theme.current()
        for value_ns in round_values(top_ns, plot.height()):
            y_px = round(plot.bottom() - plot.height() * value_ns / top_ns)
            painter.setPen(QColor(colours.border))
            painter.drawLine(QLineF(plot.left(), y_px, plot.right(), y_px))
            painter.setPen(QColor(colours.muted))
            text = duration_text(value_ns) if value_ns else "0"
            painter.drawText(QRectF(0, y_px - 10, _AXIS_PX - 6, 20), _RIGHT, text)
        count = len(self._ids)
        every = 2 ** max(int(np.ceil(np.log2(44 * count / max(plot.width(), 1)))), 0)
        for place in range(0, count, every):
            name = self._name(place)
            if plot.width() > 70 * count:
                name = _("rank {0}").format(name)
            area = QRectF(self.column_area(place).center().x() - 40, plot.bottom() + 3, 80, 20)
            painter.drawText(area, Qt.AlignmentFlag.AlignHCenter, name)

    def _paint_columns(self, painter: QPainter, heights_ns: np.ndarray, top_ns: int) -> None:
        plot, places = self._plot_area(), self._drawn_places()
        slot_px = plot.width() / len(places)
        gap_px = slot_px * 0.18 if slot_px >= 5 else 0
        lefts_px = (plot.left() + gap_px + slot_px * np.arange(len(places))).tolist()
        heights_px = heights_ns[:, places] * (plot.height() / top_ns)
        tops_px = plot.bottom() - heights_px.cumsum(axis=0)
        painter.setPen(Qt.PenStyle.NoPen)
        for part, tops, heights in zip(self.parts, tops_px, heights_px, strict=True):
            painter.setBrush(QColor(getattr(theme.current(), part.colour)))
            boxes = zip(lefts_px, tops.tolist(), heights.tolist(), strict=True)
            painter.drawRects([QRectF(x, y, slot_px - 2 * gap_px, tall) for x, y, tall in boxes])

    def _paint_legend(self, painter: QPainter) -> None:
        x_px, metrics = _AXIS_PX, self.fontMetrics()
        for part in self.parts:
            swatch = QRectF(x_px, metrics.height() / 2 - 5, 10, 10)
            painter.fillRect(swatch, QColor(getattr(theme.current(), part.colour)))
            painter.setPen(QColor(theme.current().text))
            painter.drawText(x_px + 15, metrics.ascent(), part.title)
            x_px += metrics.horizontalAdvance(part.title) + 34
