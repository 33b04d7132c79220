"""What the inspector says of a kernel's memory traffic and efficiency."""

from dataclasses import dataclass
from typing import Any

from ascend_viewer.analysis.kernels.pipes import counter_means
from ascend_viewer.analysis.kernels.traffic import measured_traffic
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.selection import efficiency_figures
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.kernels.traffic import hit_rate_bars, traffic_bars
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import label
from ascend_viewer.ui.widgets.facts import FactList


@dataclass(frozen=True)
class _Description:
    facts: list[tuple[str, object]]
    ceiling_share: float | None
    chip: str


class Efficiency(Section):
    title = N_("Estimated efficiency")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.bar, self.facts = BarChart(), FactList()
        self.over = label(
            _("Over 100%: the data probably came from the L2 cache."), "muted", wrap=True
        )
        self.chip = label(role="muted", wrap=True)
        for widget in (self.bar, self.over, self.facts, self.chip):
            self.body.addWidget(widget)

    def describe(self, scope: Scope | None, selection: Selection) -> _Description | None:
        rows = selection.operator_rows
        if scope is None or selection.rank is None or rows is None:
            return None
        if (figures := efficiency_figures(scope, rows)) is None:
            return None
        facts: list[tuple[str, object]] = [
            (title, figures[key] and f"{figures[key]:,.1f}")
            for title, key in ((_("TFLOPS"), "tflops"), (_("GB/s"), "gbps"))
        ]
        if "blocks" in figures:
            facts += _kernel_facts(figures)
        return _Description(facts, figures["ceilingShare"], figures["chip"])

    def present(self, description: _Description) -> None:
        share = description.ceiling_share
        bars = [] if share is None else [Bar(_("% of roofline"), share, f"{share:.1f}%")]
        self.bar.set_bars(bars, full=100)
        self.over.setVisible((share or 0) > 100)
        self.facts.set_facts(description.facts)
        self.chip.setText(_("Chip: {chip}").format(chip=description.chip))


def _kernel_facts(kernel: dict[str, Any]) -> list[tuple[str, object]]:
    blocks, cores = kernel["blocks"], kernel["cores"]
    used = _("{used:.0f} of {cores:.0f}").format(used=min(blocks, cores), cores=cores)
    at_most = kernel["ceilingShareAtMost"]
    return [
        (_("% of roofline, at most"), at_most and f"{at_most:.1f}%"),
        (_("GFLOP"), kernel["flops"] and f"{kernel['flops'] / 1e9:,.3f}"),
        (_("Bytes Moved"), bytes_text(kernel["bytes"])),
        (_("Bottleneck"), kernel["limit"] and _(kernel["limit"])),
        (_("Cores used"), used if blocks > 0 and cores > 0 else None),
    ]


class MeasuredTraffic(Section):
    title = N_("Measured memory traffic")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.facts = FactList()
        self.body.addWidget(self.facts)
        self.setToolTip(_("Each bandwidth is that of one core while it runs."))

    def describe(self, scope: Scope | None, selection: Selection) -> list[tuple[str, str]] | None:
        rows = selection.operator_rows
        if selection.rank is None or rows is None:
            return None
        if not (traffic := measured_traffic(counter_means(selection.rank.operators, rows))):
            return None
        sides = {side: bars for side, bars in traffic_bars(traffic).items() if bars}
        facts = [
            (f"{side[:3].upper()} {bar.name}" if len(sides) > 1 else bar.name, bar.text)
            for side, bars in sides.items()
            for bar in bars
        ]
        return facts + [(bar.name, bar.text) for bar in hit_rate_bars(traffic)]

    def present(self, description: list[tuple[str, str]]) -> None:
        self.facts.set_facts(description)


SECTIONS = (MeasuredTraffic, Efficiency)
