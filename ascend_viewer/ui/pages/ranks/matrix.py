"""Bandwidth by source and target rank."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from ascend_viewer.analysis.communication.links import SLOW_PERCENT
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import DASH, bytes_text
from ascend_viewer.tables.table import Table
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import CENTRE, draw_text, labelled_places

_MOST_CELLS = 256
_MARGIN_PX = 40
_LARGEST_CELL_PX = 96
_TEXT_CELL_PX = 40
_LABEL_PX = 36


@dataclass(frozen=True, eq=False)
class LinkGrid:
    links: Frame
    ranks: np.ndarray
    """The first rank of each line of cells."""
    rows: np.ndarray
    """By source and target, the row of `links` that the cell shows, or -1."""


def link_grid(table: Table) -> LinkGrid | None:
    """Lays links out by rank. Of those that share a cell, a slow one shows, or else the busiest."""
    if not (links := table.data):
        return None
    ranks, places = np.unique(np.append(links["source"], links["target"]), return_inverse=True)
    per_cell = -(-len(ranks) // _MOST_CELLS)
    sources, targets = np.split(places // per_cell, 2)
    is_between_two = links["source"] != links["target"]
    order = np.lexsort((links["bytes"], is_between_two, links["ofTypical"] < SLOW_PERCENT))
    ranks = ranks[::per_cell]
    rows = np.full((len(ranks), len(ranks)), -1)
    rows[sources[order], targets[order]] = order
    return LinkGrid(links, ranks, rows)


class LinkMatrix(Chart):
    """The matrix of bandwidths. Its items are rows of the links table."""

    def __init__(self) -> None:
        super().__init__(_("Links"))
        self.setMinimumSize(220, 220)
        self.grid: LinkGrid | None = None

    def set_grid(self, grid: LinkGrid | None) -> None:
        self.grid, self.marked = grid, None
        self.items_changed()

    def items(self) -> range:
        return range(len(self.grid.links) if self.grid else 0)

    @property
    def _left_px(self) -> int:
        return self.fontMetrics().horizontalAdvance(_("from rank")) + 16

    def cell_area(self, grid: LinkGrid, source: int, target: int) -> QRectF:
        room_px = min(self.width() - self._left_px, self.height() - _MARGIN_PX) - 2
        side_px = min(room_px / len(grid.ranks), _LARGEST_CELL_PX)
        corner = QPointF(self._left_px + target * side_px, _MARGIN_PX + source * side_px)
        return QRectF(corner.x(), corner.y(), side_px, side_px)

    def item_at(self, point: QPointF) -> int | None:
        grid = self.grid
        assert grid is not None
        first, count = self.cell_area(grid, 0, 0), len(grid.ranks)
        at = (point - first.topLeft()) / first.width()
        is_inside = 0 <= at.x() < count and 0 <= at.y() < count
        link = int(grid.rows[int(at.y()), int(at.x())]) if is_inside else -1
        return link if link >= 0 else None

    def describe(self, item: int) -> str:
        assert self.grid is not None
        link = self.grid.links.row(item)
        text = _("Rank {source} to rank {target} over {link}: {size} at {speed} GB/s").format(
            source=link["source"],
            target=link["target"],
            link=link["link"] or DASH,
            size=bytes_text(link["bytes"]),
            speed=_figure(link["bandwidth"]),
        )
        numbering = _("These ranks are numbered within group {group}.").format(group=link["group"])
        return f"{text}\n{numbering}" if link["group"] else text

    def paint(self, painter: QPainter) -> None:
        grid = self.grid
        assert grid is not None
        count, colours = len(grid.ranks), theme.current()
        area = self.cell_area(grid, 0, 0).united(self.cell_area(grid, count - 1, count - 1))
        pixels = np.ascontiguousarray(_colours(grid.links)[grid.rows])
        painter.drawImage(area, QImage(pixels.data, count, count, QImage.Format.Format_RGBX8888))
        self._paint_axes(painter, grid, area)
        if area.width() / count >= _TEXT_CELL_PX:
            self._paint_figures(painter, grid)
        for link, colour in ((self.pointed, colours.accent), (self.marked, colours.text)):
            if link is not None:
                ends = grid.links["source"][link], grid.links["target"][link]
                source, target = np.searchsorted(grid.ranks, ends, "right") - 1
                painter.setPen(QPen(QColor(colour), 2))
                painter.drawRect(self.cell_area(grid, source, target))

    def _paint_axes(self, painter: QPainter, grid: LinkGrid, area: QRectF) -> None:
        draw_text(painter, QRectF(area.left(), 0, area.width(), 20), CENTRE, _("to rank"))
        draw_text(painter, QRectF(0, 20, area.left(), 20), CENTRE, _("from rank"))
        for place in labelled_places(len(grid.ranks), area.width(), _LABEL_PX):
            centre, name = self.cell_area(grid, place, place).center(), str(grid.ranks[place])
            draw_text(painter, QRectF(centre.x() - 20, 20, 40, 20), CENTRE, name)
            draw_text(painter, QRectF(0, centre.y() - 10, area.left(), 20), CENTRE, name)

    def _paint_figures(self, painter: QPainter, grid: LinkGrid) -> None:
        colours = theme.current()
        for (source, target), index in np.ndenumerate(grid.rows):
            area = self.cell_area(grid, source, target)
            painter.setPen(QPen(QColor(colours.panel), 2))
            painter.drawRect(area)
            if index >= 0:
                link = grid.links.row(int(index))
                text = _figure(link["bandwidth"])
                is_local = link["source"] == link["target"]
                if grid.links["ofTypical"][index] < SLOW_PERCENT:
                    text = f"▼ {text}"
                if area.width() >= 1.4 * _TEXT_CELL_PX:
                    text += f"\n{link['link'] or ''}"
                if area.width() >= 1.8 * _TEXT_CELL_PX:
                    text += f"\n{bytes_text(link['bytes'])}"
                draw_text(painter, area, CENTRE, text, colours.muted if is_local else colours.text)


def _figure(gb_per_s: float | None) -> str:
    return DASH if gb_per_s is None else f"{gb_per_s:,.1f}"


def _colours(links: Frame) -> np.ndarray:
    """Red, green, blue and padding for each link, and lastly for an empty cell."""
    colours = theme.current()
    empty, plain, fast, slow = (
        np.array(QColor(colour).getRgb())
        for colour in (colours.stripe, colours.border, colours.computing, colours.worse)
    )
    speed = np.nan_to_num(np.where(links["source"] == links["target"], 0, links["bandwidth"]))
    strength = 0.1 + 0.5 * speed / (speed.max() or 1)
    mixed = plain + np.outer(strength, fast - plain)
    mixed[links["source"] == links["target"]] = plain
    mixed[links["ofTypical"] < SLOW_PERCENT] = plain + 0.7 * (slow - plain)
    return np.vstack([mixed, empty]).astype(np.uint8)
