"""A kernel's tuning rounds, and its counters against those of another round."""

from functools import partial

from ascend_viewer.analysis.kernels.launch import Launch, launch_in
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rounds import Round, rounds_of
from ascend_viewer.tables.definitions.kernels.launches import history_table, readable_counters
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.kernels.launch.tab import LaunchTab
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel
from ascend_viewer.ui.widgets.data_table import DataTable

_MOST_ROUNDS_IN_VIEW = 6
_LINES_AROUND_ROWS = 2.7


class CountersTab(LaunchTab):
    """The counters, against the baseline if there is one. With rounds, `RoundsTab` has them."""

    title = N_("Counters")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.counters = DataTable(state, "kernel-counters")
        self.body.addWidget(self.counters)

    def describe(self, scope: Scope, launch: Launch) -> Table | None:
        baseline = launch_in(scope.baseline) if scope.baseline else None
        is_needed = launch.cores and (baseline or len(rounds_of(scope)) < 2)
        return readable_counters(launch, baseline) if is_needed else None

    def present(self, description: Table) -> None:
        self.counters.set_table(description)


class RoundsTab(LaunchTab):
    title = N_("Rounds")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._comparing = state.channel(self)
        self._rounds: list[Round] = []
        self._own = 0
        self.history = DataTable(state, "kernel-history", title=_("Tuning rounds"), filters=False)
        hint = ElidedLabel(
            _("Click a round to compare with it, and double-click to open it."), "muted"
        )
        self.history.bar.insertWidget(2, hint)
        self.counters = DataTable(state, "kernel-round-counters", filters=False)
        self.body.addWidget(self.history)
        self.body.addWidget(self.counters, 1)
        self.history.row_selected.connect(self._compare)
        self.history.row_activated.connect(self._open)

    def describe(self, scope: Scope, launch: Launch) -> tuple[Table, list[Round], int] | None:
        if len(rounds := rounds_of(scope)) < 2:
            return None
        return history_table(scope), rounds, [one.launch for one in rounds].index(launch)

    def present(self, description: tuple[Table, list[Round], int]) -> None:
        table, self._rounds, self._own = description
        self.history.set_table(table)
        lines = min(len(table), _MOST_ROUNDS_IN_VIEW) + _LINES_AROUND_ROWS
        self.history.setFixedHeight(
            round(lines * self.history.grid.verticalHeader().defaultSectionSize())
        )
        other = self._own - 1 if self._own else len(table) - 1
        self.history.select_row(other)
        self._compare(other)

    def release(self) -> None:
        self._comparing.drop()
        self._rounds = []

    def _compare(self, other: int) -> None:
        """Compares the counters with another round's. The earlier round is the baseline."""
        if not self._rounds:
            return
        before, after = (self._rounds[place] for place in sorted((other, self._own)))
        title = _("{candidate} against {baseline}").format(
            candidate=after.name, baseline=before.name
        )
        self.counters.set_title(after.name if before is after else title)
        baseline = None if before is after else before.launch
        self._comparing.run(
            partial(readable_counters, after.launch, baseline), self.counters.set_table
        )

    def _open(self, place: int) -> None:
        current, index = self.state.profile, self._rounds[place].run_index
        for profile in self.state.profiles:
            if current and profile.found is current.found and profile.run_index == index:
                self.state.show_profile(profile)
                return
