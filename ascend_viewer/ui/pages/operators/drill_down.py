"""The lower half of the Operators page: the charts, and the way from a group to its executions."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operators import GROUPINGS, executions, statistics
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.operators.charts import ShareCharts
from ascend_viewer.ui.pages.operators.operator_table import OperatorTable
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import column, row
from ascend_viewer.ui.widgets.tabs import Tabs

CHARTS, SHAPES, EXECUTIONS = range(3)


class DrillDown(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__(minimumHeight=170)
        self._shapes_query, self._executions_query = state.channel(self), state.channel(self)
        self._clicked_shape: int | None = None
        self.charts = ShareCharts()
        self.shapes = OperatorTable(state, "group-shapes")
        self.executions = OperatorTable(state, "group-runs")
        self.tabs = Tabs(
            (_("Charts"), self.charts),
            (_("Shapes"), self.shapes),
            (_("Executions"), self.executions),
        )
        self.setLayout(column(row(self.tabs, None), self.tabs.stack, spacing=4))
        self.shapes.group_selected.connect(self._load_executions)
        self.shapes.row_clicked.connect(self._open_shape)
        self.executions.grid.viewport().installEventFilter(self)
        self.reset(has_shapes=True, has_executions=True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A double click on a shape ends on the executions, which its first click opened."""
        if event.type() == QEvent.Type.MouseButtonPress:
            self._clicked_shape = None
        elif event.type() == QEvent.Type.MouseButtonDblClick and self._clicked_shape is not None:
            self.tabs.setCurrentIndex(SHAPES)
            self.shapes.row_activated.emit(self._clicked_shape)
            return True
        return False

    def reset(self, has_shapes: bool, has_executions: bool) -> None:
        self._shapes_query.drop()
        self._executions_query.drop()
        self.tabs.setCurrentIndex(CHARTS)
        self.tabs.setTabVisible(SHAPES, has_shapes)
        self.tabs.setTabVisible(EXECUTIONS, has_executions)
        for table in (self.shapes, self.executions):
            table.set_title("")
            table.show_message(_("Select a row above to see what it holds."))

    def show_group(self, scope: Scope, selection: Selection, by_shape: bool) -> None:
        """Show the group's executions and, first, its shapes if it has several kinds."""
        if selection.group is None:
            return
        self.tabs.setTabVisible(EXECUTIONS, True)
        if not by_shape:
            self.tabs.setCurrentIndex(EXECUTIONS)
        else:
            self.tabs.setCurrentIndex(SHAPES)
            self.shapes.set_title(selection.title)
            grouping = GROUPINGS["operator-shapes"]
            work = partial(statistics, scope, grouping, selection.group)
            self._shapes_query.run(work, self.shapes.set_table)
        self._load_executions(scope, selection)

    def _open_shape(self, row: int) -> None:
        self._clicked_shape = row
        self.tabs.setCurrentIndex(EXECUTIONS)

    def _load_executions(self, scope: Scope, selection: Selection) -> None:
        if (rows := selection.group) is None:
            return
        self.executions.set_title(f"{selection.title}  {selection.subtitle}".strip())
        if not len(rows):
            self._executions_query.drop()
            self.executions.show_message(
                _("The profile states these figures without the executions behind them.")
            )
            return

        def longest_first() -> Table:
            only_communication = bool(np.all(scope.rank.operators["is_communication"][rows]))
            return replace(
                executions(scope, only_communication, rows), sort="duration", descending=True
            )

        self._executions_query.run(longest_first, self.executions.set_table)
