"""The page: the curves above, and below them the blocks alive at the chosen moment."""

from functools import partial
from itertools import count

import msgspec
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from ascend_viewer.analysis.memory import Curve
from ascend_viewer.analysis.memory_holders import (
    OLDER,
    OTHERS,
    UNLISTED,
    Band,
    bands_of,
    component_bands,
)
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.memory import (
    SPLITS,
    Usage,
    alive_table,
    blocks_table,
    curve_title,
    holders_table,
    levels_table,
    peaks_table,
    rank_peaks_table,
    usage_in,
)
from ascend_viewer.tables.table import Table
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.time_axis import time_text
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.memory.legend import BandLegend, Legend
from ascend_viewer.ui.pages.memory.plot import MemoryPlot
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, button, row, splitter
from ascend_viewer.ui.widgets.data_table import DataTable

_LISTINGS = {
    "operator": N_("At this moment, by operator"),
    "module": N_("At this moment, by module"),
    "class": N_("At this moment, by module class"),
    "phase": N_("At this moment, by phase"),
    "lifetime": N_("At this moment, by lifetime"),
    "component": N_("At this moment, by component"),
    "alive": N_("Blocks alive at this moment"),
    "blocks": N_("All blocks"),
    "curves": N_("Peak of each curve"),
    "ranks": N_("Peak of each rank"),
}
_MOST_BANDS = 6


class _Choices(msgspec.Struct):
    listing: str | None = None
    """Without one, by operator where there are blocks, and else by component."""
    curves: dict[str, bool] = {}


class MemoryPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._shown: Usage | None = None
        self.moment_ns = 0
        self.plot, self.legend = MemoryPlot(), Legend()
        self.readout = ElidedLabel()
        self.peak_button = button(_("Go to the peak"), self._go_to_peak, "link")
        self.timeline_button = button(_("Show on timeline"), self._show_on_timeline, "link")
        self.listing = QComboBox()
        self.listing.setAccessibleName(_("What the table lists"))
        for name, title in _LISTINGS.items():
            self.listing.addItem(_(title), name)
        self.band_legend = BandLegend()
        self._bands: list[Band] = []
        self.table = DataTable(state, "memory")
        self.table.bar.insertWidget(0, self.listing)
        hint = ElidedLabel(_("Click to pick a moment, drag or scroll to zoom."), "muted")
        fit = button(_("Show all"), self.plot.time_range.reset, "link")
        card = Card()
        card.body.addLayout(row(self.legend, None, hint, fit))
        card.body.addWidget(self.plot, 1)
        card.body.addWidget(self.band_legend)
        card.body.addLayout(row(self.readout, None, self.peak_button, self.timeline_button))
        panes = splitter(state.settings, "memory", (card, 1), (self.table, 1), vertical=True)
        self.body.addWidget(panes)
        self.plot.moment_picked.connect(self.show_moment)
        self.legend.changed.connect(self._draw_curves)
        self.listing.currentIndexChanged.connect(self._on_listing)
        self.table.row_selected.connect(self._mark_row)
        self.table.row_activated.connect(self._open_row)
        state.theme_changed.connect(lambda: self.legend.set_curves(self._curves))
        state.theme_changed.connect(lambda: self._draw_bands(self._bands))

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.query(lambda: usage_in(scope), self._show)

    def release(self) -> None:
        self._shown = None
        self.legend.set_curves([])
        self._draw_bands([])

    def restore(self) -> None:
        self.legend.choices = self.recall(_Choices).curves
        self.invalidate()

    def choose(self, listing: str) -> None:
        self.listing.setCurrentIndex(max(self.listing.findData(listing), 0))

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
        by_default = "operator" if usage.has_blocks else "component"
        with QSignalBlocker(self.listing):
            self.choose(self.recall(_Choices).listing or by_default)
        self.show_moment(usage.peak.time_ns if usage.peak else int(main.time_ns[0]))
        self._stack_bands()

    def _on_listing(self) -> None:
        self.remember(_Choices(self.listing.currentData(), self.legend.choices))
        self.table.show_message(_("Loading…"))
        self.table.change_query(filters=(), sort=None, descending=False)
        self._list()
        self._stack_bands()

    def _draw_curves(self) -> None:
        self.plot.set_curves(self.legend.colours)
        if self._shown:
            self.remember(_Choices(self.recall(_Choices).listing, self.legend.choices))

    def _stack_bands(self) -> None:
        """Splits the chart as the table is split, by the holders that are largest at the peak."""
        if (usage := self._shown) is None:
            return
        rank, listing = usage.scope.rank, self.listing.currentData()
        split, time_ns = listing if listing in SPLITS else "operator", self.moment_ns
        work = partial(
            bands_of, rank, split, usage.peak.time_ns if usage.peak else time_ns, _MOST_BANDS
        )
        if listing == "component":
            work = partial(component_bands, rank)
        self.query(work, self._draw_bands, "bands")

    def _draw_bands(self, bands: list[Band]) -> None:
        self._bands, greys = bands, {OLDER: theme.current().border, OTHERS: theme.current().idle}
        palette = map(theme.series_colour, count())
        colours = [greys.get(band.name) or next(palette) for band in bands]
        coloured = list(zip(bands, colours, strict=True))
        self.plot.set_bands([(band.curve, colour) for band, colour in coloured])
        self.band_legend.set_bands([(_(band.name), colour) for band, colour in coloured])

    def _go_to_peak(self) -> None:
        if self._shown and self._shown.peak:
            self.plot.bring_into_view(self._shown.peak.time_ns)
            self.show_moment(self._shown.peak.time_ns)

    def _list(self) -> None:
        if (usage := self._shown) is None:
            return
        listing, time_ns = self.listing.currentData(), self.moment_ns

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

    def _open_row(self, index: int) -> None:
        """A rank opens, an operator lists its blocks, and a block goes to the timeline."""
        listing, table = self.listing.currentData(), self.table.table
        if listing == "ranks" and self._shown:
            self.state.show_rank(self._shown.scope.ranks[index])
        elif listing != "operator":
            self._reveal_block(index)
        elif table and (name := table.data["name"][index]) not in (None, OLDER, UNLISTED):
            self.choose("alive")
            self.table.set_filter("name", f"=={name}")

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


def _listed(usage: Usage, listing: str, time_ns: int) -> tuple[Table, str]:
    scope, main = usage.scope, usage.curves[0]
    tables = {
        **{split: partial(holders_table, scope, time_ns, split=split) for split in SPLITS},
        "component": partial(levels_table, scope, time_ns),
        "alive": partial(alive_table, scope, time_ns),
        "blocks": partial(blocks_table, scope),
        "curves": partial(peaks_table, scope),
        "ranks": partial(rank_peaks_table, scope),
    }
    readout = _("At {time}, {curve} memory is {level}.").format(
        time=time_text(time_ns - usage.origin_ns, 1000),
        curve=curve_title(main),
        level=bytes_text(main.at(time_ns)),
    )
    return tables[listing](), readout


PAGE = MemoryPage
