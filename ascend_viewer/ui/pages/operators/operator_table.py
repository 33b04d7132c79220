"""A table of operators, or of groups of them, whose rows set the window's selection."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operators import Statistics
from ascend_viewer.tables.definitions.shares import naming_keys
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.data_table import DataTable


class OperatorTable(DataTable):
    group_selected = Signal(object, object)
    """The table's `Scope`, and the `Selection` of a statistics row."""

    def __init__(self, state: AppState, name: str) -> None:
        super().__init__(state, name)
        self._finding = state.channel(self)
        self.row_selected.connect(lambda row: self._with_selection(row, self._select))
        self.row_clicked.connect(self._select_again)
        self.row_activated.connect(lambda row: self._with_selection(row, self._show_on_timeline))

    def _select(self, scope: Scope, selection: Selection) -> None:
        self._state.select(selection)
        if selection.group is not None:
            self.group_selected.emit(scope, selection)

    def _select_again(self, row: int) -> None:
        """The row may be current already while the selection has moved on."""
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
            use(scope, Selection(scope.rank, operator=row))


def _group_selection(scope: Scope, table: Statistics, row: int) -> Selection:
    title, *shapes = (table.data[key][row] or "" for key in naming_keys(table))
    rows = table.operators_of([row])
    return Selection(scope.rank, group=rows, title=title, subtitle="".join(shapes))
