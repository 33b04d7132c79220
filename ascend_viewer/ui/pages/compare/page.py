"""The page: the verdict, what made the difference, and then the operators, layers and runs."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.compare.timing import Measure
from ascend_viewer.analysis.scoping import steps_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import known
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import sides_among
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.figures import also_compared
from ascend_viewer.tables.definitions.compare.operators import Comparison
from ascend_viewer.tables.definitions.compare.pictures import WaterfallEntry, waterfall_entries
from ascend_viewer.tables.definitions.compare.wording import Statement, statement
from ascend_viewer.tables.names import run_names
from ascend_viewer.ui.exporting import ask_for_file, save_in_background
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.compare.layers import Layers, LayersPane, layers_of
from ascend_viewer.ui.pages.compare.operators import Choices, OperatorsPane, for_window
from ascend_viewer.ui.pages.compare.runs import HistoryChart, OpenRuns, RunsPane, open_runs
from ascend_viewer.ui.pages.compare.sides import SidesBar
from ascend_viewer.ui.pages.compare.verdict import LineList, VerdictCard
from ascend_viewer.ui.pages.compare.waterfall import Waterfall
from ascend_viewer.ui.shell.scope_bar import compare_with
from ascend_viewer.ui.shell.step_chooser import StepChoices, step_choices
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, button, row
from ascend_viewer.ui.widgets.tabs import Tabs


@dataclass(frozen=True, eq=False)
class _Content:
    change: Change
    table: Comparison
    said: Statement
    by_type: list[WaterfallEntry]
    by_block: list[WaterfallEntry]
    layers: Layers
    baseline_steps: StepChoices
    asks_counts: bool
    is_benchmark: bool
    has_start_times: bool


class ComparePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._content_shown: _Content | None = None
        self._may_start, self._by_block = True, True
        self._chosen_pane: QWidget | None = None
        self._counted: dict[Profile, int | None] = {}
        self.sides, self.verdict = SidesBar(state), VerdictCard(state)
        self.waterfall, self.lines, self.history = Waterfall(), LineList(), HistoryChart()
        self.operators, self.layers = OperatorsPane(state), LayersPane(state)
        self.runs = RunsPane(state)
        self.tabs = Tabs((_("Operators"), self.operators))
        self.regroup = button("", self._regroup_waterfall, "link")
        self.timeline_button = button(_("Both on the timeline"), self._stack_steps, "link")
        self.report_button = button(_("Report…"), self._report, "link")
        self._waterfall_card = Card(_("What made the difference"), padding=8)
        self._history_card = Card(_("Runs, oldest first"), self.history, padding=8)
        self._lay_out()
        self.operators.choices_changed.connect(self._choose)
        self.sides.iterations_changed.connect(self._count)
        self.waterfall.clicked.connect(self._show_type)
        self.history.clicked.connect(self._show_run)
        self.runs.table.row_activated.connect(self._show_run)
        self.tabs.tabBarClicked.connect(self._keep_pane)
        self.tabs.stack.currentChanged.connect(self._show_controls)
        state.profiles_changed.connect(self._start_over)

    def refresh(self) -> None:
        scope, may_start, self._may_start = self.state.scope, self._may_start, False
        assert scope is not None
        if scope.baseline:
            counts = self._counted.get(scope.baseline.profile), self._counted.get(scope.profile)
            self.sides.set_iterations(counts)
            work = partial(_compare, scope, self.operators.choices, self.sides.iterations)
            self.query(work, self._show)
        elif may_start and len(self._profiles) > 1:
            self._may_start = True  # opening a profile changes the scope twice, dropping the query
            self._start()
        else:
            self._explain()

    def restore(self) -> None:
        self.operators.set_choices(self.recall(Choices))
        self.invalidate()

    def release(self) -> None:
        self._content_shown = None
        self._counted = {p: n for p, n in self._counted.items() if p in self.state.profiles}
        self.sides.rank.set_choices([], None)
        self.history.set_runs(None)
        self.layers.set_layers(None)

    def showEvent(self, event: QShowEvent) -> None:
        if self.state.scope and not self.state.scope.baseline and not event.spontaneous():
            self._start_over()
        super().showEvent(event)

    @property
    def _profiles(self) -> list[Profile]:
        return [profile for profile in self.state.profiles if profile.ranks]

    def _lay_out(self) -> None:
        causes, also = self._waterfall_card, Card(_("Also compared"), self.lines, padding=8)
        causes.body.insertLayout(0, row(causes.heading, None, self.regroup))
        causes.body.addWidget(self.waterfall)
        cards = row()
        for card, share in ((causes, 5), (also, 5), (self._history_card, 3)):
            card.body.setSpacing(3)
            cards.addWidget(card, share)
        for card in (causes, also):
            card.body.addStretch(1)
        self._history_card.hide()
        self.body.setSpacing(6)
        self.body.addLayout(row(self.sides, None, self.timeline_button, self.report_button))
        self.body.addWidget(self.verdict)
        self.body.addLayout(cards)
        self.body.addLayout(row(self.tabs, None, self.operators.controls))
        self.body.addWidget(self.tabs.stack, 1)

    def _start_over(self) -> None:
        self._may_start = True
        self.invalidate()

    def _explain(self) -> None:
        if len(self._profiles) > 1:
            text = _("No baseline is chosen. Pick one under “Compare with” in the toolbar.")
            self.show_message(text, (_("Compare the open profiles"), self._start))
            return
        text = _(
            "To see what changed, drop a second profile on the window. Two ranks or two steps of "
            "one profile can be compared too."
        )
        within = partial(compare_with, self.state)
        title = _("Compare ranks or steps of this profile")
        self.show_message(text, (title, lambda: within(self.state.profile)))

    def _start(self) -> None:
        def start(sides: tuple[Profile, Profile]) -> None:
            if scope := self.state.scope:
                before, after = (Scope(p, scope.rank.counterpart_in(p.ranks)) for p in sides)
                after = scope if after.profile is scope.profile else after
                self.state.set_scope(replace(after, baseline=before, cluster=scope.cluster))

        assert self.state.profile is not None
        self.query(partial(sides_among, self._profiles, self.state.profile), start)

    def _choose(self) -> None:
        self.remember(self.operators.choices)
        self.invalidate()

    def _count(self) -> None:
        if (scope := self.state.scope) and scope.baseline:
            before, after = self.sides.iterations
            self._counted |= {scope.baseline.profile: before, scope.profile: after}
            self.invalidate()

    def _show(self, content: _Content) -> None:
        self._content_shown, change, profiles = content, content.change, self._profiles
        names = run_names(profiles, 36)
        shown = [names.get(scope.profile, "") for scope in change.scopes]
        self.sides.set_sides(change.baseline, shown, content.baseline_steps, content.asks_counts)
        self.verdict.set_statement(content.said)
        self.timeline_button.setVisible(content.has_start_times)
        self._show_waterfall()
        self.operators.set_table(content.table)
        self.layers.set_layers(content.layers)
        self.lines.set_lines(())
        self.query(partial(also_compared, change), self.lines.set_lines, "also")
        is_watched = self.state.settings.reload_on_change
        has_runs = len(profiles) > (1 if is_watched else 2)
        has_runs &= change.baseline.profile is not change.candidate.profile
        self._history_card.setVisible(has_runs)
        self._show_tabs(content, has_runs)
        if has_runs:
            self.query(partial(open_runs, change, profiles), self._show_runs, "runs")

    def _show_tabs(self, content: _Content, has_runs: bool) -> None:
        """Lists the tabs. A benchmark opens on its runs or fusions, unless a tab was chosen."""
        panes: dict[QWidget, str] = {self.operators: _("Operators")}
        best: QWidget = self.operators
        if content.layers.pictures:
            panes[self.layers] = content.layers.title
            best = self.layers if content.is_benchmark and content.layers.has_fusions else best
        if has_runs:
            panes[self.runs] = _("Runs side by side")
            best = self.runs if content.is_benchmark else best
        current = self._chosen_pane if self._chosen_pane in panes else best
        self.tabs.set_panes([(title, pane) for pane, title in panes.items()], current)
        for place, title in enumerate(panes.values()):
            self.tabs.setTabText(place, title)
        self._show_controls()

    def _keep_pane(self, place: int) -> None:
        self.tabs.setCurrentIndex(place)
        self._chosen_pane = self.tabs.stack.currentWidget()

    def _show_controls(self) -> None:
        self.operators.controls.setVisible(self.tabs.stack.currentWidget() is self.operators)

    def _show_waterfall(self) -> None:
        if content := self._content_shown:
            by_block = self._by_block and bool(content.by_block)
            self.waterfall.set_entries(content.by_block if by_block else content.by_type)
            self._waterfall_card.setVisible(bool(content.by_type))
            self.regroup.setVisible(bool(content.by_block))
            self.regroup.setText(_("Show by type") if by_block else _("Show by block"))

    def _regroup_waterfall(self) -> None:
        self._by_block = not self._by_block
        self._show_waterfall()

    def _show_type(self, item: int) -> None:
        if name := self.waterfall.entries[item].type:
            self.tabs.setCurrentIndex(0)
            self.operators.select_type(name)

    def _show_runs(self, runs: OpenRuns) -> None:
        self.history.set_runs(runs)
        self.runs.set_runs(runs.table)
        by_calls = runs.table.measure is Measure.CALL
        title = _("A call, oldest run first") if by_calls else _("A step, oldest run first")
        self._history_card.heading.setText(title)

    def _show_run(self, index: int) -> None:
        """Makes that run the candidate."""
        if (runs := self.history.runs) and (scope := self.state.scope) and index:
            chosen = runs.scopes[index]
            self.state.set_scope(replace(chosen, baseline=scope.baseline, cluster=scope.cluster))

    def _stack_steps(self) -> None:
        self.state.stack_baseline(True)
        self.state.reveal("timeline")

    def _report(self) -> None:
        from ascend_viewer.reports.comparison import write_comparison

        content, kinds = self._content_shown, "HTML (*.html);;Markdown (*.md)"
        if content and (file := ask_for_file(self, _("Compare"), "comparison.html", kinds)):
            file_format = "markdown" if file.suffix.lower() == ".md" else "html"
            write = partial(write_comparison, [content.change], file, file_format)
            save_in_background(self.state, file, write)


def _compare(scope: Scope, choices: Choices, iterations: tuple[int | None, int | None]) -> _Content:
    baseline = scope.baseline
    assert baseline is not None
    if baseline.step is not None and not len(steps_in(baseline)):
        baseline = replace(baseline, step=None)  # it was chosen on another rank
    change = Change(baseline, scope, choices.pairs, choices.finds_pairs, iterations)
    said = statement(change)
    if (baseline.rank, baseline.filters) == (scope.rank, scope.filters):
        same = _("Both sides are the same. Pick another rank or step here or in the toolbar.")
        said = said._replace(caveats=[same])
    is_unmarked = not any(steps_of(side.rank).is_marked for side in change.scopes)
    return _Content(
        change,
        for_window(change.shown_operators(choices.grouping)),
        said,
        waterfall_entries(change, by_block=False),
        waterfall_entries(change, by_block=True) if change.by_block else [],
        layers_of(change),
        step_choices(baseline.rank),
        is_unmarked and baseline.profile is not scope.profile,
        change.is_benchmark,
        all(known(side.rank.operators["start_ns"]).any() for side in change.scopes),
    )


PAGE = ComparePage
