"""Memory curves on the timeline's time axis, drawn from each pixel's minimum and maximum."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from ascend_viewer.analysis.memory import Curve, Peak
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.i18n import _
from ascend_viewer.reports.ticks import linear_ticks
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.memory import curve_title
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import CLICKING_KEYS
from ascend_viewer.ui.charts.painting import TICK_GAP_PX, tinted
from ascend_viewer.ui.charts.time_axis import time_text
from ascend_viewer.ui.charts.time_plot import Drag, TimePlot
from ascend_viewer.ui.widgets.basics import tooltip

_AXIS_PX = 72
_HEADROOM = 1.14
_SNAP_PX = 4


class MemoryPlot(TimePlot):
    """The plot of curves and bands. Times in its methods and signals are on the wall clock."""

    moment_picked = Signal(object)  # an int too wide for Qt's

    def __init__(self) -> None:
        self.lines: dict[Curve, pg.PlotCurveItem] = {}
        self.bands: list[tuple[Curve, pg.PlotCurveItem]] = []
        super().__init__()
        self._origin_ns, self._top, self._extent_ns = 0, 1.0, [0.0, 0.0]
        self._lifetime = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self._moment = pg.InfiniteLine()
        self._peak_dot = pg.ScatterPlotItem(size=9, pen=None)
        self._peak_text = pg.TextItem(anchor=(0.5, 1.1))
        for item in (self._lifetime, self._moment, self._peak_dot, self._peak_text):
            item.setZValue(1)
            self.addItem(item, ignoreBounds=True)
        self._peak_text.setZValue(2)
        self._lifetime.hide()
        self.showAxis("left")
        self.getAxis("left").setWidth(_AXIS_PX)
        self.getAxis("left").setStyle(showValues=True)
        self.setMinimumHeight(140)
        self.getPlotItem().layout.setContentsMargins(0, 0, 0, 8)  # room for the lowest label
        self.time_range.changed.connect(self._redraw)
        self.getViewBox().sigResized.connect(self._redraw)
        self.clicked.connect(self._pick)
        self.dragged.connect(self._zoom_to)

    def set_extent(self, main: Curve, origin_ns: int, span_ns: tuple[int, int] | None) -> None:
        """Fit the view to `span_ns`, or else to the main curve."""
        self._origin_ns = origin_ns
        self._extent_ns = [float(time - origin_ns) for time in main.time_ns[[0, -1]]]
        self.time_range.set_extent(*self._extent_ns)
        if span_ns:
            self.time_range.show(span_ns[0] - origin_ns, span_ns[1] - origin_ns, share=0.96)

    def set_curves(self, colours: Mapping[Curve, str]) -> None:
        """Draws these curves in their colours. Clicks snap to the peaks of the first."""
        for line in self.lines.values():
            self.removeItem(line)
        width_px = round(self.devicePixelRatioF())  # pens count the screen's own pixels
        self.lines = {
            curve: pg.PlotCurveItem(pen=pg.mkPen(colour, width=width_px))
            for curve, colour in colours.items()
        }
        for line in self.lines.values():
            self.addItem(line)
        self._restyle()
        self._rescale()

    def set_bands(self, bands: Sequence[tuple[Curve, str]]) -> None:
        """Curves with their colours, stacked from the bottom up under the lines."""
        for _curve, band in self.bands:
            self.removeItem(band)
        self.bands = [
            (curve, pg.PlotCurveItem(pen=pg.mkPen(None), fillLevel=0, brush=pg.mkBrush(colour)))
            for curve, colour in bands
        ]
        for place, (_curve, band) in enumerate(self.bands):
            band.setZValue(-1 - place)  # each is filled down to zero, behind those below it
            self.addItem(band)
        self._rescale()

    def mark_peak(self, peak: Peak | None) -> None:
        for item in (self._peak_dot, self._peak_text):
            item.setVisible(peak is not None)
        if peak:
            at = float(peak.time_ns - self._origin_ns), float(peak.bytes)
            self._peak_dot.setData([at[0]], [at[1]])
            self._peak_text.setPos(*at)
            # Near an edge, the text leans inwards.
            start_ns, width_ns = self.time_range.span[0], self.time_range.width_ns
            self._peak_text.setAnchor((np.clip((at[0] - start_ns) / width_ns, 0, 1), 1.1))
            self._peak_text.setText(_("peak {size}").format(size=bytes_text(peak.bytes)))

    def mark_moment(self, time_ns: int) -> None:
        self._moment.setPos(float(time_ns - self._origin_ns))

    def mark_lifetime(self, span_ns: tuple[int, int] | None) -> None:
        self._lifetime.setVisible(span_ns is not None)
        if span_ns:
            self._lifetime.setRegion([float(time - self._origin_ns) for time in span_ns])

    def bring_into_view(self, time_ns: int) -> None:
        start_ns, end_ns = self.time_range.span
        if not start_ns <= (x_ns := time_ns - self._origin_ns) <= end_ns:
            self.time_range.pan(x_ns - (start_ns + end_ns) / 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.drag:
            self._lifetime.setRegion(self.drag[:2])
            self._lifetime.show()
        x_ns = round(self.time_at(event.position().x()))
        levels = [
            f"{curve_title(curve)}: {bytes_text(curve.at(self._origin_ns + x_ns))}"
            for curve in self.lines
        ]
        when = time_text(x_ns, max(int(self.pixel_ns), 1))
        self.setToolTip(tooltip("\n".join([when, *levels])))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter picks the highest moment in view."""
        if event.key() not in CLICKING_KEYS or not self.lines:
            super().keyPressEvent(event)
            return
        start_ns, end_ns = (self._origin_ns + round(x_ns) for x_ns in self.time_range.span)
        if peak := next(iter(self.lines)).peak(Intervals.between(start_ns, end_ns + 1)):
            self.moment_picked.emit(peak.time_ns)

    def _restyle(self) -> None:
        self.apply_theme()
        colours = theme.current()
        self.getAxis("left").setPen(colours.border)
        self.getAxis("left").setTextPen(colours.muted)
        self._moment.setPen(pg.mkPen(colours.text, style=Qt.PenStyle.DashLine))
        self._peak_dot.setBrush(colours.worse)
        self._peak_text.setColor(colours.text)
        self._peak_text.fill = pg.mkBrush(tinted(colours.panel, 230))
        self._lifetime.setBrush(tinted(colours.accent, 45))

    def _rescale(self) -> None:
        highest = [curve.highest for curve in self.lines]
        if self.bands:  # the stack is highest about where one of its bands is
            peaks_ns = np.array([curve.peak_ns for curve, _band in self.bands])
            highest.append(self._stacked(peaks_ns)[-1].max())
        self._top = _HEADROOM * max([*highest, 1.0])
        self.setYRange(0, self._top, padding=0.01)
        self._redraw()

    def _stacked(self, time_ns: np.ndarray) -> np.ndarray:
        return np.cumsum([curve.levels_at(time_ns) for curve, _band in self.bands], axis=0)

    def _redraw(self) -> None:
        area = self.getViewBox()
        x_ns = np.linspace(*self.time_range.span, max(int(area.width()), 1) + 1)
        edges_ns = np.ceil(x_ns).astype(np.int64) + self._origin_ns
        for curve, line in self.lines.items():
            levels = np.column_stack(curve.envelope(edges_ns)).ravel()
            line.setData(np.repeat(x_ns[:-1], 2), levels, connect="finite")
        inside = (x_ns >= self._extent_ns[0]) & (x_ns <= self._extent_ns[1])
        for (_curve, band), levels in zip(self.bands, self._stacked(edges_ns[inside]), strict=True):
            band.setData(x_ns[inside], levels)
        unit = 1024 ** int(np.log2(self._top) // 10)
        ticks = linear_ticks(0, self._top, area.height() / TICK_GAP_PX, unit)
        self.getAxis("left").setTicks([[(size, bytes_text(size)) for size in ticks]])

    def _pick(self, at: QPointF) -> None:
        """Picks the moment of the highest level near a click, as a pixel holds many changes."""
        if not self.lines:
            return
        time_ns = self._origin_ns + round(self.time_at(at.x()))
        reach_ns, curve = round(_SNAP_PX * self.pixel_ns), next(iter(self.lines))
        peak = curve.peak(Intervals.between(time_ns - reach_ns, time_ns + reach_ns))
        is_higher = peak and peak.bytes > (curve.at(time_ns) or 0)
        self.moment_picked.emit(peak.time_ns if peak and is_higher else time_ns)

    def _zoom_to(self, drag: Drag) -> None:
        self._lifetime.hide()
        self.time_range.show(drag.start_ns, drag.end_ns)
