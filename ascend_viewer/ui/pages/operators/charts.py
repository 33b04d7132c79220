"""Time by group and by core, as bars that filter the table."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.shares import Share, Shares
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.widgets.basics import Card, row

MOST_BARS = 24
_CARD_FRAME_PX = 50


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

    def _bars(self, parts: Sequence[Share]) -> list[Bar]:
        """As many as fit, then the rest as one: shares are of the whole, not of what is shown."""
        room = min(max((self.height() - _CARD_FRAME_PX) // self.by_group.line_px, 2), MOST_BARS - 1)
        shown = parts if len(parts) <= room else parts[: room - 1]
        bars = [
            self._bar(part, theme.type_colour(part.colour_key) if part.colour_key else None)
            for part in shown
        ]
        if len(shown) < len(parts):
            rest_ns = self._shares.whole_ns - sum(part.total_ns for part in shown)
            bars.append(self._bar(Share((), rest_ns), theme.current().idle, _("Others")))
        return bars

    def _bar(self, part: Share, colour: str | None, name: str = DASH) -> Bar:
        name = "  ".join(value for _key, value in part.cells) or name
        share = part.total_ns / (self._shares.whole_ns or 1)
        text = f"{duration_text(part.total_ns)}  ·  {share:.1%}"
        return Bar(
            name, part.total_ns, text, colour or theme.current().computing, part.cells or None
        )
