"""Painting the critical path: a ribbon of its kinds on the axis, and a veil over all the rest."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.analysis.critical.path import STRETCH_NAMES
from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.painting import tinted
from ascend_viewer.ui.charts.path_colours import PATH_COLOURS
from ascend_viewer.ui.charts.time_plot import AXIS_HEIGHT_PX
from ascend_viewer.ui.charts.time_range import Span
from ascend_viewer.ui.pages.timeline.layout import Pane
from ascend_viewer.ui.pages.timeline.shown import ShownRank

_RIBBON_PX = 5
_VEIL_ALPHA = 185


@dataclass(frozen=True)
class ShownPath:
    shown: ShownRank
    stretches: Frame
    """As `critical_path` gives them."""
    on_lanes: dict[int, Intervals]

    def describe(self, axis_ns: float) -> tuple[str, str] | None:
        """A title and a detail for the stretch at a moment."""
        (row,) = self._rows_at(np.array([round(axis_ns) + self.shown.zero_ns]))
        if row < 0:
            return None
        stretch = self.stretches.row(row)
        kind = _("Critical path: {kind}").format(kind=_(STRETCH_NAMES[stretch["stretch"]]))
        return kind, "  ·  ".join(
            filter(None, (duration_text(stretch["duration_ns"]), stretch["name"]))
        )

    def paint_ribbon(self, painter: QPainter, span: Span, width_px: int) -> None:
        edges_ns = self._pixel_edges_ns(span, width_px)
        rows = self._rows_at(edges_ns[:-1] + np.diff(edges_ns) // 2)
        for left_px, right_px, kind in _runs(np.append(self.stretches["stretch"], -1)[rows]):
            if kind >= 0:
                area = QRectF(left_px, AXIS_HEIGHT_PX - _RIBBON_PX, right_px - left_px, _RIBBON_PX)
                painter.fillRect(area, QColor(getattr(theme.current(), PATH_COLOURS[kind])))

    def paint_veil(self, painter: QPainter, pane: Pane, span: Span, width_px: int) -> None:
        edges_ns, colours = self._pixel_edges_ns(span, width_px), theme.current()
        veil, line = tinted(colours.panel, _VEIL_ALPHA), QColor(colours.accent)
        painter.setClipRect(0, pane.top_px, width_px, pane.bottom_px - pane.top_px)
        for placed in pane.rows:
            strips = placed.row.strips if placed.row.shown is self.shown else []
            for place, (lane, top_px, height_px) in enumerate(strips, 1):
                kind = self.shown.timeline.track_of_lane[lane].kind
                if kind is TrackKind.STEPS:
                    continue
                top_px += placed.top_px
                for left_px, right_px, is_on in _runs(self._covers(lane, edges_ns)):
                    area = QRectF(left_px, top_px, right_px - left_px, height_px)
                    if not is_on:
                        painter.fillRect(area, veil)
                    elif place == len(strips) or not kind.nests:
                        painter.fillRect(QRectF(left_px, area.bottom() - 1, area.width(), 2), line)

    def _covers(self, lane: int, edges_ns: np.ndarray) -> np.ndarray:
        if (spans := self.on_lanes.get(lane)) is None:
            return np.zeros(len(edges_ns) - 1, bool)
        begun = spans.start_ns.searchsorted(edges_ns[1:])
        return begun > spans.end_ns.searchsorted(edges_ns[:-1], "right")

    def _pixel_edges_ns(self, span: Span, width_px: int) -> np.ndarray:
        return np.linspace(*span, width_px + 1).astype(np.int64) + self.shown.zero_ns

    def _rows_at(self, time_ns: np.ndarray) -> np.ndarray:
        start_ns, duration_ns = self.stretches["start_ns"], self.stretches["duration_ns"]
        rows = start_ns.searchsorted(time_ns, "right") - 1
        return np.where(time_ns < start_ns[rows] + duration_ns[rows], rows, -1)


def _runs(pixels: np.ndarray) -> list[tuple[int, int, int]]:
    """The left, the right and the value of each run of equal pixels."""
    lefts = np.flatnonzero(changes(pixels))
    rights = np.append(lefts[1:], len(pixels))
    return list(zip(lefts.tolist(), rights.tolist(), pixels[lefts].tolist(), strict=True))
