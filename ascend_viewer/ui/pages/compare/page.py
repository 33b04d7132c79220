"""The page: the baseline's rank and step, the totals of both sides, and every group's change."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
from PySide6.QtGui import QShowEvent

from ascend_viewer.analysis.scoping import steps_in
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.compare.operators import (
    DEFAULT_GROUPING,
    Comparison,
    Side,
    comparison,
)
from ascend_viewer.tables.definitions.operators import GROUPINGS
from ascend_viewer.tables.definitions.overview import PARTS
from ascend_viewer.tables.names import profile_names
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.compare.figures import ChangeFigure
from ascend_viewer.ui.shell.scope_bar import compare_with
from ascend_viewer.ui.shell.step_chooser import StepChoices, StepChooser, step_choices
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, row
from ascend_viewer.ui.widgets.chooser import Chooser
from ascend_viewer.ui.widgets.data_table import DataTable

_NARROWEST_LIST_PX = 90


@dataclass(frozen=True, eq=False)
class _Content:
    table: Comparison
    baseline_steps: StepChoices
    before_ns: tuple[float, float, float] | None
    after_ns: tuple[float, float, float] | None


class _Choices(msgspec.Struct):
    grouping: str = DEFAULT_GROUPING


class ComparePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.rank = Chooser(_("Baseline rank"), 14)
        self.step = StepChooser(_("Baseline step"), 6)
        self.grouping = Chooser(_("Group by"), 32)
        self.grouping.set_choices([(_(find_table(name).title), name) for name in GROUPINGS], None)
        for chooser in (self.grouping, self.rank):
            chooser.box.setMinimumWidth(_NARROWEST_LIST_PX)
        self.swap_button = button(_("Swap sides"), self._swap)
        self.sides = ElidedLabel(role="muted")
        self.total = ChangeFigure(state, _("Listed operators, per step"))
        self.parts = [ChangeFigure(state, _(title)) for title in PARTS.values()]
        self.table = DataTable(state, "compare")
        self.body.addLayout(row(self.grouping, None, self.rank, self.step, self.swap_button))
        self.body.addWidget(self.sides)
        self.body.addLayout(row(self.total, *self.parts))
        self.body.addWidget(self.table, 1)
        self.rank.box.activated.connect(lambda: self._rebase(rank=self.rank.value, model=None))
        self.step.chosen.connect(lambda step: self._rebase(step=step))
        self.grouping.box.activated.connect(self._regroup)
        self.table.row_activated.connect(self._reveal_executions)
        state.profiles_changed.connect(self.invalidate)

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        if (baseline := scope.baseline) is None:
            self._explain()
            return
        by = self.grouping.value
        self.query(lambda: _compare(baseline, scope, by), self._show)

    def restore(self) -> None:
        names, grouping = list(GROUPINGS), self.recall(_Choices).grouping
        self.grouping.box.setCurrentIndex(names.index(grouping) if grouping in names else 0)
        self.invalidate()

    def _regroup(self) -> None:
        self.remember(_Choices(self.grouping.value))
        self.invalidate()

    def release(self) -> None:
        self.rank.set_choices([], None)

    def showEvent(self, event: QShowEvent) -> None:
        """With exactly two profiles open, the other one becomes the baseline."""
        scope, is_pair = self.state.scope, len(self._other_profiles()) == 1
        if scope and scope.baseline is None and is_pair and not event.spontaneous():
            self._start()
        super().showEvent(event)

    def _other_profiles(self) -> list[Profile]:
        return [p for p in self.state.profiles if p.ranks and p is not self.state.profile]

    def _explain(self) -> None:
        text = _(
            "To see what changed, drop a second profile on the window and pick the older one under "
            "“Compare with” in the toolbar. Two ranks or two steps of one profile can be compared "
            "too."
        )
        title = _("Compare ranks or steps of this profile")
        if others := self._other_profiles():
            name = profile_names(self.state.profiles, 56)[others[-1]]
            title = _("Compare with {name}").format(name=name)
        self.show_message(text, (title, self._start))

    def _start(self) -> None:
        """Compare with the latest other profile, or else within this one."""
        others = self._other_profiles()
        compare_with(self.state, others[-1] if others else self.state.profile)

    def _show(self, content: _Content) -> None:
        table, baseline = content.table, content.table.baseline.scope
        self.rank.set_choices([(r.label, r) for r in baseline.profile.ranks], baseline.rank)
        self.step.set_steps(content.baseline_steps, baseline.step)
        self.sides.setText(_sides_text(table))
        self.total.set_times(table.baseline.total_ns, table.candidate.total_ns)
        for index, figure in enumerate(self.parts):
            figure.set_times(*(ns and ns[index] for ns in (content.before_ns, content.after_ns)))
        self.table.set_table(table)

    def _rebase(self, **changes: object) -> None:
        if (scope := self.state.scope) and scope.baseline:
            baseline = replace(scope.baseline, range_ns=None, **changes)  # type: ignore[arg-type]
            self.state.change_scope(baseline=baseline)

    def _swap(self) -> None:
        if (scope := self.state.scope) and scope.baseline:
            turned = replace(scope, baseline=None)
            self.state.set_scope(replace(scope.baseline, baseline=turned, cluster=scope.cluster))

    def _reveal_executions(self, index: int) -> None:
        """On the candidate's timeline or, for a group that is gone, the baseline's."""
        if not isinstance(table := self.table.table, Comparison):
            return
        title = table.data[table.columns[0].key][index] or ""

        def find() -> Selection | None:
            for side in (table.candidate, table.baseline):
                if len(rows := side.operators_of(np.array([index]))):
                    longest = rows[side.scope.rank.operators["duration_ns"][rows].argmax()]
                    return Selection(side.scope.rank, int(longest), rows, title)
            return None

        def reveal(found: Selection | None) -> None:
            if found:
                self.state.reveal("timeline", found)

        self.query(find, reveal, "executions")


def _compare(baseline: Scope, candidate: Scope, by: str) -> _Content:
    steps = step_choices(baseline.rank)
    if baseline.step is not None and not len(steps_in(baseline)):
        baseline = replace(baseline, step=None)  # it was chosen on another rank
    table = comparison(baseline, candidate, by)
    return _Content(table, steps, None, None)


def _sides_text(table: Comparison) -> str:
    def name(side: Side) -> str:
        return " · ".join((side.scope.profile.name, side.scope.rank.label, side.extent))

    before, after = table.baseline.scope, table.candidate.scope
    if (before.rank, before.step, before.range_ns) == (after.rank, after.step, after.range_ns):
        return _("Both sides are the same. Pick another rank or step here or in the toolbar.")
    text = _("Baseline: {baseline}   →   Candidate: {candidate}")
    return text.format(baseline=name(table.baseline), candidate=name(table.candidate))


PAGE = ComparePage
