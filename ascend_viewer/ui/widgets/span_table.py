"""A table whose rows have a place in time, and lead to it on the timeline."""

from dataclasses import replace
from functools import partial

from ascend_viewer.i18n import _
from ascend_viewer.model.profile import Rank
from ascend_viewer.store.timeline import timeline_of
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button
from ascend_viewer.ui.widgets.data_table import DataTable


class SpanTable(DataTable):
    """A table of spans. Its data may have `start_ns`, `duration_ns`, `operator` and a call."""

    def __init__(self, state: AppState, name: str, *, title: str = "", untitled: str = "") -> None:
        """`untitled` is what the inspector calls a row that has no name."""
        super().__init__(state, name, title=title)
        self._untitled = untitled or title
        self._revealing = state.channel(self)
        self.to_timeline = button(_("Show on timeline"), self._show_current, "link")
        self.bar.insertWidget(self.bar.count() - 1, self.to_timeline)
        self.row_selected.connect(lambda row: state.select(self._selection(row)))
        self.row_activated.connect(self._show_on_timeline)
        self.view_changed.connect(self._enable_timeline)
        self.row_selected.connect(self._enable_timeline)
        state.page_changed.connect(self._revealing.drop)
        self._enable_timeline()

    def show_message(self, text: str) -> None:
        super().show_message(text)
        self.view_changed.emit()

    def _selection(self, row: int | None) -> Selection | None:
        if row is None or self.table is None or self.scope is None:
            return None
        return _selection_of(self.scope.rank, self.table.data.row(row), self._untitled)

    def _enable_timeline(self) -> None:
        self.to_timeline.setVisible(self.table is not None and "start_ns" in self.table.data)
        self.to_timeline.setEnabled(self._selection(self.current_row) is not None)

    def _show_current(self) -> None:
        if (row := self.current_row) is not None:
            self._show_on_timeline(row)

    def _show_on_timeline(self, row: int) -> None:
        if (selection := self._selection(row)) and self.table is not None:
            work = partial(self._with_host_call, selection, self.table.data.row(row))
            self._revealing.run(work, partial(self._state.reveal, "timeline"))

    def _with_host_call(self, selection: Selection, span: dict) -> Selection:
        """Select the call's slice, so that its lane comes into view. This waits for imports."""
        if not span.get("call_table") or selection.rank is None:
            return selection
        timeline = timeline_of(selection.rank, self._state.workers)
        found = timeline.slice_of_row(span["call_table"], span["call_row"], span["call_start_ns"])
        return replace(selection, subject=found)


def _selection_of(rank: Rank, span: dict, untitled: str) -> Selection | None:
    """The selection for a row, or None if the row has no start time."""
    start_ns, duration_ns = span.get("start_ns"), span.get("duration_ns") or 1
    operator = span.get("operator", -1)
    if start_ns is None:
        return None
    times = rank.operators.select("start_ns", "duration_ns").row(operator) if operator >= 0 else {}
    if times == {"start_ns": start_ns, "duration_ns": duration_ns}:
        return Selection(rank, operator)
    name, span_ns = span.get("call") or span.get("name"), (start_ns, start_ns + duration_ns)
    return Selection(rank, title=name or untitled, span_ns=span_ns, call_name=name)
