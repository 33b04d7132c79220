"""A table header with a filter box under each title."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView

from ascend_viewer.i18n import _
from ascend_viewer.tables.table import Column
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import tooltip
from ascend_viewer.ui.widgets.table_model import PADDING_PX

ARROW_PX = 12


class _FilterBox(QLineEdit):
    focused = Signal()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()


class FilterHeader(QHeaderView):
    filter_edited = Signal(str, str)
    """A column's key and its new text."""

    def __init__(self, table: QTableView, has_filters: bool) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self.boxes: dict[str, QLineEdit] = {}
        """Made as their columns scroll into view: fifty at once would stall the window."""
        self._table = table
        self._has_filters = has_filters
        self._texts: Mapping[str, str] = {}
        self._columns: Sequence[Column] = ()
        self._sort: tuple[str | None, bool] = (None, False)
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(40)
        self.geometriesChanged.connect(self.place_boxes)
        table.horizontalScrollBar().valueChanged.connect(
            self.place_boxes, Qt.ConnectionType.QueuedConnection
        )

    def set_columns(self, columns: Sequence[Column]) -> None:
        for box in self.boxes.values():
            box.hide()
            box.deleteLater()
        self._columns, self.boxes = columns, {}

    def show_filters(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        for key, box in self.boxes.items():
            if box.text() != texts.get(key, ""):
                box.setText(texts.get(key, ""))

    def show_sort(self, key: str | None, descending: bool) -> None:
        self._sort = key, descending
        self.viewport().update()

    def place_boxes(self) -> None:
        is_in_reach = self._has_filters
        for index, column in enumerate(self._columns):
            left_px, width_px = self.sectionViewportPosition(index), self.sectionSize(index)
            if is_in_reach and column.key not in self.boxes:
                self.boxes[column.key] = self._box(column, index)
            if box := self.boxes.get(column.key):
                box.setGeometry(left_px + 4, self._title_px - 2, width_px - 8, self._box_px)
                box.setVisible(width_px > 0)
            # The first one out of sight is made too, so that Tab has somewhere to go.
            is_in_reach &= left_px < self.width() or width_px == 0

    def sizeHint(self) -> QSize:
        return QSize(0, self._title_px + (self._box_px + 3 if self._has_filters else 0))

    def paintSection(self, painter: QPainter, rect: QRect, index: int) -> None:
        if index >= len(self._columns):
            return
        colours, column = theme.current(), self._columns[index]
        painter.fillRect(rect, QColor(colours.panel))
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, QColor(colours.border))
        painter.fillRect(
            rect.right(), rect.top() + 6, 1, self._title_px - 12, QColor(colours.border)
        )
        title = QRect(
            rect.left() + PADDING_PX, rect.top(), rect.width() - 2 * PADDING_PX, self._title_px
        )
        is_sorted = column.key == self._sort[0]
        if is_sorted:
            title.setRight(title.right() - ARROW_PX + PADDING_PX // 2)
            self._paint_arrow(painter, QPointF(title.right() + 8, title.center().y() + 1))
        side = Qt.AlignmentFlag.AlignRight if column.is_numeric else Qt.AlignmentFlag.AlignLeft
        text = self.fontMetrics().elidedText(
            column.heading, Qt.TextElideMode.ElideMiddle, title.width()
        )
        painter.setPen(QColor(colours.text if is_sorted else colours.muted))
        painter.drawText(title, side | Qt.AlignmentFlag.AlignVCenter, text)

    @property
    def _title_px(self) -> int:
        return self.fontMetrics().height() + 12

    @property
    def _box_px(self) -> int:
        return self.fontMetrics().height() + 5

    def _scroll_to(self, index: int) -> None:
        bar, left_px = self._table.horizontalScrollBar(), self.sectionPosition(index)
        least_px = left_px + self.sectionSize(index) - self.width()
        bar.setValue(min(max(bar.value(), least_px), left_px))

    def _box(self, column: Column, index: int) -> QLineEdit:
        box = _FilterBox(self._texts.get(column.key, ""), self.viewport())
        box.setPlaceholderText("> <" if column.is_numeric else _("filter"))
        self.setTabOrder(next(reversed(self.boxes.values()), self._table), box)
        box.focused.connect(lambda: self._scroll_to(index))
        box.setProperty("role", "filter")
        box.setAccessibleName(_("Filter {column}").format(column=column.heading))
        if column.is_numeric:
            box.setAlignment(Qt.AlignmentFlag.AlignRight)
            box.setToolTip(tooltip(_("Keep a number or a range: 5, >5, <5 or 5..9")))
        box.textEdited.connect(lambda text: self.filter_edited.emit(column.key, text))
        return box

    def _paint_arrow(self, painter: QPainter, centre: QPointF) -> None:
        tip = 2.5 if self._sort[1] else -2.5
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current().accent))
        painter.drawPolygon([centre + QPointF(x, y) for x, y in ((-4, -tip), (4, -tip), (0, tip))])
        painter.restore()
