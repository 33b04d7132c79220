"""A tree of times. Rows are made when their parent opens, so a large tree costs nothing."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from ascend_viewer.analysis.structure.times import PARTS
from ascend_viewer.analysis.structure.tree import Level, Path, Tree
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import display, exact_text
from ascend_viewer.tables.definitions.structure.trees import TreeTable, label_text, unfolded_nodes
from ascend_viewer.ui import icons, theme
from ascend_viewer.ui.charts.painting import RIGHT
from ascend_viewer.ui.widgets.basics import tooltip

_NODE = Qt.ItemDataRole.UserRole
_BAR = 1
_BAR_PX, _WIDE_BAR_PX = 84, 200
_MOST_BESIDE_CHARTS = 5
_LEAST_NAME_PX = 190
_SWATCH_PX = 9
_OPEN_ROWS = 19


class TimeTree(QTreeWidget):
    chosen = Signal(int)
    """A node, by a click or Enter."""
    opened = Signal(int)
    """By a double click."""

    def __init__(self) -> None:
        super().__init__()
        self.setUniformRowHeights(True)
        self.setIndentation(12)
        self.setExpandsOnDoubleClick(False)
        self.setAccessibleName(_("Time by part of the model"))
        self.setObjectName("times")
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setItemDelegateForColumn(_BAR, _Bars(self))
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.table: TreeTable | None = None
        self._keys: Sequence[str] = ()
        self._widths_px: dict[str, int] = {}
        self._items: dict[int, QTreeWidgetItem] = {}
        self.itemExpanded.connect(self._fill)
        self.itemClicked.connect(lambda item: self.chosen.emit(item.data(0, _NODE)))
        self.itemDoubleClicked.connect(lambda item: self.opened.emit(item.data(0, _NODE)))

    @property
    def tree(self) -> Tree | None:
        return None if self.table is None else self.table.tree

    @property
    def node(self) -> int | None:
        return next((item.data(0, _NODE) for item in self.selectedItems()), None)

    def set_table(self, table: TreeTable | None, keys: Sequence[str] = ()) -> None:
        """`keys` are the columns to show. What was open stays open if the tree has it."""
        was_open = self._open_paths()
        self._items, self.table, self._keys = {}, table, keys
        self.clear()
        if table is None or (tree := table.tree) is None:
            return
        self._set_headers(table)
        self.addTopLevelItems([self._item(table, node) for node in tree.children[-1]])
        nodes = [node for node, path in enumerate(tree.paths) if path in was_open]
        for node in nodes or unfolded_nodes(tree, _OPEN_ROWS):
            if node in self._items:
                self._items[node].setExpanded(True)

    def mark(self, node: int | None) -> None:
        if node is None or (tree := self.tree) is None:
            self.clearSelection()
            return
        self._uncover(tree, node)
        with QSignalBlocker(self):
            self.setCurrentItem(self._items[node])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (item := self.currentItem()):
            item.setSelected(True)
            self.chosen.emit(item.data(0, _NODE))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room_for_names()

    def _make_room_for_names(self) -> None:
        """In a narrow window the bars give way, and then the shares: the times say as much."""
        room_px = self.viewport().width() - sum(self._widths_px.values())
        for place, key in enumerate(self._widths_px, _BAR):
            is_dropped = key in ("total", "share") and room_px < _LEAST_NAME_PX
            self.setColumnHidden(place, is_dropped)
            room_px += self._widths_px[key] * is_dropped

    def _open_paths(self) -> set[Path]:
        paths = self.tree.paths if self.tree else []
        return {paths[node] for node, item in self._items.items() if item.isExpanded()}

    def _uncover(self, tree: Tree, node: int) -> None:
        if (parent := int(tree.parents[node])) >= 0:
            self._uncover(tree, parent)
            self._items[parent].setExpanded(True)

    def _set_headers(self, table: TreeTable) -> None:
        columns = [table.column(key) for key in ("total", *self._keys)]
        titles = [_("Exposed Comm.") if c.key == "notOverlapped" else c.heading for c in columns]
        self._widths_px = {}
        self.setColumnCount(1 + len(columns))
        self.setHeaderLabels(["", *titles])
        bar_px = _BAR_PX if len(columns) <= _MOST_BESIDE_CHARTS else _WIDE_BAR_PX
        metrics, header = self.fontMetrics(), self.header()
        for place, (column, title) in enumerate(zip(columns, titles, strict=True), _BAR):
            self.headerItem().setToolTip(place, tooltip(_(column.help or column.title)))
            if place != _BAR:
                self.headerItem().setTextAlignment(place, RIGHT)
            widest = "100.0 %" if column.is_percentage else "888.8 ms"
            largest = display(column, cell(values := table.data[column.key], int(values.argmax())))
            width_px = max(map(metrics.horizontalAdvance, (title, widest, largest))) + 15
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
            self._widths_px[column.key] = bar_px if place == _BAR else width_px
            header.showSection(place)
            header.resizeSection(place, self._widths_px[column.key])
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._make_room_for_names()

    def _fill(self, item: QTreeWidgetItem) -> None:
        if self.table is not None and self.tree and not item.childCount():
            children = self.tree.children[item.data(0, _NODE)]
            item.addChildren([self._item(self.table, node) for node in children])

    def _item(self, table: TreeTable, node: int) -> QTreeWidgetItem:
        assert table.tree is not None
        last, title = table.tree.paths[node][-1], label_text(table.tree, node)
        item = self._items[node] = QTreeWidgetItem([title])
        item.setData(0, _NODE, node)
        item.setData(_BAR, _NODE, node)
        item.setToolTip(0, tooltip(f"{title}\n{_(last.level)}"))
        if last.level in (Level.PHASE, Level.MODE, Level.KIND, Level.BLOCK):
            name = "layers" if last.level is Level.KIND else last.name
            item.setIcon(0, icons.swatch(theme.structure_colour(name), _SWATCH_PX))
        for place, key in enumerate(("total", *self._keys), _BAR):
            column, value = table.column(key), cell(table.data[key], node)
            shown = display(column, value)
            item.setToolTip(place, shown if place == _BAR else exact_text(column, value))
            if place != _BAR:
                item.setText(place, "" if value == 0 else shown)
                item.setTextAlignment(place, RIGHT)
        if table.tree.children[node]:
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        return item


class _Bars(QStyledItemDelegate):
    """Computing, exposed communication and idle time, on the scale of the longest root."""

    def __init__(self, view: TimeTree) -> None:
        super().__init__(view)
        self._view = view

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if (tree := self._view.tree) is None:
            return
        area, colours = QRectF(option.rect).adjusted(4, 0, -4, 0), theme.current()
        left_px, scale = area.left(), area.width() / max(tree.longest_ns, 1)
        fills = colours.computing, colours.communication, colours.idle
        for part, colour in zip(PARTS, fills, strict=True):
            width_px = float(tree.figures[part][index.data(_NODE)]) * scale
            painter.fillRect(QRectF(left_px, area.center().y() - 5, width_px, 10), QColor(colour))
            left_px += width_px
