"""The grid of a `DataTable`: fitted columns, a frozen name, and selection by position."""

from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from ascend_viewer.store.settings import ColumnLayout
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.cell_painter import PADDING_PX, SWATCH_PX, CellPainter, Place, unit_px
from ascend_viewer.ui.widgets.column_widths import Need, fitted_widths
from ascend_viewer.ui.widgets.filter_header import (
    ARROW_PX,
    FilterHeader,
    paint_frozen_edge,
    two_lines,
)
from ascend_viewer.ui.widgets.message import Message
from ascend_viewer.ui.widgets.table_contents import Contents
from ascend_viewer.ui.widgets.table_model import TableModel

_NARROWEST_PX = 38  # the filter box has room for its hint
_SHARE_BAR_PX = 90
_CUT_TEXT_PX = 76
_CUT_NAME_PX = 150
_WIDEST_TEXT_PX = 700


class TableGrid(QTableView):
    columns_changed = Signal()
    """Which are shown, how wide they are, or how far they are scrolled."""

    def __init__(self) -> None:
        super().__init__()
        self.table_model = TableModel(self)
        self.header = FilterHeader(self)
        self.message = Message(self.viewport())
        self.columns: Sequence[Column] = ()
        self._layout = ColumnLayout()
        self.cell_painter = CellPainter(self.table_model)
        self._sort_key: str | None = None
        self._cells_px: dict[str, int] = {}
        self._is_fitting = False
        self.setHorizontalHeader(self.header)
        self.setModel(self.table_model)
        # Sharing the view's selection makes the header walk every row on Select All.
        self.header.setSelectionModel(QItemSelectionModel(self.table_model, self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.header.sectionResized.connect(self._remember_width)

    def set_contents(
        self,
        contents: Contents | None,
        layout: ColumnLayout,
        has_filters: bool = False,
        sort: tuple[str | None, bool] = (None, False),
    ) -> None:
        """`sort` is the key that the rows are ordered by, and whether they descend."""
        columns = tuple(contents.view.columns) if contents else ()
        scrolled_px = self.horizontalScrollBar().value()
        self._is_fitting = True
        self.table_model.set_contents(contents)
        self._layout, self._sort_key = layout, sort[0]
        if columns != self.columns:
            self.columns, self._cells_px, scrolled_px = columns, {}, 0
            self.header.set_columns(columns, has_filters)
        self.header.show_sort(*sort)
        for shown in self.table_model.columns:
            # Columns only grow, so that typing a filter does not move its box.
            widths_px = [self.fontMetrics().horizontalAdvance(text[:200]) for text in shown.widest]
            key = shown.column.key
            self._cells_px[key] = max([self._cells_px.get(key, 0), *widths_px])
        self._is_fitting = False
        self._apply_widths()
        self.updateGeometries()
        self.horizontalScrollBar().setValue(scrolled_px)

    @property
    def shown_columns(self) -> list[Column]:
        return [c for c in self.columns if not self._layout.hidden.get(c.key, c.hidden)]

    @property
    def selected_spans(self) -> list[slice]:
        """The selected positions, counted from the top of the grid, as sorted, disjoint slices."""
        parts, spans, end = self.selectionModel().selection(), [], 0
        for top, bottom in sorted(
            (p.top(), p.bottom()) for p in map(parts.at, range(parts.count()))
        ):
            if bottom >= end:
                spans.append(slice(max(top, end), end := bottom + 1))
        return spans

    def select_position(self, position: int) -> None:
        scrolled_px = self.horizontalScrollBar().value()
        # `selectRow` would add to the selection while the Ctrl of a shortcut is still down.
        flag = QItemSelectionModel.SelectionFlag
        index = self.model().index(position, max(self.columnAt(0), 0))
        self.selectionModel().setCurrentIndex(index, flag.ClearAndSelect | flag.Rows)
        self.scrollTo(self.currentIndex())
        self.horizontalScrollBar().setValue(scrolled_px)

    def set_column_shown(self, index: int, shown: bool) -> None:
        self._layout.hidden[self.columns[index].key] = not shown
        self._apply_widths()

    def show_all_columns(self) -> None:
        self._layout.hidden.update({column.key: False for column in self.columns})
        self._apply_widths()

    def reset_columns(self) -> None:
        self._layout.hidden.clear()
        self._layout.widths.clear()
        self._apply_widths()

    def indexAt(self, point: QPoint) -> QModelIndex:
        index = super().indexAt(point)
        is_frozen = point.x() < self.header.frozen_px
        return index.siblingAtColumn(self.header.name_index) if is_frozen else index

    def scrollTo(self, *arguments: object) -> None:
        """A click on the frozen name must not scroll back to where its column really is."""
        bar, index = self.horizontalScrollBar(), arguments[0]
        scrolled_px = bar.value()
        super().scrollTo(*arguments)  # type: ignore[arg-type]
        if isinstance(index, QModelIndex) and index.column() == self.header.name_index:
            bar.setValue(scrolled_px)

    def scrollContentsBy(self, right_px: int, down_px: int) -> None:
        super().scrollContentsBy(right_px, down_px)
        if right_px:
            self.viewport().update()
            self.header.place_boxes()
            self.columns_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        header, area = self.header, event.rect()
        places = [
            (index, left_px, width_px)
            for index in range(len(self.table_model.columns))
            if (width_px := header.sectionSize(index))
            and -width_px < (left_px := header.sectionViewportPosition(index)) <= area.right()
        ]
        with QPainter(self.viewport()) as painter:
            self._paint_rows(painter, area, places)
            if frozen_px := header.frozen_px:
                frozen = QRect(0, area.top(), frozen_px, area.height())
                painter.fillRect(frozen, QColor(theme.current().panel))
                self._paint_rows(painter, frozen, [(header.name_index, 0, frozen_px)])
                paint_frozen_edge(painter, QRect(0, 0, frozen_px, self.viewport().height()))

    def _paint_rows(self, painter: QPainter, area: QRect, places: list[Place]) -> None:
        if not places or (first := self.rowAt(area.top())) < 0:
            return
        last, spans = self.rowAt(area.bottom()), self.selected_spans
        stop = self.table_model.rowCount() if last < 0 else last + 1
        spans = [span for span in spans if span.start < stop and span.stop > first]
        width_px = places[-1][1] + places[-1][2]
        for row in range(first, stop):
            band = QRect(0, self.rowViewportPosition(row), width_px, self.rowHeight(row))
            is_selected = any(span.start <= row < span.stop for span in spans)
            self.cell_painter.paint_row(painter, band, row, places, is_selected)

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
        """Typing filters the name column; Qt's own search would walk millions of rows."""
        box = (
            self.header.boxes.get(self.columns[self.header.name_index].key)
            if self.columns
            else None
        )
        if box and search.isprintable():
            box.setFocus()
            box.insert(search)

    def _apply_widths(self) -> None:
        """The user's widths where there are any; the other columns share the room that is left."""
        if self._is_fitting:
            return
        chosen, shown = self._layout.widths, self.shown_columns
        name = min(shown, key=lambda c: (not c.is_name, c.kind is not Kind.TEXT), default=None)
        self.header.name_index = self.cell_painter.name_index = (
            self.columns.index(name) if name else 0
        )
        fitted = [column for column in shown if column.key not in chosen]
        room_px = self.viewport().width() - sum(chosen.get(column.key, 0) for column in shown)
        needs = [self._need(column, column is name) for column in fitted]
        widths_px = dict(zip((c.key for c in fitted), fitted_widths(needs, room_px), strict=True))
        widths_px |= {column.key: chosen[column.key] for column in shown if column.key in chosen}
        self._is_fitting = True
        for index, column in enumerate(self.columns):
            self.setColumnHidden(index, column.key not in widths_px)
            if column.key in widths_px:
                self.setColumnWidth(index, widths_px[column.key])
        self._is_fitting = False
        self.header.fit_titles()
        self.columns_changed.emit()

    def _need(self, column: Column, is_name: bool) -> Need:
        metrics = self.fontMetrics()
        cells_px = min(self._cells_px[column.key], _WIDEST_TEXT_PX) + unit_px(column, metrics) + 1
        least_px = cells_px
        if column.kind is Kind.TEXT:
            least_px = min(cells_px, _CUT_NAME_PX if is_name else _CUT_TEXT_PX)
        elif column.kind is Kind.PERCENT and column.adds_up:
            cells_px = max(cells_px, _SHARE_BAR_PX)
        swatch_px = SWATCH_PX if is_name and self.table_model.has_swatches else 0
        arrow_px = ARROW_PX if column.key == self._sort_key else 0
        wrapped_px = max(map(metrics.horizontalAdvance, two_lines(column.heading, metrics)))
        titles_px = wrapped_px, wrapped_px, metrics.horizontalAdvance(column.heading)
        return Need(
            *(
                max(text_px + swatch_px, title_px + arrow_px, _NARROWEST_PX) + 2 * PADDING_PX
                for text_px, title_px in zip((least_px, cells_px, cells_px), titles_px, strict=True)
            )
        )

    def _remember_width(self, index: int, _before_px: int, width_px: int) -> None:
        if not self._is_fitting and width_px and index < len(self.columns):
            self._layout.widths[self.columns[index].key] = width_px
            self.header.fit_titles()
            self.columns_changed.emit()
