"""What holds the pipes up: waits, stalls of the scalar unit, and conflicts in the vector unit."""

from ascend_viewer.analysis.kernels.launch import Cores, Launch
from ascend_viewer.analysis.kernels.launch_counters import (
    CONFLICT_TITLES,
    STALL_TITLES,
    WAIT_TITLES,
)
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.pages.kernels.groups import Group, side_by_side
from ascend_viewer.ui.pages.kernels.launch.tab import SIDE_TITLES, LaunchTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, label

_TOPICS = {
    N_("Waiting for other pipes"): WAIT_TITLES,
    N_("Stalls of the scalar unit"): STALL_TITLES,
    N_("Conflicts that block the vector unit"): CONFLICT_TITLES,
}
_Bars = dict[str, dict[str, list[Bar]]]
"""By kind of core, then by topic."""


class StallsTab(LaunchTab):
    title = N_("Stalls")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.charts = {kind: {topic: BarChart() for topic in _TOPICS} for kind in SIDE_TITLES}
        self._headings, self._groups = {}, {}
        for kind, charts in self.charts.items():
            parts = []
            for topic, chart in charts.items():
                self._headings[chart] = heading = label(_(topic), "muted")
                heading.setContentsMargins(0, 8, 0, 0)
                parts += [heading, chart]
            self._groups[kind] = Group(_(SIDE_TITLES[kind]), *parts)
        self.body.addWidget(side_by_side(*self._groups.values()), 1)
        caption = _(
            "Means over the working cores, and their shares of those cores' time. They can overlap."
        )
        self.body.addWidget(ElidedLabel(caption, "muted"))

    def describe(self, scope: Scope, launch: Launch) -> _Bars | None:
        bars = {
            kind: {topic: _bars(cores, titles) for topic, titles in _TOPICS.items()}
            for kind, cores in launch.working.items()
        }
        return {kind: topics for kind, topics in bars.items() if any(topics.values())} or None

    def present(self, description: _Bars) -> None:
        for kind, charts in self.charts.items():
            self._groups[kind].setVisible(kind in description)
            topics = description.get(kind, {})
            for topic, chart in charts.items():
                bars = topics.get(topic, [])
                chart.set_bars(bars, 1, [bar for others in topics.values() for bar in others])
                chart.setVisible(bool(bars))
                self._headings[chart].setVisible(bool(bars))


def _bars(cores: Cores, titles: dict[str, str]) -> list[Bar]:
    return [
        Bar(_(title), share, f"{duration_text(cores.mean(f'{key}_ns'))} · {share:.1%}")
        for key, title in titles.items()
        if (share := cores.share(f"{key}_ns")) is not None
    ]
