"""The Host page: why the device waited, and where the host spent its time."""

from collections.abc import Sequence
from functools import partial

import msgspec
from PySide6.QtCore import QSignalBlocker

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.host import GAPS
from ascend_viewer.ui.pages.host.gaps import GapsTab
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import row
from ascend_viewer.ui.widgets.span_table import SpanTable
from ascend_viewer.ui.widgets.tabs import Tabs

_TABS = (GAPS, "framework-operators", "api")
"""The named table on each tab."""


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
        """Until the user picks a tab, the first that has rows is shown."""
        scope, chosen = self.state.scope, self.recall(_Choices).table
        assert scope is not None
        self.query(
            partial(_first_with_rows, scope, [chosen] if chosen in _TABS else _TABS), self._show
        )

    def restore(self) -> None:
        self.invalidate()

    def reveal(self, selection: Selection) -> None:
        if selection.subject == GAPS:
            self.tabs.setCurrentIndex(0)

    def _show(self, found: tuple[str, Table]) -> None:
        index = _TABS.index(found[0])
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(index)
        self.tabs.stack.setCurrentIndex(index)
        (self.gaps, self.framework, self.api)[index].set_table(found[1])

    def _on_tab(self, index: int) -> None:
        self.remember(_Choices(_TABS[index]))
        if index:
            (self.framework, self.api)[index - 1].show_message(_("Loading…"))
        self.invalidate()


def _first_with_rows(scope: Scope, names: Sequence[str]) -> tuple[str, Table]:
    """Builds these tables in turn, and returns the first with rows, or else the first."""
    first = names[0], find_table(names[0]).build(scope)
    others = ((name, find_table(name).build(scope)) for name in names[1:])
    return first if first[1] else next((found for found in others if found[1]), first)


PAGE = HostPage
