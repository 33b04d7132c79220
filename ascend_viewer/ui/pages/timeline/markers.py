"""Adding, renaming and removing the named markers, which the window's state holds."""

from dataclasses import replace
from itertools import count

from PySide6.QtCore import QObject, QPointF
from PySide6.QtWidgets import QLineEdit

from ascend_viewer.i18n import _
from ascend_viewer.ui.charts.time_plot import AXIS_HEIGHT_PX
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState, Marker

_EDITOR_WIDTH_PX = 170


class Markers(QObject):
    def __init__(self, state: AppState, view: TimelineView) -> None:
        super().__init__(view)
        self._state, self._view = state, view
        self._renamed: Marker | None = None
        self.editor = QLineEdit(view.canvas, maxLength=200)
        self.editor.hide()
        self.editor.editingFinished.connect(self._finish_renaming)
        state.markers_changed.connect(self.show)

    def show(self) -> None:
        canvas = self._view.canvas
        canvas.marks.markers = [(m.name, self._on_axis(m)) for m in self._state.markers]
        canvas.viewport().update()

    def at(self, point: QPointF) -> Marker | None:
        """The marker whose flag is at this point."""
        flags = zip(self._state.markers, self._view.canvas.flags, strict=False)
        return next((marker for marker, flag in [*flags][::-1] if flag.contains(point)), None)

    def add(self, axis_ns: float) -> None:
        if base := self._view.base:
            taken = {marker.name for marker in self._state.markers}
            names = (_("Marker {0}").format(number) for number in count(1))
            marker = Marker(next(n for n in names if n not in taken), base.zero_ns + round(axis_ns))
            self._state.set_markers((*self._state.markers, marker))

    def remove(self, marker: Marker) -> None:
        self._state.set_markers(tuple(kept for kept in self._state.markers if kept != marker))

    def go_to(self, marker: Marker) -> None:
        time_range = self._view.time_range
        time_range.pan(self._on_axis(marker) - sum(time_range.span) / 2)

    def rename(self, marker: Marker) -> None:
        canvas = self._view.canvas
        left_px = min(max(canvas.x_of(self._on_axis(marker)), 0), canvas.width() - _EDITOR_WIDTH_PX)
        self._renamed = marker
        self.editor.setGeometry(round(left_px), 0, _EDITOR_WIDTH_PX, AXIS_HEIGHT_PX + 4)
        self.editor.setText(marker.name)
        self.editor.selectAll()
        self.editor.show()
        self.editor.setFocus()

    def stop_renaming(self) -> None:
        self._renamed = None
        self._view.setFocus()
        self.editor.hide()

    def _finish_renaming(self) -> None:
        marker, name = self._renamed, self.editor.text().strip()
        self.stop_renaming()
        if marker and name:
            markers = self._state.markers
            self._state.set_markers(
                tuple(replace(m, name=name) if m == marker else m for m in markers)
            )

    def _on_axis(self, marker: Marker) -> int:
        return marker.time_ns - (self._view.base.zero_ns if self._view.base else 0)
