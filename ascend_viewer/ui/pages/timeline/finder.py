"""The search box, and stepping through its hits or through a selected group of operators."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.timeline.search import Hits, Query, executions_of, search
from ascend_viewer.i18n import _, ngettext
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import icon_button, label, row, search_box

_TYPING_MS = 120
_LAST = 2**31 - 1


class Finder(QWidget):
    stepped = Signal(object)
    """The `Spot` of a hit."""
    found = Signal()
    """The `hits` of the shown ranks are new."""

    def __init__(self, state: AppState, view: TimelineView) -> None:
        super().__init__()
        self._state, self._view = state, view
        self._searching = state.channel(self, outlives_scope=True)
        self._step_on_arrival: bool | None = None
        self._group: Selection | None = None
        self.box = search_box(_("Search names and types"))
        self.box.setMaximumWidth(280)
        self.match_case = icon_button("match-case", _("Match case"), self.search, checkable=True)
        self.whole_name = icon_button(
            "whole-name", _("Match the whole name"), self.search, checkable=True
        )
        self.previous = icon_button(
            "previous", _("Previous hit"), partial(self.step, forward=False)
        )
        self.next = icon_button("next", _("Next hit"), self.step)
        self.count = label(role="muted")
        switches = self.match_case, self.whole_name, self.previous, self.next
        self.setLayout(layout := row(self.box, *switches, self.count, None, spacing=4))
        layout.setStretch(0, 100)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self.search)
        self.box.textChanged.connect(lambda: self._typing.start())
        self.describe()

    @property
    def is_busy(self) -> bool:
        return self._typing.isActive() or self._searching.is_busy

    @property
    def query(self) -> Query:
        switches = self.match_case.isChecked(), self.whole_name.isChecked()
        return Query(self.box.text().strip(), *switches)

    def set_query(self, query: Query) -> None:
        self.match_case.setChecked(query.match_case)
        self.whole_name.setChecked(query.whole_name)
        self.box.setText(query.text)

    def find_name(self, name: str) -> None:
        self.set_query(Query(name, match_case=True, whole_name=True))
        self.search()

    def follow_selection(self, is_own_step: bool) -> None:
        """Highlight a selected group. It stays highlighted while stepping selects its members."""
        selection = self._state.selection
        group = selection if selection and selection.group is not None else None
        if not is_own_step and group is not self._group:
            self._group = group
            if group:
                self.box.clear()
            self.search()
        self.describe()

    def search(self) -> None:
        """Highlight the hits of the text or, without any text, the selected group."""
        self._typing.stop()
        query, ranks, group = self.query, self._view.lanes.ranks, self._group
        on_screen = [placed.row for placed in self._view.lanes.rows_between(0, self._view.height())]

        def hits_in(shown: ShownRank) -> Hits | None:
            if query.text:
                return search(shown.timeline, query)
            if group and group.group is not None and group.rank is shown.rank:
                return executions_of(shown.timeline, group.group)
            return None

        def work() -> dict[ShownRank, Hits | None]:
            found = {shown: hits_in(shown) for shown in ranks}
            for seen in on_screen:
                if hits := found[seen.shown]:
                    hits.gather(strip.lane for strip in seen.strips)
            return found

        self._searching.run(work, self._light)

    def step(self, forward: bool = True) -> None:
        """Goes to the hit after the selection, or else the first in view. Wraps around."""
        if self.is_busy:
            self._step_on_arrival = forward
            return
        span, selected = self._view.time_range.span, self._view.canvas.marks.selected
        here = self._place_of(selected, forward) if selected else (int(span[not forward]), 0, 0)
        if spot := self._neighbour(here, forward) or self._neighbour(None, forward):
            self.stepped.emit(spot)

    def describe(self) -> None:
        lit = self._lit()
        total = sum(len(hits) for _index, _shown, hits in lit)
        text = ngettext("{total:,} hit", "{total:,} hits", total) if lit else ""
        if lit and not self.box.text().strip():
            text = ngettext("{total:,} execution selected", "{total:,} executions selected", total)
        selected, position = self._view.canvas.marks.selected, 0
        if selected and (hits := selected.shown.hits) and selected.slice.number in hits:
            place = self._place_of(selected, after=True)
            position = sum(h.count_before(*_local(place, i, shown)) for i, shown, h in lit)
            text = _("{position:,} of {total:,}")
        self.count.setText(text.format(position=position, total=total))
        for widget in (self.previous, self.next):
            widget.setEnabled(total > 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        elif event.key() == Qt.Key.Key_Escape:
            self.box.clear()
            self._view.setFocus()
        else:
            event.ignore()

    def _light(self, found: dict[ShownRank, Hits | None]) -> None:
        for shown, hits in found.items():
            shown.hits = hits
        self._view.canvas.redraw()
        self.found.emit()
        self.describe()
        forward, self._step_on_arrival = self._step_on_arrival, None
        if forward is not None:
            self.step(forward)

    def _lit(self) -> list[tuple[int, ShownRank, Hits]]:
        ranks = enumerate(self._view.lanes.ranks)
        return [(index, shown, shown.hits) for index, shown in ranks if shown.hits is not None]

    def _place_of(self, spot: Spot, after: bool) -> tuple[int, int, int]:
        """A slice's place in the order of hits: its time on the axis, its rank and its number."""
        return spot.span_ns[0], self._view.lanes.ranks.index(spot.shown), spot.slice.number + after

    def _neighbour(self, place: tuple[int, int, int] | None, forward: bool) -> Spot | None:
        found = []
        for index, shown, hits in self._lit():
            far_end = (-(2**62), 0) if forward else (2**62, _LAST)
            if hit := hits.neighbour(*(_local(place, index, shown) if place else far_end), forward):
                found.append((hit[0] - shown.zero_ns, index, hit[1]))
        if not found:
            return None
        _time_ns, index, number = min(found) if forward else max(found)
        shown = self._view.lanes.ranks[index]
        return Spot(shown, shown.timeline.numbered(number))


def _local(place: tuple[int, int, int], index: int, shown: ShownRank) -> tuple[int, int]:
    """A place as a time and a slice number of the rank at `index`."""
    time_ns, rank_index, number = place
    return time_ns + shown.zero_ns, number if index == rank_index else _LAST * (index < rank_index)
