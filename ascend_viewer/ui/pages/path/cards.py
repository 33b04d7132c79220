"""The page's two answers: what the step waits for, and what it would take after a speed-up."""

import numpy as np

from ascend_viewer.analysis.critical.path import STRETCH_NAMES
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.notice import Notice
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.charts.path_colours import PATH_COLOURS
from ascend_viewer.ui.charts.stacks import Series, StackChart
from ascend_viewer.ui.widgets.basics import Card, label, text_block

_LEAST_SHARE = 0.05
_WAITS_FOR = (
    N_("Computing takes {share:.0%} of the path."),
    N_("Communication takes {share:.0%} of the path."),
    N_("Copies take {share:.0%} of the path."),
    N_("The host's work takes {share:.0%} of the path."),
    N_("Launching takes {share:.0%} of the path."),
    N_("Dispatching tasks on the device takes {share:.0%} of the path."),
    N_("Waits of unknown cause take {share:.0%} of the path."),
)
"""For each `Stretch`."""


class PathCard(Card):
    def __init__(self) -> None:
        self.answer, self.remark = text_block(), text_block(role="muted")
        self.chart = StackChart(_("Critical Path"))
        super().__init__(_("What the step waits for"), self.answer, self.chart, self.remark)
        self.body.addStretch()

    def show_summary(self, summary: Table, step_count: int) -> None:
        kinds, path_ns = summary.data["kind"], summary.data["pathTime"]
        sums_ns = np.array([path_ns[kinds.isin(name)].sum() for name in STRETCH_NAMES])
        shares = sums_ns / max(sums_ns.sum(), 1)
        largest = [kind for kind in np.argsort(-shares)[:2] if shares[kind] >= _LEAST_SHARE]
        self.answer.setText(paragraph(*(_(_WAITS_FOR[k]).format(share=shares[k]) for k in largest)))
        series = [
            Series(_(name), colour, np.array([sum_ns // step_count]))
            for name, colour, sum_ns in zip(STRETCH_NAMES, PATH_COLOURS, sums_ns, strict=True)
            if sum_ns
        ]
        self.chart.set_stacks([_("Per step")], [""], series)
        self.chart.setFixedHeight(self.chart.minimumHeight())
        self.remark.setText(paragraph(*(notice.message for notice in summary.notices)))
        self.remark.setVisible(bool(summary.notices))


class PredictionCard(Card):
    def __init__(self) -> None:
        self.figure, self.change = label(role="figure"), text_block()
        self.assumptions = text_block(role="muted")
        super().__init__(_("Predicted step"), self.figure, self.change, self.assumptions)
        self.body.addStretch()

    def set_terms(self, count: int, assumptions: list[Notice]) -> None:
        """Shows the number of steps, and what every prediction of them assumes."""
        self.assumptions.setText(paragraph(*(notice.message for notice in assumptions)))
        title = _("Predicted step, as the mean of {count:,}") if count > 1 else _("Predicted step")
        self.heading.setText(title.format(count=count))

    def show_reason(self, text: str) -> None:
        """Shows why there is no prediction."""
        self.figure.setText("–")
        self.change.setText(text)

    def show_prediction(self, steps: Table) -> None:
        measured_ns, high_ns, low_ns = (
            float(steps.data[key].mean()) for key in ("measured", "predicted", "predictedLow")
        )
        self.figure.setText(_span_text(duration_text(low_ns), duration_text(high_ns)))
        shares = (f"{1 - ns / max(measured_ns, 1):.1%}" for ns in (high_ns, low_ns))
        if low_ns == measured_ns:
            change = _("That gains nothing: the step does not wait for it.")
        else:
            change = _("That is {share} shorter than the {time} measured.")
        self.change.setText(
            change.format(share=_span_text(*shares), time=duration_text(measured_ns))
        )


def _span_text(low: str, high: str) -> str:
    return low if low == high else _("{low} to {high}").format(low=low, high=high)
