"""The life of the program's window, from start to exit."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QLibraryInfo, QLocale, QObject, QTimer, QTranslator
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from ascend_viewer import i18n
from ascend_viewer.store.settings import Settings, load_settings
from ascend_viewer.ui import modules
from ascend_viewer.ui.app import apply_theme, prepare_application
from ascend_viewer.ui.logs import start_logging
from ascend_viewer.ui.shell.workspaces import workspace_of
from ascend_viewer.ui.window import MainWindow

_FRAME_PX = 40


class Launcher(QObject):
    """Holds the window, and replaces it with a new one when the language changes."""

    def __init__(self, application: QApplication, settings: Settings) -> None:
        super().__init__(application)
        self._application, self._settings = application, settings
        self._qt_translator = QTranslator(self)
        self.window = self._new_window()
        application.styleHints().colorSchemeChanged.connect(lambda: apply_theme(self.window.state))
        if sys.platform == "darwin":
            application.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """macOS hands over what is dropped on the icon as events, not as arguments."""
        if isinstance(event, QFileOpenEvent) and event.file():
            self.window.open_paths([Path(event.file())])
            return True
        return False

    def _new_window(self) -> MainWindow:
        chosen = self._settings.language
        system = QLocale.system().uiLanguages()[0]
        i18n.set_language(chosen if chosen in i18n.LANGUAGES else i18n.language_for(system))
        self._application.removeTranslator(self._qt_translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if self._qt_translator.load(f"qtbase_{i18n.language()}", folder):
            self._application.installTranslator(self._qt_translator)
        window = MainWindow(self._settings)
        window.commands.language_changed.connect(lambda: QTimer.singleShot(0, self._replace_window))
        # A first window that does not fit with its frame would have its status bar off the screen.
        room = window.screen().availableSize()
        fits = room.width() > window.width() and room.height() >= window.height() + _FRAME_PX
        if fits or self._settings.geometry:
            window.show()
        else:
            window.showMaximized()
        return window

    def _replace_window(self) -> None:
        old = self.window
        workspace = workspace_of(old.state)
        self._settings.geometry = bytes(old.saveGeometry().data())
        self.window = self._new_window()
        self.window.state.saves += old.state.saves
        old.close()
        old.deleteLater()
        self.window.commands.restore(workspace)


def run_window(paths: Sequence[Path], with_demo: bool, cluster: str | None) -> int:
    start_logging()
    settings = load_settings()
    settings.cluster = cluster or settings.cluster
    application = prepare_application(settings.theme)
    launcher = Launcher(application, settings)
    sys.excepthook = lambda _kind, error, _trace: launcher.window.banner.show_error(error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda _signal, _frame: launcher.window.close())
    application.processEvents()
    if with_demo:
        launcher.window.loader.open_demo()
    if paths:
        launcher.window.open_paths(paths)
    warm_up(launcher.window)
    status = application.exec()
    for ended in launcher.window.state.saves:  # quitting must not cut an export short
        ended.wait()
    if not launcher.window.is_idle:
        os._exit(status)  # the interpreter cannot shut down safely under a running query
    return status


def warm_up(window: MainWindow) -> None:
    """Starts a worker and builds the first pages, so that the first drop does not wait."""

    def start_and_import() -> None:
        window.state.workers.warm()
        modules.load("pages.overview.page")
        gc.freeze()  # modules live for ever; without this, each full collection walks them all

    def prepare_pages(_nothing: None) -> None:
        for name in ("overview", "operators"):
            window.pages.prepare(name)

    modules.make_qt_types()
    window.state.channel(window, outlives_scope=True).run(start_and_import, prepare_pages)
