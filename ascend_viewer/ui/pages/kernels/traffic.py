"""The memory traffic that the counters measured for the selected kernel."""

from ascend_viewer.analysis.kernels.pipes import SIDES
from ascend_viewer.analysis.kernels.traffic import MAIN_MEMORY, Flow, Traffic, measured_traffic
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.pages.kernels.detail import DetailTab, Kernel
from ascend_viewer.ui.pages.kernels.groups import Group, side_by_side
from ascend_viewer.ui.pages.kernels.summary import SIDE_TITLES
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import label

_DIRECTIONS = {"read": N_("{place}, read"), "write": N_("{place}, written"), "": "{place}"}


def traffic_bars(traffic: Traffic) -> dict[str, list[Bar]]:
    """The bars of bandwidths and volumes, by the kind of core."""
    bars: dict[str, list[Bar]] = {side: [] for side in SIDES}
    for flow in traffic.bandwidths:
        text = f"{flow.amount:,.{1 if flow.amount >= 10 else 3}f} GB/s"
        bars[flow.side].append(Bar(_name(flow), flow.amount, text))
    for flow in traffic.volumes:
        bars[flow.side].append(Bar(_name(flow), flow.amount, bytes_text(flow.amount)))
    return bars


def hit_rate_bars(traffic: Traffic) -> list[Bar]:
    titles = {"read": _("L2 hits of reads"), "write": _("L2 hits of writes")}
    return [Bar(titles[way], rate, f"{rate:.1%}") for way, rate in traffic.l2_hit_rates.items()]


def _name(flow: Flow) -> str:
    place = _(flow.place) if flow.place == MAIN_MEMORY else flow.place
    return _(_DIRECTIONS[flow.direction]).format(place=place)


class MemoryTraffic(DetailTab):
    title = N_("Memory traffic")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.charts = {side: BarChart() for side in SIDES}
        self._groups = {side: Group(_(SIDE_TITLES[side]), self.charts[side]) for side in SIDES}
        self.hit_rates = BarChart()
        self._cache = Group(_("L2 cache"), self.hit_rates)
        self._note = label(role="muted", wrap=True)
        self.body.addWidget(side_by_side(*self._groups.values(), self._cache), 1)
        self.body.addWidget(self._note)

    def describe(self, kernel: Kernel) -> Traffic | None:
        return measured_traffic(kernel.counters)

    def present(self, description: Traffic) -> None:
        by_side = traffic_bars(description)
        largest = max((bar.value for bars in by_side.values() for bar in bars), default=0)
        for side, bars in by_side.items():
            self.charts[side].set_bars(bars, full=largest or 1)
            self._groups[side].setVisible(bool(bars))
        self.hit_rates.set_bars(hit_rate_bars(description), full=1)
        self._cache.setVisible(bool(description.l2_hit_rates))
        note = _("Measured by the counters, over one execution.")
        if description.bandwidths:
            note = _("Measured by the counters. Each bandwidth is that of one core while it runs.")
        self._note.setText(note)


TABS = (MemoryTraffic,)
