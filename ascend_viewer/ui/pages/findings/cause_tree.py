"""The `diagnosis` table as a tree, with a bar behind each share."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from ascend_viewer.analysis.diagnosis.tree import COMMUNICATION, COMPUTING
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text, exact_text
from ascend_viewer.tables.table import Table
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import RIGHT
from ascend_viewer.ui.widgets.basics import tooltip

_ROW = Qt.ItemDataRole.UserRole
_CAUSE, _TIME, _SHARE, _SAVING = range(4)
_OPEN_SHARE = 15
"""In percent: a node with this much of the time is open at first."""


class CauseTree(QTreeWidget):
    chosen = Signal(int)
    """A row of the table's data."""

    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.setObjectName("times")
        self.setAccessibleName(_("Causes"))
        self.setUniformRowHeights(True)
        self.setIndentation(12)
        self.setHeaderLabels([_("Cause"), _("Time"), _("Share"), _("Max Saving")])
        self.setItemDelegateForColumn(_SHARE, _ShareBars(self))
        header, metrics = self.header(), self.fontMetrics()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(_CAUSE, QHeaderView.ResizeMode.Stretch)
        for place, widest in ((_TIME, "888.8 ms"), (_SHARE, "100.0%"), (_SAVING, "888.8 ms")):
            texts = widest, self.headerItem().text(place)
            header.resizeSection(place, max(map(metrics.horizontalAdvance, texts)) + 14)
            self.headerItem().setTextAlignment(place, RIGHT)
        saving_help = _("What the findings on this node and below it could save, as an estimate.")
        self.headerItem().setToolTip(_TIME, tooltip(_("A node's children add up to it.")))
        self.headerItem().setToolTip(_SAVING, tooltip(saving_help))
        self.currentItemChanged.connect(self._announce)

    def set_table(self, table: Table | None) -> None:
        self.table = table
        with QSignalBlocker(self):
            self.clear()
        if table is None:
            return
        items: dict[str | None, QTreeWidgetItem] = {None: self.invisibleRootItem()}
        for row in range(len(table.data)):
            node = table.data.row(row)
            item = items[node["node"]] = self._item(table, row, items[node["parent"]])
            item.setExpanded(node["depth"] < 2 or node["share"] >= _OPEN_SHARE)

    def choose_rule(self, rule: str | None) -> None:
        """Select the node on which that rule saves most, or else the root."""
        if self.table is None or not len(data := self.table.data):
            return
        row = int((data["saving"].clip(0) * data["rule"].isin(rule or "")).argmax())
        items = self.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
        with QSignalBlocker(self):
            self.setCurrentIndex(QModelIndex())
        self.setCurrentItem(next(item for item in items if item.data(_SHARE, _ROW) == row))

    def _item(self, table: Table, row: int, parent: QTreeWidgetItem) -> QTreeWidgetItem:
        node = table.data.row(row)
        title = node["title"]
        if node["rule"] and not node["node"].endswith(f"/{node['rule']}"):
            title = f"{title} · {node['rule']}"
        time, share = duration_text(node["time"]), f"{node['share']:.1f}%"
        saving = duration_text(node["saving_below_ns"]) if node["saving_below_ns"] else ""
        item = QTreeWidgetItem(parent, [title, time, share, saving])
        item.setData(_SHARE, _ROW, row)
        item.setToolTip(_CAUSE, tooltip(title))
        item.setToolTip(_TIME, exact_text(table.column("time"), node["time"]))
        for place in (_TIME, _SHARE, _SAVING):
            item.setTextAlignment(place, RIGHT)
        return item

    def _announce(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self.chosen.emit(item.data(_SHARE, _ROW))


class _ShareBars(QStyledItemDelegate):
    def __init__(self, tree: CauseTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if self._tree.table is None:
            return
        node, colours = self._tree.table.data.row(index.data(_ROW)), theme.current()
        fills = {COMPUTING: colours.computing, COMMUNICATION: colours.communication}
        if node["depth"]:
            bar, fill = QRectF(option.rect).adjusted(2, 2, 0, -2), fills.get(node["part"])
            bar.setWidth(bar.width() * node["share"] / 100)
            colour = QColor(fill or colours.idle)
            colour.setAlphaF(0.4)
            painter.fillRect(bar, colour)
