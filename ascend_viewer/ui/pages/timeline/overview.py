"""A strip that shows the whole run, and which part of it is in view."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.analysis.timeline.pixels import NO_SLICE, Columns, sample_lanes
from ascend_viewer.analysis.timeline.pypto import busy_share
from ascend_viewer.analysis.timeline.tracks import OVERLAP_NAMES
from ascend_viewer.i18n import _
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import tinted
from ascend_viewer.ui.charts.time_plot import WHEEL_NOTCH, ZOOM_STEP
from ascend_viewer.ui.charts.time_range import TimeRange
from ascend_viewer.ui.pages.timeline.colours import packed
from ascend_viewer.ui.pages.timeline.drawing import image_of
from ascend_viewer.ui.pages.timeline.overlays import paint_outline
from ascend_viewer.ui.pages.timeline.shown import ShownRank

_HEIGHT_PX = 34
_MARGIN_PX = 4
_GRIP_PX = 5
_MOST_LANES = 32
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9


class OverviewStrip(QWidget):
    """Drag the window to pan, drag anywhere else to choose a view, click to go there."""

    def __init__(self, time_range: TimeRange) -> None:
        super().__init__(mouseTracking=True)
        self._time_range = time_range
        self._shown: ShownRank | None = None
        self._picture: QImage | None = None
        self._press_px: float | None = None
        self._grab_ns: float | None = None
        self._sweep_px: float | None = None
        self.setFixedHeight(_HEIGHT_PX)
        self.setToolTip(_("The whole run: computing in blue, exposed communication in orange."))
        time_range.changed.connect(self.update)

    def set_rank(self, shown: ShownRank | None) -> None:
        self._shown, self._picture = shown, None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, window = theme.current(), self._window()
        if self._shown and (self._picture is None or self._picture.width() != self.width()):
            self._picture = self._draw(self._shown)
        if self._press_px is not None and self._sweep_px is not None:
            window.setLeft(min(self._press_px, self._sweep_px))
            window.setRight(max(self._press_px, self._sweep_px))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.panel))
            if self._picture is not None:
                painter.drawImage(0, _MARGIN_PX, self._picture)
            veil = tinted(colours.window, 175)
            painter.fillRect(QRectF(0, 0, window.left(), _HEIGHT_PX), veil)
            painter.fillRect(QRectF(window.right(), 0, self.width(), _HEIGHT_PX), veil)
            painter.fillRect(0, _HEIGHT_PX - 1, self.width(), 1, QColor(colours.border))
            if not self._time_range.shows_all or self._sweep_px is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                paint_outline(painter, window.adjusted(0, 1, 0, -1.5), colours.accent, 1.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_px = x_px = event.position().x()
        if self._is_on_window(x_px):
            self._grab_ns = self._time_at(x_px) - self._time_range.span[0]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x_px = event.position().x()
        if self._grab_ns is not None:
            self._time_range.pan(self._time_at(x_px) - self._grab_ns - self._time_range.span[0])
        elif self._press_px is not None:
            self._sweep_px = x_px if abs(x_px - self._press_px) > 2 else None
            self.update()
        else:
            on_window, shapes = self._is_on_window(x_px), Qt.CursorShape
            self.setCursor(shapes.OpenHandCursor if on_window else shapes.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._press_px is not None and self._sweep_px is not None:
            self._time_range.show(*sorted(map(self._time_at, (self._press_px, self._sweep_px))))
        elif self._press_px is not None and self._grab_ns is None:
            self._time_range.pan(self._time_at(self._press_px) - sum(self._time_range.span) / 2)
        self._press_px = self._grab_ns = self._sweep_px = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = ZOOM_STEP ** (event.angleDelta().y() / WHEEL_NOTCH)
        self._time_range.zoom(factor, sum(self._time_range.span) / 2)

    def _is_on_window(self, x_px: float) -> bool:
        window = self._window()
        is_near = window.left() - _GRIP_PX <= x_px <= window.right() + _GRIP_PX
        return is_near and not self._time_range.shows_all

    def _time_at(self, x_px: float) -> float:
        start_ns, end_ns = self._time_range.whole
        return start_ns + min(max(x_px / self.width(), 0), 1) * (end_ns - start_ns)

    def _window(self) -> QRectF:
        whole, span = self._time_range.whole, self._time_range.span
        left_px, right_px = np.interp(span, whole, (0, self.width()))
        return QRectF(left_px, 0, max(right_px - left_px, 2), _HEIGHT_PX)

    def _draw(self, shown: ShownRank) -> QImage:
        """Computing stacked on exposed communication or, with no operators, any activity."""
        columns = Columns(shown.zero_ns, *self._time_range.whole, self.width())
        timeline, colours = shown.timeline, theme.current()

        def busy(lanes: list[int]) -> np.ndarray:
            pixels = sample_lanes([timeline.lanes[lane] for lane in lanes[:_MOST_LANES]], columns)
            shares = np.where(pixels.slices == NO_SLICE, 0, np.maximum(pixels.busy, 0.1)).sum(0)
            smooth = np.convolve(shares, _SMOOTHING)[2:-2]
            return smooth / np.clip(len(lanes), 1, _MOST_LANES)

        overlap = {t.name: list(t.lanes) for t in timeline.tracks if t.kind is TrackKind.OVERLAP}
        if overlap:
            below, above = (
                overlap.get(OVERLAP_NAMES[key], []) for key in ("computing", "not_overlapped")
            )
        else:
            tracks = [track for track in timeline.tracks if track.lanes]
            below = [t.lanes[0] for t in tracks if t.kind is not TrackKind.COLLECTIVES]
            above = [t.lanes[0] for t in tracks if t.kind is TrackKind.COLLECTIVES]
        lower = busy(below)
        if any(track.kind is TrackKind.CORE for track in timeline.tracks):  # their lanes hold waits
            edges_ns = np.linspace(*self._time_range.whole, self.width() + 1)
            lower = busy_share(timeline, shown.zero_ns, edges_ns)
        upper = lower + busy(above) * (1 if overlap else len(above))
        heights = np.linspace(0.999, 0.001, _HEIGHT_PX - _MARGIN_PX - 1)[:, None]
        inks = [packed(colour) | 215 << 24 for colour in (colours.computing, colours.communication)]
        return image_of(np.select([heights < lower, heights < upper], inks).astype(np.uint32))
