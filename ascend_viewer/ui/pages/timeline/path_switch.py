"""The button that highlights the scope's critical path."""

from functools import partial

from PySide6.QtCore import QObject

from ascend_viewer.analysis.timeline.critical import path_on_lanes
from ascend_viewer.analysis.timeline.pypto import path_on_cores, path_stretches
from ascend_viewer.i18n import _, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.ui.pages.timeline.path_paint import ShownPath
from ascend_viewer.ui.pages.timeline.shown import ShownRank
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import icon_button


class PathSwitch(QObject):
    def __init__(self, state: AppState, view: TimelineView) -> None:
        super().__init__(view)
        self._state, self._view = state, view
        self._finding = state.channel(view)
        hint = _("Highlight the critical path")
        self.button = icon_button("path", hint, self.toggle, checkable=True)

    def toggle(self) -> None:
        self._state.highlight_path(not self._state.highlights_path)

    def follow(self) -> None:
        """Finds or clears the path. Call it when the scope, the ranks or the switch change."""
        scope, base, is_on = self._state.scope, self._view.base, self._state.highlights_path
        self.button.setChecked(is_on)
        self._finding.drop()
        if is_on and scope and base and base.rank is scope.rank:
            self._finding.run(partial(_find, scope, base), self._show)
        elif self._view.canvas.path:
            self._show((None, ""))

    def _show(self, found: tuple[ShownPath | None, str]) -> None:
        self._view.canvas.path, remark = found
        self._view.canvas.redraw()
        if remark:
            self._state.message_posted.emit(remark)


def _find(scope: Scope, base: ShownRank) -> tuple[ShownPath | None, str]:
    from ascend_viewer.tables.definitions.critical import path_table

    if scope.rank.provides("pypto_tasks"):
        if not (table := find_table("pypto-path").build(scope)):
            return None, table.why_empty
        on_lanes = path_on_cores(scope.rank, base.timeline)
        return ShownPath(base, path_stretches(scope.rank), on_lanes), ""
    table = path_table(scope, first_part=True)
    if not table:
        return None, table.why_empty
    path = ShownPath(base, table.data, path_on_lanes(base.timeline, table.data))
    return path, paragraph(*(notice.message for notice in table.notices))
