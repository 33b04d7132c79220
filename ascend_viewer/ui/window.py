"""The main window: it lays the parts out, and takes what is dropped on it."""

import gc
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from ascend_viewer.store.settings import Settings, save_settings
from ascend_viewer.ui.heap import release_free_memory
from ascend_viewer.ui.inspector.panel import Inspector
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.actions import Actions
from ascend_viewer.ui.shell.banner import Banner
from ascend_viewer.ui.shell.loader import Loader
from ascend_viewer.ui.shell.menus import fill_menu_bar, tool_bar
from ascend_viewer.ui.shell.page_stack import PageStack, PageTabs
from ascend_viewer.ui.shell.profile_tree import ProfileTree
from ascend_viewer.ui.shell.scope_bar import ScopeBar
from ascend_viewer.ui.shell.start_page import StartPage
from ascend_viewer.ui.shell.status_bar import StatusBar
from ascend_viewer.ui.shell.watcher import Watcher
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column

TITLE = "Ascend Viewer"
_PANE_WIDTHS_PX = [160, 930, 276]
_NARROW_PX = 1100


class MainWindow(QMainWindow):
    def __init__(self, settings: Settings, remembers: bool = True) -> None:
        super().__init__()
        self.setWindowTitle(TITLE)
        self.setAcceptDrops(True)
        self._remembers = remembers
        self.state = state = AppState(settings, self)
        self.loader = Loader(state)
        self.banner = Banner()
        self.commands = Actions(self, state, self.loader)
        self.watcher = Watcher(state, self.commands.reload.trigger)
        self.start_page = StartPage(state, self.commands)
        self.scope_bar = ScopeBar(state)
        self.profile_tree = ProfileTree(state)
        self.tabs = PageTabs(state)
        self.pages = PageStack(state)
        self.inspector = Inspector(state)
        self.status = StatusBar(state, self.loader)
        self._profile_count = 0
        self._lay_out()
        self.loader.refused.connect(self.banner.show_message)
        self.loader.started.connect(self.banner.hide)
        self.commands.panes_toggled.connect(self.arrange)
        self.commands.watch.toggled.connect(self.watcher.start_over)
        state.background.failed.connect(self.banner.show_error)
        state.profiles_changed.connect(self._on_profiles_changed)
        state.page_changed.connect(self.arrange)
        state.selection_changed.connect(self.arrange)
        state.scope_changed.connect(self._retitle)
        self.resize(1366, 768)
        self.restoreGeometry(settings.geometry)

    @property
    def is_idle(self) -> bool:
        return self.state.background.is_idle

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.commands.open_paths(paths)

    def arrange(self) -> None:
        """Show the panes that the page and the settings call for; when narrow, only if in use."""
        state = self.state
        is_working = bool(state.profiles) or state.page == "gather"
        self._stack.setCurrentIndex(int(is_working))
        is_wide = self.width() >= _NARROW_PX
        needs_list = len(state.profiles) >= (1 if is_wide else 2)
        needs_inspector = PAGES[state.page].has_inspector and (is_wide or bool(state.selection))
        self.profile_tree.setVisible(state.settings.show_profiles and needs_list)
        self.inspector.setVisible(state.settings.show_inspector and needs_inspector)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := [
            Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()
        ]:
            # A move would tell the file manager to delete the user's folder.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.open_paths(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.state.settings.geometry = bytes(self.saveGeometry().data())
        if self._remembers:
            save_settings(self.state.settings)
        self.state.close()

    def _lay_out(self) -> None:
        fill_menu_bar(self.menuBar(), self.commands)
        self.addToolBar(tool_bar(self.commands, self.scope_bar))
        self.setStatusBar(self.status)
        self._panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        for pane in (self.profile_tree, self.pages, self.inspector):
            self._panes.addWidget(pane)
        self._panes.setStretchFactor(1, 1)
        self._panes.setSizes(self._saved_pane_widths())
        self._panes.splitterMoved.connect(self._remember_panes)
        workbench = QWidget()
        workbench.setLayout(layout := column(self.tabs, self._panes, spacing=0))
        layout.setStretch(1, 1)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start_page)
        self._stack.addWidget(workbench)
        centre = QWidget()
        centre.setLayout(layout := column(self.banner, self._stack, spacing=0))
        layout.setStretch(1, 1)
        self.setCentralWidget(centre)

    def _saved_pane_widths(self) -> list[int]:
        saved = self.state.settings.splitters.get("window", [])
        return saved if len(saved) == len(_PANE_WIDTHS_PX) and all(saved) else _PANE_WIDTHS_PX

    def _remember_panes(self) -> None:
        """A hidden pane has no width, and keeps the one that it had."""
        widths = zip(self._panes.sizes(), self._saved_pane_widths(), strict=True)
        self.state.settings.splitters["window"] = [now or before for now, before in widths]

    def _on_profiles_changed(self) -> None:
        if len(self.state.profiles) < self._profile_count:
            self.pages.forget_data()
            self.inspector.forget_data()
            QTimer.singleShot(0, self, self._free_memory)
        elif self.state.profiles:
            self.pages.show_current()
        self._profile_count = len(self.state.profiles)
        self.arrange()

    def _free_memory(self) -> None:
        """A turn of the event loop after a close, when nothing on the stack holds the profile."""
        gc.collect()
        self.state.channel(self, outlives_scope=True).run(
            release_free_memory, lambda _nothing: None
        )

    def _retitle(self) -> None:
        profile = self.state.profile
        self.setWindowTitle(f"{profile.name} – {TITLE}" if profile else TITLE)
