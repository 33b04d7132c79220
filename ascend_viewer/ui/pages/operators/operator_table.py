"""A table of operators, or of groups of them, whose rows set the window's selection."""

from collections.abc import Callable

from PySide6.QtCore import Signal

from ascend_viewer.tables.definitions.operators import Statistics
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.data_table import DataTable


class OperatorTable(DataTable):
    group_selected = Signal(object)
    """The `Selection` of a statistics row."""

    def __init__(self, state: AppState, name: str) -> None:
        super().__init__(state, name)
        self._finding = state.channel(self)
        self.row_selected.connect(lambda row: self._with_selection(row, self._select))
        self.row_clicked.connect(self._select_again)
        self.row_activated.connect(lambda row: self._with_selection(row, self._show_on_timeline))

    def _select(self, selection: Selection) -> None:
        self._state.select(selection)
        if selection.group is not None:
            self.group_selected.emit(selection)

    def _select_again(self, row: int) -> None:
        """The row may be current already while the selection has moved on."""
        if not self._finding.is_busy:
            self._with_selection(row, self._select)

    def _show_on_timeline(self, selection: Selection) -> None:
        self._state.reveal("timeline", selection)

    def _with_selection(self, row: int, use: Callable[[Selection], None]) -> None:
        shown, scope = self.view, self._state.scope
        if shown is None or scope is None or shown.table is not self.table:
            return
        table = shown.table
        if isinstance(table, Statistics):
            names = (
                table.data[key][row]
                for key in ("opType", "opName", "inputShape")
                if key in table.data
            )
            title = "  ".join(filter(None, names))
            self._finding.run(
                lambda: Selection(scope.rank, group=table.operators_of([row]), title=title), use
            )
        else:
            use(Selection(scope.rank, operator=row))
