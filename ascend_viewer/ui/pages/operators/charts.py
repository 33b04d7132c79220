"""Time by group and by core, as bars that filter the table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.operators import Statistics
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.widgets.basics import Card, row

Cells = tuple[tuple[str, str], ...]
"""The keys and values that a bar stands for."""

_MOST_BARS = 24
_CARD_FRAME_PX = 50


class Part(NamedTuple):
    name: str
    total_ns: int
    cells: Cells
    colour_key: str | None = None


class Shares(NamedTuple):
    groups: list[Part]
    cores: list[Part]
    whole_ns: int


def shares_of(table: Statistics) -> Shares:
    data = table.data.take(known(table.data["totalTime"]))
    totals_ns = np.maximum(data["totalTime"], 0)

    def largest(*keys: str) -> list[Part]:
        if not len(data) or not keys:
            return []
        groups = group_rows(*(data[key] for key in keys))
        sums_ns = np.bincount(groups.ids, totals_ns)
        parts = []
        for group in np.argsort(-sums_ns, kind="stable")[:_MOST_BARS]:
            first = data.row(int(groups.first_rows[group]))
            cells = tuple((key, first[key]) for key in keys if first[key] is not None)
            name = "  ".join(value for _key, value in cells) or DASH
            parts.append(Part(name, int(sums_ns[group]), cells, first["colourKey"]))
        return parts

    cores = [part._replace(colour_key=None) for part in largest(*{"accCore"} & {*data})]
    group_keys = (key for key in ("opType", "opName", "inputShape") if key in data)
    return Shares(largest(*group_keys), cores, total_of(data["totalTime"]))


class ShareCharts(QWidget):
    clicked = Signal(object)
    """The `Cells` of a bar."""

    def __init__(self) -> None:
        super().__init__()
        self.by_group, self.by_core = BarChart(), BarChart()
        self._core_card = Card(_("Total time by accelerator core"), self.by_core)
        group_card = Card(_("Total time by group"), self.by_group)
        layout = row(group_card, self._core_card)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        # The bars follow the height, not the other way round.
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        for card, chart in ((group_card, self.by_group), (self._core_card, self.by_core)):
            card.body.addStretch()
            chart.chosen.connect(self.clicked)
        self._shares = Shares([], [], 0)

    def set_shares(self, shares: Shares) -> None:
        self._shares = shares
        self._core_card.setVisible(any(part.cells for part in shares.cores))
        self.redraw()

    def redraw(self) -> None:
        self.by_group.set_bars(self._bars(self._shares.groups))
        self.by_core.set_bars(self._bars(self._shares.cores))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def _bars(self, parts: Sequence[Part]) -> list[Bar]:
        """As many as fit, then the rest as one: shares are of the whole, not of what is shown."""
        room = min(
            max((self.height() - _CARD_FRAME_PX) // self.by_group.line_px, 2), _MOST_BARS - 1
        )
        shown = parts if len(parts) <= room else parts[: room - 1]
        bars = [
            self._bar(part, theme.type_colour(part.colour_key) if part.colour_key else None)
            for part in shown
        ]
        if len(shown) < len(parts):
            rest_ns = self._shares.whole_ns - sum(part.total_ns for part in shown)
            bars.append(self._bar(Part(_("Others"), rest_ns, ()), theme.current().idle))
        return bars

    def _bar(self, part: Part, colour: str | None) -> Bar:
        share = part.total_ns / (self._shares.whole_ns or 1)
        text = f"{duration_text(part.total_ns)}  ·  {share:.1%}"
        return Bar(
            part.name, part.total_ns, text, colour or theme.current().computing, part.cells or None
        )
