"""The main window: it lays the parts out, and takes what is dropped on it."""

import gc
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from ascend_viewer.columns.heap import release_free_memory
from ascend_viewer.i18n import _
from ascend_viewer.store.settings import Settings, save_settings
from ascend_viewer.tables.names import profile_names
from ascend_viewer.ui.inspector.panel import Inspector
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.actions import Actions
from ascend_viewer.ui.shell.banner import Banner
from ascend_viewer.ui.shell.clicks import Clicks
from ascend_viewer.ui.shell.keys import KeysBeforeTyping
from ascend_viewer.ui.shell.loader import Loader
from ascend_viewer.ui.shell.menus import fill_menu_bar, toolbar
from ascend_viewer.ui.shell.page_list import PageList
from ascend_viewer.ui.shell.page_stack import PageStack
from ascend_viewer.ui.shell.profile_chooser import ProfileChooser
from ascend_viewer.ui.shell.scope_bar import ScopeBar
from ascend_viewer.ui.shell.start_page import StartPage
from ascend_viewer.ui.shell.status_bar import StatusBar
from ascend_viewer.ui.shell.watcher import Watcher
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import column, row

TITLE = "Ascend Viewer"
_INSPECTOR_PX = 292
_NARROW_PX = 1100
_TITLE_CHARS = 60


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
        self.profile_chooser = ProfileChooser(state)
        self.page_list = PageList(state)
        self.pages = PageStack(state)
        self.inspector = Inspector(state)
        self.status = StatusBar(state, self.loader)
        self._profile_count = 0
        self._clicks = Clicks(self)
        KeysBeforeTyping(
            self, [self.commands.export_table, self.commands.search, self.commands.page_titles]
        )
        self._lay_out()
        self.loader.refused.connect(self.banner.show_message)
        self.loader.started.connect(self.banner.hide)
        self.commands.panes_toggled.connect(self.arrange)
        self.commands.watch.toggled.connect(self.watcher.start_over)
        state.background.failed.connect(self.banner.show_error)
        state.profiles_changed.connect(self._on_profiles_changed)
        state.page_changed.connect(self.arrange)
        self.commands.search_requested.connect(self._search)
        self.commands.page_stepped.connect(self.page_list.step)
        self.commands.inspector_pane.triggered.connect(self.inspector.set_open)
        self.inspector.changed.connect(self._place_inspector)
        self._clicks.ended.connect(self._place_inspector)
        state.scope_changed.connect(self._retitle)
        self._place_inspector()
        self.resize(1366, 768)
        self.restoreGeometry(settings.geometry)

    @property
    def is_idle(self) -> bool:
        return self.state.background.is_idle and not self._clicks.is_busy

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.commands.open_paths(paths)

    def arrange(self) -> None:
        state = self.state
        is_working = bool(state.profiles) or state.page == "gather"
        was_working = bool(self._stack.currentIndex())
        self._stack.setCurrentIndex(int(is_working))
        if is_working and not was_working and not self.pages.isAncestorOf(self.focusWidget()):
            self.pages.setFocus()
        self._toolbar.setVisible(bool(state.profiles))
        self.page_list.show_titles(state.settings.show_page_titles and self.width() >= _NARROW_PX)

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._clicks)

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
        self._toolbar = toolbar(self.commands, self.profile_chooser, self.scope_bar)
        self.setStatusBar(self.status)
        self._panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._panes.addWidget(self.pages)
        self._panes.addWidget(self.inspector)
        self._panes.setStretchFactor(0, 1)
        self._panes.splitterMoved.connect(self._remember_panes)
        workbench = QWidget()
        workbench.setLayout(row(self.page_list, self._panes, spacing=0))
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start_page)
        self._stack.addWidget(workbench)
        centre = QWidget()
        centre.setLayout(layout := column(self._toolbar, self.banner, self._stack, spacing=0))
        layout.setStretch(2, 1)
        self.setCentralWidget(centre)

    def _place_inspector(self) -> None:
        """Shows or hides the inspector. That moves the page, so it waits out a double click."""
        inspector = self.inspector
        self.commands.inspector_pane.setChecked(inspector.is_open)
        is_left_behind = not (inspector.is_open and PAGES[self.state.page].has_inspector)
        if inspector.has_content == inspector.isHidden() and (
            is_left_behind or not self._clicks.is_busy
        ):
            inspector.setVisible(inspector.has_content)
            width_px = self.state.settings.splitters.get("window", [0])[-1] or _INSPECTOR_PX
            width_px = min(width_px, self._panes.width() // 2)
            self._panes.setSizes([self._panes.width() - width_px - 1, width_px])

    def _remember_panes(self) -> None:
        self.state.settings.splitters["window"] = self._panes.sizes()

    def _search(self) -> None:
        if not self.pages.focus_search():
            self.state.message_posted.emit(_("This page has nothing to search."))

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
        """Frees a closed profile. Runs a moment after the close, when no caller holds it."""
        gc.collect()
        self.state.channel(self, outlives_scope=True).run(
            release_free_memory, lambda _nothing: None
        )

    def _retitle(self) -> None:
        profile = self.state.profile
        name = profile and profile_names(self.state.profiles, _TITLE_CHARS).get(profile)
        self.setWindowTitle(f"{name} – {TITLE}" if name else TITLE)
