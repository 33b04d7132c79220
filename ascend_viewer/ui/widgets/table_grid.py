"""The grid of a `DataTable`: columns with remembered widths, and selection by data row."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QAction, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTableView

from ascend_viewer.store.settings import ColumnLayout
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui.widgets.basics import literal
from ascend_viewer.ui.widgets.filter_header import ARROW_PX, FilterHeader
from ascend_viewer.ui.widgets.message import Message
from ascend_viewer.ui.widgets.table_model import (
    PADDING_PX,
    SHARE_BAR_PX,
    SWATCH_PX,
    CellDelegate,
    TableModel,
)

_SAMPLED_ROWS = 12
_NARROWEST_TEXT_PX = 38  # the filter box has room for its hint
_WIDEST_TEXT_PX = 260


class TableGrid(QTableView):
    def __init__(self, layout: ColumnLayout, has_filters: bool) -> None:
        super().__init__()
        self.table_model = TableModel(self)
        self.header = FilterHeader(self, has_filters)
        self.message = Message(self.viewport())
        self._layout = layout
        self._columns: Sequence[Column] = ()
        self._needed_px: dict[str, int] = {}
        self._is_fitting = False
        self.setHorizontalHeader(self.header)
        self.setModel(self.table_model)
        # Sharing the view's selection makes the header walk every row on Select All.
        self.header.setSelectionModel(QItemSelectionModel(self.table_model, self))
        self.setItemDelegate(CellDelegate(self.table_model))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.header.sectionResized.connect(self._remember_width)

    def set_view(self, view: View | None, sort: tuple[str | None, bool] = (None, False)) -> None:
        """`sort` is the key that the rows are ordered by, and whether they descend."""
        columns = () if view is None else tuple(view.columns)
        scrolled_px = self.horizontalScrollBar().value()
        self._is_fitting = True
        self.table_model.set_view(view)
        if columns != self._columns:
            self._columns, self._needed_px, scrolled_px = columns, {}, 0
            self.header.set_columns(columns)
        self.header.show_sort(*sort)
        for index, column in enumerate(columns):
            # Columns only grow, so that typing a filter does not move its box.
            needed_px = self._fitted_px(index, is_sorted=column.key == sort[0])
            self._needed_px[column.key] = max(needed_px, self._needed_px.get(column.key, 0))
        self._apply_widths()
        self.updateGeometries()
        self.horizontalScrollBar().setValue(scrolled_px)

    @property
    def shown_columns(self) -> list[Column]:
        return [column for column in self._columns if not self._is_hidden(column)]

    @property
    def selected_positions(self) -> np.ndarray:
        """Counted from the top of the grid, in order."""
        parts = self.selectionModel().selection()
        spans = {(part.top(), part.bottom() + 1) for part in map(parts.at, range(parts.count()))}
        return np.concatenate(
            [np.zeros(0, np.int64), *(np.arange(*span) for span in sorted(spans))]
        )

    def select_position(self, position: int) -> None:
        scrolled_px = self.horizontalScrollBar().value()
        self.selectRow(position)
        self.scrollTo(self.currentIndex())
        self.horizontalScrollBar().setValue(scrolled_px)

    def add_column_actions(self, menu: QMenu) -> None:
        for index, column in enumerate(self._columns):
            is_shown = not self._is_hidden(column)
            action = QAction(literal(column.heading), menu, checkable=True, checked=is_shown)
            action.setEnabled(self.shown_columns != [column])
            action.toggled.connect(lambda shown, index=index: self.set_column_shown(index, shown))
            menu.addAction(action)

    def set_column_shown(self, index: int, shown: bool) -> None:
        self._layout.hidden[self._columns[index].key] = not shown
        self._apply_widths()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.message.setGeometry(self.viewport().rect())
        self._apply_widths()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.doubleClicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Typing filters the first column; Qt's own search would walk millions of rows."""
        shown = (box for box in self.header.boxes.values() if not box.isHidden())
        if search.isprintable() and (box := next(shown, None)):
            box.setFocus()
            box.insert(search)

    def _is_hidden(self, column: Column) -> bool:
        return self._layout.hidden.get(column.key, column.hidden)

    def _apply_widths(self) -> None:
        """The user's widths where there are any; the other columns share the room that is left."""
        chosen, shown = self._layout.widths, [column.key for column in self.shown_columns]
        needed_px = sum(self._needed_px[key] for key in shown if key not in chosen)
        room_px = self.viewport().width() - sum(chosen.get(key, 0) for key in shown)
        stretch = max(room_px / needed_px, 1) if needed_px else 1
        self._is_fitting = True
        for index, column in enumerate(self._columns):
            self.setColumnHidden(index, column.key not in shown)
            fitted_px = int(self._needed_px[column.key] * stretch)
            self.setColumnWidth(index, chosen.get(column.key, fitted_px))
        self._is_fitting = False
        self.header.place_boxes()

    def _fitted_px(self, index: int, is_sorted: bool) -> int:
        model, column, metrics = self.table_model, self._columns[index], self.fontMetrics()
        count = model.rowCount()
        rows = {*range(min(count, _SAMPLED_ROWS)), *range(count - 1, 0, -max(count // 4, 1))}
        texts = {model.text(row, index)[:80] for row in rows}
        cells_px = min(max(map(metrics.horizontalAdvance, texts), default=0), _WIDEST_TEXT_PX)
        if column.kind is Kind.PERCENT and column.lower_is_better is None:
            cells_px += SHARE_BAR_PX
        if index == 0 and model.has_swatches:
            cells_px += SWATCH_PX
        heading_px = metrics.horizontalAdvance(column.heading) + (ARROW_PX if is_sorted else 2)
        return max(cells_px + 4, heading_px, _NARROWEST_TEXT_PX) + 2 * PADDING_PX

    def _remember_width(self, index: int, _before_px: int, width_px: int) -> None:
        if not self._is_fitting and width_px and index < len(self._columns):
            self._layout.widths[self._columns[index].key] = width_px
            self.header.place_boxes()
