"""Any named table on the screen: sorted, filtered, copied and exported off the UI thread."""

import io
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.csv import write_csv
from ascend_viewer.store.settings import ColumnLayout
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, View, view_of
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.exporting import export_view
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, column, label, row
from ascend_viewer.ui.widgets.table_grid import TableGrid

_MOST_COPIED_ROWS = 100_000


class DataTable(QFrame):
    """Rows in signals and methods are rows of `table.data`, whatever the order on the screen."""

    row_selected = Signal(int)
    """By the user, not by `select_row`."""
    row_clicked = Signal(int)
    row_activated = Signal(int)
    """By a double click or Enter."""
    view_changed = Signal()

    def __init__(
        self, state: AppState, name: str, *, title: str = "", filters: bool = True
    ) -> None:
        """`name` keys the remembered columns and filters, and names an exported file."""
        super().__init__()
        self.setProperty("role", "card")
        self.name = name
        self.table: Table | None = None
        self._state = state
        self._viewing = state.channel(self)
        self._copying = state.channel(self, outlives_scope=True)
        self._wanted_row: int | None = None
        self._is_selecting = False
        self.grid = TableGrid(state.settings.tables.setdefault(name, ColumnLayout()), filters)
        self.heading = ElidedLabel(title, "heading")
        self.count = label(role="muted")
        self._note = ElidedLabel(role="warning")
        self._clear = button(_("Clear filters"), self.clear_filters, "link")
        self._export = button(_("Export CSV…"), self.export, "link")
        self.bar = row(self.heading, self.count, self._clear, self._note, None, self._export)
        """The line above the grid, where a page may insert controls of its own."""
        self.bar.setContentsMargins(8, 3, 4, 0)
        layout = column(self.bar, self.grid, spacing=0)
        layout.setContentsMargins(2, 2, 2, 2)
        self.setLayout(layout)
        self.setFocusProxy(self.grid)
        self.set_title(title)
        self._connect()
        self.show_message("")

    @property
    def query(self) -> Query:
        return self._state.queries.get(self.name, Query())

    @property
    def view(self) -> View | None:
        """Exactly what is shown: without hidden columns."""
        view = self.grid.table_model.view
        return None if view is None else replace(view, columns=self.grid.shown_columns)

    @property
    def scope(self) -> Scope | None:
        """The table's own, which the window may have left."""
        return None if self.table is None else self.table.scope

    @property
    def selected_rows(self) -> np.ndarray:
        view = self.view
        return np.zeros(0, np.int64) if view is None else view.rows[self.grid.selected_positions]

    def set_title(self, title: str) -> None:
        self.heading.setText(title)
        self.heading.setVisible(bool(title))

    def tab_after(self, widget: QWidget) -> None:
        """A table that is made later than its page would otherwise come last for the Tab key."""
        for before, after in pairwise((widget, self.grid, self._clear, self._export)):
            self.setTabOrder(before, after)

    def set_table(self, table: Table) -> None:
        self.table, self._wanted_row = table, None
        self._requery()

    def show_message(self, text: str) -> None:
        """Let go of the table, and say why there is none."""
        self._viewing.drop()
        self.table = self._wanted_row = None
        self.grid.set_view(None)
        self._describe(text, "", "")

    def change_query(self, **changes: Any) -> None:
        """Replace fields of `tables.query.Query`."""
        self._state.queries[self.name] = replace(self.query, **changes)
        self._requery()

    def filter_text(self, key: str) -> str:
        return next((kept.as_typed for kept in self.query.filters if kept.key == key), "")

    def set_filter(self, key: str, text: str) -> None:
        others = tuple(kept for kept in self.query.filters if kept.key != key)
        self.change_query(filters=(*others, Filter.typed(key, text)) if text else others)

    def clear_filters(self) -> None:
        self.change_query(filters=(), search="")

    def select_row(self, data_row: int | None) -> None:
        """Select it and scroll to it, now or once the view that is on its way has arrived."""
        self._wanted_row = data_row
        if not self._viewing.is_busy:
            self._show_wanted_row()

    def sort_by(self, key: str) -> None:
        """As a click on the header: numbers start with the largest, and again reverses."""
        if self.table is not None:
            current, descending = self._sort_of(self.table, self.query)
            starts_high = self.table.column(key).is_numeric and key != "startTime"
            self.change_query(
                sort=key, descending=not descending if key == current else starts_high
            )

    def copy(self) -> None:
        """The selected rows, or all, under their headers; tabs make them paste as cells."""
        if (view := self.view) is None:
            return
        rows = self.selected_rows if self.grid.selectionModel().hasSelection() else view.rows
        copied = replace(view, rows=rows[:_MOST_COPIED_ROWS])

        def as_text() -> str:
            write_csv(copied, stream := io.BytesIO(), "\t")
            return stream.getvalue().decode()

        def put(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            message = ngettext("Copied {count:,} row.", "Copied {count:,} rows.", len(copied))
            if len(copied) < len(rows):
                message = _("Copied the first {count:,} rows; Export CSV writes them all.")
            self._state.message_posted.emit(message.format(count=len(copied)))

        self._copying.run(as_text, put)

    def export(self) -> None:
        if (view := self.view) is not None:
            export_view(self._state, self, view, self.name)

    def _connect(self) -> None:
        grid = self.grid
        grid.header.sectionClicked.connect(
            lambda index: self.sort_by(grid.table_model.column(index).key)
        )
        grid.header.filter_edited.connect(self.set_filter)
        grid.selectionModel().selectionChanged.connect(self._on_selection)
        grid.clicked.connect(lambda index: self.row_clicked.emit(self._data_row(index)))
        grid.doubleClicked.connect(lambda index: self.row_activated.emit(self._data_row(index)))
        self._copy_action = QAction(_("Copy"), grid)
        self._copy_action.setShortcut(QKeySequence.StandardKey.Copy)
        self._copy_action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._copy_action.triggered.connect(self.copy)
        grid.addAction(self._copy_action)
        for widget in (grid, grid.header):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(
            lambda at: self._show_menu(grid.viewport().mapToGlobal(at))
        )
        grid.header.customContextMenuRequested.connect(
            lambda at: self._show_menu(grid.header.mapToGlobal(at))
        )
        self._state.queries_restored.connect(self._requery)

    def _show_menu(self, at: QPoint) -> None:
        if self.table is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(self._copy_action)
        menu.addAction(_("Export CSV…"), self.export)
        self.grid.add_column_actions(menu.addMenu(_("Columns")))
        menu.popup(at)

    def _requery(self) -> None:
        if (table := self.table) is None:
            return
        # Filters outlive a profile, whose successor may lack their columns.
        keys = {one.key for one in table.columns}
        query = replace(
            self.query,
            sort=self.query.sort if self.query.sort in keys else None,
            descending=self.query.descending and self.query.sort in keys,
            filters=[kept for kept in self.query.filters if kept.key in keys],
        )
        # One that is only half typed waits, and holds neither the others nor new rows back.
        usable = [one for one in query.filters if not one.complaint(table.column(one.key))]
        self._viewing.run(
            lambda: view_of(table, replace(query, filters=usable)),
            lambda view: self._show(view, query),
        )

    def _show(self, view: View, query: Query) -> None:
        table, before = view.table, self.grid.table_model.view
        self.grid.set_view(view, self._sort_of(table, query))
        self.grid.header.show_filters({kept.key: kept.as_typed for kept in query.filters})
        count = ngettext("{total:,} row", "{total:,} rows", len(table))
        if len(view) < len(table):
            count = _("{count:,} of {total:,} rows")
        why_empty = _("No row passes the filters.") if table else table.why_empty or _("No rows.")
        complaints = (one.complaint(table.column(one.key)) for one in query.filters)
        self._describe(
            "" if view else why_empty,
            count.format(count=len(view), total=len(table)),
            next(filter(None, complaints), " ".join(notice.message for notice in table.notices)),
        )
        self._show_wanted_row(scroll=before is None or before.table is not table)
        self.view_changed.emit()

    def _describe(self, message: str, count: str, note: str) -> None:
        self.grid.message.set(message)
        self.grid.message.setVisible(bool(message))
        self.count.setText(count)
        self._note.setText(note)
        self._clear.setVisible(
            self.table is not None and bool(self.query.filters or self.query.search)
        )
        self._export.setEnabled(self.grid.table_model.rowCount() > 0)

    def _show_wanted_row(self, scroll: bool = True) -> None:
        view = self.grid.table_model.view
        self._is_selecting = True
        if (
            view is not None
            and self._wanted_row is not None
            and (found := view.rows == self._wanted_row).any()
        ):
            self.grid.select_position(int(found.argmax()))
        else:
            self.grid.selectionModel().clear()
        if not scroll:  # after a sort or a filter, the top is what the user wants to see
            self.grid.scrollToTop()
        self._is_selecting = False

    def _on_selection(self) -> None:
        """Not on a change of the current row, which Qt also makes when the grid gains focus."""
        index = self.grid.currentIndex()
        if not self._is_selecting and self.grid.selectionModel().isSelected(index):
            self._wanted_row = self._data_row(index)
            self.row_selected.emit(self._wanted_row)

    def _data_row(self, index: QModelIndex) -> int:
        assert self.grid.table_model.view is not None
        return int(self.grid.table_model.view.rows[index.row()])

    @staticmethod
    def _sort_of(table: Table, query: Query) -> tuple[str | None, bool]:
        return (query.sort, query.descending) if query.sort else (table.sort, table.descending)
