"""The device's idle gaps, under their sums by cause, phase, host call and next operator."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.gaps import IdleSums, idle_sums
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.table import Table
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.pages.host import GAPS
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, column, label, row
from ascend_viewer.ui.widgets.span_table import SpanTable

_BARS = 5
_MOST_CARDS = 3
_TITLES = {
    "cause": N_("Idle time by cause"),
    "phase": N_("Idle time by phase"),
    "hostCall": N_("Idle time by host call"),
    "nextType": N_("Idle time by type of the next operator"),
}


class GapsTab(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._summing = state.channel(self)
        self._sums: IdleSums = {}
        self.table = SpanTable(state, GAPS, untitled=_("Idle gap"))
        self.charts = {key: BarChart() for key in _TITLES}
        self._cards = {key: Card(_(_TITLES[key]), chart) for key, chart in self.charts.items()}
        self._lack = label(role="muted", wrap=True)
        cards = row()
        for key, card in self._cards.items():
            card.body.addStretch()
            card.hide()
            cards.addWidget(card, 1)
            self.charts[key].chosen.connect(self._filter_by)
        layout = column(cards, self._lack, self.table)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        state.theme_changed.connect(self._draw)

    def set_table(self, table: Table) -> None:
        self.table.set_table(table)
        self._summing.run(partial(idle_sums, table, tuple(_TITLES), _BARS), self._show_sums)

    def _show_sums(self, sums: IdleSums) -> None:
        self._sums = sums
        self._lack.setText(
            _(
                "Finding the cause of a gap needs the host's calls, from a raw capture, a trace "
                "or a database. With only an operator list, the next operator is the best hint."
            )
        )
        self._lack.setVisible(bool(self.table.table) and not sums["cause"] and not sums["hostCall"])
        self._draw()

    def _draw(self) -> None:
        shown = [key for key, parts in self._sums.items() if parts][:_MOST_CARDS]
        for key, parts in self._sums.items():
            bars = [
                Bar(
                    _(part.name) if key in ("cause", "phase") else part.name,
                    part.total_ns,
                    f"{duration_text(part.total_ns)}  ·  {part.share:.1%}",
                    theme.type_colour(part.name) if key == "nextType" else theme.current().idle,
                    Filter(key, part.name, is_exact=True),
                )
                for part in parts
            ]
            self.charts[key].set_bars(bars)
            self._cards[key].setVisible(key in shown)

    def _filter_by(self, clicked: Filter) -> None:
        """Filters the table by a bar. A second click takes the filter off again."""
        is_on = clicked in self.table.query.filters
        self.table.set_filter(clicked.key, "" if is_on else clicked.as_typed)
