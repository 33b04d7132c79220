"""Times split into parts, one stack each for steps or ranks: as lines if few, else as columns."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.columns.frame import cell
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.i18n import _
from ascend_viewer.reports.ticks import linear_ticks
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts import painting
from ascend_viewer.ui.charts.boxes import INK
from ascend_viewer.ui.charts.chart import Chart

_MOST_LINES = 7
_LINE_PX = 25
_TALLEST_LINE_PX = 56
_COLUMNS_PX = 124
_AXIS_PX = 72
_GAP_PX = 10
_PALE = 0.3
_LIGHT_INK = "#ffffff"


class Series(NamedTuple):
    title: str
    colour_name: str
    """A field of `theme.Theme`."""
    values_ns: np.ndarray

    @property
    def colour(self) -> str:
        return getattr(theme.current(), self.colour_name)


class StackChart(Chart):
    """Stacked bars of time. Its items are the stacks, which may be four or four thousand."""

    def __init__(self, accessible_name: str, *, has_legend: bool = True) -> None:
        super().__init__(accessible_name)
        self._has_legend = has_legend
        self.set_stacks((), (), ())

    def set_stacks(
        self, names: Sequence[str], numbers: Sequence[str], series: Sequence[Series]
    ) -> None:
        """Sets the data. Lines are labelled with `names`, and columns with `numbers`."""
        self.names, self._numbers, self.series = names, numbers, series
        self._times_ns = np.array([part.values_ns.clip(0) for part in series], ndmin=2)
        self._totals_ns = self._times_ns.sum(axis=0)
        self._is_highlighted = np.ones(len(names), bool)
        body_px = _LINE_PX * len(names) if self._has_lines else _COLUMNS_PX
        self.setMinimumHeight(self._legend_px + body_px)
        self.items_changed()

    def highlight(self, is_highlighted: np.ndarray) -> None:
        """Draws all but these stacks pale, until the next `set_stacks`."""
        self._is_highlighted = is_highlighted
        self.update()

    @property
    def tallest_px(self) -> int:
        """The greatest height that the chart can use."""
        return self._legend_px + _TALLEST_LINE_PX * min(len(self.names), _MOST_LINES)

    def slot(self, place: int) -> QRectF:
        """The area that belongs to a stack."""
        plot, count = self._plot_area(), len(self.names)
        if self._has_lines:
            height_px = plot.height() / count
            return QRectF(0, plot.top() + place * height_px, self.width(), height_px)
        width_px = plot.width() / count
        return QRectF(plot.left() + place * width_px, plot.top(), width_px, plot.height())

    def items(self) -> range:
        return range(len(self.names))

    def item_at(self, point: QPointF) -> int | None:
        plot = self._plot_area()
        if self._has_lines:
            places, share = np.array(self.items()), (point.y() - plot.top()) / plot.height()
        else:
            places, share = self._drawn_places(), (point.x() - plot.left()) / plot.width()
        return int(places[int(share * len(places))]) if 0 <= share < 1 else None

    def describe(self, item: int) -> str:
        times = (f"{p.title}: {duration_text(cell(p.values_ns, item))}" for p in self.series)
        return "\n".join([f"{self.names[item]}: {self._total_text(item)}", *times])

    def paint(self, painter: QPainter) -> None:
        if not self._totals_ns.any():
            painting.draw_message(painter, _("There are no such times in the chosen scope."))
            return
        colours = theme.current()
        for place, colour in ((self.pointed, colours.hover), (self.marked, colours.selection)):
            if place is not None:
                painter.fillRect(self.slot(place).adjusted(-1, 0, 1, 0), QColor(colour))
        if self._has_lines:
            self._paint_lines(painter)
        else:
            self._paint_axes(painter)
            self._paint_columns(painter)
            if self.marked is not None and (slot := self.slot(self.marked)).width() < 5:
                # Columns without gaps cover the highlight behind them.
                line = QRectF(slot.center().x() - 0.5, slot.top() - 6, 1, slot.height() + 6)
                painter.fillRect(line, QColor(colours.text))
        if self._has_legend:
            painting.draw_legend(painter, ((part.title, part.colour) for part in self.series))

    @property
    def _has_lines(self) -> bool:
        return len(self.names) <= _MOST_LINES

    @property
    def _legend_px(self) -> int:
        return self.fontMetrics().height() + 6 if self._has_legend else 0

    def _widest(self, texts: Sequence[str]) -> int:
        return max(map(self.fontMetrics().horizontalAdvance, texts))

    def _total_text(self, place: int) -> str:
        is_known = any(cell(part.values_ns, place) is not None for part in self.series)
        return duration_text(int(self._totals_ns[place]) if is_known else None)

    def _plot_area(self) -> QRectF:
        area = QRectF(0, self._legend_px, self.width(), self.height() - self._legend_px)
        if self._has_lines:
            area.setHeight(min(area.height(), _TALLEST_LINE_PX * len(self.names)))
            return area
        return area.adjusted(_AXIS_PX, 8, -2, -self.fontMetrics().height() - 4)

    def _paint_lines(self, painter: QPainter) -> None:
        totals = [self._total_text(place) for place in self.items()]
        start_px = self._widest(self.names) + _GAP_PX + 4
        room_px = self.width() - start_px - self._widest(totals) - _GAP_PX - 4
        widths_px = self._times_ns * (room_px / self._totals_ns.max())
        lefts_px = start_px + widths_px.cumsum(axis=0) - widths_px
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for place, (name, total) in enumerate(zip(self.names, totals, strict=True)):
            line = self.slot(place)
            painter.setOpacity(1 if self._is_highlighted[place] else _PALE)
            line.adjust(4, line.height() / 8, -4, -line.height() / 8)
            painting.draw_text(painter, line, painting.LEFT, name)
            painting.draw_text(painter, line, painting.RIGHT, total, theme.current().text)
            for part, lefts, widths in zip(self.series, lefts_px, widths_px, strict=True):
                area = QRectF(lefts[place], line.top(), widths[place], line.height())
                self._paint_piece(painter, area, part, place)
        painter.setOpacity(1)

    def _paint_piece(self, painter: QPainter, area: QRectF, part: Series, place: int) -> None:
        gap_px = min(1, area.width() / 2)
        painting.fill_rounded(painter, area.adjusted(0, 0, -gap_px, 0), part.colour)
        text = duration_text(cell(part.values_ns, place))
        if self._widest([text]) + _GAP_PX < area.width():
            ink = INK if QColor(part.colour).lightnessF() > 0.54 else _LIGHT_INK
            painting.draw_text(painter, area, painting.CENTRE, text, ink)

    def _drawn_places(self) -> np.ndarray:
        """The stacks to draw. Of those that share a pixel, it is the least typical one."""
        count, width_px = len(self.names), max(int(self._plot_area().width()), 1)
        if count <= width_px:
            return np.arange(count)
        typical_ns = np.median(self._times_ns, axis=1, keepdims=True)
        oddness = np.abs(self._times_ns - typical_ns).sum(axis=0)
        pixels = np.arange(count) * width_px // count
        return stable_order(pixels, -oddness)[np.searchsorted(pixels, np.arange(width_px))]

    def _paint_axes(self, painter: QPainter) -> None:
        plot, top_ns = self._plot_area(), self._totals_ns.max()
        for value_ns in linear_ticks(0, top_ns, plot.height() / painting.TICK_GAP_PX):
            y_px = plot.bottom() - plot.height() * value_ns / top_ns
            painting.draw_level(painter, plot, y_px, duration_text(value_ns) if value_ns else "0")
        label_px = self._widest([max(self._numbers, key=len)]) + 2 * _GAP_PX
        for place, text in self._labels(plot.width(), label_px):
            x_px = plot.left() + (place + 0.5) * plot.width() / len(self.names)
            painting.draw_below(painter, plot, x_px, text)

    def _labels(self, width_px: float, label_px: float) -> list[tuple[float, str]]:
        """Places and their texts. Numbers that rise are labelled at round values."""
        places = painting.labelled_places(len(self.names), width_px, label_px)
        if places.step > 1 and all(number.isdecimal() for number in self._numbers):
            numbers = np.array(self._numbers, np.int64)
            if (np.diff(numbers) > 0).all():
                ticks = linear_ticks(numbers[0], numbers[-1], width_px / label_px / 2)
                ticks = [tick for tick in ticks if tick % 1 == 0]
                at = np.interp(ticks, numbers, np.arange(len(numbers)))
                return [(x, f"{tick:.0f}") for x, tick in zip(at, ticks, strict=True)]
        return [(place, self._numbers[place]) for place in places]

    def _paint_columns(self, painter: QPainter) -> None:
        plot, places = self._plot_area(), self._drawn_places()
        slot_px = plot.width() / len(places)
        gap_px = slot_px * 0.14 if slot_px >= 5 else 0
        lefts_px = (plot.left() + gap_px + slot_px * np.arange(len(places))).tolist()
        heights_px = self._times_ns[:, places] * (plot.height() / self._totals_ns.max())
        tops_px = plot.bottom() - heights_px.cumsum(axis=0)
        is_highlighted = self._is_highlighted[places]
        painter.setPen(Qt.PenStyle.NoPen)
        for part, tops, heights in zip(self.series, tops_px, heights_px, strict=True):
            painter.setBrush(QColor(part.colour))
            sides = zip(lefts_px, tops.tolist(), heights.tolist(), strict=True)
            boxes = [QRectF(x, y, slot_px - 2 * gap_px, tall) for x, y, tall in sides]
            for opacity, chosen in ((_PALE, ~is_highlighted), (1, is_highlighted)):
                painter.setOpacity(opacity)
                painter.drawRects(list(compress(boxes, chosen)))
