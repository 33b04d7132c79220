"""The Kernels page: every distinct kernel against the chip's ceilings."""

from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.roofline_plot import Plot, arithmetic_plot, bandwidth_plot
from ascend_viewer.tables.definitions.efficiency import Roofline, roofline_table
from ascend_viewer.ui.charts.roofline import RooflinePlot
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.kernels.chip_bar import ChipBar
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, column, row, splitter
from ascend_viewer.ui.widgets.data_table import DataTable

_Content = tuple[Roofline, list[Plot | None]]


class KernelsPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._selecting = state.channel(self)
        self.chip = ChipBar(state)
        self.plots = [RooflinePlot(), RooflinePlot()]
        self._cards = [Card(" ", plot, padding=8) for plot in self.plots]
        self._plot_row = QWidget()
        hint = ElidedLabel(_("Scroll to zoom, drag to pan."), "muted")
        self.show_all = button(_("Show all"), self._show_all, "link")
        plots = column(row(*self._cards), row(None, hint, self.show_all), spacing=0)
        plots.setStretch(0, 1)
        self._plot_row.setLayout(plots)
        self.table = DataTable(state, "roofline", title=_("Kernels"))
        self.to_executions = button(_("Show executions"), self._open_selected, "link")
        self.table.bar.insertWidget(self.table.bar.count() - 1, self.to_executions)
        self.over = ElidedLabel(_("Over 100%: the data probably came from the L2 cache."), "muted")
        self.body.addWidget(self.chip)
        panes = (self._plot_row, 1), (self.table, 1)
        self.body.addWidget(splitter(state.settings, "kernels", *panes, vertical=True), 1)
        self.body.addWidget(self.over)
        for plot in self.plots:
            state.theme_changed.connect(plot.redraw)
            plot.clicked.connect(self._select_point)
            plot.double_clicked.connect(partial(self._select, opens_executions=True))
        self.table.row_selected.connect(self._select)
        self.table.row_activated.connect(partial(self._select, opens_executions=True))
        self.chip.unchanged.connect(self.invalidate)

    def refresh(self) -> None:
        assert self.state.scope is not None
        self.to_executions.setEnabled(False)
        self.query(partial(_load, self.state.scope), self._show)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_selection()

    def _show(self, content: _Content) -> None:
        table, plots = content
        self.chip.show_chip(table.chip)
        self.table.set_table(table)
        for card, widget, plot in zip(self._cards, self.plots, plots, strict=True):
            widget.set_plot(plot)
            card.heading.setText(plot.title if plot else "")
            card.setVisible(plot is not None)
        self._plot_row.setVisible(any(plots))
        self.over.setVisible(bool(table) and bool((table.data["ceilingShare"] > 100).any()))
        self._follow_selection()

    def _show_all(self) -> None:
        for plot in self.plots:
            plot.show_all()

    def _follow_selection(self) -> None:
        """Mark the kernel whose executions were selected on another page, or no kernel."""
        table, scope, selection = self.table.table, self.table.scope, self.state.selection
        if not isinstance(table, Roofline) or scope is None:
            return

        def show(kernel: int | None) -> None:
            self.table.select_row(kernel)
            self._mark(kernel)

        rows = selection.operator_rows if selection and selection.rank is scope.rank else None
        self._selecting.run(partial(_kernel_of, table, rows), show)

    def _mark(self, kernel: int | None) -> None:
        for plot in self.plots:
            plot.mark(kernel)
        self.to_executions.setEnabled(kernel is not None)

    def _select_point(self, kernel: int) -> None:
        self.table.change_query(filters=(), search="", grouped_by=None)
        self.table.select_row(kernel)
        self._select(kernel)

    def _open_selected(self) -> None:
        if len(kernels := self.table.selected_rows):
            self._select(int(kernels[0]), opens_executions=True)

    def _select(self, kernel: int, opens_executions: bool = False) -> None:
        table, scope = self.table.table, self.table.scope
        if not isinstance(table, Roofline) or scope is None:
            return
        self._mark(kernel)
        title = table.data["opType"][kernel]
        self._selecting.run(
            lambda: Selection(scope.rank, group=table.operators_of(kernel), title=title),
            partial(self.state.reveal, "operators") if opens_executions else self.state.select,
        )


def _kernel_of(table: Roofline, rows: np.ndarray | None) -> int | None:
    """The kernel that these operators are executions of, if there is just one."""
    if rows is None:
        return None
    kernels = np.unique(table.member_rows[np.isin(table.members, rows)])
    return int(kernels[0]) if len(kernels) == 1 else None


def _load(scope: Scope) -> _Content:
    table = roofline_table(scope)
    return table, [arithmetic_plot(table), bandwidth_plot(table)]


PAGE = KernelsPage
