"""The pipes of the selected kernel, its use of the cores, and the spread of its durations."""

from typing import Any, NamedTuple

from ascend_viewer.analysis.kernels.bounds import PIPES, Bound
from ascend_viewer.analysis.kernels.pipes import SIDES
from ascend_viewer.i18n import N_, _
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.selection import duration_figures
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.charts.histogram import Histogram, histogram_of
from ascend_viewer.ui.pages.kernels.detail import DetailTab, Kernel
from ascend_viewer.ui.pages.kernels.groups import Group, side_by_side
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import label
from ascend_viewer.ui.widgets.facts import FactList

Facts = list[tuple[str, object]]

SIDE_TITLES = {"aic_": N_("Cube cores"), "aiv_": N_("Vector cores"), "": N_("AI Cores")}
_PIPE_TITLES = {
    "cube": N_("Cube"),
    "vector": N_("Vector"),
    "scalar": N_("Scalar"),
    "mte1": N_("MTE1: L1 to L0"),
    "mte2": N_("MTE2: loads"),
    "mte3": N_("MTE3: stores"),
    "fixpipe": N_("Fixpipe: results"),
}
_SHARES = {
    "icache_miss_rate": N_("Instruction cache misses"),
    "vec_bank_cflt_ratio": N_("Bank conflicts"),
    "vec_bankgroup_cflt_ratio": N_("Bank group conflicts"),
    "vec_resc_cflt_ratio": N_("Resource conflicts"),
}


class _Description(NamedTuple):
    pipes: dict[str, list[Bar]]
    """By side."""
    is_polling: bool
    cores: Facts
    durations: Facts
    histogram: Any


class Summary(DetailTab):
    title = N_("Summary")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.charts = {side: BarChart() for side in SIDES}
        self._sides = {side: label(_(SIDE_TITLES[side]), "muted") for side in SIDES}
        self._polling = label(
            _("A cube core's scalar unit also counts its polling of the vector cores."),
            "muted",
            wrap=True,
        )
        parts = [part for side in SIDES for part in (self._sides[side], self.charts[side])]
        self.pipes = Group(_("Busy time of the pipes"), *parts, self._polling)
        self.pipes.setToolTip(_("Pipes work in parallel, so their shares need not add up to 100%."))
        self.cores, self.durations, self.histogram = FactList(), FactList(), Histogram()
        self._cores = Group(_("Cores"), self.cores)
        durations = Group(_("Durations"), self.durations, self.histogram)
        self.body.addWidget(side_by_side(self.pipes, self._cores, durations))
        self._shown: _Description | None = None
        state.theme_changed.connect(self._draw_pipes)

    def describe(self, kernel: Kernel) -> _Description:
        rank, judged = kernel.scope.rank, kernel.judged
        figures = duration_figures(rank, kernel.operators)
        times = {
            _("Min Time"): "min_ns",
            _("p50"): "p50_ns",
            _("p95"): "p95_ns",
            _("Max Time"): "max_ns",
        }
        times = times if len(kernel.operators) > 1 else {}
        times |= {_("Total Time"): "total_ns", _("Exposed Time"): "exposed_ns"}
        return _Description(
            {side: _pipe_bars(judged, side) for side in SIDES},
            bool(judged.get("aiv_scalar"))
            and (judged.get("aic_scalar") or 0) > (judged["busy"] or 1),
            _core_facts(kernel),
            [(title, duration_text(figures[name])) for title, name in times.items()],
            histogram_of(rank.operators["duration_ns"][kernel.operators]),
        )

    def present(self, description: _Description) -> None:
        self._shown = description
        self._draw_pipes()
        self._polling.setVisible(description.is_polling)
        self.cores.set_facts(description.cores)
        self._cores.setVisible(bool(self.cores.facts))
        self.durations.set_facts(description.durations)
        self.histogram.setVisible(description.histogram is not None)
        if description.histogram is not None:
            self.histogram.set_bins(*description.histogram)

    def _draw_pipes(self) -> None:
        if self._shown is None:
            return
        calm = theme.current().idle
        every_bar = [bar for bars in self._shown.pipes.values() for bar in bars]
        for side, bars in self._shown.pipes.items():
            shown = [Bar(b.name, b.value, b.text, None if b.key else calm) for b in bars]
            self.charts[side].set_bars(shown, full=1, aligned_with=every_bar)
            self.charts[side].setVisible(bool(bars))
            self._sides[side].setVisible(bool(bars and side))
        self.pipes.setVisible(any(self._shown.pipes.values()))


def _pipe_bars(judged: dict[str, Any], side: str) -> list[Bar]:
    """A bar for each pipe of a kind of core that was used. A key of True marks the busiest."""
    if not side and any(other + pipe in judged for other in SIDES[:2] for pipe in PIPES):
        return []
    shares = {pipe: judged.get(side + pipe) for pipe in PIPES}
    core_share, bars = judged[f"{side}core_share"], []
    for pipe, share in shares.items():
        if share is not None and any(shares.values()):
            text = f"{share:.1%}"
            if core_share:
                text += f" · {duration_text(share * core_share * judged['mean_ns'])}"
            is_busiest = judged["busiest"] == Bound[pipe.upper()] and share == judged[pipe]
            bars.append(Bar(_(_PIPE_TITLES[pipe]), share, text, key=is_busiest))
    return bars


def _core_facts(kernel: Kernel) -> Facts:
    judged, counters = kernel.judged, kernel.counters
    blocks, cores, active = judged["blocks"], judged["cores"], judged["active_cores"]
    facts: Facts = [(_("Accelerator Core"), judged["core"])]
    if blocks and cores:
        used = _("{blocks:,} on {cores:.0f} cores").format(blocks=blocks, cores=cores)
        facts += [(_("Block Num"), used), (_("Cores filled"), f"{judged['occupancy']:.0%}")]
    elif blocks:
        facts.append((_("Block Num"), f"{blocks:,}"))
    if active and cores:
        used = _("about {active:.1f} of {cores:.0f}").format(active=min(active, cores), cores=cores)
        facts.append((_("Cores at work, by cycles"), used))
    if judged["core_share"]:
        core_ns = judged["core_share"] * judged["mean_ns"]
        facts.append((_("Time of an average core"), duration_text(core_ns)))
    for stem, title in _SHARES.items():
        if shares := [counters[side + stem] for side in SIDES if side + stem in counters]:
            facts.append((_(title), f"{max(shares):.1%}"))
    if cores:
        chip = kernel.table.chip
        name = _("{chip} (assumed)") if chip.is_assumed else "{chip}"
        facts.append((_("Chip"), name.format(chip=chip.name)))
    return facts


TABS = (Summary,)
