"""The Kernels page: a verdict on the selected kernel, its evidence, and every distinct kernel."""

import importlib
from functools import partial
from typing import Any

import msgspec
from PySide6.QtGui import QShowEvent

from ascend_viewer.analysis.kernels.launch import is_kernel_capture
from ascend_viewer.analysis.kernels.pipes import counter_means
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.typed_work import TypedWork
from ascend_viewer.tables.definitions.kernels.bounds import KernelBounds
from ascend_viewer.tables.definitions.kernels.efficiency import Roofline
from ascend_viewer.tables.definitions.kernels.estimates import kernels_with_estimates, key_of_row
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.kernels.detail import MODULES, DetailTab, Kernel
from ascend_viewer.ui.pages.kernels.headline import Headline, Wording, wording_of
from ascend_viewer.ui.pages.kernels.launch.pane import Description, LaunchPane
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, splitter
from ascend_viewer.ui.widgets.data_table import DataTable
from ascend_viewer.ui.widgets.tabs import Tabs

_TABS = [tab for name in MODULES for tab in importlib.import_module(f"{__package__}.{name}").TABS]
_FEW_ROWS = 4
_LINES_AROUND_ROWS = 4
_UNLIMITED_PX = 2**24 - 1

_Tables = tuple[KernelBounds, Roofline]
_Details = tuple[Kernel, Wording, list[Any]]


class _Choices(msgspec.Struct):
    tab: str = ""
    """The title of the tab that the user chose, in English."""
    launch: int = 0
    """The chosen launch of a kernel capture."""


class KernelsPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._selecting = state.channel(self)
        self._choices = _Choices()
        self._tables: _Tables | None = None
        self._identity: tuple[str, int | None] | None = None
        """The selected kernel's `work_key` and blocks, by which another scope finds it again."""
        self._described: Rank | None = None
        """The kernel capture that was last shown whole."""
        self.kernel: Kernel | None = None
        self.headline, self.tabs = Headline(), Tabs()
        self.details: list[DetailTab] = [tab(state) for tab in _TABS]
        card = Card("", self.headline, self.tabs, self.tabs.stack)
        card.body.setStretchFactor(self.tabs.stack, 1)
        self.table = DataTable(state, "kernel-bounds", title=_("Kernels"))
        panes = (card, 8), (self.table, 5)
        self._of_model, self.launch = (
            splitter(state.settings, "kernels", *panes, vertical=True),
            LaunchPane(state),
        )
        self.body.addWidget(self._of_model, 1)
        self.body.addWidget(self.launch, 1)
        self.launch.launch_chosen.connect(self._choose_launch)
        self.launch.tab_chosen.connect(self._keep_title)
        for tab in self.details:
            self.tabs.stack.addWidget(tab)
            tab.kernel_picked.connect(self._pick)
            tab.kernel_opened.connect(partial(self._select, opens_executions=True))
            tab.work_typed.connect(self._keep_work)
        self._is_presenting = False
        self.tabs.currentChanged.connect(self._keep_tab)
        self.headline.opened.connect(self._open_executions)
        self.table.row_selected.connect(self._select)
        self.table.row_activated.connect(partial(self._select, opens_executions=True))

    def restore(self) -> None:
        self._choices = self.recall(_Choices)
        self.invalidate()

    def refresh(self) -> None:
        assert self.state.scope is not None
        scope = self.state.scope
        is_capture = is_kernel_capture(scope.rank)
        self._of_model.setVisible(not is_capture)
        self.launch.setVisible(is_capture)
        if is_capture:
            self._tables = self.kernel = None
            number = self._choices.launch if scope.launch is None else scope.launch
            self.query(partial(self.launch.describe, scope, number), self._show_launch)
            if scope.rank is not self._described:
                self.query(partial(self.launch.preview, scope, number), self._preview, "preview")
            return
        self.query(partial(kernels_with_estimates, scope), self._show)

    def release(self) -> None:
        self._tables = self.kernel = self._described = None
        for tab in self.details:
            tab.release()
        self.launch.release()

    def reveal(self, selection: Selection) -> None:
        self._follow_selection()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self.is_loading:
            self._follow_selection()

    def _preview(self, description: Description | None) -> None:
        if description is not None and self.is_loading:
            self.show_content()
            self.launch.present(description, self._choices.tab)

    def _show_launch(self, description: Description | None) -> None:
        self._described = self.state.scope.rank if self.state.scope else None
        if description is None:
            self.show_message(_("The capture could not be read. The notices say why."))
        else:
            self.launch.present(description, self._choices.tab)

    def _choose_launch(self, number: int) -> None:
        self._choices.launch = number
        self.remember(self._choices)
        self.invalidate()

    def _show(self, tables: _Tables) -> None:
        table = tables[0]
        if not table:
            self.release()
            self.show_message(table.why_empty)
            return
        self._tables = tables
        self.table.set_table(table)
        self._fit_table(len(table))
        self._follow_selection()

    def _fit_table(self, row_count: int) -> None:
        """Limits the height of a short table, which leaves its room to the details."""
        lines = row_count + _LINES_AROUND_ROWS + (row_count > 1)  # and one of totals
        needed_px = lines * self.table.grid.verticalHeader().defaultSectionSize()
        self.table.setMaximumHeight(needed_px if row_count <= _FEW_ROWS else _UNLIMITED_PX)

    def _follow_selection(self) -> None:
        """Show the kernel selected on another page, else the one shown before, else the largest."""
        if self._tables is None:
            return
        table, selection, identity = self._tables[0], self.state.selection, self._identity
        assert table.scope is not None
        rows = selection.operator_rows if selection and selection.rank is table.scope.rank else None

        def find() -> int:
            row = None if rows is None else table.row_of(rows)
            return _row_like(table, identity) if row is None else row

        def show(row: int) -> None:
            self.table.select_row(row)
            self._describe(row)

        self._selecting.run(find, show)

    def _describe(self, row: int) -> None:
        assert self._tables is not None
        (table, roofline), tabs = self._tables, self.details

        def gather() -> _Details:
            assert table.scope is not None
            cells, operators = table.data.row(row), table.operators_of(row)
            counters = counter_means(table.scope.rank.operators, operators)
            judged, typed = (
                table.judged.row(row),
                dict(table.scope.typed_work).get(key_of_row(cells)),
            )
            kernel = Kernel(
                table.scope, table, roofline, row, cells, judged, operators, counters, typed
            )
            return kernel, wording_of(kernel), [tab.describe(kernel) for tab in tabs]

        self.query(gather, self._present, channel="details")

    def _present(self, details: _Details) -> None:
        self.kernel, wording, descriptions = details
        self._identity = key_of_row(self.kernel.cells), self.kernel.cells["blockNum"]
        self.headline.present(wording)
        shown = []
        for tab, description in zip(self.details, descriptions, strict=True):
            if description is not None:
                tab.present(description)
                shown.append(tab)
        chosen = next((tab for tab in shown if tab.title == self._choices.tab), shown[0])
        self._is_presenting = True
        self.tabs.set_panes([(_(tab.title), tab) for tab in shown], chosen)
        self._is_presenting = False

    def _keep_tab(self) -> None:
        tab = self.tabs.stack.currentWidget()
        if not self._is_presenting and isinstance(tab, DetailTab):
            self._keep_title(tab.title)

    def _keep_title(self, title: str) -> None:
        self._choices.tab = title
        self.remember(self._choices)

    def _keep_work(self, typed: TypedWork | None) -> None:
        if self.kernel is not None:
            key = key_of_row(self.kernel.cells)
            others = {other: work for other, work in self.state.typed_work if other != key}
            self.state.set_typed_work(others | ({key: typed} if typed else {}))

    def _pick(self, row: int) -> None:
        self.table.change_query(filters=(), search="", grouped_by=None)
        self.table.select_row(row)
        self._select(row)

    def _open_executions(self) -> None:
        if self.kernel is not None:
            self._select(self.kernel.row, opens_executions=True)

    def _select(self, row: int, opens_executions: bool = False) -> None:
        if self._tables is None or (scope := (table := self._tables[0]).scope) is None:
            return
        self._describe(row)
        title = table.data["opType"][row] or ""
        self._selecting.run(
            lambda: Selection(scope.rank, group=table.operators_of(row), title=title),
            partial(self.state.reveal, "operators") if opens_executions else self.state.select,
        )


def _row_like(table: KernelBounds, identity: tuple[str, int | None] | None) -> int:
    data = table.data
    if identity is not None:
        of_type = data["opType"].where(lambda kind: identity[0].startswith(f"{kind}|"))
        for row in of_type.nonzero()[0][:1000].tolist():
            if (key_of_row(cells := data.row(row)), cells["blockNum"]) == identity:
                return row
    return int(data["totalTime"].argmax())


PAGE = KernelsPage
