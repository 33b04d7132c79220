"""The lanes on the screen, and what the pointer is over."""

import logging
import math
from collections.abc import Callable, Iterable

import pyqtgraph as pg
from PySide6.QtCore import QMargins, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QResizeEvent, QWheelEvent

from ascend_viewer.analysis.timeline.lanes import TABLES
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import tinted
from ascend_viewer.ui.charts.time_plot import AXIS_HEIGHT_PX, WHEEL_NOTCH, Drag, TimePlot
from ascend_viewer.ui.charts.time_range import Span, TimeRange
from ascend_viewer.ui.pages.timeline import overlays
from ascend_viewer.ui.pages.timeline.drawing import LanePainter
from ascend_viewer.ui.pages.timeline.labels import Labels
from ascend_viewer.ui.pages.timeline.layout import LaneLayout
from ascend_viewer.ui.pages.timeline.marks import ArrowEnds, Marks, flag_ends
from ascend_viewer.ui.pages.timeline.path_paint import ShownPath
from ascend_viewer.ui.pages.timeline.rows import LANE_PX, RowKind
from ascend_viewer.ui.pages.timeline.shown import Spot
from ascend_viewer.ui.pages.timeline.wording import curve_value_text, lane_title, slice_title

SCROLL_STEP_PX = 3 * LANE_PX
_REACH_PX = 3
_FAR_PX = 4000  # Qt draws slowly, or wrongly, far outside the view

_log = logging.getLogger(__name__)


class Canvas(TimePlot):
    double_clicked = Signal(QPointF)

    def __init__(self, lanes: LaneLayout, time_range: TimeRange) -> None:
        super().__init__(time_range)
        self.lanes = lanes
        self.marks = Marks()
        self.path: ShownPath | None = None
        """The critical path, while it is highlighted. Call `redraw` after changing it."""
        self.flags: list[QRectF] = []
        """Where each marker's flag was last drawn."""
        self._labels = Labels(self.font())
        self._painter = LanePainter(self._labels)
        self._copy: QImage | None = None
        self._has_changed = True
        self._layer = _Layer(self._paint)
        self.scene().addItem(self._layer)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setAccessibleName(_("Timeline"))
        lanes.changed.connect(self.redraw)
        time_range.changed.connect(self.redraw)

    def redraw(self) -> None:
        """Repaints the lanes. After a change of `marks`, updating the viewport is enough."""
        self._has_changed = True
        self.viewport().update()

    def forget_ranks(self) -> None:
        self._painter = LanePainter(self._labels)
        self.marks.selected, self.marks.named, self.marks.arrows = None, None, ()
        self.marks.peers, self.marks.counted = (), frozenset()
        self.path = None

    def spot_at(self, point: QPointF) -> Spot | None:
        placed = self.lanes.row_at(point.y())
        for lane, top_px, height_px in placed.row.strips if placed else ():
            if placed and 0 <= point.y() - placed.top_px - top_px < height_px:
                shown, left_px = placed.row.shown, math.floor(point.x())
                start_ns, end_ns = (
                    math.ceil(self.time_at(left_px + side)) + shown.zero_ns for side in (0, 1)
                )
                reach_ns = math.ceil(_REACH_PX * self.pixel_ns)
                found = shown.timeline.slice_under(lane, start_ns, end_ns, reach_ns)
                return Spot(shown, found) if found else None
        return None

    def area_of(self, spot: Spot) -> QRectF | None:
        """Where a slice is drawn, or None if its track is hidden."""
        if (strip := self.lanes.strip_of(spot)) is None:
            return None
        area = self._band(spot.span_ns, strip.top_px, strip.top_px + strip.height_px - 1)
        area.setWidth(max(area.width(), 1))
        return area

    def hover_text(self, point: QPointF) -> tuple[str, str] | None:
        if self.path and point.y() < AXIS_HEIGHT_PX:
            return self.path.describe(self.time_at(point.x()))
        if spot := self.spot_at(point):
            detail = f"{duration_text(spot.slice.duration_ns)}  ·  {_place_of(spot)}"
            return slice_title(spot.slice), detail
        placed = self.lanes.row_at(point.y())
        if placed and (track := placed.row.curve):
            time_ns, values = placed.row.shown.curve(track)
            moment_ns = round(self.time_at(point.x())) + placed.row.shown.zero_ns
            if after := time_ns.searchsorted(moment_ns, "right"):
                return placed.row.title, curve_value_text(track, values[after - 1])
        return None

    def keys_dragged_over(self, drag: Drag) -> frozenset[str] | None:
        """The keys of the rows in a drag. None means all: it touched the axis, or no lane."""
        rows = (placed.row for placed in self.lanes.rows_between(drag.top_px, drag.bottom_px))
        keys = frozenset(row.key for row in rows if row.strips)
        return keys if keys and drag.top_px >= AXIS_HEIGHT_PX else None

    def zoom_anchor_ns(self) -> float:
        if self.pointer is None and self.marks.selected:
            middle_ns = sum(self.marks.selected.span_ns) / 2
            if self.time_range.span[0] <= middle_ns <= self.time_range.span[1]:
                return middle_ns
        return super().zoom_anchor_ns()

    def pan_vertically(self, by_px: float) -> None:
        self.lanes.scroll_by(by_px)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            # Some systems turn the wheel sideways while Shift is held.
            notches = (event.angleDelta().y() or event.angleDelta().x()) / WHEEL_NOTCH
            self.lanes.scroll_by(-notches * SCROLL_STEP_PX)
        else:
            super().wheelEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self.double_clicked.emit(event.position())
        else:  # the start of a pan or a zoom
            self.mousePressEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph calls this itself, before the canvas is complete
            self._layer.resize(QRectF(self.viewport().rect()))
            self.lanes.set_height(self.viewport().height())

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        """Fills the background of the axis. The lanes cover the rest."""
        painter.fillRect(0, 0, self.width(), AXIS_HEIGHT_PX, QColor(theme.current().panel))

    def _paint(self, painter: QPainter) -> None:
        self._paint_lanes_or_their_copy(painter)
        if self.path:
            self.path.paint_ribbon(painter, self.time_range.span, self.viewport().width())
        painter.setFont(self._labels.font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_flags(painter)
        self._paint_ranges(painter)
        markers = [(self._near_x(time_ns), name) for name, time_ns in self.marks.markers]
        self.flags = [overlays.flag_area(painter, *marker) for marker in markers]
        for marker in markers:
            overlays.paint_marker(painter, *marker)
        self._outline(painter, self.marks.named, theme.current().warning, 2)
        self._paint_selection(painter)
        if self.pointer and not self.drag and (text := self.hover_text(self.pointer)):
            self._outline(painter, self.spot_at(self.pointer), theme.current().muted, 1)
            painter.setFont(self.font())
            overlays.paint_card(painter, self.pointer, *text)

    def _paint_lanes_or_their_copy(self, painter: QPainter) -> None:
        """Paint the lanes anew if they changed; otherwise reuse an image of them."""
        if self._has_changed:
            self._has_changed, self._copy = False, None
            painter.save()
            self._paint_lanes(painter)
            painter.restore()
            return
        scale = self.devicePixelRatioF()
        if self._copy is None or self._copy.devicePixelRatio() != scale:
            size = self.viewport().size().shrunkBy(QMargins(0, AXIS_HEIGHT_PX, 0, 0))
            self._copy = QImage(size.expandedTo(QSize(1, 1)) * scale, QImage.Format.Format_RGB32)
            self._copy.setDevicePixelRatio(scale)
            with QPainter(self._copy) as copier:
                copier.translate(0, -AXIS_HEIGHT_PX)
                self._paint_lanes(copier)
        painter.drawImage(0, AXIS_HEIGHT_PX, self._copy)

    def _paint_lanes(self, painter: QPainter) -> None:
        width_px, colours = max(self.viewport().width(), 8), theme.current()
        painter.fillRect(0, AXIS_HEIGHT_PX, width_px, self.height(), QColor(colours.panel))
        for pane in self.lanes.panes():
            if pane.rows:
                self._painter.paint(painter, pane, self.time_range.span, width_px)
                if self.path:
                    self.path.paint_veil(painter, pane, self.time_range.span, width_px)
        if self.lanes.pinned:
            painter.setClipping(False)
            painter.fillRect(0, self.lanes.pinned_bottom_px - 1, width_px, 2, QColor(colours.faint))

    def _paint_ranges(self, painter: QPainter) -> None:
        if span := self.marks.pointed_at:
            band = self._band(span, AXIS_HEIGHT_PX, self.height()).adjusted(-0.5, 0, 0.5, 0)
            painter.fillRect(band, tinted(theme.current().warning, 45))
        span = self.drag[:2] if self.drag else self.marks.range
        keys = (self.drag and self.keys_dragged_over(self.drag)) or frozenset()
        tracks = frozenset() if self.drag else self.marks.counted
        if span:
            counted = [
                self._band(
                    span, max(placed.top_px, pane.top_px), min(placed.bottom_px, pane.bottom_px)
                )
                for pane in self.lanes.panes()
                for placed in pane.rows
                if placed.row.key in keys or (placed.row.strips and placed.row.tracks[0] in tracks)
            ]
            band = self._band(span, AXIS_HEIGHT_PX, self.height())
            overlays.paint_range(painter, band, counted, duration_text(span[1] - span[0]))

    def _paint_selection(self, painter: QPainter) -> None:
        if (selected := self.marks.selected) is None:
            return
        self._paint_waits(painter)
        self._outline(painter, selected, theme.current().text, 2)
        self._paint_arrows(painter, self.marks.arrow_ends())

    def _paint_flags(self, painter: QPainter) -> None:
        """Paints the arrows from flags to waits faintly, so that the selection's stand out."""
        for shown in (shown for shown in self.lanes.ranks if shown.timeline.flags):
            rows = (placed.row for placed in self.lanes.rows_between(0, self.height()))
            is_open = (row for row in rows if row.shown is shown and row.kind is RowKind.TRACK)
            lanes = [lane for row in is_open for lane in row.tracks[0].lanes]
            painter.setOpacity(0.4)
            self._paint_arrows(
                painter, flag_ends(shown, lanes, self.time_range.span, self.pixel_ns)
            )
            painter.setOpacity(1)

    def _paint_arrows(self, painter: QPainter, arrows: Iterable[ArrowEnds]) -> None:
        painter.setClipRect(0, AXIS_HEIGHT_PX, self.width(), self.height())
        for source, source_ns, target, target_ns in arrows:
            start, end = self.area_of(source), self.area_of(target)
            if start is not None and end is not None:
                y_px = end.bottom() if start.top() > end.top() else end.top()
                tail = QPointF(self._near_x(source_ns), start.center().y())
                overlays.paint_arrow(painter, tail, QPointF(self._near_x(target_ns), y_px))
        painter.setClipping(False)

    def _paint_waits(self, painter: QPainter) -> None:
        for spot, span in self.marks.waits():
            if (area := self.area_of(spot)) is not None:
                self._clip_to_pane_of(painter, spot)
                text = _("waits {time}").format(time=duration_text(span[1] - span[0]))
                overlays.paint_wait(painter, self._band(span, area.top(), area.bottom()), text)
        for spot in self.marks.peers:
            self._outline(painter, spot, theme.current().text, 1)

    def _outline(self, painter: QPainter, spot: Spot | None, colour: str, width_px: int) -> None:
        if spot and (area := self.area_of(spot)) is not None:
            self._clip_to_pane_of(painter, spot)
            overlays.paint_outline(painter, area, colour, width_px)
            painter.setClipping(False)

    def _clip_to_pane_of(self, painter: QPainter, spot: Spot) -> None:
        top_px = AXIS_HEIGHT_PX if self.lanes.is_pinned(spot) else self.lanes.pinned_bottom_px
        painter.setClipRect(0, top_px, self.width(), self.height())

    def _band(self, span: Span, top_px: float, bottom_px: float) -> QRectF:
        left_px, right_px = map(self._near_x, span)
        return QRectF(left_px, top_px, right_px - left_px, bottom_px - top_px)

    def _near_x(self, time_ns: float) -> float:
        return min(max(self.x_of(time_ns), -_FAR_PX), self.width() + _FAR_PX)


def _place_of(spot: Spot) -> str:
    """The slice's lane or, where streams are merged, its own stream."""
    found = spot.slice
    if found.track.is_merged:
        stream = cell(spot.shown.rank.table(TABLES[found.origin])["stream"], found.row)
        if stream is not None:
            return _("Stream {0}").format(stream)
    return lane_title(found.track)


class _Layer(pg.GraphicsObject):
    """The one item of the scene that draws data. It works in the viewport's pixels."""

    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint = paint
        self._area = QRectF()
        self.setZValue(1)

    def resize(self, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._area = area

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_options: object) -> None:
        try:
            self._paint(painter)
        except Exception:  # escaping into Qt, it would crash the process
            _log.exception("painting the timeline failed")
