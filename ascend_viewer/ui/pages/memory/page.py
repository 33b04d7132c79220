"""The page: the curves above, and below them the blocks alive at the chosen moment."""

from PySide6.QtWidgets import QComboBox

from ascend_viewer.analysis.memory import Curve
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.memory import (
    Usage,
    alive_table,
    blocks_table,
    by_owner,
    curve_title,
    listed_bytes,
    peaks_table,
    usage_in,
)
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.charts.time_axis import time_text
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.memory.legend import Legend
from ascend_viewer.ui.pages.memory.plot import MemoryPlot
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, row, splitter
from ascend_viewer.ui.widgets.data_table import DataTable

_ALIVE, _BY_OWNER, _ALL_BLOCKS, _PEAKS = range(4)
_WORTH_MENTIONING = 0.01


class MemoryPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._shown: Usage | None = None
        self.moment_ns = 0
        self.plot, self.legend = MemoryPlot(), Legend()
        self.readout = ElidedLabel()
        self.peak_button = button(_("Go to the peak"), self._go_to_peak, "link")
        self.timeline_button = button(_("Show on the timeline"), self._show_on_timeline, "link")
        self.listing = QComboBox()
        self.listing.setAccessibleName(_("What the table lists"))
        self.listing.addItems(
            [
                _("Blocks alive at this moment"),
                _("Alive at this moment, by operator"),
                _("All blocks"),
                _("Peak of each curve"),
            ]
        )
        self.table = DataTable(state, "memory")
        self.table.bar.insertWidget(0, self.listing)
        hint = ElidedLabel(_("Click to pick a moment, drag or scroll to zoom."), "muted")
        fit = button(_("Show all"), self.plot.time_range.reset, "link")
        card = Card()
        card.body.addLayout(row(self.legend, None, hint, fit))
        card.body.addWidget(self.plot, 1)
        card.body.addLayout(row(self.readout, None, self.peak_button, self.timeline_button))
        panes = splitter(state.settings, "memory", (card, 1), (self.table, 1), vertical=True)
        self.body.addWidget(panes)
        self.plot.moment_picked.connect(self.show_moment)
        self.legend.changed.connect(lambda: self.plot.set_curves(self.legend.colours))
        self.listing.currentIndexChanged.connect(self._list)
        self.table.row_selected.connect(self._mark_row)
        self.table.row_activated.connect(self._reveal_block)
        state.theme_changed.connect(lambda: self.legend.set_curves(self._curves))

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.query(lambda: usage_in(scope), self._show)

    def release(self) -> None:
        self._shown = None
        self.legend.set_curves([])

    def show_moment(self, time_ns: int) -> None:
        self.moment_ns = time_ns
        self.plot.mark_moment(time_ns)
        self._list()

    @property
    def _curves(self) -> list[Curve]:
        return self._shown.curves if self._shown else []

    def _show(self, usage: Usage) -> None:
        if not usage.curves:
            self.release()
            self.show_message(_(self.entry.why_empty))
            return
        self._shown, main = usage, usage.curves[0]
        self.plot.set_extent(main, usage.origin_ns, usage.span_ns)
        self.legend.set_curves(usage.curves)
        self.plot.mark_peak(usage.peak)
        self.peak_button.setEnabled(usage.peak is not None)
        self.show_moment(usage.peak.time_ns if usage.peak else int(main.time_ns[0]))

    def _go_to_peak(self) -> None:
        if self._shown and self._shown.peak:
            self.plot.bring_into_view(self._shown.peak.time_ns)
            self.show_moment(self._shown.peak.time_ns)

    def _list(self) -> None:
        if (usage := self._shown) is None:
            return
        listing, time_ns = self.listing.currentIndex(), self.moment_ns

        def show(listed: tuple[Table, str]) -> None:
            self.plot.mark_lifetime(None)
            self.table.set_table(listed[0])
            self.readout.setText(listed[1])

        self.query(lambda: _listed(usage, listing, time_ns), show, "blocks")

    def _lifetime_ns(self, index: int) -> tuple[int, int] | None:
        """The lifetime of the block in a row of the table, cut to the capture."""
        if not self._shown or not self.table.table or "released" not in self.table.table.data:
            return None
        block, main = self.table.table.data.row(index), self._shown.curves[0]
        start_ns, end_ns = (
            int(edge_ns) if block[key] is None else self._shown.origin_ns + block[key]
            for key, edge_ns in zip(("allocated", "released"), main.time_ns[[0, -1]], strict=True)
        )
        return start_ns, max(start_ns, end_ns)

    def _mark_row(self, index: int) -> None:
        self.plot.mark_lifetime(self._lifetime_ns(index))

    def _reveal_block(self, index: int) -> None:
        if self._shown and self.table.table and (span_ns := self._lifetime_ns(index)):
            owner = cell(self.table.table.data["name"], index)
            rank, title = self._shown.scope.rank, owner or _("Memory block")
            selection = Selection(rank, title=title, span_ns=span_ns, call_name=owner)
            self.state.reveal("timeline", selection)

    def _show_on_timeline(self) -> None:
        """Show the selected block or, without one, the chosen moment."""
        if len(rows := self.table.selected_rows) and self._lifetime_ns(int(rows[0])):
            self._reveal_block(int(rows[0]))
        elif self._shown:
            span_ns = self.moment_ns, self.moment_ns + 1
            title = self.readout.text()
            selection = Selection(self._shown.scope.rank, title=title, span_ns=span_ns)
            self.state.reveal("timeline", selection)


def _listed(usage: Usage, listing: int, time_ns: int) -> tuple[Table, str]:
    table = alive = alive_table(usage.scope, time_ns)
    if listing == _BY_OWNER:
        table = by_owner(alive)
    elif listing == _ALL_BLOCKS:
        table = blocks_table(usage.scope)
    elif listing == _PEAKS:
        table = peaks_table(usage.scope)
    return table, _readout(usage, alive, time_ns)


def _readout(usage: Usage, alive: Table, time_ns: int) -> str:
    main = usage.curves[0]
    level, listed = main.at(time_ns), listed_bytes(alive)
    text = _("At {time}, {curve} is {level}.")
    if level and alive.data and level - listed > _WORTH_MENTIONING * level:
        text += " " + _("Recorded blocks hold {listed}; the rest is older or unlisted.")
    return text.format(
        time=time_text(time_ns - usage.origin_ns, 1000),
        curve=curve_title(main),
        level=bytes_text(level),
        listed=bytes_text(listed),
    )


PAGE = MemoryPage
