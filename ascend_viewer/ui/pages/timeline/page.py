"""The Timeline page: it loads the ranks, and follows the window's scope and selection."""

from functools import partial

from PySide6.QtCore import QPointF, QTimer
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QTabBar

from ascend_viewer.analysis.scoping import window_ns
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.timeline import timeline_of
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.timeline.commands import Commands
from ascend_viewer.ui.pages.timeline.finder import Finder
from ascend_viewer.ui.pages.timeline.help import KeyHelp
from ascend_viewer.ui.pages.timeline.markers import Markers
from ascend_viewer.ui.pages.timeline.menus import attach_context_menus, toolbar_buttons
from ascend_viewer.ui.pages.timeline.range_panel import RangePanel
from ascend_viewer.ui.pages.timeline.rank_choice import RankChoice
from ascend_viewer.ui.pages.timeline.selecting import Selector
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot, load_preview, load_ranks
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import ElidedLabel, row, splitter

_PREVIEW_AFTER_MS = 150

Ranks = tuple[Rank, tuple[Rank, ...]]
"""The scope's rank, and all that are shown."""


class TimelinePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._loaded: Ranks | None = None
        self._previewed: Rank | None = None
        self._framed_step: int | None = None
        self._is_stepping = False
        self._previewing = state.channel(self)
        self._preview_timer = QTimer(self, singleShot=True, interval=_PREVIEW_AFTER_MS)
        self.choice = RankChoice(state, self)
        self.view = TimelineView()
        self.selector = Selector(state, self.view)
        self.markers = Markers(state, self.view)
        self.finder = Finder(state, self.view)
        self.range_panel = RangePanel(state)
        self.note = ElidedLabel(role="warning")
        self.help = KeyHelp(self)
        self.commands = Commands(
            state, self.view, self.selector, self.markers, self.finder, self.range_panel, self.help
        )
        self.buttons = toolbar_buttons(self.commands, self.choice)
        self._lay_out()
        self._connect()

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.buttons["ranks"].setVisible(len(scope.profile.ranks) > 1)
        if self._loaded != (scope.rank, self.choice.ranks):
            self._load(scope)
        if self._loaded or self._previewed is scope.rank:
            self._follow_scope()

    def release(self) -> None:
        self._loaded = self._previewed = None
        self.choice.forget()
        self._stop_previewing()
        self.selector.forget_ranks()
        self.view.set_ranks([], None)
        self.view.lanes.reset()
        self.range_panel.forget()
        self._follow_selection()

    def reveal(self, selection: Selection) -> None:
        self._follow_selection()
        if not self.selector.reveal(selection):
            self.state.message_posted.emit(
                _("That has no start time, so it is not on the timeline.")
            )
        self.view.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_selection()
        if not isinstance(QApplication.focusWidget(), QTabBar):
            self.view.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.commands.press(event))

    def _lay_out(self) -> None:
        self.body.setContentsMargins(8, 8, 8, 8)
        self.body.setSpacing(6)
        self.body.addLayout(toolbar := row(self.finder, *self.buttons.values(), spacing=4))
        toolbar.setStretch(0, 1)
        self.body.addWidget(self.note)
        panes = (self.view, 2), (self.range_panel, 1)
        self.body.addWidget(splitter(self.state.settings, "timeline", *panes, vertical=True), 1)
        self.note.hide()
        self.range_panel.hide()

    def _connect(self) -> None:
        self._preview_timer.timeout.connect(self._load_preview)
        self.choice.ranks_changed.connect(self.invalidate)
        self.choice.aligning_changed.connect(self._reload)
        self.state.selection_changed.connect(self._follow_selection)
        self.state.theme_changed.connect(self._reload)
        self.finder.stepped.connect(self._step_to)
        self.selector.range_changed.connect(self._count_range)
        self.range_panel.all_lanes.toggled.connect(self._count_range)
        self.range_panel.name_chosen.connect(self.finder.find_name)
        self.view.canvas.double_clicked.connect(self._on_double_click)
        attach_context_menus(self.commands)

    def _reload(self) -> None:
        self._loaded = None
        self.invalidate()

    def _load(self, scope: Scope) -> None:
        wanted, self._loaded = (scope.rank, self.choice.ranks), None
        whole = partial(timeline_of, run=self.state.workers)
        self.query(
            partial(load_ranks, wanted[1], scope.rank, whole, self.choice.aligns),
            partial(self._show_loaded, wanted),
        )
        self._stop_previewing()
        if self.view.base and self.view.base.rank is scope.rank:
            self._previewed = scope.rank  # what is on the screen stays until more has arrived
        else:
            self._previewed = None
            self._preview_timer.start()

    def _load_preview(self) -> None:
        if scope := self.state.scope:
            # Whatever fails here fails the main query too, which reports it.
            self._previewing.run(
                partial(load_preview, scope.rank), self._show_preview, lambda _error: None
            )

    def _stop_previewing(self) -> None:
        self._preview_timer.stop()
        self._previewing.drop()

    def _show_preview(self, shown: ShownRank | None) -> None:
        if shown and self.is_loading:  # otherwise it has failed, and says so
            self._previewed = shown.rank
            self._show([shown], shown)
            if selected := self.view.canvas.marks.selected:
                self.view.bring_into_view(selected)

    def _show_loaded(self, wanted: Ranks, ranks: list[ShownRank]) -> None:
        self._stop_previewing()
        self._loaded, self._previewed = wanted, None
        self._show(ranks, next(shown for shown in ranks if shown.rank is wanted[0]))

    def _show(self, ranks: list[ShownRank], base: ShownRank) -> None:
        before, profile = self.view.base, self.state.profile
        is_same_run = bool(before and profile and before.rank in profile.ranks)
        if not is_same_run:
            self._framed_step = None
            self.view.lanes.scroll_to(0)
        self.selector.has_host_lanes = self._loaded is not None
        self.selector.base_slice = None
        self.view.set_ranks(ranks, base, keep_view=is_same_run)
        self._show_notices(ranks)
        self.markers.show()
        self._follow_selection()
        self.finder.search()
        self._follow_scope()

    def _show_notices(self, ranks: list[ShownRank]) -> None:
        messages = [
            f"{shown.rank.label}: {notice.message}" if len(ranks) > 1 else notice.message
            for shown in ranks
            for notice in shown.notices
        ]
        if self._loaded is None:
            messages.insert(0, _("Showing the operators; the other lanes are still being read…"))
        self.note.setText("  ".join(messages))
        self.note.setVisible(bool(messages))

    def _follow_scope(self) -> None:
        scope, base = self.state.scope, self.view.base
        if scope is None or base is None:
            return
        if not any(shown.timeline.extent_ns for shown in self.view.lanes.ranks):
            self.show_message(_why_empty(base.rank))
            return
        self.show_content()
        self.selector.follow_range()
        if self._loaded and scope.step != self._framed_step:
            self._framed_step = scope.step
            span = window_ns(Scope(scope.profile, scope.rank, step=scope.step))
            if span and span[1] > span[0]:
                self.view.time_range.show(*base.on_axis(*span), share=0.96)
            else:
                self.view.time_range.reset()

    def _follow_selection(self) -> None:
        if self.isVisible() or self.view.base is None:
            self.selector.follow_selection()
            self.finder.follow_selection(self._is_stepping)

    def _step_to(self, spot: Spot) -> None:
        self._is_stepping = True
        self.selector.jump_to(spot)
        self._is_stepping = False

    def _count_range(self) -> None:
        marks, panel = self.view.canvas.marks, self.range_panel
        panel.setVisible(marks.range is not None)
        panel.all_lanes.setVisible(marks.range_rows is not None)
        if marks.range is None:
            panel.forget()
        else:
            chosen = self.selector.tracks_in_range(panel.all_lanes.isChecked())
            panel.count_range(chosen, *map(int, marks.range))

    def _on_double_click(self, point: QPointF) -> None:
        if marker := self.markers.at(point):
            self.markers.rename(marker)
        elif spot := self.view.canvas.spot_at(point):
            self.selector.select(spot)
            self.commands.fit()


def _why_empty(rank: Rank) -> str:
    if rank.operators:
        return _(
            "The operators of this rank have no start times, so there is no timeline. If the file "
            "was saved from a spreadsheet, which rounds them away, open the original."
        )
    return _(
        "Nothing of this rank has a start time. A timeline comes from a raw capture, "
        "op_summary.csv, kernel_details.csv, a trace or a database."
    )


PAGE = TimelinePage
