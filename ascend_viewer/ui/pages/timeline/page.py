"""The Timeline page: it loads the ranks, and follows the window's scope and selection."""

from functools import partial

from PySide6.QtCore import QPointF, QTimer
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QTabBar

from ascend_viewer.analysis.scoping import window_ns
from ascend_viewer.analysis.timeline.lanes import Slice
from ascend_viewer.analysis.timeline.ranges import Chosen
from ascend_viewer.analysis.timeline.search import Query
from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.scope import Scope, StepChoice
from ascend_viewer.store.timeline import timeline_of
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.timeline.baseline import with_baseline
from ascend_viewer.ui.pages.timeline.commands import Commands
from ascend_viewer.ui.pages.timeline.drawer import Drawer
from ascend_viewer.ui.pages.timeline.finder import Finder
from ascend_viewer.ui.pages.timeline.help import KeyHelp
from ascend_viewer.ui.pages.timeline.hit_table import HitTable
from ascend_viewer.ui.pages.timeline.lane_sets import lane_sets
from ascend_viewer.ui.pages.timeline.markers import Markers
from ascend_viewer.ui.pages.timeline.menus import attach_context_menus, toolbar_buttons
from ascend_viewer.ui.pages.timeline.path_switch import PathSwitch
from ascend_viewer.ui.pages.timeline.peers import PeerOpener, is_collective
from ascend_viewer.ui.pages.timeline.range_panel import RangePanel
from ascend_viewer.ui.pages.timeline.rank_choice import RankChoice
from ascend_viewer.ui.pages.timeline.saved import SavedTimeline
from ascend_viewer.ui.pages.timeline.selecting import Selector
from ascend_viewer.ui.pages.timeline.shown import (
    ShownRank,
    Spot,
    load_preview,
    load_ranks,
    rank_keys,
)
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import icon_button, label, row, splitter, tooltip

_PREVIEW_AFTER_MS = 150
_MOST_NOTICES = 3

Ranks = tuple[Rank, tuple[Rank, ...], Scope | None]
"""The scope's rank, all that are shown, and what places the baseline above them, if it is."""


class TimelinePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._loaded: Ranks | None = None
        self._previewed: Rank | None = None
        self._framed_step: StepChoice | None = None
        self._is_stepping = False
        self._profile: Profile | None = None
        self._from_workspace: SavedTimeline | None = None
        self._to_show: SavedTimeline | None = None
        self._previewing = state.channel(self)
        self._preview_timer = QTimer(self, singleShot=True, interval=_PREVIEW_AFTER_MS)
        self.choice = RankChoice(state, self)
        self.view = TimelineView()
        self.selector = Selector(state, self.view)
        self.markers = Markers(state, self.view)
        self.finder = Finder(state, self.view)
        self.range_panel = RangePanel(state)
        self.hit_table = HitTable(state)
        self.drawer = Drawer((_("Search hits"), self.hit_table), (_("Range"), self.range_panel))
        self.peers = PeerOpener(state, self.view, self.choice)
        self.path = PathSwitch(state, self.view)
        self.note = label(role="warning", wrap=True)
        self.help = KeyHelp(self)
        self.commands = Commands(
            state,
            self.view,
            self.selector,
            self.markers,
            self.finder,
            self.range_panel,
            self.drawer,
            self.help,
            self.choice,
            self.peers,
            self.path,
        )
        self.buttons = toolbar_buttons(self.commands)
        hint = _("Show the baseline's step above the candidate's")
        self.buttons["baseline"] = icon_button("compare", hint, self._stack_steps, checkable=True)
        self._lay_out()
        self._connect()

    def refresh(self) -> None:
        scope = self.state.scope
        assert scope is not None
        self.buttons["ranks"].setVisible(len(scope.profile.ranks) > 1)
        if scope.profile is not self._profile:
            self._start_on(scope.profile)
        self.buttons["baseline"].setVisible(scope.baseline is not None)
        self.buttons["baseline"].setChecked(self.state.stacks_baseline)
        if self._loaded != self._wanted(scope):
            self._load(scope)
        if self._loaded or self._previewed is scope.rank:
            self._follow_scope()

    def restore(self) -> None:
        self._from_workspace, self._profile = self.recall(SavedTimeline), None
        if self._from_workspace.run:
            self.state.highlight_path(self._from_workspace.highlights_path)
        self._reload()

    def release(self) -> None:
        self._loaded = self._previewed = self._profile = None
        self.choice.restore()
        self.peers.forget()
        self.hit_table.forget()
        self._stop_previewing()
        self.selector.forget_ranks()
        self.view.set_ranks([], None)
        self.state.ranks_on_timeline = []
        self.view.lanes.reset()
        self.range_panel.forget()
        self.drawer.set_open(self.hit_table, False)
        self._follow_selection()

    def reveal(self, selection: Selection) -> None:
        self._follow_selection()
        if not self.selector.reveal(selection):
            self.state.message_posted.emit(
                _("This row has no start time, so it is not on the timeline.")
            )
        selected = self.view.canvas.marks.selected
        if selected and is_collective(selected) and not isinstance(selection.subject, Slice):
            self.selector.select(selected)
            self.peers.open(selected)
        self.view.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_selection()
        if not isinstance(QApplication.focusWidget(), QTabBar):
            self.view.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.commands.press(event))

    def _lay_out(self) -> None:
        self.body.setContentsMargins(4, 6, 4, 4)
        self.body.setSpacing(6)
        self.body.addLayout(toolbar := row(self.finder, *self.buttons.values(), spacing=4))
        toolbar.setStretch(0, 1)
        self.body.addWidget(self.note)
        panes = (self.view, 2), (self.drawer, 1)
        self.body.addWidget(splitter(self.state.settings, "timeline", *panes, vertical=True), 1)
        self.note.hide()

    def _connect(self) -> None:
        self._preview_timer.timeout.connect(self._load_preview)
        self.choice.ranks_changed.connect(self.invalidate)
        self.choice.loading_changed.connect(self._reload)
        self.state.selection_changed.connect(self._follow_selection)
        self.state.stacking_changed.connect(self.invalidate)
        self.state.theme_changed.connect(self._reload)
        self.state.path_highlight_changed.connect(self.path.follow)
        self.state.path_highlight_changed.connect(self._remember)
        self.finder.stepped.connect(self._step_to)
        self.finder.found.connect(self._list_hits)
        self.hit_table.hit_selected.connect(self._step_to)
        self.hit_table.hit_activated.connect(self._zoom_to)
        self.selector.range_changed.connect(self._count_range)
        self.selector.lanes_dragged.connect(partial(setattr, self.range_panel, "lanes_key", ""))
        self.range_panel.lanes_chosen.connect(self._count_range)
        for signal in (self.view.time_range.changed, self.view.lanes.changed, self.finder.found):
            signal.connect(self._remember)
        self.range_panel.name_chosen.connect(self.finder.find_name)
        self.view.canvas.double_clicked.connect(self._on_double_click)
        attach_context_menus(self.commands)

    def _start_on(self, profile: Profile) -> None:
        """Sets the page up for a profile: as a workspace left it, or else afresh."""
        saved, self._from_workspace = self._from_workspace, None
        kept = self.recall(SavedTimeline)
        if saved is None and profile.identity and kept.run == profile.identity[:1]:
            saved = kept  # another profile was closed, which emptied the page
        if saved is None or not saved.is_about(profile):
            saved = SavedTimeline()
        self._profile, self._loaded, self._to_show = profile, None, saved
        ranks = [rank for rank, key in rank_keys(profile.ranks).items() if key in saved.ranks]
        self.choice.restore(ranks, saved.aligns, saved.merges_streams)
        self.peers.forget()
        self.view.lanes.reset(saved.lanes)
        self.finder.set_query(Query(saved.search, saved.match_case, saved.whole_name))
        self.range_panel.lanes_key = saved.counted_lanes

    def _remember(self) -> None:
        if self._profile is None or self._loaded is None or self._to_show:
            return
        time_range, lanes, query = self.view.time_range, self.view.lanes, self.finder.query
        saved = SavedTimeline(
            run=self._profile.identity[:1],
            span_ns=None
            if time_range.shows_all
            else (float(time_range.span[0]), float(time_range.span[1])),
            scroll_px=lanes.scroll_px,
            ranks=[shown.key for shown in lanes.ranks] if len(lanes.ranks) > 1 else [],
            aligns=self.choice.aligns,
            merges_streams=self.choice.merges_streams,
            lanes=lanes.arrangement,
            search=query.text,
            match_case=query.match_case,
            whole_name=query.whole_name,
            counted_lanes=self.range_panel.lanes_key,
            highlights_path=self.state.highlights_path,
        )
        self.remember(saved)

    def _reload(self) -> None:
        self._loaded = None
        self.invalidate()

    def _stack_steps(self) -> None:
        self.state.stack_baseline(not self.state.stacks_baseline)

    def _wanted(self, scope: Scope) -> Ranks:
        is_stacked = self.state.stacks_baseline and scope.baseline is not None
        return scope.rank, self.choice.ranks, scope.keeping("step", "model") if is_stacked else None

    def _load(self, scope: Scope) -> None:
        wanted, self._loaded = self._wanted(scope), None
        whole = partial(timeline_of, run=self.state.workers, merged=self.choice.merges_streams)
        keys = rank_keys(scope.profile.ranks)
        ranks = {rank: keys[rank] for rank in wanted[1]}
        aligns, stacked = self.choice.aligns, wanted[2]

        def load() -> list[ShownRank]:
            shown = load_ranks(ranks, scope.rank, whole, aligns)
            return with_baseline(shown, stacked, whole) if stacked else shown

        self.query(load, partial(self._show_loaded, wanted))
        self._stop_previewing()
        if self.view.base and self.view.base.rank is scope.rank:
            self._previewed = scope.rank  # what is on the screen stays until more has arrived
        else:
            self._previewed = None
            self._preview_timer.start()

    def _load_preview(self) -> None:
        if scope := self.state.scope:
            # Whatever fails here fails the main query too, which reports it.
            key = rank_keys(scope.profile.ranks)[scope.rank]
            work = partial(load_preview, scope.rank, key, self.choice.merges_streams)
            self._previewing.run(work, self._show_preview, lambda _error: None)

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
        self._show(ranks, next(s for s in ranks if s.rank is wanted[0] and not s.is_baseline))
        saved, self._to_show = self._to_show, None
        if saved and saved.span_ns:
            self.view.time_range.show(*sorted(saved.span_ns))
            self.view.fit_depths()
        if saved and saved.scroll_px:
            self.view.lanes.scroll_to(saved.scroll_px)
        if span := ranks[0].step_span:
            self.view.time_range.show(*span, share=0.96)
            self.view.fit_depths()
        self.peers.arrange()
        self._remember()

    def _show(self, ranks: list[ShownRank], base: ShownRank) -> None:
        before, profile = self.view.base, self.state.profile
        is_same_run = bool(before and profile and before.rank in profile.ranks)
        if not is_same_run:
            self._framed_step = None
            self.view.lanes.scroll_to(0)
        self.selector.has_host_lanes = self._loaded is not None
        self.selector.base_slice = None
        self.hit_table.forget()
        self.view.set_ranks(ranks, base, keep_view=is_same_run)
        self.state.ranks_on_timeline = [shown.rank for shown in ranks]
        self._show_notices(ranks)
        self.markers.show()
        self._follow_selection()
        self.finder.search()
        self._follow_scope()

    def _show_notices(self, ranks: list[ShownRank]) -> None:
        messages = [
            f"{shown.title}: {notice.message}" if len(ranks) > 1 else notice.message
            for shown in ranks
            for notice in shown.notices
            if len(ranks) == 1 or notice.severity != "info"  # a rank's heading shows those
        ]
        if self._loaded is None:
            messages.insert(0, _("Showing the operators; the other lanes are still being read…"))
        self.note.setToolTip(tooltip("\n".join(messages)))
        if (more := len(messages) - _MOST_NOTICES) > 0:
            messages[_MOST_NOTICES:] = [_("{count:,} more").format(count=more)]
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
        self.path.follow()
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
            self.hit_table.follow(self.view.canvas.marks.selected)

    def _step_to(self, spot: Spot) -> None:
        self._is_stepping = True
        self.selector.jump_to(spot, zoom=False)
        self._is_stepping = False

    def _zoom_to(self, spot: Spot) -> None:
        self._step_to(spot)
        self.commands.fit()

    def _list_hits(self) -> None:
        ranks = self.view.lanes.ranks
        has_hits = bool(self.finder.query.text) and any(shown.hits for shown in ranks)
        self.drawer.set_open(self.hit_table, has_hits)
        if has_hits:
            self.hit_table.list_hits(ranks)
        else:
            self.hit_table.forget()

    def _count_range(self) -> None:
        marks, lanes, panel = self.view.canvas.marks, self.view.lanes, self.range_panel
        self.drawer.set_open(panel, marks.range is not None)
        if marks.range is None:
            panel.forget()
            return
        counted = panel.offer(lane_sets(lanes.ranks, marks.range_rows))
        chosen = [
            Chosen(
                shown.timeline, counted.tracks_of(shown, lanes.arrangement.hidden), -shown.zero_ns
            )
            for shown in lanes.ranks
        ]
        marks.counted = frozenset(track for one in chosen for track in one.tracks)
        self.view.canvas.viewport().update()
        panel.count_range(chosen, *map(int, marks.range))
        self._remember()

    def _on_double_click(self, point: QPointF) -> None:
        if marker := self.markers.at(point):
            self.markers.rename(marker)
        elif self.view.canvas.marks.selected:
            # The first click selected it, and may have moved it by opening the inspector.
            self.commands.fit()


def _why_empty(rank: Rank) -> str:
    if rank.operators:
        return _(
            "The operators of this rank have no start times, so there is no timeline. If the file "
            "was saved from a spreadsheet, which rounds them away, open the original."
        )
    return _(
        "No record of this rank has a start time. A timeline comes from a raw capture, "
        "op_summary.csv, kernel_details.csv, a trace or a database."
    )


PAGE = TimelinePage
