"""A table header with a filter box under each title."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.tables.table import Column, Kind
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import mark_invalid, tooltip
from ascend_viewer.ui.widgets.cell_painter import LEFT, PADDING_PX, RIGHT

ARROW_PX = 10


def two_lines(title: str, metrics: QFontMetrics) -> tuple[str, str]:
    """Splits a title where it is narrowest: after a space or an underscore, or in Chinese."""
    places = [
        place
        for place in reversed(range(1, len(title)))
        if title[place - 1] in " _" or (title[place] >= "一" and len(title) > 4)
    ]
    ways = [(title, ""), *((title[:place].rstrip(), title[place:]) for place in places)]
    return min(ways, key=lambda lines: max(map(metrics.horizontalAdvance, lines)))


def filter_hint(column: Column) -> str:
    """One line that says what the column's box takes."""
    if column.kind is Kind.FLAG:
        return _("Type yes or no.")
    if not column.is_numeric:
        return _(
            "Type text to find, ==text for an exact match, !text to exclude it, or ~ and a "
            "regular expression."
        )
    if column.time_decimals or column.kind is Kind.BYTES:
        hint = _("Type >5 {example}, <5 {example} or 5..9 {example}. A bare number is in {unit}.")
        return hint.format(example="ms" if column.time_decimals else "MiB", unit=column.exact_unit)
    return _("Type 5, >5, <5, 5..9 or !=5.")


class _FilterBox(QLineEdit):
    focus_changed = Signal(bool)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.focus_changed.emit(False)


class _FrozenTitle(QWidget):
    """Covers the titles and boxes that have scrolled under the name column."""

    def __init__(self, header: "FilterHeader") -> None:
        super().__init__(header.viewport())
        self._header = header
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._header.paintSection(painter, self.rect(), self._header.name_index)
            paint_frozen_edge(painter, self.rect())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._header.sectionClicked.emit(self._header.name_index)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Swallows the release, which the header would take for the column underneath."""


def paint_frozen_edge(painter: QPainter, column: QRect) -> None:
    painter.fillRect(
        column.right(), column.top(), 1, column.height(), QColor(theme.current().faint)
    )


class FilterHeader(QHeaderView):
    filter_edited = Signal(str, str)
    """A column's key and its new text."""
    hint_changed = Signal(str)
    """What the box that has the focus takes; empty once none has it."""

    def __init__(self, table: QTableView) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self.boxes: dict[str, QLineEdit] = {}
        """The boxes by column key, made as they scroll into view: fifty at once would stall."""
        self.name_index = 0
        self._table = table
        self._has_filters = False
        self._line_count = 1
        self._texts: Mapping[str, str] = {}
        self._invalid_keys: Collection[str] = ()
        self._columns: Sequence[Column] = ()
        self._sort: tuple[str | None, bool] = (None, False)
        self._frozen_title = _FrozenTitle(self)
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(40)
        self.geometriesChanged.connect(self.place_boxes)

    @property
    def frozen_px(self) -> int:
        """The width of the name column while it is held at the left edge, and otherwise 0."""
        if not self._columns or self.sectionViewportPosition(self.name_index) >= 0:
            return 0
        return self._freezable_px

    def index_at(self, point: QPoint) -> int:
        return self.name_index if point.x() < self.frozen_px else self.logicalIndexAt(point.x())

    def set_columns(self, columns: Sequence[Column], has_filters: bool) -> None:
        for box in self.boxes.values():
            box.hide()
            box.deleteLater()
        self._columns, self._has_filters, self.boxes = columns, has_filters, {}

    def show_filters(self, texts: Mapping[str, str], invalid_keys: Collection[str]) -> None:
        self._texts, self._invalid_keys = texts, invalid_keys
        for key, box in self.boxes.items():
            self._fill(box, key)

    def show_sort(self, key: str | None, descending: bool) -> None:
        self._sort = key, descending
        self.viewport().update()

    def fit_titles(self) -> None:
        """Take a second line if a title needs it."""
        is_wrapped = any(
            self.sectionSize(index) and len(self._lines(index)) > 1
            for index in range(len(self._columns))
        )
        if self._line_count != 1 + is_wrapped:
            self._line_count = 1 + is_wrapped
            self._table.updateGeometries()
        self.place_boxes()

    def place_boxes(self) -> None:
        is_in_reach, frozen_px = True, self.frozen_px
        top_px, height_px = self._title_px - 2, self._box_px
        for index, column in enumerate(self._columns if self._has_filters else ()):
            left_px, width_px = self.sectionViewportPosition(index), self.sectionSize(index)
            if is_in_reach and width_px and column.key not in self.boxes:
                self.boxes[column.key] = self._box(column, index)
            if box := self.boxes.get(column.key):
                box_px = 0 if frozen_px and index == self.name_index else left_px
                box.setGeometry(box_px + 4, top_px, width_px - 8, height_px)
                box.setVisible(width_px > 0)
            # The first one out of sight is made too, so that Tab has somewhere to go.
            is_in_reach &= left_px < self.width() or width_px == 0
        self._frozen_title.setVisible(frozen_px > 0)
        if frozen_px:
            self._frozen_title.setGeometry(0, 0, frozen_px, self.height())
            self._frozen_title.setToolTip(
                self.model().headerData(
                    self.name_index, self.orientation(), Qt.ItemDataRole.ToolTipRole
                )
            )
            self._frozen_title.raise_()
            if box := self.boxes.get(self._columns[self.name_index].key):
                box.raise_()

    def sizeHint(self) -> QSize:
        return QSize(0, self._title_px + (self._box_px + 3 if self._has_filters else 0))

    def paintSection(self, painter: QPainter, rect: QRect, index: int) -> None:
        if index >= len(self._columns):
            return
        colours, column, metrics = theme.current(), self._columns[index], self.fontMetrics()
        painter.fillRect(rect, QColor(colours.panel))
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, QColor(colours.border))
        painter.fillRect(
            rect.right(), rect.top() + 6, 1, self._title_px - 12, QColor(colours.border)
        )
        line = QRect(rect.left() + PADDING_PX, 0, self._room_px(index), metrics.height())
        line.moveBottom(rect.top() + self._title_px - 7)
        is_sorted = column.key == self._sort[0]
        if is_sorted:
            self._paint_arrow(painter, QPointF(line.right() + 8, line.center().y() + 1))
        painter.setPen(QColor(colours.text if is_sorted else colours.muted))
        for text in reversed(self._lines(index)):
            elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width() + 1)
            painter.drawText(line, RIGHT if column.is_numeric else LEFT, elided)
            line.translate(0, -metrics.height())

    @property
    def _title_px(self) -> int:
        return self._line_count * self.fontMetrics().height() + 12

    @property
    def _box_px(self) -> int:
        return self.fontMetrics().height() + 5

    @property
    def _freezable_px(self) -> int:
        """A name column that would leave the others little room scrolls with them."""
        width_px = self.sectionSize(self.name_index)
        return width_px if 3 * width_px <= 2 * self.width() else 0

    def _room_px(self, index: int) -> int:
        is_sorted = self._columns[index].key == self._sort[0]
        return self.sectionSize(index) - 2 * PADDING_PX - is_sorted * ARROW_PX

    def _lines(self, index: int) -> list[str]:
        title, metrics = self._columns[index].heading, self.fontMetrics()
        if metrics.horizontalAdvance(title) <= self._room_px(index):
            return [title]
        return [line for line in two_lines(title, metrics) if line]

    def _on_focus(self, index: int, has_focus: bool) -> None:
        self.hint_changed.emit(filter_hint(self._columns[index]) if has_focus else "")
        if has_focus and not (index == self.name_index and self.frozen_px):
            bar, left_px = self._table.horizontalScrollBar(), self.sectionPosition(index)
            least_px = left_px + self.sectionSize(index) - self.width()
            most_px = left_px - (self._freezable_px if index > self.name_index else 0)
            bar.setValue(min(max(bar.value(), least_px), most_px))

    def _box(self, column: Column, index: int) -> QLineEdit:
        box = _FilterBox(self.viewport(), placeholderText=_("filter"))
        before = (self.boxes.get(other.key) for other in reversed(self._columns[:index]))
        self.setTabOrder(next(filter(None, before), self._table), box)
        box.focus_changed.connect(lambda has_focus: self._on_focus(index, has_focus))
        box.setProperty("role", "filter")
        box.setAccessibleName(_("Filter {column}").format(column=column.heading))
        box.setToolTip(tooltip(filter_hint(column)))
        if column.is_numeric:
            box.setAlignment(Qt.AlignmentFlag.AlignRight)
        box.textEdited.connect(lambda text: self.filter_edited.emit(column.key, text))
        self._fill(box, column.key)
        return box

    def _fill(self, box: QLineEdit, key: str) -> None:
        if box.text() != (text := self._texts.get(key, "")):
            box.setText(text)
            box.setCursorPosition(len(text) if box.hasFocus() else 0)
        mark_invalid(box, key in self._invalid_keys)

    def _paint_arrow(self, painter: QPainter, centre: QPointF) -> None:
        tip = 2.5 if self._sort[1] else -2.5
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current().accent))
        painter.drawPolygon([centre + QPointF(x, y) for x, y in ((-4, -tip), (4, -tip), (0, tip))])
        painter.restore()
