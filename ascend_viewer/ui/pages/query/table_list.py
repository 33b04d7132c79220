"""The tables that a query can name. A table's columns are found when it is opened or named."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, TableSpec
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import tooltip


class TableList(QTreeWidget):
    name_chosen = Signal(str)
    names_changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(columnCount=2)
        self._state = state
        self._specs: dict[str, TableSpec] = {}
        self._items: dict[str, QTreeWidgetItem] = {}
        self._columns: dict[str, list[Column] | None] = {}
        """None while the table is being built."""
        self.setAccessibleName(_("Tables"))
        self.setHeaderHidden(True)
        self.setExpandsOnDoubleClick(False)
        self.setIndentation(14)
        self.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("operator_type_shapes 100,000") + 40
        )
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemExpanded.connect(lambda item: self.find_columns([item.text(0)]))
        self.itemActivated.connect(self._choose)

    @property
    def names(self) -> list[str]:
        """The names of the tables, and of the columns that have been found."""
        return [*self._specs, *(c.key for some in self._columns.values() for c in some or ())]

    def show_tables(self, specs: dict[str, TableSpec]) -> None:
        """Lists these tables. Those that were open stay open."""
        opened = {name for name, item in self._items.items() if item.isExpanded()}
        self.clear()
        self._specs, self._items, self._columns = specs, {}, {}
        for name, spec in specs.items():
            item = self._items[name] = QTreeWidgetItem(self, [name])
            item.setToolTip(0, tooltip(_(spec.title)))
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            item.setExpanded(name in opened)
        self.names_changed.emit()

    def find_columns(self, words: Iterable[str]) -> None:
        """Finds, in the background, the columns of the tables that are among these words."""
        for name in self._specs.keys() & words - self._columns.keys():
            if scope := self._state.scope:
                self._columns[name] = None
                self._state.channel(self).run(
                    partial(_columns_of, self._specs[name], scope),
                    partial(self._show_columns, name, self._items[name]),
                    partial(self._show_failure, name, self._items[name]),
                )

    def _show_failure(self, name: str, item: QTreeWidgetItem, error: Exception) -> None:
        """Closes a table that could not be built, so that opening it tries again."""
        if self._items.get(name) is item:
            del self._columns[name]
            item.setExpanded(False)
            item.setToolTip(0, tooltip(str(error) or _("Loading was cancelled.")))

    def _show_columns(
        self, name: str, item: QTreeWidgetItem, found: tuple[list[Column], int, str]
    ) -> None:
        if self._items.get(name) is not item:
            return
        columns, row_count, why_empty = found
        self._columns[name] = columns
        self._set_remark(item, f"{row_count:,}")
        item.setToolTip(1, tooltip(_("Rows in scope") if row_count else why_empty))
        for column in columns:
            child = QTreeWidgetItem(item, [column.key])
            self._set_remark(child, column.exact_unit or "")
            about = [column.key, _(column.help) if column.help else _(column.title)]
            child.setToolTip(0, tooltip("\n".join(dict.fromkeys(about))))
        self.names_changed.emit()

    def _set_remark(self, item: QTreeWidgetItem, text: str) -> None:
        item.setText(1, text)
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setForeground(1, self.palette().placeholderText())

    def _choose(self, item: QTreeWidgetItem) -> None:
        self.name_chosen.emit(item.text(0))


def _columns_of(spec: TableSpec, scope: Scope) -> tuple[list[Column], int, str]:
    table = spec.build(scope)
    return list(table.columns), len(table), table.why_empty
