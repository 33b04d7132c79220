"""The lower half of the Operators page: the charts, and the way from a group to its runs."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operators import GROUPINGS, runs, statistics
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.operators.charts import ShareCharts
from ascend_viewer.ui.pages.operators.operator_table import OperatorTable
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import column, row
from ascend_viewer.ui.widgets.tabs import Tabs

CHARTS, SHAPES, RUNS = range(3)


class DrillDown(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__(minimumHeight=170)
        self._shapes_query, self._runs_query = state.channel(self), state.channel(self)
        self._clicked_shape: int | None = None
        self.charts = ShareCharts()
        self.shapes = OperatorTable(state, "group-shapes")
        self.runs = OperatorTable(state, "group-runs")
        self.tabs = Tabs(
            (_("Charts"), self.charts), (_("Shapes"), self.shapes), (_("Runs"), self.runs)
        )
        self.setLayout(column(row(self.tabs, None), self.tabs.stack, spacing=4))
        self.shapes.group_selected.connect(self._load_runs)
        self.shapes.row_clicked.connect(self._open_shape)
        self.runs.grid.viewport().installEventFilter(self)
        self.reset(has_shapes=True, has_runs=True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The second half of a double click on a shape falls on the runs that the first opened."""
        if event.type() == QEvent.Type.MouseButtonPress:
            self._clicked_shape = None
        elif event.type() == QEvent.Type.MouseButtonDblClick and self._clicked_shape is not None:
            self.tabs.setCurrentIndex(SHAPES)
            self.shapes.row_activated.emit(self._clicked_shape)
            return True
        return False

    def reset(self, has_shapes: bool, has_runs: bool) -> None:
        self._shapes_query.drop()
        self._runs_query.drop()
        self.tabs.setCurrentIndex(CHARTS)
        self.tabs.setTabVisible(SHAPES, has_shapes)
        self.tabs.setTabVisible(RUNS, has_runs)
        for table in (self.shapes, self.runs):
            table.set_title("")
            table.show_message(_("Select a row above to see what it holds."))

    def show_group(self, scope: Scope, selection: Selection, by_shape: bool) -> None:
        """Show the group's runs and, first, its shapes if it has several kinds."""
        if selection.group is None:
            return
        self.tabs.setTabVisible(RUNS, True)
        if not by_shape:
            self.tabs.setCurrentIndex(RUNS)
        else:
            self.tabs.setCurrentIndex(SHAPES)
            self.shapes.set_title(selection.title)
            grouping = GROUPINGS["operator-shapes"]
            work = partial(statistics, scope, grouping, selection.group)
            self._shapes_query.run(work, self.shapes.set_table)
        self._load_runs(scope, selection)

    def _open_shape(self, row: int) -> None:
        self._clicked_shape = row
        self.tabs.setCurrentIndex(RUNS)

    def _load_runs(self, scope: Scope, selection: Selection) -> None:
        if (rows := selection.group) is None:
            return
        self.runs.set_title(f"{selection.title}  {selection.subtitle}".strip())
        if not len(rows):
            self._runs_query.drop()
            self.runs.show_message(
                _("The profile states these figures without the runs behind them.")
            )
            return

        def longest_first() -> Table:
            only_communication = bool(np.all(scope.rank.operators["is_communication"][rows]))
            return replace(runs(scope, only_communication, rows), sort="duration", descending=True)

        self._runs_query.run(longest_first, self.runs.set_table)
