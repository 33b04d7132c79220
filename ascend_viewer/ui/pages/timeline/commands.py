"""What the keys do, beyond moving the view. Menus and buttons offer the same commands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QKeyEvent

from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.i18n import _
from ascend_viewer.ui import exporting
from ascend_viewer.ui.pages.timeline.canvas import SCROLL_STEP_PX

if TYPE_CHECKING:
    from ascend_viewer.ui.pages.timeline.page import TimelinePage

Key, Modifier = Qt.Key, Qt.KeyboardModifier


class Commands:
    def __init__(self, page: TimelinePage) -> None:
        self._page = page
        self._state, self._view, self._selector = page.state, page.view, page.selector
        selector, lanes = page.selector, page.view.lanes
        self._keys: dict[int, Callable[[], object]] = {
            Key.Key_Up: partial(lanes.scroll_by, -SCROLL_STEP_PX),
            Key.Key_Down: partial(lanes.scroll_by, SCROLL_STEP_PX),
            Key.Key_PageUp: lambda: lanes.scroll_by(-lanes.page_px),
            Key.Key_PageDown: lambda: lanes.scroll_by(lanes.page_px),
            Key.Key_F: self.fit,
            Key.Key_Z: partial(selector.zoom_to_selection, range_first=True),
            Key.Key_M: selector.toggle_range_of_slice,
            Key.Key_K: self.add_marker,
            Key.Key_Q: self.toggle_range_panel,
            Key.Key_T: self.show_in_table,
            Key.Key_L: partial(selector.align_to_base_slice, 0),
            Key.Key_R: partial(selector.align_to_base_slice, 1),
            Key.Key_Comma: partial(selector.step_along_lane, -1),
            Key.Key_Period: partial(selector.step_along_lane, 1),
            Key.Key_BracketLeft: partial(selector.follow_arrow, forward=False),
            Key.Key_BracketRight: partial(selector.follow_arrow, forward=True),
            Key.Key_Slash: self.start_search,
            Key.Key_Question: page.help.toggle,
            Key.Key_Escape: self.dismiss,
        }

    def press(self, event: QKeyEvent) -> bool:
        """Whether the key meant anything."""
        key, modifiers = event.key(), event.modifiers()
        command: Callable[[], object] | None
        if modifiers & (Modifier.ControlModifier | Modifier.AltModifier):
            command = self.start_search if key == Key.Key_F else None
        elif key in (Key.Key_Return, Key.Key_Enter) and self._view.canvas.hasFocus():
            command = partial(self._page.finder.step, not modifiers & Modifier.ShiftModifier)
        else:
            command = self._keys.get(key)
        if command:
            command()
        return command is not None

    def fit(self) -> None:
        if not self._selector.zoom_to_selection(range_first=False):
            self._view.time_range.reset()

    def start_search(self) -> None:
        self._page.finder.box.selectAll()
        self._page.finder.box.setFocus()

    def add_marker(self) -> None:
        """Under the pointer, or else at the start of the selected slice, or else in the middle."""
        canvas, selected = self._view.canvas, self._view.canvas.marks.selected
        if selected and canvas.pointer is None:
            self._page.markers.add(selected.span_ns[0])
        else:
            self._page.markers.add(canvas.zoom_anchor_ns())

    def toggle_range_panel(self) -> None:
        """Without a range, take what is in view as one."""
        if self._view.canvas.marks.range is None:
            self._selector.select_range(self._view.time_range.span, None)
        else:
            self._page.range_panel.setVisible(self._page.range_panel.isHidden())

    def show_in_table(self) -> None:
        if (selection := self._state.selection) and selection.operator is not None:
            self._state.reveal("operators", selection)

    def dismiss(self) -> None:
        """One thing at a time, the most passing first."""
        page = self._page
        if page.markers.editor.isVisible():
            page.markers.stop_renaming()
        elif page.help.isVisible():
            page.help.hide()
        elif self._view.canvas.marks.range:
            self._state.change_scope(range_ns=None)
        elif page.finder.box.text():
            page.finder.box.clear()
        else:
            self._state.select(None)

    def save_picture(self) -> None:
        kinds = _("PNG images (*.png)")
        if path := exporting.ask_for_file(self._page, _("Save as PNG"), "timeline.png", kinds):
            self._view.canvas.pointer = None
            image = self._view.grab().toImage()
            exporting.save_in_background(self._state, path, partial(_write_png, image, path))


def _write_png(image: QImage, path: Path) -> None:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    with atomic_file(path) as stream:
        stream.write(buffer.data().data())
