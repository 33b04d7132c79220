"""The names of the rows, where they fold, pin and hide."""

from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.i18n import _
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.time_plot import AXIS_HEIGHT_PX, WHEEL_NOTCH
from ascend_viewer.ui.pages.timeline.canvas import SCROLL_STEP_PX
from ascend_viewer.ui.pages.timeline.drawing import row_background
from ascend_viewer.ui.pages.timeline.layout import LaneLayout, Pane, Placed
from ascend_viewer.ui.pages.timeline.rows import LINE_PX, Row, RowKind
from ascend_viewer.ui.pages.timeline.wording import (
    curve_value_text,
    lane_title,
    section_hint,
    track_title,
)
from ascend_viewer.ui.widgets.basics import tooltip

WIDTH_PX = 168
_BUTTON_PX = 20
_INDENTS_PX = {RowKind.RANK: 0, RowKind.SECTION: 0, RowKind.TRACK: 5}


class Headers(QWidget):
    def __init__(self, lanes: LaneLayout) -> None:
        super().__init__(mouseTracking=True)
        self._lanes = lanes
        self._pointer: QPointF | None = None
        self.setFixedWidth(WIDTH_PX)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        lanes.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        hovered = self._pointer and self._lanes.row_at(self._pointer.y())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(colours.panel))
            for pane in self._lanes.panes():
                painter.setClipRect(0, pane.top_px, WIDTH_PX, pane.bottom_px - pane.top_px)
                for placed in pane.rows:
                    self._paint_row(painter, pane, placed, placed == hovered)
            painter.setClipping(False)
            painter.fillRect(WIDTH_PX - 1, 0, 1, self.height(), QColor(colours.border))
            painter.fillRect(0, AXIS_HEIGHT_PX - 1, WIDTH_PX, 1, QColor(colours.border))
            if self._lanes.pinned:
                split_px = self._lanes.pinned_bottom_px
                painter.fillRect(0, split_px - 1, WIDTH_PX, 2, QColor(colours.faint))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        placed = self._lanes.row_at(event.position().y())
        if placed is None or event.button() != Qt.MouseButton.LeftButton:
            return
        button = _button_at(placed.row, event.position().x())
        if button == "pin":
            self._lanes.toggle_pin(placed.row)
        elif button == "hide":
            self._lanes.hide(placed.row)
        elif placed.row.is_folded is not None:
            self._lanes.toggle_fold(placed.row)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._lanes.scroll_by(-event.angleDelta().y() / WHEEL_NOTCH * SCROLL_STEP_PX)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (placed := self._lanes.row_at(event.y())):
            row = placed.row
            pin = _("Unpin") if row in self._lanes.pinned else _("Pin to the top")
            hint = section_hint(row.tracks[0]) if row.kind is RowKind.SECTION else ""
            title = "\n".join(filter(None, (self._title(row), hint, _curve_remark(row))))
            texts = {"pin": pin, "hide": _("Hide"), None: title}
            QToolTip.showText(event.globalPos(), tooltip(texts[_button_at(row, event.x())]), self)
            return True
        return super().event(event)

    def _title(self, row: Row) -> str:
        if row not in self._lanes.pinned:
            return row.title
        # A pinned track has no headings above it, so its title names its rank and section.
        track = row.tracks[0]
        owners = [row.shown.title.split(" · ")[0]] * (len(self._lanes.ranks) > 1)
        return " · ".join([*owners, (lane_title if track.kind.nests else track_title)(track)])

    def _paint_row(self, painter: QPainter, pane: Pane, placed: Placed, is_hovered: bool) -> None:
        colours, row = theme.current(), placed.row
        if background := row_background(row.kind) or (is_hovered and QColor(colours.hover)):
            painter.fillRect(0, placed.top_px, WIDTH_PX, row.height_px, background)
        painter.fillRect(0, placed.bottom_px - 1, WIDTH_PX, 1, QColor(colours.hover))
        # The name of a deep track stays in sight while its lanes scroll by.
        top_px = min(max(placed.top_px, pane.top_px), placed.bottom_px - LINE_PX)
        middle_px, left_px = top_px + LINE_PX / 2, _INDENTS_PX[row.kind]
        painter.setPen(QPen(QColor(colours.muted), 1.3, c=Qt.PenCapStyle.RoundCap))
        if row.is_folded is not None:
            _paint_chevron(painter, QPointF(left_px + 7, middle_px), row.is_folded)
        right_px, is_pinned = WIDTH_PX - 2, row in self._lanes.pinned
        if is_hovered and row.kind is RowKind.TRACK:
            right_px -= 2 * _BUTTON_PX
            _paint_cross(painter, QPointF(WIDTH_PX - 1.5 * _BUTTON_PX, middle_px))
            _paint_pin(painter, QPointF(WIDTH_PX - _BUTTON_PX / 2 - 1, middle_px), is_pinned)
        font = QFont(self.font())
        font.setPixelSize(12)
        font.setBold(row.kind is not RowKind.TRACK)
        area = QRect(left_px + 15, top_px, right_px - left_px - 15, LINE_PX)
        title = " ".join(self._title(row).split())
        if QFontMetrics(font).horizontalAdvance(title) > WIDTH_PX - 2 - area.left():
            font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colours.text))
        mode = Qt.TextElideMode.ElideRight if is_pinned else Qt.TextElideMode.ElideMiddle
        text = painter.fontMetrics().elidedText(title, mode, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
        if remark := _curve_remark(row):
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(QColor(colours.muted))
            room_px = WIDTH_PX - 2 - area.left()
            remark = painter.fontMetrics().elidedText(remark, Qt.TextElideMode.ElideRight, room_px)
            painter.drawText(area.left(), placed.bottom_px - 5, remark)


def _curve_remark(row: Row) -> str:
    if (track := row.curve) is None:
        return ""
    if track.role:
        return _("same as {0}").format(track.role)
    if track.kind is TrackKind.SPARE_CURVE:
        return _("always {0}").format(curve_value_text(track, row.shown.curve(track)[1][0]))
    return _("peak {0}").format(curve_value_text(track, row.shown.curve_ranges[track][1]))


def _button_at(row: Row, x_px: float) -> str | None:
    buttons = {0: "pin", 1: "hide"} if row.kind is RowKind.TRACK else {}
    return buttons.get(int((WIDTH_PX - x_px) // _BUTTON_PX))


def _paint_chevron(painter: QPainter, centre: QPointF, is_folded: bool) -> None:
    corners = [(-3.5, -1.5), (0, 2), (3.5, -1.5)]
    painter.drawPolyline(
        [centre + (QPointF(y, x) if is_folded else QPointF(x, y)) for x, y in corners]
    )


def _paint_cross(painter: QPainter, centre: QPointF) -> None:
    for arm in (QPointF(3, 3), QPointF(3, -3)):
        painter.drawLine(centre - arm, centre + arm)


def _paint_pin(painter: QPainter, centre: QPointF, is_pinned: bool) -> None:
    head = [(-2, -5), (2, -5), (2, -1.5), (4, 1), (-4, 1), (-2, -1.5)]
    painter.setBrush(painter.pen().color() if is_pinned else Qt.BrushStyle.NoBrush)
    painter.drawPolygon([centre + QPointF(*corner) for corner in head])
    painter.drawLine(centre + QPointF(0, 1), centre + QPointF(0, 5.5))
