"""A view's rows as a Qt model, and the delegate that paints them."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    Qt,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import display
from ascend_viewer.tables.colour_keys import COLOUR_KEY
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex

PADDING_PX = 7
SWATCH_PX = 14
SHARE_BAR_PX = 44

# Looking a Qt enum up costs more than painting the cell.
_DISPLAY = Qt.ItemDataRole.DisplayRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_SELECTED = QStyle.StateFlag.State_Selected
_MIDDLE = Qt.TextElideMode.ElideMiddle
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ROOT = QModelIndex()
_LONGEST_CELL = 400


class TableModel(QAbstractTableModel):
    view: View | None = None

    def set_view(self, view: View | None) -> None:
        self.beginResetModel()
        self.view = view
        self.endResetModel()

    def column(self, index: int) -> Column:
        assert self.view is not None
        return self.view.columns[index]

    def value(self, row: int, key: str) -> Any:
        assert self.view is not None
        return cell(self.view.table.data[key], int(self.view.rows[row]))

    def text(self, row: int, index: int) -> str:
        column = self.column(index)
        return display(column, self.value(row, column.key))

    @property
    def has_swatches(self) -> bool:
        return self.view is not None and COLOUR_KEY in self.view.table.data

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if self.view is None or parent.isValid() else len(self.view)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if self.view is None or parent.isValid() else len(self.view.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.text(index.row(), index.column())
        if role == _TOOLTIP and self.column(index.column()).kind is Kind.TEXT:
            return tooltip(self.text(index.row(), index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP) or orientation != Qt.Orientation.Horizontal:
            return None
        if not 0 <= section < self.columnCount():
            return None
        column = self.column(section)
        if role == _TOOLTIP:
            return tooltip(f"{column.heading}\n{_(column.help)}" if column.help else column.heading)
        return column.heading


class CellDelegate(QStyledItemDelegate):
    """Draws the text itself, which is twice as fast as asking the style to."""

    def __init__(self, model: TableModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, colours, row = self._model, theme.current(), index.row()
        column = model.column(index.column())
        value = model.value(row, column.key)
        if option.state & _SELECTED:
            painter.fillRect(option.rect, QColor(colours.selection))
        elif row % 2:
            painter.fillRect(option.rect, QColor(colours.stripe))
        area = option.rect.adjusted(PADDING_PX, 0, -PADDING_PX, 0)
        if model.has_swatches and index.column() == 0:
            swatch = QRect(area.left(), area.center().y() - 3, 8, 8)
            painter.fillRect(swatch, QColor(self._row_colour(row)))
            area.setLeft(area.left() + SWATCH_PX)
        text = display(column, value)
        if column.kind is Kind.PERCENT and value is not None and column.lower_is_better is None:
            room_px = (
                area.width() - option.fontMetrics.horizontalAdvance(max("100.0", text, key=len)) - 6
            )
            length_px = max(room_px, 0) * min(max(value, 0), 100) / 100
            bar = QRectF(area.left(), area.center().y() - 3, length_px, 8)
            painter.fillRect(bar, QColor(self._row_colour(row)))
        if len(text) > _LONGEST_CELL:
            text = text[: _LONGEST_CELL // 2] + "…" + text[-_LONGEST_CELL // 2 :]
        painter.setPen(QColor(_text_colour(column, value)))
        elided = option.fontMetrics.elidedText(text, _MIDDLE, area.width() + 2)
        painter.drawText(
            area.adjusted(-2, 0, 0, 0) if column.is_numeric else area.adjusted(0, 0, 2, 0),
            _RIGHT if column.is_numeric else _LEFT,
            elided,
        )

    def _row_colour(self, row: int) -> str:
        if self._model.has_swatches:
            return theme.type_colour(self._model.value(row, COLOUR_KEY))
        return theme.current().computing


def _text_colour(column: Column, value: Any) -> str:
    colours = theme.current()
    if value is None:
        return colours.muted
    if column.lower_is_better is None or not value:
        return colours.text
    return colours.better if (value < 0) == column.lower_is_better else colours.worse
