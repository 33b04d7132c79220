"""A query's result, whose rows lead to the timeline."""

from collections.abc import Callable
from functools import partial

from ascend_viewer.i18n import _
from ascend_viewer.tables.sql.spans import Span, has_spans, span_of
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import button, tooltip
from ascend_viewer.ui.widgets.data_table import DataTable


class ResultTable(DataTable):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, "query")
        self._finding = state.channel(self)
        self.to_timeline = button(_("Show on timeline"), self._show_current, "link")
        about = _("Needs the columns startTime, in ms, and duration, in µs.")
        self.to_timeline.setToolTip(tooltip(about))
        self.bar.insertWidget(self.bar.count() - 1, self.to_timeline)
        self.row_selected.connect(lambda row: self._with_selection(row, self._select_operator))
        self.row_activated.connect(lambda row: self._with_selection(row, self._reveal))
        self.view_changed.connect(self._enable_timeline)
        state.page_changed.connect(self._finding.drop)

    def show_message(self, text: str) -> None:
        super().show_message(text)
        self.view_changed.emit()

    def forget_sort_and_filters(self) -> None:
        """Clears them, as they would override the next query's own ORDER BY and WHERE."""
        self._state.queries.pop(self.name, None)

    def _enable_timeline(self) -> None:
        self.to_timeline.setEnabled(bool(self.table and self.view and has_spans(self.table)))

    def _show_current(self) -> None:
        if (row := self.current_row) is not None:
            self._with_selection(row, self._reveal)

    def _with_selection(self, row: int, act: Callable[[Selection | None], None]) -> None:
        if self.table is not None and has_spans(self.table):
            self._finding.run(partial(span_of, self.table, row), lambda s: act(_selection(s)))

    def _select_operator(self, selection: Selection | None) -> None:
        self._state.select(selection if selection and selection.operator is not None else None)

    def _reveal(self, selection: Selection | None) -> None:
        if selection:
            self._state.reveal("timeline", selection)
        else:
            self._state.message_posted.emit(
                _("This row has no start time, so it is not on the timeline.")
            )


def _selection(span: Span | None) -> Selection | None:
    if span is None:
        return None
    if span.operator is not None:
        return Selection(span.rank, span.operator)
    span_ns = span.start_ns, span.start_ns + span.duration_ns
    return Selection(span.rank, title=span.title or _("Row of the query"), span_ns=span_ns)
