"""The two typical layers, one above the other, with bands between the kernels that correspond."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.compare.alignment import FUSED, SPLIT
from ascend_viewer.analysis.compare.layers import WHOLE_STEP
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.compare.breakdown import layer_table, layer_title
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.pictures import Box, LayerPicture, layer_picture
from ascend_viewer.tables.table import Table
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.boxes import INK, draw_box, draw_outline
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import CENTRE, LEFT, draw_text, tinted
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, column, splitter
from ascend_viewer.ui.widgets.chooser import Chooser
from ascend_viewer.ui.widgets.data_table import DataTable

_BANDS_SHARE = 0.3
_MOST_DESCRIBED = 20


class Layers(NamedTuple):
    title: str
    names: list[str]
    pictures: list[LayerPicture]
    table: Table
    has_fusions: bool
    """Whether any kernels were fused or split."""


def layers_of(change: Change) -> Layers:
    title, pictures = _("Inside a layer"), list(map(layer_picture, change.layers))
    if change.layers and change.layers[0].before.kind == WHOLE_STEP:
        title = _("Inside a call") if change.is_benchmark else _("Inside a step")
    table = layer_table(change)
    columns = [replace(c, hidden=c.hidden or c.key in ("phase", "kind")) for c in table.columns]
    has_fusions = bool(table.data["change"].isin(FUSED, SPLIT).any())
    names = list(map(layer_title, change.layers))
    return Layers(title, names, pictures, replace(table, columns=columns), has_fusions)


class BandChart(Chart):
    """Two rows of kernels, joined by bands. Its items are the bands."""

    def __init__(self) -> None:
        super().__init__(_("Inside a layer"))
        self.setMinimumHeight(130)
        self.picture: LayerPicture | None = None

    def set_picture(self, picture: LayerPicture | None) -> None:
        self.picture, self.marked = picture, None
        self.items_changed()

    def items(self) -> range:
        return range(len(self.picture.spans) if self.picture else 0)

    def item_at(self, point: QPointF) -> int | None:
        assert self.picture is not None
        boxes = self.picture.rows[point.y() > self.height() / 2]
        return next((b.band for b in boxes if b.start <= point.x() / self.width() < b.end), None)

    def describe(self, item: int) -> str:
        assert self.picture is not None
        lines = [self.picture.changes[item] or _("same")]
        for title, boxes in zip((_("Baseline"), _("Candidate")), self.picture.rows, strict=True):
            if own := [box for box in boxes if box.band == item]:
                names = " + ".join(box.label for box in own[:_MOST_DESCRIBED])
                lines.append(f"{title}: {duration_text(sum(b.time_ns for b in own))}, {names}")
        return "\n".join(lines)

    def paint(self, painter: QPainter) -> None:
        assert self.picture is not None
        line_px, rows = self.fontMetrics().height(), (self._row(0), self._row(1))
        for top_px, title in zip((0, self.height() - line_px), self.picture.titles, strict=True):
            draw_text(painter, QRectF(0, top_px, self.width(), line_px), LEFT, title)
        for area, boxes in zip(rows, self.picture.rows, strict=True):
            for box in boxes:
                self._draw_kernel(painter, self._across(area, box.start, box.end), box)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_bands(painter, rows[0].bottom(), rows[1].top())
        for item, is_marked in ((self.pointed, False), (self.marked, True)):
            for side, area in enumerate(rows if item is not None else ()):
                span = self.picture.spans[item or 0][2 * side : 2 * side + 2]
                draw_outline(painter, self._across(area, *span), is_marked=is_marked)

    def _row(self, side: int) -> QRectF:
        margin_px = self.fontMetrics().height() + 2
        height_px = (self.height() - 2 * margin_px) * (1 - _BANDS_SHARE) / 2
        top_px = self.height() - margin_px - height_px if side else margin_px
        return QRectF(0, round(top_px), self.width(), round(height_px))

    def _across(self, row: QRectF, start: float, end: float) -> QRectF:
        left_px, right_px = round(start * self.width()), round(end * self.width())
        return QRectF(left_px, row.top(), max(right_px - left_px, 1), row.height())

    def _draw_kernel(self, painter: QPainter, area: QRectF, box: Box) -> None:
        metrics, room_px = painter.fontMetrics(), int(area.width()) - 7
        name = metrics.elidedText(box.label, Qt.TextElideMode.ElideRight, room_px)
        draw_box(painter, area, theme.type_colour(box.type))
        if len(name) > 2:
            time = duration_text(box.time_ns)
            fits = (
                metrics.horizontalAdvance(time) < room_px and 2 * metrics.height() <= area.height()
            )
            draw_text(painter, area, CENTRE, f"{name}\n{time}" if fits else name, INK)

    def _draw_bands(self, painter: QPainter, top_px: float, bottom_px: float) -> None:
        assert self.picture is not None
        colours, labels = theme.current(), []
        for span, change in zip(self.picture.spans, self.picture.changes, strict=True):
            a, b, c, d = (place * self.width() for place in span)
            corners = (a, top_px), (b, top_px), (d, bottom_px), (c, bottom_px)
            painter.setPen(QColor(colours.panel))
            painter.setBrush(tinted(colours.accent, 90) if change else QColor(colours.hover))
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
            labels += [(b - a + d - c, (a + b + c + d) / 4, change)] if change else []
        taken: list[QRectF] = []
        for _size_px, middle_px, text in sorted(labels, reverse=True):
            width_px = painter.fontMetrics().horizontalAdvance(text) + 8
            left_px = min(max(middle_px - width_px / 2, 0), self.width() - width_px)
            area = QRectF(left_px, top_px, width_px, bottom_px - top_px)
            if not any(map(area.intersects, taken)):
                taken.append(area)
                draw_text(painter, area, CENTRE | Qt.TextFlag.TextSingleLine, text, colours.text)


class LayersPane(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.kind, self.chart = Chooser(_("Layer"), 26), BandChart()
        self.table = DataTable(state, "compare-layer", filters=False)
        self.table.bar.insertWidget(0, self.kind)
        panes = (Card("", self.chart, padding=8), 1), (self.table, 1)
        self.setLayout(column(splitter(state.settings, "compare-layer", *panes, vertical=True)))
        self._layers: Layers | None = None
        self.kind.box.activated.connect(self._show_kind)
        self.chart.clicked.connect(self._select_band)
        self.table.row_selected.connect(self._mark_row)

    def set_layers(self, layers: Layers | None) -> None:
        self._layers = layers
        if layers and layers.pictures:
            changed = (at for at, one in enumerate(layers.pictures) if any(one.changes))
            choices = [(name, at) for at, name in enumerate(layers.names)]
            self.kind.set_choices(choices, next(changed, 0))
            self.kind.setVisible(len(choices) > 1)
            self._show_kind()
        else:
            self.chart.set_picture(None)

    def _rows(self) -> np.ndarray:
        assert self._layers is not None
        return np.flatnonzero(self._layers.table.data["layer"] == self.kind.value)

    def _show_kind(self) -> None:
        if self._layers:
            self.chart.set_picture(self._layers.pictures[self.kind.value])
            self.table.set_table(replace(self._layers.table, rows=self._rows()))

    def _select_band(self, band: int) -> None:
        self.chart.mark(band)
        self.table.select_row(int(self._rows()[band]))

    def _mark_row(self, row: int) -> None:
        if self._layers:
            self.chart.mark(int(self._layers.table.data["band"][row]))
