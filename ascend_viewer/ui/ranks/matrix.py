"""Bandwidth by source and target rank."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.ranks.links import SLOW_PERCENT
from ascend_viewer.i18n import _
from ascend_viewer.model.frame import Frame
from ascend_viewer.tables.cells import DASH, bytes_text
from ascend_viewer.tables.table import Table
from ascend_viewer.ui import theme
from ascend_viewer.ui.widgets.basics import tooltip

_MOST_CELLS = 256
_MARGIN_PX = 40
_LARGEST_CELL_PX = 96
_TEXT_CELL_PX = 40
_CENTRE = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, eq=False)
class LinkGrid:
    links: Frame
    ranks: np.ndarray
    """The first rank of each line of cells."""
    rows: np.ndarray
    """By source and target, the row of `links` that the cell shows, or -1."""


def link_grid(table: Table) -> LinkGrid | None:
    """Where links share a cell, a slow one wins, and otherwise the busiest."""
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


class LinkMatrix(QWidget):
    clicked = Signal(int)
    """A row of the links table."""

    def __init__(self) -> None:
        super().__init__(mouseTracking=True, minimumWidth=220, minimumHeight=220)
        self.grid: LinkGrid | None = None
        self._marked: int | None = None

    def set_grid(self, grid: LinkGrid | None) -> None:
        self.grid = grid
        self.mark(None)

    def mark(self, link: int | None) -> None:
        self._marked = link
        self.update()

    def cell_area(self, grid: LinkGrid, source: int, target: int) -> QRectF:
        room_px = min(self.width(), self.height()) - _MARGIN_PX - 2
        side_px = min(room_px / len(grid.ranks), _LARGEST_CELL_PX)
        corner = QPointF(_MARGIN_PX + target * side_px, _MARGIN_PX + source * side_px)
        return QRectF(corner.x(), corner.y(), side_px, side_px)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (grid := self.grid) is None:
            return
        count = len(grid.ranks)
        area = self.cell_area(grid, 0, 0).united(self.cell_area(grid, count - 1, count - 1))
        pixels = np.ascontiguousarray(_colours(grid.links)[grid.rows])
        with QPainter(self) as painter:
            painter.drawImage(
                area, QImage(pixels.data, count, count, QImage.Format.Format_RGBX8888)
            )
            self._paint_axes(painter, grid, area)
            if area.width() / count >= _TEXT_CELL_PX:
                self._paint_figures(painter, grid)
            if self._marked is not None:
                ends = grid.links["source"][self._marked], grid.links["target"][self._marked]
                source, target = np.searchsorted(grid.ranks, ends, "right") - 1
                painter.setPen(QPen(QColor(theme.current().text), 2))
                painter.drawRect(self.cell_area(grid, source, target))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        text = ""
        if self.grid and (index := self._link_at(self.grid, event)) >= 0:
            link = self.grid.links.row(index)
            text = _("Rank {source} to rank {target} over {link}: {size} at {speed} GB/s").format(
                source=link["source"],
                target=link["target"],
                link=link["link"] or DASH,
                size=bytes_text(link["bytes"]),
                speed=_figure(link["bandwidth"]),
            )
        self.setToolTip(tooltip(text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.grid and (index := self._link_at(self.grid, event)) >= 0:
            self.clicked.emit(index)

    def _link_at(self, grid: LinkGrid, event: QMouseEvent) -> int:
        first = self.cell_area(grid, 0, 0)
        at = (event.position() - first.topLeft()) / first.width()
        is_inside = 0 <= at.x() < len(grid.ranks) and 0 <= at.y() < len(grid.ranks)
        return int(grid.rows[int(at.y()), int(at.x())]) if is_inside else -1

    def _paint_axes(self, painter: QPainter, grid: LinkGrid, area: QRectF) -> None:
        painter.setPen(QColor(theme.current().muted))
        painter.drawText(QRectF(area.left(), 0, area.width(), 20), _CENTRE, _("to rank"))
        painter.drawText(QRectF(0, 20, _MARGIN_PX, 20), _CENTRE, _("from"))
        every = 2 ** max(int(np.ceil(np.log2(36 * len(grid.ranks) / area.width()))), 0)
        for place in range(0, len(grid.ranks), every):
            centre, name = self.cell_area(grid, place, place).center(), str(grid.ranks[place])
            painter.drawText(QRectF(centre.x() - 20, 20, 40, 20), _CENTRE, name)
            painter.drawText(QRectF(0, centre.y() - 10, _MARGIN_PX, 20), _CENTRE, name)

    def _paint_figures(self, painter: QPainter, grid: LinkGrid) -> None:
        for (source, target), index in np.ndenumerate(grid.rows):
            area = self.cell_area(grid, source, target)
            painter.setPen(QPen(QColor(theme.current().panel), 2))
            painter.drawRect(area)
            if index >= 0:
                link = grid.links.row(int(index))
                text = _figure(link["bandwidth"])
                if grid.links["ofTypical"][index] < SLOW_PERCENT:
                    text = f"▼ {text}"
                if area.width() >= 1.4 * _TEXT_CELL_PX:
                    text += f"\n{link['link'] or ''}"
                if area.width() >= 1.8 * _TEXT_CELL_PX:
                    text += f"\n{bytes_text(link['bytes'])}"
                painter.setPen(QColor(theme.current().text))
                painter.drawText(area, _CENTRE, text)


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
    strength = 0.6 * speed / (speed.max() or 1)
    mixed = plain + np.outer(strength, fast - plain)
    mixed[links["ofTypical"] < SLOW_PERCENT] = plain + 0.7 * (slow - plain)
    return np.vstack([mixed, empty]).astype(np.uint8)
