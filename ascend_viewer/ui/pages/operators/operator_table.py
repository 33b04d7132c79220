"""A table of operators, or of groups of them, whose rows set the window's selection."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import display
from ascend_viewer.tables.definitions.operator_columns import SHAPE
from ascend_viewer.tables.definitions.operators import Statistics, in_window_order
from ascend_viewer.tables.definitions.shares import naming_keys
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.data_table import DataTable


class OperatorTable(DataTable):
    group_selected = Signal(object, object)
    """The table's `Scope`, and the `Selection` of a statistics row."""

    def __init__(self, state: AppState, name: str) -> None:
        super().__init__(state, name)
        self._finding = state.channel(self)
        self._wants_first = False
        self.row_selected.connect(lambda row: self._with_selection(row, self._select))
        self.row_clicked.connect(self._select_again)
        self.view_changed.connect(self._select_first)
        self.row_activated.connect(lambda row: self._with_selection(row, self._show_on_timeline))

    def set_table(self, table: Table) -> None:
        super().set_table(in_window_order(table))

    def select_operator(self, operator: int) -> None:
        if self.table is not None and "operator" in self.table.data:
            operator = int(np.searchsorted(self.table.data["operator"], operator))
        self.select_row(operator)

    def select_first(self) -> None:
        """Select the top row, now or once the view that is on its way has arrived."""
        self._wants_first = True
        if not self._viewing.is_busy:
            self._select_first()

    def activate_selected(self) -> None:
        for row in self.selected_rows[:1].tolist():
            self.row_activated.emit(row)

    def _select_first(self) -> None:
        if self._wants_first and self.view:
            self.select_row(first := int(self.view.rows[0]))
            self.row_selected.emit(first)
        self._wants_first = False

    def _select(self, scope: Scope, selection: Selection) -> None:
        self._state.select(selection)
        if selection.group is not None:
            self.group_selected.emit(scope, selection)

    def _select_again(self, row: int) -> None:
        """Selects a clicked row that was current already, as the selection may have moved on."""
        if not self._finding.is_busy:
            self._with_selection(row, self._select)

    def _show_on_timeline(self, _scope: Scope, selection: Selection) -> None:
        self._state.reveal("timeline", selection)

    def _with_selection(self, row: int, use: Callable[[Scope, Selection], None]) -> None:
        """Call `use` with the row's selection, in the scope that the row came from."""
        if self.view is None or (scope := self.view.table.scope) is None:
            return
        if isinstance(table := self.view.table, Statistics):
            self._finding.run(partial(_group_selection, scope, table, row), partial(use, scope))
        else:
            operator = int(table.data["operator"][row]) if "operator" in table.data else row
            use(scope, Selection(scope.rank, operator))


def _group_selection(scope: Scope, table: Statistics, row: int) -> Selection:
    title, *shapes = (table.data[key][row] or "" for key in naming_keys(table))
    rows = table.operators_of([row])
    return Selection(
        scope.rank,
        group=rows,
        title=title,
        subtitle=display(SHAPE, shapes[0]) if any(shapes) else "",
    )
