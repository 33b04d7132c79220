"""Choosing a step, a span of steps, a kind of step or the steady ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QSpinBox, QVBoxLayout, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.tables.names import STEP_CHOICE_NAMES
from ascend_viewer.ui.widgets.basics import label, row
from ascend_viewer.ui.widgets.chooser import Chooser

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Rank
    from ascend_viewer.model.scope import StepChoice

_MOST_LISTED_STEPS = 10_000
_ASK_FOR_SPAN = object()


class StepChoices(NamedTuple):
    """The steps of a rank that can be chosen."""

    numbers: Sequence[int] = ()
    kinds: Sequence[str | None] = ()
    """Of each step."""
    steady_count: int = 0
    is_inferred: bool = False

    def has(self, choice: StepChoice) -> bool:
        if isinstance(choice, str):
            return choice in self.kinds or (choice == "steady" and bool(self.numbers))
        first, last = choice if isinstance(choice, tuple) else (choice, choice)
        return any(first <= number <= last for number in self.numbers)


def step_choices(rank: Rank) -> StepChoices:
    """Lists a rank's steps. It reads the rank, so call it in a background thread."""
    from ascend_viewer.analysis.steps.boundaries import steps_of
    from ascend_viewer.analysis.steps.kinds import kinds_of
    from ascend_viewer.analysis.steps.steady import steady_of
    from ascend_viewer.columns.frame import known

    steps = kinds_of(rank)
    steps = steps.take(known(steps["step"]))
    return StepChoices(
        steps["step"].tolist(),
        steps["kind"].tolist(),
        len(steady_of(rank).numbers),
        steps_of(rank).is_inferred,
    )


class StepChooser(Chooser):
    chosen = Signal(object)

    def __init__(self, caption: str, width_chars: int) -> None:
        super().__init__(caption, width_chars)
        self._steps = StepChoices()
        self._current: StepChoice | None = None
        self.box.activated.connect(self._choose)

    def set_steps(self, steps: StepChoices, current: StepChoice | None) -> None:
        self._steps, self._current = steps, current
        kinds = [kind for kind in STEP_CHOICE_NAMES if kind in steps.kinds]
        has_kinds = len(set(steps.kinds)) > 1
        counts = {"steady": steps.steady_count} | {kind: steps.kinds.count(kind) for kind in kinds}
        choices: list[tuple[str, object]] = [(_("all"), None)]
        for name, count in counts.items():
            if name == current or (len(steps.numbers) > 1 if name == "steady" else has_kinds):
                choices.append((f"{_(STEP_CHOICE_NAMES[name])} ({count:,})", name))
        if isinstance(current, tuple):
            choices.append((f"{current[0]} – {current[1]}", current))
        if len(steps.numbers) > 2:
            choices.append((_("from … to …"), _ASK_FOR_SPAN))
        for place, (number, kind) in enumerate(zip(steps.numbers, steps.kinds, strict=True)):
            if place < _MOST_LISTED_STEPS or number == current:
                title = _("{0} (inferred)").format(number) if steps.is_inferred else str(number)
                suffix = f" · {_(STEP_CHOICE_NAMES[kind])}" if kind and has_kinds else ""
                choices.append((title + suffix, number))
        self.set_choices(choices, current)

    def _choose(self) -> None:
        if self.value is not _ASK_FOR_SPAN:
            self.chosen.emit(self.value)
            return
        self.set_steps(self._steps, self._current)
        dialog = SpanDialog(self, self._steps.numbers, self._current)
        dialog.accepted.connect(lambda: self.chosen.emit(dialog.choice))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()


class SpanDialog(QDialog):
    def __init__(self, parent: QWidget, numbers: Sequence[int], current: StepChoice | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Choose steps"))
        limits = min(numbers), max(numbers)
        self.first, self.last = QSpinBox(), QSpinBox()
        captions = _("From step"), _("to step")
        values = current if isinstance(current, tuple) else limits
        for box, caption, value in zip((self.first, self.last), captions, values, strict=True):
            box.setRange(*limits)
            box.setValue(value)
            box.setMinimumWidth(80)
            box.setAccessibleName(caption)
        buttons = QDialogButtonBox()
        buttons.addButton(_("Show"), QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(_("Cancel"), QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(row(label(captions[0]), self.first, label(captions[1]), self.last))
        layout.addWidget(buttons)

    @property
    def choice(self) -> StepChoice:
        first, last = sorted((self.first.value(), self.last.value()))
        return first if first == last else (first, last)
