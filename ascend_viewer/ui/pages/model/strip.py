"""The typical layer: its kernels side by side, over their spread and the idle time before each."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.structure.layer_strip import Strip
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.boxes import INK, draw_box, draw_outline
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import CENTRE, LEFT, RIGHT, draw_text

_BLOCKS_PX = 19
_LANE_PX = 30
_LEAST_KERNELS_PX = 60


class StripChart(Chart):
    """The strip of a layer. Its items are the kernels."""

    def __init__(self) -> None:
        super().__init__(_("Typical layer"))
        self.setMinimumHeight(_BLOCKS_PX + _LEAST_KERNELS_PX + 2 * _LANE_PX)
        self.strip: Strip | None = None

    def set_strip(self, strip: Strip | None) -> None:
        self.strip, self.marked = strip, None
        self.items_changed()

    def items(self) -> range:
        return range(len(self.strip.kernels) if self.strip else 0)

    def item_at(self, point: QPointF) -> int | None:
        assert self.strip is not None
        item = int(np.searchsorted(self.strip.edges, point.x() / self.width(), "right")) - 1
        return item if item in self.items() else None

    def describe(self, item: int) -> str:
        assert self.strip is not None
        return self.strip.describe(item)

    def box(self, item: int) -> QRectF:
        return self._across(item, item + 1, _BLOCKS_PX + 1, self._kernels_px)

    def paint(self, painter: QPainter) -> None:
        assert self.strip is not None
        kernels, colours = self.strip.kernels, theme.current()
        for block in self.strip.blocks:
            area = self._across(block.first, block.stop, 0, _BLOCKS_PX)
            texts = f"{block.title} · {duration_text(block.time_ns)}", block.title
            draw_box(painter, area, theme.structure_colour(block.name), texts)
        for item in self.items():
            kernel, area = kernels.row(item), self.box(item)
            name, time = kernel["opType"] or "", self.strip.time_text(item)
            colour = theme.type_colour(kernel["colourKey"])
            if not draw_box(painter, area, colour, [f"{name}\n{time}"]):
                self._draw_upright(painter, area, name, time)
        top_px = _BLOCKS_PX + 1 + self._kernels_px
        spread = _("Spread, from the 10th to the 90th percentile"), self.strip.spread_ns
        idle = _("Idle before each of its {count:,} operators").format(count=len(kernels))
        lanes = [(spread, colours.computing)]
        if self.strip.has_gaps:
            lanes.append(((idle, self.strip.idle_ns), colours.idle))
        for place, (lane, colour) in enumerate(lanes):
            self._draw_lane(painter, top_px + place * _LANE_PX, *lane, colour)
        for chosen, is_marked in ((self.pointed, False), (self.marked, True)):
            if chosen is not None:
                draw_outline(painter, self.box(chosen), is_marked=is_marked)

    @property
    def _kernels_px(self) -> int:
        return self.height() - _BLOCKS_PX - 1 - 2 * _LANE_PX

    def _across(self, first: int, stop: int, top_px: float, height_px: float) -> QRectF:
        assert self.strip is not None
        left_px, right_px = (round(self.strip.edges[at] * self.width()) for at in (first, stop))
        return QRectF(left_px, top_px, max(right_px - left_px, 1), height_px)

    def _draw_upright(self, painter: QPainter, area: QRectF, name: str, time: str) -> None:
        metrics = painter.fontMetrics()
        if area.width() < metrics.height() - 2:
            return
        text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(area.height()) - 6)
        if area.width() >= 2 * metrics.height() + 2:
            text += f"\n{time}"
        painter.save()
        painter.translate(area.bottomLeft())
        painter.rotate(-90)
        draw_text(painter, QRectF(0, 0, area.height(), area.width() - 1), CENTRE, text, INK)
        painter.restore()

    def _draw_lane(
        self, painter: QPainter, top_px: float, title: str, times_ns: np.ndarray, colour: str
    ) -> None:
        """Bars hang from a line, with the title and the longest one's time beneath them."""
        most_ns = float(np.nanmax(np.append(times_ns, 0)))
        caption = QRectF(0, top_px + _LANE_PX - 16, self.width(), 16)
        painter.fillRect(QRectF(0, top_px + 2, self.width(), 1), QColor(theme.current().border))
        for item in np.flatnonzero(times_ns > 0).tolist():
            height_px = max((_LANE_PX - 17) * times_ns[item] / most_ns, 1)
            draw_box(painter, self._across(item, item + 1, top_px + 2, height_px), colour)
        draw_text(painter, caption, LEFT, title)
        draw_text(painter, caption, RIGHT, _("up to {time}").format(time=duration_text(most_ns)))
