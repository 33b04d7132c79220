"""A view's rows as a Qt model."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import display, exact_text
from ascend_viewer.tables.colour_keys import COLOUR_KEY, IS_NOISE
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui.widgets.basics import tooltip
from ascend_viewer.ui.widgets.table_contents import Contents, ScreenColumn

Index = QModelIndex | QPersistentModelIndex

# Looking a Qt enum up costs more than painting the cell.
_DISPLAY = Qt.ItemDataRole.DisplayRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_ROOT = QModelIndex()


class TableModel(QAbstractTableModel):
    view: View | None = None
    columns: Sequence[ScreenColumn] = ()
    has_swatches = False
    marks_noise = False

    def set_contents(self, contents: Contents | None) -> None:
        self.beginResetModel()
        self.view, self.columns = (contents.view, contents.columns) if contents else (None, ())
        self.has_swatches = contents is not None and COLOUR_KEY in contents.view.table.data
        self.marks_noise = contents is not None and IS_NOISE in contents.view.table.data
        self.endResetModel()

    def column(self, index: int) -> Column:
        return self.columns[index].column

    def value(self, row: int, key: str) -> Any:
        assert self.view is not None
        return cell(self.view.table.data[key], self.view.rows.item(row))

    def text(self, row: int, index: int) -> str:
        column = self.column(index)
        return display(column, self.value(row, column.key))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if self.view is None or parent.isValid() else len(self.view)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.text(index.row(), index.column())
        if role == _TOOLTIP:
            column = self.column(index.column())
            return tooltip(_cell_tooltip(column, self.value(index.row(), column.key)))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP) or orientation != Qt.Orientation.Horizontal:
            return None
        if not 0 <= section < self.columnCount():
            return None
        column = self.column(section)
        return tooltip(_header_tooltip(column)) if role == _TOOLTIP else column.heading


def _cell_tooltip(column: Column, value: Any) -> str:
    if value is None:
        return _("Unknown")
    if column.is_shape:
        return f"{display(column, value)}\n{value}".strip()
    return exact_text(column, value)


def _header_tooltip(column: Column) -> str:
    in_files = _("In files and commands: {key}")
    if column.exact_unit:
        in_files = _("In files and commands: {key}, in {unit}")
    lines = [column.heading, _(column.help) if column.help else ""]
    if column.kind is Kind.PERCENT and column.adds_up:
        lines.append(_("The bars are scaled so that the largest share fills its cell."))
    lines.append(in_files.format(key=column.key, unit=column.exact_unit))
    return "\n".join(filter(None, lines))
