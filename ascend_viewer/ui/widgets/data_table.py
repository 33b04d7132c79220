"""Any named table on the screen: sorted, filtered, grouped and exported off the UI thread."""

import io
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from ascend_viewer.i18n import _, ngettext, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.csv import write_csv
from ascend_viewer.store.settings import ColumnLayout
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.groups import ROW_COUNT, GroupTable
from ascend_viewer.tables.query import GroupedBy, Query, View, view_of
from ascend_viewer.tables.table import Kind, Table
from ascend_viewer.ui.exporting import export_view
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets import table_menus as menus
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, column, label, literal, row
from ascend_viewer.ui.widgets.table_answer import (
    Answer,
    answer_to,
    choice_of_rows,
    count_text,
    fitted_to,
    sort_of,
)
from ascend_viewer.ui.widgets.table_footer import TableFooter
from ascend_viewer.ui.widgets.table_grid import TableGrid

_MOST_COPIED_ROWS = 100_000
_MOST_NEEDED_PX = 480


class DataTable(QFrame):
    """A table with its bar, filters and totals.

    Rows in signals and methods are rows of `table.data`, whatever the order on the screen. While
    the grid shows groups, no row signal is sent.
    """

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
        self._has_filters = filters
        self._viewing = state.channel(self)
        self._copying = state.channel(self, outlives_scope=True)
        self._answer: Answer | None = None
        self._wanted_row: int | None = None
        self._is_selecting = False
        self._left_groups: Query | None = None
        self._hint = ""
        self._layout = state.settings.tables.setdefault(name, ColumnLayout())
        self._groups_layout = ColumnLayout()
        self.grid = TableGrid()
        self.footer = TableFooter(state, self.grid)
        self.heading = ElidedLabel(title, "heading")
        self.count = label(role="muted")
        self.remark = ElidedLabel(role="muted")
        """The filters that no box shows, or what the box that has the focus takes."""
        self._note = ElidedLabel(role="warning")
        self._clear = button(_("Clear filters"), self.clear_filters, "link")
        self.back = button(_("Back to groups"), self._return_to_groups, "link")
        self.group_keys = menus.menu_button(QMenu(self), partial(menus.fill_group_keys, self))
        self.group_figures = menus.menu_button(QMenu(self), partial(menus.fill_group_figures, self))
        self.columns = menus.menu_button(menus.TickMenu(self), partial(menus.fill_columns, self))
        self._export = button(_("Export…"), self.export, "link")
        self._tools = (self.group_keys, self.group_figures, self.columns, self._export)
        described = (self.heading, self.count, self.back, self._clear, self.remark, self._note)
        self.bar = row(*described, None, row(*self._tools))
        """The line above the grid, where a page may insert controls of its own."""
        self.bar.setContentsMargins(8, 3, 4, 0)
        layout = column(self.bar, self.grid, self.footer, spacing=0)
        layout.setContentsMargins(2, 2, 2, 2)
        self.setLayout(layout)
        self.set_title(title)
        self._connect()
        self.show_message("")

    @property
    def query(self) -> Query:
        return self._state.queries.get(self.name, Query())

    @property
    def view(self) -> View | None:
        """The rows that are shown, or that the shown groups are of, without hidden columns."""
        if self._answer is None:
            return None
        rows, hidden = self._answer.rows, self._layout.hidden
        return replace(rows, columns=[c for c in rows.columns if not hidden.get(c.key, c.hidden)])

    @property
    def groups(self) -> GroupTable | None:
        return None if self._answer is None else self._answer.groups

    @property
    def scope(self) -> Scope | None:
        """The scope that the table was built for, which the window may have left since."""
        return None if self.table is None else self.table.scope

    @property
    def selected_rows(self) -> np.ndarray:
        """The selected rows or, while groups are shown, the rows of the selected groups."""
        return self._selected() if self.groups is None else self.groups.rows_of(self._selected())

    @property
    def current_row(self) -> int | None:
        """The selected row or, without one, the top row."""
        if len(rows := self.selected_rows):
            return int(rows[0])
        return int(self.view.rows[0]) if self.view else None

    def set_title(self, title: str) -> None:
        self.heading.setText(title)
        self.heading.setVisible(bool(title))

    def minimumSizeHint(self) -> QSize:
        """Bounded, so that a long bar of buttons does not push the window's panes aside."""
        return super().minimumSizeHint().boundedTo(QSize(_MOST_NEEDED_PX, _MOST_NEEDED_PX))

    def setFocus(self, *reason: Any) -> None:
        """Focuses the grid. A focus proxy would trap the Tab key in the table."""
        self.grid.setFocus(*reason)

    def tab_after(self, widget: QWidget) -> None:
        """Puts the table after `widget` in the Tab order, for a table made after its page."""
        for before, after in pairwise((widget, self.grid, self._clear, self.back, *self._tools)):
            self.setTabOrder(before, after)

    def set_table(self, table: Table) -> None:
        self.table, self._wanted_row = table, None
        self._requery()

    def show_message(self, text: str) -> None:
        """Let go of the table, and say why there is none."""
        self._viewing.drop()
        self.table = self._answer = self._wanted_row = None
        self.grid.set_contents(None, self._layout)
        self.footer.add_up(None)
        self._describe(text)

    def change_query(self, **changes: Any) -> None:
        """Replace fields of `tables.query.Query`."""
        self._state.queries[self.name] = replace(self.query, **changes)
        self._requery()

    def filter_text(self, key: str) -> str:
        return next((kept.as_typed for kept in self.query.filters if kept.key == key), "")

    def set_filter(self, key: str, text: str) -> None:
        """Sets a column's first filter, as typing in its box does."""
        filters = list(self.query.filters)
        place = next((at for at, kept in enumerate(filters) if kept.key == key), len(filters))
        filters[place : place + 1] = [Filter.typed(key, text)] if text else []
        self.change_query(filters=tuple(filters))

    def add_filter(self, added: Filter) -> None:
        self.change_query(filters=self._filters_with(added))

    def clear_filters(self) -> None:
        self.change_query(filters=(), search="")

    def group_by(self, key: str | None) -> None:
        """Groups the rows by a column. None shows the rows again."""
        figure = self.query.grouped_by.figure if self.query.grouped_by else None
        self._left_groups = None
        self.change_query(grouped_by=GroupedBy(key, figure) if key else None)

    def change_grouping(self, **changes: Any) -> None:
        """Replace fields of `tables.query.GroupedBy`."""
        if grouped_by := self.query.grouped_by:
            self.change_query(grouped_by=replace(grouped_by, **changes))

    def open_group(self, members: Filter) -> None:
        """Show the rows of one group, with a way back."""
        if self.query.grouped_by:
            self._left_groups = self.query
            top, filters = self.query.top, self._filters_with(members)
            # The top is taken after filtering, so it must shrink to the rows that the group had.
            if top is not None and (groups := self.groups) is not None:
                found = view_of(groups, Query(filters=[members])).rows
                top = int(groups.data[ROW_COUNT.key][found].sum())
            self.change_query(filters=filters, top=top, grouped_by=None)

    def select_row(self, data_row: int | None) -> None:
        """Select it, or its group, now or once the view that is on its way has arrived."""
        self._wanted_row = data_row
        if not self._viewing.is_busy:
            self._show_wanted_row()

    def sort_by(self, key: str) -> None:
        """Sorts as a click on the header does: numbers largest first, and reversed on repeating."""
        order = self.query if self.groups is None else self.query.grouped_by
        if (table := self.table if self.groups is None else self.groups) is None or order is None:
            return
        current, descending = sort_of(table, order)
        column = table.column(key)
        starts_high = column.is_numeric and column.kind is not Kind.MILLISECONDS
        change = self.change_query if self.groups is None else self.change_grouping
        change(sort=key, descending=not descending if key == current else starts_high)

    def copy(self) -> None:
        """Copies the selected rows, or all, with their headers, separated by tabs."""
        if (view := self._on_screen()) is None:
            return
        rows = self._selected() if self.grid.selectionModel().hasSelection() else view.rows
        copied = replace(view, rows=rows[:_MOST_COPIED_ROWS])

        def as_text() -> str:
            write_csv(copied, stream := io.BytesIO(), "\t")
            return stream.getvalue().decode()

        def put(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            message = ngettext("Copied {count:,} row.", "Copied {count:,} rows.", len(copied))
            if len(copied) < len(rows):
                message = _("Copied the first {count:,} rows; Export writes them all.")
            self._state.message_posted.emit(message.format(count=len(copied)))

        self._copying.run(as_text, put)

    def export(self) -> None:
        if (view := self._on_screen()) is not None:
            suffix = "" if self.groups is None else f"-by-{self.groups.columns[0].key}"
            export_view(self._state, self, view, self.name + suffix)

    def _connect(self) -> None:
        grid = self.grid
        grid.header.sectionClicked.connect(lambda index: self.sort_by(grid.columns[index].key))
        grid.header.filter_edited.connect(self.set_filter)
        grid.header.hint_changed.connect(self._show_hint)
        grid.columns_changed.connect(self._describe_columns)
        grid.selectionModel().selectionChanged.connect(self._on_selection)
        grid.clicked.connect(self._on_click)
        grid.doubleClicked.connect(self._on_activation)
        self.copy_action = QAction(_("Copy"), grid)
        self.copy_action.setShortcut(QKeySequence.StandardKey.Copy)
        self.copy_action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.copy_action.triggered.connect(self.copy)
        grid.addAction(self.copy_action)
        for widget in (grid, grid.header):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(self._show_cell_menu)
        grid.header.customContextMenuRequested.connect(self._show_header_menu)
        self._state.queries_restored.connect(self._on_restored)

    def _show_cell_menu(self, at: QPoint) -> None:
        if self._answer is not None:
            menus.cell_menu(self, self.grid.indexAt(at)).popup(self.grid.viewport().mapToGlobal(at))

    def _show_header_menu(self, at: QPoint) -> None:
        if self._answer is not None:
            header = self.grid.header
            menus.header_menu(self, header.index_at(at)).popup(header.mapToGlobal(at))

    def _on_screen(self) -> View | None:
        view = self.grid.table_model.view
        return None if view is None else replace(view, columns=self.grid.shown_columns)

    def _selected(self) -> np.ndarray:
        view = self.grid.table_model.view
        parts = [] if view is None else [view.rows[span] for span in self.grid.selected_spans]
        return np.concatenate([np.zeros(0, np.int64), *parts])

    def _filters_with(self, added: Filter) -> tuple[Filter, ...]:
        return tuple(dict.fromkeys((*self.query.filters, added)))

    def _return_to_groups(self) -> None:
        if left := self._left_groups:
            self._left_groups = None
            self.change_query(filters=left.filters, top=left.top, grouped_by=left.grouped_by)
            self.grid.setFocus()

    def _on_restored(self) -> None:
        self._left_groups = None
        self._requery()

    def _requery(self) -> None:
        if self.table is not None:
            query = fitted_to(self.table, self.query)
            self._viewing.run(partial(answer_to, self.table, query, self._answer), self._show)

    def _show(self, answer: Answer) -> None:
        before, self._answer = self._answer, answer
        query, table, shown = answer.query, answer.rows.table, answer.contents.view
        order = sort_of(shown.table, query.grouped_by or query)
        if answer.groups is None:
            self.grid.set_contents(answer.contents, self._layout, self._has_filters, order)
        else:
            self.grid.set_contents(answer.contents, self._groups_layout, False, order)
        self.footer.add_up((shown.table, choice_of_rows(query)))
        why_empty = _("No row passes the filters.") if table else table.why_empty or _("No rows.")
        self._describe("" if shown else why_empty)
        self._show_wanted_row(scroll=before is None or before.rows.table is not table)
        self.view_changed.emit()

    def _describe(self, message: str) -> None:
        answer, groups = self._answer, self.groups
        self.grid.message.set(message)
        self.grid.message.setVisible(bool(message))
        self.count.setText(count_text(answer) if answer else "")
        self._describe_filters()
        self._clear.setVisible(bool(answer and (answer.query.filters or answer.query.search)))
        if answer and not self.query.filters:
            self._left_groups = None
        self.back.setVisible(bool(answer and self._left_groups))
        self.group_keys.setVisible(bool(answer and self._has_filters) or groups is not None)
        self.group_keys.setText(_("Group rows"))
        self.group_figures.setVisible(groups is not None and groups.figure is not None)
        if groups is not None:
            by = _("Grouped by {column}").format(column=groups.columns[0].heading)
            self.group_keys.setText(literal(by))
        if groups is not None and groups.figure:
            of = _("Statistics of {column}").format(column=groups.figure.heading)
            self.group_figures.setText(literal(of))
        self._export.setEnabled(self.grid.table_model.rowCount() > 0)

    def _describe_filters(self) -> None:
        """Shows each column's first filter in its box, and the rest and any errors in the bar."""
        has_boxes = self._has_filters and self.groups is None
        boxed_keys = {column.key for column in self.grid.shown_columns if has_boxes}
        boxed: dict[str, str] = {}
        others, complaints, notices = [], {}, ""
        if self._answer is not None:
            table = self._answer.rows.table
            notices = paragraph(*(notice.message for notice in table.notices))
            for one in self._answer.query.filters:
                if one.key in boxed_keys and one.key not in boxed:
                    boxed[one.key] = one.as_typed
                else:
                    others.append(f"{table.column(one.key).heading}: {one.as_typed}")
                if complaint := one.complaint(table.column(one.key)):
                    complaints[one.key] = complaint
        if not self._viewing.is_busy:  # or it would undo what has been typed since
            self.grid.header.show_filters(boxed, complaints)
        self.remark.setText(" · ".join(others) or ("" if complaints else self._hint))
        self.remark.setVisible(bool(self.remark.text()))
        self._note.setText(next(iter(complaints.values()), "" if self._hint else notices))

    def _describe_columns(self) -> None:
        count, total = len(self.grid.shown_columns), len(self.grid.columns)
        title = _("Columns") if count == total else _("{count} of {total} columns")
        self.columns.setVisible(total > 0)
        if self.columns.text() != (title := title.format(count=count, total=total)):
            self.columns.setText(title)
            self._describe_filters()

    def _show_hint(self, hint: str) -> None:
        self._hint = hint
        self._describe_filters()

    def _show_wanted_row(self, scroll: bool = True) -> None:
        view, wanted = self.grid.table_model.view, self._wanted_row
        if self.groups is not None and wanted is not None:
            wanted = self.groups.group_of(wanted)
        self._is_selecting = True
        if view is not None and wanted is not None and (found := view.rows == wanted).any():
            self.grid.select_position(int(found.argmax()))
        else:
            self.grid.selectionModel().clear()
        if not scroll:  # after a sort or a filter, the top is what the user wants to see
            self.grid.scrollToTop()
        self._is_selecting = False

    def _on_selection(self) -> None:
        """Reports a row that the user selected, but not one that Qt made current on focus."""
        index = self.grid.currentIndex()
        if not self._is_selecting and self.grid.selectionModel().isSelected(index):
            self._wanted_row = self._data_row(index) if self.groups is None else None
            if self._wanted_row is not None:
                self.row_selected.emit(self._wanted_row)

    def _on_click(self, index: QModelIndex) -> None:
        if self.groups is None and index.isValid():
            self.row_clicked.emit(self._data_row(index))

    def _on_activation(self, index: QModelIndex) -> None:
        if self.groups is None:
            self.row_activated.emit(self._data_row(index))
        else:
            key = self.groups.columns[0]
            self.open_group(Filter.of_cell(key, self.grid.table_model.value(index.row(), key.key)))

    def _data_row(self, index: QModelIndex) -> int:
        assert self.grid.table_model.view is not None
        return int(self.grid.table_model.view.rows[index.row()])
