"""The step as lanes of boxes: phases, their parts and launch modes, over the device's activity."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from ascend_viewer.i18n import _
from ascend_viewer.tables.definitions.structure.step_bar import Box, StepBar
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.boxes import draw_box, draw_outline
from ascend_viewer.ui.charts.chart import Chart

_LANE_PX = 22
_ACTIVITY_PX = 14


class StepChart(Chart):
    """The lanes of a step. Its items are the boxes, lane after lane."""

    def __init__(self) -> None:
        super().__init__(_("Phases of the step"))
        self.set_bar(None)

    def set_bar(self, bar: StepBar | None) -> None:
        lanes = bar.lanes if bar else []
        self.bar, self.boxes = bar, [box for lane in lanes for box in lane]
        self._lane_of = [place for place, lane in enumerate(lanes) for _box in lane]
        self._in_scope: list[int] = []
        self.setFixedHeight(len(lanes) * _LANE_PX + _ACTIVITY_PX)
        self.items_changed()

    def mark_parts(self, parts: dict[str, object]) -> None:
        """Outline the boxes that the scope is narrowed to."""

        def is_chosen(item: int, box: Box) -> bool:
            own = {name: value for name, value in box.parts.items() if value is not None}
            return own == parts and (self._lane_of[item] == 0 or "block" in own)

        self._in_scope = [item for item, box in enumerate(self.boxes) if is_chosen(item, box)]
        self.update()

    def items(self) -> range:
        return range(len(self.boxes))

    def item_at(self, point: QPointF) -> int | None:
        return next((item for item in self.items() if self.area(item).contains(point)), None)

    def describe(self, item: int) -> str:
        return f"{self.boxes[item].title}\n{self.boxes[item].time}"

    def area(self, item: int) -> QRectF:
        assert self.bar is not None
        left, right = (round(self.bar.place(ns) * self.width()) for ns in self.boxes[item].span_ns)
        return QRectF(left, self._lane_of[item] * _LANE_PX, max(right - left, 1), _LANE_PX - 2)

    def paint(self, painter: QPainter) -> None:
        for item, box in enumerate(self.boxes):
            texts = f"{box.title} · {box.time}", box.title, _(box.name)
            draw_box(painter, self.area(item), theme.structure_colour(box.name), texts)
        self._paint_activity(painter)
        for item in self._in_scope:
            draw_outline(painter, self.area(item), is_marked=True)
        if self.pointed is not None:
            draw_outline(painter, self.area(self.pointed), is_marked=False)

    def _paint_activity(self, painter: QPainter) -> None:
        """Each column is stacked from the bottom: computing, exposed communication, idle."""
        assert self.bar is not None
        colours, bottom_px, width_px = theme.current(), self.height(), self.width()
        area = QRectF(0, bottom_px - _ACTIVITY_PX, width_px, _ACTIVITY_PX)
        painter.fillRect(area, QColor(colours.idle))
        shares = self.bar.activity.cumsum(axis=0)
        columns = np.arange(width_px) * shares.shape[1] // width_px
        heights_px = (shares[:, columns] * _ACTIVITY_PX).round().tolist()
        for colour, heights in zip(
            (colours.communication, colours.computing), heights_px[::-1], strict=True
        ):
            fill = QColor(colour)
            for x_px, height_px in enumerate(heights):
                painter.fillRect(QRectF(x_px, bottom_px - height_px, 1, height_px), fill)
