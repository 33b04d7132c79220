"""The means of the ranks' times by stage or by group, as a chart above their table."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from ascend_viewer.tables.table import Table
from ascend_viewer.ui.charts.stacks import Series, StackChart
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, column, splitter
from ascend_viewer.ui.widgets.data_table import DataTable


class SumsTab(QWidget):
    def __init__(self, state: AppState, name: str, title: str) -> None:
        super().__init__()
        self.chart, self.table, self._card = StackChart(title), DataTable(state, name), Card()
        self._card.body.addWidget(self.chart, 1)
        panes = splitter(state.settings, name, (self._card, 1), (self.table, 1), vertical=True)
        self.setLayout(column(panes))
        self.chart.clicked.connect(self.chart.mark)
        self.chart.clicked.connect(self.table.select_row)
        self.table.row_selected.connect(self.chart.mark)

    def show_sums(self, table: Table, names: Sequence[str], series: Sequence[Series]) -> None:
        self.table.set_table(table)
        self._card.setVisible(bool(table))
        self.chart.set_stacks(names, names, series)
