"""A table of stretches of time, each of which leads to the timeline."""

from collections.abc import Callable

from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Rank
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button
from ascend_viewer.ui.widgets.data_table import DataTable

Locate = Callable[[Rank, dict], Selection | None]
"""What a row of the table's data stands for; None if it has no place in time."""


class SpanTable(DataTable):
    def __init__(self, state: AppState, name: str, locate: Locate) -> None:
        super().__init__(state, name)
        self._locate = locate
        self.to_timeline = button(_("Show on timeline"), self._show_current, "link")
        self.bar.insertWidget(self.bar.count() - 1, self.to_timeline)
        self.row_selected.connect(lambda row: state.select(self._selection(row)))
        self.row_activated.connect(self._show_on_timeline)
        self.view_changed.connect(self._enable_timeline)
        self._enable_timeline()

    def show_message(self, text: str) -> None:
        super().show_message(text)
        self.view_changed.emit()

    def _current_row(self) -> int | None:
        """The selected row or, without one, the top row."""
        rows, view = self.selected_rows, self.view
        return int(rows[0]) if len(rows) else int(view.rows[0]) if view else None

    def _selection(self, row: int | None) -> Selection | None:
        if row is None or self.table is None or self._state.scope is None:
            return None
        return self._locate(self._state.scope.rank, self.table.data.row(row))

    def _enable_timeline(self) -> None:
        self.to_timeline.setEnabled(self._selection(self._current_row()) is not None)

    def _show_current(self) -> None:
        self._show_on_timeline(self._current_row())

    def _show_on_timeline(self, row: int | None) -> None:
        if selection := self._selection(row):
            self._state.reveal("timeline", selection)


def locate_evidence(rank: Rank, evidence: dict) -> Selection | None:
    start_ns, operator = evidence["start_ns"], evidence["operator"]
    if start_ns is None:
        return None
    span_ns = start_ns, start_ns + evidence["duration_ns"]
    if operator >= 0 and span_ns == _span_ns(rank, operator):
        return Selection(rank, operator)
    return Selection(rank, title=evidence["detail"] or evidence["name"] or "", span_ns=span_ns)


def locate_gap(rank: Rank, gap: dict) -> Selection:
    span_ns = gap["start_ns"], gap["start_ns"] + gap["duration_ns"]
    title = _("Idle during {call}").format(call=gap["call"]) if gap["call"] else _("Idle gap")
    return Selection(rank, title=title, span_ns=span_ns)


def _span_ns(rank: Rank, operator: int) -> tuple[int, int]:
    start_ns = int(rank.operators["start_ns"][operator])
    return start_ns, start_ns + int(rank.operators["duration_ns"][operator])
