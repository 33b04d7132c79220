"""The Capture page: what was found, what is missing, and the decoded records."""

from functools import partial

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.capture.header import CaptureHeader
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, label, splitter
from ascend_viewer.ui.widgets.span_table import SpanTable

_RAW_TABLES = ("inventory", "health")
_OTHER_TABLES = ("sources", "tasks", "communication-tasks", "fusions", "steps")
_NAME = Qt.ItemDataRole.UserRole


class _Choices(msgspec.Struct):
    table: str = ""


class CapturePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.header = CaptureHeader()
        self.names = QListWidget()
        self.names.setAccessibleName(_("Tables"))
        self._tables: dict[str, SpanTable] = {}
        self._table_stack = QStackedWidget()
        lower = splitter(
            state.settings,
            "capture-tables",
            (Card("", self.names, padding=4), 1),
            (self._table_stack, 5),
        )
        self.body.addWidget(self.header)
        self.body.addWidget(lower, 1)
        self.names.currentItemChanged.connect(self._load_table)

    @property
    def table(self) -> SpanTable:
        name = self.names.currentItem().data(_NAME)
        if name not in self._tables:
            self._tables[name] = table = SpanTable(
                self.state, name, title=self.names.currentItem().text()
            )
            self._table_stack.addWidget(table)
            table.tab_after(self.names)
            if name == "inventory":
                table.row_activated.connect(self._show_records)
                table.bar.insertWidget(
                    2, label(_("Double-click a row to see its records."), "muted")
                )
        return self._tables[name]

    def choose(self, name: str) -> bool:
        for item in map(self.names.item, range(self.names.count())):
            if item.data(_NAME) == name:
                self.names.setCurrentItem(item)
                return True
        return False

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.query(lambda: (self.header.describe(scope), _table_titles(scope)), self._show)

    def restore(self) -> None:
        self.invalidate()

    def _show(self, found: tuple) -> None:
        description, titles = found
        self.header.present(description)
        chosen = self.recall(_Choices).table
        self.names.clear()
        has_heading = False
        for name, title in titles.items():
            if name.startswith(RECORDS_PREFIX) and not has_heading:
                (heading := QListWidgetItem("", self.names)).setFlags(Qt.ItemFlag.NoItemFlags)
                self.names.setItemWidget(heading, text := label(_("Records"), "heading"))
                text.setIndent(2)
                has_heading = True
            QListWidgetItem(title, self.names).setData(_NAME, name)
        if not self.choose(chosen):
            self.names.setCurrentRow(0)

    def _load_table(self, item: QListWidgetItem | None) -> None:
        if item is None or (scope := self.state.scope) is None:
            return
        table = self.table
        self.remember(_Choices(table.name if self.names.currentRow() else ""))
        table.show_message(_("Loading…"))
        self._table_stack.setCurrentWidget(table)
        self.query(partial(_build, scope, table.name), table.set_table, channel="table")

    def _show_records(self, data_row: int) -> None:
        if (inventory := self.table.table) is None:
            return
        kind = inventory.data["kind"][data_row]
        names = (self.names.item(row).data(_NAME) or "" for row in range(self.names.count()))
        # A kind that mixes types of record has a table for each, named `KIND.TYPE`.
        typed = (name for name in names if name.startswith(f"{RECORDS_PREFIX}{kind}."))
        if not (self.choose(f"{RECORDS_PREFIX}{kind}") or any(map(self.choose, typed))):
            self.state.message_posted.emit(_("{kind} has no table of records.").format(kind=kind))


def _build(scope: Scope, name: str) -> Table:
    return find_table(name, scope).build(scope)


def _table_titles(scope: Scope) -> dict[str, str]:
    names = (*_RAW_TABLES, *_OTHER_TABLES) if scope.rank.process.raw_source else _OTHER_TABLES
    titles = {name: _(find_table(name).title) for name in names}
    return titles | {f"{RECORDS_PREFIX}{kind}": kind for kind in scope.rank.record_kinds}


PAGE = CapturePage
