"""Keeping the canvas and the window's one selection, and its range, in step."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QPointF, Signal

from ascend_viewer.analysis.timeline.arrows import Arrow, arrows_of
from ascend_viewer.analysis.timeline.lanes import lanes_of
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.i18n import _
from ascend_viewer.ui.charts.time_plot import Drag
from ascend_viewer.ui.charts.time_range import Span
from ascend_viewer.ui.pages.timeline.peers import shown_peers
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot, locate, selection_of
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState, Selection

_FIT_SHARE = 0.8


class Selector(QObject):
    range_changed = Signal()
    lanes_dragged = Signal()

    def __init__(self, state: AppState, view: TimelineView) -> None:
        super().__init__(view)
        self._state, self._view, self._marks = state, view, view.canvas.marks
        self._finding_arrows = state.channel(self, outlives_scope=True)
        self._dragged: tuple[tuple[int, int], frozenset[str] | None] | None = None
        self._is_in_baseline = False
        self.has_host_lanes = False
        """False while only the operators are shown, when finding arrows would wait for imports."""
        self.base_slice: Spot | None = None
        view.canvas.clicked.connect(self.select_at)
        view.canvas.dragged.connect(self._select_drag)

    def select(self, spot: Spot | None) -> None:
        self._is_in_baseline = bool(spot and spot.shown.is_baseline)
        self._state.select(spot and selection_of(spot.shown.rank, spot.slice))

    def select_at(self, point: QPointF) -> None:
        self.select(self._view.canvas.spot_at(point))

    def jump_to(self, spot: Spot, *, zoom: bool = True) -> None:
        self.select(spot)
        self._view.bring_into_view(spot, zoom=zoom)

    def follow_selection(self) -> None:
        selection, marks = self._state.selection, self._marks
        marks.selected = marks.pointed_at = marks.named = None
        marks.arrows = marks.peers = ()
        self._finding_arrows.drop()
        if selection and (shown := self.shown_of(selection)):
            if found := locate(shown.rank, shown.timeline, selection):
                marks.selected = Spot(shown, found)
                if self.has_host_lanes:
                    work = partial(_arrows_and_peers, self._view.lanes.ranks, marks.selected)
                    self._finding_arrows.run(work, self._show_arrows)
            if selection.span_ns and not (found and found.span_ns == selection.span_ns):
                marks.pointed_at = shown.on_axis(*selection.span_ns)
        self._view.canvas.viewport().update()

    def reveal(self, selection: Selection) -> bool:
        """Bring the current selection into view, if it has a place on the timeline."""
        marks, shown = self._marks, self.shown_of(selection)
        if marks.selected and selection.span_ns in (None, marks.selected.slice.span_ns):
            self._view.bring_into_view(marks.selected)
        elif shown and selection.span_ns:
            self._view.show_with_surroundings(shown.on_axis(*selection.span_ns))
            marks.named = marks.selected or _call_at(
                shown, selection.call_name, selection.span_ns[0]
            )
            if marks.named:
                self._view.scroll_to(marks.named)
        elif shown and selection.group is not None:
            group = shown.rank.operators.select("start_ns", "duration_ns").take(selection.group)
            if not (group := group.take(known(group["start_ns"]))):
                return False
            ends_ns = group["start_ns"] + group["duration_ns"].clip(0)
            span = shown.on_axis(int(group["start_ns"].min()), int(ends_ns.max()))
            self._view.time_range.show(*span, share=_FIT_SHARE)
            first = Selection(shown.rank, operator=int(selection.group[0]))
            if found := locate(shown.rank, shown.timeline, first):
                self._view.scroll_to(Spot(shown, found))
        else:
            return False
        return True

    def shown_of(self, selection: Selection) -> ShownRank | None:
        """The selection's rank on the screen. If it is shown twice, the side that was clicked."""
        own = (shown for shown in self._view.lanes.ranks if shown.rank is selection.rank)
        return min(own, key=lambda shown: shown.is_baseline != self._is_in_baseline, default=None)

    def follow_range(self) -> None:
        range_ns = self._state.scope and self._state.scope.range_ns
        marks, base = self._marks, self._view.base
        marks.range = marks.range_rows = None
        if range_ns and base:
            origin_ns = base.rank.origin_ns
            marks.range = base.on_axis(origin_ns + range_ns[0], origin_ns + range_ns[1])
            if self._dragged and self._dragged[0] == range_ns:
                marks.range_rows = self._dragged[1]
        self._view.canvas.viewport().update()
        self.range_changed.emit()

    def select_range(self, span: Span, row_keys: frozenset[str] | None) -> None:
        if base := self._view.base:
            start_ns, end_ns = (round(ns) + base.zero_ns - base.rank.origin_ns for ns in span)
            range_ns = start_ns, max(end_ns, start_ns + 1)
            self._dragged = range_ns, row_keys
            if row_keys:
                self.lanes_dragged.emit()
            if self._state.scope and self._state.scope.range_ns == range_ns:
                self.follow_range()  # only the lanes differ
            self._state.change_scope(range_ns=range_ns)

    def toggle_range_of_slice(self) -> None:
        selected = self._marks.selected
        if selected and self._marks.range != selected.span_ns:
            self.select_range(selected.span_ns, None)
        else:
            self._state.change_scope(range_ns=None)

    def zoom_to_selection(self, *, range_first: bool) -> bool:
        marks = self._marks
        spans = [marks.selected.span_ns if marks.selected else marks.pointed_at, marks.range]
        if span := next(filter(None, spans[::-1] if range_first else spans), None):
            self._view.time_range.show(*span, share=_FIT_SHARE)
        return span is not None

    def step_along_lane(self, by: int) -> None:
        """Goes to the selected slice's neighbour, or else to the first slice on the screen."""
        if selected := self._marks.selected:
            timeline, found = selected.shown.timeline, selected.slice
            lane = timeline.lanes[found.lane]
            if 0 <= found.number + by - lane.first < len(lane.start_ns):
                self.jump_to(Spot(selected.shown, timeline.numbered(found.number + by)))
        elif spot := self._first_on_screen():
            self.jump_to(spot)

    def follow_arrow(self, forward: bool) -> None:
        if ends := self.far_ends(forward):
            self.jump_to(ends[0])

    def far_ends(self, forward: bool) -> list[Spot]:
        """What the selected slice led to, or what led to it."""
        pairs = ((arrow.source, arrow.target) for arrow in self._marks.arrow_ends())
        ends = (pair if forward else pair[::-1] for pair in pairs)
        return [far for near, far in ends if near == self._marks.selected]

    def align_to_base_slice(self, side: int) -> None:
        """Shift the selected slice's rank until its start (0) or end (1) meets the base's."""
        selected, base = self._marks.selected, self.base_slice
        if not selected or not base or selected.shown in (base.shown, self._view.base):
            self._state.message_posted.emit(
                _(
                    "To align by hand, right-click a slice and choose “Align other ranks to this”, "
                    "then select a slice of another rank."
                )
            )
            return
        by_ns = base.span_ns[side] - selected.span_ns[side]
        selected.shown.zero_ns -= by_ns
        selected.shown.shift_ns = (selected.shown.shift_ns or 0) + by_ns
        self._view.set_ranks(self._view.lanes.ranks, self._view.base, keep_view=True)
        self.follow_selection()
        self.follow_range()

    def forget_ranks(self) -> None:
        self._finding_arrows.drop()
        self.base_slice = self._dragged = self._marks.range_rows = None

    def _select_drag(self, drag: Drag) -> None:
        self.select_range(drag[:2], self._view.canvas.keys_dragged_over(drag))

    def _show_arrows(self, found: tuple[list[Arrow], list[Spot]]) -> None:
        self._marks.arrows, self._marks.peers = found
        self._view.canvas.viewport().update()

    def _first_on_screen(self) -> Spot | None:
        for placed in self._view.lanes.rows_between(0, self._view.height()):
            shown = placed.row.shown
            span = [round(ns) + shown.zero_ns for ns in self._view.time_range.span]
            for strip in placed.row.strips:
                lane = shown.timeline.lanes[strip.lane]
                is_outline = shown.timeline.track_of_lane[strip.lane].kind.is_outline
                if not is_outline and (seen := lane.touching(*span)).stop > seen.start:
                    return Spot(shown, shown.timeline.numbered(lane.first + seen.start))
        return None


def _arrows_and_peers(ranks: Sequence[ShownRank], spot: Spot) -> tuple[list[Arrow], list[Spot]]:
    return arrows_of(spot.shown.rank, spot.shown.timeline, spot.slice), shown_peers(ranks, spot)


def _call_at(shown: ShownRank, name: str | None, time_ns: int) -> Spot | None:
    """The innermost host call of that name that is running at a moment."""
    timeline = shown.timeline
    lanes = lanes_of(track for track in timeline.tracks if name and track.kind.is_on_host)
    running = map(timeline.numbered, ranges_of(*timeline.touching(lanes, time_ns, time_ns + 1)))
    named = [found for found in running if found.name == name]
    return Spot(shown, min(named, key=lambda found: found.duration_ns)) if named else None
