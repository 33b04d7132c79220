"""The commands of the menus and the toolbar."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow

from ascend_viewer.i18n import _
from ascend_viewer.ui.exporting import ask_for_folder
from ascend_viewer.ui.shell.loader import Loader
from ascend_viewer.ui.state import AppState


class Actions(QObject):
    def __init__(self, window: QMainWindow, state: AppState, loader: Loader) -> None:
        super().__init__(window)
        self._window, self._state, self._loader = window, state, loader
        self.open_folder = self._action(_("Open folder…"), self._ask_for_folder, "Ctrl+O")
        self.open_files = self._action(_("Open files…"), self._ask_for_files, "Ctrl+Shift+O")
        self.demo = self._action(_("Open the demo"), loader.open_demo)

    def open_paths(self, paths: Sequence[Path]) -> None:
        self._loader.open(paths)

    def _action(self, title: str, act: Callable[[], object], shortcut: str = "") -> QAction:
        action = QAction(title, self._window, shortcut=QKeySequence(shortcut))
        action.triggered.connect(lambda: act())
        self._window.addAction(action)
        return action

    def _ask_for_folder(self) -> None:
        if folder := ask_for_folder(self._window, _("Open folder")):
            self.open_paths([folder])

    def _ask_for_files(self) -> None:
        names, _filter = QFileDialog.getOpenFileNames(self._window, _("Open files"))
        if names:
            self.open_paths([Path(name) for name in names])
