"""The selected kernel among its kind on a roofline, and the work that its place rests on."""

from typing import NamedTuple

from PySide6.QtWidgets import QComboBox, QWidget

from ascend_viewer.i18n import N_, _
from ascend_viewer.reports.roofline_plot import Plot, arithmetic_plot, bandwidth_plot
from ascend_viewer.tables.definitions.kernels.efficiency import chip_label
from ascend_viewer.ui.charts.roofline import RooflinePlot
from ascend_viewer.ui.pages.kernels.detail import DetailTab, Kernel
from ascend_viewer.ui.pages.kernels.work_form import WorkForm
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import (
    ElidedLabel,
    button,
    column,
    label,
    row,
    scrolling,
    text_block,
)
from ascend_viewer.ui.widgets.facts import FactList
from ascend_viewer.ui.widgets.message import Message

_SIDE_PX = 350


class _Description(NamedTuple):
    kernel: Kernel
    plots: list[Plot]
    left_out: str


class RooflineTab(DetailTab):
    title = N_("Roofline")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.plot, self.no_plot = RooflinePlot(), Message()
        self.no_plot.set(_("To place this kernel on the roofline, enter its bytes or its shapes."))
        self.kinds = QComboBox()
        self.kinds.setAccessibleName(_("Kind"))
        self.kinds.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.left_out = ElidedLabel(role="muted")
        self.show_all = button(_("Show all"), self.plot.show_all, "link")
        self.show_all.setToolTip(_("Scroll to zoom, drag to pan."))
        self._plotting = QWidget()
        bar = row(self.kinds, self.left_out, self.show_all)
        bar.setStretch(1, 1)
        self._plotting.setLayout(column(bar, self.plot, spacing=2))
        self.facts, self.basis, self.form = FactList(), text_block(role="muted"), WorkForm()
        heading = label(_("Estimate"), "heading")
        scroller = scrolling(column(heading, self.basis, self.facts, self.form, None, spacing=4))
        scroller.setFixedWidth(_SIDE_PX)
        self.body.addLayout(row(self._plotting, self.no_plot, scroller, spacing=16))
        self._shown: _Description | None = None
        state.theme_changed.connect(self.plot.redraw)
        self.kinds.activated.connect(self._show_plot)
        self.plot.clicked.connect(self.kernel_picked)
        self.plot.double_clicked.connect(self.kernel_opened)
        self.form.changed.connect(self.work_typed)

    def describe(self, kernel: Kernel) -> _Description:
        table, row = kernel.roofline, kernel.row
        plots = [arithmetic_plot(table, row), bandwidth_plot(table, row)]
        time_ns = table.data["totalTime"]
        share = time_ns[~(table.data["gbps"] > 0)].sum() / time_ns.sum()
        text = _("Not shown: {share:.0%} of kernel time, in kernels of unknown work.")
        left_out = text.format(share=share) if round(share, 2) else ""
        return _Description(kernel, [*filter(None, plots)], left_out)

    def present(self, description: _Description) -> None:
        self._shown, kernel, plots = description, description.kernel, description.plots
        self.facts.set_facts(_facts(kernel))
        self.basis.setText(_basis(kernel))
        self.form.show_work(kernel.typed, kernel.cells)
        self.left_out.setText(description.left_out)
        self._plotting.setVisible(bool(plots))
        self.no_plot.setVisible(not plots)
        holds = [any(point.row == kernel.row for point in plot.points) for plot in plots]
        before = min(max(self.kinds.currentIndex(), 0), len(plots) - 1)
        place = holds.index(True) if any(holds) else before
        self.kinds.clear()
        self.kinds.addItems([plot.title for plot in plots])
        self.kinds.setCurrentIndex(place)
        self._show_plot(place)

    def release(self) -> None:
        self._shown = None

    def _show_plot(self, place: int) -> None:
        if self._shown is not None:
            plot = self._shown.plots[place] if self._shown.plots else None
            if plot != self.plot.shown:  # or picking a point would undo the zoom
                self.plot.set_plot(plot)
            self.plot.mark(self._shown.kernel.row)


def _facts(kernel: Kernel) -> list[tuple[str, object]]:
    cells = kernel.cells
    share, at_most = cells["ceilingShare"], cells["ceilingShareAtMost"]
    reached = None if share is None else f"{share:.3g}%" if share < 100 else f"{share:,.0f}%"
    if reached and at_most and at_most > share:
        reached = _("{least} to {most:,.0f}%").format(least=reached, most=at_most)
    rates = [
        f"{cells[key]:,.{1 if cells[key] >= 1 else 4}f} {unit}"
        for key, unit in (("tflops", "TFLOPS"), ("gbps", "GB/s"))
        if cells[key]
    ]
    return [
        (_("% of roofline"), reached),
        (_("Achieved"), " · ".join(rates) or None),
        (_("Chip"), chip_label(kernel.roofline.chip) if rates else None),
    ]


def _basis(kernel: Kernel) -> str:
    """What the figures rest on or why there are none, and why the share is missing or too high."""
    notes = [_(note) for key in ("estimate", "ceilingNote") if (note := kernel.cells[key])]
    return "\n".join(note[0].upper() + note[1:] for note in notes)


TABS = (RooflineTab,)
