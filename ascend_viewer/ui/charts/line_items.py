"""A chart with one item on each line of text."""

from PySide6.QtCore import QPointF, QSize
from PySide6.QtWidgets import QSizePolicy

from ascend_viewer.ui.charts.chart import Chart


class LineItemChart(Chart):
    """A chart as tall as its items, which are numbered from the top."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def line_px(self) -> int:
        return self.fontMetrics().height() + 2

    def sizeHint(self) -> QSize:
        return QSize(240, self.line_px * len(self.items()))

    def item_at(self, point: QPointF) -> int | None:
        return item if (item := int(point.y()) // self.line_px) in self.items() else None

    def items_changed(self) -> None:
        self.updateGeometry()
        super().items_changed()
