"""Each step's computing, exposed communication and idle time. A click picks the step."""

from PySide6.QtWidgets import QLayout

from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.tables.definitions.overview import PARTS, TimeSplit, slowest
from ascend_viewer.ui.charts.stacks import Series, StackChart
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, label

PART_COLOURS = dict(zip(PARTS, ("computing", "communication", "idle"), strict=True))

_MOST_STEPS = 120


class StepsCard(Card):
    def __init__(self, state: AppState) -> None:
        self.chart, self.why_empty = StackChart(_("Steps")), label(role="muted", wrap=True)
        super().__init__(_("Time per step"), self.chart, self.why_empty, padding=12)
        self.body.setSizeConstraint(QLayout.SizeConstraint.SetMaximumSize)
        self.why_empty.hide()
        self._state = state
        self.numbers: list[int | None] = []
        """The numbers of the steps that are drawn; None stands for a profile without steps."""
        self.chart.clicked.connect(self._toggle_step)

    def set_split(self, split: TimeSplit, chosen: object) -> None:
        steps = slowest(split.steps, _MOST_STEPS)
        self.numbers = [cell(steps["step"], place) for place in range(len(steps))]
        self.why_empty.setText(split.why_empty)
        self.why_empty.setVisible(not steps)
        self.chart.setVisible(bool(steps))
        title = _("Time per step")
        if steps:
            parts = [
                Series(_(PARTS[key]), colour, steps[key]) for key, colour in PART_COLOURS.items()
            ]
            names = [_name(number) for number in self.numbers]
            self.chart.set_stacks(names, [str(number) for number in self.numbers], parts)
            self.chart.setMaximumHeight(self.chart.tallest_px)
            is_drawn = isinstance(chosen, int) and chosen in self.numbers
            self.chart.mark(self.numbers.index(chosen) if is_drawn else None)
            if len(steps) < len(split.steps):
                title = _("Time per step (each bar is the slowest of several)")
            elif steps["inferred"].any():
                title = _("Time per step (steps are inferred)")
        self.heading.setText(title)

    def _toggle_step(self, place: int) -> None:
        if scope := self._state.scope:
            step = self.numbers[place]
            self._state.change_scope(step=None if step == scope.step else step)


def _name(step: int | None) -> str:
    return _("Whole run") if step is None else _("Step {step}").format(step=step)
