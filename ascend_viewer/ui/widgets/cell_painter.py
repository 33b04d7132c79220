"""Drawing a table's cells."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from ascend_viewer.tables.cells import display_parts
from ascend_viewer.tables.colour_keys import COLOUR_KEY, IS_NOISE
from ascend_viewer.tables.names import shortened
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import is_sentence
from ascend_viewer.ui.widgets.table_model import TableModel

PADDING_PX = 7
SWATCH_PX = 14
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

_LEFT, _RIGHT = int(LEFT), int(RIGHT)  # converting flags costs as much as drawing the text
_AT_END = Qt.TextElideMode.ElideRight
_IN_MIDDLE = Qt.TextElideMode.ElideMiddle
_WIDEST_UNITS = {Kind.MICROSECONDS: " ms", Kind.MILLISECONDS: " ms", Kind.BYTES: " MiB"}
_LARGE_UNITS = {"ms", "s", "MiB", "GiB", "TiB"}  # stronger, so that 2 ms stands out from 900 µs
_LONGEST_CELL = 400
_BAR_OPACITY = 0.4
_MOST_REMEMBERED = 4096

_colour = cache(QColor)

Place = tuple[int, int, int]
"""A column's index, its left edge and its width."""


class _Look(NamedTuple):
    """What to draw in a cell. Places are counted from its top left corner."""

    fills: list[tuple[QRectF, QColor]]
    texts: list[tuple[QRect, QColor, int, str]]


class CellPainter:
    """Draws whole rows, which is several times as fast as Qt calling a delegate for each cell."""

    def __init__(self, model: TableModel) -> None:
        self.name_index = 0
        """The column that has the swatches."""
        self._model = model
        self._theme = theme.current()
        self._looks: dict[tuple[int, int, int], _Look] = {}
        # Measuring a text takes longer than drawing it.
        self._fitted: dict[tuple[str, int, int], tuple[str, int]] = {}
        model.modelReset.connect(self._forget)

    def paint_row(
        self, painter: QPainter, area: QRect, row: int, places: Sequence[Place], is_selected: bool
    ) -> None:
        if self._theme is not theme.current() or len(self._looks) > _MOST_REMEMBERED:
            self._forget()
        if is_selected or row % 2:
            background = self._theme.selection if is_selected else self._theme.stripe
            painter.fillRect(area, _colour(background))
        top_px, height_px = area.top(), area.height()
        for index, left_px, width_px in places:
            if (look := self._looks.get(key := (row, index, width_px))) is None:
                look = self._looks[key] = self._look(painter, row, index, width_px, height_px)
            _draw(painter, look, left_px, top_px)

    def paint_value(self, painter: QPainter, rect: QRect, index: int, value: Any) -> None:
        texts = self._texts(painter, index, value, 0, rect.size(), self._model.marks_noise)
        _draw(painter, _Look([], texts), rect.left(), rect.top())

    def _forget(self) -> None:
        self._theme, self._looks, self._fitted = theme.current(), {}, {}

    def _look(
        self, painter: QPainter, row: int, index: int, width_px: int, height_px: int
    ) -> _Look:
        shown, fills, left_px = self._model.columns[index], [], 0
        value = self._model.value(row, shown.column.key)
        if shown.full_bar and value:
            colour = QColor(self._row_colour(row) if shown.column.adds_up else self._theme.faint)
            colour.setAlphaF(_BAR_OPACITY)
            length_px = (width_px - 6) * min(max(value / shown.full_bar, 0), 1)
            fills.append((QRectF(3, 3, length_px, height_px - 6), colour))
        if index == self.name_index and self._model.has_swatches:
            swatch = QRectF(PADDING_PX, (height_px - 1) // 2 - 3, 8, 8)
            fills.append((swatch, _colour(self._row_colour(row))))
            left_px = SWATCH_PX
        is_plain = self._model.marks_noise and self._model.value(row, IS_NOISE)
        size = QSize(width_px, height_px)
        return _Look(fills, self._texts(painter, index, value, left_px, size, is_plain))

    def _texts(
        self, painter: QPainter, index: int, value: Any, left_px: int, size: QSize, is_plain: bool
    ) -> list[tuple[QRect, QColor, int, str]]:
        """Lays out a cell's text. Units have a place of their own, so that digits line up."""
        column, width_px, height_px = self._model.column(index), size.width(), size.height()
        text, unit = display_parts(column, value)
        if (key := (text, index, width_px - left_px)) not in self._fitted:
            self._fitted[key] = self._fit(painter.fontMetrics(), *key)
        (text, right_px), colour = self._fitted[key], _colour(_text_colour(column, value, is_plain))
        if not column.is_numeric:
            left_px += PADDING_PX
            return [(QRect(left_px, 0, width_px - left_px, height_px), colour, _LEFT, text)]
        texts = [(QRect(0, 0, width_px - right_px, height_px), colour, _RIGHT, text)]
        if unit:
            colour = colour if unit in _LARGE_UNITS else _colour(theme.current().muted)
            place = QRect(width_px - right_px, 0, right_px, height_px)
            texts.append((place, colour, _LEFT, f" {unit}"))
        return texts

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


def _draw(painter: QPainter, look: _Look, left_px: int, top_px: int) -> None:
    for area, colour in look.fills:
        painter.fillRect(area.translated(left_px, top_px), colour)
    for place, colour, flags, text in look.texts:
        painter.setPen(colour)
        painter.drawText(place.translated(left_px, top_px), flags, text)


def unit_px(column: Column, metrics: QFontMetrics) -> int:
    widest = " %" if column.is_percentage else _WIDEST_UNITS.get(column.kind)
    return metrics.horizontalAdvance(widest) if widest else 0


def cut(text: str, others: list[str], metrics: QFontMetrics, width_px: int) -> str:
    """Fit the text, keeping the part in which it differs from the sorted `others`."""
    whole_px = metrics.horizontalAdvance(start := text[:_LONGEST_CELL])
    if whole_px <= width_px:
        return start
    if is_sentence(start):
        return metrics.elidedText(start, _AT_END, width_px)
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


def _text_colour(column: Column, value: Any, is_plain: bool) -> str:
    colours = theme.current()
    if value is None:
        return colours.muted
    if column.lower_is_better is None or not value or is_plain:
        return colours.text
    return colours.better if (value < 0) == column.lower_is_better else colours.worse
