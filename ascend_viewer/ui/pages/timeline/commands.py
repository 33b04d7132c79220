"""What the keys do, beyond moving the view. Menus and buttons offer the same commands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from ascend_viewer.i18n import _
from ascend_viewer.ui import exporting
from ascend_viewer.ui.pages.timeline.canvas import SCROLL_STEP_PX
from ascend_viewer.ui.pages.timeline.drawer import Drawer
from ascend_viewer.ui.pages.timeline.finder import Finder
from ascend_viewer.ui.pages.timeline.help import KeyHelp
from ascend_viewer.ui.pages.timeline.markers import Markers
from ascend_viewer.ui.pages.timeline.path_switch import PathSwitch
from ascend_viewer.ui.pages.timeline.peers import PeerOpener, is_collective
from ascend_viewer.ui.pages.timeline.range_panel import RangePanel
from ascend_viewer.ui.pages.timeline.rank_choice import RankChoice
from ascend_viewer.ui.pages.timeline.selecting import Selector
from ascend_viewer.ui.pages.timeline.view import TimelineView
from ascend_viewer.ui.state import AppState

Key, Modifier = Qt.Key, Qt.KeyboardModifier


@dataclass(eq=False)
class Commands:
    state: AppState
    view: TimelineView
    selector: Selector
    markers: Markers
    finder: Finder
    range_panel: RangePanel
    drawer: Drawer
    help: KeyHelp
    choice: RankChoice
    peers: PeerOpener
    path: PathSwitch

    def __post_init__(self) -> None:
        selector, lanes = self.selector, self.view.lanes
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
            Key.Key_C: self.show_on_all_ranks,
            Key.Key_P: self.path.toggle,
            Key.Key_L: partial(selector.align_to_base_slice, 0),
            Key.Key_R: partial(selector.align_to_base_slice, 1),
            Key.Key_Comma: partial(selector.step_along_lane, -1),
            Key.Key_Period: partial(selector.step_along_lane, 1),
            Key.Key_BracketLeft: partial(selector.follow_arrow, forward=False),
            Key.Key_BracketRight: partial(selector.follow_arrow, forward=True),
            Key.Key_Slash: self.start_search,
            Key.Key_Question: self.help.toggle,
            Key.Key_Escape: self.dismiss,
        }

    def press(self, event: QKeyEvent) -> bool:
        """Run the key's command, and return whether it has one."""
        key, modifiers = event.key(), event.modifiers()
        command: Callable[[], object] | None
        if modifiers & (Modifier.ControlModifier | Modifier.AltModifier):
            command = self.start_search if key == Key.Key_F else None
        elif key in (Key.Key_Return, Key.Key_Enter) and self.view.canvas.hasFocus():
            command = partial(self.finder.step, not modifiers & Modifier.ShiftModifier)
        else:
            command = self._keys.get(key)
        if command:
            command()
        return command is not None

    def fit(self) -> None:
        if not self.selector.zoom_to_selection(range_first=False):
            self.view.time_range.reset()

    def start_search(self) -> None:
        self.finder.box.selectAll()
        self.finder.box.setFocus()

    def add_marker(self) -> None:
        """Adds a marker under the pointer, or else at the selected slice, or else in the middle."""
        canvas, selected = self.view.canvas, self.view.canvas.marks.selected
        if selected and canvas.pointer is None:
            self.markers.add(selected.span_ns[0])
        else:
            self.markers.add(canvas.zoom_anchor_ns())

    def toggle_range_panel(self) -> None:
        """Shows or hides the range's statistics. Without a range, selects what is in view."""
        if self.view.canvas.marks.range is None:
            self.selector.select_range(self.view.time_range.span, None)
        else:
            self.drawer.set_open(self.range_panel, not self.drawer.is_in_front(self.range_panel))

    def show_in_table(self) -> None:
        if (selection := self.state.selection) and selection.operator is not None:
            self.state.reveal("operators", selection)

    def show_on_all_ranks(self) -> None:
        if (selected := self.view.canvas.marks.selected) and is_collective(selected):
            self.peers.open(selected)

    def reset_lanes(self) -> None:
        self.view.lanes.reset()
        self.choice.set_merging(None)

    def dismiss(self) -> None:
        """Close or clear one thing: the marker's editor, help, range, search or selection."""
        if self.markers.editor.isVisible():
            self.markers.stop_renaming()
        elif self.help.isVisible():
            self.help.hide()
        elif self.view.canvas.marks.range:
            self.state.change_scope(range_ns=None)
        elif self.finder.box.text():
            self.finder.box.clear()
        else:
            self.state.select(None)

    def save_picture(self) -> None:
        kinds = _("PNG images (*.png)")
        if path := exporting.ask_for_file(self.view, _("Save as PNG"), "timeline.png", kinds):
            self.view.canvas.pointer = None
            image = self.view.grab().toImage()
            exporting.save_in_background(
                self.state, path, partial(exporting.write_png, image, path)
            )
