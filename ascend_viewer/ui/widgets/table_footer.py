"""The totals under a table's columns."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from ascend_viewer.i18n import _, ngettext
from ascend_viewer.tables.cells import exact_text
from ascend_viewer.tables.totals import Total, Totals, totals_of
from ascend_viewer.ui import theme
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import tooltip
from ascend_viewer.ui.widgets.cell_painter import LEFT, PADDING_PX, RIGHT
from ascend_viewer.ui.widgets.table_grid import TableGrid


class TableFooter(QWidget):
    """One line for all the rows in the grid, and one while several are selected."""

    def __init__(self, state: AppState, grid: TableGrid) -> None:
        super().__init__()
        self.of_all: Totals | None = None
        """None until they have been added up."""
        self.of_selected: Totals | None = None
        self._grid = grid
        self._rows_key: Hashable = None
        self._adding_all = state.channel(self, outlives_scope=True)
        self._adding_selected = state.channel(self, outlives_scope=True)
        grid.columns_changed.connect(self._lay_out)
        grid.selectionModel().selectionChanged.connect(self._add_selected)
        self.hide()

    def add_up(self, rows_key: Hashable) -> None:
        """Call when the grid has new rows. An equal key means the same rows in another order."""
        self._add_selected()
        if rows_key != self._rows_key:
            self._rows_key, self.of_all = rows_key, None
            self._adding_all.drop()
            if (view := self._grid.table_model.view) and any(c.adds_up for c in view.columns):
                self._adding_all.run(lambda: totals_of(view), self._show_all)
        self.update()

    def text_at(self, line: int, index: int) -> str:
        """The exact total of a column, with what it leaves out."""
        column = self._grid.table_model.column(index)
        if not (totals := self._lines[line][1]) or not (total := totals.by_key.get(column.key)):
            return ""
        left_out = ngettext(
            "{count:,} row has no value, and is left out.",
            "{count:,} rows have no value, and are left out.",
            count := total.unknown_count,
        )
        exact = exact_text(column, total.value)
        return f"{exact}\n{left_out.format(count=count)}" if count else exact

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().event(event)
        line = int(self.of_selected is not None and event.y() < self._height_px(self.of_selected))
        index = self._grid.header.index_at(event.pos())
        text = self.text_at(line, index) if index >= 0 else ""
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, top_px = theme.current(), 0
        with QPainter(self) as painter:
            for title, totals in reversed(self._lines):
                area = QRect(0, top_px, self.width(), self._height_px(totals))
                painter.fillRect(area, QColor(colours.window))
                painter.fillRect(0, top_px, self.width(), 1, QColor(colours.border))
                self._paint_line(painter, top_px + 1, title, totals.by_key if totals else {})
                top_px += area.height()

    @property
    def _lines(self) -> list[tuple[str, Totals | None]]:
        """The title and totals of each line, from the bottom up."""
        lines = [(_("Total") if self.of_all else _("Adding up…"), self.of_all)]
        if selected := self.of_selected:
            lines.append((_("{count:,} selected").format(count=selected.row_count), selected))
        return lines

    @property
    def _row_px(self) -> int:
        return self._grid.verticalHeader().defaultSectionSize()

    def _height_px(self, totals: Totals | None) -> int:
        by_key = totals.by_key if totals else {}
        shown = (by_key[column.key] for column in self._grid.shown_columns if column.key in by_key)
        has_unknown = any(total.unknown_count and total.value is not None for total in shown)
        return self._row_px + 1 + has_unknown * self.fontMetrics().height()

    def _paint_line(
        self, painter: QPainter, top_px: int, title: str, by_key: dict[str, Total]
    ) -> None:
        header, metrics = self._grid.header, self.fontMetrics()
        covered_px, title_px = header.frozen_px, self.width()
        remarked_px = covered_px
        painter.setClipRect(covered_px, 0, header.width() - covered_px, self.height())
        for index, shown in enumerate(self._grid.table_model.columns):
            total, width_px = by_key.get(shown.column.key), header.sectionSize(index)
            if not total or not width_px:
                continue
            cell = QRect(header.sectionViewportPosition(index), top_px, width_px, self._row_px)
            self._grid.cell_painter.paint_value(painter, cell, index, total.value)
            if cell.right() > covered_px:
                title_px = min(title_px, max(cell.left(), covered_px))
            if total.unknown_count and total.value is not None:
                text = _("{count:,} unknown").format(count=total.unknown_count)
                below = QRect(0, cell.bottom() - 3, cell.right() + 1 - PADDING_PX, metrics.height())
                if cell.right() - metrics.horizontalAdvance(text) < remarked_px:
                    text = f"{total.unknown_count:,} ?"  # no room beside the remark before it
                remarked_px = cell.right()
                painter.setPen(QColor(theme.current().warning))
                painter.drawText(below, RIGHT, text)
        painter.setClipping(False)
        area = QRect(PADDING_PX, top_px, title_px - PADDING_PX, self._row_px)
        painter.setPen(QColor(theme.current().muted))
        painter.drawText(
            area, LEFT, metrics.elidedText(title, Qt.TextElideMode.ElideRight, area.width())
        )

    def _add_selected(self) -> None:
        view, spans = self._grid.table_model.view, self._grid.selected_spans
        if view and self.isVisible() and sum(span.stop - span.start for span in spans) > 1:
            self._adding_selected.run(
                lambda: totals_of(
                    replace(view, rows=np.concatenate([view.rows[s] for s in spans]))
                ),
                self._show_selected,
            )
        else:
            self._adding_selected.drop()
            self._show_selected(None)

    def _show_all(self, totals: Totals) -> None:
        self.of_all = totals
        self._lay_out()

    def _show_selected(self, totals: Totals | None) -> None:
        self.of_selected = totals
        self._lay_out()

    def _lay_out(self) -> None:
        view = self._grid.table_model.view
        has_rows = view is not None and len(view) > 0 and len(view.table) > 1
        self.setFixedHeight(sum(self._height_px(totals) for _title, totals in self._lines))
        self.setVisible(has_rows and any(column.adds_up for column in self._grid.shown_columns))
        self.update()
