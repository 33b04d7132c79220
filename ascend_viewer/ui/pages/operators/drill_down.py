"""Under the Operators page's table: the way from a group to its executions, and the charts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operators import (
    GROUPINGS,
    collectives,
    executions,
    statistics,
)
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.operators.charts import ShareCharts
from ascend_viewer.ui.pages.operators.operator_table import OperatorTable
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, column, row
from ascend_viewer.ui.widgets.tabs import Tabs


class DrillDown(QWidget):
    """The lower pane. It shows only while a group is selected or the charts are asked for."""

    group_activated = Signal()
    """A double click that began on the group ended here, as its first click opened this pane."""
    closed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(minimumHeight=170)
        self._shapes_query, self._executions_query = state.channel(self), state.channel(self)
        self._first_click: Callable[[], object] | None = None
        self._group_panes: list[QWidget] = []
        self._has_charts = False
        self.charts = ShareCharts()
        self.shapes = OperatorTable(state, "group-shapes")
        self.executions = OperatorTable(state, "group-runs")
        self._titles: dict[QWidget, str] = {
            self.shapes: _("Shapes"),
            self.executions: _("Executions"),
            self.charts: _("Charts"),
        }
        self.tabs = Tabs()
        close = button(_("Close"), self.closed.emit, "link")
        self.setLayout(column(row(self.tabs, None, close), self.tabs.stack, spacing=4))
        self.shapes.group_selected.connect(self._load_executions)
        self.shapes.row_clicked.connect(self._open_shape)
        for table in (self.shapes, self.executions):
            self.tabs.stack.addWidget(table)
            table.grid.viewport().installEventFilter(self)
        self.tabs.stack.addWidget(self.charts)
        self.hide()

    @property
    def pane(self) -> QWidget | None:
        return self.tabs.stack.currentWidget()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A double click ends on whatever its first click opened, but belongs to that first row."""
        if event.type() == QEvent.Type.MouseButtonPress:
            self._first_click = None
        elif event.type() == QEvent.Type.MouseButtonDblClick and self._first_click:
            self._first_click()
            return True
        return False

    def show_charts(self, has_charts: bool) -> None:
        self._has_charts = has_charts
        self._arrange(self.charts if has_charts else None)

    def forget_group(self) -> None:
        self._shapes_query.drop()
        self._executions_query.drop()
        self._group_panes = []
        self._arrange()

    def show_group(self, scope: Scope, selection: Selection, by_shape: bool) -> None:
        """Show the group's executions and, first, its shapes if it has several kinds."""
        if selection.group is None:
            return
        self._first_click = self.group_activated.emit
        has_shapes = by_shape and len(selection.group) > 0
        self._group_panes = [self.shapes, self.executions] if has_shapes else [self.executions]
        self._arrange(self._group_panes[0])
        if has_shapes:
            self.shapes.set_title(selection.title)
            work = partial(statistics, scope, GROUPINGS["operator-shapes"], selection.group)
            self._shapes_query.run(
                lambda: replace(work(), is_searched=False), self.shapes.set_table
            )
        self._load_executions(scope, selection)

    def _arrange(self, current: QWidget | None = None) -> None:
        panes = [*self._group_panes, *([self.charts] if self._has_charts else [])]
        self.tabs.set_panes([(self._titles[pane], pane) for pane in panes], current)
        self.setVisible(bool(panes))

    def _open_shape(self, row: int) -> None:
        def activate() -> None:
            self._arrange(self.shapes)
            self.shapes.row_activated.emit(row)

        self._first_click = activate
        self._arrange(self.executions)

    def _load_executions(self, scope: Scope, selection: Selection) -> None:
        if (rows := selection.group) is None:
            return
        self.executions.set_title(f"{selection.title}  {selection.subtitle}".strip())
        if not len(rows):
            self._executions_query.drop()
            self.executions.show_message(
                _(
                    "The profile has only the profiler's summary of these operators, not their "
                    "individual executions."
                )
            )
            return

        def longest_first() -> Table:
            only_communication = bool(np.all(scope.rank.operators["is_communication"][rows]))
            table = (collectives if only_communication else executions)(scope, rows)
            return replace(table, sort="duration", descending=True)

        self._executions_query.run(longest_first, self.executions.set_table)
