"""The launch against the rooflines of its memory levels."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QComboBox

from ascend_viewer.analysis.diagnosis.rules.launches import roofline_answer
from ascend_viewer.analysis.kernels.chips import likeliest_chip
from ascend_viewer.analysis.kernels.launch import Launch
from ascend_viewer.analysis.kernels.launch_roofline import ESTIMATED, launch_rooflines
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.roofline_plot import LogAxis, Place, Plot, Point, roof
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.ui.charts.roofline import RooflinePlot
from ascend_viewer.ui.pages.kernels.launch.tab import LaunchTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, row


class _Description(NamedTuple):
    plots: list[Plot]
    """A plot for each chart, the one whose roof is nearest first."""
    answer: str


class RooflineTab(LaunchTab):
    title = N_("Roofline")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.plot, self.charts, self.answer = RooflinePlot(), QComboBox(), ElidedLabel()
        self.charts.setAccessibleName(_("Kind"))
        self.charts.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        show_all = button(_("Show all"), self.plot.show_all, "link")
        show_all.setToolTip(_("Scroll to zoom, drag to pan."))
        bar = row(self.charts, self.answer, show_all)
        bar.setStretch(1, 1)
        self.body.addLayout(bar)
        self.body.addWidget(self.plot, 1)
        self._plots: list[Plot] = []
        state.theme_changed.connect(self.plot.redraw)
        self.charts.activated.connect(lambda place: self.plot.set_plot(self._plots[place]))

    def describe(self, scope: Scope, launch: Launch) -> _Description | None:
        chip = likeliest_chip(scope)
        if not (lines := launch_rooflines(launch, chip)):
            return None
        sentences = [words(roofline_answer(launch, lines))]
        if lines["chart"][0] == ESTIMATED:
            assumed = _("This assumes a {chip}.").format(chip=chip.name) if chip.is_assumed else ""
            sentences += filter(None, [_("Estimated from counters."), assumed])
        titles = dict.fromkeys(lines["chart"][np.argsort(-lines["share"])].tolist())
        plots = [_plot(title, lines.take(lines["chart"].isin(title))) for title in titles]
        return _Description(plots, paragraph(*sentences))

    def present(self, description: _Description) -> None:
        self._plots = description.plots
        self.answer.setText(description.answer)
        self.charts.clear()
        self.charts.addItems([plot.title for plot in self._plots])
        self.charts.setVisible(len(self._plots) > 1)
        self.plot.set_plot(self._plots[0])


def _plot(title: str, lines: Frame) -> Plot:
    ridges = lines["peak_tops"] / lines["bandwidth_tbps"]
    x = LogAxis.around(_("Operations per byte"), [*lines["intensity"], *ridges / 3, *ridges * 3])
    y = LogAxis.around(_("TOP/s"), [*lines["tops"] / 2, *lines["peak_tops"] * 1.3])
    points, gaps, slopes = [], [], {}
    levels: dict[str, list[Place]] = {}
    for number, line in enumerate(map(lines.row, range(len(lines)))):
        slope, peak, tops = line["bandwidth_tbps"], line["peak_tops"], line["tops"]
        share = _("{share:.0f}% of the roofline").format(share=100 * line["share"])
        place, name = (x.place(line["intensity"]), y.place(tops)), line["line"]
        text = f"{name}\n{tops:.4g} TOP/s · {share}"
        points.append(Point(number, place, 0.4, f"{name} · {line['share']:.0%}", text))
        gaps.append((place, (place[0], y.place(tops / line["share"]))))
        places = roof(x, y, slope, peak)
        slopes[f"{slope:.3g} TB/s"] = places[:2]
        levels[f"{peak:,.1f} TOP/s"] = min(
            levels.get(f"{peak:,.1f} TOP/s", places[-2:]), places[-2:]
        )
    return Plot(title, x, y, points, [*levels.items(), *slopes.items()], gaps)
