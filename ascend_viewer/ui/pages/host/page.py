"""The Host page: why the device waited, and where the host spent its time."""

from functools import partial

import msgspec
from PySide6.QtCore import QSignalBlocker

from ascend_viewer.i18n import _
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.host import GAPS
from ascend_viewer.ui.pages.host.gaps import GapsTab
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import row
from ascend_viewer.ui.widgets.span_table import SpanTable
from ascend_viewer.ui.widgets.tabs import Tabs

_TABS = {
    GAPS: ("operators",),
    "framework-operators": ("framework_calls", "reported_framework"),
    "api": ("calls", "reported_calls"),
}
"""The named table on each tab, and the model's tables that can fill it."""


class _Choices(msgspec.Struct):
    table: str | None = None


class HostPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.gaps = GapsTab(state)
        self.framework, self.api = SpanTable(state, "framework-operators"), SpanTable(state, "api")
        for table in (self.framework, self.api):
            table.to_timeline.setText(_("Show the longest call"))
        self.tabs = Tabs(
            (_("Idle gaps"), self.gaps),
            (_("Framework operators"), self.framework),
            (_("CANN calls"), self.api),
        )
        self.body.addLayout(row(self.tabs, None))
        self.body.addWidget(self.tabs.stack, 1)
        self.tabs.currentChanged.connect(self._on_tab)

    def refresh(self) -> None:
        """Until the user picks a tab, the first that the rank can fill is shown."""
        scope = self.state.scope
        assert scope is not None
        filled = (name for name in _TABS if any(map(scope.rank.provides, _TABS[name])))
        name = self.recall(_Choices).table
        name = name if name in _TABS else next(filled, GAPS)
        index = list(_TABS).index(name)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(index)
        self.tabs.stack.setCurrentIndex(index)
        pane = (self.gaps, self.framework, self.api)[index]
        self.query(partial(find_table(name).build, scope), pane.set_table)

    def restore(self) -> None:
        self.invalidate()

    def reveal(self, selection: Selection) -> None:
        if selection.subject == GAPS:
            self.tabs.setCurrentIndex(0)

    def _on_tab(self, index: int) -> None:
        self.remember(_Choices(list(_TABS)[index]))
        if index:
            (self.framework, self.api)[index - 1].show_message(_("Loading…"))
        self.invalidate()


PAGE = HostPage
