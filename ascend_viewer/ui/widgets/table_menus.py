"""The menus of a `DataTable`: for a cell, for a header, and under the buttons of its bar."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QMenu, QPushButton

from ascend_viewer.i18n import _
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.groups import figure_columns
from ascend_viewer.tables.table import Column
from ascend_viewer.ui.widgets.basics import button, literal

if TYPE_CHECKING:
    from ascend_viewer.ui.widgets.data_table import DataTable


class TickMenu(QMenu):
    """Stays open while its entries are ticked with the mouse."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Ticks on the press. A long menu opens under the pointer, and gets that release."""
        action = self.actionAt(event.position().toPoint())
        if action and action.isCheckable() and action.isEnabled():
            action.trigger()
        else:
            super().mousePressEvent(event)


def menu_button(menu: QMenu, fill: Callable[[QMenu], None]) -> QPushButton:
    """`fill` is called each time that the menu opens."""

    def refill() -> None:
        menu.clear()
        fill(menu)

    widget = button("", lambda: None, "link")
    widget.setMenu(menu)
    menu.aboutToShow.connect(refill)
    return widget


def fill_columns(table: DataTable, menu: QMenu) -> None:
    grid = table.grid

    def show(index: int, action: QAction, is_shown: bool) -> None:
        if is_shown or len(grid.shown_columns) > 1:
            grid.set_column_shown(index, is_shown)
        else:  # the last one stays
            action.setChecked(True)

    menu.addAction(_("Show all columns"), grid.show_all_columns)
    menu.addAction(_("Reset columns and widths"), grid.reset_columns)
    menu.addSeparator()
    shown = grid.shown_columns
    for index, column in enumerate(grid.columns):
        action = _tick(menu, column, column in shown)
        action.toggled.connect(partial(show, index, action))


def fill_group_keys(table: DataTable, menu: QMenu) -> None:
    """Lists the columns to group by: names and ids first, since figures seldom repeat."""
    if table.table is None:
        return
    grouped_by = table.query.grouped_by if table.groups is not None else None
    if grouped_by:
        menu.addAction(_("Ungroup"), lambda: table.group_by(None))
    columns = table.table.columns
    figures = figure_columns(columns)
    for part in ([column for column in columns if column not in figures], figures):
        menu.addSeparator()
        for column in part:
            action = _tick(menu, column, bool(grouped_by and grouped_by.key == column.key))
            action.triggered.connect(
                lambda is_ticked, key=column.key: table.group_by(key if is_ticked else None)
            )


def fill_group_figures(table: DataTable, menu: QMenu) -> None:
    if table.table is not None and (groups := table.groups) is not None:
        for column in figure_columns(table.table.columns):
            action = _tick(menu, column, column == groups.figure)
            action.triggered.connect(lambda _, key=column.key: table.change_grouping(figure=key))


def header_menu(table: DataTable, index: int) -> QMenu:
    menu, grid = _popup(table), table.grid
    if table.groups is not None:
        menu.addAction(_("Ungroup"), lambda: table.group_by(None))
    elif index >= 0:
        column = grid.columns[index]
        title = _("Group by {column}").format(column=literal(column.heading))
        menu.addAction(title, lambda: table.group_by(column.key))
    if index >= 0 and len(grid.shown_columns) > 1:
        menu.addAction(_("Hide this column"), lambda: grid.set_column_shown(index, False))
    _add_common(table, menu)
    return menu


def cell_menu(table: DataTable, index: QModelIndex) -> QMenu:
    """The menu of a cell. On a group, its filters use the group's key whatever the cell."""
    menu, model = _popup(table), table.grid.table_model
    if index.isValid():
        column = model.column(index.column() if table.groups is None else 0)
        only = Filter.of_cell(column, model.value(index.row(), column.key))
        if table.groups is not None:
            menu.addAction(_("Show its rows"), lambda: table.open_group(only))
        menu.addAction(_("Keep only this value"), lambda: table.add_filter(only))
        menu.addAction(
            _("Exclude this value"), lambda: table.add_filter(replace(only, is_negated=True))
        )
    _add_common(table, menu)
    return menu


def _popup(table: DataTable) -> QMenu:
    menu = QMenu(table)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def _add_common(table: DataTable, menu: QMenu) -> None:
    menu.addSeparator()
    menu.addAction(table.copy_action)
    menu.addAction(_("Export…"), table.export)
    fill_columns(table, columns := TickMenu(_("Columns"), menu))
    menu.addMenu(columns)


def _tick(menu: QMenu, column: Column, is_ticked: bool) -> QAction:
    action = QAction(literal(column.heading), menu, checkable=True, checked=is_ticked)
    menu.addAction(action)
    return action
