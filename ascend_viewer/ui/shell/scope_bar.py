"""The toolbar's choices of rank, step, model, range and baseline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.tables.names import profile_names
from ascend_viewer.ui.shell.step_chooser import StepChoices, StepChooser, step_choices
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import IconButton, icon_button, literal, row
from ascend_viewer.ui.widgets.chooser import Choices, Chooser

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile, Rank
    from ascend_viewer.model.scope import Scope

_Listed = tuple[StepChoices, Choices, list[str]]
"""A rank's steps and models, and those of the scope's parts that it does not have."""


class ScopeBar(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._listing = state.channel(self)
        self._listed_rank: Rank | None = None
        self.rank = Chooser(_("Rank"), 14)
        self.step = StepChooser(_("Step"), 11)
        self.model = Chooser(_("Model"), 12)
        self.baseline = Chooser(_("Compare with"), 8)
        for chooser in (self.rank, self.baseline):
            chooser.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        hint = _("Every page is limited to this time range. Click to clear it.")
        self.range = self._chip("range_ns", hint)
        hint = _("Every page is limited to this part of the model. Click to clear it.")
        self.parts = {name: self._chip(name, hint) for name in ("phase", "layer", "block")}
        self.rank.box.activated.connect(lambda: state.show_rank(self.rank.value))
        self.step.chosen.connect(lambda step: state.change_scope(step=step, range_ns=None))
        self.model.box.activated.connect(lambda: state.change_scope(model=self.model.value))
        self.baseline.box.activated.connect(lambda: compare_with(state, self.baseline.value))
        chips = *self.parts.values(), self.range
        self.setLayout(
            row(self.rank, self.step, self.model, *chips, None, self.baseline, spacing=6)
        )
        state.scope_changed.connect(self._update)
        state.profiles_changed.connect(self._update)
        self._update()

    def _chip(self, field: str, hint: str) -> IconButton:
        chip = icon_button("close", hint, lambda: self._state.change_scope(**{field: None}))
        chip.setProperty("role", "chip")
        chip.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return chip

    def _update(self) -> None:
        scope = self._state.scope
        for name, chip in self.parts.items():
            part = scope.parts.get(name) if scope else None
            chip.setVisible(part is not None)
            if part is not None:
                chip.setText(f"{_('layer')} {part}" if name == "layer" else literal(_(part)))
        for chooser in (self.rank, self.step, self.baseline):
            chooser.setVisible(scope is not None)
        self.range.setVisible(scope is not None and scope.range_ns is not None)
        if scope is None or scope.rank is not self._listed_rank:
            self._listed_rank = None
            self.step.set_steps(StepChoices(), None)
            self.model.hide()
        if scope is None:
            self.rank.set_choices([], None)
            self.baseline.set_choices([], None)
            return
        self.rank.set_choices([(rank.label, rank) for rank in scope.profile.ranks], scope.rank)
        self.baseline.set_choices(
            self._baselines(scope.profile), scope.baseline and scope.baseline.profile
        )
        if scope.range_ns:
            start_ms, end_ms = (f"{time_ns / 1e6:,.3f}" for time_ns in scope.range_ns)
            self.range.setText(f"{start_ms} – {end_ms} ms")
        # A failed import is reported by the page that needs it.
        self._listing.run(lambda: _listed(scope), self._list, lambda _error: None)

    def _baselines(self, shown: Profile) -> Choices:
        others = [
            profile for profile in self._state.profiles if profile.ranks and profile is not shown
        ]
        names = profile_names(self._state.profiles)
        return [
            (_("no baseline"), None),
            *((names[profile], profile) for profile in others),
            (_("another rank or step"), shown),
        ]

    def _list(self, choices: _Listed) -> None:
        if (scope := self._state.scope) is None:
            return
        steps, models, missing = choices
        self._listed_rank = scope.rank
        self.step.set_steps(steps, scope.step)
        self.model.set_choices([(_("all"), None), *models], scope.model)
        self.model.setVisible(len(models) > 1 or scope.model is not None)
        if scope.step is not None and not steps.has(scope.step):
            missing = [*missing, "step"]
        self._state.change_scope(**dict.fromkeys(missing))


def compare_with(state: AppState, profile: Profile | None) -> None:
    """Set the baseline: the like-numbered rank or, in the shown profile, another."""
    from ascend_viewer.model.scope import Scope

    if profile is None or state.scope is None:
        state.change_scope(baseline=None)
        return
    shown = state.scope.rank
    others = [rank for rank in profile.ranks if rank is not shown] or profile.ranks
    state.change_scope(baseline=Scope(profile, shown.counterpart_in(others)))
    state.reveal("compare")


def _listed(scope: Scope) -> _Listed:
    from ascend_viewer.analysis.scoping import models_of, parts_of

    rank = scope.rank
    models = [(name or str(key), key) for key, name in models_of(rank).items()]
    missing = [name for name, part in scope.parts.items() if part not in parts_of(rank)[name]]
    return step_choices(rank), models, missing
