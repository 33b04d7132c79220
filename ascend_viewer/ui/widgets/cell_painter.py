"""Drawing a table's cells."""

from bisect import bisect_left
from functools import cache
from typing import Any

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ascend_viewer.tables.cells import display_parts
from ascend_viewer.tables.colour_keys import COLOUR_KEY
from ascend_viewer.tables.names import shortened
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.table_model import Index, TableModel

PADDING_PX = 7
SWATCH_PX = 14
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

_SELECTED = QStyle.StateFlag.State_Selected
_AT_END = Qt.TextElideMode.ElideRight
_IN_MIDDLE = Qt.TextElideMode.ElideMiddle
_WIDEST_UNITS = {Kind.MICROSECONDS: " ms", Kind.MILLISECONDS: " ms", Kind.BYTES: " MiB"}
_LARGE_UNITS = {"ms", "s", "MiB", "GiB", "TiB"}  # stronger, so that 2 ms stands out from 900 µs
_LONGEST_CELL = 400
_BAR_OPACITY = 0.4
_MOST_REMEMBERED = 4096

_colour = cache(QColor)


class CellPainter(QStyledItemDelegate):
    """Draws the text itself, which is twice as fast as asking the style to."""

    def __init__(self, model: TableModel) -> None:
        super().__init__(model)
        self.name_index = 0
        """The column that has the swatches."""
        self._model = model
        # Measuring a text takes longer than drawing it.
        self._fitted: dict[tuple[str, int, int], tuple[str, int]] = {}
        model.modelReset.connect(self._fitted.clear)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        is_selected = _SELECTED in option.state
        self.paint_cell(painter, option.rect, index.row(), index.column(), is_selected)

    def paint_cell(
        self, painter: QPainter, rect: QRect, row: int, index: int, is_selected: bool
    ) -> None:
        model, colours = self._model, theme.current()
        shown = model.columns[index]
        column, value = shown.column, model.value(row, shown.column.key)
        if is_selected or row % 2:
            painter.fillRect(rect, _colour(colours.selection if is_selected else colours.stripe))
        if shown.full_bar and value:
            colour = QColor(self._row_colour(row) if column.adds_up else colours.faint)
            bar = QRectF(rect.adjusted(3, 3, -3, -3))
            bar.setWidth(bar.width() * min(max(value / shown.full_bar, 0), 1))
            colour.setAlphaF(_BAR_OPACITY)
            painter.fillRect(bar, colour)
        if model.has_swatches and index == self.name_index:
            swatch = QRect(rect.left() + PADDING_PX, rect.center().y() - 3, 8, 8)
            painter.fillRect(swatch, _colour(self._row_colour(row)))
            rect = rect.adjusted(SWATCH_PX, 0, 0, 0)
        self.paint_value(painter, rect, index, value)

    def paint_value(self, painter: QPainter, rect: QRect, index: int, value: Any) -> None:
        """Units have a place of their own, so that the digits of a column line up."""
        column, width_px = self._model.column(index), rect.width()
        text, unit = display_parts(column, value)
        if (key := (text, index, width_px)) not in self._fitted:
            if len(self._fitted) > _MOST_REMEMBERED:
                self._fitted.clear()
            self._fitted[key] = self._fit(painter.fontMetrics(), *key)
        text, right_px = self._fitted[key]
        painter.setPen(_colour(_text_colour(column, value)))
        if not column.is_numeric:
            painter.drawText(rect.adjusted(PADDING_PX, 0, 0, 0), LEFT, text)
            return
        painter.drawText(rect.adjusted(0, 0, -right_px, 0), RIGHT, text)
        if unit:
            if unit not in _LARGE_UNITS:
                painter.setPen(_colour(theme.current().muted))
            painter.drawText(rect.adjusted(width_px - right_px, 0, 0, 0), LEFT, f" {unit}")

    def _fit(self, metrics: QFontMetrics, text: str, index: int, width_px: int) -> tuple[str, int]:
        """The text as far as it fits, and the room that stays free to its right."""
        shown = self._model.columns[index]
        right_px = PADDING_PX + unit_px(shown.column, metrics)
        if shown.column.is_numeric:
            return metrics.elidedText(text, _AT_END, width_px - right_px - 1), right_px
        return cut(text, shown.texts, metrics, width_px - 2 * PADDING_PX + 2), right_px

    def _row_colour(self, row: int) -> str:
        if self._model.has_swatches:
            return theme.type_colour(self._model.value(row, COLOUR_KEY))
        return theme.current().computing


def unit_px(column: Column, metrics: QFontMetrics) -> int:
    widest = " %" if column.is_percentage else _WIDEST_UNITS.get(column.kind)
    return metrics.horizontalAdvance(widest) if widest else 0


def cut(text: str, others: list[str], metrics: QFontMetrics, width_px: int) -> str:
    """Fit the text, keeping the part in which it differs from the sorted `others`."""
    whole_px = metrics.horizontalAdvance(start := text[:_LONGEST_CELL])
    if whole_px <= width_px:
        return start
    place = bisect_left(others, text)
    alike = [text, *others[max(place - 1, 0) : place + 2]]
    estimate = len(start) * width_px // whole_px
    for most in range(estimate, estimate - 6, -1):
        if (
            metrics.horizontalAdvance(short := shortened(alike, most)[0][:_LONGEST_CELL])
            <= width_px
        ):
            return short
    return metrics.elidedText(short, _IN_MIDDLE, width_px)


def _text_colour(column: Column, value: Any) -> str:
    colours = theme.current()
    if value is None:
        return colours.muted
    if column.lower_is_better is None or not value:
        return colours.text
    return colours.better if (value < 0) == column.lower_is_better else colours.worse
