"""Which run is the baseline, and the bar that changes it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QWidget

from ascend_viewer.analysis.compare.counts import Iterations
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.ui.shell.step_chooser import StepChoices, StepChooser
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, label, row
from ascend_viewer.ui.widgets.chooser import Chooser


class SidesBar(QWidget):
    iterations_changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._iterations: Iterations = None, None
        self.baseline, self.candidate = ElidedLabel(role="heading"), ElidedLabel(role="heading")
        self.rank, self.step = Chooser(_("Rank"), 12), StepChooser(_("Step"), 6)
        self.swap_button = button(_("Swap sides"), self._swap)
        self.counts = [self._count_box(), self._count_box()]
        self.setLayout(
            row(
                *(label(_("Baseline"), "muted"), self.baseline, self.rank, self.step),
                *(self.counts[0], self.swap_button),
                *(label(_("Candidate"), "muted"), self.candidate, self.counts[1]),
            )
        )
        self.rank.box.activated.connect(lambda: self._rebase(rank=self.rank.value, model=None))
        self.step.chosen.connect(lambda step: self._rebase(step=step))

    @property
    def iterations(self) -> Iterations:
        return self._iterations

    def set_iterations(self, counts: Iterations) -> None:
        self._iterations = counts
        for box, count in zip(self.counts, counts, strict=True):
            box.setText(str(count or ""))

    def set_sides(
        self, baseline: Scope, names: Sequence[str], steps: StepChoices, asks_counts: bool
    ) -> None:
        self.baseline.setText(names[0])
        self.candidate.setText(names[1])
        self.rank.set_choices([(r.label, r) for r in baseline.profile.ranks], baseline.rank)
        self.rank.setVisible(len(baseline.profile.ranks) > 1)
        self.step.set_steps(steps, baseline.step)
        for box in self.counts:
            box.setVisible(asks_counts)

    def _count_box(self) -> QLineEdit:
        box = QLineEdit(placeholderText=_("iterations"))
        box.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,7}"), box))
        box.setFixedWidth(92)
        box.setToolTip(_("Type how many iterations this side ran. Otherwise they are inferred."))
        box.setAccessibleName(box.toolTip())
        box.editingFinished.connect(self._count)
        return box

    def _count(self) -> None:
        before, after = (int(box.text() or 0) or None for box in self.counts)
        if (before, after) != self._iterations:
            self._iterations = before, after
            self.iterations_changed.emit()

    def _rebase(self, **changes: Any) -> None:
        if (scope := self._state.scope) and scope.baseline:
            self._state.change_scope(baseline=replace(scope.baseline, range_ns=None, **changes))

    def _swap(self) -> None:
        if (scope := self._state.scope) and scope.baseline:
            turned = replace(scope, baseline=None)
            self._state.set_scope(replace(scope.baseline, baseline=turned, cluster=scope.cluster))
