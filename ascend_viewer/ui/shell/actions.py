"""The commands of the menus and the toolbar."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow

from ascend_viewer import __version__
from ascend_viewer.i18n import _
from ascend_viewer.store.workspace import SUFFIX, Workspace, load_workspace, save_workspace
from ascend_viewer.ui.exporting import ask_for_file, ask_for_folder, save_in_background
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell import exports
from ascend_viewer.ui.shell.loader import Loader
from ascend_viewer.ui.shell.workspaces import locate_moved_profiles, restore, workspace_of
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import message_box


class Actions(QObject):
    panes_toggled = Signal()
    search_requested = Signal()
    page_stepped = Signal(int)
    language_changed = Signal()

    def __init__(self, window: QMainWindow, state: AppState, loader: Loader) -> None:
        super().__init__(window)
        self._window, self.state, self._loader = window, state, loader
        add = self._action
        self.open_folder = add(_("Open folder…"), self._ask_for_folder, "Ctrl+O")
        self.open_files = add(_("Open files or a workspace…"), self._ask_for_files, "Ctrl+Shift+O")
        self.demo = add(_("Open the demo"), loader.open_demo)
        self.serving_demo = add(
            _("Open the serving demo"), lambda: loader.open_demo(kind="serving")
        )
        self.kernel_demo = add(_("Open the kernel demo"), lambda: loader.open_demo(kind="kernel"))
        self.save_workspace = add(_("Save workspace…"), self._save_workspace, "Ctrl+S")
        self.reload = add(_("Reload"), lambda: self.restore(workspace_of(state)), "F5")
        self.watch = self._switch(_("Reload when files change"), "reload_on_change")
        self.close_profile = add(_("Close profile"), self._close_profile, "Ctrl+W")
        self.settings = add(_("Settings…"), self._show_settings, "Ctrl+,")
        self.quit = add(_("Quit"), window.close, "Ctrl+Q")
        self.export_table = add(_("This table…"), partial(exports.table, window, state), "Ctrl+E")
        self.export_report = add(
            _("HTML report, with every table…"), partial(exports.report, window, state)
        )
        self.export_vendor = add(
            _("CSV files as msprof exports them…"), partial(exports.vendor_files, window, state)
        )
        self.export_trace = add(_("Chrome trace…"), partial(exports.trace, window, state))
        extract = partial(exports.extract, window, state)
        self.export_extract = add(_("Extract of this scope…"), lambda: extract(of_every_rank=True))
        self.export_rank_extract = add(
            _("Extract of this scope, on this rank only…"), lambda: extract(of_every_rank=False)
        )
        self.back = add(_("Back"), state.go_back, "Alt+Left")
        self.forward = add(_("Forward"), state.go_forward, "Alt+Right")
        self.page_titles = self._switch(_("Show page names"), "show_page_titles", "Ctrl+B")
        self.inspector_pane = QAction(
            _("Inspector"), window, shortcut=QKeySequence("Ctrl+I"), checkable=True
        )
        self.search = add(_("Search this page"), self.search_requested.emit, "Ctrl+F")
        self.pages = [
            add(_(entry.title), partial(state.show_page, name), entry.key)
            for name, entry in PAGES.items()
        ]
        self.next_page = add(_("Next page"), lambda: self.page_stepped.emit(1), "Ctrl+PgDown")
        self.previous_page = add(
            _("Previous page"), lambda: self.page_stepped.emit(-1), "Ctrl+PgUp"
        )
        self.page_help = add(_("Help on this page"), self._show_page_help, "F1")
        self.manual = add(_("Manual"), self._show_manual)
        self.about = add(_("About Ascend Viewer"), self._show_about)
        for signal in (state.scope_changed, state.page_changed, state.profiles_changed):
            signal.connect(self._enable)
        self._enable()

    def open_paths(self, paths: Sequence[Path]) -> None:
        if workspace := next((path for path in paths if path.suffix == SUFFIX), None):
            self._loader.load(
                partial(load_workspace, workspace), partial(self._open_workspace, workspace)
            )
        else:
            self._loader.open(paths)

    def restore(self, workspace: Workspace, is_reload: bool = True) -> None:
        restore(self.state, self._loader, workspace, is_reload)

    def _action(self, title: str, act: Callable[[], object], shortcut: str = "") -> QAction:
        action = QAction(title, self._window, shortcut=QKeySequence(shortcut))
        action.triggered.connect(lambda: act())
        return action

    def _switch(self, title: str, setting: str, shortcut: str = "") -> QAction:
        def store(is_on: bool) -> None:
            setattr(self.state.settings, setting, is_on)
            self.panes_toggled.emit()

        action = QAction(title, self._window, shortcut=QKeySequence(shortcut), checkable=True)
        action.setChecked(getattr(self.state.settings, setting))
        action.toggled.connect(store)
        return action

    def _enable(self) -> None:
        state, scope = self.state, self.state.scope
        for action in (self.save_workspace, self.reload, self.close_profile, self.export_table):
            action.setEnabled(state.profile is not None)
        for action in (self.export_report, self.export_trace):
            action.setEnabled(scope is not None)
        self.export_extract.setEnabled(bool(scope and scope.rank.sources))
        self.export_rank_extract.setEnabled(bool(scope and len(scope.profile.ranks) > 1))
        self.export_vendor.setEnabled(bool(scope and scope.rank.process.raw_source))
        self.back.setEnabled(state.can_go_back)
        self.forward.setEnabled(state.can_go_forward)

    def _ask_for_folder(self) -> None:
        if folder := ask_for_folder(
            self._window, _("Open folder"), self.state.settings.last_folder
        ):
            self._open_chosen([folder])

    def _ask_for_files(self) -> None:
        start = self.state.settings.last_folder
        if names := QFileDialog.getOpenFileNames(self._window, _("Open files"), start)[0]:
            self._open_chosen([Path(name) for name in names])

    def _open_chosen(self, paths: list[Path]) -> None:
        if (folder := str(paths[0].parent)).isprintable():
            self.state.settings.last_folder = folder
        self.open_paths(paths)

    def _open_workspace(self, file: Path, workspace: Workspace) -> None:
        self.state.settings.add_recent(file.absolute())
        locate_moved_profiles(self._window, workspace)
        self.restore(workspace, is_reload=False)

    def _save_workspace(self) -> None:
        name = f"{self.state.profile.name if self.state.profile else 'profile'}{SUFFIX}"
        kind = _("Workspaces (*{suffix})").format(suffix=SUFFIX)
        if file := ask_for_file(self._window, _("Save workspace"), name, kind, any_suffix=False):
            save_in_background(
                self.state, file, partial(save_workspace, workspace_of(self.state), file)
            )

    def _close_profile(self) -> None:
        if self.state.profile:
            self.state.remove_profile(self.state.profile)

    def _show_settings(self) -> None:
        from ascend_viewer.ui.shell.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self._window, self.state)
        dialog.language_chosen.connect(self.language_changed)
        dialog.open()

    def _show_page_help(self) -> None:
        from ascend_viewer.ui.shell.manual import CONTENTS, topic_of

        state, is_open = self.state, self.state.profile is not None
        is_launch = (
            state.page == "kernels" and state.scope and state.scope.rank.provides("kernel_launches")
        )
        topic = topic_of("kernel-captures" if is_launch else state.page)
        self._show_topic(topic if is_open or state.page == "gather" else CONTENTS)

    def _show_manual(self) -> None:
        from ascend_viewer.ui.shell.manual import CONTENTS

        self._show_topic(CONTENTS)

    def _show_topic(self, topic: str) -> None:
        from ascend_viewer.ui.shell.manual import Manual

        (self._window.findChild(Manual) or Manual(self._window)).show_topic(topic)

    def _show_about(self) -> None:
        text = _(
            "Ascend Viewer {version}, a profiling analyzer for Huawei Ascend NPUs.\n"
            "Free software under the MIT licence. It uses Qt under the LGPL."
        )
        message_box(self._window, _("About Ascend Viewer"), text.format(version=__version__)).open()
