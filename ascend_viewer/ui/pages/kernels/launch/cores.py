"""The grid of blocks by pipes, under a bar for each core's time."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QScrollArea

from ascend_viewer.analysis.kernels.launch import Cores, Launch
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.kernels.launches import PIPE_HELP, PIPE_TITLES
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts import painting
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.pages.kernels.launch.tab import SIDE_TITLES, LaunchTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import text_block

_MOST_COLUMNS = 256
_GAP_PX = 10
_TIME_LINES = 2
"""The height of a row of core times, in rows of pipes."""
_TALLEST_LINES = 2.2
_WIDEST_BAR_PX, _WIDEST_CELL_PX = 520, 150


class GridRow(NamedTuple):
    core: str
    pipe: str | None
    """The pipe's translated title. None in the row of the cores' own times."""
    time_ns: np.ndarray
    """For each column; NaN is unknown."""
    mean_ns: float
    """The mean over the blocks that work."""
    share: float
    polls: bool
    """Whether this is a cube core's scalar unit, which is busy while it polls vector cores."""

    @property
    def colour(self) -> str:
        return theme.current().idle if self.polls else theme.current().computing


class Grid(NamedTuple):
    blocks: list[str]
    is_idle: np.ndarray
    rows: list[GridRow]
    slowest_ns: int
    caption: str


class CoreGrid(Chart):
    """The grid of busy times. Its items are the cells, counted row by row."""

    def __init__(self) -> None:
        super().__init__(_("Cores"))
        self.grid: Grid | None = None

    def set_grid(self, grid: Grid | None) -> None:
        self.grid = grid
        self.updateGeometry()
        self.items_changed()

    def minimumSizeHint(self) -> QSize:
        return QSize(400, round(self._line_count() * (self.fontMetrics().height() + 2)))

    def items(self) -> range:
        return range(len(self.grid.rows) * len(self.grid.blocks) if self.grid else 0)

    def is_clickable(self, item: int) -> bool:
        return False

    def item_at(self, point: QPointF) -> int | None:
        assert self.grid is not None
        count = len(self.grid.blocks)
        for number, area in enumerate(self._areas()):
            if area.contains(point):
                return number * count + min(
                    int((point.x() - area.left()) / area.width() * count), count - 1
                )
        return None

    def describe(self, item: int) -> str:
        assert self.grid is not None
        number, place = divmod(item, len(self.grid.blocks))
        row = self.grid.rows[number]
        time_ns = None if np.isnan(row.time_ns[place]) else row.time_ns[place]
        block = _("Block {block}").format(block=self.grid.blocks[place])
        text = f"{block} · {row.core}\n{row.pipe or _('Core time')}: {duration_text(time_ns)}"
        return f"{text}\n{_(PIPE_HELP['scalar'])}" if row.polls else text

    def paint(self, painter: QPainter) -> None:
        assert self.grid is not None
        areas, colours = self._areas(), theme.current()
        painter.fillRect(self.rect(), QColor(colours.panel))
        self._paint_heading(painter, areas[0])
        for number, (row, area) in enumerate(zip(self.grid.rows, areas, strict=True)):
            self._paint_summary(painter, row, area)
            width_px = area.width() / len(row.time_ns)
            for place, time_ns in enumerate(row.time_ns.tolist()):
                cell = QRectF(area.left() + place * width_px, area.top(), width_px, area.height())
                cell.adjust(0, 0, -1 if width_px > 4 else 0, -1)
                if time_ns == time_ns:
                    self._paint_cell(painter, row, cell, time_ns / self.grid.slowest_ns, place)
                if self.pointed == number * len(row.time_ns) + place:
                    painter.setPen(QColor(colours.text))
                    painter.setBrush(QColor(0, 0, 0, 0))
                    painter.drawRect(cell.adjusted(0, 0, -1, -1))

    def _paint_cell(
        self, painter: QPainter, row: GridRow, cell: QRectF, share: float, place: int
    ) -> None:
        assert self.grid is not None
        colours, share = theme.current(), min(share, 1)
        if row.pipe is None:
            height_px = max(share * cell.height(), 2)
            bar = QRectF(cell.left(), cell.bottom() - height_px, cell.width(), height_px)
            painter.fillRect(
                bar, QColor(colours.worse if self.grid.is_idle[place] else colours.idle)
            )
            return
        painter.fillRect(cell, QColor(colours.stripe))
        painter.fillRect(cell, painting.tinted(row.colour, round(255 * share)))
        if share >= 0.005 and cell.width() >= self.fontMetrics().horizontalAdvance("100"):
            is_dark = share > 0.8 and not row.polls
            ink = (
                (colours.window if colours.is_dark else colours.panel) if is_dark else colours.text
            )
            painting.draw_text(painter, cell, painting.CENTRE, f"{100 * share:.0f}", ink)

    def _paint_heading(self, painter: QPainter, first: QRectF) -> None:
        assert self.grid is not None
        blocks, metrics, colours = self.grid.blocks, self.fontMetrics(), theme.current()
        line = QRectF(0, 0, first.left() - _GAP_PX, metrics.height())
        painting.draw_text(painter, line, painting.LEFT, _("Mean of the working blocks"))
        painting.draw_text(painter, line, painting.RIGHT, _("Block"))
        width_px, label_px = first.width() / len(blocks), metrics.horizontalAdvance(blocks[-1]) + 4
        for place in painting.labelled_places(len(blocks), first.width(), label_px):
            area = QRectF(0, 0, 2 * label_px, line.height())
            area.moveCenter(QPointF(first.left() + (place + 0.5) * width_px, line.center().y()))
            colour = colours.worse if self.grid.is_idle[place] else colours.muted
            painting.draw_text(painter, area, painting.CENTRE, blocks[place], colour)

    def _paint_summary(self, painter: QPainter, row: GridRow, cells: QRectF) -> None:
        """The row's name, its mean time, and that as a share of the core's time."""
        colours, (name_px, time_px, share_px) = theme.current(), self._text_widths()
        line = QRectF(0, cells.top(), name_px + time_px, cells.height())
        if row.pipe is None:
            line.setTop(line.bottom() - line.height() / _TIME_LINES)
        painter.save()
        font = painter.font()
        font.setBold(row.pipe is None)
        painter.setFont(font)
        name = line.adjusted(_GAP_PX if row.pipe else 0, 0, 0, 0)
        painting.draw_text(painter, name, painting.LEFT, row.pipe or row.core, colours.text)
        if row.mean_ns == row.mean_ns:
            painting.draw_text(
                painter, line, painting.RIGHT, duration_text(row.mean_ns), colours.text
            )
        painter.restore()
        if row.pipe and row.share == row.share:
            painting.draw_text(
                painter, line.adjusted(0, 0, share_px, 0), painting.RIGHT, f"{row.share:.0%}"
            )
            left_px = line.right() + share_px + _GAP_PX
            track = QRectF(left_px, line.center().y() - 4, cells.left() - 2 * _GAP_PX - left_px, 8)
            painting.fill_rounded(painter, track, colours.hover)
            track.setWidth(track.width() * min(row.share, 1))
            painting.fill_rounded(painter, track, row.colour)

    def _text_widths(self) -> tuple[int, int, int]:
        name, time, share = map(
            self.fontMetrics().horizontalAdvance, ("vector0 M", "888.8 msM", "M100%")
        )
        return name, time, share

    def _line_count(self) -> float:
        rows = self.grid.rows if self.grid else []
        return 1 + sum(1 if row.pipe else _TIME_LINES + 0.3 for row in rows)

    def _areas(self) -> list[QRectF]:
        """Where the cells of each row lie."""
        assert self.grid is not None
        text_px, font_px = sum(self._text_widths()), self.fontMetrics().height()
        line_px = min(self.height() / self._line_count(), _TALLEST_LINES * font_px)
        cells_px = min(
            len(self.grid.blocks) * _WIDEST_CELL_PX, self.width() - text_px - 7 * font_px
        )
        left_px = min(self.width() - cells_px, text_px + _WIDEST_BAR_PX)
        areas, top_px = [], float(font_px)
        for row in self.grid.rows:
            top_px += 0 if row.pipe else 0.3 * line_px
            height_px = int(line_px * (1 if row.pipe else _TIME_LINES))
            areas.append(QRectF(left_px, round(top_px), cells_px, height_px))
            top_px = areas[-1].bottom()
        return areas


class CoresTab(LaunchTab):
    title = N_("Cores")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.caption, self.chart = text_block(role="muted"), CoreGrid()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.chart)
        self.body.addWidget(scroller, 1)
        self.body.addWidget(self.caption)

    def describe(self, scope: Scope, launch: Launch) -> Grid | None:
        return grid_of(launch) if launch.cores else None

    def present(self, description: Grid) -> None:
        self.chart.set_grid(description)
        self.caption.setText(description.caption)


def grid_of(launch: Launch) -> Grid:
    """Builds the grid. With very many blocks, a column shows the mean of several neighbours."""
    blocks, names = launch.blocks, launch.cores.rows["core"]
    count = min(len(blocks), _MOST_COLUMNS)
    columns = Groups.numbered(np.arange(len(blocks)) * count // len(blocks), count)
    rows = []
    for core in sorted(names.compact().labels):
        cores = launch.cores.take(names.isin(core))
        places = Groups.numbered(
            columns.ids[blocks["block"].searchsorted(cores.rows["block"])], count
        )
        working = cores.take(~np.isin(cores.rows["block"], launch.idle_blocks))
        for pipe, title in {"time": None, **PIPE_TITLES}.items():
            if known(cores.rows[key := f"{pipe}_ns"]).any():
                polls = (core, pipe) == ("cube0", "scalar") and "vector" in launch.sides
                mean_ns, share = np.array([working.mean(key), working.share(key)], float)
                rows.append(
                    GridRow(
                        core,
                        title and _(title),
                        places.mean(cores.rows[key]),
                        mean_ns,
                        share,
                        polls,
                    )
                )
    labels = [
        "" if first < 0 else str(first) if first == last else f"{first}–{last}"
        for first, last in zip(
            columns.first(blocks["block"]), columns.max(blocks["block"]), strict=True
        )
    ]
    is_idle = columns.sum(blocks["is_idle"]) == columns.counts
    caption = paragraph(
        *filter(None, (_balance(kind, cores) for kind, cores in launch.sides.items())),
        _("A cell is the pipe's busy time, in percent of the slowest core's time."),
        *([_("Grey cells may be polling.")] if any(row.polls for row in rows) else []),
    )
    return Grid(labels, is_idle, rows, launch.cores.slowest_ns or 1, caption)


def _balance(kind: str, cores: Cores) -> str | None:
    text = _("{cores}: the slowest takes {factor:.2f} times the mean.")
    return (
        text.format(cores=_(SIDE_TITLES[kind]), factor=cores.imbalance) if cores.imbalance else None
    )
